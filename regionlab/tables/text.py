"""What one cell says: nothing, a number or a word. And matching the names that users type.

This needs no pandas, so that a running test reads a value exactly as a table's cell is read.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regionlab.support.errors import InputError, unknown
from regionlab.support.spelling import option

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

# Whole numbers up to this are exact as floats.
LARGEST_EXACT = 2.0**53

_USUAL_MARKS = frozenset(mark.casefold() for mark in MISSING)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’]\d{{3}})+([{decimal}]\d*)?")
    for decimal, other in (".,", ",.")
}
_UNIT = re.compile(r"[$€£¥]|(?<=\d) ?[^\d\s.,]+$")
_LIMIT = re.compile(r"(?:[<>]=?|[≤≥])?")


class Measure(NamedTuple):
    """The parts of a text such as "<0.1 mg". Any of them may be empty."""

    limit: str
    digits: str
    unit: str

    @staticmethod
    def of(text: str) -> "Measure":
        _, rest = _LIMIT.split(text, maxsplit=1)
        unit = "".join(_UNIT.findall(rest)).strip()
        return Measure(text.removesuffix(rest), _UNIT.sub("", rest).strip(), unit)

    @property
    def side(self) -> int:
        """−1 if the true value lies below the digits, 1 if above, and 0 if they give it."""
        return 0 if not self.limit else -1 if self.limit[0] in "<≤" else 1

    def nearest(self, number: float) -> float:
        """The value nearest to the digits' `number` that the limit allows."""
        return math.nextafter(number, self.side * math.inf) if self.limit in ("<", ">") else number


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

    @cached_property
    def missing_numbers(self) -> list[float]:
        """A code such as -999 is empty however it is written."""
        return [n for code in self.missing if (n := read_as(code, ".")) is not None]

    @cached_property
    def _own_marks(self) -> frozenset[str]:
        return frozenset(code.casefold() for code in self.missing)

    def text(self, cell: Any, *, among_numbers: bool = False) -> str:
        """The cell's tidy text, or "" if it is empty.

        The user's own codes come first, then the user's categories, then the usual marks.
        """
        text = tidy(cell)
        is_word = text in self.literal or (text in WORDS and not among_numbers)
        is_empty = text.casefold() in self._own_marks or (
            text.casefold() in _USUAL_MARKS and not is_word
        )
        return "" if is_empty else text

    def number(self, digits: str) -> float:
        """NaN for what is no number."""
        if self.decimal is None and "," in digits and _is_ambiguous(digits):
            raise _ambiguous(digits)
        for mark in ",." if self.decimal == "," else ".,":
            if (number := read_as(digits, mark)) is not None:
                return number
        return math.nan

    def as_shown_by(self, texts: Iterable[str]) -> "Spelling":
        """With a decimal comma, if no mark is settled and these cells of a column need that one."""
        needs_comma = self.decimal is None and _marks_needed(texts) == {","}
        return replace(self, decimal=",") if needs_comma else self


def tidy(cell: Any) -> str:
    """A cell's text without stray spaces, and with 3.0 as 3."""
    if isinstance(cell, float | np.floating):
        if cell != cell:
            return ""
        is_whole = cell.is_integer() and abs(float(cell)) < LARGEST_EXACT
        return str(int(cell) if is_whole else cell)
    if not isinstance(cell, str) and str(cell) in ("None", "<NA>", "NaT"):
        return ""
    text = unicodedata.normalize("NFKC", str(cell))
    return " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def category_key(name: str, keep_case: bool) -> str:
    """Spellings that differ only in case or a final full stop are one category."""
    if keep_case:
        return name
    bare = name.casefold().removesuffix(".")
    # "4.25." is a mistyped number, which must stay visible.
    return name.casefold() if not bare or (name.endswith(".") and is_number(bare)) else bare


def name_key(name: Any) -> str:
    """Names match whatever their case, and with spaces for underscores."""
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


def is_number(text: str) -> bool:
    return any(read_as(text, mark) is not None for mark in ".,")


def decimal_mark(typed: Iterable[str], *, points_may_group: bool) -> str | None:
    """The one mark that these cells show, if any. "1.050" alone shows none."""
    texts = list(map(tidy, dict.fromkeys(typed)))
    marks = _marks_needed(texts)
    if not marks and points_may_group and (text := next(filter(_is_ambiguous, texts), None)):
        raise _ambiguous(text)
    return marks.pop() if len(marks) == 1 else None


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
