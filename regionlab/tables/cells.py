"""From cells as people type them to columns of numbers or of categories."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.names import tidy
from regionlab.tables.numbers import is_number, read_as, read_numbers

EXCEL_ERRORS = (
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
)
# What programs write for an empty cell. "None" and "-" are not here: they are often categories.
MISSING = ("", "?", "NA", "N/A", "NaN", "NULL", "<NA>", *EXCEL_ERRORS)
# Sodium is no empty cell, except among numbers.
WORDS = ("Na",)


@dataclass(frozen=True)
class Spelling:
    """How a column writes its cells.

    Attributes:
        decimal: The decimal mark, or None if nothing has settled it.
        missing: More cells that mean "empty", beside `MISSING`.
        literal: Cells that are categories, though they are in `MISSING`.
        keep_case: Whether "Aa" and "AA" are two categories.
    """

    decimal: str | None = None
    missing: tuple[str, ...] = ()
    literal: tuple[str, ...] = ()
    keep_case: bool = False


def clean(cells: pd.Series, spelling: Spelling, *, measured: bool = False) -> pd.Series:
    """Floats if every cell is a number or empty, and else categories in alphabetical order.

    `measured` says that the column is known to hold measurements, so that a unit is dropped.
    """
    codes_given = [tidy(code) for code in spelling.missing]
    empty_numbers = [n for code in codes_given if (n := read_as(code, ".")) is not None]
    if cells.dtype.kind in "iuf":
        values = cells.astype(float)
        return values.mask(values.isin(empty_numbers)) if empty_numbers else values
    codes, distinct = _distinct(cells)
    texts = _without_marks([*map(tidy, distinct)], codes_given, spelling.literal)
    among_numbers = [
        "" if text in WORDS and text not in spelling.literal else text for text in texts
    ]
    numbers = read_numbers(list(distinct), among_numbers, spelling.decimal, measured=measured)
    for position in np.flatnonzero(np.isin(numbers, empty_numbers)):
        texts[position], among_numbers[position], numbers[position] = "", "", np.nan
    if np.count_nonzero(~np.isnan(numbers)) == sum(map(bool, among_numbers)):
        return pd.Series(np.append(numbers, np.nan)[codes], index=cells.index)
    names = [text if n != n else tidy(n) for text, n in zip(texts, numbers.tolist(), strict=True)]
    return pd.Series(_categories(codes, names, spelling.keep_case), index=cells.index)


def doubtful_words(cells: pd.Series) -> dict[str, int]:
    """Cells such as "null", which may be a category or a mark of an empty cell, with counts."""
    if cells.dtype.kind in "iufb":
        return {}
    codes, distinct = _distinct(cells)
    found: dict[str, int] = {}
    for cell, count in zip(distinct, np.bincount(codes[codes >= 0]).tolist(), strict=True):
        if isinstance(cell, str) and cell.strip() in ("null", "Null", "na", "Nan"):
            found[cell.strip()] = found.get(cell.strip(), 0) + count
    return found


def as_categories(column: pd.Series) -> pd.Series:
    """A cleaned column as named categories, each of which occurs."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    return column.astype("category").cat.rename_categories(tidy)


def category_key(name: str, keep_case: bool) -> str:
    """Spellings that differ only in case or a final full stop are one category."""
    if keep_case:
        return name
    bare = name.casefold().removesuffix(".")
    # "4.25." is a mistyped number, which must stay visible.
    return name.casefold() if not bare or (name.endswith(".") and is_number(bare)) else bare


def identifiers(cells: pd.Series, *, keep_case: bool) -> np.ndarray:
    """Text, in which long numbers keep every digit, and NaN for an empty cell."""
    codes, distinct = _distinct(cells)
    names = [re.sub(r"^(\d+)\.0+$", r"\1", tidy(cell)) for cell in distinct]
    return np.asarray(_categories(codes, names, keep_case), dtype=object)


def _without_marks(texts: list[str], given: list[str], literal: tuple[str, ...]) -> list[str]:
    """The user's own codes come first, then the user's categories, then the usual marks."""
    own, usual = ({mark.casefold() for mark in marks} for marks in (given, MISSING))
    kept = {*literal, *WORDS}

    def is_empty(text: str) -> bool:
        return text.casefold() in own or (text.casefold() in usual and text not in kept)

    return ["" if is_empty(text) else text for text in texts]


def _distinct(cells: pd.Series) -> tuple[np.ndarray, Any]:
    try:
        return pd.factorize(cells)
    except TypeError as error:
        raise InputError(
            f"a cell holds several values ({error}). Give each its own column, "
            f"or use {option('exclude')}."
        ) from None


def _categories(codes: np.ndarray, names: list[str], keep_case: bool) -> pd.Categorical:
    """Each category takes the commonest of its spellings."""
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(names)), index=names)
    by_use = counts.groupby(level=0).sum().sort_values(ascending=False, kind="stable")
    keys = {name: category_key(name, keep_case) for name in by_use.index.tolist()}
    spelt = {key: name for name, key in reversed(keys.items()) if name}
    positions = {key: position for position, key in enumerate(sorted(spelt, key=_in_order))}
    new_codes = np.array([*(positions.get(keys[name], -1) for name in names), -1])[codes]
    return pd.Categorical.from_codes(new_codes, [spelt[key] for key in positions])


def _in_order(name: str) -> str:
    """Puts "stage 2" before "stage 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) + "\0" + name
