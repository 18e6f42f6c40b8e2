"""Tests among hypotheses that have several states."""

import json
import math

import numpy as np
import pytest
from scipy.special import logsumexp

import regionlab as rl
from regionlab.sequential.rules import weighted_pairs
from tests.reference import model_path
from tests.sequential.cases import run_live

SEVERITIES = rl.load(model_path("states/severities"))
COIN = rl.Model(
    ["low", "high"],
    {"coin": [0.05, 0.25, 0.75, 0.95]},
    states={"low": {"a": 0.9, "b": 0.1}, "high": ["c", "d"]},
)


# Mean slots over the states, from a separate implementation.
@pytest.mark.parametrize(
    ("name", "slots"), [("any-odd-cell", 49), ("best-arm", 210), ("drifting", 73)]
)
def test_mean_times_match_the_reference(name, slots):
    document = rl.design(rl.load(model_path(f"states/{name}")), 1e-3, trials=1000).to_json()
    states = document["states"]
    assert np.mean([row["mean_stopping_time"] for row in states]) == pytest.approx(slots, rel=0.03)
    for m, hypothesis in enumerate(document["hypotheses"]):
        own = [row for row in states if row["hypothesis"] == hypothesis]
        assert document["mean_stopping_time"][m] == max(row["mean_stopping_time"] for row in own)
        assert document["total_errors"][m]["measured"] == max(row["measured"] or 0 for row in own)
    assert all((row["measured"] or 0) <= row["bound"] == pytest.approx(1e-3) for row in states)


def test_it_stops_when_the_mean_likelihood_leads_every_rival_state():
    chances, random = np.array([0.05, 0.25, 0.75, 0.95]), np.random.default_rng(0)
    test = rl.design_test(COIN, 0.01)
    for _ in range(40):
        live, logs = rl.LiveTest(test), np.zeros(4)
        while not live.finished:
            reading = random.random() < 0.5
            logs += np.log(chances if reading else 1 - chances)
            leads = {
                "low": logsumexp(logs[:2], b=[0.9, 0.1]) - logs[2:].max(),
                "high": logsumexp(logs[2:], b=0.5) - logs[:2].max(),
            }
            expected = next((name for name in leads if leads[name] >= math.log(100)), None)
            assert live.observe(dict.fromkeys(live.select(), reading)) == expected


@pytest.mark.parametrize("calibrate", [False, True])
def test_errors_counted_through_a_live_test_keep_their_bound_in_every_state(calibrate):
    result, random = (
        rl.design(COIN, 0.2, calibrate=calibrate, trials=4000),
        np.random.default_rng(0),
    )
    for state, error in enumerate(result.simulation.state_errors):
        right = COIN.hypotheses[COIN.hypothesis_of[state]]
        wrong = sum(run_live(result, state, random).decision != right for _ in range(200))
        assert error.measured <= 0.2
        assert abs(wrong - 200 * error.measured) < 4 * math.sqrt(200 * error.measured) + 1


def test_the_average_under_a_prior_holds_for_the_worst_states():
    result = rl.design(COIN, 0.1, prior=[0.8, 0.2], trials=20_000).simulation
    counted = np.array([error.observed for error in result.state_errors]) / 20_000
    worst = 0.8 * counted[:2].max() + 0.2 * counted[2:].max()
    assert result.average_error.measured == pytest.approx(worst, rel=0.1)
    assert worst < result.average_error.bound <= 0.1 + 1e-9


def test_every_rule_keeps_the_bound_and_none_beats_the_converse():
    def first_that_is_up(evidence):
        assert len(evidence.posterior) == 2 < len(evidence.state_scores)
        return evidence.available[evidence.slots % 2]

    model = rl.load(model_path("states/drifting"))
    rules = ["default", "leader", "chernoff", "open-loop", "ejs", "mutual-information"]
    result = rl.compare_rules(model, [0.05], rules, trials=400)
    designs = [row[0] for row in result.designs.values()]
    for design in [*designs, rl.design(model, 0.05, rule=first_that_is_up, trials=10)]:
        assert design.achieved
        assert design.simulation.average_time.mean > result.lower_bounds[0]
    for design in designs:
        assert max(error.observed for error in design.simulation.state_errors) < 0.05 * 400 + 10


def test_a_saved_run_resumes_whatever_the_order_of_its_keys():
    original = rl.LiveTest(rl.design_test(SEVERITIES, 1e-6, prior=[0.7, 0.2, 0.1]), seed=0)
    random = np.random.default_rng(0)
    while not original.finished:
        resumed = rl.LiveTest.from_json(json.loads(json.dumps(original.to_json(), sort_keys=True)))
        selected = original.select(SEVERITIES.sources)
        assert set(resumed.select(SEVERITIES.sources)) == set(selected)
        readings = {name: random.random() < SEVERITIES.part(name).law.p[2] for name in selected}
        assert original.observe(readings) == resumed.observe(readings)
        assert resumed.log_likelihoods == pytest.approx(original.log_likelihoods)
    assert original.decision == "leak"


def test_a_saved_operating_point_is_simulated_with_its_policies(cli, tmp_path):
    path, point = model_path("states/severities"), tmp_path / "point.json"
    point.write_text(cli("optimize", path, "--json").out)
    document = cli(
        "simulate", path, "--horizon", 600, "--target", point, "--trials", 200, "--json"
    ).json
    assert document["achieved"]
    assert document["test"]["rule"] == "leader"
    assert max(row["mean_stopping_time"] for row in document["states"]) <= 600


def test_states_that_nothing_separates_are_refused_only_across_hypotheses():
    def with_chances(chances):
        return rl.Model(["no", "yes"], {"x": chances}, states={"yes": ["faint", "plain"]})

    assert rl.design(with_chances([0.2, 0.8, 0.8]), 0.01, trials=100).achieved
    with pytest.raises(rl.UnreachableError, match="separates 'no' from 'faint'"):
        rl.design_test(with_chances([0.2, 0.2, 0.8]), 0.01)


def test_a_few_states_can_stand_for_many(monkeypatch):
    chances = np.random.default_rng(0).uniform(0.15, 0.85, (8, 40))
    states = {name: [f"{name}{k}" for k in range(20)] for name in "ab"}
    model = rl.Model(
        ["a", "b"], {f"s{k}": p for k, p in enumerate(chances.tolist())}, states=states
    )
    thinned = rl.design(model, 1e-3, trials=40).simulation.average_time
    monkeypatch.setattr(weighted_pairs, "MANY_PAIRS", math.inf)
    exact = rl.design(model, 1e-3, trials=40).simulation.average_time
    assert thinned.mean != exact.mean
    assert thinned.mean == pytest.approx(exact.mean, rel=0.06)


def test_the_papers_test_says_why_it_does_not_apply():
    with pytest.raises(rl.InputError, match="one known law against another"):
        rl.simulate(SEVERITIES, 100, test="paper")
