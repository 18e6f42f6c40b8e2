"""Exact curves, solids and least rates, against `optimize`, closed forms and a plain program."""

import math

import numpy as np
import pytest

import regionlab as rl
from regionlab.analysis.queries.rates import with_rate
from regionlab.analysis.sweeps.curves import budget_solid
from tests.region.plain_program import plain_optimum, small_model

ENERGY = "budgets.energy.rate"


def two_sources(gain, rate=1, **options):
    """A free source that gives 1, and one that gives `gain` at a cost of 2."""
    tables = [[[0, 1], [1, 0]], [[0, gain], [gain, 0]]]
    return rl.Model.from_divergences(tables, budgets={"b": rl.Budget({"s2": 2}, rate)}, **options)


def test_the_kinks_of_pipeline():
    result = rl.sweep(rl.load("pipeline"), ENERGY)
    assert result.curves[2].rates == pytest.approx([0, 1.5, 1.794113, 2.900972, 2.94], abs=5e-7)
    kinks = {round(rate, 9) for curve in result.curves for rate in curve.rates}
    assert result.values.round(9).tolist() == sorted(kinks)
    on_grid = rl.sweep(rl.load("pipeline"), ENERGY, result.values)
    np.testing.assert_allclose(result.exponents, on_grid.exponents, rtol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_a_curve_agrees_with_optimize_and_lists_only_kinks(seed):
    model = small_model(seed, sources=4 + 3 * (seed % 2))
    result = rl.sweep(model, "budgets.a.rate")
    for rate in np.random.default_rng(seed).uniform(0, 1.2 * result.values[-1], 2):
        point = rl.optimize(with_rate(model, 0, rate))
        for m, (curve, part) in enumerate(zip(result.curves, point, strict=True)):
            assert curve.exponent(rate) == pytest.approx(part.value, rel=1e-9)
            slope = [*curve.slopes, 0][np.searchsorted(curve.rates, rate) - 1]
            assert slope == pytest.approx(part.shadow_prices["a"], rel=1e-6)
            policy = curve.policy(rate)
            policy.require_feasible()
            assert np.delete(policy.exponents()[m], m).min() == pytest.approx(part.value, rel=1e-9)
    for curve in result.curves:
        assert (np.diff([*curve.slopes, 0]) < -1e-9).all()


def test_at_each_kink_the_shadow_price_is_the_slope_to_its_right():
    model = rl.load("pipeline")
    (curve,) = rl.sweep(model, ENERGY, declared="jam").curves
    prices = [
        rl.optimize(with_rate(model, 0, r))["jam"].shadow_prices["energy"] for r in curve.rates
    ]
    assert prices == pytest.approx([*curve.slopes, 0], rel=1e-9)


def test_tied_sources_leave_no_false_kink():
    tables = [[[0, gain], [gain, 0]] for gain in (1, 2, 3, 4, 4.5)]
    costs = {f"s{k + 1}": cost for k, cost in enumerate((1, 2, 3, 4, 5))}
    model = rl.Model.from_divergences(tables, budgets={"b": rl.Budget(costs, 1)})
    assert rl.sweep(model, "budgets.b.rate").values == pytest.approx([0, 4, 5])


def test_a_kink_far_below_the_others_is_found():
    model = rl.Model.from_divergences(
        [[[0, 1], [1, 0]], [[0, 2], [2, 0]]], budgets={"b": rl.Budget({"s1": 1e-13, "s2": 1}, 1)}
    )
    (curve,) = rl.sweep(model, "budgets.b.rate", pairs=["H0|H1"], unit="bits").curves
    assert curve.rates == pytest.approx([0, 1e-13, 1], rel=1e-9, abs=0)
    assert curve.exponents * math.log(2) == pytest.approx([0, 1, 2])


def test_a_curve_that_jumps_at_zero_says_so():
    result = rl.sweep(two_sources(math.inf), "budgets.b.rate")
    assert (result.curves[0].exponent(0), result.curves[0].exponent(1e-9)) == (1, math.inf)
    assert "jumps at 0" in str(result)
    assert result.to_json()["curves"][0]["breakpoints"][0]["exponent"] is None


def test_a_duty_cycle_starts_the_curve_at_the_rate_that_it_needs():
    result = rl.sweep(two_sources(3), "budgets.b.rate", constraints=lambda c: c.usage[1] >= 0.25)
    assert result.values == pytest.approx([0.5, 2])
    assert result.exponents[:, 0] == pytest.approx([1.5, 3])
    with pytest.raises(rl.InputError, match=r"Give 0\.5 or more"):
        result.curves[0].exponent(0.1)


@pytest.mark.parametrize(
    ("name", "path", "message"),
    [
        ("pipeline", "sources.camera.available", "the grid is missing"),
        ("pipeline", "budgets.*.rate", "the grid is missing"),
        ("pipeline", "budgets.enery.rate", "Did you mean 'energy'"),
        ("curved", ENERGY, "Sweep a grid"),
    ],
)
def test_only_a_linear_rate_needs_no_grid(name, path, message):
    model = rl.load("pipeline")
    if name == "curved":
        model = rl.with_value(model, "budgets.energy.norm", 2)
    with pytest.raises(rl.InputError, match=message):
        rl.sweep(model, path)


def test_the_slices_of_a_solid_are_the_regions_at_those_rates():
    model, weights = small_model(3), np.array([0.3, 0.7])
    solid = budget_solid(model, "a", "H0", ["H1", "H2"])
    for rate in np.array([0.1, 0.55, 1.5]) * solid.saturation:
        expected = plain_optimum(with_rate(model, 0, rate), 0, weights)
        assert solid.region_at(rate).support(weights) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "target", "rate"),
    [
        (two_sources(3), 2.5, 1.5),
        (two_sources(3), 3, 2),
        (two_sources(3), 3.001, None),
        (two_sources(3, rate=0), 2.5, 1.5),
        (two_sources(3, rate=1e-14), 2.5, 1.5),
        (two_sources(3, available={"s2": 0.5}, rate=0.5), 2.5, None),
        (two_sources(math.inf, rate=0), 50, 0),
    ],
)
def test_the_least_rate_has_its_closed_form(model, target, rate):
    least = rl.check(model, {"H0|H1": target}).least_rates["b"]
    assert least == (None if rate is None else pytest.approx(rate, rel=1e-9, abs=1e-11))
    assert least is None or rl.check(with_rate(model, 0, least), {"H0|H1": target})


@pytest.mark.parametrize("norm", [1, 2, math.inf])
def test_the_least_rate_is_enough_for_every_hypothesis_and_no_more(norm):
    model = rl.with_value(rl.load("pipeline"), "budgets.energy.norm", norm)
    target = rl.optimize(model).exponents
    answer = rl.check(with_rate(model, 0, 0.3), 0.8 * target)
    least = answer.least_rates["energy"]
    assert answer.least_rates["radio"] is None
    assert rl.check(with_rate(model, 0, least), 0.8 * target).factor == pytest.approx(1, rel=2e-7)


def test_a_long_grid_of_rates_is_read_off_the_curves(monkeypatch):
    model, rates = rl.load("pipeline"), np.linspace(0, 3, 1001)
    solved = rl.sweep(model, ENERGY, rates[::250]).exponents
    monkeypatch.setattr("regionlab.analysis.sweeps.sweep.SweepSettings.compute", pytest.fail)
    np.testing.assert_allclose(rl.sweep(model, ENERGY, rates).exponents[::250], solved, rtol=1e-9)


def test_a_rate_that_rounding_takes_past_the_most_spending_is_no_obstacle():
    tables = [[[0, 2, 3], [1, 0, 1e-9], [1, 2, 0]], rl.Binomial(5, [0.68, 0.42, 0.87]).divergences]
    budgets = {
        "a": rl.Budget({"s2": 0.002}, 0.05),
        "b": rl.Budget({"s1": 0.002, "s2": 1e-5}, 5e-5),
        "c": rl.Budget({"s1": 0.1, "s2": 0.001}, 0.005),
    }
    model = rl.Model.from_divergences(
        tables,
        available={"s1": 0.5, "s2": 0.3},
        sets=[["s1"], ["s1", "s2"], ["s2"]],
        budgets=budgets,
    )
    duty = {"constraints": lambda c: c.usage[1] >= 0.1}
    result = rl.sweep(model, "budgets.a.rate", **duty)
    assert result.values[0] == pytest.approx(0.1 * 0.002)
    assert result.exponents[-1] == pytest.approx(rl.optimize(model, **duty).values, rel=1e-9)


def test_the_premises_of_a_curve_are_those_of_its_rates_and_not_of_the_models_own():
    closed = rl.Model.chernoff([[0.2, 0.8]]).with_budgets(total=0)
    result = rl.sweep(closed, "budgets.total.rate")
    assert "Assumption 2" in result.caveats[0][0] and result.caveats[1] == []
    assert "Assumption 2" not in str(result)


def test_a_curve_that_is_taken_over_from_a_twin_has_policies_of_its_own(monkeypatch):
    monkeypatch.setattr("regionlab.analysis.queries.solve.MANY_HYPOTHESES", 0)
    monkeypatch.setattr("regionlab.analysis.queries.solve.MANY_SETS", 0)
    model = rl.anomaly_search(4, [0.1, 0.8]).with_budgets(total=1)
    curve = rl.sweep(model, "budgets.total.rate").curves[2]
    (policy := curve.policy(0.7)).require_feasible()
    assert np.delete(policy.exponents()[2], 2).min() == pytest.approx(curve.exponent(0.7))
