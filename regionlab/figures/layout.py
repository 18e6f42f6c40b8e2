"""Arranging panels on a page, with the heading above and the key, legend and caption below."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from regionlab.figures import style
from regionlab.figures.captions import Heading, Names, premise_remarks, whole_caption
from regionlab.figures.drawing import Layer
from regionlab.figures.fonts import fit_fonts
from regionlab.figures.panel import DRAWN, MAX_LABELS, Panel
from regionlab.figures.policies import WORDS_MEANING, PolicyLabels, number_policies
from regionlab.model.values import Floats
from regionlab.support.spelling import is_command_line
from regionlab.support.text import evenly_spread

# Of a longer family, the legend lists evenly spaced members.
MAX_ENTRIES = 12
# About how many vertices a whole figure labels, which bounds the size of the key.
LABELS_ON_A_PAGE = 60
# In inches: a line of small text, and one of the heading.
TEXT_LINE, HEADING_LINE = 0.135, 0.19
# In inches: the margin of the page; the line sample and the spaces of a legend's
# entry; and how far the name of a solid's upright axis sticks out of its Axes.
MARGIN, ENTRY_MARGIN, SOLID_MARGIN = 0.06, 0.5, 0.25


@dataclass(frozen=True)
class PageWords:
    """The arguments of `plot_region` that concern the page as a whole."""

    title: str
    caption: str = ""
    legend: bool = True
    bare: bool = False

    def saying(self, *sentences: str) -> "PageWords":
        return replace(self, caption=" ".join([self.caption, *sentences]).strip())


class PageLayout(ConstrainedLayoutEngine):
    """Constrained layout that leaves some inches free on the left and at the foot."""

    left, foot = 0.0, 0.0

    def execute(self, fig: Figure) -> Any:
        left, foot = self.left / fig.get_figwidth(), self.foot / fig.get_figheight()
        self.set(rect=(left, foot, 1 - left, 1 - foot))
        return super().execute(fig)


class Page:
    """A figure whose panels are drawn one by one. `height` is that of a row without its text."""

    def __init__(self, words: PageWords, columns: int, rows: int, width: float, height: float):
        self.words, self.width, self._height = words, width, height
        self._layout = PageLayout(w_pad=MARGIN, h_pad=MARGIN)
        if is_command_line():  # It is only saved, and pyplot is slow to load.
            self.figure = FigureCanvasAgg(Figure(layout=self._layout)).figure
        else:
            from matplotlib import pyplot

            self.figure = pyplot.figure(layout=self._layout)
        self.figure.set_size_inches(columns * width, rows * height)
        self.grid = self.figure.add_gridspec(rows, columns)
        self.headings: list[Heading] = []

    def add_axes(self, place: Any) -> Any:
        """Flat Axes, at an index of `grid`."""
        return style.style_axes(self.figure.add_subplot(self.grid[place]))

    def draw(self, panel: Panel, place: Any, is_solid: bool = False) -> Axes:
        if not self.words.legend:
            panel = replace(panel, notes=[*panel.notes, *_remarks(panel.layers)])
        self._layout.left = max(self._layout.left, SOLID_MARGIN * is_solid)
        kind = "3d" if is_solid else None
        ax = self.figure.add_subplot(self.grid[place], projection=kind, label=panel.parts[0].name)
        self.headings.append(panel.draw(ax, self.width))
        return ax

    def finish(self, handles: Sequence[Artist] = (), facts: Sequence[str] = ()) -> Figure:
        """Add all that is not a panel, and grow the figure so that no text squeezes the panels.

        `handles` go into the legend. `facts` are lines that stay in the figure even if it is bare.
        """
        figure, words = self.figure, self.words
        panels = [DRAWN[ax] for ax in figure.axes if ax in DRAWN]
        layers = [layer for panel in panels for layer in panel.layers]
        room = figure.get_figwidth() - 4 * MARGIN
        # The layout is not known yet, so this errs on the small side.
        beside = max(len(ax.get_ylabel().splitlines()) for ax in figure.axes)
        frame = np.array([self.width - 0.6 - beside * TEXT_LINE, self._height - 0.45])
        key, meaning = _settle_labels(figure.axes, frame, room)
        caption = words.saying(meaning, *_remarks(layers)).caption
        if words.bare:
            figure.set_label(whole_caption(words.title, self.headings, caption))
        elif words.title:
            size = style.TITLE_SIZE + 1
            figure.suptitle(style.wrap(words.title, room, size), fontsize=size)
        self._write([caption] * (words.legend and not words.bare), room)
        if panels:
            self._write(["; ".join(Names.key(*(panel.options.names for panel in panels)))], room)
        if words.legend and (handles := [*_entries(figure, panels, room), *handles]):
            self._stack(self._legend(handles, room))
        self._write(facts, room, multialignment="left", linespacing=1.4)
        if key:
            key.set_bbox_to_anchor((0.5, 0), self._foot())
            self._stack(figure.add_artist(key))
        # The layout engine overlooks the names of a solid's floor, which reach below its Axes.
        floors = [ax.get_xlabel() + ax.get_ylabel() for ax in figure.axes if ax.name == "3d"]
        self._layout.foot += TEXT_LINE / 3 * max((f.count("\n") for f in floors), default=0)
        fit_fonts(figure)
        _level_titles(figure.axes)
        text = TEXT_LINE * self.grid.nrows * max(map(_text_lines, figure.axes))
        text += HEADING_LINE * len(figure.get_suptitle().splitlines())
        figure.set_figheight(figure.get_figheight() + text + self._layout.foot)
        return figure

    def _foot(self) -> Any:
        """Figure coordinates, raised above what stands at the foot so far."""
        return offset_copy(self.figure.transFigure, self.figure, y=self._layout.foot + MARGIN)

    def _write(self, paragraphs: Sequence[str], room: float, **look: Any) -> None:
        if text := "\n".join(
            style.wrap(p, room, style.TICK_SIZE, max_lines=40) for p in paragraphs
        ):
            look |= {"ha": "center", "va": "bottom", "fontsize": style.TICK_SIZE}
            self._stack(self.figure.text(0.5, 0, text, transform=self._foot(), **look))

    def _stack(self, artist: Any) -> None:
        fit_fonts(artist)
        self._layout.foot += artist.get_window_extent().height / self.figure.dpi + MARGIN

    def _legend(self, handles: Sequence[Artist], room: float) -> Any:
        """In as few rows as fit."""
        labels = [str(handle.get_label()) for handle in handles]
        widths = [style.text_width(label, style.TICK_SIZE) + ENTRY_MARGIN for label in labels]
        rows = 1 if sum(widths) <= room else math.ceil(len(labels) / max(1, room // max(widths)))
        look: dict[str, Any] = {"ncols": math.ceil(len(labels) / rows), "columnspacing": 1.5}
        look |= {"loc": "lower center", "bbox_to_anchor": (0.5, 0), "bbox_transform": self._foot()}
        look |= {"frameon": False, "borderpad": 0, "borderaxespad": 0}
        return self.figure.legend(handles, labels, fontsize=style.TICK_SIZE, **look)


def panel_figure(
    panels: Sequence[Panel], words: PageWords, pairs: bool, handles: Sequence[Artist] = ()
) -> Figure:
    """The panels in a grid. Three axes are a solid, unless `pairs` or another panel has more."""
    dimension = max(len(panel.axes) for panel in panels)
    pairs = pairs or dimension > 3
    columns, width, height = grid_of(len(panels), dimension, pairs)
    page = Page(words, columns, math.ceil(len(panels) / columns), width, height)
    cells = dimension - 1 if pairs and dimension > 2 else 0
    most_labels = max(2, min(MAX_LABELS, LABELS_ON_A_PAGE // len(panels)))
    for place, panel in enumerate(panels):
        is_solid = len(panel.axes) == 3 and not pairs
        page.draw(panel.fitted(most_labels, width, cells), place, is_solid)
    return page.finish(handles)


def grid_of(count: int, dimension: int, pairs: bool) -> tuple[int, float, float]:
    """The number of columns, and each panel's width, and its height without text."""
    if dimension == 1:
        return min(count, 2), style.COLUMN_WIDTH, 0.9
    if dimension == 2:
        columns = 2 if count == 4 else min(count, 3) if count <= 12 else math.isqrt(count)
        width = style.COLUMN_WIDTH if columns < 3 else style.PAGE_WIDTH / 3
        return columns, width, width * (0.78 if columns < 3 else 0.85)
    if dimension == 3 and not pairs:
        return min(count, 2), style.COLUMN_WIDTH, 2.7
    if count == 1 or dimension > 5:
        width = min(style.PAGE_WIDTH, 1.2 * dimension)
        return 1, width, 0.92 * width
    return 2, style.COLUMN_WIDTH, 2.3 if count == 5 and dimension < 5 else 2.6


def draw_on_own_axes(panel: Panel, ax: Axes, host: Axes) -> None:
    """Draw a panel with its own legend and key. `host` is `ax`, or holds it as an inset."""
    page: Any = host.get_figure(root=True)
    size = np.array(host.bbox.size) / page.dpi
    width, layers = 1.2 * min(size), [*panel.earlier, *panel.layers]
    cells = len(panel.axes) - 1 if ax.name != "3d" and len(panel.axes) > 2 else 0
    panel = panel.fitted(min(MAX_LABELS, max(3, int(2.5 * size[0]))), width, cells)
    replace(panel, notes=[*panel.notes, *_remarks(layers)]).draw(ax, width, with_names=True)
    if handles := _layer_entries(panel.drawn, width / 2):
        handles = [*getattr(ax.get_legend(), "legend_handles", ()), *handles]
        add_legend(ax, handles, "upper right" if ax.name == "3d" or ax.child_axes else "best")
    key = _settle_labels([ax], 0.9 * size, size[0])[0] if panel.is_annotated else None
    below = key.get_child().height / 72 if key else 0
    if key:
        for earlier in [artist for artist in host.artists if artist.get_gid() == "key"]:
            earlier.remove()
        lines = len(host.get_xlabel().splitlines()) + 2 if host.axison and host.name != "3d" else 1
        drop = TEXT_LINE * lines + below
        key.set_bbox_to_anchor((0.5, 0), offset_copy(host.transAxes, page, y=-drop))
        host.add_artist(key).set(clip_on=False, gid="key")
    fit_fonts(host)
    if page.get_layout_engine() is None:
        # Nothing else will make room, so it is taken from the Axes, as for a colour bar.
        above = max(0, ax.title.get_window_extent().y1 + 2 - page.bbox.y1) / host.bbox.height
        box, is_in_layout = host.get_position(original=True), host.get_in_layout()
        rise, share = min(below / size[1], 0.4) * box.height, max(1 - above - below / size[1], 0.4)
        host.set_position(box.shrunk(1, share).translated(0, rise))
        host.set_in_layout(is_in_layout)


def _settle_labels(axes: Sequence[Axes], frame: Floats, room: float) -> tuple[Any, str]:
    """Keep words if all of them fit in Axes of this size, and else number the policies.

    Returns the key to the numbers, or the sentence that explains the words.
    """
    found = [(ax, each) for ax in axes for each in ax.artists if isinstance(each, PolicyLabels)]
    if all(labels.fit_in_words(frame) for _, labels in found):
        return None, WORDS_MEANING * bool(found)
    for ax in dict(found):
        DRAWN[ax].tighten(ax)
    return number_policies([labels for _, labels in found], room), ""


def _remarks(layers: Sequence[Layer]) -> list[str]:
    return premise_remarks((layer.label, layer.part.premises) for layer in layers)


def curves_on(
    ax: Axes | None, draw: Callable[[Axes], None], words: PageWords, height: float
) -> Axes:
    """Draw lines, with a legend, on a user's own Axes or else on a page one column wide."""
    if ax is None:
        page = Page(words, 1, 1, style.COLUMN_WIDTH, height)
        draw(ax := page.add_axes(0))
        page.finish(ax.lines)
    else:
        earlier = len(ax.lines)
        draw(style.style_axes(ax))
        add_legend(ax, ax.lines[earlier:])
        fit_fonts(ax)
    return ax


def add_legend(ax: Axes, handles: Sequence[Any], place: Any = "best") -> None:
    """The labels are given in full, since matplotlib would pass over one that starts with "_"."""
    labels = [handle.get_label() for handle in handles]
    ax.legend(handles, labels, loc=place, fontsize=style.NOTE_SIZE, frameon=False)


def _entries(figure: Figure, panels: Sequence[Panel], room: float) -> list[Line2D]:
    """The legend explains the layers, and just the marks that the panels have."""
    handles = _layer_entries([layer for p in panels for layer in p.drawn], room - ENTRY_MARGIN)
    colors = {layer.color for panel in panels for layer in panel.layers}
    cells = [cell for ax in figure.axes if ax in DRAWN for cell in (ax, *ax.child_axes)]
    marks = {str(line.get_label()): line for cell in cells for line in cell.lines}
    for label, mark in marks.items():
        if not label.startswith("_"):
            handles.append(entry := Line2D([], []))
            entry.update_from(mark)
            is_shared = len(colors) > 1 and mark.get_color() in colors
            entry.set(color=style.MUTED if is_shared else mark.get_color(), alpha=None)
    return handles


def _layer_entries(layers: Sequence[Layer], width: float) -> list[Line2D]:
    named = list({layer.label: layer for layer in layers if layer.label}.values())
    entries = []
    for layer in (named[pick] for pick in evenly_spread(len(named), MAX_ENTRIES)):
        label = style.wrap(layer.label, width, style.TICK_SIZE, max_lines=2)
        look = {"color": layer.color, "ls": layer.dashes, "lw": style.LINE_WIDTH}
        entries.append(Line2D([], [], label=label, **look))
    return entries


def _level_titles(axes: Sequence[Any]) -> None:
    """In a row, every title stands as high as the one with the most notes under it."""
    rows = {ax: ax.get_subplotspec().get_topmost_subplotspec().rowspan for ax in axes}
    for ax in axes:
        row = [each for each in axes if rows[each] == rows[ax]]
        highest = max((a.titleOffsetTrans for a in row), key=lambda up: up.get_matrix()[1, 2])
        ax.title.set_transform(ax.transAxes + highest)


def _text_lines(ax: Axes) -> int:
    """How many lines of text stand above and below a panel."""
    notes = [text.get_text() for text in ax.texts if text.get_verticalalignment() == "bottom"]
    below = max(len(cell.get_xlabel().splitlines()) for cell in ax.child_axes or [ax])
    return below + sum(len(text.splitlines()) for text in [ax.get_title(), *notes])
