"""What a fitted model remembers of its table, and reading a later table in the same way."""

import os
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from regionlab.fitting.rows import Rows, read_rows
from regionlab.model.model import Model
from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.reading import Data, file_hash, located_in, require_table
from regionlab.tables.recipe import Layout, Recipe
from regionlab.tables.text import MISSING, tidy

# The keywords of `fit` that take a table.
ROLES = ("data", "labels")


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
    table = read_rows(
        data,
        labels,
        recipe,
        sources=model.sources,
        outcomes=outcomes,
        needs_labels=label is not None,
    )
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
