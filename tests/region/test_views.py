"""Projections and slices, against Theorem 1 as one linear program."""

import math
import pickle

import cvxpy as cp
import numpy as np
import pytest

import regionlab as rl
from regionlab.region.problem import EmptySliceError
from tests.reference import model_path
from tests.region.test_symmetry import assert_policies_reach


@pytest.fixture(scope="module")
def network():
    return rl.exponent_region(rl.load(model_path("wide/network-16")), lists=False)


@pytest.fixture(scope="module")
def raters():
    return rl.exponent_region(rl.load("raters"))


@pytest.mark.parametrize("hold", [None, 0.15, {"H7": 0.3, "H9": 0.2}])
def test_a_view_of_a_wide_model_is_exact(network, hold):
    view = network["H3"].view(["H5", "H0", "H1"], hold)
    program = rl.RegionProgram(network.model, "H3")
    floors = [view.held.get(truth, 0) for truth in program.axes]
    problem = program.weighted_sum([program.exponents >= np.array(floors)])
    for weights in np.random.default_rng(0).exponential(size=(5, 3)):
        by_name = dict(zip(view.axes, weights, strict=True))
        program.weights.value = np.array([by_name.get(truth, 0) for truth in program.axes])
        assert view.support(weights) == pytest.approx(problem.solve(solver=cp.HIGHS), rel=1e-9)
    assert (view.gap, view.is_view) == (0, True)
    assert_policies_reach(
        network.model, "H3", view.axes, view.pareto_vertices[:9], view.policies[:9]
    )


@pytest.mark.parametrize("hold", [None, "max-min", {"finch": 0.2}])
def test_the_lists_and_the_oracle_give_one_view(raters, hold):
    unlisted = rl.exponent_region(raters.model, lists=False)
    ours, theirs = (r["wren"].view(["warbler", "robin"], hold) for r in (raters, unlisted))
    np.testing.assert_allclose(ours.pareto_vertices, theirs.pareto_vertices, atol=1e-9)
    for view in (ours, theirs):
        for vertex, policy in zip(view.pareto_vertices, view.policies, strict=True):
            policy.require_feasible()
            reached = dict(zip(raters.model.hypotheses, policy.exponents()[0], strict=True))
            needed = dict(zip(view.axes, vertex, strict=True)) | view.held
            assert all(reached[truth] >= e - 1e-9 for truth, e in needed.items())


def test_an_unlisted_part_answers_as_a_listed_one(raters):
    unlisted = rl.exponent_region(raters.model, lists=False, unit="bits")
    part, listed, bit = unlisted["robin"], raters["robin"], math.log(2)
    np.testing.assert_allclose(unlisted.largest_exponents * bit, raters.largest_exponents)
    np.testing.assert_allclose(part.max_min_point * bit, listed.max_min_point)
    assert part.max_min * bit == pytest.approx(listed.max_min)
    assert part.has_tradeoff
    assert part.sharpest_pairs(3) == listed.sharpest_pairs(3)
    for vertex in listed.pareto_vertices / bit:
        assert part.contains(vertex)
        assert not part.contains(vertex * (1 + 1e-7))
    ours, theirs = part.slice({"wren": 0.3 / bit}), listed.slice({"wren": 0.3})
    np.testing.assert_allclose(ours.pareto_vertices * bit, theirs.pareto_vertices, atol=1e-9)
    with pytest.raises(rl.TooLargeError, match=r"not asked for.*view\(\)"):
        _ = part.normals
    assert len(part.view().normals) == len(listed.normals)


def test_the_sharpest_pair_is_the_hardest_to_have(raters):
    part = raters["wren"]
    shares = part.pareto_vertices / part.extent
    scores = {
        (part.axes[a], part.axes[b]): (shares[:, a] + shares[:, b]).max()
        for b in range(4)
        for a in range(b)
    }
    assert scores[part.sharpest_pairs()[0]] == pytest.approx(min(scores.values()))
    assert rl.exponent_region(rl.load("chernoff"))["bacterial"].sharpest_pairs() == []


def test_the_max_min_point_is_that_of_optimize():
    model = rl.load("machine-faults")
    best = rl.optimize(model).exponents
    for m, part in enumerate(rl.exponent_region(model).values()):
        np.testing.assert_allclose(part.max_min_point, np.delete(best[m], m), rtol=1e-8)


def test_a_region_of_views_is_not_whole(raters):
    region = raters.view(["finch", "wren"], ["wren", "robin", "thrush"])
    assert {name: part.axes for name, part in region.items()} == {
        "finch": ("wren", "robin", "thrush"),
        "wren": ("robin", "thrush"),
    }
    assert raters.is_whole
    assert not region.is_whole
    assert region["wren"].given_up == ("finch", "warbler")


def test_an_unbounded_rival_gets_no_axis_in_a_view():
    region = rl.exponent_region(rl.load(model_path("hard/impossible-outcome")), lists=False)
    assert region.largest_exponents[0, 2] == np.inf
    view = region["H0"].view(["H2"], {"H1": 0.1})
    assert (view.axes, view.unbounded) == ((), ("H2",))


@pytest.mark.parametrize("lists", [True, False])
@pytest.mark.parametrize(
    ("axes", "hold", "error", "message"),
    [
        (["leak"], {"jam": 5}, EmptySliceError, "only 0.107487 times"),
        (["leek"], None, rl.InputError, "Did you mean 'leak'"),
        (["leak"], {"leak": 0.1}, rl.InputError, "both an axis and held"),
        (["leak"], -1, rl.InputError, "cannot be negative"),
        (None, 0.1, rl.InputError, "needs axes="),
        (3, None, rl.InputError, "list of names"),
    ],
)
def test_a_bad_view_is_refused(lists, axes, hold, error, message):
    with pytest.raises(error, match=message):
        rl.exponent_region(rl.load("pipeline"), lists=lists)["ok"].view(axes, hold)


def test_added_constraints_stay_with_every_view():
    region = rl.exponent_region(rl.load("pipeline"), constraints=lambda c: [c.usage[0] <= 0.1])
    capped = rl.exponent_region(region.model.with_budgets(individual={"switch": 0.1}))
    view = region["ok"].view(["leak"], {"jam": 0.3})
    np.testing.assert_allclose(view.extent, capped["ok"].slice({"jam": 0.3}).extent)
    for shown in (region, view, rl.truth_region(region)):
        assert "With added constraints" in str(shown)
    assert capped.constraints is None


def test_a_curved_budget_with_two_hypotheses_has_its_true_gap():
    budget = rl.Budget({"s1": 1, "s2": 1}, 0.5, 2)
    model = rl.Model.from_divergences([[[0, 3], [1, 0]], [[0, 4], [1, 0]]], budgets={"b": budget})
    part = rl.exponent_region(model)["H0"]
    assert 0 < part.gap < 1e-6
    assert part.max_min <= 2.5 <= part.max_min * (1 + part.gap)


def test_a_region_can_be_sent_to_another_process():
    region = pickle.loads(pickle.dumps(rl.exponent_region(rl.load("anomaly-search"))))
    part = region.subregions[2]
    assert_policies_reach(
        region.model, part.declared, part.axes, part.pareto_vertices, part.policies
    )


@pytest.mark.parametrize("lists", [True, False])
def test_bare_polytopes_answer_alike_with_and_without_lists(lists):
    model = rl.load("machine-faults")
    listed, part = (rl.exponent_region(model, lists=each)["bearing"] for each in (True, lists))
    assert part.polytope.scaled(2).max_min == pytest.approx(2 * listed.offsets.min())
    assert part.polytope.gauge([-1, -1, -1]) == 0
    assert part.slice({"misfeed": 0.1}) == listed.polytope.slice({-1: 0.1})
    with pytest.raises(rl.EmptySliceError):
        part.slice({"normal": 9})
    with pytest.raises(rl.InputError, match="negative"):
        part.slice({"normal": -1})
    with pytest.raises(rl.InputError, match="count"):
        part.sharpest_pairs(1.5)
    assert "this view has no axis" in str(part.view(hold=dict.fromkeys(part.axes, 0.1)))


def test_a_bare_view_of_an_inner_bound_keeps_a_true_gap():
    model = rl.load(model_path("ladder/fleet-m3"))
    exact, rough = (rl.exponent_region(model, tolerance=t).subregions[0] for t in (0, 0.02))
    held = {exact.axes[0]: exact.max_min}
    for view in (lambda part: part.project(part.axes[::-1]), lambda part: part.slice(held)):
        assert view(rough).gap > 0
        assert all(map(view(rough).outer.contains, view(exact).pareto_vertices))
