"""The look that every printed table shares."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

MAX_LISTED = 4
# Control codes, overrides of the writing direction, and what XML and UTF-8 cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str, *, keep: str = "") -> str:
    """The text with each unprintable character, except those to `keep`, as a visible escape."""
    return UNPRINTABLE.sub(lambda hit: hit[0] if hit[0] in keep else ascii(hit[0])[1:-1], text)


def as_text(line: str | Text) -> Text:
    """A line of a report that is neither read as markup nor obeyed by a terminal."""
    style = line.style if isinstance(line, Text) else ""
    return Text(printable(str(line), keep="\n"), style)


def number(value: float) -> str:
    return f"{value:.6g}"


def from_log(log_value: float, digits: int = 3) -> str:
    """A number given by its natural logarithm, which may lie far outside the range of floats."""
    if abs(log_value) < 700:
        return f"{math.exp(log_value):.{digits}g}"
    log10 = log_value / math.log(10)
    if abs(log10) > 1e9:
        return f"10^({log10:.6g})"
    exponent = math.floor(log10)
    mantissa, carry = f"{10 ** (log10 - exponent):.{digits - 1}e}".split("e")
    return f"{float(mantissa):g}e{exponent + int(carry):+d}"


def cut_short(entries: Sequence[str], full: bool, rest: str = "{} more") -> list[str]:
    if full or len(entries) <= MAX_LISTED + 1:
        return list(entries)
    return [*entries[:MAX_LISTED], rest.format(len(entries) - MAX_LISTED)]


def short_list(entries: Iterable[str]) -> str:
    return ", ".join(cut_short(list(entries), full=False))


def title_lines(title: str) -> list[Text]:
    return [Text(printable(title), "bold")] if title else []


def or_unbounded(exponent: float) -> str | float:
    return float(exponent) if math.isfinite(exponent) else "unbounded"


def evenly_spread(count: int, most: int) -> list[int]:
    """Up to `most` of `count` positions, with the first and the last among them."""
    return list(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist())


def table(headers: Sequence[str], rows: Iterable[Sequence[str | float]]) -> Table:
    """Floats are rounded and set to the right. Cells are `Text`, so names are never markup."""
    body = [list(row) for row in rows]
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, header in enumerate(headers):
        numeric = any(not isinstance(row[column], str) for row in body)
        result.add_column(as_text(header), justify="right" if numeric else "left", overflow="fold")
    for row in body:
        result.add_row(*(as_text(number(c) if isinstance(c, float) else str(c)) for c in row))
    return result
