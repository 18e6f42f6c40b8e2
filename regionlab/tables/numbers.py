"""Numbers as people type them: with either decimal mark, grouped thousands or a unit."""

import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.tables.names import tidy

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’]\d{{3}})+([{decimal}]\d*)?")
    for decimal, other in (".,", ",.")
}
_UNIT = re.compile(r"[$€£¥]|(?<=\d) ?[^\d\s.,]+$")
# Fewer values than this keep their unit and are categories, as "2 doors" and "4 doors" are.
FEW_VALUES = 10


def read_as(text: str, decimal: str) -> float | None:
    """The number that a text spells with this decimal mark, if any."""
    text = text.replace("−", "-")
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^\d{decimal}+-]", "", text)
    elif decimal == "," and "." in text:
        return None
    text = text.replace(decimal, ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def is_number(text: str) -> bool:
    return any(read_as(text, mark) is not None for mark in ".,")


def decimal_mark(typed: Iterable[str], *, points_may_group: bool) -> str | None:
    """The one mark that these cells show, if any. "1.050" alone shows none."""
    texts = list(map(tidy, dict.fromkeys(typed)))
    marks = _marks_needed(texts)
    if not marks and points_may_group and (text := next(filter(_is_ambiguous, texts), None)):
        raise _ambiguous(text)
    return marks.pop() if len(marks) == 1 else None


def read_numbers(
    cells: list[Any], texts: list[str], decimal: str | None, *, measured: bool
) -> np.ndarray:
    """NaN for what is no number. A unit or a currency sign may be on all cells or on none.

    `measured` says that the column is known to hold measurements, however few.
    """
    numbers = np.full(len(cells), np.nan)
    typed = {}
    for position, (cell, text) in enumerate(zip(cells, texts, strict=True)):
        if text and isinstance(cell, Real) and not isinstance(cell, bool):
            numbers[position] = cell
        elif text:
            typed[position] = text
    if (measured or len(typed) > FEW_VALUES) and np.isnan(numbers).all():
        units = {"".join(_UNIT.findall(text)).strip() for text in typed.values()}
        if len(units) == 1:
            typed = {position: _UNIT.sub("", text).strip() for position, text in typed.items()}
    if decimal is None and _marks_needed(typed.values()) == {","}:
        decimal = ","
    first, second = ",." if decimal == "," else ".,"
    for position, text in typed.items():
        if decimal is None and "," in text and _is_ambiguous(text):
            raise _ambiguous(text)
        number = read_as(text, first)
        numbers[position] = read_as(text, second) if number is None else number
    return numbers


def _marks_needed(texts: Iterable[str]) -> set[str]:
    """The marks that some text cannot be read without: "1,5" needs a comma, "1,500" does not."""
    marks: set[str] = set()
    for text in texts:
        if "," in text or "." in text:
            readable = [mark for mark in ".," if read_as(text, mark) is not None]
            marks.update(readable if len(readable) == 1 else ())
    return marks


def _is_ambiguous(text: str) -> bool:
    readings = {read_as(text, mark) for mark in ".,"}
    return None not in readings and len(readings) == 2


def _ambiguous(text: str) -> InputError:
    return InputError(
        f"{text!r} may be {tidy(read_as(text, '.'))} or {tidy(read_as(text, ','))}. "
        f"Name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
    )
