"""Which of a file's first rows is its header. A landmark is a column name that the user gave."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice
from typing import Any

from regionlab.support.errors import InputError
from regionlab.support.spelling import spelt
from regionlab.tables.cells import MISSING
from regionlab.tables.names import name_key, tidy
from regionlab.tables.numbers import is_number

Grid = list[list[str]]

# The layout is decided from this many rows, or from fewer of a very wide table.
LEADING_ROWS, LEADING_CELLS, FEWEST_LEADING_ROWS = 300, 30_000, 15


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
        raise InputError("there is no table here. Give a label column and one column per source.")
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
