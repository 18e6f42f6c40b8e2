"""Proved errors, undecided shares, budgets and bounds on one run, where features meet."""

import dataclasses
import math

import numpy as np
import pytest

import regionlab as rl
from regionlab.sequential.running.recorded import run_recorded
from tests.reference import model_path
from tests.sequential.cases import fault, run_live
from tests.sequential.judge import correlated_once, drawn_problem, judge, problem_of


def designed(problem):
    return rl.design(problem.model, problem.error, trials=5000, **problem.options)


@pytest.mark.parametrize("seed", [8, 48, 75, 79, 97, 116])
def test_drawn_models_keep_every_promise(seed):
    problem = drawn_problem(seed)
    assert judge(problem, designed(problem), seed)[0] == []


def test_a_limited_group_is_drawn_once_for_the_case():
    problem = correlated_once(0.1)
    broken, listing = judge(problem, designed(problem))
    assert not broken
    assert listing.declared[:, 0] == pytest.approx([0.88, 0.08, 0.04])
    for at_once in (1, 2):
        with pytest.raises(rl.UnreachableError, match=r"at most 2\.4 nats"):
            rl.design(problem.model.replace(max_sources=at_once), 0.02)


def test_the_judge_catches_a_test_that_takes_a_group_for_independent():
    alone = [[0.9, 0.1], [0.1, 0.9]]
    believed = problem_of({("ann",): alone, ("bob",): alone}, 0.02, {"ann": 1, "bob": 1})
    actual = dataclasses.replace(believed, groups=correlated_once(0.02).groups)
    broken, _ = judge(actual, designed(believed))
    assert "the error passes its proved bound, by 0.06 or more" in broken


def test_runs_end_once_no_hypothesis_can_be_declared():
    # The two swabs disagree in 2 × 0.05 × 0.95 of the cases, and nothing else tells flu from cold.
    result = rl.design(fault("never-ends.toml"), 0.05, trials=10_000).simulation
    assert result.undecided[1:] == pytest.approx([0.095, 0.095], abs=0.012)
    assert result.mean_stopping_time.max() < 7


@pytest.mark.parametrize(
    ("model", "share_up"), [(fault("battery.toml"), 0.8), (rl.load("pipeline"), 1)]
)
def test_a_run_keeps_its_rates_whatever_is_up(model, share_up):
    live, random = rl.LiveTest(rl.design_test(model, 1e-3), seed=0), np.random.default_rng(0)
    for _ in range(600):
        up = [name for name in model.sources if name != "camera" or random.random() < share_up]
        live.observe(dict.fromkeys(live.select(up)))
    usage = np.array([live.selections[name] for name in model.sources]) / live.slots
    assert 0.9 < (model.spending(usage) / model.rates).max() < 1.15


def test_the_cheapest_test_does_not_wait_for_ever_for_a_free_source():
    result = rl.design(fault("minimize-rare-free.toml"), 1e-3, minimize="fees", trials=2000)
    assert result.simulation.average_spending("fees").mean == pytest.approx(5 / 0.6, rel=0.04)


def test_a_curved_budget_is_minimized_in_its_own_norm():
    # Of two equal sources, taking turns halves the larger charge.
    laws, fee = {"a": [0.3, 0.7], "b": [0.3, 0.7]}, rl.Budget({"a": 1, "b": 1}, 1, norm=math.inf)
    model = rl.Model(["no", "yes"], laws, budgets={"fee": fee})
    result = rl.design(model, 1e-3, minimize="fee", trials=2000).simulation
    assert result.average_spending("fee").mean == pytest.approx(9 / 0.4 / 2, rel=0.05)


def test_a_deadline_is_the_gamblers_ruin_cut_short():
    # A lead of 3 steps of ln 4 within 5 slots: three alike, or one miss among the first three.
    model = rl.Model.chernoff([[0.2, 0.8]])
    result = rl.simulate(model, error=1 / 64, deadline=5, trials=20_000)
    right, wrong = (p**3 * (1 + 3 * p * (1 - p)) for p in (0.8, 0.2))
    assert result.undecided == pytest.approx([1 - right - wrong] * 2, abs=0.012)
    assert result.total_errors[0].measured == pytest.approx(wrong, rel=0.03)
    assert result.truths[0].time.percentile_95 == 5


@pytest.mark.parametrize("rule", ["default", "leader"])
def test_a_saved_test_never_passes_its_deadline_or_its_cap(rule, tmp_path):
    model, path = rl.load(model_path("states/severities")), tmp_path / "test.json"
    rl.save_test(rl.design_test(model, 0.1, rule=rule, deadline=18, cap={"energy": 30}), path)
    test, random = rl.load_test(path), np.random.default_rng(0)
    runs = [run_live(test, 0, random) for _ in range(25)]
    usage = np.array([[live.selections[name] for name in model.sources] for live in runs])
    assert 27 <= (usage @ model.costs[0]).max() <= 30
    assert max(live.slots for live in runs) <= 18
    assert 0 < sum(live.undecided for live in runs) < 25


def test_recorded_cases_keep_the_bounds():
    fee = rl.Budget({"a": 2, "b": 3}, 5)
    model = rl.Model.chernoff({"a": [0.3, 0.7], "b": [0.2, 0.8]})
    model = model.replace(max_sources=2, budgets={"fee": fee})
    cells = 1.0 * (np.random.default_rng(0).random((400, 2)) < 0.5)
    for bounds, most in [({"deadline": 3}, 15), ({"cap": {"fee": 13}}, 13)]:
        test, first = rl.design_test(model, 0.05, **bounds), np.arange(300)
        result = run_recorded(test, cells, first, first + 100, trace=True)
        spent = np.add.reduceat(np.array([2, 3, 0])[result.read].sum(axis=1), result.offsets[:-1])
        assert spent.max() == most
        assert 0 < (result.decision < 0).mean() < 1


def test_a_run_ends_when_all_that_is_left_is_useless():
    laws = {"good": [0.1, 0.3, 0.9], "flat": [0.5, 0.5, 0.5]}
    model = rl.Model(["no", "yes"], laws, states={"no": ["a", "b"]}, readings=1)
    test = rl.SequentialTest(model, None, 5, rule="mutual-information", pools_states=True)
    live = run_live(test, 0, np.random.default_rng(0))
    assert (live.undecided, dict(live.selections)) == (True, {"good": 1})


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--error", 1e-3, "--deadline", 2], 1, "raise --deadline"),
        (["--error", 1e-3, "--cap", "energy=3"], 1, "raise --cap"),
        (["--error", 0.1, "--deadline", 2.5], 2, "not a whole number"),
        (["--error", 0.1, "--cap", "enrgy=3"], 2, "Did you mean 'energy'"),
        (["--error", 0.1, "--cap", "energy=-1"], 2, "cap: energy"),
        (["--error", 0.1, "--cap", "20"], 2, "needs a budget and an amount"),
        (["--horizon", 100, "--deadline", 200], 2, "Give --error"),
    ],
)
def test_bounds_that_cannot_be_kept(cli, arguments, status, message):
    outcome = cli("simulate", "pipeline", *arguments)
    assert (outcome.status, message in outcome.err) == (status, True)
