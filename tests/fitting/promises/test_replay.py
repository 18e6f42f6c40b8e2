from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regionlab as rl
from tests.fitting import populations
from tests.fitting.tables import FAULTS


def mixed(cases, seed):
    """Measurements to bin, Gaussian ones and words, with a tenth of the cells empty."""
    rng = np.random.default_rng(seed)
    table = populations.skewed(cases, rng)
    table["s0"] = np.exp(table["s0"]).round(1)
    table["s1"] = pd.cut(table["s1"], [-np.inf, 0, 1, np.inf], labels=["low", "mid", "high"])
    return table.mask((rng.random(table.shape) < 0.1) & (table.columns != "label"))


def live_run(test, rows, *, is_one_row):
    live, read = rl.LiveTest(test), []
    if is_one_row:
        live.withdraw([name for name in test.model.sources if pd.isna(rows[0][name])])
    while not live.finished and (is_one_row or live.slots < len(rows)):
        row = rows[0 if is_one_row else live.slots]
        read += live.select([name for name in test.model.sources if pd.notna(row[name])])
        live.observe({name: row[name] for name in live.pending})
    return live.decision or "", "; ".join(read)


def endings(result):
    decisions = result.decisions
    return list(
        zip(decisions["decision"].astype(object).fillna(""), decisions["sources"], strict=True)
    )


@pytest.fixture(scope="module")
def plan():
    return rl.design(rl.fit(mixed(800, 0), "label", gaussian="s4", replicates=0), 0.1)


@pytest.mark.parametrize(
    ("fitting", "designing"),
    [
        ({"costs": {"s0": 5, "s2": 1}, "budget": 0.5}, {}),
        ({"gaussian": ["s3", "s4"], "max_sources": 2}, {"prior": "data"}),
        ({"groups": [["s1", "s2"]]}, {}),
    ],
)
def test_a_saved_test_decides_alike_in_replay_and_live(
    unassessed, no_states, tmp_path, fitting, designing
):
    plan = rl.design(unassessed(mixed(800, 0), "label", **fitting), 0.1, **designing)
    plan.save(tmp_path / "test.json")
    table, test = mixed(80, 1), rl.LiveTest.load(tmp_path / "test.json").test
    live = [live_run(test, [row], is_one_row=True) for row in table.to_dict("records")]
    assert len({decision for decision, _ in live}) > 2
    assert endings(rl.replay(tmp_path / "test.json", table)) == endings(rl.replay(plan, table))
    replayed = endings(rl.replay(plan, table))
    assert [(d, set(read.split("; "))) for d, read in replayed] == [
        (d, set(read.split("; "))) for d, read in live
    ]


def test_cells_that_are_not_asked_for_change_nothing(plan):
    table = mixed(400, 1)[::2]
    before = rl.replay(plan, table).decisions
    assert before.index.equals(table.index)
    garbled = table.drop(columns="label").astype(object)
    for name in garbled:
        garbled.loc[~before["sources"].str.contains(name) & table[name].notna(), name] = "see note"
    after = rl.replay(plan, garbled[garbled.columns[::-1]])
    assert after.decisions.equals(before.drop(columns="truth"))
    assert (after.truths, after.notes) == ((), ())


def test_an_outcome_that_was_never_seen_is_read_and_gives_no_evidence(plan):
    table = pd.DataFrame({"s1": ["purple", "HIGH ", "high", None]}).reindex(
        columns=plan.test.model.sources
    )
    result = rl.replay(plan.test.replace(thresholds=0.01), table)
    assert result.decisions["readings"].tolist() == [1, 1, 1, 0]
    assert result.decisions["decision"].isna().tolist() == [True, False, False, True]
    assert "s1 (1)" in result.notes[0]


def test_a_column_that_the_test_needs_is_named(plan):
    with pytest.raises(rl.InputError, match="no column for 's0'"):
        rl.replay(plan, mixed(50, 1).rename(columns={"s0": "first"}))


def test_errors_are_counted_and_a_broken_promise_is_told(plan):
    table = mixed(2000, 1)
    result = rl.replay(plan, table)
    cases = result.decisions
    wrong = (cases["decision"].notna() & (cases["decision"] != cases["truth"])).groupby(
        cases["truth"], observed=True
    )
    assert [each.wrong for each in result.truths] == pytest.approx(wrong.mean().tolist())
    assert not result.broken
    swapped = rl.replay(plan, table.replace({"label": {1: 2, 2: 1}}))
    assert swapped.broken == ("1", "2")
    assert "The promise is broken under 1, 2" in str(swapped)
    assert "1 case of a class" in rl.replay(plan, table[:1].assign(label="new")).notes[0]


@pytest.mark.parametrize(("name", "value"), [("skewed", 3.7), ("steps", 21.5), ("steps", 19.2)])
def test_a_raw_measurement_is_binned(unassessed, name, value):
    model = unassessed(FAULTS / f"{name}.csv", "state").model
    test, (source,) = rl.SequentialTest(model, None, 0.01), model.sources
    live = rl.LiveTest(test)
    assert live.observe({live.select()[0]: value}) == ("a" if value == 19.2 else "b")
    assert (
        rl.replay(test, pd.DataFrame({source: [value]})).decisions["decision"][0] == live.decision
    )


def test_in_a_stream_without_labels_each_test_begins_where_the_last_ended(unassessed):
    table = populations.days(60, np.random.default_rng(0)).drop(columns="day")
    model = unassessed(table, "label", stream=True).model
    test, rows = rl.SequentialTest(model, None, 25), table.to_dict("records")
    expected, row = [], 0
    while row < len(rows):
        decision, read = live_run(test, rows[row:], is_one_row=False)
        expected.append((decision, read))
        row += read.count(";") + 1
    result = rl.replay(test, table.drop(columns="label"))
    assert endings(result) == expected
    assert result.decisions["readings"].max() > 32
    assert len(rl.replay(test, table).decisions) == (table["label"].diff() != 0).sum()


def test_a_long_table_is_replayed_by_item_in_its_own_order(unassessed, no_states):
    wide = populations.raters(500, np.random.default_rng(0)).rename_axis("item").reset_index()
    long = wide[::-1].melt("item", wide.columns[1:-1], "source", "reading")
    plan = rl.design(unassessed(long, labels=wide[["item", "label"]]), 0.2)
    by_item = rl.replay(plan, long)
    assert by_item.decisions["item"].tolist() == [str(item) for item in range(499, -1, -1)]
    assert endings(by_item)[::-1] == endings(rl.replay(plan, wide))
    assert sum(t.cases for t in rl.replay(plan, long, labels=wide[["item", "label"]]).truths) == 500


def test_a_later_table_gets_the_codes_and_units_of_the_first(unassessed):
    labels = np.arange(1200) % 2
    doses = np.random.default_rng(0).integers(1, 9, 1200) + 5 * labels
    table = pd.DataFrame({"y": labels, "dose": [f"{k} mg" for k in doses], "level": doses + 0.5})
    test = rl.SequentialTest(unassessed(table, "y", missing={"level": 0}).model, None, thresholds=2)
    later = pd.DataFrame({"Dose": ["13 mg", None, "1 mg"], "LEVEL": [None, 0, 1e300]})
    result = rl.replay(test, later)
    assert result.decisions["decision"].tolist() == ["1", np.nan, "0"]
    assert result.decisions["readings"][1] == 0


def test_readings_in_another_unit_give_no_evidence_and_are_counted(unassessed, no_states):
    for kind in ({}, {"binned": "pressure"}):
        plan = rl.design(unassessed(FAULTS / "sentinel.csv", "label", missing=-999, **kind), 0.05)
        table = pd.read_csv(FAULTS / "other-unit.csv").assign(remark=["x"] * 3 + [None] * 37)
        result = rl.replay(plan, table)
        assert (result.decisions["decision"] == "leak").sum() <= 2
        assert result.to_json()["ignored"] == {"pressure": 40, "remark": 3}
        assert "out of its range: pressure (40)." in str(result)


def test_a_design_reads_its_cases_as_a_replay_does():
    model = rl.Model(["0", "1"], {f"s{k}": rl.Gaussian([0, 2], 1 + k / 20) for k in range(8)})
    table = populations.dependent(400, np.random.default_rng(0))
    table.loc[::5, "s0"] *= 1e4
    plan = rl.design(model, 0.1, data=table, label="label")
    result = rl.replay(plan, table)
    assert plan.ignored == result.ignored == {"s0": 80}
    assert (plan.overall, plan.read_shares) == (result.overall, result.read_shares)


def test_the_shares_of_sources_read_and_of_wrong_decisions(plan):
    result = rl.replay(plan, mixed(500, 1))
    cases, document = result.decisions, result.to_json()
    expected = {
        name: cases["sources"].str.contains(name).mean() for name in plan.test.model.sources
    }
    assert document["read_shares"] == pytest.approx(expected)
    decided = cases.dropna(subset="decision")
    wrong = (decided["decision"] != decided["truth"]).mean()
    assert document["overall"]["wrong_if_decided"] == pytest.approx(wrong)
    assert f"Of the decided ones, {wrong:.1%} were wrong" in str(result)
    assert f"s1 {expected['s1']:.1%}" in str(result)


@pytest.mark.parametrize("prior", [None, [0.98, 0.01, 0.01]])
def test_a_live_test_reads_untidy_cells_as_a_replay_does(unassessed, tmp_path, prior):
    fitted = unassessed(mixed(800, 0), "label", gaussian="s4", missing=-999)
    rl.design(fitted, 0.1, prior=prior).save(tmp_path / "test.json")
    rng, table = np.random.default_rng(0), mixed(150, 1).drop(columns="label").astype(object)
    odd = [-999, "-999.0", "?", "", None, pd.NA, " HIGH", "1.5", "<0.1", 1e4, "see note", -40]
    for name in table:
        table.loc[rng.random(150) < 0.4, name] = pd.Series(rng.choice(np.array(odd), 150))
    table.iloc[0] = -999
    table = table.rename(columns=str.upper).assign(remark="none")
    decisions, ignored = [], Counter()
    test = rl.load_test(tmp_path / "test.json")
    for row in table.to_dict("records"):
        live = rl.LiveTest(test)
        while not live.finished:
            extra = {} if live.slots else {"remark": row["remark"]}
            live.observe({name.upper(): row[name.upper()] for name in live.select()} | extra)
        decisions.append(live.decision or "")
        ignored += live.ignored
    assert rl.LiveTest.from_json(live.to_json()).ignored == live.ignored != {}
    result = rl.replay(tmp_path / "test.json", table)
    assert decisions == [decision for decision, _ in endings(result)]
    assert ignored["remark"] == 150 and ignored.keys() == result.ignored.keys()


def test_a_deadline_and_a_cap_hold_on_a_table(unassessed):
    costs = {f"s{k}": k + 1 for k in range(5)}
    plan = rl.design(
        unassessed(mixed(800, 0), "label", costs=costs), 0.1, deadline=2, cap={"cost": 4}
    )
    assert "spends at most 4 of cost" in str(plan)
    result = rl.replay(plan, mixed(2000, 1))
    assert result.decisions[["readings", "cost"]].max().tolist() == [2, 4]
    assert max(each.wrong for each in result.truths) < 0.1


def test_a_test_that_version_two_saved_keeps_its_codes_for_an_empty_cell():
    path = Path(__file__).parents[1] / "stored" / "fitted-test-1.json"
    assert rl.LiveTest.load(path).observe({"pressure": -999, "flow": 8}) == "ok"
    assert rl.replay(path, FAULTS / "other-unit.csv").ignored == {"pressure": 40}
