from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from regionlab.geometry.exact_simplex import minimize
from tests.geometry.exact import WIDTH, by_brute_force, polytopes


@given(polytopes(), st.lists(st.integers(0, 2).map(fmpq), min_size=WIDTH, max_size=WIDTH))
def test_it_finds_the_cheapest_vertex_or_that_there_is_none(polytope, costs):
    def cost(x):
        return sum(c * value for c, value in zip(costs, x, strict=True))

    vertices, found = by_brute_force(*polytope), minimize(costs, *polytope)
    if not vertices:
        assert found is None
    else:
        assert tuple(found) in vertices
        assert cost(found) == min(map(cost, vertices))


def test_it_tells_apart_what_floats_cannot():
    tiny, one = fmpq(1, 10**40), fmpq(1)
    assert minimize([one + tiny, one], [[-one, -one]], [-one]) == [0, 1]
    assert minimize([one], [[one], [-one]], [one, -one - tiny]) is None


def test_it_ends_on_the_dual_of_beales_cycling_example():
    columns = [["1/4", "1/2", "0"], ["-60", "-90", "0"], ["-1/25", "-1/50", "1"], ["9", "3", "0"]]
    matrix = [[-fmpq(entry) for entry in column] for column in columns]
    limits = [fmpq(-3, 4), fmpq(150), fmpq(-1, 50), fmpq(6)]
    assert minimize([fmpq(0), fmpq(0), fmpq(1)], matrix, limits)[2] == fmpq(1, 20)
