"""Results that show themselves: as plain text or as HTML, of bounded length."""

import html
import io
from collections.abc import Iterable, Iterator
from itertools import islice

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from regionlab.support.text import as_text, printable

MAX_LINES, MAX_TABLE_ROWS, MAX_LINE_LENGTH = 200, 60, 1000
TEXT_WIDTH = 120
CUT_NOTE = "... and more, which to_json() lists."

# Lines and tables, in the order in which they are printed.
Report = Iterable[RenderableType]


class Displayed:
    """`print` and Jupyter show the result's `_report`. `repr` is one line, from its `_summary`."""

    def _report(self) -> Report:
        raise NotImplementedError

    def _summary(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return _to_text(self._report())

    def _repr_html_(self) -> str:
        return _to_html(self._report())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(self._summary())}>"


def _to_text(report: Report) -> str:
    page = io.StringIO()
    console = Console(
        file=page, width=TEXT_WIDTH, color_system=None, force_jupyter=False, highlight=False
    )
    for part in _bounded(report):
        console.print(part, soft_wrap=isinstance(part, Text))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _to_html(report: Report) -> str:
    body = "".join(
        _html_table(part) if isinstance(part, Table) else _html_line(part)
        for part in _bounded(report)
    )
    # The classes keep MathJax from reading a name such as "$a$" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _bounded(report: Report) -> Iterator[Table | Text]:
    """The report's first lines. Every string becomes `Text`, which is never read as markup."""
    lines = 0
    for part in report:
        if lines >= MAX_LINES:
            yield Text(CUT_NOTE)
            break
        if isinstance(part, Table):
            yield _first_rows(part)
            if part.row_count > MAX_TABLE_ROWS:
                yield Text(f"... and {part.row_count - MAX_TABLE_ROWS:,} more rows.")
            lines += min(part.row_count, MAX_TABLE_ROWS)
        else:
            line = as_text(part if isinstance(part, Text) else str(part))
            line.truncate(MAX_LINE_LENGTH, overflow="ellipsis")
            lines += 1
            yield line


def _first_rows(whole: Table) -> Table:
    columns = (column.copy() for column in whole.columns)
    part = Table(*columns, box=whole.box, show_edge=whole.show_edge, pad_edge=whole.pad_edge)
    for row in islice(_rows(whole), MAX_TABLE_ROWS):
        part.add_row(*row)
    return part


def _rows(table: Table) -> Iterator[tuple[RenderableType, ...]]:
    return zip(*(column.cells for column in table.columns), strict=True)


def _html_line(line: Text) -> str:
    if not line.plain:
        return '<div style="height:0.6em"></div>'
    weight = ";font-weight:bold" if "bold" in str(line.style) else ""
    return f'<div style="white-space:pre-wrap{weight}">{html.escape(line.plain)}</div>'


def _html_table(table: Table) -> str:
    def row(tag: str, cells: Iterable[RenderableType]) -> str:
        entries = (
            f'<{tag} style="text-align:{column.justify}">{html.escape(str(cell))}</{tag}>'
            for column, cell in zip(table.columns, cells, strict=True)
        )
        return f"<tr>{''.join(entries)}</tr>"

    head = row("th", (column.header for column in table.columns))
    body = "".join(row("td", cells) for cells in _rows(table))
    return f'<table style="margin:0"><thead>{head}</thead><tbody>{body}</tbody></table>'
