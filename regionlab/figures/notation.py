"""How an axis is named: in words, or as the paper's e_{m|θ}."""

from typing import Literal, get_args

from regionlab.figures.rectangle import Rectangle
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion, TruthRegion
from regionlab.support.errors import unknown

Notation = Literal["words", "paper"]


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
