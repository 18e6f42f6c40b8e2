"""One panel: the layers of one sub-region on the axes chosen for it, with its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes

from regionlab.figures import drawing, style, views
from regionlab.figures.captions import Heading, Names, Notation, panel_notes
from regionlab.figures.drawing import Layer, Marks, Scale
from regionlab.figures.policies import PolicyLabels
from regionlab.figures.views import Rectangle, SharedEffort, View
from regionlab.model.values import Floats
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.views import Hold
from regionlab.support.progress import report_progress

# As shares of a panel's width: what is left beside the vertical axis's ticks and name, the length
# of a solid's axis, and the room for its name.
TEXT_SHARE, SOLID_AXIS_SHARE, SOLID_TEXT_SHARE = 0.68, 0.25, 0.38
# The same for all the cells in a row of a matrix, and for the notes in its empty corner.
CELLS_SHARE, CORNER_SHARE, CORNER_LINES = 0.54, 0.42, 6
# In inches: the widest name that the axis of a panel can take.
LONGEST_NAME = 1.4
# In inches. Three panels across a page are narrower, and two are not.
NARROW = 2.5
# An axis runs to this multiple of the largest exponent: in a solid, in a polygon, and where there
# are labels in words to make room for or the axis stands for infinity.
SOLID_HEADROOM, HEADROOM, WIDE_HEADROOM = 1.05, 1.12, 1.3
MAX_LABELS, MAX_MARKED_LAYERS = 15, 3
# On a curve with too many vertices to mark, a few labels show the trend and more would only crowd.
# They are at least this share of an axis apart.
LABELS_AMONG_MANY, APART_AMONG_MANY = 4, 0.12

# For the axes of each cell, each layer's view there.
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


@dataclass(frozen=True)
class Panel:
    """`notes` go before the panel's own. `earlier` are the layers that the Axes show already.
    `marks` take the place of the layers' vertices and max-min points.

    The `width` of its methods is the room, in inches, that the panel has with all its text.
    """

    layers: Sequence[Layer]
    axes: Sequence[str]
    options: PanelOptions
    notes: Sequence[str] = ()
    earlier: Sequence[Layer] = ()
    marks: Sequence[Marks] | None = None

    @cached_property
    def parts(self) -> list[NamedPolytope]:
        return [layer.part for layer in (*self.layers, *self.earlier)]

    def fitted(self, most_labels: int, cell: float | None = None) -> "Panel":
        """With names, and a number of labels, that it has room for."""
        names = fitting_names(Names.of(self.parts[0]), self.options, cell)
        return replace(self, options=replace(self.options, most_labels=most_labels, names=names))

    @property
    def named(self) -> set[str]:
        """The hypotheses that it can mention."""
        part = self.parts[0]
        held = [*getattr(part, "held", ())]
        held += self.options.hold if isinstance(self.options.hold, Mapping) else ()
        return {part.name, *self.axes, *held, *part.unbounded, *part.flat}

    def draw(self, ax: Axes, width: float) -> Heading:
        """On 3-D Axes a solid; on others an interval, a polygon, or a matrix of polygons."""
        in_pairs = ax.name != "3d" and len(self.axes) > 2
        hold, names = self.options.hold, self.options.names
        title = names.title(self.parts[0])
        report_progress(f"Drawing: {title}")
        cells = combinations(self.axes, 2) if in_pairs else [tuple(self.axes)]
        shown: Shown = {axes: [] for axes in cells}
        for layer in self.layers:
            effort = self.options.effort
            effort = effort.for_small_cells(layer.part) if in_pairs else effort
            for axes, cell_views in shown.items():
                cell_views.append(views.view(layer.part, axes, hold, effort))
        DRAWN[ax] = self
        (self._draw_matrix if in_pairs else self._draw_single)(ax, shown, width)
        by_layer = list(zip(*shown.values(), strict=True))
        notes = panel_notes(self.parts, self.axes, hold, by_layer, names, in_pairs=in_pairs)
        heading, unit = Heading(title, [*self.notes, *notes]), self.parts[0].unit
        # The cells of a matrix have no room to name the unit or, in words, what is declared.
        if in_pairs and unit and self.options.bare:
            corner = [title] * (self.options.notation == "words") + [f"Exponents in {unit}"]
            add_heading(ax, Heading("", corner), width)
        elif in_pairs and unit:
            add_heading(ax, heading._replace(title=f"{title}: exponents ({unit})"), width)
        elif not self.options.bare:
            add_heading(ax, heading, width)
        return heading

    def tighten(self, ax: Axes) -> None:
        """Take back the room that was left for labels in words, once numbers stand for them."""
        if ax.name != "3d" and not self.earlier:
            for truth, ruler in zip(self.axes, (ax.xaxis, ax.yaxis), strict=True):
                if not any(truth in part.unbounded for part in self.parts):
                    limit = ruler.get_view_interval()[1] * HEADROOM / WIDE_HEADROOM
                    ax.set(**{f"{ruler.axis_name}lim": (0, limit)})  # type: ignore[attr-defined]

    def _draw_single(self, ax: Any, shown: Shown, width: float) -> None:
        is_solid, is_fresh = ax.name == "3d", not ax.has_data()
        rulers = [getattr(ax, f"{letter}axis") for letter in "xyz"[: len(self.axes)]]
        if is_fresh:
            (drawing.style_solid if is_solid else style.style_axes)(ax)
        (cell_views,) = shown.values()
        headroom = WIDE_HEADROOM if self.options.annotate else HEADROOM
        scales = []
        for truth, ruler in zip(self.axes, rulers, strict=True):
            least = 0 if is_fresh else ruler.get_view_interval()[1]
            scale = self._scale(truth, shown, SOLID_HEADROOM if is_solid else headroom, least)
            length = width * (SOLID_AXIS_SHARE if is_solid else TEXT_SHARE)
            # The two axes of a solid's floor end in one corner.
            scale.apply(ruler, length, has_neighbour=is_solid and ruler is not ax.zaxis)
            size = style.TICK_SIZE if is_solid else style.LABEL_SIZE
            style.set_label(ruler, self._axis_label(truth, scale, is_solid, width), size)
            scales.append(scale)
        if is_solid:
            drawing.fit_solid(ax)
        if len(self.axes) == 1:
            ax.set(yticks=[], ylim=(-1, len(self.layers)))
            ax.spines["left"].set_visible(False)
        self._draw_layers(ax, self.axes, cell_views, scales, style.LINE_WIDTH)
        if self.options.annotate and cell_views[0] and len(self.axes) > 1:
            self._label_policies(ax, cell_views[0], [scale.limit for scale in scales])

    def _axis_label(self, truth: str, scale: Scale, is_solid: bool, width: float) -> str:
        """Solids, narrow panels and long names leave it to a title to say what is declared."""
        part = self.parts[0]
        unit, room = scale.unit(part.unit), (SOLID_TEXT_SHARE if is_solid else TEXT_SHARE) * width
        size = style.TICK_SIZE if is_solid else style.LABEL_SIZE
        if written := self._symbol(truth, room, unit):
            return written
        words = self.options.names.describe(part, truth)
        if not part.unit:
            return style.wrap(words + unit, room, size, max_lines=3)
        is_tight = is_solid or width < NARROW or style.text_width(words, size) > room
        if is_tight and not self.options.bare:
            words = f"when {self.options.names[truth]} is true"
        quantity = "exponent" if is_solid or scale.power else "error exponent"
        return f"{style.wrap(words, room, size, max_lines=3)}\n{quantity}{unit}"

    def _symbol(self, truth: str, room: float, unit: str) -> str:
        """The axis in the paper's notation, if that is asked for."""
        found = self.options.notation == "paper" and self.options.names.symbol(self.parts[0], truth)
        return style.written_symbol(*found, unit, room) if found else ""

    def _draw_matrix(self, host: Axes, shown: Shown, width: float) -> None:
        """The lower triangle of all pairs. Each cell is an inset, labelled "x|y"."""
        host.set_axis_off()
        count = len(self.axes) - 1
        existing = {cell.get_label(): cell for cell in host.child_axes}
        room = cell_room(width, len(self.axes))
        for (column, across), (row, up) in combinations(enumerate(self.axes), 2):
            cell: Any = existing.get(f"{across}|{up}")
            is_fresh = cell is None
            if is_fresh:
                box = np.array([column, count - row, 0.88, 0.88]) / (count - 0.12)
                cell = host.inset_axes(tuple(box), label=f"{across}|{up}")
                style.style_axes(cell)
                cell.tick_params(labelbottom=row == count, labelleft=column == 0)
                cell.tick_params(labelsize=style.NOTE_SIZE)
            scales = []
            sides = (across, cell.xaxis, row == count), (up, cell.yaxis, column == 0)
            for truth, ruler, is_outer in sides:
                least = 0 if is_fresh else ruler.get_view_interval()[1]
                scales.append(scale := self._scale(truth, shown, HEADROOM, least))
                scale.apply(ruler, room, has_neighbour=True)
                if is_outer:
                    words = self.options.names[truth] + " is true" * bool(self.parts[0].unit)
                    words = self._symbol(truth, room, "") or style.wrap(
                        words, room, style.NOTE_SIZE
                    )
                    power = "\n" + scale.unit(self.parts[0].unit).lstrip() if scale.power else ""
                    style.set_label(ruler, words + power, style.NOTE_SIZE)
            self._draw_layers(cell, [across, up], shown[across, up], scales, 1, mark_vertices=False)

    def _scale(self, truth: str, shown: Shown, headroom: float, least: float) -> Scale:
        bounds = [
            float(view.outer.extent[view.axes.index(truth)])
            for cell_views in shown.values()
            for view in cell_views
            if view and truth in view.axes
        ]
        marked = [each.points[:, self.axes.index(truth)] for each in self.marks or ()]
        bounds += [column.max(initial=0, where=np.isfinite(column)) for column in marked]
        reach = max([views.reach(self.parts, truth), *bounds])
        is_unbounded = any(truth in part.unbounded for part in self.parts)
        if self.earlier and not views.reach(self.parts[len(self.layers) :], truth):
            least = 0  # The axis had no numbers so far, so its length meant nothing.
        limit = reach * (WIDE_HEADROOM if is_unbounded else headroom) or least or 1
        return Scale(max(limit, least), has_numbers=reach > 0, is_unbounded=is_unbounded)

    def _draw_layers(
        self,
        ax: Axes,
        axes: Sequence[str],
        cell_views: Sequence[View | None],
        scales: Sequence[Scale],
        line_width: float,
        *,
        mark_vertices: bool = True,
    ) -> None:
        limits, count = [scale.limit for scale in scales], len(self.layers)
        for position, (layer, bounded) in enumerate(zip(self.layers, cell_views, strict=True)):
            if bounded is None:
                continue
            view = bounded.cut_off(axes, limits)
            if len(axes) == 1:
                drawing.draw_interval(ax, layer, view, count - 1 - position)
                continue
            if len(axes) == 2:
                opacity = 0.16 / count**0.7 * layer.is_filled
                drawing.draw_polygon(ax, layer, view, opacity=opacity, width=line_width)
            else:
                is_alone = count == 1 and not ax.collections
                opacity = (0.95 if is_alone else 0.6 / count) * layer.is_filled
                drawing.draw_solid(ax, layer, view, opacity=opacity)
            if self.marks is not None or count > MAX_MARKED_LAYERS:
                continue
            # The diamond goes first, so that a vertex's dot shows inside it.
            color, corners = {"color": layer.color}, view.inner.pareto_vertices
            max_min = np.array(views.max_min_mark(layer.part, axes, view.held))
            drawing.draw_marks(ax, Marks(max_min, "max-min point", drawing.MAX_MIN_MARKER | color))
            is_exact = view.gap == 0 and view is bounded
            if mark_vertices and is_exact and len(corners) <= drawing.MAX_MARKED_VERTICES:
                drawing.draw_marks(
                    ax, Marks(corners, "Pareto vertex", drawing.VERTEX_MARKER | color)
                )
        for marks in self.marks or ():
            points = np.minimum(marks.points[:, [*map(self.axes.index, axes)]], limits)
            if len(axes) == 1:  # Halfway up the intervals.
                points = np.column_stack([points, np.full(len(points), (count - 1) / 2)])
            drawing.draw_marks(ax, marks._replace(points=points))

    def _label_policies(self, ax: Axes, view: View, limits: Sequence[float]) -> None:
        """Label some points on the first layer's boundary with policies that reach them."""
        part, corners = self.parts[0], view.inner.pareto_vertices
        if len(view.axes) < len(self.axes):
            return
        if isinstance(part, Rectangle):
            middles = [np.where(np.equal(self.axes, t), 1, 0.5) * corners[0] for t in part.sides]
            PolicyLabels(ax, np.array(middles), [side.policies[0] for side in part.sides.values()])
            return
        is_dense = len(corners) > drawing.MAX_MARKED_VERTICES
        if view.policies is None or (is_dense and len(self.axes) == 3):
            return
        if is_dense or view.gap:
            rows = _spread(corners / limits, LABELS_AMONG_MANY, apart=APART_AMONG_MANY)
            look = drawing.VERTEX_MARKER | {"color": self.layers[0].color}
            drawing.draw_marks(ax, Marks(corners[rows], "labelled point", look))
        else:
            rows = _spread(corners / limits, self.options.most_labels, apart=0)
        PolicyLabels(ax, corners[rows], [view.policies[row] for row in rows])


# What each Axes shows, so that a later call draws on the same axes and scale.
DRAWN: WeakKeyDictionary[Axes, Panel] = WeakKeyDictionary()


def cell_room(width: float, dimension: int) -> float:
    """The room for a name beside a cell of a matrix."""
    return CELLS_SHARE * width / (dimension - 1)


def fitting_names(names: Names, options: PanelOptions, cell: float | None = None) -> Names:
    """Numbered, if a name is too long for an axis, or in a matrix for a `cell` of this width."""
    has_two = options.notation == "paper" or (options.bare and cell is None)
    longest = (cell or LONGEST_NAME) / (2 if has_two else 1)
    widths = (style.text_width(name, style.TICK_SIZE) for name in names.hypotheses)
    return replace(names, is_numbered=any(width > longest for width in widths))


def add_heading(ax: Axes, heading: Heading, width: float) -> None:
    """Notes stand under the title, or if they are few in the empty corner of a matrix."""
    for earlier in [text for text in ax.texts if text.get_gid() == "note"]:
        earlier.remove()
    is_solid = ax.name == "3d"
    room = width * (0.85 if is_solid else TEXT_SHARE)

    def wrapped(room: float) -> str:
        return "\n".join(
            style.wrap(note, room, style.NOTE_SIZE, max_lines=8) for note in heading.notes
        )

    in_corner = bool(ax.child_axes) and wrapped(CORNER_SHARE * width).count("\n") < CORNER_LINES
    note = wrapped(CORNER_SHARE * width if in_corner else room)
    top = drawing.SOLID_TOP if is_solid else 1
    written = ax.annotate(
        note,
        (1 if in_corner else 0.5, top),
        (0, -2 if in_corner else 4),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="right" if in_corner else "center",
        va="top" if in_corner else "bottom",
        fontsize=style.NOTE_SIZE,
        color=style.MUTED,
        gid="note",
    )
    height = 72 * written.get_window_extent().height / ax.figure.dpi if note else 0
    # Axes3D.set_title would move the title down onto the note.
    Axes.set_title(
        ax,
        style.wrap(heading.title, room, style.TITLE_SIZE),
        fontsize=style.TITLE_SIZE,
        y=top,
        pad=7 + (0 if in_corner else height + 1),
    )


def _spread(points: Floats, count: int, *, apart: float) -> list[int]:
    """The rows of up to `count` points, each chosen as far as can be from those before it."""
    chosen = [int(points[:, 0].argmax())]
    while len(chosen) < min(count, len(points)):
        distances = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1)
        if distances.max() <= apart:
            break
        chosen.append(int(distances.argmax()))
    return sorted(chosen, key=lambda row: points[row].tolist())
