import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regionlab as rl
from regionlab.model.policy import PriorityPolicy
from regionlab.sequential.designing.targets import UnreachableError
from tests.reference import model_path
from tests.sequential.cases import every_family, small, split


@pytest.mark.parametrize(("horizon", "trials", "least"), [(1e3, 2000, 0.92), (1e4, 500, 0.97)])
def test_shares_on_the_tradeoff(horizon, trials, least):
    model = small("tradeoff")
    result = rl.simulate(model, horizon, policies=[split(model, 0.5, 0.5)] * 3, trials=trials)
    assert result.achieved
    assert least <= result.share < 1
    assert 0.98 * horizon < result.mean_stopping_time.min()
    assert result.mean_stopping_time.max() <= horizon


@pytest.mark.parametrize(("horizon", "least"), [(100, 0.9), (300, 0.95)])
def test_the_default_rules_guaranteed_share(horizon, least):
    result = rl.simulate(small("tradeoff"), horizon, trials=2500)
    assert result.achieved
    assert least <= result.guaranteed_share < 1


def test_guaranteed_share_with_outages_a_group_and_a_budget():
    result = rl.simulate(small("correlated"), 2000, trials=150)
    assert result.achieved
    assert result.guaranteed_share >= 0.92
    assert all(runs.spending["power"].mean <= 2 * 2000 for runs in result.truths)


def test_a_target_outside_is_refused_and_breaks_the_time_constraint_if_forced():
    model = small("correlated")
    outside = 1.1 * rl.optimize(model).exponents
    with pytest.raises(UnreachableError, match=r"0\.909091 times"):
        rl.simulate(model, 1000, target=outside)
    forced = rl.simulate(model, 1000, target=outside, test="forced", trials=200)
    assert forced.guaranteed_share == pytest.approx(1)
    assert forced.mean_stopping_time.min() > 1080
    assert not forced.achieved
    assert any("'power'" in sentence for sentence in forced.violations)


def test_a_target_inside_is_passed():
    model = small("tradeoff")
    answer = rl.check(model, 0.7 * rl.optimize(model, unit="bits").exponents, unit="bits")
    result = rl.simulate(model, 500, target=answer, trials=500)
    assert result.target == pytest.approx(0.7 * rl.optimize(model).exponents)
    assert result.guaranteed_share > 1.2


@pytest.mark.parametrize("sliver", [0, 1e-9, 1e-3, 0.03])
def test_a_zero_or_tiny_coordinate_is_explored(sliver):
    model = small("lattice")
    policies = [split(model, 1 - sliver, sliver), split(model, 1, 0), split(model, 0, 1)]
    result = rl.simulate(model, 1000, policies=policies, trials=500)
    assert [(each.leader, each.rival) for each in result.test.explorations] == [(0, 2)]
    assert result["H0|H2"].threshold >= math.log(1000)
    assert result["H0|H2"].observed <= 3
    assert result.achieved
    assert result.guaranteed_share > 0.9


@pytest.mark.parametrize("rule", ["default", "leader"])
def test_exploration_keeps_to_the_budgets(rule):
    model = small("lattice").with_budgets(individual={"b": 0.1})
    result = rl.simulate(model, 2000, target={"H0|H1": 0.33}, rule=rule, trials=300)
    assert bool(result.test.explorations) == (rule == "leader")
    assert result.achieved
    for runs in result.truths:
        assert runs.spending["cap_b"].interval[0] <= 0.1 * runs.time.interval[1]


def ruling_out(chance):
    """Only `flag` tells H0 from H2, and the policy for the bounded exponents has no use for it."""
    return rl.Model.chernoff({"main": [0.3, 0.7, 0.3], "flag": [chance, chance, 0]})


def test_an_unbounded_exponent_is_reached_by_ruling_out():
    result = rl.simulate(ruling_out(0.1), 1000, trials=500)
    assert result.achieved
    assert (result["H0|H2"].threshold, result["H0|H2"].observed) == (math.inf, 0)
    assert result.truths[0].selections[1] == pytest.approx(10, rel=0.2)


def test_a_horizon_too_short_to_rule_out_says_so():
    result = rl.simulate(ruling_out(1e-5), 300, trials=200)
    assert not result.violations
    assert not result.achieved
    assert "rules the rival out" in result.notes[0]
    assert result["H0|H1"].guaranteed_share > 0.9


def test_a_count_that_rules_out():
    model = rl.Model(["on", "off"], {"clicks": rl.Poisson([0.2, 0])})
    result = rl.simulate(model, 100, trials=2000)
    assert result.achieved
    assert result.mean_stopping_time[0] == pytest.approx(1 / (1 - math.exp(-0.2)), rel=0.08)
    assert result["off|on"].exponent == pytest.approx(0.2, rel=0.02)


def test_inseparable_pairs_are_named_and_hold_nothing_up():
    result = rl.simulate(rl.load(model_path("hard/flat")), 300, trials=300)
    assert result.achieved
    assert result["H0|H2"].observed + result["H2|H0"].observed == 300
    assert "nothing separates H0 from H2" in result.notes[0]


def test_a_bound_no_better_than_a_guess_is_not_achieved():
    result = rl.simulate(rl.load(model_path("hard/faint")), 1000, trials=100)
    assert result.guaranteed_share == pytest.approx(1)
    assert not result.achieved


def test_a_curved_budget_is_met():
    result = rl.simulate(every_family(), 300, trials=400)
    assert result.achieved
    spent = [runs.spending["heat"].mean for runs in result.truths]
    assert 0.9 * 0.8 * 300 < max(spent) <= 0.8 * 300


def test_a_fleet_runs_its_priority_orders():
    result = rl.simulate(rl.load(model_path("ladder/fleet-m3")), 300, rule="leader", trials=300)
    assert result.achieved
    assert result.share > 0.95
    for policy, runs in zip(result.test.policies, result.truths, strict=True):
        assert isinstance(policy, PriorityPolicy)
        assert runs.selections / runs.time.mean == pytest.approx(policy.usage(), abs=0.01)


chances = st.sampled_from([0, 0.05, 0.3, 0.3, 0.6, 0.9, 1])


@settings(max_examples=8)
@given(
    st.lists(st.tuples(chances, chances, chances), min_size=1, max_size=3),
    st.sampled_from([1, 2, 7.5, 60]),
    st.sampled_from([0.2, 1]),
)
def test_any_model_and_horizon_meet_constraint_3_and_the_bounds(table, horizon, rate):
    model = rl.Model.chernoff(table).with_budgets(total=rate)
    result = rl.simulate(model, horizon, trials=200, cores=1)
    assert not result.violations
    for error in result.errors:
        most = 200 * math.exp(-error.threshold)
        assert error.observed <= most + 5 * math.sqrt(most)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a horizon"),
        ({"horizon": 0.5}, "at least one slot"),
        ({"horizon": math.nan}, "horizon"),
        ({"horizon": 10, "trials": 1}, "trials"),
        ({"horizon": 10, "seed": -1}, "seed"),
        ({"horizon": 10, "share": 80}, "share"),
        ({"horizon": 10, "test": "papr"}, "Did you mean 'paper'"),
        ({"horizon": 10, "policies": []}, "one per hypothesis"),
        ({"horizon": 10, "target": rl.optimize(small("lattice"))}, "another model"),
        ({"horizon": 10, "policies": [split(small("tradeoff"), 1, 1)] * 3}, "Lower its"),
        ({"error": 0.1, "test": "paper"}, "errors decide"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.simulate(small("tradeoff"), **options)


def test_too_much_work_is_refused():
    with pytest.raises(rl.TooLargeError, match="trials="):
        rl.simulate(small("tradeoff"), 1e9)


@pytest.mark.parametrize("options", [{"horizon": 100}, {"error": 0.01}])
def test_divergences_alone_cannot_be_sampled(options):
    with pytest.raises(rl.InputError, match=r"sources\.s1: only its divergences"):
        rl.simulate(rl.Model.from_divergences([1 - np.eye(2)]), **options)
