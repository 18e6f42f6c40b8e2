"""How an axis is named: in words, or as the paper's e_{m|θ}."""

import re
from typing import Literal, get_args

from regionlab.figures.rectangle import Rectangle
from regionlab.region.by_truth import TruthRegion
from regionlab.region.result import NamedPolytope, SubRegion
from regionlab.support.errors import unknown

Notation = Literal["words", "paper"]
# Names that matplotlib can set in a subscript, at a length that fits beside an axis.
SUBSCRIPT_NAME = re.compile(r"[A-Za-z0-9α-ωΑ-Ω .,_+-]{1,14}")


def check_notation(notation: str) -> None:
    if notation not in get_args(Notation):
        raise unknown("notation", notation, get_args(Notation))


def symbol(part: NamedPolytope, truth: str) -> tuple[str, list[str]] | None:
    """The paper's letter for an axis, and the names in its subscript. None if it has none."""
    if isinstance(part, Rectangle):
        return symbol(part.sides[truth], truth)
    if isinstance(part, SubRegion):
        return "e", [part.declared, truth]
    return ("g", [truth]) if isinstance(part, TruthRegion) else None


def mathtext(letter: str, names: list[str]) -> str | None:
    """The symbol in matplotlib's mathematics. None if a name cannot be set there as it is typed."""
    if not all(map(SUBSCRIPT_NAME.fullmatch, names)):
        return None
    # Braces keep a sign from being spaced as an operator.
    words = [
        re.sub("([,+-])", r"{\1}", name).replace("_", r"\_").replace(" ", r"\ ") for name in names
    ]
    subscript = r"\,|\,".join(rf"\mathrm{{{word}}}" for word in words)
    return f"${letter}_{{{subscript}}}$"
