"""Users' names as the page shows them."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import takewhile

from regionlab.support.text import cut_short, printable

# Unicode's FIRST STRONG ISOLATE and POP DIRECTIONAL ISOLATE.
START_ISOLATE, END_ISOLATE = "\u2068", "\u2069"
LEFT_TO_RIGHT_OR_NEUTRAL = {"L", "EN", "ES", "ET", "CS", "NSM", "BN", "WS", "ON"}
# Names up to this long are never shortened.
MAX_SHORT_NAME = 24


def shown(name: str) -> str:
    """A right-to-left name is isolated, or it would reorder "e(a|b)" and the words around it."""
    text = printable(name)
    if all(unicodedata.bidirectional(letter) in LEFT_TO_RIGHT_OR_NEUTRAL for letter in text):
        return text
    return f"{START_ISOLATE}{text}{END_ISOLATE}"


def quoted(name: str) -> str:
    return f"“{shown(name)}”"


def listed(entries: Iterable[str], conjunction: str = "and") -> str:
    """As in "a, b and c". A long list is cut short."""
    *first, last = cut_short(list(entries), full=False, rest="{} others")
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def short_names(names: Sequence[str]) -> list[str]:
    """Long names lose what they all begin and end with, which leaves what tells them apart."""
    if max(map(len, names)) <= MAX_SHORT_NAME:
        return list(names)
    start = _shared_words(names)
    end = _shared_words([name[start:][::-1] for name in names])
    before, after = "…" * (start > 0), "…" * (end > 0)
    return [f"{before}{name[start : len(name) - end]}{after}" for name in names]


def _shared_words(names: Sequence[str]) -> int:
    """The length of the whole words that begin every name, and are the whole of none."""
    columns = zip(*(name[:-1] for name in names), strict=False)
    shared = "".join(letters[0] for letters in takewhile(lambda c: len(set(c)) == 1, columns))
    return max(shared.rfind(separator) for separator in " _-") + 1
