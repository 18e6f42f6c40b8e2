"""What each column is: a categorical, Gaussian or binned source, a rater, or no source at all."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from regionlab.fitting.cases import Observations
from regionlab.model.values import LARGEST_NUMBER, Floats, Ints
from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.columns import FEW_VALUES, Column, as_categories, clean
from regionlab.tables.recipe import code_option
from regionlab.tables.text import Measure, Spelling, is_number, tidy

# Numbers are categories up to `FEW_VALUES`, and up to this many if each has enough rows.
MOST_NUMERIC_CATEGORIES, ROWS_PER_VALUE = 32, 50
MOST_TEXT_CATEGORIES, MAX_CATEGORIES = 100, 1000
# A measurement is binned if a class departs from normal by this many standard errors and by
# more than these amounts.
SHAPE_SCORE, TOLERATED_SKEWNESS, TOLERATED_KURTOSIS = 3.5, 0.2, 0.4
# Measurements thin out toward an end of their range, by at least this factor. Numberings do not.
THINNING = 4

_COUNTER = r"index|idx|row|rowname|key|serial|no|nr|obs"
_HOLDER = r"subject|patient|participant|respondent|customer|user|item|case|record|sample"
_NUMBERED = r" ?(id|no|nr|num|number|code)?"
_ID_NAME = re.compile(r"(.* )?(id|uuid|guid)|id .*|unnamed 0")
_DATE_NAME = re.compile(r"(.* )?(date|date ?time|time ?stamp)")
_TIME_NAME = re.compile(rf"{_DATE_NAME.pattern}|t|time|elapsed.*|seconds|minute|hour|day|week")
_MONTH = r"(\d\d?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]{_MONTH}[-/.]\d\d?|\d\d?[-/. ]{_MONTH}[-/. ]\d\d(\d\d)?"
    rf"|{_MONTH} \d\d?, \d{{4}})([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
FEWEST_RATERS = 3
# Those who give the commonest answer must between them use the words of this share of all answers.
SHARED_WORDS = 0.9
# Without the rater's name, an answer must keep this share of what it tells about the class. The
# answers of unlike tests, such as symptoms, cancel.
KEPT_INFORMATION = 0.25


class Kind(StrEnum):
    """What a column becomes."""

    CATEGORICAL = "categorical"
    GAUSSIAN = "gaussian"
    BINNED = "binned"
    POOLED = "pooled"
    LEFT_OUT = "left out"


class Naming(Enum):
    """What a column's name suggests."""

    IDENTIFIER = auto()
    COUNTER = auto()
    TIME = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Decision:
    """What `fit` made of one column.

    Attributes:
        column: Its name.
        kind: "categorical", "gaussian", "binned" or "left out"; or "pooled" for a rater who is
            no source of the model, but takes the law of all raters in a test.
        reason: Why, in words.
        seen: The share of the rows that have a reading. None for a column that was never read.
    """

    column: str
    kind: Kind
    reason: str
    seen: float | None = None


def decide(name: str, cleaned: Column, data: Observations, wanted: Kind | None) -> tuple[Kind, str]:
    """The kind and the reason. `wanted` is the kind that the user asked for, if any."""
    column = cleaned.cells
    truths = data.truths[column.index]
    distinct = column.nunique()
    if distinct < 2:
        return Kind.LEFT_OUT, "constant" if distinct else "empty"
    if wanted is None and data.table.is_wide:
        # A spreadsheet may save its dates as numbers.
        if are_dates(column) or _DATE_NAME.fullmatch(_words(name)):
            return Kind.LEFT_OUT, "dates"
        if sign := identifier_sign(name, column, distinct, truths):
            return Kind.LEFT_OUT, f"an identifier: {sign}"
    if shortage := data.shortage(column.index):
        return Kind.LEFT_OUT, f"too rare: {shortage}"
    if wanted == Kind.CATEGORICAL:
        if distinct > MAX_CATEGORIES:
            raise InputError(
                f"{distinct:,} categories are past the limit of {MAX_CATEGORIES:,}. "
                f"Merge some, or use {option('binned')} for numbers."
            )
        return Kind.CATEGORICAL, "as asked"
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = as_categories(column)
        names = column.cat.categories
        is_numeric = np.array([is_number(_without_limit(text)) for text in names])
        if wanted is not None or is_numeric.sum() > max(FEW_VALUES, len(names) / 2):
            raise _not_a_number(name, column[~is_numeric[column.cat.codes]], data)
        return _kind_of_text(column)
    values = column.to_numpy()
    if np.abs(values).max() > LARGEST_NUMBER:
        raise _not_a_number(name, column[np.abs(values) > LARGEST_NUMBER], data)
    if cleaned.limits and wanted is Kind.GAUSSIAN:
        raise InputError(
            "cells such as <0.1 give only a limit, which no Gaussian law can weigh. "
            f"Name the column in {option('binned')}."
        )
    if cleaned.limits:
        return Kind.BINNED, "some cells give only a limit"
    if wanted is not None:
        return wanted, "as asked"
    most = np.clip(len(values) // ROWS_PER_VALUE, FEW_VALUES, MOST_NUMERIC_CATEGORIES)
    if distinct <= min(most, len(values) / 2):
        return Kind.CATEGORICAL, f"{distinct} different numbers"
    for position, hypothesis in enumerate(data.hypotheses):
        if fault := _departure_from_normal(values[truths == position], data.row_worth):
            return Kind.BINNED, f"{fault} under {hypothesis}"
    return Kind.GAUSSIAN, "close to normal in each class"


def _not_a_number(name: str, faulty: pd.Series, data: Observations) -> InputError:
    ids, text = data.table.ids, tidy(faulty.iloc[0])
    return InputError(
        f"{text!r} is not a usable number, in {ids.name} {ids[data.cases.rows[faulty.index[0]]]}. "
        f"Mend that cell, mark it as no reading with {code_option(name, text)}, or name the "
        f"column in {option('categorical')} or {option('exclude')}."
    )


def _kind_of_text(column: pd.Series) -> tuple[Kind, str]:
    names = column.cat.categories
    if len(names) > min(MOST_TEXT_CATEGORIES, len(column) / 2):
        return (
            Kind.LEFT_OUT,
            f"an identifier or free text: {len(names):,} values such as {names[0]!r}",
        )
    if all(re.search(r"\d", name) for name in names) and len(names) > MOST_NUMERIC_CATEGORIES:
        return Kind.LEFT_OUT, f"codes, dates or numbers with units, such as {names[0]!r}"
    shown = ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")
    return Kind.CATEGORICAL, f"{len(names)} categories: {shown}"


def _departure_from_normal(values: Floats, row_worth: float) -> str | None:
    if len(np.unique(values)) < min(5, len(values)):
        return "with few values"
    scores = (values - values.mean()) / values.std()
    squares = scores * scores
    skewness, kurtosis = (squares * scores).mean(), (squares * squares).mean() - 3
    error = np.sqrt(6 / len(values) / row_worth)
    if abs(skewness) > max(SHAPE_SCORE * error, TOLERATED_SKEWNESS):
        return "skewed"
    if abs(kurtosis) > max(SHAPE_SCORE * 2 * error, TOLERATED_KURTOSIS):
        return "heavy-tailed" if kurtosis > 0 else "flat or two-peaked"
    return None


def _without_limit(text: str) -> str:
    return text.removeprefix(Measure.of(text).limit).strip()


def naming_of(name: str) -> Naming:
    words = _words(name)
    if re.fullmatch(f"({_COUNTER}){_NUMBERED}|unnamed 0", words):
        return Naming.COUNTER
    if _ID_NAME.fullmatch(words) or re.fullmatch(f"({_HOLDER}){_NUMBERED}", words):
        return Naming.IDENTIFIER
    return Naming.TIME if _TIME_NAME.fullmatch(words) else Naming.OTHER


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name))).casefold()


def are_dates(column: pd.Series) -> bool:
    """A later case has a later date, of which the table can say nothing."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return False
    names = column.cat.categories[:100]
    return 2 * sum(bool(_DATE.fullmatch(name)) for name in names) > len(names)


def identifier_sign(name: str, column: pd.Series, distinct: int, truths: Ints) -> str | None:
    """Why a column seems to name its rows, and to measure nothing."""
    is_named = naming_of(name) in (Naming.IDENTIFIER, Naming.COUNTER)
    if _ID_NAME.fullmatch(_words(name)):
        return "named as one"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "named as one" if is_named and distinct > FEW_VALUES else None
    values = column.to_numpy()
    if distinct <= FEW_VALUES or not np.isfinite(values).all():
        return None
    steps = np.diff(values)
    step = np.median(steps)
    if step and np.isclose(steps, step, rtol=1e-6, atol=0).mean() > 0.75:
        return "it counts the rows"
    if (values != np.round(values)).any():
        return None
    if is_named:
        return "named as one"
    if distinct < 0.9 * len(values):
        return None
    if (steps > 0).mean() > 0.9 or (steps < 0).mean() > 0.9:
        return "whole numbers in order that hardly repeat"
    return "whole numbers that hardly repeat" if _is_a_numbering(values, truths) else None


def _is_a_numbering(values: Floats, truths: Ints) -> bool:
    """Serial numbers fill their runs. Drawn ones are evenly spread, or large and in ranges."""
    order = np.argsort(values)
    gaps, count = np.diff(values[order]), len(values)
    if (gaps == 1).mean() > 0.5:
        return True
    end = max(count // 20, 3)
    # The median of random gaps is ln 2 times their mean.
    thins_out = max(gaps[:end].mean(), gaps[-end:].mean()) > THINNING * np.median(gaps) / np.log(2)
    if thins_out or _leans_to_a_class(truths[order]):
        return False
    # Kolmogorov's test of uniformity, at 1%.
    distance = np.abs(gaps.cumsum() / gaps.sum() - np.arange(1, count) / (count - 1)).max()
    return bool(distance * np.sqrt(count) < 1.63 or np.median(values) >= 1e5)


def _leans_to_a_class(truths: Ints) -> bool:
    """Whether, in this order, some class comes clearly early or late, yet the classes overlap."""
    sizes = np.bincount(truths)
    shifts = np.bincount(truths, np.linspace(-1, 1, len(truths)))
    is_clear = 3 * shifts**2 > SHAPE_SCORE**2 * sizes * (1 - sizes / len(truths))
    return bool(is_clear.any() and np.count_nonzero(np.diff(truths)) > 2 * len(sizes))


def pooled_answers(data: Observations, names: Collection[str]) -> dict[str, pd.Series] | None:
    """By rater, the answers by row, all with the same categories. None unless a long table's
    sources are raters: many who answer one question, much alike."""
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
    if not _are_alike(counts, data.min_count):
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
