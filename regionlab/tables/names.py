"""The text of a cell, and finding a column, a sheet or a class by the name that a user typed."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from regionlab.support.errors import unknown

# Whole numbers up to this are exact as floats.
LARGEST_EXACT = 2.0**53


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
