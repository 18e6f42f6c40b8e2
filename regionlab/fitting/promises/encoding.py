"""A table's cells as a model's readings, in the form that `run_recorded` takes."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.rows import Rows
from regionlab.model.bins import bin_edges
from regionlab.model.cells import EMPTY, NO_EVIDENCE, ModelCells, SourceCells, with_new_raters
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.text import short_list
from regionlab.tables.columns import distinct_cells
from regionlab.tables.text import Measure, first_and_last

# The most new raters of one item that a test may read.
MOST_NEW_RATERS = 100


@dataclass(frozen=True, eq=False)
class Encoded:
    """Some rows of a table, read for a model.

    New raters are alike to a test. So it gets a few more sources, called places, which each row's
    new raters fill in turn.

    Attributes:
        readings: By [row, source or place], an outcome's position, a number, `EMPTY` or
            `NO_EVIDENCE`.
        new_raters: By [row, place], the name of the rater who fills it.
        columns: By source, its column. In a long table, a source without lines is merely down.
        absent: The sources that lack a column in a wide table. Their cells give no evidence.
        unused: By column, how many of its cells no source reads.
    """

    readings: Floats
    new_raters: np.ndarray
    columns: dict[str, str]
    absent: list[str]
    unused: Counter[str]


def with_places(model: Model, readings: Floats) -> Model:
    """The model with a source for each place that these readings have."""
    count = readings.shape[1] - len(model.sources)
    return with_new_raters(model, [f"(new rater {k + 1})" for k in range(count)])


def encode_rows(model: Model, table: Rows, rows: Ints) -> Encoded:
    cells = ModelCells(model, table.decimal)
    columns = {name: name for name in table.names if name in model.sources}
    for name in table.names:
        if source := cells.source_named(name):
            columns.setdefault(source, name)
    absent = [source for source in model.sources if table.is_wide and source not in columns]
    if len(absent) == len(model.sources):
        raise absent_columns(absent, table)
    unused, answers = Counter[str](), {}
    for name in sorted(set(table.names) - set(columns.values())):
        if not table.is_wide and cells.is_new_rater(name):
            answers[name] = _read(table, name, rows, cells.of_new_raters)
        elif not (table.is_wide and (cells.was_left_out(name) or name == table.recipe.unit)):
            unused[name] = int(table.raw(name, rows).count())
    given = pd.concat([pd.Series(dtype=float, index=np.arange(0)), *answers.values()])
    raters = np.repeat(np.array([*answers], dtype=object), [*map(len, answers.values())])
    places = _in_places(given.index.to_numpy(), given.to_numpy(), len(rows), EMPTY)
    new_raters = _in_places(given.index.to_numpy(), raters, len(rows), "")
    unused += Counter(raters) - Counter(new_raters[new_raters != ""])
    readings = np.full((len(rows), len(model.sources) + places.shape[1]), EMPTY)
    readings[:, len(model.sources) :] = places
    readings[:, list(model.selection(absent))] = NO_EVIDENCE
    for source, name in columns.items():
        column = _read(table, name, rows, cells.of(source))
        readings[column.index, model.source_index(source)] = column.to_numpy()
    return Encoded(readings, new_raters, columns, absent, +unused)


def measurements(model: Model, table: Rows, rows: Ints, encoded: Encoded) -> dict[str, Floats]:
    """By source, the numbers behind its readings, if it has any that could be binned anew."""
    found = {}
    for source, name in encoded.columns.items():
        outcomes = model.part(source).law.outcome_names()
        if outcomes is None:
            found[source] = encoded.readings[:, model.source_index(source)]
        elif bin_edges(outcomes) is not None:
            column = table.column(name, rows, measured=True)
            if column.cells.dtype.kind == "f":
                found[source] = column.within_limits().reindex(range(len(rows))).to_numpy()
    return found


def as_if_all_were_new(readings: Floats, raters: int, seed: int) -> Floats:
    """Every answer moves to a place, in random order, and the model's own `raters` give none."""
    rows, columns = np.nonzero(~np.isnan(readings))
    columns = columns[np.lexsort((np.random.default_rng(seed).random(len(rows)), rows))]
    places = _in_places(rows, readings[rows, columns], len(readings), EMPTY)
    return np.hstack([np.full((len(readings), raters), EMPTY), places])


def absent_columns(sources: list[str], table: Rows) -> InputError:
    return InputError(
        f"there is no column for {short_list(map(repr, sources))}, which the test reads. The "
        f"columns are {first_and_last(table.names)}. Rename one, or add it with empty cells."
    )


def _read(table: Rows, name: str, rows: Ints, source: SourceCells) -> pd.Series:
    """The readings of a column, indexed by position in `rows`."""
    report_progress(f"Reading {name}")
    raw = table.raw(name, rows)
    with table.located(name):
        if raw.dtype.kind in "iuf":
            readings = source.read_numbers(raw.to_numpy(float, na_value=np.nan))
        else:
            codes, distinct = distinct_cells(raw)
            digits = (Measure.of(cell).digits for cell in distinct if isinstance(cell, str))
            source = replace(source, spelling=source.spelling.as_shown_by(digits))
            readings = np.append(source.read_each(distinct), EMPTY)[codes]
        column = pd.Series(readings, raw.index, copy=False)
        return column if table.is_wide else table.one_per_row(column.dropna(), rows)


def _in_places(rows: Ints, answers: np.ndarray, count: int, empty: Any) -> np.ndarray:
    """By [row, place], each row's answers in their order. Any past the last place are dropped."""
    places = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    fits = places < MOST_NEW_RATERS
    table = np.full((count, places[fits].max(initial=-1) + 1), empty, dtype=answers.dtype)
    table[rows[fits], places[fits]] = answers[fits]
    return table
