"""CSV, TSV and their kin. clevercsv finds the separator, and pandas reads the cells."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

import clevercsv
import numpy as np
import pandas as pd

from regionlab.support.errors import InputError
from regionlab.tables.recipe import Layout
from regionlab.tables.table import (
    Grid,
    Table,
    filled,
    find_header,
    has_row_names,
    leading_count,
    too_many_cells,
    within_header,
)
from regionlab.tables.text import MISSING, decimal_mark, tidy

SEPARATORS = [",", ";", "\t", "|", " "]
# clevercsv tries every dialect on its sample, so a wide table gives it fewer lines.
SAMPLE_CHARACTERS, FEWEST_SAMPLE_LINES = 30_000, 6


def read_delimited(
    content: bytes, landmarks: Sequence[Any], layout: Layout, literal: Sequence[str], as_text: bool
) -> Table:
    """`content` is UTF-8. The other arguments are those of `read_table`."""
    if b"\0" in io.BytesIO(content).readline():
        raise InputError("this is not a text file. Save the table as .csv or .xlsx.")
    content = content.replace(b"\0", b"")  # Exports of fixed width pad their text with it.
    widths = (max(line.count(sign.encode()) for sign in SEPARATORS) for line in io.BytesIO(content))
    lines = [line.decode() for line in islice(io.BytesIO(content), leading_count(widths))]
    try:
        dialect = _dialect(lines, layout.separator)
        rows = _split(lines, dialect)
        start, names = find_header(rows, landmarks, layout.header)
        body, separator = rows[start:], dialect["delimiter"]
        # Semicolons are at home where a point may group thousands.
        typed = (cell for row in body for cell in row)
        decimal = layout.decimal or decimal_mark(typed, points_may_group=separator == ";")
        row_names = int(has_row_names(names, body))
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(content),
                header=None,
                names=range(max(map(len, rows))),
                skiprows=start,
                skip_blank_lines=False,
                decimal="," if decimal == "," and separator != "," else ".",
                dtype=object if as_text or decimal == separator else None,
                keep_default_na=False,
                na_values=[mark for mark in MISSING if mark not in literal],
                **dialect,
            )
    except (pd.errors.ParserError, csv.Error, clevercsv.Error) as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise too_many_cells(line[1]) from None
        raise InputError(f"a quote is not closed ({str(error).strip()}). Close it.") from None
    _require_paired_quotes(content, dialect, start, len(frame), len(names) + row_names)
    frame.index = pd.RangeIndex(start + 1, start + 1 + len(frame))
    if frame.isna().all(axis=1).any():
        # Blank lines go. A row of separators stays: it may be a case of which nothing was measured.
        blank = np.flatnonzero(_cell_counts(content, dialect) == 0) + 1
        frame = frame.drop(index=blank, errors="ignore")
    frame = _without_closing_remark(frame, content, separator).iloc[:, row_names:]
    if separator == " " and dialect["skipinitialspace"]:
        _require_full_rows(content, dialect, start)
    return within_header(frame, names, [row[row_names:] for row in body], decimal)


def _dialect(lines: list[str], separator: str | None) -> dict[str, Any]:
    """Keywords that `csv` and pandas share."""
    count = int(np.searchsorted(np.cumsum([*map(len, lines)]), SAMPLE_CHARACTERS))
    sample = "".join(lines[: max(count, FEWEST_SAMPLE_LINES)])
    found = clevercsv.Sniffer().sniff(sample, [separator] if separator else SEPARATORS)
    dialect = {
        "delimiter": separator or (found and found.delimiter) or ",",
        "quotechar": "'" if found and found.quotechar == "'" else '"',
        "escapechar": "\\" if '\\"' in sample and found and found.escapechar == "\\" else None,
        "skipinitialspace": True,
    }
    if dialect["delimiter"] != " ":
        return dialect
    # Two spaces either pad a column or enclose an empty cell. The right reading has even rows.
    strict = dialect | {"skipinitialspace": False}
    padded_rows, strict_rows = _split(lines, dialect), _split(lines, strict)
    is_padded = padded_rows != strict_rows and _even_rows(padded_rows) >= _even_rows(strict_rows)
    return dialect if is_padded else strict


def _split(lines: list[str], dialect: dict[str, Any]) -> Grid:
    return [[tidy(cell) for cell in row] for row in csv.reader(lines, **dialect)]


def _even_rows(rows: Grid) -> int:
    return max(Counter(len(row) for row in rows if filled(row)).values(), default=0)


def _cell_counts(content: bytes, dialect: dict[str, Any]) -> np.ndarray:
    """By row, from 0. pandas pads short rows, so it cannot tell."""
    lines = (line.decode().strip(" \n") for line in io.BytesIO(content))
    return np.fromiter(map(len, csv.reader(lines, **dialect)), dtype=int)


def _without_closing_remark(frame: pd.DataFrame, content: bytes, separator: str) -> pd.DataFrame:
    """A last line without a separator, under a table of several columns, is no case."""
    last_line = content[-SAMPLE_CHARACTERS:].rstrip(b"\n").rpartition(b"\n")[2]
    is_remark = frame.shape[1] > 2 and last_line.strip() and separator.encode() not in last_line
    return frame[:-1] if is_remark and frame[-1:].count(axis=1).sum() == 1 else frame


def _require_paired_quotes(
    content: bytes, dialect: dict[str, Any], start: int, row_count: int, width: int
) -> None:
    """A stray quotation mark, as for "ditto", would swallow every cell up to the next one."""
    quote, separator = dialect["quotechar"], dialect["delimiter"]
    if quote.encode() not in content:
        return
    sign = re.escape(separator)
    lone_mark = re.compile(f"{quote}(?<![^{sign}\n]{quote})(?![^{sign}\n])".encode())
    has_joined_lines = content.count(b"\n", 0, -1) + 1 > start + row_count
    if not has_joined_lines and not lone_mark.search(content):
        return
    lines = content.decode().split("\n")
    reader, first = csv.reader(lines, **dialect), 0
    for row in reader:
        spanned, number, first = lines[first : reader.line_num], first + 1, reader.line_num
        is_joined = len(spanned) > 1 or len(row) < width
        # Two cells show too little, since a remark may hold the separator on every line.
        is_telling = width > 2 or lone_mark.search(spanned[0].encode())
        ends = (spanned[0], spanned[-1])
        if is_joined and is_telling and all(line.count(separator) == width - 1 for line in ends):
            raise InputError(
                f"line {number} has a stray quotation mark ({quote}), which would join the cells "
                "up to the next one. Write out what it stands for, or remove it."
            )


def _require_full_rows(content: bytes, dialect: dict[str, Any], start: int) -> None:
    """Among padded columns an empty cell leaves no trace, and would shift the cells after it."""
    counts = _cell_counts(content, dialect)
    short = np.flatnonzero((counts[start:] > 1) & (counts[start:] < np.median(counts[start:])))
    if len(short):
        raise InputError(
            f"row {start + short[0] + 1} has fewer cells than the others, and spaces do not show "
            "which is empty. Write NA there, or save the table with commas."
        )
