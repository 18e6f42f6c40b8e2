"""Wide and long tables as one thing: rows, each with its cells and perhaps a label.

A wide table has a column for each source. A long one has a line for each reading, and its
items become the rows.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from regionlab.model.values import Bools, Ints
from regionlab.support.errors import InputError, located
from regionlab.support.spelling import option, spelt
from regionlab.tables.columns import Column, as_categories, clean, doubtful_words, identifiers
from regionlab.tables.reading import Data, located_in, read_table
from regionlab.tables.recipe import Recipe, code_option, option_name
from regionlab.tables.table import Table
from regionlab.tables.text import Spelling, find_name, first_and_last, name_key, tidy

# A word such as "null" is a class if it is this common, and else a stray mark of an empty cell.
FEWEST_ROWS_OF_A_WORD = 5
LONG_ROLES = ("item", "source", "reading")
LABEL_NAMES = ("label", "class", "truth", "gold")


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """Every row of a table, labelled or not.

    Attributes:
        recipe: How it was read, with each column under its own name.
        ids: Each row's number in the file, or its item's name in a long table.
        names: The columns that may be sources.
        cells: A source's cells as they were read, indexed by row from 0.
        resolve: From a name as the user typed it to one of `names`.
        labels: Categories by row, or None if the table has no labels.
        case_names: By row, the cell of the column that names its case, if there is one.
        is_blank: By row, whether it has no cell at all.
        width: How many columns a wide table without a header has, and else None.
    """

    recipe: Recipe
    ids: pd.Index
    names: tuple[str, ...]
    cells: Callable[[str], pd.Series]
    resolve: Callable[[Any], str]
    labels: pd.Series | None
    decimal: str | None
    notes: tuple[str, ...]
    is_blank: Bools
    case_names: np.ndarray | None = None
    width: int | None = None

    @property
    def is_wide(self) -> bool:
        return not self.recipe.long

    def raw(self, name: str, chosen: Ints) -> pd.Series:
        """The cells of some rows, indexed by position in `chosen`. A long table may repeat one."""
        cells = self.cells(name)
        if self.is_wide:
            return pd.Series(cells.array[chosen], dtype=cells.dtype, copy=False)
        positions = np.full(len(self.ids), -1)
        positions[chosen] = np.arange(len(chosen))
        cells = cells.set_axis(positions[cells.index])
        return cells[cells.index >= 0]

    def column(self, name: str, chosen: Ints, *, measured: bool | None = None) -> Column:
        """`raw`, cleaned and without its empty cells. `measured` is as for `clean`."""
        spelling = self.recipe.spelling(name, self.decimal)
        column = clean(self.raw(name, chosen), spelling, measured=measured)
        return column._replace(cells=self.one_per_row(column.cells.dropna(), chosen))

    def one_per_row(self, cells: pd.Series, chosen: Ints) -> pd.Series:
        """A long table may hold a source's reading of an item more than once."""
        if self.is_wide:
            return cells
        single = cells[~cells.index.duplicated(keep=self.recipe.repeats or "first")].sort_index()
        if self.recipe.repeats is None and len(single) < len(cells):
            differing = cells.index[cells.to_numpy() != single.loc[cells.index].to_numpy()]
            if len(differing):
                raise InputError(
                    f"it has different readings of item {self.ids[chosen[differing[0]]]!r}. Keep "
                    f"one with {option('repeats', 'first')} or {option('repeats', 'last')}, or "
                    "give each pass its own source name."
                )
        return single

    def with_unit(self, unit: str | int | None) -> "Rows":
        """With what the user says that a unit is."""
        recipe = replace(self.recipe, unit=None if unit is None else tidy(unit))
        if recipe.unit is None or recipe.rows_in_a_unit is not None:
            return replace(self, recipe=recipe)
        with located(option_name("unit")):
            if not self.is_wide:
                raise InputError('a long table has no column of units. Give a count, as "50 rows".')
            name = self.resolve(recipe.unit)
        return replace(self, recipe=replace(recipe, unit=name))

    def located(self, name: str) -> AbstractContextManager[None]:
        return located(f"{'column' if self.is_wide else 'source'} {name!r}")


def read_rows(
    data: Data,
    labels: Data | None,
    recipe: Recipe,
    sources: Sequence[str] = (),
    outcomes: Sequence[str] = (),
    *,
    needs_labels: bool = True,
) -> Rows:
    """With `sources`, the table is read for a model that has them, and these `outcomes`."""
    words = (*recipe.words, *outcomes)
    if labels is None and not recipe.long:
        return _wide_rows(data, recipe, sources, words, needs_labels)
    if recipe.has_runs:
        raise InputError(
            f"in a long table each item is a case, so {option('case')} and "
            f"{option('stream', True)} do not apply. Leave them out, or make the table wide."
        )
    return _long_rows(data, labels, recipe, sources, words, needs_labels)


def _wide_rows(
    data: Data, recipe: Recipe, sources: Sequence[str], words: Sequence[str], needs_labels: bool
) -> Rows:
    landmarks = [name for name in (recipe.label, *sources) if name is not None]
    table = read_table(data, landmarks, recipe.layout, literal=words)
    frame = table.frame.reset_index(drop=True)
    with located_in(data):
        if needs_labels and recipe.label is None:
            raise InputError(
                f"name the column that holds each row's class with {option('label')}. "
                + table.listing()
            )
        label = _label_column(table, recipe.label, is_needed=needs_labels)
        with located(option_name("case")):
            case = None if recipe.case is None else table.column(recipe.case)
        if case is not None and case == label:
            raise InputError(
                f"{case!r} cannot be the label and the case. For stretches of one label, use "
                f"{option('stream', True)}."
            )
        recipe = _with_own_names(replace(recipe, label=label, case=case), table.column, sources)
        labels, notes = None, list[str]()
        if label is not None:
            labels, notes = _read_labels(frame[label], label, recipe, table.decimal)

    def resolve(name: Any) -> str:
        for role, column in (("label", label), ("case", case)):
            if table.column(name) == column:
                raise InputError(
                    f"{column!r} is the {role}, so it is no source. Name another column."
                )
        return table.column(name)

    return Rows(
        recipe=recipe,
        ids=table.frame.index.rename("row"),
        names=tuple(name for name in table.names if name not in (label, case)),
        cells=frame.__getitem__,
        resolve=resolve,
        labels=labels,
        decimal=table.decimal,
        notes=tuple(notes),
        is_blank=frame.isna().all(axis=1).to_numpy(),
        case_names=None if case is None else identifiers(frame[case]),
        width=None if table.has_header else frame.shape[1],
    )


def _long_rows(
    data: Data,
    labels: Data | None,
    recipe: Recipe,
    sources: Sequence[str],
    words: Sequence[str],
    needs_labels: bool,
) -> Rows:
    if recipe.long and len(recipe.long) != len(LONG_ROLES):
        raise InputError(
            f"{option('long')} takes three columns: the item, the source and the reading."
        )
    table = read_table(data, recipe.long[:1], recipe.layout, literal=words, as_text=True)
    # A model of a long table also serves one that has a column for each source.
    if labels is None and table.has_header and table.has_any(sources):
        return _wide_rows(data, replace(recipe, long=()), sources, words, needs_labels)
    with located_in(data):
        item, source, reading = map(table.column, recipe.long or _long_columns(table))
        columns = {
            "item": identifiers(table.frame[item]),
            "source": identifiers(table.frame[source], keep_case=recipe.keep_case),
            "reading": table.frame[reading].to_numpy(object),
        }
    entries = pd.DataFrame(columns).dropna(how="all")
    is_placed = entries["item"].notna() & entries["source"].notna()
    notes, entries = [], entries[is_placed]
    if strays := (~is_placed).sum():
        notes.append(f"Lines without an item or a source are left out: {strays:,}.")
    entries.index, items = pd.factorize(entries["item"])
    by_source = entries.groupby("source")["reading"]
    names = tuple(by_source.size().index)

    label_table = table
    if labels is not None:
        landmarks = [recipe.label] if recipe.label else []
        layout = replace(recipe.layout, sheet=None, separator=None)
        label_table = read_table(labels, landmarks, layout, literal=words, as_text=True)
    with located_in(data if labels is None else labels):
        is_needed = needs_labels or labels is not None
        label_item = item if labels is None else _item_column(label_table, item, items)
        taken = (label_item,) if labels is not None else (item, source, reading)
        label = _label_of_items(label_table, taken, recipe.label, is_needed)

        def own_name(name: Any) -> str:
            is_label = label is not None and name_key(name) == name_key(label)
            return str(label) if is_label else find_name("source", name, names)

        recipe = replace(recipe, label=label, long=(item, source, reading))
        recipe = _with_own_names(recipe, own_name, sources)
        by_row = None
        if label is not None:
            by_item, doubts = _labels_by_item(label_table, label_item, label, recipe)
            notes += doubts
            by_row = by_item.reindex(items).reset_index(drop=True)
            if is_needed and by_row.isna().all():
                raise InputError(f"no item of column {item!r} has a label. Spell the items alike.")
    return Rows(
        recipe=recipe,
        ids=pd.Index(items, name=item),
        names=names,
        cells=by_source.get_group,
        resolve=lambda name: find_name("source", name, names),
        labels=by_row,
        decimal=table.decimal,
        notes=tuple(notes),
        is_blank=np.zeros(len(items), dtype=bool),
    )


def _label_column(table: Table, label: str | None, *, is_needed: bool) -> str | None:
    return table.column(label) if is_needed or (label and table.has_any([label])) else None


def _with_own_names(
    recipe: Recipe, own_name: Callable[[Any], str], sources: Sequence[str]
) -> Recipe:
    """A later table, which is read for `sources`, may spell a column otherwise or lack it."""
    by_column: dict[str, tuple[str, ...]] = {}
    for name, codes in recipe.missing_by_column.items():
        with suppress(InputError) if sources else located(option_name("missing")):
            by_column[own_name(name)] = (*by_column.get(own_name(name), ()), *codes)
    return replace(recipe, missing_by_column=by_column)


def _long_columns(table: Table) -> Sequence[str]:
    if set(LONG_ROLES) <= set(map(name_key, table.names)):
        return LONG_ROLES
    if len(table.names) == len(LONG_ROLES) and not table.has_header:
        return table.names
    how = spelt(python="long=[ITEM, SOURCE, READING]", flag="--long ITEM,SOURCE,READING")
    raise InputError(
        f"say which columns hold the item, the source and the reading, with {how}. "
        + table.listing()
    )


def _item_column(labels: Table, name: str, items: np.ndarray) -> str:
    """In a table of labels: the column of the items' name, or else the one that has most items."""
    if labels.has_header and labels.has_any([name]):
        return labels.column(name)
    return max(
        labels.names, key=lambda column: len({*items} & {*identifiers(labels.frame[column])})
    )


def _label_of_items(
    table: Table, taken: Sequence[str], label: str | None, is_needed: bool
) -> str | None:
    """Unless it is named, it is the only column beside the items, or the one of a usual name."""
    others = [name for name in table.names if name not in taken]
    usual = others if len(table.names) == 2 else [n for n in others if name_key(n) in LABEL_NAMES]
    if label is None and len(usual) == 1:
        return usual[0]
    if label is None and is_needed:
        raise InputError(
            f"name the column of each item's class with {option('label')}, or a table of them "
            f"with {option('labels')}. {table.listing()}"
        )
    return _label_column(table, label, is_needed=is_needed)


def _labels_by_item(
    table: Table, item: str, label: str, recipe: Recipe
) -> tuple[pd.Series, list[str]]:
    labels, notes = _read_labels(table.frame[label], label, recipe, table.decimal)
    pairs = pd.DataFrame({"item": identifiers(table.frame[item]), "label": labels.array})
    by_item = pairs.dropna().drop_duplicates().set_index("item")["label"]
    if not by_item.index.is_unique:
        first = by_item.index[by_item.index.duplicated()][0]
        given = [*map(tidy, by_item[first])]
        raise InputError(f"item {first!r} has the labels {first_and_last(given)}. Keep one.")
    return by_item, notes


def _read_labels(
    column: pd.Series, name: str, recipe: Recipe, decimal: str | None
) -> tuple[pd.Series, list[str]]:
    """The labels as categories, and a note for each doubt."""
    own_codes = recipe.missing_by_column.get(name, ())
    spelling = Spelling(decimal, own_codes, recipe.words, recipe.keep_case)
    notes = []
    with located(f"column {name!r}"):
        plain = clean(column, spelling, measured=False).cells
        if isinstance(plain.dtype, pd.CategoricalDtype):
            for word, count in doubtful_words(column).items():
                if count >= FEWEST_ROWS_OF_A_WORD and word not in (*own_codes, *recipe.missing):
                    spelling = replace(spelling, literal=(*spelling.literal, word))
                    notes.append(
                        f"{word!r} is taken for a class. If it means no label, "
                        f"add {code_option(name, word)}."
                    )
        # Classes are often numbered from 0 or 1, and a code for empty cells must not erase one.
        numbered = {str(k) for k in range(plain.nunique() + 1)} & {*map(tidy, plain.unique())}
        for code in recipe.missing:
            if code in numbered or code in recipe.classes:
                notes.append(
                    f"{code} stays a class, and counts as empty in every other column. To choose "
                    f"the columns, write {code_option('COLUMN', code)}."
                )
            else:
                spelling = replace(spelling, missing=(*spelling.missing, code))
        return as_categories(clean(column, spelling, measured=False).cells), notes
