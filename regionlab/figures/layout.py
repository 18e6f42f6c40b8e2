"""Arranging panels on a page."""

import math
from collections.abc import Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from regionlab.figures import style, views
from regionlab.figures.captions import standing_remarks
from regionlab.figures.fonts import fit_fonts
from regionlab.figures.layers import Layer
from regionlab.figures.legend import add_figure_legend
from regionlab.figures.panel import Panel, PanelOptions, text_lines
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.views import Hold
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.spelling import option

# With more cells than this in all, each panel shows its sharpest trade-off alone.
MAX_CELLS = 66
MAX_PANELS = 64
TEXT_LINE = 0.135
# The label of a solid's upright axis sticks out of its Axes, to the left.
SOLID_MARGIN = 0.25
SHARPEST_CAPTION = "Each panel shows the two axes with the sharpest trade-off, if there is one."


def panel_figure(
    groups: Sequence[Sequence[Layer]],
    options: PanelOptions,
    *,
    axes: Sequence[str] | None,
    pairs: bool,
    title: str,
    caption: str | None,
) -> Figure:
    """One panel for each group of layers. With no `caption`, not even "", there is no legend."""
    if len(groups) > MAX_PANELS:
        raise TooLargeError(
            f"{len(groups)} panels are past the limit of {MAX_PANELS}. "
            f"Choose fewer with {option('declared')}."
        )
    annotate = len(groups[0]) == 1 if options.annotate is None else options.annotate
    shown = [shown_axes(layers, axes, options.hold) for layers in groups]
    if sum(math.comb(len(names), 2) for names in shown) > MAX_CELLS:
        caption = None if caption is None else f"{caption} {SHARPEST_CAPTION}"
        shown = [sharpest_of(g[0].part, names) for g, names in zip(groups, shown, strict=True)]
        annotate = annotate if len(groups) == 1 else bool(options.annotate)
    columns, width, height = _grid(len(groups), max(map(len, shown)), pairs)
    rows = math.ceil(len(groups) / columns)
    has_solid = not pairs and 3 in map(len, shown)
    figure = (solid_figure if has_solid else flat_figure)(columns * width, rows * height)
    for position, (layers, names) in enumerate(zip(groups, shown, strict=True)):
        projection = "3d" if len(names) == 3 and not pairs else None
        name = layers[0].part.name
        ax = figure.add_subplot(rows, columns, position + 1, projection=projection, label=name)
        Panel(layers, names, replace(options, annotate=annotate), width).draw(ax)
    finish_figure(figure, [layer for layers in groups for layer in layers], rows, title, caption)
    return figure


def flat_figure(width: float, height: float) -> Figure:
    figure = style.new_figure(width, height)
    figure.set_layout_engine("constrained", w_pad=0.06, h_pad=0.045)
    return figure


def solid_figure(width: float, height: float) -> Figure:
    figure, margin = style.new_figure(width, height), SOLID_MARGIN / width
    figure.set_layout_engine("constrained", w_pad=0.06, h_pad=0.08, rect=(margin, 0, 1 - margin, 1))
    return figure


def finish_figure(
    figure: Figure, layers: Sequence[Layer], rows: int, title: str, caption: str | None
) -> None:
    """Add the heading and the legend."""
    style.add_heading(figure, title)
    if caption is not None:
        remarks = standing_remarks([layer.part for layer in layers])
        add_figure_legend(figure, layers, " ".join([caption, *remarks]).strip())
    make_room_for_text(figure, rows)


def make_room_for_text(figure: Figure, rows: int) -> None:
    """Grow the figure, so that long titles, notes and legends do not squeeze the panels."""
    fit_fonts(figure)
    lines = max(map(text_lines, figure.axes))
    bands = sum(band.get_window_extent().height for band in [*figure.texts, *figure.legends])
    figure.set_figheight(figure.get_figheight() + rows * lines * TEXT_LINE + bands / figure.dpi)


def sharpest_of(part: NamedPolytope, axes: Sequence[str]) -> list[str]:
    """Of these axes, the two that are hardest to have together, or else the first two."""
    live = set(part.axes) - set(part.flat)
    left_out = math.comb(len(live), 2) - math.comb(len(live.intersection(axes)), 2)
    among = (pair for pair in part.sharpest_pairs(left_out + 1) if set(pair) <= set(axes))
    return list(next(among, axes[:2]))


def _grid(count: int, dimension: int, pairs: bool) -> tuple[int, float, float]:
    """The number of columns, and each panel's width, and its height without text."""
    if dimension == 1:
        return min(count, 2), style.COLUMN_WIDTH, 0.9
    if dimension == 2:
        columns = 2 if count == 4 else min(count, 3) if count <= 12 else math.isqrt(count)
        width = style.COLUMN_WIDTH if columns < 3 else style.PAGE_WIDTH / 3
        return columns, width, width * (0.78 if columns < 3 else 0.85)
    if dimension == 3 and not pairs:
        return min(count, 2), style.COLUMN_WIDTH, 2.9
    if count == 1 or dimension > 5:
        width = min(style.PAGE_WIDTH, 1.2 * dimension)
        return 1, width, 0.92 * width
    return 2, style.COLUMN_WIDTH, 2.7


def shown_axes(
    layers: Sequence[Layer], axes: Sequence[str] | None, hold: Hold, least: int = 2
) -> list[str]:
    parts = [layer.part for layer in layers]
    if axes is None:
        shown = views.default_axes(parts, least=least, hold=hold)
    else:
        shown = [truth for truth in axes if truth in views.rivals(parts)]
    if not shown:
        raise InputError(f"{parts[0].title}: no axis is left to draw. Name or free another one.")
    return shown
