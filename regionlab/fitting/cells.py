"""From cells as people type them to columns of numbers or of categories."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from regionlab.support.errors import InputError, unknown

# "None" and "-" are not here: they are often categories.
MISSING = ("", "?", "NA", "N/A", "NaN", "NULL", "#N/A", "<NA>")
# Whole numbers up to this are exact as floats.
LARGEST_EXACT = 2.0**53

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’]\d{{3}})+([{decimal}]\d*)?")
    for decimal, other in (".,", ",.")
}
_UNIT = re.compile(r"[$€£¥]|(?<=\d) ?[^\d\s.,]+$")
# Fewer values than this keep their unit and are categories, as "2 doors" and "4 doors" are.
FEW_VALUES = 10


@dataclass(frozen=True)
class Spelling:
    """How a table writes its cells. A `decimal` of None means that nothing has settled it."""

    decimal: str | None = None
    missing: tuple[str, ...] = ()
    keep_case: bool = False


def tidy(cell: Any) -> str:
    """A cell's text without stray spaces, and with 3.0 as 3."""
    if isinstance(cell, float | np.floating):
        if cell != cell:
            return ""
        is_whole = cell.is_integer() and abs(float(cell)) < LARGEST_EXACT
        return str(int(cell) if is_whole else cell)
    text = "" if cell is None else unicodedata.normalize("NFKC", str(cell))
    return " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def name_key(name: Any) -> str:
    """Names of columns match whatever their case, and with spaces for underscores."""
    return tidy(name).casefold().replace("_", " ")


def find_name(kind: str, name: Any, known: Iterable[str]) -> str:
    choices = list(known)
    if tidy(name) in choices:
        return tidy(name)
    matches = [choice for choice in choices if name_key(choice) == name_key(name)]
    if len(matches) != 1:
        raise unknown(kind, name, choices)
    return matches[0]


def first_and_last(names: Sequence[Any]) -> str:
    """For a message. A label is usually at one end of a table."""
    shown = [*map(repr, names)]
    return ", ".join(shown if len(shown) <= 12 else [*shown[:6], "...", *shown[-6:]])


def read_as(text: str, decimal: str) -> float | None:
    """The number that a text spells with this decimal mark, if any."""
    text = text.replace("−", "-")
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^\d{decimal}+-]", "", text)
    elif decimal == "," and "." in text:
        return None
    text = text.replace(decimal, ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some text cannot be read without: "1,5" needs a comma, "1,500" does not."""
    marks: set[str] = set()
    for text in texts:
        if "," in text or "." in text:
            readable = [mark for mark in ".," if read_as(text, mark) is not None]
            marks.update(readable if len(readable) == 1 else ())
    return marks


def is_ambiguous(text: str) -> bool:
    readings = {read_as(text, mark) for mark in ".,"}
    return None not in readings and len(readings) == 2


def ambiguous_number(text: str) -> InputError:
    return InputError(
        f"{text!r} may be {tidy(read_as(text, '.'))} or {tidy(read_as(text, ','))}. "
        "Name the decimal mark with --decimal . or --decimal ,"
    )


def clean(cells: pd.Series, spelling: Spelling) -> pd.Series:
    """Floats if every cell is a number or missing, and else categories in alphabetical order."""
    markers = [tidy(marker) for marker in (*MISSING, *spelling.missing)]
    no_readings = [n for marker in markers if (n := read_as(marker, ".")) is not None]
    if cells.dtype.kind in "iuf":
        values = cells.astype(float)
        return values.mask(values.isin(no_readings)) if no_readings else values
    codes, distinct = _distinct(cells)
    folded = {marker.casefold() for marker in markers}
    texts = ["" if text.casefold() in folded else text for text in map(tidy, distinct)]
    numbers = _numbers(list(distinct), texts, spelling.decimal)
    for position in np.flatnonzero(np.isin(numbers, no_readings)):
        texts[position], numbers[position] = "", np.nan
    if np.count_nonzero(~np.isnan(numbers)) == sum(map(bool, texts)):
        return pd.Series(np.append(numbers, np.nan)[codes], index=cells.index)
    names = [text if n != n else tidy(n) for text, n in zip(texts, numbers.tolist(), strict=True)]
    return pd.Series(_categories(codes, names, spelling.keep_case), index=cells.index)


def as_categories(column: pd.Series) -> pd.Series:
    """A cleaned column as named categories, each of which occurs."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    return column.astype("category").cat.rename_categories(tidy)


def identifiers(cells: pd.Series, *, keep_case: bool) -> np.ndarray:
    """Text, in which long numbers keep every digit, and NaN for an empty cell."""
    codes, distinct = _distinct(cells)
    names = [re.sub(r"^(\d+)\.0+$", r"\1", tidy(cell)) for cell in distinct]
    return np.asarray(_categories(codes, names, keep_case), dtype=object)


def _distinct(cells: pd.Series) -> tuple[np.ndarray, Any]:
    try:
        return pd.factorize(cells)
    except TypeError as error:
        raise InputError(
            f"a cell holds several values ({error}). Give each its own column, or use --exclude."
        ) from None


def _numbers(cells: list[Any], texts: list[str], decimal: str | None) -> np.ndarray:
    """NaN for what is no number. A unit or a currency sign may be on all cells or on none."""
    numbers = np.full(len(cells), np.nan)
    typed = {}
    for position, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        if text and isinstance(cell, Real) and not isinstance(cell, bool):
            numbers[position] = cell
        elif text:
            typed[position] = text
    if len(typed) > FEW_VALUES and np.isnan(numbers).all():
        units = {"".join(_UNIT.findall(text)).strip() for text in typed.values()}
        if len(units) == 1:
            typed = {position: _UNIT.sub("", text).strip() for position, text in typed.items()}
    if decimal is None and decimal_marks(typed.values()) == {","}:
        decimal = ","
    first, second = ",." if decimal == "," else ".,"
    for position, text in typed.items():
        if decimal is None and "," in text and is_ambiguous(text):
            raise ambiguous_number(text)
        number = read_as(text, first)
        numbers[position] = read_as(text, second) if number is None else number
    return numbers


def _categories(codes: np.ndarray, names: list[str], keep_case: bool) -> pd.Categorical:
    """Spellings that differ only in case or a final full stop become the commonest of them."""
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(names)), index=names)
    by_use = counts.groupby(level=0).sum().sort_values(ascending=False, kind="stable")

    def key(name: str) -> str:
        return name if keep_case else name.casefold().removesuffix(".") or name

    spelt = {key(name): name for name in reversed(by_use.index.tolist()) if name}
    positions = {folded: position for position, folded in enumerate(sorted(spelt, key=_in_order))}
    new_codes = np.array([*(positions.get(key(name), -1) for name in names), -1])[codes]
    return pd.Categorical.from_codes(new_codes, [spelt[folded] for folded in positions])


def _in_order(name: str) -> str:
    """Puts "stage 2" before "stage 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) + "\0" + name
