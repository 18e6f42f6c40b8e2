"""Arranging panels on a page, with the heading above and the key, legend and caption below."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from regionlab.figures import drawing, style
from regionlab.figures.captions import Heading, Names, premise_remarks, whole_caption
from regionlab.figures.drawing import Layer
from regionlab.figures.fonts import fit_fonts
from regionlab.figures.panel import DRAWN, MAX_LABELS, Panel, add_heading, cell_room
from regionlab.figures.policies import WORDS_MEANING, PolicyKey, PolicyLabels, number_policies
from regionlab.model.values import Floats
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
        self.figure = style.new_figure(columns * width, rows * height)
        self._layout = PageLayout(w_pad=MARGIN, h_pad=MARGIN)
        self.figure.set_layout_engine(self._layout)
        self.grid = self.figure.add_gridspec(rows, columns)
        self.headings: list[Heading] = []
        # What the panels call the hypotheses, and which of them they mention.
        self.names, self.named = Names(), set[str]()

    def add_axes(self, place: Any, name: str, *, is_solid: bool = False) -> Any:
        """`place` is an index of `grid`."""
        if is_solid:
            self._layout.left = SOLID_MARGIN
        projection = "3d" if is_solid else None
        return self.figure.add_subplot(self.grid[place], projection=projection, label=name)

    def draw(self, panel: Panel, place: Any, *, is_solid: bool = False) -> Axes:
        self.names, self.named = panel.options.names, self.named | panel.named
        if not self.words.legend:
            panel = replace(panel, notes=[*panel.notes, *remarks_on(panel.layers)])
        ax: Axes = self.add_axes(place, panel.parts[0].name, is_solid=is_solid)
        self.headings.append(panel.draw(ax, self.width))
        return ax

    def finish(self, handles: Sequence[Artist] = (), facts: Sequence[str] = ()) -> Figure:
        """Add all that is not a panel, and grow the figure so that no text squeezes the panels.

        `handles` go into the legend. `facts` are lines that stay in the figure even if it is bare.
        """
        figure, words = self.figure, self.words
        layers = [layer for ax in figure.axes if ax in DRAWN for layer in DRAWN[ax].layers]
        room = figure.get_figwidth() - 2 * MARGIN
        # The layout is not known yet, so this errs on the small side.
        beside = max(len(ax.get_ylabel().splitlines()) for ax in figure.axes)
        frame = np.array([self.width - 0.6 - beside * TEXT_LINE, self._height - 0.45])
        key, meaning = _settle_labels(figure.axes, frame, room)
        caption = words.saying(meaning, *remarks_on(layers)).caption
        if words.bare:
            figure.set_label(whole_caption(words.title, self.headings, caption))
        else:
            style.add_heading(figure, words.title)
        if words.legend and not words.bare:
            self._write(style.wrap(caption, room, style.TICK_SIZE, max_lines=10))
        self._write(_in_lines(self.names.key(self.named), room), multialignment="left")
        if words.legend and (handles := [*_entries(figure, layers, room), *handles]):
            self._stack(self._legend(handles, room))
        lines = [style.wrap(fact, room, style.TICK_SIZE) for fact in facts]
        self._write("\n".join(lines), multialignment="left", linespacing=1.4)
        if key:
            self._layout.foot += key.height + MARGIN
            key.hang(figure, self._layout.foot)
        # The layout engine overlooks the names of a solid's floor, which reach below its Axes.
        floors = [ax.get_xlabel() + ax.get_ylabel() for ax in figure.axes if ax.name == "3d"]
        self._layout.foot += TEXT_LINE / 3 * max((f.count("\n") for f in floors), default=0)
        fit_fonts(figure)
        lines_by_row: dict[int, int] = defaultdict(int)
        for ax in figure.axes:
            row = ax.get_subplotspec().rowspan.start  # type: ignore[union-attr]
            lines_by_row[row] = max(lines_by_row[row], _text_lines(ax))
        text = TEXT_LINE * sum(lines_by_row.values()) + self._layout.foot
        text += HEADING_LINE * len(figure.get_suptitle().splitlines())
        figure.set_figheight(figure.get_figheight() + text)
        return figure

    def _foot(self) -> Any:
        """Figure coordinates, raised above what stands at the foot so far."""
        return offset_copy(self.figure.transFigure, self.figure, y=self._layout.foot + MARGIN)

    def _write(self, text: str, **look: Any) -> None:
        if text:
            look |= {"ha": "center", "va": "bottom", "fontsize": style.TICK_SIZE}
            self._stack(self.figure.text(0.5, 0, text, transform=self._foot(), **look))

    def _stack(self, artist: Any) -> None:
        fit_fonts(artist)
        self._layout.foot += artist.get_window_extent().height / self.figure.dpi + MARGIN

    def _legend(self, handles: Sequence[Artist], room: float) -> Any:
        """In as few rows as fit."""
        labels = [str(handle.get_label()) for handle in handles]
        widths = [style.text_width(label, style.TICK_SIZE) + ENTRY_MARGIN for label in labels]
        columns = len(labels) if sum(widths) <= room else max(1, int(room / max(widths)))
        return self.figure.legend(
            handles,
            labels,
            loc="lower center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=self._foot(),
            ncols=-(-len(labels) // -(-len(labels) // columns)),
            frameon=False,
            fontsize=style.TICK_SIZE,
            columnspacing=1.5,
            borderpad=0,
            borderaxespad=0,
        )


def panel_figure(
    panels: Sequence[Panel], words: PageWords, pairs: bool, handles: Sequence[Artist] = ()
) -> Figure:
    """The panels in a grid. Unless `pairs`, one with three axes is a solid."""
    dimension = max(len(panel.axes) for panel in panels)
    columns, width, height = _grid(len(panels), dimension, pairs)
    page = Page(words, columns, math.ceil(len(panels) / columns), width, height)
    cell = cell_room(width, dimension) if dimension > (2 if pairs else 3) else None
    most_labels = max(2, min(MAX_LABELS, LABELS_ON_A_PAGE // len(panels)))
    for place, panel in enumerate(panels):
        is_solid = len(panel.axes) == 3 and not pairs
        page.draw(panel.fitted(most_labels, cell), place, is_solid=is_solid)
    return page.finish(handles)


def _grid(count: int, dimension: int, pairs: bool) -> tuple[int, float, float]:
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
    width = 1.2 * min(size)
    most_labels = min(MAX_LABELS, max(3, int(2.5 * size[0])))
    in_pairs = ax.name != "3d" and len(panel.axes) > 2
    panel = panel.fitted(most_labels, cell_room(width, len(panel.axes)) if in_pairs else None)
    names_key = [f"{entry}." for entry in panel.options.names.key(panel.named)]
    remarks = remarks_on([*panel.earlier, *panel.layers])
    replace(panel, notes=[*panel.notes, *names_key, *remarks]).draw(ax, width)
    if panel.options.bare and names_key:
        add_heading(ax, Heading("", names_key), width)
    if handles := _layer_entries(panel.layers, width / 2):
        earlier = ax.get_legend()
        place = "upper right" if ax.name == "3d" or ax.child_axes else "best"
        add_legend(ax, [*(earlier.legend_handles if earlier else []), *handles], place)
    key = _settle_labels([ax], 0.9 * size, size[0])[0] if panel.options.annotate else None
    if key:
        _hang_under(host, key)
    fit_fonts(host)
    if page.get_layout_engine() is None:
        # Nothing else will make room, so it is taken from the Axes, as for a colour bar.
        above = max(0, ax.title.get_window_extent().y1 + 2 - page.bbox.y1) / host.bbox.height
        below = key.height / size[1] if key else 0
        box, is_in_layout = host.get_position(original=True), host.get_in_layout()
        rise, share = min(below, 0.4) * box.height, max(1 - above - below, 0.4)
        host.set_position(box.shrunk(1, share).translated(0, rise))
        host.set_in_layout(is_in_layout)


def _hang_under(host: Axes, key: PolicyKey) -> None:
    for earlier in [artist for artist in host.artists if isinstance(artist, PolicyKey)]:
        earlier.remove()
    has_ticks = host.axison and host.name != "3d"
    key.hang(host, -TEXT_LINE * (len(host.get_xlabel().splitlines()) + 1.5 if has_ticks else 1))


def _settle_labels(
    axes: Sequence[Axes], frame: Floats, room: float
) -> tuple[PolicyKey | None, str]:
    """Keep words if all of them fit in Axes of this size, and else number the policies.

    Returns the key to the numbers, or the sentence that explains the words.
    """
    found = [(ax, each) for ax in axes for each in ax.artists if isinstance(each, PolicyLabels)]
    if all(labels.fit_in_words(frame) for _, labels in found):
        return None, WORDS_MEANING * bool(found)
    for ax in dict(found):
        DRAWN[ax].tighten(ax)
    return PolicyKey(number_policies([labels for _, labels in found]), room), ""


def remarks_on(layers: Sequence[Layer]) -> list[str]:
    return premise_remarks((layer.label, layer.part.premises) for layer in layers)


@contextmanager
def curves_on(own: Axes | None, words: PageWords, height: float) -> Iterator[Axes]:
    """A user's own Axes, or else a page one column wide. The lines drawn inside get a legend."""
    page = Page(words, 1, 1, style.COLUMN_WIDTH, height) if own is None else None
    ax: Any = page.add_axes(0, "") if page else own
    earlier = len(ax.lines)
    yield ax
    style.style_axes(ax)
    if page:
        page.finish(handles=ax.lines)
    else:
        add_legend(ax, ax.lines[earlier:])
        fit_fonts(ax)


def add_legend(ax: Axes, handles: Sequence[Any], place: Any = "best") -> None:
    """The labels are given in full, since matplotlib would pass over one that starts with "_"."""
    labels = [handle.get_label() for handle in handles]
    ax.legend(handles, labels, loc=place, fontsize=style.NOTE_SIZE, frameon=False)


def _entries(figure: Figure, layers: Sequence[Layer], room: float) -> list[Line2D]:
    """The legend explains the layers, and just the marks that the panels have."""
    handles = _layer_entries(layers, room - ENTRY_MARGIN)
    cells = [cell for ax in figure.axes if ax in DRAWN for cell in (ax, *ax.child_axes)]
    color = layers[0].color if len({layer.color for layer in layers}) == 1 else style.MUTED
    marks = [line for cell in cells for line in cell.lines if line.get_linestyle() == "None"]
    for label, mark in {str(line.get_label()): line for line in marks}.items():
        if not label.startswith("_"):
            handles.append(entry := Line2D([], []))
            entry.update_from(mark)
            is_own = mark.get_color() in {layer.color for layer in layers}
            entry.set(color=color if is_own else mark.get_color(), alpha=None)
    drawn = [artist for cell in cells for artist in (*cell.lines, *cell.collections)]
    if any(artist.get_gid() == drawing.OUTER_LINE["gid"] for artist in drawn):
        handles.append(Line2D([], [], color=color, label="outer bound", **drawing.OUTER_LINE))
    return handles


def _layer_entries(layers: Sequence[Layer], width: float) -> list[Line2D]:
    named = list({layer.label: layer for layer in layers if layer.label}.values())
    return [
        Line2D(
            [],
            [],
            color=layer.color,
            ls=layer.dashes,
            lw=style.LINE_WIDTH,
            label=style.wrap(layer.label, width, style.TICK_SIZE, max_lines=2),
        )
        for layer in (named[pick] for pick in evenly_spread(len(named), MAX_ENTRIES))
    ]


def _in_lines(entries: Sequence[str], room: float) -> str:
    """As many to a line as fit."""
    lines: list[str] = []
    for entry in entries:
        fits = lines and style.text_width(f"{lines[-1]}; {entry}", style.TICK_SIZE) <= room
        lines.append(f"{lines.pop()}; {entry}" if fits else entry)
    return "\n".join(style.wrap(line, room, style.TICK_SIZE) for line in lines)


def _text_lines(ax: Axes) -> int:
    """How many lines of text stand above and below a panel."""
    notes = [
        text.get_text()
        for text in ax.texts
        if text.get_gid() == "note" and text.get_verticalalignment() == "bottom"
    ]
    below = max(len(cell.get_xlabel().splitlines()) for cell in ax.child_axes or [ax])
    return below + sum(len(text.splitlines()) for text in [ax.get_title(), *notes])
