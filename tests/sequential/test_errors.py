"""Total and average errors, calibration, and other laws, against exact values and counts."""

import math

import numpy as np
import pytest

import regionlab as rl
from tests.sequential.cases import small


def ruin_error(p, steps):
    return 1 / (1 + (p / (1 - p)) ** steps)


def test_a_total_is_shared_among_its_pairs():
    model = rl.load("raters")
    bounds = np.exp(-rl.design_test(model, {"*": 0.04, "wren|robin": 1e-3}).thresholds)
    assert bounds[:, 0] == pytest.approx([1, 0.01, 0.01, 0.01, 0.01])
    assert bounds[:, 1] == pytest.approx([0.001, 1, 0.013, 0.013, 0.013])
    starred = np.exp(
        -rl.design_test(model, {"*|*": 0.04, "*|wren": 0.01, "robin|wren": 0.5}).thresholds
    )
    assert starred[1:3, [0, 3]] == pytest.approx(np.array([[0.5, 0.04], [0.01, 0.04]]))


def test_total_errors_agree_with_counting_through_a_live_test():
    model, random = rl.Model.chernoff(0.15 + 0.7 * np.eye(4)), np.random.default_rng(0)
    result, wrong, runs = rl.design(model, 0.3, calibrate=True, trials=400), 0, 600
    chances = {
        name: group.law.p[3] for name, group in zip(model.sources, model.groups, strict=True)
    }
    for _ in range(runs):
        live = rl.LiveTest(result)
        while not live.finished:
            live.observe({name: random.random() < chances[name] for name in live.select()})
        wrong += live.decision != "H3"
    totals = result.simulation.total_errors
    assert all(total.measured < 0.3 for total in totals)
    expected = runs * totals[3].measured
    assert expected > 30
    assert abs(wrong - expected) < 4 * math.sqrt(expected)


def test_a_prior_bounds_the_average():
    # Each step is ln 4. Posterior odds of 99 take 2 steps up from odds of 9, or 5 down.
    model = rl.Model.chernoff([[0.2, 0.8]])
    result = rl.design(model, 0.01, prior={"H0": 0.9, "H1": 0.1}, trials=20_000).simulation
    errors = [(4**2 - 1) / (4**7 - 1), (4**5 - 1) / (4**7 - 1)]
    assert [total.measured for total in result.total_errors] == pytest.approx(errors, rel=0.02)
    assert result.average_error.measured == pytest.approx(np.dot([0.9, 0.1], errors), rel=0.02)
    assert result.average_error.bound == pytest.approx(0.01)
    assert result.total_errors[1].measured > 0.01


def test_calibration_nears_the_optimum_and_keeps_its_errors():
    result = rl.design(rl.load("chernoff"), {"*|*": 1e-3}, calibrate=True, trials=8000)
    fresh = rl.run_test(result, seed=1)
    # The dynamic program of benchmarks/optimum.py gives about 24.7.
    assert 24.3 < fresh.average_time.mean < 1.05 * 24.7
    assert all(e.log_interval[0] < math.log(1e-3) for e in fresh.errors if e.log_interval)
    assert "95% confidence" in result.test.promise["words"]


@pytest.mark.parametrize("prior", [None, "uniform"])
def test_calibration_on_a_lattice_never_drops_a_step_that_is_needed(prior):
    model = rl.Model.chernoff([[0.3, 0.7]])
    error = 0.9 * ruin_error(0.7, 4)
    result = rl.design(model, error, prior=prior, calibrate=True, trials=4000).simulation
    assert result.total_errors[0].measured == pytest.approx(ruin_error(0.7, 5), rel=0.03)


def test_a_wrong_model_costs_what_the_ruin_says():
    designed, actual = rl.Model.chernoff([[0.2, 0.8]]), rl.Model.chernoff([[0.4, 0.8]])
    result = rl.design(designed, 0.01, under=actual)
    measured = [total.measured for total in result.misspecified.total_errors]
    assert measured == pytest.approx([ruin_error(0.6, 4), ruin_error(0.8, 4)], rel=0.06, abs=0.002)
    assert result.simulation.achieved
    assert result.violations == (
        f"Other laws: the error under 'H0' is {measured[0]:.2g}, above 0.01.",
    )
    assert rl.design(designed, 0.01, under=designed).achieved


def test_other_laws_of_a_continuous_family():
    test = rl.design_test(rl.Model.chernoff([rl.Gaussian([0, 0.2], 1)]), 0.01)
    result = rl.run_test(test, under=rl.Model.chernoff([rl.Gaussian([0.1, 0.2], 1)]), trials=1000)
    assert result.total_errors[0].measured == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": {"H0": 0.5, "H1": 0.5}}, "'H2' has no probability"),
        ({"prior": [0.5, 0.5, 0.5]}, "sum to 1.5"),
        ({"prior": [0.5, 0.5, 0]}, "^prior: 'H2' has a probability of 0"),
        ({"prior": "data"}, "no count of cases"),
        ({"under": small("binary")}, "not the test's"),
        ({"under": "tradeoff"}, "Give a Model"),
        ({"minimize": "cost"}, "unknown budget"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.design(small("tradeoff"), 0.1, **options)
