"""Checks of an output file's name. They are instant, so they come before long work."""

from collections.abc import Sequence
from pathlib import Path

from regionlab.support.errors import InputError


def check_output_path(path: Path, suffixes: Sequence[str], *, source: str | None = None) -> None:
    """`source` is the input file, which the output must not replace."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: no such format here. End the name in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if source is not None and path.exists() and Path(source).exists() and path.samefile(source):
        raise InputError(f"{path}: this is the input, which would be lost. Use another name.")
