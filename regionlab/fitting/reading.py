"""Finding the table in a CSV, TSV or xlsx file: its separator, its header and its rows."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd

from regionlab.fitting import cells
from regionlab.fitting.cells import Spelling, name_key, tidy
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.files import PathLike

Data: TypeAlias = pd.DataFrame | PathLike
Rows = list[list[str]]

MAX_BYTES = 1_000_000_000
# The layout is decided from this many rows.
LEADING_ROWS = 300
# In order of preference: a comma or a space may also be part of a cell.
SEPARATORS = "\t;|, "


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as they were read, under distinct names. A file's rows keep their numbers."""

    frame: pd.DataFrame
    spelling: Spelling

    def column(self, name: Any) -> str:
        """A column's own name, given that name, its position from 1, or "last"."""
        names = list(self.frame.columns)
        key, keys = name_key(name), [*map(name_key, names)]
        if key not in keys:
            if (position := _position(name, len(names))) is not None:
                return str(names[position])
            if not self._has_names or not get_close_matches(key, keys):
                raise InputError(f"unknown column {tidy(name)!r}. {self.listing()}")
        return cells.find_name("column", name, names)

    def listing(self) -> str:
        """A sentence on how to name a column."""
        names = list(self.frame.columns)
        if self._has_names:
            return f"The columns are {cells.first_and_last(names)}."
        return f"The table has no header: give a position from 1 to {len(names)}, or last."

    @property
    def _has_names(self) -> bool:
        return any(name != f"column{k}" for k, name in enumerate(self.frame.columns, 1))


def read_table(
    data: Data,
    *,
    landmark: Any,
    spelling: Spelling,
    header: bool | None = None,
    sheet: str | None = None,
    keep_text: bool = False,
) -> Table:
    """`landmark` is a column that the user named, if any: the row that holds it is the header.

    With `keep_text` no cell of a text file becomes a float, which would round a long identifier.
    """
    if isinstance(data, pd.DataFrame):
        return _named(data, [tidy(name) for name in data.columns], spelling)
    path = Path(data)
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".parquet"):
        raise InputError("this kind of file is not read. Save it as .csv or .xlsx.")
    with _reading_errors():
        if path.stat().st_size > MAX_BYTES:
            raise TooLargeError(
                f"{path} is past the limit of {MAX_BYTES:,} bytes. Use a sample of its rows."
            )
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            frame = _read_sheet(path, sheet, landmark)
            rows = _leading_rows(frame)
            start, names = _find_header(rows, landmark, header)
            frame = frame.iloc[start:].infer_objects()
            typed = [cell for cell in frame.head(LEADING_ROWS).to_numpy().flat if type(cell) is str]
            spelling = _with_decimal_mark(spelling, typed, points_may_group=True)
        else:
            separator, rows = _split_leading_lines(path, landmark)
            start, names = _find_header(rows, landmark, header)
            typed = [cell for row in rows[start:] for cell in row]
            # Semicolons are at home where a point may group thousands.
            spelling = _with_decimal_mark(spelling, typed, points_may_group=separator == ";")
            width = max(map(len, rows))
            frame = _read_text(path, separator, start, width, spelling.decimal, keep_text)
    frame.index = pd.RangeIndex(start + 1, start + 1 + len(frame))
    overflowing = frame.iloc[:, len(names) :].notna().any(axis=1)
    if overflowing.any():
        raise _too_many_cells(overflowing.idxmax())
    return _named(frame.iloc[:, : len(names)], names, spelling)


@contextmanager
def _reading_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # Columns of mixed types are cleaned later, and a sheet's styles do not matter.
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except UnicodeDecodeError:
        raise InputError('this is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror or error}). Check the path.") from None
    except (pd.errors.ParserError, csv.Error) as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(line[1]) from None
        raise InputError(f"a quote is not closed ({str(error).strip()}). Close it.") from None


def _too_many_cells(row: Any) -> InputError:
    return InputError(
        f"row {row} has more cells than the table has columns. "
        "Name every column, and put quotes around any cell that holds the separator."
    )


def _read_sheet(path: Path, sheet: str | None, landmark: Any) -> pd.DataFrame:
    options: dict[str, Any] = {"header": None, "keep_default_na": False, "na_values": [""]}
    try:
        book = pd.ExcelFile(path, engine="openpyxl")
    except (BadZipFile, KeyError, ValueError, ParseError):
        raise InputError("this is not an Excel workbook. Save it again as .xlsx or .csv.") from None
    with book:
        if sheet is None:
            tops = {
                name: _leading_rows(pd.read_excel(book, name, nrows=LEADING_ROWS, **options))
                for name in book.sheet_names
            }
            filled = [name for name, rows in tops.items() if any(map(any, rows))]
            fitting = [name for name in filled if _rows_with(landmark, tops[name])] or filled
            if len(fitting) > 1:
                raise InputError(f"the sheets {fitting} all hold data. Choose one with --sheet.")
            sheet = (fitting or book.sheet_names)[0]
        return pd.read_excel(book, cells.find_name("sheet", sheet, book.sheet_names), **options)


def _leading_rows(frame: pd.DataFrame) -> Rows:
    return [[tidy(cell) for cell in row] for row in frame.head(LEADING_ROWS).to_numpy(object)]


def _split_leading_lines(path: Path, landmark: Any) -> tuple[str, Rows]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = list(islice(file, LEADING_ROWS))
    splits = {}
    for separator in SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        splits[separator] = [[tidy(cell) for cell in row] for row in reader]

    def merit(separator: str) -> tuple[bool, bool, bool]:
        rows = [row for row in splits[separator] if any(row)]
        splits_most = 2 * sum(len(row) > 1 for row in rows) > len(rows)
        return splits_most, separator != " ", bool(_rows_with(landmark, rows))

    separator = max(SEPARATORS, key=merit)
    return separator, splits[separator]


def _read_text(
    path: Path, separator: str, start: int, width: int, decimal: str | None, keep_text: bool
) -> pd.DataFrame:
    return pd.read_csv(
        path,
        sep=separator,
        encoding="utf-8-sig",
        header=None,
        names=range(width),
        skiprows=start,
        skip_blank_lines=False,
        skipinitialspace=True,
        decimal="," if decimal == "," and separator != "," else ".",
        dtype=object if keep_text or decimal == separator else None,
        keep_default_na=False,
        na_values=cells.MISSING,
    )


def _with_decimal_mark(spelling: Spelling, typed: list[str], *, points_may_group: bool) -> Spelling:
    if spelling.decimal is not None:
        return spelling
    texts = list(map(tidy, dict.fromkeys(typed)))
    marks = cells.decimal_marks(texts)
    if not marks and points_may_group and (text := next(filter(cells.is_ambiguous, texts), None)):
        raise cells.ambiguous_number(text)
    return replace(spelling, decimal=marks.pop()) if len(marks) == 1 else spelling


def _position(name: Any, width: int) -> int | None:
    if name_key(name) == "last":
        return width - 1
    number = re.fullmatch(r"(?:column ?)?([0-9]{1,9})", name_key(name))
    return int(number[1]) - 1 if number and 1 <= int(number[1]) <= width else None


def _rows_with(landmark: Any, rows: Rows) -> list[int]:
    """The rows that have a named column's name beside other cells."""
    if landmark is None or tidy(landmark).isdigit():
        return []
    key = name_key(landmark)
    marked = [k for k, row in enumerate(rows) if key in map(name_key, row) and _filled(row) > 1]
    # One of a column's values, given by mistake for its name, is on many rows that look like data.
    is_value = len({tuple(rows[k]) for k in marked}) > 2
    if is_value and _is_header(rows[marked[0]], rows[marked[0] + 1 :]) is False:
        return []
    return marked


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _find_header(rows: Rows, landmark: Any, header: bool | None) -> tuple[int, list[str]]:
    """How many rows precede the data, and a name or "" for each column."""
    wide = [k for k, row in enumerate(rows) if _filled(row) > 1]
    if not wide:
        raise InputError("there is no table here. Give a label column and one column per source.")
    usual = Counter(_filled(rows[k]) for k in wide).most_common(1)[0][0]
    width = Counter(len(rows[k]) for k in wide).most_common(1)[0][0]
    if header is not False and (marked := _rows_with(landmark, rows)):
        best = max(marked, key=lambda k: min(_filled(rows[k]), usual))
        return best + 1, rows[best]
    # A title or a remark fills few of the columns, and does not look like the rows under it.
    first = next(
        k
        for k in wide
        if _filled(rows[k]) >= usual
        or 2 * _filled(rows[k]) > width + 1
        or _is_header(rows[k], rows[k + 1 :]) is False
    )
    if header is None:
        header = _is_header(rows[first], rows[first + 1 :])
    if header is None and landmark is not None and _position(landmark, width) is None:
        header = True  # The name is not there, and its error will show the names that are.
    if header is None:
        raise InputError(
            f"row {first + 1} may be the header or data. Say which with --header or --no-header."
        )
    return (first + 1, rows[first]) if header else (first, [""] * max(width, len(rows[first])))


def _is_header(row: list[str], below: Rows) -> bool | None:
    """Each cell is a name if it is unlike its column, and data if it is like it."""
    if len(row) > 2 and row in ([str(k + base) for k in range(len(row))] for base in (0, 1)):
        return None
    names = data = 0
    for position, cell in enumerate(row):
        column = [other[position] for other in below if position < len(other)]
        column = [text for text in column if text not in cells.MISSING]
        if cell in cells.MISSING or not column:
            continue
        is_numeric = 2 * sum(map(_is_number, column)) > len(column)
        if cell in column or (is_numeric and _is_number(cell)):
            data += 1
        elif is_numeric or 4 * len(set(column)) <= len(column):
            names += 1
    return True if names > 2 * data else False if data > 2 * names else None


def _is_number(text: str) -> bool:
    return any(cells.read_as(text, mark) is not None for mark in ".,")


def _named(frame: pd.DataFrame, names: list[str], spelling: Spelling) -> Table:
    """Columns with neither a name nor a cell are dropped. Others without a name get a number."""
    kept = [k for k, name in enumerate(names) if name or frame.iloc[:, k].notna().any()]
    given = [names[k] or f"column{position + 1}" for position, k in enumerate(kept)]
    if len(set(given)) < len(given):
        repeated = Counter(given).most_common(1)[0][0]
        raise InputError(f"two columns are named {repeated!r}. Rename or remove one.")
    return Table(frame.iloc[:, kept].set_axis(given, axis=1), spelling)
