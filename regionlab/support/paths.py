"""Checks of an output file's name. They are instant, so they come before long work."""

import os
from collections.abc import Sequence
from pathlib import Path

from regionlab.support.errors import InputError

# The limit of the common file systems.
MAX_NAME_BYTES = 255


def check_output_path(path: Path, suffixes: Sequence[str], *, source: str | None = None) -> None:
    """`source` is the input file, which the output must not replace."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: no such format here. End the name in {', '.join(suffixes)}.")
    if not os.path.isdir(path.parent):
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if len(os.fsencode(path.name)) > MAX_NAME_BYTES:
        raise InputError(f"{path}: the name is too long for a file. Shorten it.")
    both_exist = source is not None and os.path.exists(path) and os.path.exists(source)
    if both_exist and path.samefile(str(source)):
        raise InputError(f"{path}: this is the input, which would be lost. Use another name.")
