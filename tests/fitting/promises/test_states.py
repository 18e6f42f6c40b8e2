import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import regionlab as rl
from regionlab.fitting.promises import learning
from tests.fitting.promises.test_design import GAUGES, drawn
from tests.fitting.promises.test_replay import endings, live_run

PRICES = {"s0": 1, "s1": 2, "s2": 9, "s3": 1}


@pytest.fixture(scope="module")
def fitted():
    return rl.fit(drawn("crossed", 700), "label", costs=PRICES, replicates=0)


@pytest.fixture(scope="module")
def plan(fitted):
    return rl.design(fitted, 0.1, prior="data")


def test_the_number_of_cores_changes_nothing(fitted, plan, monkeypatch):
    monkeypatch.setattr("regionlab.support.parallel.core_count", lambda: 3)
    assert rl.design(fitted, 0.1, prior="data").to_json() == plan.to_json()


def test_a_difference_of_two_gauges_is_found(unassessed):
    fitted, fresh = unassessed(drawn("differential", 700), "label"), drawn("differential", 4000, 1)
    result = rl.replay(rl.design(fitted, 0.05), fresh)
    assert result.overall.undecided < 0.3 and max(each.wrong for each in result.truths) < 0.05
    without_states = rl.design(fitted, 0.05, rule="weighted-pairs")
    assert without_states.overall.undecided > 0.7
    assert not fitted.model.has_states


def test_independent_sources_get_no_states(unassessed):
    assert not rl.design(unassessed(drawn("faint", 400), "label"), 0.1).test.model.has_states


def test_no_fold_depends_on_the_cases_that_it_holds_out(unassessed, monkeypatch):
    seen, grow = [], learning.with_states

    def recording(model, sources, case_of_row, *others):
        seen.append(set(table["patient_id"][case_of_row]))
        assert len(case_of_row) == 6 * len(seen[-1])
        return grow(model, sources, case_of_row, *others)

    monkeypatch.setattr(learning, "with_states", recording)
    table = drawn("differential_visits", 200)
    assert rl.design(unassessed(table, "label"), 0.2).test.model.has_states
    assert sorted({*map(len, seen)}) == [180, 200]


def test_a_saved_test_runs_alike_live_and_without_scikit_learn(plan, tmp_path):
    assert plan.test.model.has_states
    plan.save(tmp_path / "test.json")
    table, test = drawn("crossed", 40, 1), rl.load_test(tmp_path / "test.json")
    live = [live_run(test, [row], is_one_row=True) for row in table.to_dict("records")]
    assert live == endings(rl.replay(plan, table))

    table.to_csv(tmp_path / "new.csv", index=False)
    script = (
        "import sys; sys.modules['sklearn'] = None; from regionlab.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "replay", "test.json", "new.csv", "--json"]
    printed = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert printed["overall"] == rl.replay(plan, table).to_json()["overall"]


@pytest.mark.parametrize("seed", range(5))
def test_the_rule_reads_what_most_lowers_bhattacharyyas_bound(seed):
    rng = np.random.default_rng(seed)
    tables = {f"s{k}": rng.dirichlet([1] * (2 + k), 6) for k in range(4)}
    states = {name: [f"{name}1", f"{name}2"] for name in "abc"}
    model = rl.Model([*"abc"], {n: rl.Categorical(t) for n, t in tables.items()}, states=states)
    live, masses = rl.LiveTest(rl.SequentialTest(model, None, 50, rule="bhattacharyya")), 1

    def bound(name):
        roots = np.sqrt((masses * tables[name]).reshape(3, 2, -1).sum(axis=1))
        return (roots * np.roll(roots, 1, axis=0)).sum()

    for _ in range(2):
        (chosen,) = live.select()
        assert bound(chosen) == pytest.approx(min(map(bound, tables)), rel=0.01)
        live.observe({chosen: 0})
        masses = masses * tables[chosen][:, :1]


def test_held_out_figures_foretell_new_cases(plan):
    later = rl.replay(plan, drawn("crossed", 4000, 1))
    assert later.overall.wrong < 0.1
    assert later.overall.undecided == pytest.approx(plan.overall.undecided, abs=0.05)
    assert later.read_shares == pytest.approx(plan.read_shares, abs=0.06)


def test_a_test_that_is_unlike_its_folds_is_held_to_its_own_errors(unassessed, monkeypatch):
    """The last tree is given a sixth of the rows with swapped classes, which no fold sees."""
    grow = learning.with_states

    def misled(model, sources, case_of_row, truths, *others):
        is_swapped = (len(truths) == 600) & (sources[0].readings > 3)
        return grow(model, sources, case_of_row, np.where(is_swapped, 1 - truths, truths), *others)

    monkeypatch.setattr(learning, "with_states", misled)
    plan = rl.design(unassessed(drawn("differential", 600), "label"), 0.1, prior="data")
    assert rl.replay(plan, drawn("differential", 4000, 1)).overall.wrong < 0.1


def test_runs_of_rows_get_states(unassessed):
    plan = rl.design(unassessed(drawn("differential_days", 200), "label", case="day"), 0.15)
    later = rl.replay(plan, drawn("differential_days", 1000, 1))
    assert plan.test.model.has_states
    assert max(each.wrong for each in later.truths) < 0.15 and later.overall.undecided < 0.4


def test_several_counts_of_sources_are_compared(fitted):
    choice = rl.compare_errors(fitted, [0.1], prior="data", keep=[3, 2])
    two, three = choice.designs.values()
    assert three.kept == ("s0", "s1", "s2") and set(two.kept) < set(three.kept)
    later = rl.replay(three, drawn("crossed", 3000, 1)[[*three.kept, "label"]])
    assert later.overall.wrong < 0.1
    assert [each["keep"] for each in choice.to_json()["designs"]] == [2, 3]
    drawn_points = choice.plot().axes[0].lines[0].get_xydata().tolist()
    assert drawn_points == [[2, two.overall.undecided], [3, three.overall.undecided]]


def test_keep_finds_two_sources_that_tell_only_together(unassessed):
    bits = np.random.default_rng(0).integers(2, size=(2400, 5))
    table = pd.DataFrame(bits, columns=[*"abcde"]).assign(label=bits[:, 3] ^ bits[:, 4])
    plan = rl.design(unassessed(table[:400], "label"), 0.1, keep=2)
    later = rl.replay(plan, table[400:]).overall
    assert (plan.kept, later.wrong, later.undecided) == (("d", "e"), 0, 0)


def test_no_source_is_kept_that_a_cap_forbids(fitted, no_states):
    assert rl.design(fitted, 0.1, keep=2, cap={"cost": 8}).kept == ("s0", "s1")
    priced = GAUGES.replace(budgets={"fee": rl.Budget(dict.fromkeys(GAUGES.sources, 2), 2)})
    with pytest.raises(rl.UnreachableError, match="costs more than a cap"):
        rl.design(priced, 0.1, data=drawn("dependent", 100), label="label", cap={"fee": 1})


@pytest.mark.parametrize(("keep", "cause"), [(0, "keep: 0 is not"), (7, "Keep 1 to 6")])
def test_a_wrong_count_is_refused(fitted, keep, cause):
    with pytest.raises(rl.InputError, match=cause):
        rl.design(fitted, 0.1, keep=keep)


def test_written_states_get_a_promise_and_learnt_ones_no_second(plan):
    laws = {f"s{k}": rl.Gaussian([0, 1.5, 2.5], 1) for k in range(8)}
    written = rl.Model(["0", "1"], laws, states={"1": ["mild", "severe"]})
    assert rl.design(written, 0.1, data=drawn("dependent", 300), label="label").overall.wrong < 0.1
    with pytest.raises(rl.InputError, match="cannot be fitted again"):
        rl.design(plan.test.model, 0.1, data=drawn("crossed", 700))
