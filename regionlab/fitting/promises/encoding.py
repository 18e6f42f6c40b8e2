"""A table's cells as a model's readings, in the form that `run_recorded` takes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from regionlab.fitting.rows import Rows
from regionlab.model.bins import bin_edges
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.values import LARGEST_NUMBER, Floats, Ints
from regionlab.support.errors import located
from regionlab.support.progress import report_progress
from regionlab.tables.cells import category_key
from regionlab.tables.names import name_key
from regionlab.tables.numbers import is_number

# An empty cell is a source that is down. A cell that the model does not know, such as an outcome
# that was never seen, is read and paid for, and gives no evidence.
EMPTY, UNKNOWN = np.nan, np.inf


def column_of(table: Rows, source: str) -> str | None:
    if source in table.names:
        return source
    return next((name for name in table.names if name_key(name) == name_key(source)), None)


def absent_sources(model: Model, table: Rows) -> list[str]:
    """Sources without a column. In a long table, a source without lines is merely down."""
    return [s for s in model.sources if table.is_wide and column_of(table, s) is None]


def encode_rows(model: Model, table: Rows, rows: Ints) -> Floats:
    """[row, source]: an outcome's position or a number, or else `EMPTY` or `UNKNOWN`."""
    readings = np.full((len(rows), len(model.sources)), EMPTY)
    readings[:, list(model.selection(absent_sources(model, table)))] = UNKNOWN
    for group in model.groups:
        for member, source in enumerate(group.members):
            if (name := column_of(table, model.sources[source])) is None:
                continue
            report_progress(f"Reading {name}")
            outcomes = group.law.outcome_names(member) or ()
            measured = all(map(is_number, outcomes)) or bin_edges(outcomes) is not None
            with located(f"{'column' if table.is_wide else 'source'} {name!r}"):
                column = table.readings(name, rows, outcomes=outcomes, measured=measured)
            encoded = _encode(group.law, member, column, outcomes, table.recipe.keep_case)
            is_usable = np.abs(encoded) <= LARGEST_NUMBER
            readings[column.index, source] = np.where(is_usable, encoded, UNKNOWN)
    return readings


def _encode(
    law: Law, member: int, column: pd.Series, outcomes: Sequence[str], keep_case: bool
) -> Floats:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return law.encode(column.to_numpy(), member)
    spelt = {category_key(outcome, keep_case): outcome for outcome in outcomes}
    names = [spelt.get(category_key(name, keep_case), name) for name in column.cat.categories]
    return law.encode(np.array(names, dtype=object), member)[column.cat.codes.to_numpy()]
