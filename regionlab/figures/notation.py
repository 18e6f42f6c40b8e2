"""How an axis is named: in words, or as the paper's e_{m|θ}."""

import re
from typing import Literal, get_args

from matplotlib.axis import Axis

from regionlab.figures import style
from regionlab.figures.rectangle import Rectangle
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion, TruthRegion
from regionlab.support.errors import unknown

Notation = Literal["words", "paper"]
# Names that matplotlib can set in a subscript, at a length that fits beside an axis.
SUBSCRIPT_NAME = re.compile(r"[A-Za-z0-9α-ωΑ-Ω .,_+-]{1,14}")
SYMBOL_SIZE = style.TITLE_SIZE
SUBSCRIPT_SIZE = 0.7 * SYMBOL_SIZE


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


def set_label(axis: Axis, text: str, size: float) -> None:
    """A symbol is set larger than words would be, so that its subscript stays legible."""
    axis.set_label_text(text, fontsize=SYMBOL_SIZE if text.startswith("$") else size)


def written_symbol(letter: str, names: list[str], room: float) -> str:
    """The symbol in matplotlib's mathematics, or as e(a|b) if the names do not suit a subscript."""
    plain = f"{letter}({'|'.join(names)})"
    fits = style.text_width("|".join(names), SUBSCRIPT_SIZE) <= room
    if not fits or not all(map(SUBSCRIPT_NAME.fullmatch, names)):
        return style.wrap(plain, room, style.LABEL_SIZE, max_lines=3)
    # Braces keep a sign from being spaced as an operator.
    words = [
        re.sub("([,+-])", r"{\1}", name).replace("_", r"\_").replace(" ", r"\ ") for name in names
    ]
    subscript = r"\,|\,".join(rf"\mathrm{{{word}}}" for word in words)
    return f"${letter}_{{{subscript}}}$"
