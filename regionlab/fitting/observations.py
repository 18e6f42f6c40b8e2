"""Wide and long tables as one thing: labelled rows, and each source's readings by row."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting import cells
from regionlab.fitting.cells import Spelling, first_and_last
from regionlab.fitting.reading import Data, Table, read_table
from regionlab.model.model import MAX_HYPOTHESES
from regionlab.model.values import Ints
from regionlab.support.errors import InputError, TooLargeError, located

LONG_ROLES = ("item", "source", "reading")


@dataclass(frozen=True, eq=False)
class Observations:
    """`readings(name)` is a cleaned column without its missing cells, indexed by row from 0."""

    label: str
    hypotheses: tuple[str, ...]
    truths: Ints
    names: tuple[str, ...]
    readings: Callable[[str], pd.Series]
    # From a name as the user typed it to one of `names`.
    resolve: Callable[[Any], str]
    # A wide table's columns may be anything; a long one's sources are known to be sources.
    is_wide: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Request:
    """What the user said about reading the tables. `fit` describes each field."""

    label: Any
    classes: Sequence[Any]
    header: bool | None
    sheet: str | None
    spelling: Spelling
    repeats: str | None
    min_count: int


def file_name(data: Data) -> str | None:
    return None if isinstance(data, pd.DataFrame) else Path(data).name


@contextmanager
def located_in(data: Data) -> Iterator[None]:
    with located("the DataFrame" if isinstance(data, pd.DataFrame) else data):
        yield


def wide_observations(data: Data, request: Request) -> Observations:
    with located_in(data):
        table = _read(data, request.label, request)
        if request.label is None:
            raise InputError(
                f"name the column that holds each row's class with --label. {table.listing()}"
            )
        label = table.column(request.label)
        frame = table.frame
        labels = _clean(table, label)
        notes = []
        unlabelled = frame[labels.isna().to_numpy()].notna().any(axis=1).sum()
        if unlabelled:
            notes.append(f"Rows without a label are left out: {unlabelled:,}.")
        hypotheses, truths = _classes(label, labels, request)
    rows = np.flatnonzero(truths >= 0)

    def readings(name: str) -> pd.Series:
        column = frame[name].iloc[rows].reset_index(drop=True)
        return cells.clean(column, table.spelling).dropna()

    def resolve(name: Any) -> str:
        if table.column(name) == label:
            raise InputError(f"{label!r} is the label, so it is no source. Name another column.")
        return table.column(name)

    names = tuple(name for name in frame.columns if name != label)
    return Observations(
        label, hypotheses, truths[rows], names, readings, resolve, True, tuple(notes)
    )


def long_observations(
    data: Data, long: Sequence[Any], labels: Data | None, request: Request
) -> Observations:
    """One row per item that has a label and a reading."""
    if long and len(long) != len(LONG_ROLES):
        raise InputError("--long: name three columns: the item, the source and the reading.")
    with located_in(data):
        table = _read(data, long[0] if long else None, request, keep_text=True)
        item, source, reading = map(table.column, long or _long_columns(table))
        entries = pd.DataFrame(
            {
                "item": cells.identifiers(table.frame[item], keep_case=True),
                "source": cells.identifiers(
                    table.frame[source], keep_case=table.spelling.keep_case
                ),
                "reading": table.frame[reading].to_numpy(object),
            }
        ).dropna(subset=["item", "source"])
    with located_in(data if labels is None else labels):
        if labels is None:
            label, by_item = _labels_by_item(table, item, request.label)
        else:
            second = _read(labels, request.label, request, keep_text=True, sheet=None)
            label, by_item = _labels_by_item(second, item, request.label)
        by_item = by_item[by_item.index.isin(entries["item"])].sort_index()
        if by_item.empty:
            raise InputError(f"no item of column {item!r} has a label. Spell the items alike.")
        hypotheses, truths = _classes(label, by_item, request)
    unlabelled = entries["item"].nunique() - len(by_item)
    notes = (f"Items without a label are left out: {unlabelled:,}.",) if unlabelled else ()
    items = by_item.index[truths >= 0]
    entries = entries.assign(row=items.get_indexer(entries["item"])).query("row >= 0")
    by_source = entries.set_index("row").groupby("source")["reading"]
    names = tuple(by_source.size().index)

    def readings(name: str) -> pd.Series:
        column = cells.clean(by_source.get_group(name), table.spelling).dropna()
        return _one_per_item(column, items, request.repeats)

    def resolve(name: Any) -> str:
        return cells.find_name("source", name, names)

    return Observations(
        label, hypotheses, truths[truths >= 0], names, readings, resolve, False, notes
    )


def _read(data: Data, landmark: Any, request: Request, **options: Any) -> Table:
    options = {"header": request.header, "sheet": request.sheet} | options
    return read_table(data, landmark=landmark, spelling=request.spelling, **options)


def _clean(table: Table, name: str) -> pd.Series:
    with located(f"column {name!r}"):
        return cells.clean(table.frame[name], table.spelling)


def _long_columns(table: Table) -> Sequence[str]:
    names = list(table.frame.columns)
    if set(LONG_ROLES) <= set(map(cells.name_key, names)):
        return LONG_ROLES
    if names == ["column1", "column2", "column3"]:
        return names
    raise InputError(
        "say which columns hold the item, the source and the reading, "
        f"with --long ITEM,SOURCE,READING. {table.listing()}"
    )


def _labels_by_item(table: Table, item: str, label: Any) -> tuple[str, pd.Series]:
    names = list(table.frame.columns)
    if len(names) == 2:
        same = [name for name in names if cells.name_key(name) == cells.name_key(item)]
        if label is None:
            label = names[0] if same == names[1:] else names[1]
        item = names[1] if table.column(label) == names[0] else names[0]
    elif label is None:
        raise InputError(f"name the column of each item's class with --label. {table.listing()}")
    label = table.column(label)
    items = cells.identifiers(table.frame[table.column(item)], keep_case=True)
    pairs = pd.DataFrame({"item": items, "label": _clean(table, label).array})
    by_item = pairs.dropna().drop_duplicates().set_index("item")["label"]
    if not by_item.index.is_unique:
        first = by_item.index[by_item.index.duplicated()][0]
        given = [cells.tidy(value) for value in by_item[first]]
        raise InputError(f"item {first!r} has the labels {first_and_last(given)}. Keep one.")
    return label, by_item


def _one_per_item(column: pd.Series, items: pd.Index, repeats: str | None) -> pd.Series:
    single = column[~column.index.duplicated(keep=repeats or "first")].sort_index()
    if repeats is None and len(single) < len(column):
        differing = column.index[column.to_numpy() != single.loc[column.index].to_numpy()]
        if len(differing):
            raise InputError(
                f"it has different readings of item {items[differing[0]]!r}. Keep one with "
                "--repeats first or --repeats last, or give each pass its own source name."
            )
    return single


def _classes(label: str, labels: pd.Series, request: Request) -> tuple[tuple[str, ...], Ints]:
    """The hypotheses, and each row's position among them, or −1."""
    labels = cells.as_categories(labels)
    if request.classes:
        with located("--classes"):
            known = labels.cat.categories
            chosen = dict.fromkeys(cells.find_name("class", c, known) for c in request.classes)
        labels = labels.cat.set_categories(list(chosen))
    counts = labels.value_counts(sort=False)
    if len(counts) < 2:
        raise InputError(
            f"column {label!r} holds {'one class' if len(counts) else 'no labels'}. "
            "Give labelled rows of at least two classes."
        )
    if len(counts) > MAX_HYPOTHESES:
        raise TooLargeError(
            f"column {label!r} holds {len(counts):,} classes, past the limit of "
            f"{MAX_HYPOTHESES}. Check --label, or choose some with --classes."
        )
    if counts.min() < request.min_count:
        raise InputError(
            f"column {label!r}: the class {counts.idxmin()!r} has {counts.min()} row(s), and "
            f"each needs {request.min_count}. Mend its spelling, choose the classes with "
            "--classes, or lower --min-count."
        )
    return tuple(counts.index), labels.cat.codes.to_numpy(np.int64)
