"""`read_table`: from a file of any supported kind, or a DataFrame, to a `Table`."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeAlias

import arff
import pandas as pd

from regionlab.support.errors import InputError, TooLargeError, located, require_type
from regionlab.support.files import PathLike, read_text
from regionlab.tables import workbook
from regionlab.tables.delimited import read_delimited
from regionlab.tables.recipe import Layout
from regionlab.tables.table import Table
from regionlab.tables.text import tidy

Data: TypeAlias = pd.DataFrame | PathLike

MAX_BYTES = 500_000_000
ARCHIVES = (".gz", ".bz2", ".xz", ".zip", ".zst", ".7z")
# JSON Lines begins with an object, and a list of records with one in a list.
_RECORDS = re.compile(rb'\s*(\[\s*)?\{\s*"')
_ARFF_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute[ \t]+(?P<name>'(?:\\.|[^'\n])*'|".*?"|[^\s{]+)[ \t]*"""
    r"(?P<kind>\{.*\}|\w+).*$",
    re.IGNORECASE | re.MULTILINE,
)
# liac-arff has no type for dates, and would cut the fraction off an "integer", which Weka keeps.
_ARFF_KINDS = {"date": "string", "integer": "numeric"}


def read_table(
    data: Data,
    landmarks: Sequence[Any] = (),
    layout: Layout = Layout(),  # noqa: B008
    *,
    literal: Sequence[str] = (),
    as_text: bool = False,
) -> Table:
    """Read a table. A file's suffix says what kind it is, and any other suffix means text.

    Args:
        data: A file's path, or a DataFrame.
        landmarks: Columns that the user named. The row that holds one is the header.
        layout: What the user said about the file.
        literal: Cells such as "NA" that are not to be read as empty.
        as_text: No cell of a text file becomes a float, which would round a long identifier.
    """
    require_table("data", data)
    if isinstance(data, pd.DataFrame):
        with located_in(data):
            return _typed(data, layout)
    path = Path(data)
    _check_size(path)
    suffix = path.suffix.lower()
    if suffix in ARCHIVES:
        raise InputError(f"{path}: this file is compressed. Unpack it, and give the table itself.")
    if suffix in workbook.SUFFIXES:
        with located(path):
            return workbook.read_workbook(path, landmarks, layout)
    if suffix in (".parquet", ".pq"):
        with located(path):
            return _typed(_read_parquet(path), layout)
    content = read_text(path).encode()
    with located(path):
        if suffix == ".arff":
            return _typed(_read_arff(content.decode()), layout)
        if suffix in (".jsonl", ".ndjson") or _RECORDS.match(content):
            frame = pd.DataFrame(_read_records(content.decode()), dtype=object)
            return _typed(frame if as_text else frame.infer_objects(), layout)
        return read_delimited(content, landmarks, layout, literal, as_text)


def require_table(role: str, data: Any) -> None:
    remedy = "Give a pandas DataFrame or a file's path."
    require_type(role, data, pd.DataFrame | str | os.PathLike, remedy)


def located_in(data: Data) -> AbstractContextManager[None]:
    return located("the DataFrame" if isinstance(data, pd.DataFrame) else data)


def file_hash(path: PathLike) -> str:
    """SHA-256 of the file's bytes."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_size(path: Path) -> None:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if size > MAX_BYTES:
        raise TooLargeError(
            f"{path} is past the limit of {MAX_BYTES:,} bytes. Use a sample of its rows."
        )


def _typed(frame: pd.DataFrame, layout: Layout) -> Table:
    """A table whose columns come with their names."""
    numbered = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Table.named(numbered, [tidy(name) for name in frame.columns], layout.decimal)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(path, engine="pyarrow")
    except ImportError:
        raise InputError('Parquet needs an extra: pip install "regionlab[parquet]".') from None
    except (ValueError, OSError) as error:
        raise InputError(f"this is not a Parquet file ({error}). Save it again.") from None
    return frame.reset_index(drop=None in frame.index.names, allow_duplicates=True)


def _read_records(text: str) -> list[dict[str, Any]]:
    """JSON objects, one to a line or all in a list."""
    is_list, records = text.lstrip().startswith("["), list[Any]()
    for skipped, piece in enumerate([text] if is_list else text.split("\n")):
        try:
            found = json.loads(piece) if piece.strip() else {}
        except (ValueError, RecursionError) as error:
            line, cause = skipped + getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise InputError(
                f"line {line} is not valid JSON ({cause}). Write one whole object on each line."
            ) from None
        records += found if is_list else [found] if found else []
    if not records or not all(isinstance(record, dict) for record in records):
        raise InputError('the rows are no JSON objects. Write each as {"label": "ill", "dose": 2}.')
    return records


def _read_arff(text: str) -> pd.DataFrame:
    def plain_attribute(line: re.Match[str]) -> str:
        """Weka allows tabs, and a range or a comment after the type. liac-arff does not."""
        return f"@attribute {line['name']} {_ARFF_KINDS.get(line['kind'].lower(), line['kind'])}"

    text = re.sub(r"(?im)^[ \t]*@relation\b.*$", "@relation table", text, count=1)
    try:
        content = arff.loads(_ARFF_ATTRIBUTE.sub(plain_attribute, text))
    except (arff.ArffException, ValueError) as error:
        # liac-arff's own `str` fails if the faulty value holds a percent sign.
        message = getattr(error, "message", None)
        cause = message.replace("%d", str(getattr(error, "line", "?"))) if message else error
        raise InputError(f"this is not valid ARFF: {cause} Mend the file there.") from None
    return pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
