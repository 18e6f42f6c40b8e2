from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regionlab as rl
from regionlab.fitting.promises.promise import TooFewCasesError
from tests.fitting import populations
from tests.fitting.tables import FAULTS

GAUGES = rl.Model(["0", "1"], {f"s{k}": rl.Gaussian([0, 2], 1 + k / 20) for k in range(8)})


def drawn(name, cases, seed=0):
    return getattr(populations, name)(cases, np.random.default_rng(seed))


def wrong_counts(test, table):
    return np.array([round(each.wrong * each.cases) for each in rl.replay(test, table).truths])


@pytest.mark.parametrize(
    ("name", "cases", "error", "prior"),
    [("dependent", 300, 0.1, None), ("skewed", 600, 0.1, None), ("faint", 400, 0.1, "data")],
)
def test_the_promise_seldom_fails_on_fresh_cases(unassessed, name, cases, error, prior):
    fresh, errors = drawn(name, 4000, seed=99), []
    for seed in range(4):
        result = rl.replay(
            rl.design(unassessed(drawn(name, cases, seed), "label"), error, prior=prior), fresh
        )
        errors.append(result.overall.wrong if prior else max(each.wrong for each in result.truths))
    # Two failures in four have a chance of about 1%. And a test must use some of its allowance.
    assert np.sum(np.array(errors) > error) <= 1
    assert np.mean(errors) > error / 3


def test_trusting_the_laws_of_dependent_sources_breaks_the_promise(unassessed, no_states):
    fitted, fresh = unassessed(drawn("dependent", 1000), "label"), drawn("dependent", 3000, 1)
    trusting = rl.design(fitted, 0.02, trust_laws=True, trials=200)
    assert rl.replay(trusting, fresh).broken == ("0", "1")
    assert rl.replay(rl.design(fitted, 0.02), fresh).broken == ()


def test_with_known_laws_the_thresholds_are_the_lowest_that_the_counts_allow():
    table = drawn("dependent", 500)
    plan = rl.design(GAUGES, 0.1, data=table, label="label")
    cases, wrong = table["label"].value_counts().sort_index(), wrong_counts(plan, table)
    assert wrong.tolist() == [round(each.wrong * each.cases) for each in plan.truths]
    assert stats.binom.cdf(wrong, cases, 0.1).sum() <= 0.05
    lower = plan.test.replace(thresholds=0.99 * plan.test.thresholds)
    assert (wrong_counts(lower, table) > wrong).all()
    assert stats.binom.cdf(wrong + 1, cases, 0.1).sum() > 0.05


def test_an_average_is_bounded_by_all_the_cases_together():
    table = drawn("dependent", 500)
    plan = rl.design(GAUGES, 0.05, prior="data", data=table, label="label")
    wrong = wrong_counts(plan, table).sum()
    assert stats.binom.cdf(wrong, 500, 0.05) <= 0.05 < stats.binom.cdf(wrong + 1, 500, 0.05)
    leaning = rl.design(GAUGES, 0.05, prior=[0.1, 0.9], data=table, label="label")
    assert leaning.to_json()["average_error"]["measured"] < 0.03


def test_a_pair_tightens_the_error_under_its_truth(unassessed, no_states):
    plan = rl.design(unassessed(drawn("dependent", 1000), "label"), {"*": 0.2, "0|1": 0.02})
    assert plan.promise.bound == "at most 20% under 0, 2% under 1"
    assert plan.truths[1].wrong < 0.02 < plan.truths[0].wrong < 0.2


def test_too_few_cases_are_refused_with_what_would_do(unassessed, no_states):
    fitted = unassessed(drawn("dependent", 400).groupby("label").head(58), "label")
    with pytest.raises(TooFewCasesError, match=r"support is 0\.0504.*needs 59 .*prior='data'"):
        rl.design(fitted, 0.05)
    assert [each.wrong for each in rl.design(fitted, 0.0504).truths] == [0, 0]


@pytest.mark.parametrize(("error", "cause"), [(1e-3, "2,995 cases"), (0.3, "than chance")])
def test_noise_is_refused(unassessed, error, cause):
    with pytest.raises(rl.UnreachableError, match=cause):
        rl.design(unassessed(FAULTS / "noise.csv", "state"), error)


def test_with_prices_the_default_is_the_cheapest_test(unassessed, no_states):
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 2
    table = pd.DataFrame(rng.normal(np.outer(labels, [4, 2, 2, 2])), columns=[*"abcd"])
    fitted = unassessed(table.assign(y=labels), "y", costs={"a": 100, "b": 1, "c": 1, "d": 1})
    cheap, quick = rl.design(fitted, 0.1).overall, rl.design(fitted, 0.1, minimize="time").overall
    assert cheap.spent["cost"] < 10 < 100 <= quick.spent["cost"]
    assert quick.readings < cheap.readings


def test_hopeless_cases_are_given_up_early(unassessed, no_states):
    plan = rl.design(unassessed(drawn("raters", 600), "label"), 0.1)
    decisions = rl.replay(plan, drawn("raters", 300, seed=1)).decisions
    assert decisions["readings"][decisions["decision"].isna()].mean() < 8
    assert (plan.every_source.readings, plan.every_source.undecided) == pytest.approx((9, 0))


def test_runs_of_rows_count_as_one_case_each(unassessed, no_states):
    fitted = unassessed(drawn("days", 100), "label", case="day")
    with pytest.raises(TooFewCasesError, match=r"^4\d cases"):
        rl.design(fitted, 0.02)
    plan = rl.design(fitted, 0.15)
    result = rl.replay(plan, drawn("days", 1000, seed=1))
    assert result.decisions["day"].tolist() == [str(day) for day in range(1000)]
    assert result.decisions["readings"].max() > 2
    assert max(each.wrong for each in result.truths) < 0.15


def test_edited_laws_are_checked_as_well_as_the_folds(unassessed, no_states):
    table = drawn("dependent", 400)
    fitted = unassessed(table, "label").model
    swapped = fitted.replace(sources={name: rl.Gaussian([0, 1], 0.3) for name in fitted.sources})
    plan = rl.design(swapped, 0.1, data=table)
    assert max(each.wrong for each in rl.replay(plan, drawn("dependent", 3000, 1)).truths) < 0.1


def test_laws_from_another_table_are_reported_as_they_do_on_this_one(unassessed, no_states):
    table = drawn("dependent", 400)
    elsewhere = unassessed(table.assign(**(table.drop(columns="label") - 0.7)), "label")
    plan = rl.design(elsewhere, 0.1, data=table)
    assert plan.overall.undecided == pytest.approx(rl.replay(plan, table).overall.undecided)


def test_a_rule_that_cannot_weigh_prices_still_gets_a_promise(unassessed):
    fitted = unassessed(drawn("dependent", 200), "label", costs={"s0": 2})
    plan = rl.design(fitted, 0.2, rule=lambda state: state.available[:1])
    assert plan.overall.wrong < 0.2


def test_a_misspelt_rule_is_named():
    with pytest.raises(rl.InputError, match="Did you mean 'ejs'"):
        rl.design(GAUGES, 0.2, rule="ej", data=drawn("dependent", 100), label="label")


def test_the_layout_of_the_cases_can_be_named(tmp_path):
    table = drawn("dependent", 100)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table[:60].to_excel(book, sheet_name="May", index=False)
        table[60:].to_excel(book, sheet_name="June", index=False)
    plan = rl.design(GAUGES, 0.3, data=tmp_path / "t.xlsx", label="label", sheet="June")
    assert plan.overall.cases == 40


def test_a_model_from_version_one_is_designed_from_its_table():
    model = rl.load(Path(__file__).parents[1] / "stored" / "fitted-1.toml")
    with pytest.raises(rl.InputError, match=r"data=.*trust_laws=True"):
        rl.design(model, 0.2)
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    table = pd.DataFrame({"level": rng.lognormal(2 * labels), "state": np.array([*"ab"])[labels]})
    assert rl.design(model, 0.2, data=table).overall.readings == pytest.approx(1)


def test_several_errors_are_drawn_against_each_other(unassessed, no_states):
    choice = rl.compare_errors(unassessed(drawn("dependent", 400), "label"), [0.05, 0.001, 0.15])
    assert (list(choice.designs), list(choice.refused)) == ([0.15, 0.05], [0.001])
    loose, tight = (design.overall for design in choice.designs.values())
    assert loose.wrong > tight.wrong and loose.undecided < tight.undecided
    figure = choice.plot()
    expected = [[each.wrong, each.undecided] for each in (loose, tight)]
    assert figure.axes[0].lines[0].get_xydata().tolist() == expected


def test_a_class_that_is_never_declared_is_named_at_once(unassessed, no_states):
    fitted = unassessed(FAULTS / "rare-class.csv", "label")
    plan = rl.design(fitted, 0.02, prior="data")
    assert "never declared failed" in str(plan).splitlines()[1]
    assert plan.to_json()["never_declared"] == ["failed"]
    assert "never declared failed" in str(rl.replay(plan, FAULTS / "rare-class.csv"))
    assert not rl.design(fitted, 0.2).never_declared


def test_errors_that_would_hide_each_other_are_refused():
    errors = [{"*": 0.3, "0|1": 0.1}, {"*": 0.3, "0|1": 0.2}]
    with pytest.raises(rl.InputError, match="two share one"):
        rl.compare_errors(GAUGES, errors, data=drawn("dependent", 100), label="label")


def test_a_truth_without_an_error_is_promised_none():
    errors = [{"0|1": error, "1|0": 1} for error in (0.1, 0.2)]
    choice = rl.compare_errors(GAUGES, errors, data=drawn("dependent", 100), label="label")
    assert "under each truth that was given one" in str(choice)


def test_options_for_cases_are_not_passed_over(unassessed):
    with pytest.raises(rl.InputError, match=r"^label= is for labelled cases.*data="):
        rl.design(GAUGES, 0.2, label="label")
    with pytest.raises(rl.InputError, match="Give it with data="):
        rl.design(unassessed(drawn("dependent", 100), "label"), 0.2, label="other")


@pytest.mark.parametrize(
    "change",
    [
        {"sets": [["s7"]]},
        {"budgets": {"fee": rl.Budget(dict.fromkeys(GAUGES.sources[:7], 1), 0)}},
        # These chances sum to a little over 1 in floats.
        {"sets": [["s7"]], "availability": {("s7",): 0.33, ("s7", "s0"): 0.56, ("s7", "s1"): 0.11}},
    ],
)
def test_only_a_source_that_can_be_read_is_kept(change):
    cases = {"data": drawn("dependent", 100), "label": "label"}
    assert rl.design(GAUGES.replace(**change), 0.3, keep=1, **cases).kept == ("s7",)
