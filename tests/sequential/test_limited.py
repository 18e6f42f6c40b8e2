"""Sources that can be read only so often, live, simulated and on recorded cases."""

from itertools import product

import numpy as np
import pytest

import regionlab as rl
from regionlab.sequential.running.recorded import run_recorded
from tests.sequential.cases import fault

RATERS = fault("four-raters.toml").replace(readings=1)


def run_live(test, answers, withdrawn=()):
    live, asked = rl.LiveTest(test), []
    live.withdraw(withdrawn)
    while not live.finished:
        selected = live.select()
        asked += selected
        live.observe({name: answers[name] for name in selected})
    return live, asked


def test_one_raters_word_is_not_enough():
    live, asked = run_live(rl.design_test(RATERS, 1e-2), {"ann": 1, "bob": 0, "cy": 0, "di": 0})
    # Only four alike reach 4.6 nats, so the first disagreement ends it.
    assert (asked, live.decision, live.undecided) == (["ann", "bob"], None, True)
    assert (live.leader, live.lead) == ("yes", pytest.approx(np.log(17 / 3 / 4)))
    with pytest.raises(rl.InputError, match="ended undecided"):
        live.select()


def test_an_error_out_of_reach_is_refused():
    with pytest.raises(rl.UnreachableError, match=r"at most 5\.89 nats.*more than 0\.0028"):
        rl.design_test(RATERS, 1e-3)


def test_a_withdrawn_rater_leaves_the_others():
    live = rl.LiveTest(rl.design_test(fault("four-raters.toml"), 1e-2))
    assert live.select() == ("ann",)
    live.observe({"ann": 1})
    while not live.finished:
        (name,) = live.select(["bob", "cy", "di"])
        live.observe({name: 0})
    assert live.decision == "no"


@pytest.mark.parametrize("error", [1e-2, 0.1])
def test_the_simulator_matches_an_enumeration(error):
    result = rl.design(RATERS, error, trials=20_000)
    chances, exact = np.array([group.law.p[1] for group in RATERS.groups]), np.zeros(3)
    for answers in product([0, 1], repeat=4):
        live, _ = run_live(result.test, dict(zip(RATERS.sources, answers, strict=True)))
        chance = np.where(answers, chances, 1 - chances).prod()
        exact += chance * np.array([live.undecided, live.decision == "no", live.slots])
    simulation = result.simulation
    found = (
        simulation.undecided[1],
        simulation.total_errors[1].measured,
        simulation.truths[1].time.mean,
    )
    assert found == pytest.approx(exact, rel=0.06)
    assert result.achieved
    assert "undecided" in str(result)


def test_a_horizon_takes_each_slot_for_a_fresh_case():
    result = rl.simulate(RATERS, 50, trials=200)
    assert result.mean_stopping_time.min() > 45
    assert "fresh case" in result.notes[0]


def test_fixed_policies_cannot_go_on_without_a_source():
    with pytest.raises(rl.InputError, match="Use the default rule"):
        rl.design_test(RATERS, 0.1, rule="leader")


def test_readings_that_were_not_asked_for_count_once():
    live = rl.LiveTest(rl.design_test(RATERS, 1e-2))
    assert live.observe({"di": 1, "cy": 1}) is None
    assert live.select() == ("ann",)
    with pytest.raises(rl.InputError, match="would not be new evidence"):
        live.observe({"ann": 1, "di": 1})
    assert live.observe({"ann": 1, "bob": 1}) == "yes"
    assert live.slots == 1


def test_recorded_cases_are_live_tests_and_giving_up_changes_no_decision():
    random = np.random.default_rng(0)
    chances = random.uniform(0.1, 0.9, (8, 3))
    model = rl.Model.chernoff(chances.tolist()).replace(readings=1, max_sources=2)
    test = rl.SequentialTest(model, None, -np.inf, prior=[0.5, 0.3, 0.2], odds=[2, 2.5, 1.5], aim=0)
    cells = 1.0 * (random.random((150, 8)) < chances.T[random.integers(3, size=150)])
    cells[random.random(cells.shape) < 0.1] = np.nan
    cells[random.random(cells.shape) < 0.05] = np.inf
    short, whole = (run_recorded(test, cells, np.arange(150), trace=t) for t in (False, True))
    assert (short.decision == whole.decision).all()
    assert 10 < (short.decision < 0).sum() < 140
    assert len(short.read) < len(whole.read) == len(whole.scores)
    for case, row in enumerate(cells):
        answers = dict(zip(model.sources, np.where(np.isinf(row), np.nan, row), strict=True))
        live, asked = run_live(test, answers, model.source_names(np.flatnonzero(np.isnan(row))))
        read = short.read[short.offsets[case] : short.offsets[case + 1]]
        assert sorted(asked) == sorted(model.source_names(read[read >= 0]))
        assert live.decision == [*model.hypotheses, None][short.decision[case]]
        assert live.lead == pytest.approx(short.lead[case])


def test_a_run_of_rows_gives_one_row_to_each_slot():
    test = rl.SequentialTest(rl.Model.chernoff([[0.2, 0.8]]), None, 2)
    cells = np.array([1, 0, 1, np.nan, 1, 0, 0, 1])[:, None]
    result = run_recorded(test, cells, np.array([0, 2, 5, 6]), np.array([8, 8, 8, 8]))
    assert result.decision.tolist() == [1, 1, 0, -1]
    assert np.diff(result.offsets).tolist() == [5, 3, 2, 2]
