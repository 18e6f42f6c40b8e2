"""Added constraints and floors, against a plain linear program and closed forms."""

import math

import cvxpy as cp
import numpy as np
import pytest

import regionlab as rl
from regionlab.programs.constraints import AddedConstraints, added_constraints
from regionlab.programs.oracles import linear_oracle
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.protocol import FloorsTooHighError
from tests.reference import MODELS, model_path, table_from_first
from tests.region.plain_program import plain_optimum, small_model

# Fairness, an equality, and a least duty cycle that forbids idling.
ROWS = [([1, -1, 0, 0], 0), ([0, 0, 2, -1], 0), ([0, 0, -2, 1], 0), ([-1, 0, -1, 0], -0.15)]
PAIRS = [(0, 1), (0, 2)]
FAULTS = MODELS.parent / "faults" / "models"


@pytest.fixture(scope="module")
def stated():
    """`ROWS`, read once. Every small model has the same sources."""

    def constraints(c):
        usage = c.usage
        return [usage[0] <= usage[1], 2 * usage[2] == usage[3], usage[[0, 2]].sum() >= 0.15]

    return added_constraints(small_model(0), constraints)


@pytest.fixture(params=["listed", "generated", "cvxpy"])
def route(request, monkeypatch):
    if request.param == "generated":
        monkeypatch.setattr(linear_oracle, "FEW_SETS", 0)
        monkeypatch.setattr(linear_oracle, "SETS_PER_ROW", 0)
    return "cvxpy" if request.param == "cvxpy" else "auto"


@pytest.mark.parametrize("seed", range(3))
def test_added_rows_and_floors_agree_with_a_plain_program(seed, route, stated):
    model, weights = small_model(seed), np.random.default_rng(seed).random((3, 2))
    maker = oracle_maker(model, route, stated)
    floor = 0.99 * plain_optimum(model, 0, np.array([0, 1]), rows=ROWS)
    for floors in (None, [0, floor]):
        oracle = maker(PAIRS, floors and {(0, 2): floor})
        optima = oracle.maximize(weights)
        expected = [plain_optimum(model, 0, w, rows=ROWS, floors=floors) for w in weights]
        assert (optima.points * weights).sum(axis=1) == pytest.approx(expected, rel=1e-9)
        assert optima.bounds == pytest.approx(expected, rel=1e-9)
        policy = oracle.policy(optima.solution_ids[0])
        policy.require_feasible()
        assert policy.exponents()[0, 1:] == pytest.approx(optima.points[0], rel=1e-9)
        assert all(row.load(policy) <= row.bound + 1e-10 for row in maker.constraints.rows)


def test_floors_may_lie_on_the_boundary_but_not_past_it(route):
    model = small_model(5)
    most = plain_optimum(model, 0)
    oracle = oracle_maker(model, route)([(0, 1)], {(0, 2): most})
    assert oracle.maximize(np.ones((1, 1))).points[0, 0] >= most * (1 - 1e-9)
    with pytest.raises(FloorsTooHighError) as refusal:
        oracle_maker(model, route)([(0, 1)], dict.fromkeys(PAIRS, 2 * most))
    assert refusal.value.factor == pytest.approx(0.5, rel=1e-9)


def test_a_row_on_a_fleet_equals_the_same_budget():
    model = rl.load(model_path("ladder/fleet-m3"))
    weights = np.random.default_rng(0).random((3, 2))
    half = dict.fromkeys(model.sources[::2], 1)
    capped = model.replace(budgets=model.budgets | {"half": rl.Budget(half, 0.3)})
    added = oracle_maker(model, constraints=lambda c: cp.sum(c.usage[::2]) <= 0.3)(PAIRS)
    expected = oracle_maker(capped)(PAIRS).maximize(weights).bounds
    assert added.maximize(weights).bounds == pytest.approx(expected, rel=1e-10)
    assert (expected < oracle_maker(model)(PAIRS).maximize(weights).bounds).all()


@pytest.mark.parametrize(
    ("function", "descriptions"),
    [
        (lambda c: c.usage_of("switch") <= c.usage[1], ["usage(switch) <= usage(camera)"]),
        (lambda c: [c.usage[0] == 2 * c.usage[1]], ["usage(switch) == 2 usage(camera)"]),
        (lambda c: [c.usage[2] >= 0.1], ["usage(vibration) >= 0.1"]),
        (lambda c: [c.usage[0] <= c.rates[1] * 0 + 0.5], ["usage(switch) <= 0.5"]),
        (
            lambda c: [cp.abs(c.usage[0] - 2 * c.usage[1]) <= 0.1],
            ["usage(switch) - 2 usage(camera) <= 0.1", "2 usage(camera) - usage(switch) <= 0.1"],
        ),
        (lambda c: [cp.min(c.usage[:2]) >= 0.1], ["usage(switch) >= 0.1", "usage(camera) >= 0.1"]),
    ],
)
def test_linear_constraints_become_rows_in_the_models_names(function, descriptions):
    model = rl.load("pipeline")
    added = added_constraints(model, function)
    assert list(added.descriptions) == descriptions
    assert AddedConstraints.from_json(model, added.to_json()) == added


@pytest.mark.parametrize(
    "function",
    [
        lambda c: [cp.max(c.usage) - cp.min(c.usage) <= 0.05],
        lambda c: [cp.norm1(c.usage - 0.2) <= 0.3, cp.norm_inf(c.usage[:2] - 0.3) <= 0.2],
        lambda c: [2 * cp.pos(c.usage[:2] - c.usage[2:]) + cp.abs(c.usage[3] - 0.2) / 3 <= 0.1],
        lambda c: [c.frequency[:8] <= 0.01, cp.sum(c.frequency) >= 0.5],
        lambda c: [cp.sum_largest(c.usage, 2) <= 0.5, cp.NonNeg(c.usage - 0.05)],
        lambda c: [np.array([0.1, 0.2, 0.3, 4]) @ cp.abs(c.usage - 0.2) <= 0.03],
        lambda c: [c.usage == cp.Variable(4, bounds=[0.1, 0.2])],
    ],
)
def test_rows_state_what_cvxpy_understands_by_a_constraint(function):
    model = small_model(1)
    program = rl.RegionProgram(model, "H0")
    expected = program.weighted_sum(function(program.constraint_set)).solve(solver=cp.HIGHS)
    maker = oracle_maker(model, constraints=function)
    assert maker.constraints.rows
    assert maker(PAIRS).maximize(np.ones((1, 2))).bounds[0] == pytest.approx(expected, rel=1e-7)


def test_a_curved_constraint_is_bounded_from_both_sides():
    model = rl.Model.from_divergences([[[0, 1], [1, 0]]] * 2)
    maker = oracle_maker(model, constraints=lambda c: [cp.sum_squares(c.usage) <= 0.18])
    optima = maker([(0, 1)]).maximize(np.ones((1, 1)))
    assert not maker.is_exact
    assert 0.6 - 1e-7 < optima.points[0, 0] <= 0.6 + 1e-9 < optima.bounds[0] < 0.6 + 1e-6


def test_forbidding_a_decisive_source_bounds_its_axis(route):
    model = rl.Model.from_divergences([[[0, 2], [1, 0]], [[0, math.inf], [1, 0]]])
    assert oracle_maker(model, route, lambda c: c.usage[1] <= 0.01).bounded_pairs[0] == []
    maker = oracle_maker(model, route, lambda c: c.usage[1] == 0)
    assert maker.bounded_pairs[0] == [(0, 1)]
    assert maker([(0, 1)]).maximize(np.ones((1, 1))).points[0, 0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (lambda c: [c.usage[0] >= 3], "no policy meets them"),
        (lambda c: [cp.sqrt(c.usage[0]) >= 3], "no policy meets them"),
        (lambda c: [c.usage[0] <= 1, cp.square(c.usage[0]) >= 0.1], "number 2 is not convex"),
        (lambda c: [c.usage[0] <= cp.Variable(boolean=True)], "not convex"),
        (lambda c: [c.usage[7] <= 1], "each of the 3 sources"),
        (lambda c: [c.usage_of("camra") <= 1], "Did you mean 'camera'"),
        (lambda c: [0.1 <= c.usage[0] <= 0.2], "chain"),
        (lambda c: [c.usage[0] < 0.2], "use <=, >= or =="),
        (lambda c: [c.usage["camera"] <= 0.2], "usage_of takes a name"),
        (lambda c: [1e-20 * c.usage[0] >= 1], "no policy meets them"),
        (lambda c: [True], "a bool cannot be used"),
        (lambda c: None, "a NoneType cannot be used"),
        (lambda c: c.usage[0], "cannot be used"),
        (["usage <= 1"], "give a function"),
    ],
)
def test_bad_constraints_are_named(constraints, message):
    with pytest.raises(rl.InputError, match=message):
        oracle_maker(rl.load("pipeline"), constraints=constraints)


def test_a_tiny_floor_is_met():
    model = rl.Model.from_divergences([table_from_first(a, 1 - a) for a in (0, 1)])
    oracle = oracle_maker(model)([(0, 1)], {(0, 2): 1e-20})
    policy = oracle.policy(oracle.maximize(np.ones((1, 1))).solution_ids[0])
    assert policy.exponents()[0, 1:] == pytest.approx([1, 1e-20], rel=1e-9, abs=0)


def test_a_banned_source_sets_no_scale_and_is_priced_out():
    model = rl.Model.from_divergences([[[0, 1e-15], [1, 0]], [[0, 1], [1, 0]], [[0, 2], [1, 0]]])
    maker = oracle_maker(model, constraints=lambda c: [c.usage[2] <= c.usage[1], c.usage[1] <= 0])
    optima = maker([(0, 1)]).maximize(np.ones((1, 1)))
    assert optima.points[0, 0] == pytest.approx(1e-15, rel=1e-9, abs=0)
    first, second = optima.row_prices[0]
    assert first >= 2
    assert second - first >= 1


@pytest.mark.parametrize("seed", range(3))
def test_regions_and_queries_under_rows_agree_with_a_plain_program(seed, stated):
    model, weights = small_model(seed), np.random.default_rng(seed).random((3, 2))
    region = rl.exponent_region(model, constraints=stated)
    point = rl.optimize(model, constraints=stated)
    for m, (part, best) in enumerate(zip(region.values(), point, strict=True)):
        expected = plain_optimum(model, m, weights[m], rows=ROWS)
        assert part.support(weights[m]) == pytest.approx(expected, rel=1e-9)
        assert best.value == pytest.approx(plain_optimum(model, m, rows=ROWS), rel=1e-9)
        assert all(row.load(best.policy) <= row.bound + 1e-10 for row in point.constraints.rows)
    assert rl.check(model, point.exponents, constraints=stated)
    beyond = rl.check(model, point.exponents * 1.000001, constraints=stated)
    assert not beyond
    assert "With added constraints: usage(s1) <= usage(s2)" in str(beyond)
    assert len(beyond.to_json()["constraints"]["rows"]) == 4


def test_queries_under_a_curved_constraint_have_their_closed_forms():
    tables = [table_from_first(a, 1 - a) for a in (1, 0)]
    model = rl.Model.from_divergences(tables)

    def disc(c):
        return [cp.norm2(c.usage) <= 0.5]

    assert rl.optimize(model, constraints=disc)["H0"].value == pytest.approx(0.125**0.5, rel=1e-7)
    answer = rl.check(model, {"H0|H1": 0.6, "H0|H2": 0.8}, constraints=disc)
    assert answer.factor == pytest.approx(0.5, rel=1e-7)


def test_a_constraint_with_its_own_variable_is_still_exact():
    def within_a_band(c):
        level = cp.Variable()
        return [c.usage >= level, c.usage <= level + 0.05]

    model = small_model(1)
    rows = [(np.eye(4)[i] - np.eye(4)[j], 0.05) for i in range(4) for j in range(4) if i != j]
    added = added_constraints(model, within_a_band)
    best = rl.optimize(model, constraints=added)["H0"]
    assert best.value == pytest.approx(plain_optimum(model, 0, rows=rows), rel=1e-9)
    assert len(added.rows) == len(rows)


def test_a_constraint_of_too_many_rows_stays_in_cvxpy():
    model = rl.Model.from_divergences([[[0, 1], [1, 0]]] * 11)
    point = rl.optimize(model, constraints=lambda c: cp.norm1(c.usage - 0.01) <= 0.2)
    assert point.constraints.is_linear
    assert point.constraints.rows is None
    assert point.values == pytest.approx(0.31, rel=1e-9)


def test_the_slots_for_an_unbounded_exponent_keep_to_the_constraints():
    model = rl.load(FAULTS / "unbounded.toml")
    answer = rl.check(model, {"a|b": 0.1, "a|c": 1}, constraints=lambda c: c.usage[1] <= 0.02)
    assert 0.005 < answer.point["a"].policy.usage()[1] <= 0.02
    assert not rl.check(model, {"a|c": 1}, constraints=lambda c: c.usage[1] == 0)


def test_a_rows_load_is_its_largest_under_any_state():
    def busy(c):
        return [c.usage[0] >= 0.2, cp.sum(c.frequency) <= 0.9]

    region = rl.exponent_region(rl.load("severities"), constraints=busy)
    policy = region["leak"].policies[0]
    most = max(sum(c.frequency for c in own.choices) for own in policy.policies.values())
    assert [row.load(policy) for row in region.constraints.rows] == pytest.approx([-0.2, most])
