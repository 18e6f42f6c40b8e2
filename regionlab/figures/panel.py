"""One panel: the layers of one sub-region on the axes chosen for it, with its words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes

from regionlab.figures import drawing, style, views
from regionlab.figures.captions import Heading, Names, Notation, check_notation, panel_notes
from regionlab.figures.drawing import Layer, Marks, Scale
from regionlab.figures.policies import PolicyLabels, rates_by_state
from regionlab.figures.views import Rectangle, SharedEffort, View
from regionlab.model.values import Floats
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.views import Hold
from regionlab.support.progress import report_progress

# As shares of a panel's width: what is left beside the vertical axis's ticks and name, the length
# of a solid's axis, and the room for its name.
TEXT_SHARE, SOLID_SHARES = 0.68, np.array([0.25, 0.38])
# The same for all the cells in a row of a matrix, and for the notes in its empty corner.
CELLS_SHARE, CORNER_SHARE, CORNER_LINES = 0.54, 0.42, 6
# In inches: the widest name that the axis of a panel can take.
LONGEST_NAME = 1.4
# In inches. Three panels across a page are narrower, and two are not.
NARROW = 2.5
# An axis runs to this multiple of the largest exponent: in a solid, in a polygon, and where there
# are labels in words to make room for or the axis stands for infinity.
SOLID_HEADROOM, HEADROOM, WIDE_HEADROOM = 1.05, 1.12, 1.3
MAX_LABELS, MAX_MARKED_LAYERS, MAX_STATES_IN_KEY = 15, 3, 4
# On a curve with too many vertices to mark, a few labels show the trend and more would only crowd.
# They are at least this share of an axis apart.
LABELS_AMONG_MANY, APART_AMONG_MANY = 4, 0.12

# For the axes of each cell, the view there of each layer and then of each outline.
Shown = dict[tuple[str, ...], list[View | None]]


@dataclass(frozen=True)
class PanelOptions:
    """The arguments of `plot_polytope` that every panel of a figure shares."""

    hold: Hold = None
    annotate: bool | None = None
    notation: Notation = "words"
    bare: bool = False
    effort: SharedEffort = field(default_factory=SharedEffort)
    most_labels: int = MAX_LABELS
    names: Names = field(default_factory=Names)

    def __post_init__(self) -> None:
        check_notation(self.notation)

    def naming(self, names: Names, cell: float = 0) -> "PanelOptions":
        """Numbered, if a name is too long for an axis, or in a matrix for a `cell` this wide."""
        has_two = self.notation == "paper" or (self.bare and not cell)
        longest = (cell or LONGEST_NAME) / (2 if has_two else 1)
        is_long = style.text_width("\n".join(names.hypotheses), style.TICK_SIZE) > longest
        return replace(self, names=replace(names, is_numbered=is_long))


@dataclass(frozen=True)
class Panel:
    """`notes` go before the panel's own. `earlier` are the layers that the Axes show already.
    `marks` take the place of the layers' vertices and max-min points. `outlines` are those of
    the states whose intersection the first layer is.

    The `width` of its methods is the room, in inches, that the panel has with all its text.
    """

    layers: Sequence[Layer]
    axes: Sequence[str]
    options: PanelOptions
    notes: Sequence[str] = ()
    earlier: Sequence[Layer] = ()
    marks: Sequence[Marks] | None = None
    outlines: Sequence[Layer] = ()

    @cached_property
    def parts(self) -> list[NamedPolytope]:
        return [layer.part for layer in (*self.layers, *self.earlier)]

    @property
    def is_annotated(self) -> bool:
        return len(self.parts) == 1 if self.options.annotate is None else self.options.annotate

    def fitted(self, most_labels: int, width: float, cells: int) -> "Panel":
        """With names and labels that it has room for. `cells` are those in a row of a matrix."""
        cell = cells and CELLS_SHARE * width / cells
        options = self.options.naming(Names.of(self.parts[0]), cell)
        return replace(self, options=replace(options, most_labels=most_labels))

    @property
    def drawn(self) -> list[Layer]:
        return [*self.layers, *self.outlines]

    def draw(self, ax: Axes, width: float, with_names: bool = False) -> Heading:
        """On 3-D Axes a solid; on others an interval, a polygon, or a matrix of polygons.
        `with_names`, its notes spell out the hypotheses that it numbers."""
        report_progress(f"Drawing: {self.parts[0].title}")
        title, notes = heading = self._draw(ax, width)
        DRAWN[ax], unit = self, self.parts[0].unit
        # The cells of a matrix have no room to name the unit or, in words, what is declared.
        is_matrix = bool(unit and ax.name != "3d" and len(self.axes) > 2)
        if self.options.bare:
            corner = [title] * (self.options.notation == "words") + [f"Exponents in {unit}"]
            title, notes = "", corner * is_matrix
        elif is_matrix:
            title += f": exponents ({unit})"
        notes = [*notes, *(f"{entry}." for entry in self.options.names.key() if with_names)]
        if title or notes:
            add_heading(ax, Heading(title, notes), width)
        return heading

    def _draw(self, ax: Axes, width: float) -> Heading:
        in_pairs = ax.name != "3d" and len(self.axes) > 2
        hold, names = self.options.hold, self.options.names
        cells = combinations(self.axes, 2) if in_pairs else [tuple(self.axes)]
        view = partial(views.view, hold=hold, effort=self.options.effort, is_small=in_pairs)
        shown = {axes: [view(layer.part, axes) for layer in self.layers] for axes in cells}
        by_layer = list(zip(*shown.values(), strict=True))
        for axes, cell in shown.items():
            # A state is sliced where the intersection is, and not at a max-min value of its own.
            for part in [layer.part for layer in self.outlines]:
                own_axes = [truth for truth in axes if truth != part.name]
                cell.append(cell[0] and view(part, own_axes, hold=cell[0].held))
        (self._draw_matrix if in_pairs else self._draw_single)(ax, shown, width)
        notes = panel_notes(self.parts, self.axes, hold, by_layer, names, in_pairs=in_pairs)
        return Heading(names.title(*self.parts), [*self.notes, *notes])

    def tighten(self, ax: Any) -> None:
        """Take back the room that was left for labels in words, once numbers stand for them."""
        for truth, letter, limit in zip(self.axes, "xy", _limits(ax), strict=False):
            if ax.name != "3d" and not self.earlier and not self._is_unbounded(truth):
                ax.set(**{f"{letter}lim": (0, limit * HEADROOM / WIDE_HEADROOM)})

    def _draw_single(self, ax: Any, shown: Shown, width: float) -> None:
        is_solid, is_fresh = ax.name == "3d", not ax.has_data()
        if is_fresh:
            (drawing.style_solid if is_solid else style.style_axes)(ax)
        headroom = SOLID_HEADROOM if is_solid else WIDE_HEADROOM if self.is_annotated else HEADROOM
        for truth, letter in zip(self.axes, "xyz", strict=False):
            ruler = getattr(ax, f"{letter}axis")
            self._rule(ruler, truth, self._scale(truth, shown, headroom, ruler), width)
        if is_solid:
            drawing.fit_solid(ax)
        if len(self.axes) == 1:
            ax.set(yticks=[], ylim=(-1, len(self.drawn)))
            ax.spines["left"].set_visible(False)
        self._draw_layers(ax, self.axes, cell_views := shown[tuple(self.axes)])
        if self.is_annotated and cell_views[0] and len(self.axes) > 1:
            self._label_policies(ax, cell_views[0])

    def _rule(self, ruler: Any, truth: str, scale: Scale, width: float) -> None:
        """Give an axis its ticks and its name. Solids, narrow panels and long names leave it to a
        title to say what is declared."""
        part, is_solid = self.parts[0], ruler.axes.name == "3d"
        length, room = width * SOLID_SHARES if is_solid else [width * TEXT_SHARE] * 2
        # The two axes of a solid's floor end in one corner.
        scale.apply(ruler, length, has_neighbour=is_solid and ruler.axis_name != "z")
        unit, size = scale.unit(part.unit), style.TICK_SIZE if is_solid else style.LABEL_SIZE
        words = self.options.names.describe(part, truth) + unit * (not part.unit)
        is_tight = is_solid or width < NARROW or style.text_width(words, size) > room
        if part.unit and is_tight and not self.options.bare:
            words = f"when {self.options.names[truth]} is true"
        quantity = "exponent" if is_solid or scale.power else "error exponent"
        words = style.wrap(words, room, size, max_lines=3) + f"\n{quantity}{unit}" * bool(part.unit)
        style.set_label(ruler, self._symbol(truth, room, unit) or words, size)

    def _symbol(self, truth: str, room: float, unit: str) -> str:
        """The axis in the paper's notation, if that is asked for."""
        found = self.options.notation == "paper" and self.options.names.symbol(self.parts[0], truth)
        return style.written_symbol(*found, unit, room) if found else ""

    def _draw_matrix(self, host: Axes, shown: Shown, width: float) -> None:
        """The lower triangle of all pairs. Each cell is an inset, labelled "x|y"."""
        host.set_axis_off()
        count = len(self.axes) - 1
        existing: Any = {cell.get_label(): cell for cell in host.child_axes}
        room, unit = CELLS_SHARE * width / count, self.parts[0].unit
        for (column, across), (row, up) in combinations(enumerate(self.axes), 2):
            if not (cell := existing.get(f"{across}|{up}")):
                box = np.array([column, count - row, 0.88, 0.88]) / (count - 0.12)
                cell = style.style_axes(host.inset_axes(tuple(box), label=f"{across}|{up}"))
                cell.tick_params(labelbottom=row == count, labelleft=column == 0)
                cell.tick_params(labelsize=style.NOTE_SIZE)
            sides = (across, cell.xaxis, row == count), (up, cell.yaxis, column == 0)
            for truth, ruler, is_outer in sides:
                scale = self._scale(truth, shown, HEADROOM, ruler)
                scale.apply(ruler, room, has_neighbour=True)
                if is_outer:
                    words = self.options.names[truth] + " is true" * bool(unit)
                    name = self._symbol(truth, room, "") or style.wrap(words, room, style.NOTE_SIZE)
                    # At a symbol's size, the unit would be longer than the cell.
                    power = scale.unit(unit * (name[0] != "$")).replace(" ", "\n", 1)
                    style.set_label(ruler, name + power * bool(scale.power), style.NOTE_SIZE)
            self._draw_layers(cell, [across, up], shown[across, up])

    def _is_unbounded(self, truth: str) -> bool:
        return any(truth in part.unbounded for part in self.parts)

    def _scale(self, truth: str, shown: Shown, headroom: float, ruler: Any) -> Scale:
        drawn = [view for cell in shown.values() for view in cell if view and truth in view.axes]
        ends = [float(view.inner.outer.extent[view.axes.index(truth)]) for view in drawn]
        marked = [np.reshape(each.points, (-1, len(self.axes))) for each in self.marks or ()]
        columns = [points[:, self.axes.index(truth)] for points in marked]
        ends += [column.max(initial=0, where=np.isfinite(column)) for column in columns]
        reach = max([views.reach(self.parts, truth), *ends])
        # An axis is never shortened, unless it had no numbers so far.
        was_blank = self.earlier and not views.reach(self.parts[len(self.layers) :], truth)
        least = ruler.get_view_interval()[1] if ruler.axes.has_data() and not was_blank else 0
        limit = reach * (WIDE_HEADROOM if self._is_unbounded(truth) else headroom)
        return Scale(max(limit, least) or 1, reach > 0, self._is_unbounded(truth))

    def _draw_layers(self, ax: Axes, axes: Sequence[str], cell: Sequence[View | None]) -> None:
        limits, count = _limits(ax)[: len(axes)], len(self.layers)
        is_small, marks = len(axes) < len(self.axes), []
        for position, (layer, view) in enumerate(zip(self.drawn, cell, strict=True)):
            if view is None or not (view.axes or position < count):
                continue
            bounds = view.cut_off(axes, limits)
            if len(axes) == 1:
                drawing.draw_interval(ax, layer, bounds, len(cell) - 1 - position)
                continue
            if len(axes) == 2:
                width = 1 if is_small or position >= count else style.LINE_WIDTH
                drawing.draw_polygon(ax, layer, bounds, 0.16 / count**0.7, width)
            else:
                opacity = 0.95 if count == 1 and not ax.collections else 0.6 / count
                drawing.draw_solid(ax, layer, bounds, opacity)
            if self.marks is None and position < count <= MAX_MARKED_LAYERS:
                # The diamond goes first, so that a vertex's dot shows inside it.
                color, corners = {"color": layer.color}, bounds[0].pareto_vertices
                max_min = views.max_min_mark(layer.part, axes, view.held)
                marks.append(Marks(max_min, "max-min point", drawing.MAX_MIN_MARKER | color))
                is_exact = view.gap == 0 and view.axes == tuple(axes)
                if is_exact and not is_small and len(corners) <= drawing.MAX_MARKED_VERTICES:
                    marks.append(Marks(corners, "Pareto vertex", drawing.VERTEX_MARKER | color))
        for given in self.marks or ():
            points = np.reshape(given.points, (-1, len(self.axes)))
            points = points[:, [*map(self.axes.index, axes)]].clip(max=limits)
            if len(axes) == 1:  # Halfway up the intervals.
                points = np.column_stack([points, np.full(len(points), (count - 1) / 2)])
            marks.append(given._replace(points=points))
        for each in [each for each in marks if len(each.points)]:
            each.draw(ax)

    def _label_policies(self, ax: Axes, view: View) -> None:
        """Label some points on the first layer's boundary with policies that reach them."""
        part, corners, policies = self.parts[0], view.inner.pareto_vertices, view.policies
        if len(view.axes) < len(self.axes):
            return
        if isinstance(part, Rectangle):
            middles = [np.where(np.equal(self.axes, t), 1, 0.5) * corners[0] for t in part.sides]
            corners, policies = np.array(middles), [s.policies[0] for s in part.sides.values()]
        is_dense = len(corners) > drawing.MAX_MARKED_VERTICES
        if policies is None or (is_dense and len(self.axes) == 3):
            return
        states = max(len(rates_by_state(policies[end])) for end in (0, -1))
        if states > MAX_STATES_IN_KEY:
            return
        if is_dense or view.gap:
            rows = _spread(corners / _limits(ax), LABELS_AMONG_MANY, apart=APART_AMONG_MANY)
            look = drawing.VERTEX_MARKER | {"color": self.layers[0].color}
            Marks(corners[rows], "labelled point", look).draw(ax)
        else:
            rows = _spread(corners / _limits(ax), self.options.most_labels // states, apart=0)
        PolicyLabels(ax, corners[rows], [policies[row] for row in rows])


# What each Axes shows, so that a later call draws on the same axes and scale.
DRAWN: WeakKeyDictionary[Axes, Panel] = WeakKeyDictionary()


def _limits(ax: Any) -> list[float]:
    return [getattr(ax, f"get_{letter}lim")()[1] for letter in "xyz"[: 2 + (ax.name == "3d")]]


def add_heading(ax: Axes, heading: Heading, width: float) -> None:
    """Notes stand under the title, or if they are few in the empty corner of a matrix."""
    for earlier in [text for text in ax.texts if text.get_gid() == "note"]:
        earlier.remove()
    top, room = (drawing.SOLID_TOP, 0.85 * width) if ax.name == "3d" else (1, TEXT_SHARE * width)
    corner, note = (
        "\n".join(style.wrap(each, space, style.NOTE_SIZE, max_lines=8) for each in heading.notes)
        for space in (CORNER_SHARE * width, room)
    )
    look: dict[str, Any] = {"fontsize": style.NOTE_SIZE, "color": style.MUTED, "gid": "note"}
    look |= {"xycoords": "axes fraction", "textcoords": "offset points"}
    if ax.child_axes and corner.count("\n") < CORNER_LINES:
        ax.annotate(corner, (1, top), (0, -2), ha="right", va="top", **look)
        pad = 7.0
    else:
        written = ax.annotate(note, (0.5, top), (0, 4), ha="center", va="bottom", **look)
        pad = 8 + 72 * written.get_window_extent().height / ax.figure.dpi * bool(note)
    title = style.wrap(heading.title, room, style.TITLE_SIZE)
    # Axes3D.set_title would move the title down onto the note.
    Axes.set_title(ax, title, fontsize=style.TITLE_SIZE, y=top, pad=pad)


def _spread(points: Floats, count: int, *, apart: float) -> list[int]:
    """The rows of up to `count` points, each chosen as far as can be from those before it."""
    chosen = [int(points[:, 0].argmax())]
    while len(chosen) < min(count, len(points)):
        distances = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1)
        if distances.max() <= apart:
            break
        chosen.append(int(distances.argmax()))
    return sorted(chosen, key=lambda row: points[row].tolist())
