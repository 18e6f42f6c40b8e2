"""Signs that a column names or dates its rows, and measures nothing."""

import re

import numpy as np
import pandas as pd
from scipy.special import ndtri

from regionlab.model.values import Floats, Ints
from regionlab.tables.numbers import FEW_VALUES

# The correlation with normal quantiles that makes a bell. An even spread has 0.977.
BELL_CORRELATION = 0.99

_ID_NAME = re.compile(r"(.* )?(id|uuid|guid)|id .*|unnamed 0")
_COUNTER_NAME = re.compile(
    r"(index|idx|row|rowname|key|serial|no|nr|subject|patient|participant|respondent|customer"
    r"|user|item|case|record|sample|obs) ?(id|no|nr|num|number|code)?"
)
_MONTH = r"(\d\d?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]{_MONTH}[-/.]\d\d?|\d\d?[-/. ]{_MONTH}[-/. ]\d\d(\d\d)?"
    rf"|{_MONTH} \d\d?, \d{{4}})([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)


def are_dates(column: pd.Series) -> bool:
    """A later case has a later date, of which the table can say nothing."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return False
    names = column.cat.categories[:100]
    return 2 * sum(bool(_DATE.fullmatch(name)) for name in names) > len(names)


def identifier_sign(name: str, column: pd.Series, distinct: int, truths: Ints) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name))).casefold()
    if _ID_NAME.fullmatch(words):
        return "named as one"
    if isinstance(column.dtype, pd.CategoricalDtype):
        is_counter = distinct > FEW_VALUES and _COUNTER_NAME.fullmatch(words)
        return "named as one" if is_counter else None
    values = column.to_numpy()
    if distinct <= FEW_VALUES or not np.isfinite(values).all():
        return None
    steps = np.diff(values)
    step = np.median(steps)
    if step and np.isclose(steps, step, rtol=1e-6, atol=0).mean() > 0.75:
        return "it counts the rows"
    if (values != np.round(values)).any():
        return None
    if _COUNTER_NAME.fullmatch(words):
        return "named as one"
    if distinct < 0.9 * len(values):
        return None
    if (steps > 0).mean() > 0.9 or (steps < 0).mean() > 0.9:
        return "whole numbers in order that hardly repeat"
    if _is_evenly_spread(values) or (np.median(values) >= 1e5 and not _is_bell(values, truths)):
        return "whole numbers that hardly repeat"
    return None


def _is_evenly_spread(values: Floats) -> bool:
    """Serial numbers fill their runs, and random ones pass Kolmogorov's test of uniformity."""
    ordered = np.sort(values)
    shares = (ordered - ordered[0]) / np.ptp(ordered)
    distance = np.abs(shares - np.linspace(0, 1, len(shares))).max()
    return bool((np.diff(ordered) == 1).mean() > 0.5 or distance * np.sqrt(len(shares)) < 1.63)


def _is_bell(values: Floats, truths: Ints) -> bool:
    """About each class's mean, as they are or as logarithms: so are prices, but no numbering."""
    quantiles = ndtri((np.arange(len(values)) + 0.5) / len(values))
    sizes = np.maximum(np.bincount(truths), 1)
    for scaled in (values, np.log(np.maximum(values, 1))):
        residuals = np.sort(scaled - (np.bincount(truths, scaled) / sizes)[truths])
        norms = np.linalg.norm(residuals) * np.linalg.norm(quantiles)
        if residuals @ quantiles > BELL_CORRELATION * norms:
            return True
    return False
