"""The work follows the size of the answer, and a list is whole or missing."""

import numpy as np
import pytest

import regionlab as rl
from regionlab.region import schedule
from regionlab.region.outside import AntiBlocker, _vertices_among
from regionlab.region.problem import RegionProblem
from regionlab.region.tracing import Tracer
from tests.reference import model_path, table_from_first
from tests.region.test_symmetry import assert_policies_reach, search


def one_axis_each(gains):
    """Source j tells the first hypothesis from rival j alone, so that sub-region is a simplex."""
    return rl.Model.from_divergences([table_from_first(*row) for row in np.diag(gains)])


def lower_the_limit(monkeypatch):
    """To ten facets, checked after every round."""
    monkeypatch.setattr(schedule, "MAX_FACETS", 10)
    monkeypatch.setattr("regionlab.region.search.HEAD_START", 0)
    monkeypatch.setattr(schedule.Scheduler, "_take_turn", lambda _, search: search.step())


def test_a_wide_simplex_is_listed_though_its_hull_from_inside_is_not():
    gains = np.linspace(1, 2, 30)
    part = rl.exponent_region(one_axis_each(gains), lists=False)["H0"].view()
    np.testing.assert_allclose(part.pareto_vertices, np.diag(gains)[::-1])
    np.testing.assert_allclose(part.normals / part.offsets, [1 / gains])
    assert len(part.vertices) == 31


def test_a_wide_box_with_no_symmetry_is_listed():
    means = np.arange(41.0)
    part = rl.exponent_region(rl.Model.chernoff([rl.Gaussian(means, 1)]), lists=False)["H0"].view()
    np.testing.assert_allclose(part.pareto_vertices, [means[1:] ** 2 / 2])
    assert len(part.offsets) == 40


@pytest.mark.parametrize(
    "model",
    [
        search([0.89, 0.7, 0.78, 0.75, 0.81], 0.2, available=0.9),
        rl.load("raters"),
        rl.load(model_path("hard/flat")),
    ],
)
def test_tracing_from_outside_gives_the_same_lists(model):
    part = rl.exponent_region(model).subregions[0]
    oracle = RegionProblem(model).whole(part.declared).oracle()
    anti_blocker = AntiBlocker(oracle)
    tracer = Tracer(anti_blocker)
    while tracer.step():
        pass
    found = anti_blocker.polytope(tracer.polytope())
    np.testing.assert_allclose(found.pareto_vertices, part.pareto_vertices, atol=1e-9)
    np.testing.assert_allclose(found.normals, part.normals, atol=1e-9)
    policies = map(oracle.policy, found.witnesses)
    assert_policies_reach(model, part.declared, part.axes, found.pareto_vertices, policies)


def test_few_facets_with_many_vertices_on_each():
    region = rl.exponent_region(rl.load(model_path("wide/unlike-outages-7")), lists=False)
    part = region["cell0"].view()
    assert (len(part.pareto_vertices), len(part.offsets)) == (960, 125)
    assert part.outcome.direction is rl.Direction.OUTSIDE


def test_a_corner_part_of_the_way_along_an_edge_is_no_vertex():
    corners = np.array([[1, 0.2], [0.2, 1], [0.6, 0.6]])
    assert _vertices_among(corners[[0, 1, 1]], corners).tolist() == [0, 1]
    corners[2] += 1e-8
    with pytest.raises(rl.SolverError, match="rounding"):
        _vertices_among(corners[[0, 1, 1]], corners)


def test_the_sharpest_pair_is_sought_among_the_given_axes():
    part = rl.exponent_region(one_axis_each([1, 2, 3]), lists=False).subregions[0]
    assert part.sharpest_pairs(3, among=part.axes[1:]) == [part.axes[1:]]


@pytest.mark.parametrize("total", [None, 0.6])
def test_vertices_without_facets_are_all_there(monkeypatch, total):
    model = rl.load(model_path("ladder/m10-chernoff")).with_budgets(total=total)
    listed = rl.exponent_region(model, lists=False)["H3"].view()
    lower_the_limit(monkeypatch)
    part = rl.exponent_region(model, lists=False)["H3"].view()
    assert (part.lists_vertices, part.lists_facets) == (True, False)
    assert (part.outcome.status, part.outcome.direction) == ("too_many_facets", "v_c")
    np.testing.assert_allclose(part.pareto_vertices, listed.pareto_vertices, rtol=1e-12)
    assert_policies_reach(model, "H3", part.axes, part.pareto_vertices, part.policies)
    assert part.max_min == pytest.approx(listed.max_min, rel=1e-10)
    with pytest.raises(rl.TooLargeError, match=r"heading past the limit.*view\(\['H0', 'H1'\]\)"):
        _ = part.offsets


def test_printing_a_region_with_no_lists_solves_nothing(monkeypatch):
    lower_the_limit(monkeypatch)
    model = rl.load(model_path("ladder/m5"))
    given_up, not_asked = rl.exponent_region(model), rl.exponent_region(model, lists=False)
    monkeypatch.delattr("regionlab.region.problem.ViewProblem.oracle")
    assert "not listed" in str(given_up)
    assert "Max-min exponent" in str(given_up["H0"])
    assert "Nothing is traced yet" in str(not_asked)
    assert "not asked for" in str(not_asked["H0"])


def test_two_odd_cells_have_few_vertices_and_too_many_facets():
    region = rl.exponent_region(rl.anomaly_search(8, [0.5, 0.99], odd_cells=2))
    assert sum(part.copy_of is None for part in region.values()) == 1
    part = region["cell3+cell8"]
    assert (len(part.pareto_vertices), part.lists_facets) == (8, False)
    assert_policies_reach(
        region.model, part.declared, part.axes, part.pareto_vertices, part.policies
    )


@pytest.mark.parametrize("up", [1.1e-7, 4.7e-7, 1.25e-6])
def test_vertices_in_tight_clusters_lose_no_facet(up):
    """Five cells that are seldom up, one probed: any k give at most D × P(one of them is up)."""
    cells = [rl.Bernoulli(row) for row in np.where(np.eye(5, 6), 0.09, 0.86)]
    model = rl.Model.chernoff(cells).replace(available=up)
    traced = Tracer(RegionProblem(model).whole("H5").oracle())
    while traced.step():
        pass
    inner = traced.polytope()
    divergence = 0.86 * np.log(0.86 / 0.09) + 0.14 * np.log(0.14 / 0.91)
    for chosen in np.ndindex(*[2] * 5):
        most = -divergence * np.expm1(sum(chosen) * np.log1p(-up))
        assert inner.support(chosen) == pytest.approx(most, rel=1e-9, abs=0)
        if any(chosen):
            assert inner.gauge(np.array(chosen) * most / sum(chosen)) == pytest.approx(1, rel=1e-9)
