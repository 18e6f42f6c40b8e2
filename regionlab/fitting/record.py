"""What a fitted model remembers of its table: where it is, its hash and how it was read."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from regionlab.fitting.recipe import Recipe
from regionlab.model.model import Model
from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.reading import Data, file_hash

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


def recipe_of(model: Model) -> Recipe:
    """A model that was not fitted, or was fitted by version 0.1, has the default recipe."""
    recipe = Recipe.from_json(model.estimate.get("reading", {}))
    label = recipe.label or model.estimate.get("label")
    return replace(recipe, label=label and str(label), classes=model.hypotheses)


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
