"""A map of the largest value that each exponent can have, when all others are given up."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, to_rgba
from matplotlib.ticker import FixedFormatter, LogLocator, NullFormatter

from regionlab.figures import style
from regionlab.figures.fonts import drawable
from regionlab.figures.notation import Notation
from regionlab.model.values import Floats
from regionlab.region.result import Region
from regionlab.support.text import printable

MAX_NAMED_ROWS = 26
MAX_ROWS_WITH_NUMBERS = 10
LONGEST_NAME = 16
# The colours are on a logarithmic scale if the largest exponent is this many times the least.
WIDE_RANGE = 30
# Exponents that differ by less than this share all get one colour, with no scale.
LEVEL = 1e-4
DIAGONAL, ZERO, UNBOUNDED, LEVEL_COLOR = "#E6E6E6", "white", style.PALETTE[1], "#7FB8D8"


def draw_map(ax: Axes, region: Region, notation: Notation) -> str:
    """Rows are declared hypotheses and columns true ones. Returns words for the caption."""
    table = region.largest_exponents
    positive = table[np.isfinite(table) & (table > 0)]
    least, most = (positive.min(), positive.max()) if positive.size else (1, 1)
    is_level = most <= least * (1 + LEVEL)
    norm = (LogNorm if most > WIDE_RANGE * least else Normalize)(least, most)
    scale = ScalarMappable(norm, matplotlib.colormaps["viridis"])
    colors = scale.to_rgba(np.where(np.isfinite(table), table, least))
    if is_level:
        colors[:] = to_rgba(LEVEL_COLOR)
    special = {DIAGONAL: np.isnan(table), ZERO: table == 0, UNBOUNDED: np.isinf(table)}
    for color, cells in special.items():
        colors[cells] = to_rgba(color)
    ax.imshow(colors, interpolation="none", aspect="auto")
    _name_rows_and_columns(ax, region.model.hypotheses)
    if len(table) <= MAX_ROWS_WITH_NUMBERS:
        _write_numbers(ax, table, colors)
    is_paper = notation == "paper"
    ax.set_xlabel("true hypothesis" + r" $\theta$" * is_paper, fontsize=style.LABEL_SIZE)
    ax.set_ylabel("declared hypothesis" + " $m$" * is_paper, fontsize=style.LABEL_SIZE)
    quantity = r"$e_{m\,|\,\theta}$" if is_paper else "exponent of each error"
    ax.set_title(f"The largest {quantity} ({region.unit})", fontsize=style.TITLE_SIZE)
    meanings = ["Map: each exponent when all others are given up"]
    meanings += ["white is always 0"] * bool(special[ZERO].any())
    meanings += ["orange is unbounded"] * bool(special[UNBOUNDED].any())
    if not is_level:
        _add_color_bar(ax, scale)
    elif positive.size:
        meanings.append(f"blue is {most:.3g} {region.unit} throughout")
        if positive.size == table.size - len(table):
            ax.title.set_text(f"The largest {quantity} is {most:.3g} {region.unit}")
    return "; ".join(meanings) + "."


def _name_rows_and_columns(ax: Axes, names: tuple[str, ...]) -> None:
    step = -(-len(names) // MAX_NAMED_ROWS)
    positions = range(0, len(names), step)
    labels = [style.literal(style.shorten(printable(names[k]), LONGEST_NAME)) for k in positions]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(positions, labels, fontsize=style.NOTE_SIZE)
        # Tick labels are set afresh at each draw, which would undo the escapes of `fit_fonts`.
        axis.set_major_formatter(FixedFormatter([*map(drawable, labels)]))
    widest = max(style.text_width(label, style.NOTE_SIZE) for label in labels)
    if widest * len(labels) > 0.35 * style.PAGE_WIDTH:
        ax.tick_params(axis="x", labelrotation=90)
    ax.tick_params(length=2, width=0.5, pad=1.5)
    ax.spines[:].set_linewidth(0.6)


def _write_numbers(ax: Axes, table: Floats, colors: Floats) -> None:
    words = {
        cell: "∞" if np.isinf(value) else f"{value:.2g}".replace("e-0", "e-")
        for cell, value in np.ndenumerate(table)
        if not np.isnan(value)
    }
    if max(map(len, words.values())) * len(table) > 55:  # They would touch one another.
        return
    look: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": style.NOTE_SIZE}
    for (row, column), text in words.items():
        is_light = colors[row, column, :3] @ [0.3, 0.59, 0.11] > 0.5
        ax.text(column, row, text, color=style.INK if is_light else "white", **look)


def _add_color_bar(ax: Axes, scale: ScalarMappable) -> None:
    bar = ax.figure.colorbar(scale, cax=ax.inset_axes((1.02, 0, 0.035, 1)))
    bar.ax.tick_params(which="both", labelsize=style.NOTE_SIZE, length=2, width=0.5, pad=1.5)
    bar.ax.spines["outline"].set_linewidth(0.5)
    if isinstance(scale.norm, LogNorm):
        decades = np.log10(bar.ax.get_ylim()[1] / bar.ax.get_ylim()[0])
        bar.ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
        bar.ax.yaxis.set_minor_formatter(NullFormatter())
    bar.ax.yaxis.set_major_formatter("{x:g}")
