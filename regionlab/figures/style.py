"""The look that every figure shares. Lengths are in inches and font sizes in points."""

import re
import textwrap
from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from regionlab.figures.fonts import drawable, extra_families
from regionlab.support.errors import require_type
from regionlab.support.text import printable

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
# Overlays differ in dashes too, so that they survive printing in grey.
LINE_STYLES = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (2, 1)), (0, (8, 2)), (0, (1, 1)))
MARKERS = "os^Dv<>p"
INK, MUTED, FAINT = "#1A1A1A", "#595959", "#C8C8C8"

# One column and the full width of a two-column journal page.
COLUMN_WIDTH, PAGE_WIDTH = 3.5, 7.16
TITLE_SIZE, LABEL_SIZE, TICK_SIZE, NOTE_SIZE = 9.0, 8.0, 7.0, 6.5
LINE_WIDTH = 1.4
# Fitted to a screen's pixels, text can be this many times as wide as in print.
HINTING = 1.04
# Names that matplotlib can set in a subscript, at a length that fits beside an axis.
SUBSCRIPT_NAME = re.compile(r"[A-Za-z0-9α-ωΑ-Ω .,_+-]{1,14}")
SYMBOL_SIZE, SUBSCRIPT_SIZE = TITLE_SIZE, 0.7 * TITLE_SIZE


def literal(text: str) -> str:
    """Text that matplotlib shows as typed, never as mathematics. What it cannot is escaped."""
    return drawable(printable(text, keep="\n")).replace("$", r"\$")


def shorten(text: str, most: int) -> str:
    """Cut from the middle, because similar names tend to differ at one end."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2].rstrip()}…{text[-((most - 1) // 2) :].lstrip()}"


def text_width(text: str, size: float) -> float:
    """That of its widest line."""
    lines = [drawable(printable(line)) for line in text.split("\n")]
    families = (*matplotlib.rcParams["font.family"], *extra_families("".join(lines)))
    return HINTING * size * max(_width_for_each_point(line, families) for line in lines)


@lru_cache(4096)
def _width_for_each_point(line: str, families: tuple[str, ...]) -> float:
    font = FontProperties(family=families, size=1)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 72


def wrap(text: str, width: float, size: float, *, max_lines: int = 4) -> str:
    """`literal` text, broken into lines that fit `width`, and shortened if they are too many."""
    require_type("a title or a note", text, str, "Give text.")
    text = drawable(printable(re.sub(r"\s+", " ", text.strip(), flags=re.ASCII)))
    columns = max(len(text), 1)
    lines = [text]
    while columns > 4 and (widest := max(text_width(line, size) for line in lines)) > width:
        columns = max(4, min(columns - 1, int(max(map(len, lines)) * width / widest)))
        lines = textwrap.wrap(text, columns)
    if len(lines) > max_lines:
        return wrap(shorten(text, len(text) * 9 // 10), width, size, max_lines=max_lines)
    # Even lines, so that no single word is left on the last.
    while columns > max(map(len, text.split(" "))) and len(lines) > 1:
        columns -= 1
        if len(narrower := textwrap.wrap(text, columns)) > len(lines):
            break
        if max(text_width(line, size) for line in narrower) <= width:
            lines = narrower
    return literal("\n".join(lines))


def look(position: int) -> dict[str, Any]:
    """That of one line among several. A second round of colours shifts the dashes."""
    rounds, k = divmod(position, len(PALETTE))
    dashes = LINE_STYLES[(k + rounds) % len(LINE_STYLES)]
    return {"color": PALETTE[k], "ls": dashes, "marker": MARKERS[position % len(MARKERS)]}


def shades(count: int) -> list[str]:
    """Colours for an ordered family, from dark to light."""
    viridis = matplotlib.colormaps["viridis"]
    return [to_hex(viridis(0.85 * step / max(count - 1, 1))) for step in range(count)]


def style_axes(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_linewidth(0.6)
    ax.tick_params(labelsize=TICK_SIZE, length=2.5, width=0.6, pad=2)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_fontsize(LABEL_SIZE)
        axis.get_offset_text().set_fontsize(TICK_SIZE)
    return ax


def set_label(axis: Axis, text: str, size: float) -> None:
    """A symbol is set larger than words would be, so that its subscript stays legible."""
    axis.set_label_text(text, fontsize=SYMBOL_SIZE if text.startswith("$") else size)


def written_symbol(letter: str, names: list[str], unit: str, room: float) -> str:
    """The symbol in matplotlib's mathematics, or as e(a|b) if the names do not suit a subscript.
    The unit follows, on a line of its own if need be."""
    width = text_width(letter + "|".join(names), SUBSCRIPT_SIZE)
    if width > room or not all(map(SUBSCRIPT_NAME.fullmatch, names)):
        return wrap(f"{letter}({'|'.join(names)}){unit}", room, LABEL_SIZE)
    if width + text_width(unit, SYMBOL_SIZE) > room:
        unit = unit.replace(" ", "\n", 1)
    if all(name.isdecimal() for name in names):
        return f"${letter}_{{{'|'.join(names)}}}${unit}"
    # Braces keep a sign from being spaced as an operator.
    words = [
        re.sub("([,+-])", r"{\1}", name).replace("_", r"\_").replace(" ", r"\ ") for name in names
    ]
    subscript = r"\,|\,".join(rf"\mathrm{{{word}}}" for word in words)
    return f"${letter}_{{{subscript}}}${unit}"
