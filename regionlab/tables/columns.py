"""From a column of cells as people type them to numbers or categories."""

import re
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.text import Measure, Spelling, category_key, is_number, tidy

# Up to this many different values may be names of categories, as "2 doors" and "<18" are.
FEW_VALUES = 10


class Column(NamedTuple):
    """A column that has been cleaned.

    Attributes:
        cells: Floats, or else categories in alphabetical order.
        unit: What was dropped from beside every number.
        limits: The range that the instrument measures, if cells such as "<0.1" lie outside it.
        vague: How many cells became empty, because their limit says too little.
    """

    cells: pd.Series
    unit: str = ""
    limits: tuple[float, float] | None = None
    vague: int = 0

    def within_limits(self) -> pd.Series:
        """For binning: what is measured beyond a limit joins the cells that give only the limit."""
        return self.cells.clip(*self.limits or ())


def clean(cells: pd.Series, spelling: Spelling, *, measured: bool | None = None) -> Column:
    """Floats if every cell is a number or empty, and else categories.

    `measured` says whether the column holds measurements. By default many different numbers do.
    """
    if cells.dtype.kind in "iuf":
        values, marks = cells.astype(float), spelling.missing_numbers
        return Column(values.mask(values.isin(marks)) if marks else values)
    codes, distinct = distinct_cells(cells)
    texts = [spelling.text(cell, among_numbers=True) for cell in distinct]
    numbers, sides, unit = _numbers(distinct, texts, spelling, measured)
    is_code = np.isin(numbers, spelling.missing_numbers)
    if not any(text for text, number in zip(texts, numbers, strict=True) if number != number):
        numbers[is_code] = np.nan
        limits = _measured_range(numbers, sides)
        vague = np.append((sides != 0) & np.isnan(numbers), False)[codes].sum()
        values = pd.Series(np.append(numbers, np.nan)[codes], cells.index)
        return Column(values, unit, limits, int(vague))
    is_plain = ~np.isnan(numbers) & (sides == 0)
    names = [
        "" if is_code[k] else tidy(numbers[k]) if is_plain[k] else spelling.text(cell)
        for k, cell in enumerate(distinct)
    ]
    return Column(pd.Series(_categories(codes, names, spelling.keep_case), cells.index))


def _numbers(
    cells: list[Any], texts: list[str], spelling: Spelling, measured: bool | None
) -> tuple[np.ndarray, np.ndarray, str]:
    """By cell, its number or NaN, and its `Measure.side`. And the unit, if all cells have one."""
    numbers, sides = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=int)
    typed = {}
    for position, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        if text and isinstance(cell, Real) and not isinstance(cell, bool):
            numbers[position] = cell
        elif text:
            typed[position] = Measure.of(text)
    units, plain_count = {each.unit for each in typed.values()}, np.sum(~np.isnan(numbers))
    has_unit = len(units) == 1 and not plain_count and (measured or len(typed) > FEW_VALUES)
    unit = units.pop() if has_unit else ""
    typed = {k: each for k, each in typed.items() if each.unit == unit}
    if measured is None:
        exact = (each for each in typed.values() if not each.limit and is_number(each.digits))
        measured = plain_count + len([*islice(exact, FEW_VALUES + 1)]) > FEW_VALUES
    typed = {k: each for k, each in typed.items() if measured or not each.limit}
    spelling = spelling.as_shown_by(each.digits for each in typed.values())
    for position, each in typed.items():
        numbers[position], sides[position] = each.nearest(spelling.number(each.digits)), each.side
    return numbers, sides, unit


def _measured_range(numbers: np.ndarray, sides: np.ndarray) -> tuple[float, float] | None:
    """From the highest lower limit to the lowest upper one.

    A limit past the middle of the measured values says too little. Its number becomes NaN.
    """
    if not sides.any():
        return None
    exact = numbers[(sides == 0) & ~np.isnan(numbers)]
    middle = np.median(exact if len(exact) else numbers[sides != 0])
    numbers[(sides != 0) & (sides * (numbers - middle) <= 0)] = np.nan
    floor = np.nanmax(numbers[sides < 0], initial=-np.inf)
    return float(floor), float(np.nanmin(numbers[sides > 0], initial=np.inf))


def doubtful_words(cells: pd.Series) -> dict[str, int]:
    """Cells such as "null", which may be a category or a mark of an empty cell, with counts."""
    if cells.dtype.kind in "iufb":
        return {}
    codes, distinct = distinct_cells(cells)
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


def identifiers(cells: pd.Series, *, keep_case: bool = True) -> np.ndarray:
    """Text, in which long numbers keep every digit, and NaN for an empty cell."""
    codes, distinct = distinct_cells(cells)
    names = [re.sub(r"^(\d+)\.0+$", r"\1", tidy(cell)) for cell in distinct]
    return np.asarray(_categories(codes, names, keep_case), dtype=object)


def distinct_cells(cells: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """By cell, its position among the different ones or −1; and those."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise InputError(
            f"a cell holds several values ({error}). Give each its own column, "
            f"or use {option('exclude')}."
        ) from None
    return codes, distinct.tolist()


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
