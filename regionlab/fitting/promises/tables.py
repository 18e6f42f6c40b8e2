"""Reading a table for a model that exists: in the way that its own table was read."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from regionlab.fitting.classes import NO_LABEL, match_classes
from regionlab.fitting.promises.encoding import absent_sources
from regionlab.fitting.record import find_table, is_recorded_file, recipe_of
from regionlab.fitting.result import Fit
from regionlab.fitting.rows import Rows, read_rows
from regionlab.model.model import Model
from regionlab.model.values import Ints
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.support.text import short_list
from regionlab.tables.names import first_and_last, tidy
from regionlab.tables.reading import Data, located_in, require_table
from regionlab.tables.table import Layout


def labelled_table(
    model: Model | Fit, data: Data | None, label: Any, labels: Data | None, layout: Layout
) -> Rows:
    """The cases for a design: the given table, or else the fit's, or the one that is recorded."""
    report_progress("Reading the table")
    if isinstance(model, Fit):
        if data is None:
            return model._sample.data.table
        model = model.model
    data = find_table(model, "data") if data is None else data
    if data is None:
        raise InputError(
            "a promise about new cases needs labelled ones, and this model does not say where its "
            f"table is. Give it with {option('data')}, or use {option('trust_laws', True)} if the "
            "laws are known to be right."
        )
    labels = find_table(model, "labels") if labels is None else labels
    return read_for_model(model, data, labels, label, layout)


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
    recipe = recipe_of(model)
    # Another file may have been saved in another way.
    usual = recipe.layout if is_recorded_file(model, data) else Layout(recipe.layout.header)
    given = {key: value for key, value in asdict(layout).items() if value is not None}
    recipe = replace(recipe, layout=replace(usual, **given))
    if (name := usual_label if label is None else label) is not None:
        recipe = replace(recipe, label=tidy(name))
    table = read_rows(data, labels, recipe, sources=model.sources, needs_labels=label is not None)
    with located_in(data):
        _require_same_positions(model, table)
        if set(absent_sources(model, table)) == set(model.sources):
            raise absent_columns(list(model.sources), table)
    return table


def truths_by_row(model: Model, table: Rows) -> Ints:
    if table.labels is None:
        return np.full(len(table.ids), NO_LABEL)
    return match_classes(table.labels, table.recipe, model.hypotheses)


def absent_columns(sources: list[str], table: Rows) -> InputError:
    return InputError(
        f"there is no column for {short_list(map(repr, sources))}, which the test reads. The "
        f"columns are {first_and_last(table.names)}. Rename one, or add it with empty cells."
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
