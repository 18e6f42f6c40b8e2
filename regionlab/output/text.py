"""The look that every printed table shares."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text


def number(value: float) -> str:
    return f"{value:.6g}"


def table(headers: Sequence[str], rows: Iterable[Sequence[str | float]]) -> Table:
    """Floats are rounded and set to the right. Cells are `Text`, so names are never markup."""
    body = [list(row) for row in rows]
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, header in enumerate(headers):
        numeric = any(not isinstance(row[column], str) for row in body)
        result.add_column(Text(header), justify="right" if numeric else "left", overflow="fold")
    for row in body:
        result.add_row(*(Text(number(c) if isinstance(c, float) else str(c)) for c in row))
    return result
