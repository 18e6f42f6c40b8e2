"""Results that show themselves, in a terminal and in a notebook."""

from collections.abc import Iterable

from rich.console import RenderableType

from regionlab.support import rendering
from regionlab.support.text import printable

# Lines and tables, in the order in which they are printed.
Report = Iterable[RenderableType]


class Displayed:
    """`print` and Jupyter show the result's `_report`. `repr` is one line, from its `_summary`."""

    def _report(self) -> Report:
        raise NotImplementedError

    def _summary(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return rendering.to_text(self._report())

    def _repr_html_(self) -> str:
        return rendering.to_html(self._report())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(self._summary())}>"
