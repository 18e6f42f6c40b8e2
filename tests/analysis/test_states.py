"""Queries on hypotheses that have states, against one plain program with a copy of C for each."""

import math
import pickle

import numpy as np
import pytest
from scipy.optimize import linprog, minimize_scalar

import regionlab as rl
from regionlab.analysis.adaptivity import fixed_length
from regionlab.analysis.queries.rates import with_rate
from regionlab.analysis.sweeps.curves import budget_solid
from regionlab.programs.optima import AchievableSet, Objective
from tests.reference import model_path, plain_optimum
from tests.region.plain_program import model_with_states

SEVERITIES, DRIFTING = (rl.load(model_path(f"states/{n}")) for n in ("severities", "drifting"))
# Only under a1 can x rule out b1, and only y tells anything else.
CERTAIN = rl.Model(
    ["a", "b"],
    {"x": [0.5, 0, 0, 0.5], "y": [0.3, 0.4, 0.35, 0.9]},
    states={"a": ["a1", "a2"], "b": ["b1", "b2"]},
)


def reached(model, policies):
    """[declared, truth], when each state follows its own policy."""
    rows = np.array([policy.exponents_for(u) for u, policy in enumerate(policies)])
    own = [model.states_of(m) for m in range(len(model.hypotheses))]
    return np.array([[rows[np.ix_(us, ss)].min() for ss in own] for us in own])


@pytest.mark.parametrize(
    ("name", "max_min", "sums"),
    [
        (
            "severities",
            [0.198402916, 0.206087461, 0.220934942],
            [0.427392328, 0.545558535, 0.483328742],
        ),
        ("any-odd-cell", [0.044509234, 0.582685302], [0.044509234, 0.582685302]),
        ("best-arm", [0.045582280] * 3, [0.091164561] * 3),
        ("drifting", [0.085935825] * 2, [0.085935825] * 2),
    ],
)
def test_the_reference_models(name, max_min, sums):
    model = rl.load(model_path(f"states/{name}"))
    assert rl.optimize(model, "weighted").values == pytest.approx(sums, abs=1e-9)
    point = rl.optimize(model)
    assert point.values == pytest.approx(max_min, abs=1e-9)
    assert reached(model, point.policies) == pytest.approx(point.exponents, rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_drawn_optima_with_floors_and_their_prices(seed):
    model, weights = model_with_states(seed, sources=4 + 3 * (seed == 3)), [1, 3]
    floor = 0.9 * plain_optimum(model, 2, [1, 0])
    asked = {"weights": {"H2|H0": 1, "H2|H1": 3}, "floors": {"H2|H0": floor}}
    point = rl.optimize(model, "weighted", **asked)
    assert reached(model, point.policies) == pytest.approx(point.exponents, rel=1e-9)
    for m, options in ((0, {}), (2, {"weights": weights, "floors": [floor, 0]})):
        part, value = point.parts[m], plain_optimum(model, m, **options)
        part.policy.require_feasible()
        assert part.value == pytest.approx(value, rel=1e-9)
        richer = plain_optimum(with_rate(model, 0, model.rates[0] + 1e-4), m, **options)
        assert part.shadow_prices["a"] == pytest.approx((richer - value) / 1e-4, abs=1e-6)


@pytest.mark.parametrize("norm", [1, 2])
def test_the_fair_point_is_the_best_for_its_own_gradient(norm):
    model = rl.with_value(SEVERITIES, "budgets.energy.norm", norm)
    e = rl.optimize(model, "fair", declared="jam").exponents[2, :2]
    best = rl.optimize(model, "weighted", weights={"jam|ok": 1 / e[0], "jam|leak": 1 / e[1]})
    assert best["jam"].value == pytest.approx(2, rel=1e-9 if norm == 1 else 1e-4)


@pytest.mark.parametrize("norm", [1, 2])
def test_two_tied_states_are_priced_by_the_one_that_gains_less(norm):
    """Either state gives 1 now. Source s2 is closed, and would serve a1 by 3 and a2 by 2."""
    tables = [[[0, 1, a], [1, 0, b], [1, 1, 0]] for a, b in ((1, 1), (3, 2))]
    model = rl.Model(
        ["a", "b"],
        dict(zip(["s1", "s2"], map(rl.Divergences, tables), strict=True)),
        states={"a": ["a1", "a2"]},
        budgets={"fee": rl.Budget({"s2": 1}, 0, norm)},
    )
    assert rl.optimize(model)["a"].shadow_prices["fee"] == pytest.approx(1, rel=1e-3)
    assert rl.check(model, {"a|b": 1.5}).least_rates["fee"] == pytest.approx(0.5, rel=1e-6)


def test_the_pair_that_is_named_holds_the_exponent_down():
    """With that rival state alone, the state cannot have more of it and keep the other."""
    point = rl.optimize(SEVERITIES)
    assert point["leak"].held_down_by == {"ok": ("burst", "ok"), "jam": ("burst", "full")}
    assert plain_optimum(SEVERITIES, 1, state="burst") == pytest.approx(point["leak"].value)
    assert plain_optimum(SEVERITIES, 1, state="drip") > 1.1 * point["leak"].value
    for m, part in enumerate(point):
        for truth, (state, rival) in part.held_down_by.items():
            u, s = map(SEVERITIES.state_index, (state, rival))
            e = point.exponents[m, SEVERITIES.hypothesis_index(truth)]
            assert point.policies[u].exponents_for(u)[s] == pytest.approx(e, rel=1e-9)


def test_a_flat_axis_names_the_states_that_nothing_separates():
    model = rl.Model(
        ["a", "b", "c"],
        {"x": [0.2, 0.5, 0.9, 0.5, 0.7]},
        states={"a": ["a1", "a2"], "b": ["b1", "b2"]},
    )
    part = rl.optimize(model)["a"]
    assert (part.value, part.held_down_by) == (0, {"b": ("a2", "b2"), "c": ("a2", "c")})


def test_one_true_state(cli):
    path = model_path("states/drifting")
    outcome = cli("optimize", path, "--state", "ok low")
    assert "Declare ok, in state ok low\nLeast exponent: 0.270438" in outcome.out
    assert "ok low against fault low" in outcome.out and "Declare fault" not in outcome.out
    document = cli("optimize", path, "--state", "ok low", "--json").json
    assert (document["state"], len(document["policies"])) == ("ok low", 6)
    assert document["held_down_by"][0]["rival_state"] == "fault low"
    assert cli("optimize", path, "--state", "ok low", "--floor", "ok|fault=0.27").status == 0
    refusal = cli("optimize", path, "--state", "ok low", "--floor", "ok|fault=0.28")
    assert refusal.status == 1 and "e(ok|fault) <= 0.27043" in refusal.out
    assert (
        "a state of 'ok'" in cli("optimize", path, "--state", "ok low", "--declared", "fault").err
    )
    assert cli("optimize", path, "--state", "ok").status == 2


@pytest.mark.parametrize("seed", range(3))
def test_check_gives_a_true_inequality_and_the_least_rate(seed):
    model = model_with_states(seed)
    target = rl.optimize(model).exponents
    poorer = with_rate(model, 0, 0.2)
    assert rl.check(model, target)
    answer = rl.check(poorer, 0.9 * target)
    for broken in answer.broken:
        m = model.hypothesis_index(broken.declared)
        normal = np.delete([broken.normal.get(name, 0) for name in model.hypotheses], m)
        assert broken.asked > broken.offset == pytest.approx(plain_optimum(poorer, m, normal))
    for share, is_enough in ((1 + 1e-7, True), (1 - 1e-5, False)):
        raised = with_rate(model, 0, share * answer.least_rates["a"])
        met = (plain_optimum(raised, m, floors=np.delete(0.9 * target[m], m)) for m in range(3))
        assert (None not in met) == is_enough


def test_each_state_reads_for_its_own_unbounded_pairs():
    point = rl.optimize(CERTAIN)
    assert point["a"].value == pytest.approx(plain_optimum(CERTAIN, 0), rel=1e-9)
    assert point["a"].waits_for == {"b": ("x",)}
    assert reached(CERTAIN, point.policies) == pytest.approx(point.exponents, rel=1e-9)
    answer = rl.check(CERTAIN, {"a|b": point["a"].value / 2})
    assert not answer.point["a"].waits_for and answer.point["a"].policy["a1"].usage()[0] > 0.2
    assert reached(CERTAIN, answer.point.policies) == pytest.approx(answer.point.exponents)


@pytest.mark.parametrize("seed", range(2))
def test_curves_grids_and_solids(seed):
    model = model_with_states(seed)
    exact = pickle.loads(pickle.dumps(rl.sweep(model, "budgets.a.rate")))
    rates = np.random.default_rng(seed).uniform(0, exact.values[-1], 2)
    expected = [[plain_optimum(with_rate(model, 0, r), m) for m in range(3)] for r in rates]
    for regions in (False, True):
        on_grid = rl.sweep(model, "budgets.a.rate", rates, regions=regions)
        np.testing.assert_allclose(on_grid.exponents, expected, rtol=1e-9)
    np.testing.assert_allclose([[c.exponent(r) for c in exact.curves] for r in rates], expected)
    policy = exact.curves[0].policy(rates[0])
    assert policy["H0.1"].model.rates[0] == rates[0]
    policy.require_feasible()
    assert policy.exponents()[:2, 2:].min() == pytest.approx(expected[0][0], rel=1e-9)
    cut = budget_solid(model, "a", "H0", ["H1", "H2"]).region_at(rates[0])
    assert cut.support([1, 2]) == pytest.approx(plain_optimum(policy.model, 0, [1, 2]), rel=1e-9)


def test_a_bounded_axis_jumps_where_one_pair_of_states_becomes_unbounded():
    model = CERTAIN.replace(
        sources={"x": [0.5, 0.5, 0, 0.5], "y": [0.3, 0.4, 0.35, 0.9]},
        budgets={"fee": rl.Budget({"x": 1}, 0)},
    )
    result = rl.sweep(model, "budgets.fee.rate", declared="a")
    (curve,) = result.curves
    assert curve.jumps and "if a2: " in str(result)
    assert curve.exponent(0) == pytest.approx(plain_optimum(model, 0))
    assert curve.exponent(0.1) == pytest.approx(plain_optimum(with_rate(model, 0, 0.1), 0))
    assert rl.optimize(model)["a"].shadow_prices["fee"] == math.inf
    assert 0 < rl.check(model, {"a|b": 0.5}).least_rates["fee"] < 1e-9


def test_a_sweep_names_the_states_that_hold_each_exponent_down():
    """The state that is named can have no more, and its rival gets just the exponent."""
    exact = rl.sweep(SEVERITIES, "budgets.energy.rate", declared=["jam", "leak"])
    rates = [0.3, 2, 2.7, 3, 9]
    on_grid = rl.sweep(SEVERITIES, "budgets.energy.rate", rates, declared=["leak", "jam"])
    for row, curve in zip(on_grid.rows(), 5 * exact.curves, strict=True):
        piece = curve.rates.searchsorted(row["value"]) - 1
        for state, rival in (curve.held_down_by[piece], (row["state"], row["rival_state"])):
            by_rival = curve.policy(row["value"]).exponents_for(state)
            assert by_rival[SEVERITIES.state_index(rival)] == pytest.approx(row["exponent"])
            poorer = with_rate(SEVERITIES, 0, row["value"])
            m = SEVERITIES.hypothesis_index(row["declared"])
            assert plain_optimum(poorer, m, state=state) == pytest.approx(row["exponent"])
    assert "burst against full" in str(exact) and "burst against full" in str(on_grid)
    assert "held down" not in str(rl.sweep(rl.load("pipeline"), "budgets.energy.rate"))


def test_pairs_of_states_can_join_the_fixed_length_search_a_few_at_a_time(monkeypatch):
    whole = rl.compare_adaptivity(DRIFTING)
    monkeypatch.setattr(fixed_length, "WORKING_PAIRS", 1)
    result = rl.compare_adaptivity(DRIFTING)
    assert result.fixed_length_upper == pytest.approx(whole.fixed_length_upper, rel=1e-9)
    assert result.fixed_length.min() == pytest.approx(whole.fixed_length.min(), rel=1e-6)
    assert " against ".join(result.held_down_by["ok"]) in str(result)


def one_policy_optimum(model, declared):
    """The best least exponent of these hypotheses, with one source a slot."""
    of = model.hypothesis_of
    gains = model.source_divergences[:, np.isin(of, declared)[:, None] & (of[:, None] != of)]
    gains = gains[:, np.isfinite(gains).all(axis=0)]
    return 1 / linprog(np.ones(len(gains)), -gains.T, -np.ones(gains.shape[1])).fun


def test_tests_that_do_not_adapt_have_one_policy_for_all_states():
    result = rl.compare_adaptivity(DRIFTING)
    assert result.adaptive == pytest.approx([0.085935825] * 2, abs=1e-9)
    assert result.non_adaptive.min() == pytest.approx(one_policy_optimum(DRIFTING, [0, 1]))
    p = np.array([group.law.pmf for group in DRIFTING.groups])

    def chernoff(usage, u, s):
        def negated(t):
            return usage @ np.log((p[:, u] ** t * p[:, s] ** (1 - t)).sum(axis=1))

        return -minimize_scalar(negated, bounds=(0, 1)).fun

    def least(usage):
        return min(chernoff(usage, u, s) for u in range(3) for s in range(3, 6))

    assert result.fixed_length.min() == pytest.approx(least(result.fixed_length_policy.usage()))
    best = max(least(np.array([x, 1 - x])) for x in np.linspace(0, 1, 21))
    assert best * (1 - 1e-4) <= result.fixed_length.min() and best <= result.fixed_length_upper


def test_one_policy_serves_all_states_even_if_no_other_hypothesis_asks_for_any():
    slices, _ = rl.non_adaptive_slices(DRIFTING, share=0)
    assert slices["ok"].max_min == pytest.approx(one_policy_optimum(DRIFTING, [0]))
    sources = {"x": [0.2, 0.5, 0.6], "y": [0.5, 0.2, 0.6], "z": [0, 0, 0.01]}
    model = rl.Model(["a", "b"], sources, states={"a": ["a1", "a2"]})
    result = rl.compare_adaptivity(model)
    assert result.non_adaptive == pytest.approx([one_policy_optimum(model, [0]), math.inf])
    assert result.non_adaptive[0] < 0.7 * result.adaptive[0]


def test_a_later_stage_that_the_solver_fails_leaves_the_last_policy(monkeypatch):
    whole, maximize = rl.compare_adaptivity(SEVERITIES), AchievableSet.maximize

    def failing(self, goal, start):
        if start and goal.objective is Objective.RAY:
            raise rl.SolverError("too near a tie.")
        return maximize(self, goal, start)

    monkeypatch.setattr(AchievableSet, "maximize", failing)
    result = rl.compare_adaptivity(SEVERITIES)
    assert result.non_adaptive.min() == pytest.approx(whole.non_adaptive.min())
    table = reached(SEVERITIES, [result.non_adaptive_policy] * 5) + np.diag([np.inf] * 3)
    assert table.min(axis=1) == pytest.approx(result.non_adaptive)


def test_two_regions_with_states():
    models = model_with_states(0), model_with_states(1, (1, 2, 2))
    for m, part in enumerate(rl.compare_regions(*models)):
        sums = [[plain_optimum(model, m, n) for model in models] for n in part.first.normals]
        assert part.factor == pytest.approx(max(b / a for a, b in sums), rel=1e-8)
    result = rl.compare_regions(DRIFTING, rl.exponent_region(DRIFTING, state="ok low"))
    assert result.factor == pytest.approx(0.270438 / 0.085935825, rel=1e-5)
    assert "in state ok low" in str(result)
    # The largest factor is on e(jam|leak) alone.
    assert plain_optimum(SEVERITIES, 2, [0, 1], pairs=[("full", "burst")]) == pytest.approx(
        plain_optimum(SEVERITIES, 2, [0, 1])
    )
    report = str(rl.compare_regions(SEVERITIES, rl.load("pipeline")))
    assert "There first is held down by full against burst." in report


def test_formulas_need_one_state_on_each_side():
    with pytest.raises(rl.InputError, match="all states of leak, jam"):
        rl.vertex_formulas(rl.exponent_region(SEVERITIES)["ok"])
    part = rl.exponent_region(SEVERITIES, state="burst", lists=False)["leak"].view(["ok"])
    (vertex,) = rl.vertex_formulas(part)
    assert "D_switch(burst‖ok)" in vertex.formula("ok")
    expected = plain_optimum(SEVERITIES, 1, [1, 0], state="burst")
    assert vertex.exponents["ok"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("model", [SEVERITIES, CERTAIN, model_with_states(0)])
def test_the_cvxpy_program_has_a_copy_of_c_for_each_state(model):
    for m, name in enumerate(model.hypotheses):
        program = rl.RegionProgram(model, name)
        expected = plain_optimum(model, m, np.ones(len(program.axes)))
        assert program.weighted_sum().solve(solver="HIGHS") == pytest.approx(expected, rel=1e-8)
    with pytest.raises(rl.InputError, match=r"constraint_sets\['drip'\]"):
        rl.RegionProgram(SEVERITIES, "leak").constraint_set  # noqa: B018
