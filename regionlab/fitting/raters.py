"""Whether a long table's sources are raters: many who answer one question, much alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from regionlab.fitting.cases import Observations
from regionlab.model.values import Floats
from regionlab.tables.columns import FEW_VALUES, as_categories, clean
from regionlab.tables.text import Spelling

FEWEST_RATERS = 3
# Those who give the commonest answer must between them use the words of this share of all answers.
SHARED_WORDS = 0.9
# Without the rater's name, an answer must keep this share of what it tells about the class. The
# answers of unlike tests, such as symptoms, cancel.
KEPT_INFORMATION = 0.25


def pooled_answers(
    data: Observations, names: Sequence[str], min_count: int
) -> dict[str, pd.Series] | None:
    """By rater, the answers by row, all with the same categories. None if these are no raters."""
    table, most = data.table, max(FEW_VALUES, 2 * len(data.hypotheses))
    if table.is_wide or len(names) < FEWEST_RATERS:
        return None
    columns = []
    for name in names:
        with table.located(name):
            columns.append(table.column(name, data.cases.rows).cells.astype(object))
        if columns[-1].nunique() > most:
            return None
    spelling = Spelling(".", (), table.recipe.literal, table.recipe.keep_case)
    answers = as_categories(clean(pd.concat(columns), spelling, measured=False).cells)
    sizes = np.array([*map(len, columns)])
    shape = (len(names), len(data.hypotheses), len(answers.cat.categories))
    if not 2 <= shape[2] <= most:
        return None
    counts = np.zeros(shape)
    raters = np.repeat(np.arange(len(names)), sizes)
    np.add.at(counts, (raters, data.truths[answers.index], answers.cat.codes.to_numpy()), 1)
    if not _are_alike(counts, min_count):
        return None
    ends = sizes.cumsum()
    return {
        n: answers.iloc[end - k : end] for n, k, end in zip(names, sizes, ends, strict=True) if k
    }


def _are_alike(counts: Floats, min_count: int) -> bool:
    """`counts` is by [source, class, outcome]."""
    by_source, totals = counts.sum(axis=1), counts.sum(axis=(0, 1))
    is_shared = by_source[by_source[:, totals.argmax()] > 0].any(axis=0)
    if totals[is_shared].sum() < SHARED_WORDS * totals.sum():
        return False
    busy = counts[counts.sum(axis=2).min(axis=1) >= min_count]
    apart = sum(map(_information, busy))
    return not len(busy) or _information(busy.sum(axis=0)) >= KEPT_INFORMATION * apart


def _information(counts: Floats) -> float:
    """The mutual information of class and outcome, times the number of answers."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(rel_entr(counts, expected).sum())
