"""Which cases are not independent of each other, and so are held out together and counted as one.

Unless the user says what a unit is, four signs are tried in turn. Each after the first looks at one
case of each unit so far, so that no likeness is counted twice.

1. The cases share a value in a column that is named as an identifier.
2. They are copies of each other, or nearly so.
3. They share a value in another column, which behaves as an identifier.
4. They follow one another closely, in the table or by a column of dates.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting import likeness
from regionlab.fitting.cases import Cases
from regionlab.fitting.decisions import Naming, are_dates, naming_of
from regionlab.fitting.rows import Rows
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.support.text import short_list
from regionlab.tables.columns import FEW_VALUES

# A larger table is searched only if this many evenly spaced stretches of it show some sign.
SCREENED_STRETCHES, STRETCH_ROWS = 25, 1000
MOST_COMPARED_SOURCES = 64


@dataclass(frozen=True, eq=False)
class Units:
    """Groups of cases that are taken to be independent of each other.

    Attributes:
        of_case: By case, the number of its unit.
        columns: Cases that share a value in one of these are in one unit.
        copies: Whether cases with nearly the same cells are.
        block: If over 1, about this many consecutive cases are. Units are then numbered in order.
        is_stated: Whether the user said so.
    """

    of_case: Ints
    columns: tuple[str, ...] = ()
    copies: bool = False
    block: int = 1
    is_stated: bool = False

    @property
    def count(self) -> int:
        return int(self.of_case.max()) + 1

    @property
    def are_grouped(self) -> bool:
        return self.count < len(self.of_case)

    @property
    def firsts(self) -> Ints:
        """The first case of each unit, in the table's order."""
        return np.sort(np.unique(self.of_case, return_index=True)[1])

    def sizes(self, truths: Ints) -> Ints:
        """By case, how many cases of its unit have its truth."""
        if not self.are_grouped:
            return np.ones(len(truths), dtype=np.int64)
        pairs = pd.factorize(self.of_case * (truths.max() + 2) + truths)[0]
        return np.bincount(pairs)[pairs]

    def counts(self, truths: Ints) -> Ints:
        """By truth, how many units have a case of it."""
        return np.bincount(truths, 1 / self.sizes(truths)).round().astype(np.int64)

    def worth(self, weights: np.ndarray) -> int:
        """How many independent cases those of positive weight count as, in a weighted mean.

        All cases of a unit may go wrong together. So equal units count as one case each, and
        unequal ones as fewer. This is Kish's effective size.
        """
        weights = weights.astype(float)
        totals = np.bincount(self.of_case, weights)
        share = weights @ weights / (totals @ totals) if totals.any() else 0
        return int(np.count_nonzero(weights) * share + 0.5)

    @property
    def signs(self) -> str:
        """What the cases of a unit do, as in "share their patient_id"."""
        signs = [f"share their {short_list(self.columns)}"] if self.columns else []
        signs += ["are near copies of each other"] * self.copies
        signs += [f"follow one another (about {self.block:,} at a time)"] * (self.block > 1)
        return " or ".join(signs)

    @property
    def notes(self) -> list[str]:
        if not self.are_grouped:
            return []
        cases, worth = len(self.of_case), self.worth(np.ones(len(self.of_case)))
        uneven = f", which are of unequal size and so worth {worth:,}" * (worth < self.count)
        remedy = f" If each is independent, add {option('unit', 'row')}." * (not self.is_stated)
        return [
            f"Cases that {self.signs} are held out together and count as one. The {cases:,} cases "
            f"make {self.count:,} such unit{'s' * (self.count > 1)}{uneven}.{remedy}"
        ]

    def to_json(self) -> dict[str, Any]:
        columns = list(self.columns)
        return {"count": self.count, "columns": columns, "copies": self.copies, "block": self.block}

    def joining(self, cases: Ints, groups: Ints, **signs: Any) -> "Units":
        """With the units of these cases joined wherever their `groups` are equal."""
        from scipy.sparse import coo_array, csgraph

        size = self.count + int(groups.max(initial=0)) + 1
        links = (np.ones(len(cases)), (self.of_case[cases], self.count + groups))
        _, joined = csgraph.connected_components(coo_array(links, (size, size)), directed=False)
        return replace(self, of_case=pd.factorize(joined[self.of_case])[0], **signs)


def find_units(table: Rows, cases: Cases, sources: Sequence[str]) -> Units:
    """`sources` are the table's columns that the model reads."""
    rows, truths = cases.rows[cases.first], cases.truths
    separate, stated = Units(np.arange(len(rows))), table.recipe.unit
    if (block := table.recipe.rows_in_a_unit) is not None:
        return Units(rows.argsort().argsort() // block, block=block, is_stated=True)
    if stated is not None:
        return _sharing(replace(separate, is_stated=True), stated, _codes(table, stated, rows))
    if not table.is_wide:
        return separate
    report_progress("Looking for cases that belong together")
    if len(rows) > SCREENED_STRETCHES * STRETCH_ROWS:
        starts = np.linspace(0, len(rows) - STRETCH_ROWS, SCREENED_STRETCHES).astype(int)
        some = (starts[:, None] + np.arange(STRETCH_ROWS)).ravel()
        if not _search(table, rows[some], truths[some], sources).are_grouped:
            return separate
    return _search(table, rows, truths, sources)


def _search(table: Rows, rows: Ints, truths: Ints, sources: Sequence[str]) -> Units:
    units, truths = Units(np.arange(len(rows))), pd.factorize(truths)[0]
    # A clock among the sources would pass for a column that the table was sorted by.
    compared = [name for name in sources if naming_of(name) is not Naming.TIME]
    compared = compared[:: 1 + len(compared) // (MOST_COMPARED_SOURCES + 1)]
    scores: np.ndarray = np.zeros((len(rows), len(compared)), dtype=np.float32, order="F")
    for column, name in zip(scores.T, compared, strict=True):
        column[:] = likeness.normal_scores(_codes(table, name, rows).reindex(range(len(rows))))
    # A name tells nothing of a source, such as a reaction "time" or a body-mass "index".
    named = {n for n in table.names if naming_of(n) is not Naming.OTHER and n not in sources}
    candidates = dict(_repeating_columns(table, rows, named))
    for name in [name for name in candidates if name in named]:
        if naming_of(name) is Naming.IDENTIFIER and candidates[name].nunique() > FEW_VALUES:
            units = _sharing(units, name, candidates.pop(name))
    # Whoever gathers rows into cases has said what follows closely.
    are_single_rows = not table.recipe.has_runs
    firsts = units.firsts
    if are_single_rows and (groups := likeness.copies(scores[firsts], truths[firsts])) is not None:
        units = units.joining(firsts, groups, copies=True)
    firsts, residuals = units.firsts, likeness.within_classes(scores, truths)
    for name in sorted(candidates, key=lambda name: -candidates[name].nunique()):
        column = candidates[name][candidates[name].index.isin(firsts)]
        others = residuals[column.index][:, [each != name for each in compared]]
        is_suspect = name in named or are_dates(column)
        if likeness.identifies(column, others, truths[column.index], is_suspect=is_suspect):
            units = _sharing(units, name, candidates[name])
            firsts = units.firsts
    for order in _orders_in_time(table, rows, named) if are_single_rows else ():
        units = _in_blocks(units, order, scores, truths)
    return units


def _in_blocks(units: Units, order: Ints, scores: Floats, truths: Ints) -> Units:
    """This repeats, since a slow drift may show only once a quick one is out of the way."""
    while True:
        firsts = order[np.sort(np.unique(units.of_case[order], return_index=True)[1])]
        length = likeness.reach(scores[firsts], truths[firsts])
        if length == 1:
            return units
        block_of_unit = np.empty(units.count, dtype=np.int64)
        block_of_unit[units.of_case[firsts]] = _blocks(truths[firsts], length)
        size = max(round(len(order) / (block_of_unit.max() + 1)), 2)
        units = replace(units, of_case=block_of_unit[units.of_case], block=size)


def _blocks(truths: Ints, length: int) -> Ints:
    """By position, its block. If stretches of one class are not much shorter, each begins one."""
    starts = np.flatnonzero(np.diff(truths, prepend=-1))
    if len(truths) / len(starts) < max(length / 3, 2):
        starts = starts[:1]
    sizes = np.diff(starts, append=len(truths))
    counts = np.maximum((sizes / length).round().astype(int), 1)
    stretch = np.repeat(np.arange(len(starts)), sizes)
    within = (np.arange(len(truths)) - starts[stretch]) * counts[stretch] // sizes[stretch]
    return np.asarray((counts.cumsum() - counts)[stretch] + within)


def _sharing(units: Units, name: str, column: pd.Series) -> Units:
    cases, values = column.index.to_numpy(), pd.factorize(column)[0]
    return units.joining(cases, values, columns=(*units.columns, name))


def _cells(table: Rows, name: str, rows: Ints) -> pd.Series:
    """Cleaned, and indexed by position in `rows`. Long whole numbers keep all their digits."""
    with suppress(InputError):  # A column that is no source may hold anything.
        cells, raw = table.column(name, rows).cells, table.cells(name)
        is_exact = raw.dtype.kind in "iu"
        return raw.iloc[rows[cells.index]].set_axis(cells.index) if is_exact else cells
    return pd.Series(dtype=float)


def _codes(table: Rows, name: str, rows: Ints) -> pd.Series:
    cells = _cells(table, name, rows)
    return cells.cat.codes if isinstance(cells.dtype, pd.CategoricalDtype) else cells


def _repeating_columns(table: Rows, rows: Ints, named: set[str]) -> Iterator[tuple[str, pd.Series]]:
    """Words or whole numbers that repeat, and are many, or dates, or `named` tellingly."""
    for name in table.names:
        raw = table.cells(name)
        numbers = raw.to_numpy(float)[rows] if raw.dtype.kind == "f" else np.zeros(0)
        if name in named or not (numbers > np.floor(numbers)).any():
            column = _cells(table, name, rows)
            distinct = column.nunique()
            is_telling = name in named or distinct > FEW_VALUES or are_dates(column)
            if 1 < distinct < len(column) and is_telling:
                yield name, column


def _orders_in_time(table: Rows, rows: Ints, named: set[str]) -> Iterator[Ints]:
    """The table's own order, and that of any column that dates or numbers its rows otherwise."""
    yield np.arange(len(rows))
    for name in table.names:
        is_text = table.cells(name).dtype.kind not in "iufb"
        if is_text and are_dates(_cells(table, name, rows[:STRETCH_ROWS])):
            dates = _cells(table, name, rows).astype(str)
            times = pd.to_datetime(dates, errors="coerce", format="mixed", utc=True).dropna()
        elif name in named:
            times = _codes(table, name, rows)
        else:
            continue
        if times.nunique() > FEW_VALUES and not times.is_monotonic_increasing:
            yield times.reindex(range(len(rows))).sort_values(kind="stable").index.to_numpy()
