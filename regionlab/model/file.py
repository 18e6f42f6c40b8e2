"""Model files, in TOML or JSON, and the packaged examples."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from regionlab.model.document import is_storable, model_from_json, model_to_json
from regionlab.model.model import Model
from regionlab.model.values import float_unless_tiny
from regionlab.support.errors import InputError, TooLargeError, located, unknown
from regionlab.support.files import PathLike, as_path, read_json, read_text, write_file
from regionlab.support.public import Kind, public

EXAMPLES = Path(__file__).parent.parent / "examples"
MAX_FILE_BYTES = 100_000_000
# The parser's memory grows with the square of a dotted key's length. No model needs this many.
MAX_KEY_PARTS = 20
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
LONG_KEY = re.compile(rf"\.(?:[ \t]*+{_KEY_PART}[ \t]*+\.){{{MAX_KEY_PARTS - 1}}}")
# An array of numbers or names as tomli-w writes it, with one to a line.
FLAT_ARRAY = re.compile(r"\[\n((?: ++[^\[\]{].*+\n)++) *+\]")

# What a faulty line may hold, and the remedy for it.
REMEDIES_BY_LINE = {
    "[“”„‘’]": 'Use straight quotes ("), not curly ones.',
    "[\u00a0\u2000-\u200d\u202f\u2060\u3000\ufeff]": (
        "The line holds an unusual space. Retype its spaces."
    ),
    "[\u2212\u2013]\\d": "Write a minus sign as a plain hyphen (-).",
    r"^{\\rtf": "Save the file as plain text.",
    "^```": "Remove the lines with backticks, which are no part of the model.",
    "^{": "If this is JSON, end the file's name in .json.",
}
REPEATED = "twice|overwrite|Duplicate"


def example_files() -> dict[str, Path]:
    """The packaged models, as a dict from the name that `load` takes to the model's file."""
    return {path.stem: path for path in sorted(EXAMPLES.glob("*.toml"))}


@public(source=Kind(str | os.PathLike, "Give a file's or an example's name."))
def load(source: PathLike) -> Model:
    """Read a model.

    Args:
        source: A TOML or JSON file, or the name of a packaged example.

    Examples:
        >>> import regionlab as rl
        >>> rl.load("pipeline").hypotheses
        ('ok', 'leak', 'jam')
    """
    path = _find(Path(source))
    # Unlike Path's methods, os.path.isfile takes a name that is too long for a missing file.
    if os.path.isfile(path) and path.stat().st_size > MAX_FILE_BYTES:
        raise TooLargeError(
            f"{path}: it is past the limit of {MAX_FILE_BYTES // 10**6} MB for a model file. "
            "If it is a table of data, fit a model to it first."
        )
    if path.suffix.lower() == ".json":
        document = read_json(path, parse_float=float_unless_tiny)
    else:
        text = read_text(path)
        with located(path):
            document = from_toml(text)
    with located(path):
        return model_from_json(document, path.absolute())


@public(model=Kind(Model, "Give a Model first, and then the file's name."))
def save(model: Model, path: PathLike) -> None:
    """Write a model so that `load` reads it back unchanged.

    Args:
        model: A model whose laws are all of regionlab's own families.
        path: The file to write. Its suffix, .toml or .json, chooses the format.
    """
    path = as_path(path)
    for group in model.groups:
        if not is_storable(group.law):
            raise InputError(
                f"sources.{model.sources[group.members[0]]}: a file cannot hold a law of the "
                f"class {type(group.law).__name__}. Keep the code that builds this model, or "
                "save it with Divergences(law.divergences) in that law's place."
            )
    suffix = path.suffix.lower()
    if suffix == ".json":
        text = json.dumps(model_to_json(model), indent=1, allow_nan=False) + "\n"
    elif suffix == ".toml":
        text = model_to_toml(model)
    else:
        raise InputError(f"{path}: a model file's name ends in .toml or .json. Use one of them.")
    if len(text.encode()) > MAX_FILE_BYTES:
        raise TooLargeError(
            f"{path}: it would be past the limit of {MAX_FILE_BYTES // 10**6} MB for a model "
            "file. Keep the code that builds this model."
        )
    write_file(path, text)


def _find(path: Path) -> Path:
    """The file itself, or the packaged example that a bare name stands for."""
    if path.suffix or len(path.parts) != 1 or os.path.isfile(path):
        return path
    if path.name not in example_files():
        raise InputError(
            f"{path}: no such file, and an {unknown('example', path.name, example_files())}"
        )
    return example_files()[path.name]


def from_toml(text: str) -> dict[str, Any]:
    if long_key := LONG_KEY.search(text):
        line = text.count("\n", 0, long_key.start()) + 1
        raise InputError(
            f"line {line}: a dotted key has over {MAX_KEY_PARTS} parts. "
            "Use a short one, such as sources.NAME.family."
        )
    try:
        return tomllib.loads(text, parse_float=float_unless_tiny)
    except (ValueError, RecursionError) as error:
        where = re.search(r"at line (\d+)", str(error))
        line_text = text.split("\n")[int(where[1]) - 1].strip(" \t") if where else ""
        shown = f" in {line_text[:80]!r}" if line_text else ""
        raise InputError(
            f"not valid TOML{shown}: {error}. {_remedy(line_text, str(error))}"
        ) from None


def model_to_toml(model: Model) -> str:
    """Each row of numbers is on one line, as a person would write it."""
    try:
        text = tomli_w.dumps(model_to_json(model))
    except TypeError:
        raise InputError("estimate: TOML cannot hold a null in a list. Save as .json.") from None
    return FLAT_ARRAY.sub(_on_one_line, text)


def _on_one_line(array: re.Match[str]) -> str:
    entries = " ".join(line.lstrip(" ") for line in array[1].split("\n"))
    return f"[{entries.removesuffix(', ')}]"


def _remedy(line: str, message: str) -> str:
    if re.search(REPEATED, message):
        return "A name is repeated: rename or remove one."
    for pattern, remedy in REMEDIES_BY_LINE.items():
        if re.search(pattern, line):
            return remedy
    return 'Put text and fractions in straight quotes ("1/3"), and write decimals as 0.5.'
