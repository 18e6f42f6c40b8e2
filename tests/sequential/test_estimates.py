"""The simulator against exact laws, plain counting, and the converse."""

import math

import dask
import distributed
import numpy as np
import pytest
from scipy.special import rel_entr

import regionlab as rl
from regionlab.model.policy import frequency_policy
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.policies import own_exponents
from regionlab.sequential.simulator import batches
from regionlab.sequential.simulator.simulation import run_test
from tests.sequential.cases import even_policy, every_family, small, split

ODDS = 7 / 3
# The gambler's ruin, with a lead of 5 to win.
RUIN_ERROR = 1 / (1 + ODDS**5)
RUIN_TIME = 5 * (1 - 2 * RUIN_ERROR) / 0.4


def ruin():
    model = rl.Model.chernoff([[0.3, 0.7]])
    return SequentialTest(model, [split(model, 1)] * 2, 5 * math.log(ODDS))


def scaled(model, shares, horizon):
    policies = [split(model, *each) for each in shares]
    return SequentialTest(model, policies, horizon * own_exponents(policies))


def holds(interval, value):
    return interval[0] <= value <= interval[1]


# The last two are exact reference values, solved without simulation.
@pytest.mark.parametrize(
    ("test", "log_error", "time"),
    [
        (ruin(), math.log(RUIN_ERROR), RUIN_TIME),
        (scaled(small("tradeoff"), [(0.5, 0.5)] * 3, 16), math.log(0.061708985), 20.587995),
        (scaled(small("lattice"), [(0.5, 0.5), (1, 0), (0, 1)], 360), -61.6121676, 397.174279),
    ],
)
def test_exact_cases_lie_in_the_reported_intervals(test, log_error, time):
    result = run_test(test, 500, trials=int(2e6 / time), seed=1)
    assert holds(result["H0|H1"].log_interval, log_error)
    assert holds(result.truths[0].time.interval, time)
    assert result["H0|H1"].relative_error < 0.015
    assert result.truths[0].time.standard_error < 0.003 * time


def test_intervals_cover_at_their_stated_rate():
    model = rl.Model.chernoff([[0.3, 0.7]]).with_budgets(total=0.5)
    test = SequentialTest(model, [split(model, 0.5)] * 2, 2 * math.log(ODDS))
    error = 1 / (1 + ODDS**2)
    samples = 2 * (1 - 2 * error) / 0.4
    covered = []
    for seed in range(60):
        result = run_test(test, 20, trials=400, seed=seed, cores=1)
        covered += [
            [
                holds(estimate.log_interval, math.log(error)),
                holds(runs.time.interval, 2 * samples),
                holds(runs.spending["total"].interval, samples),
            ]
            for estimate, runs in zip(result.errors, result.truths, strict=True)
        ]
    # 120 independent intervals of each kind: 95% is 114, give or take 2.4.
    assert np.sum(covered, axis=0).min() >= 107
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.fixture(scope="module")
def common_errors():
    model = every_family()
    return run_test(SequentialTest(model, [even_policy(model)] * 3, 1.5), 100, trials=20_000)


def test_change_of_measure_agrees_with_plain_counting(common_errors):
    # The weights are right only if every family is drawn from the law that weighs it.
    for error in common_errors.errors:
        expected = common_errors.trials * math.exp(error.log_probability)
        spread = math.sqrt(expected + (expected * error.relative_error) ** 2)
        assert expected > 500
        assert abs(error.observed - expected) < 4 * spread


def test_counts_follow_the_policy(common_errors):
    model, usage = common_errors.model, common_errors.test.policies[0].usage()
    for runs in common_errors.truths:
        assert runs.selections == pytest.approx(usage * runs.time.mean, rel=0.03)
        assert runs.spending["heat"].mean == pytest.approx(model.spending(runs.selections)[0])
        assert runs.spending["heat"].percentile_95 > runs.spending["heat"].mean


def test_the_converse_holds_and_is_nearly_tight(common_errors):
    def divergence_and_bound(result, error):
        runs = result.truths[result.model.hypothesis_index(error.declared)]
        right = runs.declared[result.model.hypothesis_index(error.declared)] / runs.trials
        wrong = math.exp(error.log_probability)
        return rel_entr(right, wrong) + rel_entr(1 - right, 1 - wrong), error.information

    for error in common_errors.errors:
        divergence, bound = divergence_and_bound(common_errors, error)
        assert divergence < bound
    # A walk that cannot overshoot its threshold meets the converse with equality.
    exact = run_test(ruin(), 20, trials=100_000)
    divergence, bound = divergence_and_bound(exact, exact.errors[0])
    assert divergence == pytest.approx(bound, rel=0.01)


def test_a_slack_threshold_gives_a_bound_and_no_estimate():
    test = scaled(small("tradeoff"), [(0.5, 0.5)] * 3, 1000)
    thresholds = test.thresholds.copy()
    thresholds[0, 2] = 20
    result = run_test(SequentialTest(test.model, test.policies, thresholds), 1000, trials=500)
    slack = result["H0|H2"]
    assert (slack.log_probability, slack.relative_error) == (None, None)
    assert slack.guaranteed_exponent == 0.02
    assert result["H0|H1"].log_probability < -120


def test_runs_that_are_all_alike_do_not_pass_for_a_reliable_estimate():
    # Under H0 every run is 30 zeros, which H2 gives with a chance of 2^-30. But H2 also errs with
    # one 1 among them, 30 times as often, and H0 shows that too rarely to be seen.
    sources = {"flag": [1e-7, 1e-7, 0.5], "clock": [0, 0.5, 0]}
    model = rl.Model(["H0", "H1", "H2"], sources, max_sources=2)
    both = frequency_policy(model, [((0, 1), (0, 1), 1)])
    thresholds = [[0, 30 * math.log(2), 1], [1, 0, 1], [30, 1, 0]]
    error = run_test(SequentialTest(model, [both] * 3, thresholds), 50, trials=1000)["H0|H2"]
    assert error.effective_samples > 900
    assert error.log_probability is None


def test_runs_that_cannot_end_are_cut_off_and_counted():
    test = scaled(small("lattice"), [(1, 0)] * 3, 10)
    result = run_test(SequentialTest(test.model, test.policies, 3), 10, trials=50)
    assert result.truths[0].capped > 40
    assert not result.achieved
    assert "cut off" in result.violations[0]
    assert result.truths[0].time.is_lower_bound
    assert result.total_errors[0].measured is None
    assert "takes more than" in str(result)
    assert "not measured" in str(result)


def test_negative_thresholds_let_the_first_hypothesis_stop():
    test = ruin()
    result = run_test(SequentialTest(test.model, test.policies, -1), 1, trials=100)
    assert [runs.declared.tolist() for runs in result.truths] == [[100, 0], [100, 0]]


def test_one_seed_gives_one_result_on_any_threads_or_cluster(cli, tmp_path):
    model = rl.load("pipeline")

    def numbers(**options):
        return rl.simulate(model, 50, trials=200, **options).to_json()

    alone = numbers(cores=1)
    assert numbers(cores=3) == alone
    assert numbers(seed=1)["mean_stopping_time"] != alone["mean_stopping_time"]
    with (
        dask.config.set({"temporary-directory": str(tmp_path)}),
        distributed.Client(
            n_workers=2,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            set_as_default=False,
        ) as client,
    ):
        arguments = ("--horizon", 50, "--trials", 200, "--scheduler", client.scheduler.address)
        assert cli("simulate", "pipeline", *arguments, "--json").json == alone


def test_pausing_for_ctrl_c_changes_no_number(monkeypatch):
    test = scaled(small("tradeoff"), [(0.5, 0.5)] * 3, 16)
    unbroken = run_test(test, 50, trials=20).to_json()
    monkeypatch.setattr(batches, "BATCH_SECONDS", 3 * batches.seconds_for_a_run(test, 1))
    assert run_test(test, 50, trials=20).to_json() == unbroken
