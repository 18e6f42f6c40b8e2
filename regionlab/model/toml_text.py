"""A model file's tables as TOML text, and back."""

import re
import tomllib
from typing import Any

import tomli_w

from regionlab.model.values import float_unless_tiny
from regionlab.support.errors import InputError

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


def to_toml(document: dict[str, Any]) -> str:
    """Each row of numbers is on one line, as a person would write it."""
    try:
        text = tomli_w.dumps(document)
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
