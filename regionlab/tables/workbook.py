"""Sheets of xlsx, xls and ods files, read by calamine."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.recipe import Layout
from regionlab.tables.table import (
    LEADING_ROWS,
    Grid,
    Table,
    filled,
    find_header,
    leading_count,
    rows_with,
    table_rows,
    within_header,
)
from regionlab.tables.text import decimal_mark, find_name, name_key, tidy

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_REMARKS = re.compile(r"read ?me|notes?|about|info|legend|code ?book|(data )?dictionary|metadata")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(path: Path, landmarks: Sequence[Any], layout: Layout) -> Table:
    is_ods = path.suffix.lower() == ".ods"
    with _refusing_damage(), CalamineWorkbook.from_path(path) as book:
        name = _sheet_name(book, landmarks, layout.sheet)
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        cells = sheet.to_python(skip_empty_area=False)
    merged = _merged_in_ods(path, name) if is_ods else sheet.merged_cell_ranges
    for (top, left), (bottom, _) in merged or ():
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    # A table begins at the first column that it uses.
    rows = _leading_text(cells)
    firsts = (next(k for k, cell in enumerate(rows[r]) if cell) for r in table_rows(rows))
    margin = min(firsts, default=0)
    rows = [row[margin:] for row in rows]
    start, names = find_header(rows, landmarks, layout.header)
    frame = pd.DataFrame(cells, index=range(1, len(cells) + 1), dtype=object).iloc[start:, margin:]
    typed = (cell for row in cells[start : len(rows)] for cell in row if isinstance(cell, str))
    decimal = layout.decimal or decimal_mark(typed, points_may_group=True)
    return within_header(frame.mask(frame == "").infer_objects(), names, rows[start:], decimal)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """calamine panics at an impossible date. Rust prints that, and raises no `Exception`."""
    stderr = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    except BaseException as error:
        if isinstance(error, CalamineError):
            remedy = "Save it again as .xlsx or .csv."
        elif isinstance(error, OverflowError) or type(error).__name__ == "PanicException":
            remedy = "A date or a duration may be out of range. Give its column a number's format."
        else:
            raise
        raise InputError(f"this workbook cannot be read ({error}). {remedy}") from None
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _leading_text(cells: list[list[Any]]) -> Grid:
    return [[tidy(cell) for cell in row] for row in cells[: leading_count(map(len, cells))]]


def _sheet_name(book: CalamineWorkbook, landmarks: Sequence[Any], wanted: str | None) -> str:
    """The sheet that was asked for, or the only one that can be meant."""
    if wanted is not None:
        by_tidy_name = {tidy(name): name for name in book.sheet_names}
        return by_tidy_name[find_name("sheet", wanted, by_tidy_name)]
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(names) < 2:
        return (names or book.sheet_names)[0]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    tops = {sheet.name: _leading_text(sheet.to_python(nrows=LEADING_ROWS)) for sheet in sheets}
    signs_of_data = (
        lambda name: table_rows(tops[name]),
        lambda name: not _REMARKS.fullmatch(name_key(name)),
        lambda name: rows_with(landmarks, tops[name]),
        lambda name: any(filled(row) > 1 for row in tops[name]),
    )
    for sign in signs_of_data:
        names = [*filter(sign, names)] or names
    if len(names) > 1:
        raise InputError(f"the sheets {names} all hold data. Choose one with {option('sheet')}.")
    return names[0]


def _merged_in_ods(path: Path, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """calamine lists merged ranges for Excel's formats only."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return
    sheets = ElementTree.fromstring(content).iter(f"{_ODS}table")
    top = 0
    for row in next(s for s in sheets if s.get(f"{_ODS}name") == name).iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            if (span := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield (top, left), (top + span - 1, left)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))
