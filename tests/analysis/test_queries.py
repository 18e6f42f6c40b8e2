"""`optimize` and `check`, against the reference answers, closed forms and traced regions."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regionlab as rl
from regionlab.analysis.queries.answers import NotAchievableError
from regionlab.analysis.queries.solve import check, optimize
from regionlab.proof.random_models import random_model
from tests.reference import EXPECTED, SMALL_AND_HARD, model_path, table_from_first


def corner_model(*gains, **options):
    """Source k gives H0 the exponents gains[k] against H1 and H2."""
    tables = [table_from_first(a, b) for a, b in gains]
    return rl.Model.from_divergences(tables, **options)


def curved_model():
    """H0's sub-region is the quarter disc of radius 1/2."""
    return corner_model((1, 0), (0, 1), budgets={"b": rl.Budget({"s1": 1, "s2": 1}, 0.5, norm=2)})


def assert_policies_deliver(point):
    for m, policy in enumerate(point.policies):
        policy.require_feasible()
        assert (policy.exponents()[m] >= point.exponents[m] * (1 - 1e-9)).all()


def some_vertices(region, pick):
    """One Pareto vertex of each sub-region, as a [declared, truth] table."""
    names = list(region)
    table = np.zeros((len(names), len(names)))
    for row, part in zip(table, region.values(), strict=True):
        vertices = part.pareto_vertices
        row[[*map(names.index, part.axes)]] = vertices[pick % len(vertices)]
    return table


@pytest.mark.parametrize("name", [*SMALL_AND_HARD, "ladder/m3-wide"])
def test_max_min_matches_the_reference(name):
    point = optimize(rl.load(model_path(name)))
    digits = {"hard/faint": 1e-4, "hard/mixed-scales": 1e-6}.get(name, 1e-8)
    assert point.values == pytest.approx(EXPECTED[name]["max_min"], rel=digits, abs=0)
    assert_policies_deliver(point)


def test_a_fleet_has_priority_policies_and_the_traced_answers():
    model = rl.load(model_path("ladder/fleet-m3"))
    traced = rl.exponent_region(model, lists=False)[model.hypotheses[0]].view(tolerance=1e-3)
    assert traced.max_min * (1 - 1e-9) <= optimize(model).values[0] <= traced.max_min * (1 + 1e-3)
    point = optimize(model, "weighted")
    assert point.values == pytest.approx(EXPECTED["ladder/fleet-m3"]["largest_sum"], rel=1e-8)
    assert "priority" in point.policies[0].to_json()[0]


@pytest.mark.parametrize(
    ("objective", "weights", "floors", "exponents", "value", "binding"),
    [
        ("max-min", None, None, [2, 2], 2, ("H1", "H2")),
        ("max-min", None, {"H0|H1": 4}, [4, 1], 1, ("H1", "H2")),
        ("weighted", {"H0|H1": 1, "H0|H2": 3}, None, [0, 3], 9, ()),
        ("weighted", {"H0|H2": 1}, {("H0", "H1"): 1}, [1, 2.5], 2.5, ("H1",)),
        ("fair", None, None, [3, 1.5], 4.5**0.5, ()),
        ("fair", {"H0|H1": 1, "H0|H2": 2}, None, [2, 2], 2, ()),
        ("fair", None, {"H0|H1": 5}, [5, 0.5], 2.5**0.5, ("H1",)),
        ("fair", None, {"H0|H1": 6}, [6, 0], 0, ("H1",)),
        ("ray", {"H0|H1": 4, "H0|H2": 1}, None, [4, 1], 1, ("H1", "H2")),
    ],
)
def test_objectives_on_a_triangle(objective, weights, floors, exponents, value, binding):
    point = optimize(corner_model((6, 0), (0, 3)), objective, weights=weights, floors=floors)
    assert point.exponents[0, 1:] == pytest.approx(exponents, rel=1e-10, abs=1e-12)
    assert point["H0"].value == pytest.approx(value, rel=1e-10)
    assert point["H0"].binding == binding
    assert_policies_deliver(point)


@pytest.mark.parametrize(
    ("objective", "weights"), [("max-min", None), ("weighted", {"H0|H1": 1}), ("ray", {"H0|H1": 1})]
)
def test_a_tie_is_broken_toward_the_pareto_point(objective, weights):
    point = optimize(corner_model((1, 1), (1, 2), (1, 1.5), (0, 3)), objective, weights=weights)
    assert point.exponents[0, 1:] == pytest.approx([1, 2])


def test_a_hypothesis_that_nothing_is_asked_of_gets_its_max_min_point():
    model = rl.load("pipeline")
    plain = optimize(model)
    for point in (
        optimize(model, "fair", declared="leak"),
        optimize(model, "ray", weights={"leak|ok": 1}),
    ):
        assert [part.objective == "max-min" for part in point] == [True, False, True]
        assert point.exponents[[0, 2]] == pytest.approx(plain.exponents[[0, 2]])


def test_bits_apply_to_what_goes_in_and_what_comes_out():
    model, bit = rl.load("pipeline"), math.log(2)
    nats = optimize(model, floors={"leak|ok": 0.5})["leak"]
    bits = optimize(model, floors={"leak|ok": 0.5 / bit}, unit="bits")["leak"]
    assert bits.exponents * bit == pytest.approx(nats.exponents)
    assert bits.shadow_prices["energy"] * bit == pytest.approx(nats.shadow_prices["energy"])
    broken = check(corner_model((1, 1)), {"H0|H1": 2}, unit="bits").inequality
    assert broken.offset == pytest.approx(1 / bit)


def test_floors_that_cannot_be_met_name_the_inequality():
    with pytest.raises(NotAchievableError, match=r"e\(H0\|H1\) \+ 0.666667 e\(H0\|H2\) <= 2") as no:
        optimize(corner_model((6, 0), (0, 3)), floors={"H0|H1": 4, "H0|H2": 4})
    assert no.value.answer.factor == pytest.approx(0.5)


@pytest.mark.parametrize("name", [n for n in SMALL_AND_HARD if n != "hard/degenerate-m7"])
def test_a_vertex_is_achievable_and_a_millionth_more_is_not(name):
    model = rl.load(model_path(name))
    region = rl.exponent_region(model)
    target = some_vertices(region, 1)
    answer = check(model, target)
    assert answer.achievable
    assert answer.margin < 1e-9
    assert (answer.point.exponents >= target * (1 - 1e-9)).all()
    beyond = check(model, target * (1 + 1e-6))
    assert beyond.factor == pytest.approx(1 / (1 + 1e-6), rel=1e-9)
    assert len(beyond.broken) == len(model.hypotheses)
    for broken in beyond.broken:
        assert broken.asked > broken.offset
        assert region[broken.declared].support(broken.normal) == pytest.approx(
            broken.offset, rel=1e-9, abs=0
        )


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.sampled_from(["weighted", "fair", "ray"]), st.integers(0, 99))
def test_random_optima_meet_their_floors_on_the_traced_frontier(seed, objective, pick):
    model = random_model(seed)
    region = rl.exponent_region(model)
    vertices = some_vertices(region, pick)
    floors = vertices * np.random.default_rng(pick).choice([0, 0.5, 1], vertices.shape)
    point = optimize(model, objective, weights=np.ones(vertices.shape), floors=floors)
    assert_policies_deliver(point)
    assert (point.exponents >= floors * (1 - 1e-9)).all()
    for part, row in zip(region.values(), point.exponents, strict=True):
        reached = row[[*map(model.hypothesis_index, part.axes)]]
        # A point is undominated if every axis is held back by a facet that it lies on.
        touched = part.normals @ reached >= part.offsets * (1 - 1e-8)
        assert (part.normals[touched] > 0).any(axis=0).all()


def test_a_tiny_need_beside_a_large_one_is_met():
    answer = check(corner_model((1, 0), (0, 1)), {"H0|H1": 0.5, "H0|H2": 1e-18})
    assert answer.factor == pytest.approx(2, rel=1e-9)
    assert_policies_deliver(answer.point)


def test_a_flat_axis_allows_nothing_and_the_others_are_still_served():
    model = rl.load(model_path("hard/flat"))
    part = optimize(model)["H0"]
    assert (part.value, part.binding) == (0, ("H2",))
    assert part.exponents[1] == pytest.approx(0.3389191442)
    answer = check(model, {"H0|H1": 0.1, "H0|H2": 1e-30})
    assert (answer.factor, str(answer.inequality)) == (0, "e(H0|H2) <= 0")


@pytest.mark.parametrize("actions", [{}, {"sets": [["s1"], ["s2"]]}])
@pytest.mark.parametrize("first", [(2, 1), (math.inf, 1)])
def test_the_policy_reaches_an_unbounded_exponent(actions, first):
    budgets = {"b": rl.Budget({"s2": 1}, 0.25)}
    model = corner_model(first, (1, math.inf), budgets=budgets, **actions)
    answer = check(model, {"H0|H2": 1e6})
    assert answer.achievable
    assert answer.point.exponents[0, 2] == math.inf
    assert answer.point["H0"].policy.usage()[1] >= 0.125
    assert_policies_deliver(answer.point)
    assert optimize(model).exponents[0, 1:] == pytest.approx([first[0], math.inf])


def test_a_curved_budget_has_its_closed_forms():
    model = curved_model()
    assert optimize(model)["H0"].value == pytest.approx(0.125**0.5, rel=1e-7)
    assert optimize(model, "fair")["H0"].value == pytest.approx(0.125**0.5, rel=1e-7)
    point = optimize(model, "weighted", weights={"H0|H2": 1}, floors={"H0|H1": 0.3})
    assert point.exponents[0, 1:] == pytest.approx([0.3, 0.4], rel=1e-7)
    assert point["H0"].shadow_prices["b"] == pytest.approx(0.5 / 0.4, rel=1e-4)
    assert_policies_deliver(point)
    assert check(model, {"H0|H1": 0.3, "H0|H2": 0.4}).achievable
    broken = check(model, {"H0|H1": 0.3 * (1 + 1e-6), "H0|H2": 0.4 * (1 + 1e-6)}).inequality
    assert broken.normal == pytest.approx({"H1": 3 / 7, "H2": 4 / 7}, rel=1e-3)
    assert broken.asked > broken.offset


@pytest.mark.parametrize(
    ("name", "objective", "options"),
    [
        ("pipeline", "max-min", {}),
        ("pipeline", "max-min", {"floors": {"leak|ok": 0.5}}),
        ("pipeline", "fair", {}),
        ("pipeline", "ray", {"weights": {"leak|ok": 3, "leak|jam": 1}}),
        (model_path("hard/mixed-scales"), "weighted", {}),
        (model_path("ladder/fleet-m3"), "max-min", {}),
    ],
)
def test_shadow_prices_match_finite_differences(name, objective, options):
    model = rl.load(name)
    point = optimize(model, objective, **options)
    for label, budget in model.budgets.items():
        extra = 1e-5 * budget.rate
        raised = model.budgets | {label: rl.Budget(budget.cost, budget.rate + extra)}
        richer = optimize(model.replace(budgets=raised), objective, **options)
        for part, gain in zip(point, richer.values - point.values, strict=True):
            expected = pytest.approx(gain, rel=1e-4, abs=1e-12 * part.value)
            assert part.shadow_prices[label] * extra == expected


@pytest.mark.parametrize(
    ("total", "prices"), [(0.7, [4, 3, 2, 1, 0]), (0.5, [3, 2, 1, 0, 1]), (0.6, [3, 2, 1, 0, 0])]
)
def test_many_binding_budgets_are_priced_on_and_off_a_kink(total, prices):
    """A source's own budget buys its gain, less that of the worst source if the total binds."""
    model = corner_model((4, 4), (3, 3), (2, 2), (1, 1))
    model = model.with_budgets(individual=dict.fromkeys(model.sources, 0.15), total=total)
    assert list(optimize(model)["H0"].shadow_prices.values()) == pytest.approx(prices, rel=1e-6)


@pytest.mark.parametrize(
    ("budgets", "prices"),
    [
        ([({"s1": 1}, 0.5)], [2]),
        # One source fills every slot, so more would buy nothing, though less would cost 2.
        ([({"s1": 1}, 1)], [0]),
        # Either twin still binds when the other is raised.
        ([({"s1": 1}, 0.5), ({"s1": 2}, 1)], [0, 0]),
        # The cheap source fills every slot at this rate: the slope falls from 1 to 2/3.
        ([({"s1": 4, "s2": 1}, 1)], [2 / 3]),
        ([({"s1": 4}, 0)], [0.5]),
        # Both sources' budgets bind, and so does their total, exactly.
        ([({"s1": 1}, 0.3), ({"s2": 1}, 0.2), ({"s1": 1, "s2": 1}, 0.5)], [2, 0, 0]),
        ([({"s1": 4}, 0), ({"s1": 1}, 0)], [0, 0]),
    ],
)
@pytest.mark.parametrize("objective", ["max-min", "fair"])
def test_at_a_kink_the_price_is_what_more_would_buy(budgets, prices, objective):
    named = {f"b{k}": rl.Budget(*budget) for k, budget in enumerate(budgets)}
    part = optimize(corner_model((3, 3), (1, 1), budgets=named), objective)["H0"]
    assert list(part.shadow_prices.values()) == pytest.approx(prices, rel=1e-6)


@pytest.mark.parametrize(
    ("gains", "objective", "price"),
    [((0, 2), "max-min", 2), ((0, 2), "fair", math.inf), ((0, math.inf), "max-min", math.inf)],
)
def test_the_price_of_a_forbidden_source_that_opens_an_axis(gains, objective, price):
    model = corner_model((1, 0), gains, budgets={"b": rl.Budget({"s2": 1}, 0)})
    assert optimize(model, objective)["H0"].shadow_prices["b"] == pytest.approx(price)


def test_threads_and_pickling_change_no_number():
    model = rl.load("pipeline")
    point = optimize(model)
    with ThreadPoolExecutor(4) as pool:
        assert all((p.exponents == point.exponents).all() for p in pool.map(optimize, [model] * 8))
    assert pickle.loads(pickle.dumps(point)).to_json() == point.to_json()


@pytest.mark.parametrize(
    ("objective", "options", "message"),
    [
        ("maxmin", {}, "Did you mean 'max-min'"),
        ("ray", {}, "needs a direction"),
        ("max-min", {"weights": {"leak|ok": 1}}, "max-min takes none"),
        ("weighted", {"weights": {"leak|ok": 0}}, "all are 0"),
        ("weighted", {"weights": {"leak|ok": 1}, "declared": "ok"}, "only ok is"),
        ("max-min", {"floors": {"leak|ok": -1}}, "0 or more"),
        ("max-min", {"floors": {"leak|ok": math.inf}}, "cannot be inf"),
        ("max-min", {"floors": {"leak|ok": 0.1, ("leak", "ok"): 0.2}}, "given twice"),
        ("max-min", {"floors": np.zeros((2, 2))}, "3 rows of 3"),
    ],
)
def test_bad_requests_are_named(objective, options, message):
    with pytest.raises(rl.InputError, match=message):
        optimize(rl.load("pipeline"), objective, **options)
