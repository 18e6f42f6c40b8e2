"""How a table is read. A fitted model records this, so that later tables are read alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from regionlab.support.errors import InputError, located, require_type, unknown
from regionlab.support.spelling import option, spelt
from regionlab.tables.text import Spelling, tidy

# One name or position, or several.
Names = str | int | Iterable[str | int]
# Codes for every column, where "insulin=0" is for one; or codes by column.
Codes = Names | Mapping[str | int, Names]

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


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


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The keywords of `fit` that say how to read a table, with every name as text."""

    label: str | None = None
    classes: tuple[str, ...] = ()
    merge: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    case: str | None = None
    stream: bool = False
    unit: str | None = None
    long: tuple[str, ...] = ()
    repeats: str | None = None
    missing: tuple[str, ...] = ()
    missing_by_column: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    literal: tuple[str, ...] = ()
    keep_case: bool = False
    layout: Layout = field(default_factory=Layout)

    def __post_init__(self) -> None:
        if self.repeats not in (None, "first", "last"):
            raise unknown(f"value of {option('repeats')}", self.repeats, ["first", "last"])
        if self.case is not None and self.stream:
            raise InputError(
                f"{option('case')} and {option('stream', True)} both say what a case is. Keep one."
            )

    @property
    def has_runs(self) -> bool:
        """Whether a case is a run of rows, and not a single row."""
        return self.case is not None or self.stream

    @property
    def rows_in_a_unit(self) -> int | None:
        """If `unit` is "row", or a count such as "50 rows". Any other names a column."""
        match = re.fullmatch(r"([1-9]\d{0,8})?[ -]?rows?", self.unit or "", re.IGNORECASE)
        return int(match[1] or 1) if match else None

    @property
    def words(self) -> tuple[str, ...]:
        """Cells that the user has named as categories or classes, which are never empty."""
        merged = (member for members in self.merge.values() for member in members)
        return (*self.literal, *self.classes, *merged)

    def spelling(self, column: str, decimal: str | None = None) -> Spelling:
        missing = (*self.missing, *self.missing_by_column.get(column, ()))
        return Spelling(decimal, missing, self.literal, self.keep_case)

    def to_json(self) -> dict[str, Any]:
        """Only what differs from the default, since TOML has no null."""
        own = asdict(self)
        layout = {key: value for key, value in own.pop("layout").items() if value is not None}
        return {key: value for key, value in own.items() if value} | layout

    @staticmethod
    def from_json(document: Any) -> "Recipe":
        with located("estimate.reading"):
            require_type("its value", document, Mapping, "Fit the model again.")
            given = dict(document)
            layout = checked_layout(**{f.name: given.pop(f.name, None) for f in fields(Layout)})
            for key in given.keys() - {f.name for f in fields(Recipe) if f.name != "layout"}:
                raise unknown("key", key, [f.name for f in fields(Recipe)])
            for key in given.keys() & {"classes", "long", "missing", "literal"}:
                given[key] = texts(given[key])
            for key in given.keys() & {"merge", "missing_by_column"}:
                given[key] = texts_by_name(key, given[key])
            for key in given.keys() & {"label", "case", "unit"}:
                given[key] = tidy(given[key])
            return Recipe(**given, layout=layout)


def option_name(keyword: str) -> str:
    """For the head of a message: `min_count` or `--min-count`."""
    return spelt(python=keyword, flag=option(keyword))


def code_option(column: str, code: str) -> str:
    """How to say that a cell of one column means "empty"."""
    entry = f"{column}={code}"
    typed = entry if entry.replace("=", "").replace("_", "").isalnum() else repr(entry)
    return spelt(python=f"missing={{{column!r}: {code!r}}}", flag=f"--missing {typed}")


def listed(names: Any) -> Sequence[Any]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def texts(names: Names) -> tuple[str, ...]:
    return tuple(map(tidy, listed(names)))


def texts_by_name(keyword: str, given: Any) -> dict[str, tuple[str, ...]]:
    require_type(keyword, given, Mapping, 'Give a dict, such as {"ill": [1, 2]}.')
    return {tidy(name): texts(members) for name, members in given.items()}


def split_codes(missing: Codes) -> tuple[tuple[str, ...], dict[str, tuple[str, ...]]]:
    """The codes for every column, and those by column."""
    if isinstance(missing, Mapping):
        return (), texts_by_name("missing", missing)
    by_column: dict[str, tuple[str, ...]] = {}
    for entry in texts(missing):
        column, _, code = map(str.strip, entry.rpartition("="))
        by_column[column] = (*by_column.get(column, ()), code if column else entry)
    return by_column.pop("", ()), by_column


def checked_layout(header: Any, sheet: Any, separator: Any, decimal: Any) -> Layout:
    if decimal not in (None, ".", ","):
        raise unknown("decimal mark", decimal, [".", ","])
    if separator is not None:
        separator = SEPARATOR_NAMES.get(str(separator).lower(), str(separator))
        if len(separator.encode()) != 1 or separator in '"\n\r':
            raise InputError(
                f"{option('separator')} cannot be {separator!r}. Give one ASCII character, "
                "or tab or space."
            )
    header = None if header is None else bool(header)
    return Layout(header, None if sheet is None else str(sheet), separator, decimal)
