"""`optimize` and `check` on awkward and on large models."""

import math
import subprocess
import sys

import numpy as np
import pytest

import regionlab as rl
from regionlab.geometry.highs import HighsProgram
from regionlab.model.searches import anomaly_search
from regionlab.programs import optima as max_min
from regionlab.programs.oracles.choice import oracle_maker
from tests.reference import MODELS, model_path, table_from_first
from tests.region.plain_program import plain_optimum, small_model

FAULTS = MODELS.parent / "faults" / "models"


@pytest.mark.parametrize("objective", ["max-min", "weighted", "fair"])
@pytest.mark.parametrize(("rate", "price"), [(0, 999), (1e-20, 999), (0.999999e-7, 999), (1e-7, 0)])
def test_a_price_sees_a_kink_however_near(objective, rate, price):
    model = rl.with_value(rl.load(FAULTS / "price-at-zero.toml"), "budgets.fee.rate", rate)
    assert rl.optimize(model, objective)["a"].shadow_prices["fee"] == pytest.approx(price, rel=1e-9)


def test_a_curved_budget_has_a_price_at_zero():
    tables = [[[0, gain], [gain, 0]] for gain in (1, 4, 5)]
    budgets = {"b": rl.Budget({"s2": 1, "s3": 1}, 0, norm=2)}
    model = rl.Model.from_divergences(tables, available={"s2": 1e-6, "s3": 1e-6}, budgets=budgets)
    assert rl.optimize(model)["H0"].shadow_prices["b"] == pytest.approx(math.hypot(3, 4), rel=1e-3)


def test_a_fair_value_that_starts_from_nothing_rises_in_proportion():
    tables = [table_from_first(a, b) for a, b in [(6, 0), (0, 3)]]
    model = rl.Model.from_divergences(tables).with_budgets(total=0)
    assert rl.optimize(model, "fair")["H0"].shadow_prices["total"] == pytest.approx(4.5**0.5)


def test_check_reads_for_an_unbounded_exponent_in_a_real_share_of_the_slots():
    model = rl.load(FAULTS / "unbounded.toml")
    answer = rl.check(model, {"a|b": 0.3, "a|c": 0.3})
    policy = answer.point["a"].policy
    assert policy.usage()[1] > 0.2
    assert policy.exponents()[0, 1] == pytest.approx(answer.point.exponents[0, 1])
    assert answer.point.exponents[0, 1] > 0.4
    assert "only in the limit" not in str(answer)


def test_with_no_margin_the_report_says_what_an_unbounded_exponent_needs():
    model = rl.load(FAULTS / "unbounded.toml")
    point = rl.optimize(model)
    assert point["a"].waits_for == {"c": ("y",)}
    for answer in (point, rl.check(model, {"a|b": point["a"].value, "a|c": 0.3})):
        assert "only in the limit" in str(answer)


@pytest.mark.parametrize("name", ["curved-200.toml", "curved-mixed.json"])
def test_many_curved_sources_are_solved_to_full_accuracy(name):
    maker = oracle_maker(rl.load(FAULTS / name))
    pairs = maker.bounded_pairs[0]
    weights = np.random.default_rng(0).random((3, len(pairs)))
    optima = maker(pairs).maximize(weights)
    assert (optima.points * weights).sum(axis=1) == pytest.approx(optima.bounds, rel=1e-6)


@pytest.mark.parametrize("name", ["small/odd-one-out", "hard/ties", "hard/flat", "ladder/m5"])
def test_the_max_min_point_has_one_meaning(name):
    model = rl.load(model_path(name))
    expected, maker = rl.optimize(model).exponents, oracle_maker(model)
    np.testing.assert_allclose(max_min.max_min_points(model), expected, rtol=1e-8, atol=1e-12)
    own = pytest.approx(expected[0, 1:], rel=1e-8)
    assert max_min.max_min_of_oracle(maker(maker.bounded_pairs[0])) == own
    part = rl.exponent_region(model, lists=False).subregions[0].view()
    assert max_min.max_min_of_vertices(part.pareto_vertices) == own


def test_printing_solves_nothing(monkeypatch):
    model = rl.load("pipeline")
    results = rl.optimize(model), rl.check(model, {"leak|ok": 0.6, "leak|jam": 0.4})
    monkeypatch.setattr(HighsProgram, "solve", pytest.fail)
    assert "0.180347" in str(results[0])
    assert results[0].to_json()["optima"][1]["budgets"][0]["shadow_price"] > 0
    assert "Not achievable" in str(results[1])


def test_a_linear_model_needs_neither_cvxpy_nor_a_word_on_standard_output():
    program = "import regionlab as rl, sys; rl.optimize(rl.load('pipeline'))"
    program += "; print('cvxpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_many_budgets_have_their_closed_form_and_report_progress():
    """Each source is capped, so a cap is worth its gain less that of the worst source in use."""
    gains, messages = np.linspace(2, 1, 400), []
    model = rl.Model.from_divergences([[[0, gain], [gain, 0]] for gain in gains])
    point = rl.optimize(model.with_budgets(individual=1 / 100.5), progress=messages.append)
    prices = list(point["H0"].shadow_prices.values())
    assert prices == pytest.approx(np.maximum(gains - gains[100], 0), abs=1e-9)
    assert "Hypothesis 2 of 2" in messages
    assert len(str(point).splitlines()) <= 40


def test_the_search_for_one_odd_cell_has_its_closed_form_and_a_short_report():
    model = anomaly_search(64, [0.15, 0.7], max_sources=4)
    a, b = model.pair_divergences([(0, 1)])[:2, 0]
    point = rl.optimize(model)
    assert point.values == pytest.approx(max(4 * b / 63, a + 3 * b / 63), rel=1e-9)
    for answer in (point, point["cell9"], rl.check(model, point.exponents * 1.1)):
        assert len(str(answer).splitlines()) <= 30


def test_a_search_with_outages_gives_every_hypothesis_its_own_policy():
    """The odd cell is probed whenever it is up, and the others share what room is left."""
    model = anomaly_search(24, [0.15, 0.7], max_sources=2, available=0.8)
    a, b = model.pair_divergences([(0, 1)])[:2, 0]
    probes = 2 - 2 * 0.2**24 - 24 * 0.8 * 0.2**23
    point = rl.optimize(model)
    assert point.values == pytest.approx(0.8 * a + (probes - 0.8) * b / 23, rel=1e-9)
    for m in (0, 7, 23):
        assert point.policies[m].exponents_for(m) == pytest.approx(point.exponents[m], rel=1e-9)


@pytest.mark.parametrize(
    "call", [rl.optimize, lambda m: rl.check(m, {}), lambda m: rl.sweep(m, "")]
)
def test_the_wrong_kind_of_model_is_named(call):
    with pytest.raises(rl.InputError, match="a str cannot be used"):
        call("pipeline")


def test_a_fleet_with_many_rivals_agrees_with_its_listed_program():
    model = small_model(0, hypotheses=12, sources=7)
    point = max_min.max_min_point(oracle_maker(model), 0)
    assert point[1:].min() == pytest.approx(plain_optimum(model, 0), rel=1e-9)


def test_of_very_many_budgets_the_most_promising_are_tried_unless_all_are_asked_for(monkeypatch):
    gains = np.linspace(2, 1, 60)
    model = rl.Model.from_divergences([[[0, gain], [gain, 0]] for gain in gains])
    model, target = model.with_budgets(individual=0.01), {"H0|H1": 1}
    needed = dict(zip(model.budgets, 0.01 + 0.1 / gains, strict=True))
    assert rl.check(model, target).least_rates == pytest.approx(needed)
    monkeypatch.setattr("regionlab.analysis.queries.rates.QUICK_SOLVES", 0)
    assert rl.check(model, target, every_budget=True).least_rates == pytest.approx(needed)
    answer = rl.check(model, target)
    assert list(answer.least_rates) == list(needed)[:6]
    assert "No rate was worked out for 54 of the budgets" in str(answer)


def test_caps_that_just_fill_the_slots_are_each_priced_against_the_worst_source():
    gains = np.random.default_rng(0).uniform(1, 2, 40)
    model = rl.Model.from_divergences([[[0, gain], [1, 0]] for gain in gains], max_sources=2)
    prices = rl.optimize(model.with_budgets(individual=2 / 40))["H0"].shadow_prices
    assert list(prices.values()) == pytest.approx(gains - gains.min(), abs=1e-12)


def test_a_fleet_that_the_cheap_sources_fill_to_eleven_digits_is_priced_past_that_kink():
    rng = np.random.default_rng(14)
    model = rl.Model.chernoff(rng.choice([0.2, 0.8], (30, 5)))
    up, costs = (
        dict(zip(model.sources, rng.choice(options, 30), strict=True))
        for options in ([0.5, 0.99], [1, 2])
    )
    model = model.replace(available=up, max_sources=2, budgets={"b": rl.Budget(costs, 2)})
    values = rl.sweep(model, "budgets.b.rate", [2, 2.0001], declared="H1").exponents[:, 0]
    price = rl.optimize(model)["H1"].shadow_prices["b"]
    assert price == pytest.approx((values[1] - values[0]) / 0.0001, rel=1e-3)
