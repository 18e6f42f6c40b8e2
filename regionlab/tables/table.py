"""A table that has been read, and where it lies in a file: under a header, and above any totals.

A landmark is a column's name that the user gave. The row that holds one is the header.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import accumulate, islice
from typing import Any

import pandas as pd

from regionlab.support.errors import InputError
from regionlab.support.spelling import option, spelt
from regionlab.tables.text import MISSING, find_name, first_and_last, is_number, name_key, tidy

Grid = list[list[str]]

# The layout is decided from this many rows, or from fewer of a very wide table.
LEADING_ROWS, LEADING_CELLS, FEWEST_LEADING_ROWS = 300, 30_000, 15
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
# A row of totals is looked for this far from the end.
CLOSING_ROWS = 20
NO_TABLE = "there is no table here. Give a label column and one column per source."


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as they were read, under distinct names.

    Attributes:
        frame: The cells. Its index is each row's number in the file, from 1.
        decimal: The decimal mark of cells that are still text, if it is known.
    """

    frame: pd.DataFrame = field(repr=False)
    decimal: str | None

    @staticmethod
    def named(frame: pd.DataFrame, names: Sequence[str], decimal: str | None) -> "Table":
        """A column without a name is called after its position."""
        if not names:
            raise InputError(NO_TABLE)
        given = [name or f"column{position}" for position, name in enumerate(names, 1)]
        if len(set(given)) < len(given):
            repeated = Counter(given).most_common(1)[0][0]
            raise InputError(f"two columns are named {repeated!r}. Rename or remove one.")
        return Table(frame.set_axis(given, axis=1), decimal)

    @property
    def names(self) -> list[str]:
        """The columns that have a name or a cell. The others only hold their position."""
        return [
            name
            for position, name in enumerate(self.frame.columns, 1)
            if name != f"column{position}" or self.frame[name].notna().any()
        ]

    @property
    def has_header(self) -> bool:
        return any(name != f"column{k}" for k, name in enumerate(self.frame.columns, 1))

    def has_any(self, names: Iterable[Any]) -> bool:
        return not {*map(name_key, self.frame.columns)}.isdisjoint(map(name_key, names))

    def column(self, name: Any) -> str:
        """A column's own name, given that name, its position from 1, or "last"."""
        names = list(self.frame.columns)
        key, keys = name_key(name), [*map(name_key, names)]
        if key not in keys:
            if (position := position_of(name, len(names))) is not None:
                return str(names[position])
            if not self.has_header or not get_close_matches(key, keys):
                raise InputError(f"unknown column {tidy(name)!r}. {self.listing()}")
        return find_name("column", name, names)

    def listing(self) -> str:
        """A sentence on how to name a column."""
        if self.has_header:
            return f"The columns are {first_and_last(self.names)}."
        return f"The table has no header: give a position from 1 to {self.frame.shape[1]}, or last."


def leading_count(widths: Iterable[int]) -> int:
    """How many of the first rows decide the layout, given about how many cells each has."""
    cells_so_far = accumulate(islice(widths, LEADING_ROWS))
    return max(sum(cells <= LEADING_CELLS for cells in cells_so_far), FEWEST_LEADING_ROWS)


def position_of(name: Any, width: int) -> int | None:
    """From 0, for a column that is given as a position from 1, as "column3" or as "last"."""
    if name_key(name) == "last":
        return width - 1
    number = re.fullmatch(r"(?:column ?)?([0-9]{1,9})", name_key(name))
    return int(number[1]) - 1 if number and 1 <= int(number[1]) <= width else None


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def table_rows(rows: Grid) -> list[int]:
    """The rows that may belong to a table. One cell alone is a title, unless all rows are so."""
    least = min(2, max(map(filled, rows), default=0)) or 1
    return [k for k, row in enumerate(rows) if filled(row) >= least]


def rows_with(landmarks: Sequence[Any], rows: Grid) -> list[int]:
    keys = {name_key(name) for name in landmarks if not tidy(name).isdigit()}
    marked = [k for k in table_rows(rows) if not keys.isdisjoint(map(name_key, rows[k]))]
    # One of a column's values, given by mistake for its name, is on many rows that look like data.
    is_value = len({tuple(rows[k]) for k in marked}) > 2
    if is_value and _is_header(rows[marked[0]], rows[marked[0] + 1 :]) is False:
        return []
    return marked


def find_header(rows: Grid, landmarks: Sequence[Any], header: bool | None) -> tuple[int, list[str]]:
    """How many rows precede the data, and a name or "" for each column."""
    candidates = table_rows(rows)
    if not candidates:
        raise InputError(NO_TABLE)
    usual = Counter(filled(rows[k]) for k in candidates).most_common(1)[0][0]
    width = Counter(len(rows[k]) for k in candidates).most_common(1)[0][0]
    if header is not False and (marked := rows_with(landmarks, rows)):
        best = max(marked, key=lambda k: min(filled(rows[k]), usual))
        return best + 1, rows[best]
    # A title or a remark fills few of the columns, and does not look like the rows under it.
    first = next(
        k
        for k in candidates
        if filled(rows[k]) >= usual
        or 2 * filled(rows[k]) > width + 1
        or _is_header(rows[k], rows[k + 1 :]) is False
    )
    if header is None:
        header = _is_header(rows[first], rows[first + 1 :])
    if header is None and any(position_of(name, width) is None for name in landmarks):
        header = True  # The name is not there, and its error will show the names that are.
    if header is None:
        choice = spelt(python="header=True or header=False", flag="--header or --no-header")
        raise InputError(f"row {first + 1} may be the header or data. Say which with {choice}.")
    return (first + 1, rows[first]) if header else (first, [""] * max(width, len(rows[first])))


def has_row_names(names: list[str], body: Grid) -> bool:
    """R begins each row with a distinct name, for which its header has no cell."""
    rows = [row for row in body if filled(row) > 1]
    if not all(names) or {len(row) for row in rows} != {len(names) + 1}:
        return False
    firsts = [row[0] for row in rows]
    are_measured = 2 * sum(bool(re.fullmatch(r"-?\d+\.\d+", cell)) for cell in firsts) > len(rows)
    return any(row[-1] for row in rows) and len(set(firsts)) == len(rows) and not are_measured


def _is_header(row: list[str], below: Grid) -> bool | None:
    """Each cell is a name if it is unlike its column, and data if it is like it."""
    if len(row) > 2 and row in ([str(k + base) for k in range(len(row))] for base in (0, 1)):
        return None
    if has_row_names(row, below):
        return True
    names = data = 0
    for position, cell in enumerate(row):
        column = [other[position] for other in below if position < len(other)]
        column = [text for text in column if text not in MISSING]
        if cell in MISSING or not column:
            continue
        is_numeric = 2 * sum(map(is_number, column)) > len(column)
        if cell in column or (is_numeric and is_number(cell)):
            data += 1
        elif is_numeric or 4 * len(set(column)) <= len(column):
            names += 1
    return True if names > 2 * data else False if data > 2 * names else None


def within_header(frame: pd.DataFrame, names: list[str], body: Grid, decimal: str | None) -> Table:
    """The columns up to the last that has a name or a cell. `body` is the first rows' text."""
    overflowing = frame.iloc[:, len(names) :].notna().any(axis=1)
    if overflowing.any():
        raise too_many_cells(overflowing.idxmax())
    width = len(names)
    while not (
        names[width - 1]
        or any(row[width - 1] for row in body if len(row) >= width)
        or frame.iloc[:, width - 1].notna().any()
    ):
        width -= 1
    frame = frame.iloc[int(any(names) and _begins_with_units(body)) :, :width]
    return Table.named(_without_totals(frame), names[:width], decimal)


def _begins_with_units(body: Grid) -> bool:
    """Under a header, a row may give the unit of each column of numbers, as "mm" and "kg"."""
    units = 0
    for position, cell in enumerate(body[0] if body else ()):
        below = [row[position] for row in body[1:] if position < len(row)]
        if cell in MISSING:
            continue
        if cell in below or re.match(r"\W*\d", cell):
            return False
        units += 2 * sum(map(is_number, below)) > len(below)
    return units > 1


def _without_totals(frame: pd.DataFrame) -> pd.DataFrame:
    """A last row that begins with a word such as "Total", which no other row has, is no case."""
    for row, cells in frame[::-1][:CLOSING_ROWS].iterrows():
        if (column := cells.first_valid_index()) is not None:
            is_total = name_key(cells[column]).rstrip(":") in TOTALS
            is_alone = is_total and (frame[column] == cells[column]).sum() == 1
            return _without_totals(frame.loc[: row - 1]) if is_alone else frame
    return frame


def too_many_cells(row: Any) -> InputError:
    return InputError(
        f"row {row} has more cells than the table has columns. Name every column, put quotes "
        f"around any cell that holds the separator, or name the separator with "
        f"{option('separator')}."
    )
