"""Hulls against exact arithmetic, linear programs and shapes with known counts."""

import itertools
import math
from collections import Counter

import flint
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from regionlab import InputError, Polytope, TooLargeError
from regionlab.geometry.hull import Hull
from regionlab.geometry.mixtures import pareto_rows

seeds = st.integers(0, 10**6)


def exact_vertices(rows, limits):
    """Of {x ≥ 0 : rows·x ≤ limits}, for whole numbers, by trying every basis."""
    d = rows.shape[1]
    matrix, limits = np.vstack([rows, -np.eye(d, dtype=int)]).tolist(), [*limits, *[0] * d]
    found = set()
    for basis in itertools.combinations(range(len(matrix)), d):
        square = flint.fmpq_mat([matrix[k] for k in basis])
        if square.det() != 0:
            x = square.solve(flint.fmpq_mat([[int(limits[k])] for k in basis]))
            heights = (flint.fmpq_mat(matrix) * x).entries()
            if all(height <= int(limit) for height, limit in zip(heights, limits, strict=True)):
                found.add(tuple(map(float, x.entries())))
    return np.array(sorted(found))


def assert_same_rows(actual, expected):
    assert actual.shape == expected.shape
    assert np.abs(actual[:, None] - expected).max(axis=2).min(axis=0).max() < 1e-10


def gauge_by_program(points, x):
    options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    return linprog(np.ones(len(points)), A_ub=-points.T, b_ub=-x, options=options).fun


@given(seeds, st.integers(1, 4))
def test_degenerate_inequalities_against_exact_enumeration(seed, d):
    rng = np.random.default_rng(seed)
    rows = np.vstack([rng.integers(0, 3, (5, d)), np.ones((1, d), int)])
    limits = rng.choice([0, 2, 3, 4], 6, p=[0.04, 0.32, 0.32, 0.32])
    polytope = Polytope.from_inequalities(rows.astype(float), limits.astype(float))
    expected = exact_vertices(rows, limits)
    assert_same_rows(polytope.vertices, expected)
    assert_same_rows(Polytope.from_points(expected).normals, polytope.normals)


@given(seeds, st.integers(2, 5), st.sampled_from([0, 1e-15, 1e-13, 1e-12, 1e-11, 1e-10, 1e-8]))
def test_blurred_lattices_lose_no_facet(seed, d, blur):
    rng = np.random.default_rng(seed)
    points = rng.multinomial(2 * d, np.ones(d) / d, 40).clip(0, 3) + 1.0
    points *= 1 + blur * rng.normal(size=points.shape)
    scale = 10.0 ** rng.integers(-12, 12, d)
    polytope = Polytope.from_points(points * scale)
    assert all(polytope.contains(point) for point in points * scale)
    for x in rng.random((6, d)) ** 3:
        assert polytope.gauge(x * scale) == pytest.approx(gauge_by_program(points, x), rel=1e-9)


@pytest.mark.parametrize(("d", "k"), [(4, 2), (7, 3), (11, 5)])
def test_a_hypersimplex_keeps_its_facets_whole(d, k):
    corners = [np.isin(range(d), ones) for ones in itertools.combinations(range(d), k)]
    polytope = Polytope.from_points([np.full(d, k / d), *corners])
    assert (len(polytope.pareto_vertices), len(polytope.offsets)) == (math.comb(d, k), d + 1)
    assert polytope.max_min == pytest.approx(k / d)


@given(seeds, st.integers(2, 5))
def test_a_simplicial_hull_is_a_closed_surface(seed, d):
    rng = np.random.default_rng(seed)
    points = np.vstack([np.eye(d), rng.integers(0, 4, (30, d)) / 3])
    hull = Hull(d, simplicial=True)
    hull.add(points * (1 + 2e-12 * rng.normal(size=points.shape)), np.arange(len(points)))
    simplices = [*hull.simplices().tolist(), range(-d, 0)]
    ridges = Counter(r for s in simplices for r in itertools.combinations(sorted(s), d - 1))
    assert all(count % 2 == 0 for count in ridges.values())


def test_slices_and_projections_of_a_cut_cube():
    cut_cube = Polytope.from_inequalities(
        np.vstack([np.eye(3), np.ones(3)]), np.array([1, 1, 1, 2])
    )
    assert_same_rows(cut_cube.project([0, 2]).pareto_vertices, np.array([[1, 1]]))
    assert_same_rows(cut_cube.slice({1: 0.5}).pareto_vertices, np.array([[0.5, 1], [1, 0.5]]))
    assert_same_rows(cut_cube.slice({0: 1, 1: 1}).pareto_vertices, np.array([[0]]))
    assert cut_cube.support([3, 2, -1]) == pytest.approx(5)
    assert not cut_cube.contains([-0.1, 0, 0])
    with pytest.raises(InputError, match="misses"):
        cut_cube.slice({0: 1.01})


@given(seeds, st.integers(1, 5))
def test_pareto_rows_are_the_hulls_vertices(seed, d):
    points = np.random.default_rng(seed).integers(0, 4, (30, d)).astype(float)
    expected = Polytope.from_points(points).pareto_vertices
    np.testing.assert_array_equal(points[pareto_rows(points)], expected)


@pytest.mark.parametrize("points", [[], [1, 2], [[1, -2]], [[1, math.nan]], [[1], [1, 2]], "ab"])
def test_points_that_make_no_polytope_are_refused(points):
    with pytest.raises(InputError, match="points"):
        Polytope.from_points(points)


def test_axes_that_are_tied_to_no_other_do_not_double_the_work():
    points = np.diag(np.arange(1.0, 41))
    points[0, 1] = 2
    polytope = Polytope.from_points(points)
    assert_same_rows(polytope.pareto_vertices, np.delete(points, 1, axis=0))
    lone = 1 / np.arange(3, 41)
    expected = np.array([[1, 0, *lone], [0, 0.5, *lone]])
    assert_same_rows(polytope.normals / polytope.offsets[:, None], expected)
    box = Polytope.from_inequalities(np.eye(40), np.arange(1.0, 41))
    np.testing.assert_allclose(box.pareto_vertices, [np.arange(1, 41)])


@pytest.mark.parametrize(
    "call",
    [
        lambda square: square.gauge([1]),
        lambda square: square.contains("ab"),
        lambda square: square.support(None),
        lambda square: square.best_points([1, 1]),
        lambda square: square.project([2]),
        lambda square: square.project("x"),
        lambda square: square.slice([0.5]),
        lambda square: square.slice({0: "half"}),
        lambda square: square.scaled(-1),
        lambda square: square.from_inequalities([[1, 1]], [1, 2]),
        lambda square: square.from_inequalities([[1, 0]], [1]),
    ],
)
def test_a_wrong_argument_is_an_input_error(call):
    with pytest.raises(InputError):
        call(Polytope.from_points([[1, 1]]))


@given(seeds, st.booleans(), st.booleans())
def test_a_missing_list_is_refused_and_answered_for(seed, has_vertices, has_facets):
    random = np.random.default_rng(seed)
    whole = Polytope.from_points(random.random((6, 3)))
    facets = (whole.normals, whole.offsets) if has_facets else ()
    vertices = whole.pareto_vertices if has_vertices else None
    partial = Polytope(vertices, *facets, implicit=whole, refusal="Too many.")
    assert (partial.lists_vertices, partial.lists_facets) == (has_vertices, has_facets)
    x = random.random(3)
    assert (partial.support(x), partial.gauge(x)) == (whole.support(x), whole.gauge(x))
    assert partial.max_min == pytest.approx(whole.max_min)
    np.testing.assert_array_equal(partial.extent, whole.extent)
    for name, is_listed in (("pareto_vertices", has_vertices), ("outer_offsets", has_facets)):
        if not is_listed:
            with pytest.raises(TooLargeError, match="Too many"):
                getattr(partial, name)


def test_the_gap_of_a_triangle_within_its_square():
    inner = Polytope.from_points(np.eye(2)).within(Polytope.from_points([[1, 1]])).scaled(3)
    assert (inner.gap, inner.offsets.tolist(), inner.outer_offsets.tolist()) == (1, [1.5], [3])
    assert_same_rows(inner.outer.pareto_vertices, 6 * np.eye(2))
