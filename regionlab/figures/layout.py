"""Arranging panels on a page."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from regionlab.figures import style, views
from regionlab.figures.drawing import Layer
from regionlab.figures.fonts import fit_fonts
from regionlab.figures.legend import add_figure_legend
from regionlab.figures.panel import Panel, text_lines
from regionlab.figures.views import Hold
from regionlab.support.errors import InputError, TooLargeError

# With more cells than this in all, each panel shows its sharpest trade-off alone.
MAX_CELLS = 66
MAX_PANELS = 64
TEXT_LINE = 0.135
# The label of a solid's upright axis sticks out of its Axes, to the left.
SOLID_MARGIN = 0.25
SHARPEST_CAPTION = "Each panel shows the two axes with the sharpest trade-off."


def panel_figure(
    groups: Sequence[Sequence[Layer]],
    *,
    axes: Sequence[str] | None,
    hold: Hold,
    pairs: bool,
    annotate: bool | None,
    title: str,
    legend: bool,
    note: str = "",
    caption: str = "",
) -> Figure:
    """One panel for each group of layers."""
    if len(groups) > MAX_PANELS:
        raise TooLargeError(
            f"{len(groups)} panels are past the limit of {MAX_PANELS}. Choose some with --declared."
        )
    shown = [shown_axes(layers, axes, hold) for layers in groups]
    if sum(math.comb(len(names), 2) for names in shown) > MAX_CELLS:
        caption = f"{caption} {SHARPEST_CAPTION}"
        shown = [views.sharpest_pair(g[0].part, s) for g, s in zip(groups, shown, strict=True)]
        annotate = bool(annotate)
    columns, width, height = _grid(len(groups), max(map(len, shown)), pairs)
    rows = math.ceil(len(groups) / columns)
    figure = style.new_figure(columns * width, rows * height)
    has_solid = not pairs and 3 in map(len, shown)
    margin = SOLID_MARGIN * has_solid / figure.get_figwidth()
    figure.set_layout_engine(
        "constrained",
        w_pad=0.06,
        h_pad=0.08 if has_solid else 0.045,
        rect=(margin, 0, 1 - margin, 1),
    )
    annotate = len(groups[0]) == 1 if annotate is None else annotate
    for position, (layers, names) in enumerate(zip(groups, shown, strict=True)):
        projection = "3d" if len(names) == 3 and not pairs else None
        name = layers[0].part.name
        ax = figure.add_subplot(rows, columns, position + 1, projection=projection, label=name)
        Panel(layers, names, hold, annotate, note, width).draw(ax)
    if title:
        words = style.wrap(title, columns * width - 0.3, style.TITLE_SIZE + 1, max_lines=2)
        figure.suptitle(words, fontsize=style.TITLE_SIZE + 1)
    if legend:
        add_figure_legend(figure, [layer for layers in groups for layer in layers], caption)
    fit_fonts(figure)
    _make_room_for_text(figure, rows)
    return figure


def _make_room_for_text(figure: Figure, rows: int) -> None:
    """Grow the figure, so that long titles, notes and legends do not squeeze the panels."""
    lines = max(map(text_lines, figure.axes))
    bands = sum(band.get_window_extent().height for band in [*figure.texts, *figure.legends])
    figure.set_figheight(figure.get_figheight() + rows * lines * TEXT_LINE + bands / figure.dpi)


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
