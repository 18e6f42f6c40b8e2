"""One panel: the layers of one sub-region on the axes chosen for it, with its words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes

from regionlab.figures import drawing, style, views
from regionlab.figures.captions import brief_policy, panel_notes, policy_meaning
from regionlab.figures.drawing import Scale
from regionlab.figures.layers import Layer
from regionlab.figures.notation import Notation, symbol
from regionlab.figures.placement import PointLabels
from regionlab.figures.rectangle import Rectangle
from regionlab.figures.views import SharedEffort, View
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.views import Hold
from regionlab.support.progress import report_progress

# What is left of a panel's width beside the vertical axis's ticks and label.
TEXT_SHARE = 0.68
# In inches. Three panels across a page are narrower, and two are not.
NARROW = 2.5
MAX_LABELLED_VERTICES = 8
# Among many vertices, a few labels show the trend and more would only crowd.
LABELS_AMONG_MANY = 3

# For the axes of each cell, each layer's view there.
Shown = dict[tuple[str, ...], list[View | None]]


@dataclass(frozen=True)
class PanelOptions:
    """The arguments of `plot_polytope` that every panel of a figure shares."""

    hold: Hold = None
    annotate: bool | None = None
    note: str = ""
    notation: Notation = "words"
    effort: SharedEffort = field(default_factory=SharedEffort)


@dataclass(frozen=True)
class Panel:
    """`width` is the room, in inches, that the panel's text must fit. `earlier` are the parts that
    the Axes show already."""

    layers: Sequence[Layer]
    axes: Sequence[str]
    options: PanelOptions
    width: float
    earlier: Sequence[NamedPolytope] = ()

    @cached_property
    def parts(self) -> list[NamedPolytope]:
        return [*(layer.part for layer in self.layers), *self.earlier]

    def draw(self, ax: Axes) -> None:
        """On 3-D Axes a solid; on others an interval, a polygon, or a matrix of polygons."""
        in_pairs = ax.name != "3d" and len(self.axes) > 2
        hold, title = self.options.hold, self.parts[0].title
        report_progress(f"Drawing: {title}")
        cells = combinations(self.axes, 2) if in_pairs else [tuple(self.axes)]
        shown: Shown = {axes: [] for axes in cells}
        for layer in self.layers:
            effort = self.options.effort
            effort = effort.for_small_cells(layer.part) if in_pairs else effort
            for axes, cell_views in shown.items():
                cell_views.append(views.view(layer.part, axes, hold, effort))
        DRAWN[ax] = self
        (self._draw_matrix if in_pairs else self._draw_single)(ax, shown)
        by_layer = list(zip(*shown.values(), strict=True))
        notes = panel_notes(self.parts, self.axes, hold, by_layer, in_pairs=in_pairs)
        if all(part.constraints for part in self.parts):
            notes.insert(0, "With added constraints.")
        if in_pairs and self.parts[0].unit:
            title += f": exponents ({self.parts[0].unit})"
        notes = [self.options.note, *notes] if self.options.note else notes
        add_panel_title(ax, title, notes, self.width, in_corner=in_pairs)

    def _draw_single(self, ax: Any, shown: Shown) -> None:
        is_solid, is_fresh = ax.name == "3d", not ax.has_data()
        rulers = [getattr(ax, f"{letter}axis") for letter in "xyz"[: len(self.axes)]]
        if is_fresh:
            (drawing.style_solid if is_solid else style.style_axes)(ax)
        headroom = 1.05 if is_solid else 1.3 if self.options.annotate else 1.08
        scales = [
            self._scale(truth, shown, headroom, 0 if is_fresh else ruler.get_view_interval()[1])
            for truth, ruler in zip(self.axes, rulers, strict=True)
        ]
        for truth, ruler, scale in zip(self.axes, rulers, scales, strict=True):
            scale.apply(ruler, 4 if is_solid else 5)
            size = style.TICK_SIZE if is_solid else style.LABEL_SIZE
            style.set_label(ruler, self._axis_label(truth, scale, is_solid), size)
        if is_solid:
            drawing.fit_solid(ax)
        if len(self.axes) == 1:
            ax.set(yticks=[], ylim=(-1, len(self.layers)))
            ax.spines["left"].set_visible(False)
        (cell_views,) = shown.values()
        self._draw_layers(ax, self.axes, cell_views, scales, style.LINE_WIDTH)
        if self.options.annotate and (policies := self._policies(cell_views[0], scales)):
            labels = [(point, brief_policy(policy)) for point, policy in policies]
            PointLabels(ax, labels, policy_meaning(policies[0][1]))

    def _axis_label(self, truth: str, scale: Scale, is_solid: bool) -> str:
        """Solids, narrow panels and long names leave it to the title to say what is declared."""
        part = self.parts[0]
        unit, room = scale.unit(part.unit), (0.36 if is_solid else TEXT_SHARE) * self.width
        size = style.TICK_SIZE if is_solid else style.LABEL_SIZE
        if written := self._symbol(truth, room):
            return written + unit
        words = part.describe(truth)
        if not part.unit:
            return style.wrap(words + unit, room, size, max_lines=2)
        if is_solid or self.width < NARROW or style.text_width(words, size) > room:
            words = f"when {truth} is true"
        quantity = "exponent" if is_solid else "error exponent"
        return f"{style.wrap(words, room, size, max_lines=2)}\n{quantity}{unit}"

    def _symbol(self, truth: str, room: float) -> str:
        """The axis in the paper's notation, if that is asked for."""
        if self.options.notation != "paper" or not (found := symbol(self.parts[0], truth)):
            return ""
        return style.written_symbol(*found, room)

    def _draw_matrix(self, host: Axes, shown: Shown) -> None:
        """The lower triangle of all pairs. Each cell is an inset, labelled "x|y"."""
        host.set_axis_off()
        count = len(self.axes) - 1
        existing = {cell.get_label(): cell for cell in host.child_axes}
        room = 0.62 * self.width / count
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
                scale = self._scale(
                    truth, shown, 1.1, 0 if is_fresh else ruler.get_view_interval()[1]
                )
                scale.apply(ruler, 4 if room > 0.65 else 3, has_neighbour=True)
                scales.append(scale)
                if is_outer:
                    words = f"{truth} is true" if self.parts[0].unit else truth
                    words = self._symbol(truth, room) or style.wrap(
                        words, room, style.NOTE_SIZE, max_lines=3
                    )
                    power = "\n" + scale.unit(self.parts[0].unit).lstrip() if scale.power else ""
                    style.set_label(ruler, words + power, style.NOTE_SIZE)
            self._draw_layers(
                cell, [across, up], shown[across, up], scales, 1.0, mark_vertices=False
            )

    def _scale(self, truth: str, shown: Shown, headroom: float, least: float) -> Scale:
        bounds = [
            float(view.outer.extent[view.axes.index(truth)])
            for cell_views in shown.values()
            for view in cell_views
            if view and truth in view.axes
        ]
        reach = max([views.reach(self.parts, truth), *bounds])
        is_unbounded = any(truth in part.unbounded for part in self.parts)
        if self.earlier and not views.reach(self.earlier, truth):
            least = 0  # The axis had no numbers so far, so its length meant nothing.
        limit = reach * (max(headroom, 1.3) if is_unbounded else headroom) or least or 1
        return Scale(
            max(limit, least),
            has_numbers=reach > 0,
            is_unbounded=is_unbounded,
        )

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
                drawing.draw_polygon(ax, layer, view, opacity=0.16 / count**0.7, width=line_width)
            else:
                is_alone = count == 1 and not ax.collections
                drawing.draw_solid(ax, layer, view, opacity=0.95 if is_alone else 0.6 / count)
            if count <= 3:
                # The diamond goes first, so that a vertex's dot shows inside it.
                max_min = views.max_min_mark(layer.part, axes, view.held)
                drawing.mark(ax, max_min, layer.color, drawing.MAX_MIN_MARKER)
                if mark_vertices and view.gap == 0 and view is bounded:
                    drawing.mark(ax, view.inner.pareto_vertices, layer.color, drawing.VERTEX_MARKER)

    def _policies(self, view: View | None, scales: Sequence[Scale]) -> list[tuple[Floats, Policy]]:
        """Some points on the first layer's boundary, each with a policy that reaches it."""
        if view is None or len(view.axes) < max(2, len(self.axes)):
            return []
        part, corners = self.parts[0], view.inner.pareto_vertices
        if isinstance(part, Rectangle):
            return [
                (np.where([t == truth for t in self.axes], 1, 0.5) * corners[0], side.policies[0])
                for truth, side in part.sides.items()
            ]
        if view.policies is None or (len(self.axes) == 3 and len(corners) > MAX_LABELLED_VERTICES):
            return []
        rows = _spread(corners / [scale.limit for scale in scales])
        return [(corners[row], view.policies[row]) for row in rows]


def add_panel_title(
    ax: Axes, title: str, notes: Sequence[str], width: float, *, in_corner: bool = False
) -> None:
    """Notes stand under the title, or in the empty corner of a matrix."""
    for earlier in [text for text in ax.texts if text.get_gid() == "note"]:
        earlier.remove()
    room = width * (0.4 if in_corner else TEXT_SHARE)
    note = "\n".join(style.wrap(note, room, style.NOTE_SIZE) for note in notes)
    ax.annotate(
        note,
        (1 if in_corner else 0.5, 1),
        (0, -2 if in_corner else 4),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="right" if in_corner else "center",
        va="top" if in_corner else "bottom",
        fontsize=style.NOTE_SIZE,
        color=style.MUTED,
        gid="note",
    )
    # Axes3D.set_title would move the title down onto the note.
    Axes.set_title(
        ax,
        style.wrap(title, TEXT_SHARE * width, style.TITLE_SIZE, max_lines=3),
        fontsize=style.TITLE_SIZE,
        y=1,
        pad=7 + (0 if in_corner else 1.3 * style.NOTE_SIZE * len(note.splitlines())),
    )


# What each Axes shows, so that a later call draws on the same axes and scale.
DRAWN: WeakKeyDictionary[Axes, Panel] = WeakKeyDictionary()


def text_lines(ax: Axes) -> int:
    """How many lines of text stand above and below a drawn panel."""
    notes = [text.get_text() for text in ax.texts if text.get_gid() == "note" and not ax.child_axes]
    below = max(len(cell.get_xlabel().splitlines()) for cell in ax.child_axes or [ax])
    return below + sum(len(text.splitlines()) for text in [ax.get_title(), *notes])


def _spread(points: Floats) -> list[int]:
    """The rows of a few points, each as far as can be from those before it."""
    count = len(points) if len(points) <= MAX_LABELLED_VERTICES else LABELS_AMONG_MANY
    chosen = [int(points[:, 0].argmax())] if count else []
    while len(chosen) < count:
        distances = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1)
        chosen.append(int(distances.argmax()))
    return chosen
