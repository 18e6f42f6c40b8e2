"""What each column is: a categorical, Gaussian or binned source, or no source at all."""

import re
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.classes import code_option
from regionlab.fitting.identifiers import are_dates, identifier_sign
from regionlab.fitting.observations import Observations
from regionlab.model.values import LARGEST_NUMBER, Floats, Ints
from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.cells import as_categories
from regionlab.tables.names import tidy
from regionlab.tables.numbers import FEW_VALUES

CATEGORICAL, GAUSSIAN, BINNED, LEFT_OUT = "categorical", "gaussian", "binned", "left out"
# Numbers are categories up to `FEW_VALUES`, and up to this many if each has enough rows.
MOST_NUMERIC_CATEGORIES, ROWS_PER_VALUE = 32, 50
MOST_TEXT_CATEGORIES, MAX_CATEGORIES = 100, 1000
# A measurement is binned if a class departs from normal by this many standard errors and by
# more than these amounts.
SHAPE_SCORE, TOLERATED_SKEWNESS, TOLERATED_KURTOSIS = 3.5, 0.2, 0.4


@dataclass(frozen=True)
class Decision:
    """What `fit` made of one column.

    Attributes:
        column: Its name.
        kind: "categorical", "gaussian", "binned" or "left out".
        reason: Why, in words.
        seen: The share of the rows that have a reading. None for a column that was never read.
    """

    column: str
    kind: str
    reason: str
    seen: float | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def decide(
    name: str, column: pd.Series, data: Observations, *, wanted: str | None, min_count: int
) -> Decision:
    """`wanted` is the kind that the user asked for, if any."""

    def decision(kind: str, reason: str) -> Decision:
        return Decision(name, kind, reason, len(column) / len(data.truths))

    truths = data.truths[column.index]
    distinct = column.nunique()
    if distinct < 2:
        return decision(LEFT_OUT, "constant" if distinct else "empty")
    if wanted is None and data.table.is_wide:
        if are_dates(column):
            return decision(LEFT_OUT, "dates")
        if sign := identifier_sign(name, column, distinct, truths):
            return decision(LEFT_OUT, f"an identifier: {sign}")
    counts = np.bincount(truths, minlength=len(data.hypotheses))
    if counts.min() < min_count:
        rarest = data.hypotheses[counts.argmin()]
        return decision(LEFT_OUT, f"too rare: {counts.min()} of {min_count} rows under {rarest}")
    if wanted == CATEGORICAL:
        if distinct > MAX_CATEGORIES:
            raise InputError(
                f"{distinct:,} categories are past the limit of {MAX_CATEGORIES:,}. "
                f"Merge some, or use {option('binned')} for numbers."
            )
        return decision(CATEGORICAL, "as asked")
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = as_categories(column)
        names = column.cat.categories
        is_number = pd.to_numeric(names, errors="coerce").notna() & (names.str.casefold() != "inf")
        if wanted is not None or is_number.sum() > max(FEW_VALUES, len(names) / 2):
            raise _not_a_number(name, column[~is_number[column.cat.codes]], data)
        return decision(*_kind_of_text(column))
    values = column.to_numpy()
    if np.abs(values).max() > LARGEST_NUMBER:
        raise _not_a_number(name, column[np.abs(values) > LARGEST_NUMBER], data)
    if wanted is not None:
        return decision(wanted, "as asked")
    most = np.clip(len(values) // ROWS_PER_VALUE, FEW_VALUES, MOST_NUMERIC_CATEGORIES)
    if distinct <= min(most, len(values) / 2):
        return decision(CATEGORICAL, f"{distinct} different numbers")
    for position, hypothesis in enumerate(data.hypotheses):
        if fault := _departure_from_normal(values[truths == position]):
            return decision(BINNED, f"{fault} under {hypothesis}")
    return decision(GAUSSIAN, "close to normal in each class")


def _not_a_number(name: str, faulty: pd.Series, data: Observations) -> InputError:
    ids, text = data.table.ids, tidy(faulty.iloc[0])
    return InputError(
        f"{text!r} is not a usable number, in {ids.name} {ids[data.cases.rows[faulty.index[0]]]}. "
        f"Mend that cell, mark it as no reading with {code_option(name, text)}, or name the "
        f"column in {option('categorical')} or {option('exclude')}."
    )


def _kind_of_text(column: pd.Series) -> tuple[str, str]:
    names = column.cat.categories
    if len(names) > min(MOST_TEXT_CATEGORIES, len(column) / 2):
        return LEFT_OUT, f"an identifier or free text: {len(names):,} values such as {names[0]!r}"
    if all(re.search(r"\d", name) for name in names) and len(names) > MOST_NUMERIC_CATEGORIES:
        return LEFT_OUT, f"codes, dates or numbers with units, such as {names[0]!r}"
    shown = ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")
    return CATEGORICAL, f"{len(names)} categories: {shown}"


def _departure_from_normal(values: Floats) -> str | None:
    if len(np.unique(values)) < min(5, len(values)):
        return "with few values"
    scores = (values - values.mean()) / values.std()
    squares = scores * scores
    skewness, kurtosis = (squares * scores).mean(), (squares * squares).mean() - 3
    error = np.sqrt(6 / len(values))
    if abs(skewness) > max(SHAPE_SCORE * error, TOLERATED_SKEWNESS):
        return "skewed"
    if abs(kurtosis) > max(SHAPE_SCORE * 2 * error, TOLERATED_KURTOSIS):
        return "heavy-tailed" if kurtosis > 0 else "flat or two-peaked"
    return None


def bin_edges(values: Floats, truths: Ints, count: int) -> Floats:
    """Up to count − 1 cuts at quantiles of the classes' even mixture, none equal to a value."""
    distinct, positions = np.unique(values, return_inverse=True)
    mass = np.bincount(positions, weights=1 / np.bincount(truths)[truths]).cumsum()
    # The margin keeps the rows' order from deciding a quantile that falls between two values.
    below = np.searchsorted(mass, mass[-1] * (np.arange(1, count) / count - 1e-9))
    below = np.unique(np.minimum(below, len(distinct) - 2))
    return np.array([_short_number_between(*distinct[k : k + 2]) for k in below])


def _short_number_between(low: float, high: float) -> float:
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((number for number in rounded if low < number < high), high)
