"""A table that has been read, and what a user may say about reading it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import pandas as pd

from regionlab.support.errors import InputError
from regionlab.tables.header import position_of
from regionlab.tables.names import find_name, first_and_last, name_key, tidy


@dataclass(frozen=True)
class Layout:
    """What a file may leave in doubt. None means that the file decides.

    Attributes:
        header: Whether the first row of the table holds names.
        sheet: The sheet of a workbook.
        separator: The character between the cells of a text file.
        decimal: The decimal mark.
    """

    header: bool | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as they were read, under distinct names.

    Attributes:
        frame: The cells. Its index is each row's number in the file, from 1.
        decimal: The decimal mark of cells that are still text, if it is known.
    """

    frame: pd.DataFrame = field(repr=False)
    decimal: str | None

    @staticmethod
    def named(frame: pd.DataFrame, names: Sequence[str], decimal: str | None) -> "Table":
        """A column without a name is called after its position."""
        given = [name or f"column{position}" for position, name in enumerate(names, 1)]
        if len(set(given)) < len(given):
            repeated = Counter(given).most_common(1)[0][0]
            raise InputError(f"two columns are named {repeated!r}. Rename or remove one.")
        return Table(frame.set_axis(given, axis=1), decimal)

    @property
    def names(self) -> list[str]:
        """The columns that have a name or a cell. The others only hold their position."""
        return [
            name
            for position, name in enumerate(self.frame.columns, 1)
            if name != f"column{position}" or self.frame[name].notna().any()
        ]

    @property
    def has_header(self) -> bool:
        return any(name != f"column{k}" for k, name in enumerate(self.frame.columns, 1))

    def column(self, name: Any) -> str:
        """A column's own name, given that name, its position from 1, or "last"."""
        names = list(self.frame.columns)
        key, keys = name_key(name), [*map(name_key, names)]
        if key not in keys:
            if (position := position_of(name, len(names))) is not None:
                return str(names[position])
            if not self.has_header or not get_close_matches(key, keys):
                raise InputError(f"unknown column {tidy(name)!r}. {self.listing()}")
        return find_name("column", name, names)

    def listing(self) -> str:
        """A sentence on how to name a column."""
        if self.has_header:
            return f"The columns are {first_and_last(self.names)}."
        return f"The table has no header: give a position from 1 to {self.frame.shape[1]}, or last."
