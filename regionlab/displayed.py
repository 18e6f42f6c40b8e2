"""Results that show themselves, in a terminal and in a notebook."""

from types import ModuleType


class Displayed:
    """`print` and Jupyter show the report that the command line prints. `repr` is one line."""

    def __str__(self) -> str:
        return _display().as_text(self)

    def _repr_html_(self) -> str:
        return _display().as_html(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {_display().summary(self)}>"


def _display() -> ModuleType:
    # The reports import the results, so the results can reach them only once they are called.
    from regionlab.output import display

    return display
