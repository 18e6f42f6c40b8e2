import numpy as np
import pandas as pd
import pytest

import regionlab as rl
from tests.fitting.tables import FAULTS, law_of

ANSWERS, GOLD, LATER = (pd.read_csv(FAULTS / f"raters{end}.csv") for end in ("", "-gold", "-new"))
HOW = {"long": ["item", "rater", "answer"], "labels": GOLD}


def crowd(accuracies, items, rng, prefix="w"):
    """Each item is answered by five raters."""
    truths = rng.integers(2, size=items)
    raters = np.argsort(rng.random((items, len(accuracies))))[:, :5]
    is_right = rng.random(raters.shape) < np.array(accuracies)[raters]
    answers = {
        "item": np.arange(items).repeat(5),
        "source": [f"{prefix}{k}" for k in raters.ravel()],
        "reading": np.where(is_right, truths[:, None], 1 - truths[:, None]).ravel(),
    }
    return pd.DataFrame(answers), pd.DataFrame({"item": np.arange(items), "label": truths})


def test_a_rare_rater_leans_on_the_law_of_all(unassessed):
    rare = pd.DataFrame({"item": ["img0", "img2"], "rater": "guest", "answer": "DOG"})
    answers = pd.concat([ANSWERS, rare])
    model = unassessed(answers, **HOW).model
    joined = answers.merge(GOLD)
    counts = pd.crosstab(joined["label"], joined["answer"].str.lower()).to_numpy() + 1
    everyone = counts / counts.sum(axis=1, keepdims=True)
    assert model.estimate["raters"]["pmf"] == pytest.approx(everyone, abs=1e-4)
    expected = [(8 * everyone[0] + [0, 2]) / 10, everyone[1]]
    assert law_of(model, "guest").pmf == pytest.approx(np.array(expected), abs=1e-4)


def test_new_raters_are_read_from_a_saved_test(unassessed, tmp_path):
    rl.design(unassessed(ANSWERS, **HOW, exclude="w4"), 0.1).save(tmp_path / "test.json")
    result = rl.replay(tmp_path / "test.json", LATER, labels=GOLD)
    assert result.overall.undecided < 0.3 and result.overall.wrong < 0.1
    assert result.new_raters == dict.fromkeys(["w5", "w6", "w7", "w8"], 40)
    assert (result.ignored, result.read_shares["(new raters)"]) == ({"w4": 40}, 1)
    assert result.decisions["sources"].str.startswith("w5").all()


@pytest.mark.parametrize("costs", [None, {"w0": 3, "w4": 1}])
def test_a_live_test_takes_new_raters_as_a_replay_does(unassessed, costs):
    plan = rl.design(unassessed(ANSWERS, **HOW, costs=costs), 0.1)
    decisions = []
    for _, lines in LATER.groupby("item"):
        live, answers = rl.LiveTest(plan), dict(zip(lines["rater"], lines["answer"], strict=True))
        live.withdraw(set(live.model.sources) - set(answers))
        while not live.finished:
            live.observe({name: answers[name] for name in live.select(answers)})
            live = rl.LiveTest.from_json(live.to_json())
        decisions.append(live.decision or "")
    assert (
        decisions == rl.replay(plan, LATER).decisions["decision"].astype(object).fillna("").tolist()
    )
    unasked = rl.LiveTest(plan)
    assert (
        unasked.observe(dict.fromkeys(["ann", "bo", "cy", "di"], "Dog") | {"label": "cat"}) == "dog"
    )
    assert unasked.ignored == {"label": 1}


@pytest.mark.parametrize("most", [200, 20])
def test_raters_who_are_all_rare_are_held_out_too(unassessed, monkeypatch, most):
    monkeypatch.setattr("regionlab.fitting.selection.MOST_RARE_RATERS", most)
    rng = np.random.default_rng(0)
    accuracies = rng.uniform(0.7, 0.95, 120)
    answers, labels = crowd(accuracies, 250, rng)
    plan = rl.design(unassessed(answers, labels=labels), 0.1)
    assert len(plan.test.model.sources) == pytest.approx(min(most, 120), abs=1)
    answers, labels = crowd(accuracies, 2000, rng)
    later = rl.replay(plan, answers, labels=labels)
    assert max(each.wrong for each in later.truths) < 0.1
    assert later.overall.undecided == pytest.approx(plan.overall.undecided, abs=0.06)


def test_the_promise_holds_when_the_one_good_rater_is_gone(unassessed):
    rng, accuracies = np.random.default_rng(0), [0.99, 0.7, 0.7, 0.7, 0.7]
    answers, labels = crowd(accuracies, 600, rng)
    plan = rl.design(unassessed(answers, labels=labels), 0.05)
    answers, labels = crowd(accuracies, 2000, rng, prefix="new")
    later = rl.replay(plan, answers, labels=labels)
    assert max(each.wrong for each in later.truths) < 0.05 and later.overall.undecided < 0.6


def test_unlike_tests_are_no_raters(unassessed, no_states):
    answers, labels = crowd([0.9, 0.1, 0.8, 0.2, 0.5], 300, np.random.default_rng(0))
    plan = rl.design(unassessed(answers, labels=labels), 0.1)
    result = rl.replay(plan, answers.replace({"source": {"w0": "rash"}}))
    assert (result.ignored, result.new_raters) == ({"rash": 300}, {})
    assert "no source for them: rash (300)" in str(result)
