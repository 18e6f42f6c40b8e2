"""Reading text and JSON, and writing files whole or not at all."""

import json
import math
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regionlab.support.errors import InputError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def read_json(path: PathLike) -> Any:
    """Parse a JSON file. A repeated key is refused, because one of its values would be lost."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for key, value in pairs:
            if key in table:
                raise InputError(f"{path}: the name {key!r} is repeated. Rename or remove one.")
            table[key] = value
        return table

    try:
        return json.loads(read_text(path), object_pairs_hook=without_repeats)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}). Mend the text there.") from None


def finite_or_none(value: float) -> float | None:
    """Strict JSON has no infinity."""
    return float(value) if math.isfinite(value) else None


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file beside its target first, so that a failure or Ctrl-C changes none."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise InputError(f"{path}: this is a folder. Give a file's name.")
            target = path.resolve()
            drafts[target] = target.with_name(f".regionlab-{uuid.uuid4().hex}")
            drafts[target].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Choose an existing, writable folder."
        ) from None
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def write_file(path: PathLike, content: str | bytes) -> None:
    write_files({Path(path): content})
