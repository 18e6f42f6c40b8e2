import numpy as np
import pandas as pd
import pytest

import regionlab as rl
from tests.fitting import populations
from tests.fitting.tables import FAULTS

DAYS = populations.days(40, np.random.default_rng(0))


def test_a_row_is_a_case_whose_sources_are_read_once(unassessed):
    result = unassessed(FAULTS / "days.csv", "state")
    assert result.model.readings.tolist() == [1]


@pytest.mark.parametrize("how", [{"case": "date"}, {"stream": True}])
def test_nothing_is_delivered_once_whole_days_are_held_out(how):
    result = rl.fit(FAULTS / "days.csv", "state", replicates=0, **how)
    assert (result.model.estimate["cases"], result.model.limits_readings) == ([2, 2], False)
    assert all(pair.promised > 2 and pair.delivered == 0 for pair in result.assessment.pairs)


def test_folds_hold_out_whole_cases_wherever_their_rows_are(unassessed):
    shuffled = DAYS.sample(frac=1, random_state=0)
    sample = unassessed(shuffled, "label", case="day")._sample
    days = shuffled["day"].to_numpy()[sample.data.cases.rows]
    held_out = [day for _, rows in sample.folds() for day in set(days[rows])]
    assert sorted(held_out) == list(range(40))


def test_copies_of_a_row_do_not_narrow_the_interval_of_its_case():
    single = DAYS.groupby("day").head(1)
    copied = single.loc[single.index.repeat(25)]

    def width(**how):
        low, high = (
            rl.fit(label="label", replicates=60, gaussian=[1, 2], **how)
            .assessment.pairs[0]
            .interval
        )
        return high - low

    by_case = width(data=copied, case="day")
    assert by_case == pytest.approx(width(data=single, exclude="day"), rel=0.5)
    assert width(data=copied, exclude="day") == pytest.approx(by_case, rel=0.5)
    assert by_case > 3 * width(data=copied, exclude="day", unit="row")


def test_a_case_needs_its_label_on_one_row_only(unassessed):
    sparse = DAYS.assign(label=DAYS["label"].mask(DAYS["day"].duplicated()))
    result = unassessed(sparse, "label", case="day")
    assert (result.model, result.notes) == (unassessed(DAYS, "label", case="day").model, ())


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (DAYS["day"] // 8, "the case '.' has more than one label"),
        (DAYS["day"].mask(DAYS.index == 5), "row 6 has a label, but no case"),
        (pd.Series(DAYS["label"]), "are one case"),
    ],
)
def test_cases_that_cannot_be_held_out(unassessed, days, message):
    with pytest.raises(rl.InputError, match=message):
        unassessed(DAYS.assign(day=days), "label", case="day")
