"""What a fitted model remembers of its table, and a later table's cells as its readings."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.rows import Rows, read_rows
from regionlab.model.bins import bin_edges
from regionlab.model.cells import EMPTY, NO_EVIDENCE, ModelCells, SourceCells, with_new_raters
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.support.text import short_list
from regionlab.tables.columns import distinct_cells
from regionlab.tables.reading import Data, file_hash, located_in, require_table
from regionlab.tables.recipe import Layout, Recipe
from regionlab.tables.text import MISSING, Measure, first_and_last, tidy

# The keywords of `fit` that take a table.
ROLES = ("data", "labels")
# The most new raters of one item that a test may read.
MOST_NEW_RATERS = 100


def file_records(data: Data, labels: Data | None) -> dict[str, dict[str, str]]:
    """By role, for `estimate.files`. A path is relative, so it tells nothing of the machine."""
    return {
        role: {"path": _relative(table, Path()), "sha256": file_hash(table)}
        for role, table in zip(ROLES, (data, labels), strict=True)
        if table is not None and not isinstance(table, pd.DataFrame)
    }


def for_folder(model: Model, folder: Path) -> Model:
    """A newly fitted model, with its paths as seen from the folder where it is to be saved."""
    files = {
        role: entry | {"path": _relative(entry["path"], folder)}
        for role, entry in model.estimate["files"].items()
    }
    return model.replace(estimate=model.estimate | {"files": files})


def read_for_model(
    model: Model,
    data: Data,
    labels: Data | None,
    label: str | int | None,
    layout: Layout,
    *,
    usual_label: Any = None,
) -> Rows:
    """`label` and `layout` take the place of what the model records.

    So does `usual_label`, but the table need not have that column.
    """
    require_table("data", data)
    recipe = Recipe.from_json(model.estimate.get("reading", {}))
    # Another file may have been saved in another way.
    usual = recipe.layout if is_recorded_file(model, data) else Layout(recipe.layout.header)
    given = {key: value for key, value in asdict(layout).items() if value is not None}
    labels_by_rank = (label, usual_label, recipe.label, model.estimate.get("label"))
    recipe = replace(
        recipe,
        label=next((tidy(name) for name in labels_by_rank if name is not None), None),
        classes=model.hypotheses,
        layout=replace(usual, **given),
    )
    laws = ((group.law, k) for group in model.groups for k in range(len(group.members)))
    outcomes = [name for law, k in laws for name in law.outcome_names(k) or () if name in MISSING]
    table = read_rows(data, labels, recipe, model.sources, outcomes, needs_labels=label is not None)
    with located_in(data):
        _require_same_positions(model, table)
    with suppress(InputError):  # A later table need not have the column of units.
        return table.with_unit(recipe.unit)
    return table.with_unit(None)


def is_recorded_file(model: Model, data: Data) -> bool:
    """Whether this is, byte for byte, the table that the model was fitted to."""
    if isinstance(data, pd.DataFrame) or not Path(data).is_file():
        return False
    return bool(file_hash(data) == _entry(model, "data").get("sha256"))


def find_table(model: Model, role: str) -> Path | None:
    """The recorded file, checked against its hash. None if the model records none."""
    entry = _entry(model, role)
    if "path" not in entry:
        return None
    recorded = Path(str(entry["path"]))
    folders = [Path()] if model.origin is None else [model.origin.parent, Path()]
    places = [folder / name for folder in folders for name in (recorded, recorded.name)]
    found = [place for place in places if place.is_file()]
    for place in found:
        if file_hash(place) == entry.get("sha256"):
            return place
    if found:
        raise InputError(
            f"{found[0]} has changed since the model was fitted to it. Fit the model again, or "
            f"name the table with {option(role)} to use it as it is now."
        )
    raise InputError(
        f"the model was fitted to {recorded}, which is not there. Say where it is with "
        f"{option(role)}, or use {option('trust_laws', True)} if the laws are known to be right."
    )


def _require_same_positions(model: Model, table: Rows) -> None:
    """Without a header, one column more or less would shift the sources."""
    width = model.estimate.get("width")
    lacks_last_label = table.labels is None and model.estimate.get("label") == f"column{width}"
    if None in (width, table.width) or width == (table.width or 0) + lacks_last_label:
        return
    raise InputError(
        f"it has {table.width} columns and no header, but the model's table had {width}. Keep "
        "every column in its place, with ? for what is unknown."
    )


def _entry(model: Model, role: str) -> dict[str, Any]:
    files = model.estimate.get("files")
    entry = files.get(role) if isinstance(files, dict) else None
    return entry if isinstance(entry, dict) else {}


def _relative(path: Any, folder: Path) -> str:
    target, start = Path(path).resolve(), folder.resolve()
    # Windows has no relative path from one drive to another.
    return Path(
        os.path.relpath(target, start) if target.anchor == start.anchor else target
    ).as_posix()


class Encoded:
    """Some rows of a table, read for a model.

    New raters are alike to a test. So it gets a few more sources, called places, which each row's
    new raters fill in turn.

    Attributes:
        readings: By [row, source or place], an outcome's position, a number, `EMPTY` or
            `NO_EVIDENCE`.
        new_raters: By [row, place], the name of the rater who fills it.
        placed: By new rater, how many answers have a place.
        columns: By source, its column. In a long table, a source without lines is merely down.
        absent: The sources that lack a column in a wide table. Their cells give no evidence.
        unused: By column, how many of its cells no source reads.
    """

    def __init__(self, model: Model, table: Rows, rows: Ints) -> None:
        self.model, self._table, self._rows = model, table, rows
        cells, count = ModelCells(model, table.decimal), len(model.sources)
        self.columns = columns = {name: name for name in table.names if name in model.sources}
        for name in table.names:
            if source := cells.source_named(name):
                columns.setdefault(source, name)
        self.absent = [name for name in model.sources if table.is_wide and name not in columns]
        if len(self.absent) == count:
            self.require_columns(model.sources)
        unused, answers = Counter[str](), {}
        for name in sorted(set(table.names) - set(columns.values())):
            if not table.is_wide and cells.is_new_rater(name):
                answers[name] = self._read(name, cells.of_new_raters)
            elif not (table.is_wide and (cells.was_left_out(name) or name == table.recipe.unit)):
                unused[name] = int(table.raw(name, rows).count())
        given = pd.concat([pd.Series(dtype=float, index=np.arange(0)), *answers.values()])
        raters = np.repeat(np.array([*answers], dtype=object), [*map(len, answers.values())])
        places = _in_places(given.index.to_numpy(), given.to_numpy(), len(rows), EMPTY)
        self.new_raters = _in_places(given.index.to_numpy(), raters, len(rows), "")
        self.placed = Counter[str](self.new_raters[self.new_raters != ""])
        self.unused = unused + (Counter(raters) - self.placed)
        self.readings = np.full((len(rows), count + places.shape[1]), EMPTY)
        self.readings[:, count:] = places
        self.readings[:, list(model.selection(self.absent))] = NO_EVIDENCE
        for source, name in columns.items():
            column = self._read(name, cells.of(source))
            self.readings[column.index, model.source_index(source)] = column.to_numpy()

    def require_columns(self, sources: Collection[str]) -> None:
        if needed := [repr(name) for name in self.absent if name in sources]:
            raise InputError(
                f"there is no column for {short_list(needed)}, which the test reads. The columns "
                f"are {first_and_last(self._table.names)}. Rename one, or add it with empty cells."
            )

    def measurements(self) -> dict[str, Floats]:
        """By source, the numbers behind its readings, if it has any that could be binned anew."""
        found, positions = {}, range(len(self._rows))
        for source, name in self.columns.items():
            outcomes = self.model.part(source).law.outcome_names()
            if outcomes is None:
                found[source] = self.readings[:, self.model.source_index(source)]
            elif bin_edges(outcomes) is not None:
                column = self._table.column(name, self._rows, measured=True)
                if column.cells.dtype.kind == "f":
                    found[source] = column.within_limits().reindex(positions).to_numpy()
        return found

    def _read(self, name: str, source: SourceCells) -> pd.Series:
        """The readings of a column, indexed by position in the rows."""
        report_progress(f"Reading {name}")
        table, raw = self._table, self._table.raw(name, self._rows)
        with table.located(name):
            if raw.dtype.kind in "iuf":
                readings = source.read_numbers(raw.to_numpy(float, na_value=np.nan))
            else:
                codes, distinct = distinct_cells(raw)
                digits = (Measure.of(cell).digits for cell in distinct if isinstance(cell, str))
                source = replace(source, spelling=source.spelling.as_shown_by(digits))
                readings = np.append(source.read_each(distinct), EMPTY)[codes]
            column = pd.Series(readings, raw.index, copy=False)
            return column if table.is_wide else table.one_per_row(column.dropna(), self._rows)


def with_places(model: Model, readings: Floats) -> Model:
    """The model with a source for each place that these readings have."""
    count = readings.shape[1] - len(model.sources)
    return with_new_raters(model, [f"(new rater {k + 1})" for k in range(count)])


def as_if_all_were_new(readings: Floats, raters: int, seed: int) -> Floats:
    """Every answer moves to a place, in random order, and the model's own `raters` give none."""
    rows, columns = np.nonzero(~np.isnan(readings))
    columns = columns[np.lexsort((np.random.default_rng(seed).random(len(rows)), rows))]
    places = _in_places(rows, readings[rows, columns], len(readings), EMPTY)
    return np.hstack([np.full((len(readings), raters), EMPTY), places])


def _in_places(rows: Ints, answers: np.ndarray, count: int, empty: Any) -> np.ndarray:
    """By [row, place], each row's answers in their order. Any past the last place are dropped."""
    places = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    fits = places < MOST_NEW_RATERS
    table = np.full((count, places[fits].max(initial=-1) + 1), empty, dtype=answers.dtype)
    table[rows[fits], places[fits]] = answers[fits]
    return table
