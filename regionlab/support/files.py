"""Reading text and JSON, and writing files whole or not at all."""

import errno
import json
import math
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from regionlab.support.errors import DiskFullError, InputError, require_type

PathLike = str | os.PathLike[str]

ENCODINGS = ["utf_16", "cp1252"]
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# The limit of the common file systems.
MAX_NAME_BYTES = 255


def as_path(path: PathLike) -> Path:
    require_type("path", path, str | os.PathLike, "Give a file's name.")
    return Path(path)


def read_text(path: PathLike) -> str:
    """A text file as an editor or a spreadsheet saves it, with "\\n" for every line end."""
    try:
        content = as_path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _decoded_otherwise(path, content)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decoded_otherwise(path: PathLike, content: bytes) -> str:
    import charset_normalizer

    matches = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise InputError(f"{path}: this is not text in UTF-8 or UTF-16. Save it as UTF-8.")
    # They are ranked by how natural the text looks, which unusual names can mislead.
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding)))


def read_json(path: PathLike, *, parse_float: Callable[[str], Any] = float) -> Any:
    """Parse a JSON file. A repeated key is refused, because one of its values would be lost."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if key in table:
                raise InputError(f"{path}: the name {key!r} is repeated. Rename or remove one.")
            table[key] = value
        return table

    try:
        return json.loads(
            read_text(path), object_pairs_hook=without_repeats, parse_float=parse_float
        )
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}). Mend the text there.") from None


def finite_or_none(value: float) -> float | None:
    """Strict JSON has no infinity."""
    return float(value) if math.isfinite(value) else None


def strict_json(value: Any) -> Any:
    """Arrays and tuples as lists, infinity as null, and results by their own `to_json`."""
    if isinstance(value, float):
        return finite_or_none(value)
    if isinstance(value, list | tuple):
        return [*map(strict_json, value)]
    if hasattr(value, "tolist"):
        return strict_json(value.tolist())
    return value.to_json() if hasattr(value, "to_json") else value


def attributes_as_json(holder: Any, *names: str) -> dict[str, Any]:
    return {name: strict_json(getattr(holder, name)) for name in names}


def check_output_path(path: Path, suffixes: Sequence[str], *inputs: PathLike | None) -> None:
    """It is instant, so it comes before long work. No input may be replaced."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: no such format here. End the name in {', '.join(suffixes)}.")
    if not os.path.isdir(path.parent):
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if len(os.fsencode(path.name)) > MAX_NAME_BYTES:
        raise InputError(f"{path}: the name is too long for a file. Shorten it.")
    existing = [each for each in inputs if each and os.path.exists(each)]
    if os.path.exists(path) and any(map(path.samefile, existing)):
        raise InputError(f"{path}: this is the input, which would be lost. Use another name.")


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file beside its target first, so that a failure or Ctrl-C changes none."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = Path(os.path.realpath(path))
            drafts[target] = target.with_name(f".regionlab-{os.urandom(16).hex()}")
            _write_draft(drafts[target], target, _encoded(path, content))
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise DiskFullError(
                f"{path}: cannot be written ({error.strerror}). Make room, or write elsewhere."
            ) from None
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Check its name and its folder."
        ) from None
    finally:
        for draft in drafts.values():
            if os.path.exists(draft):
                draft.unlink()


def _encoded(path: Path, content: str | bytes) -> bytes:
    try:
        return content.encode() if isinstance(content, str) else content
    except UnicodeEncodeError as error:
        broken = error.object[error.start : error.end]
        raise InputError(f"{path}: {broken!r} is not a character. Retype that name.") from None


def _write_draft(draft: Path, target: Path, content: bytes) -> None:
    """The draft takes the target's mode while still empty, so a private file stays private."""
    replaces = target.exists()
    if replaces and not target.is_file():
        raise InputError(f"{target}: this is a folder or a device. Give a file's name.")
    if replaces and not os.access(target, os.W_OK):
        raise InputError(f"{target}: this file is read-only. Use another name.")
    with draft.open("xb") as stream:
        if replaces:
            shutil.copymode(target, draft)
        stream.write(content)


def write_file(path: PathLike, content: str | bytes) -> None:
    write_files({as_path(path): content})
