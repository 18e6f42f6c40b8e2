"""One panel: the layers of one sub-region on the axes chosen for it, with its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from regionlab.model.values import Floats
from regionlab.output.figures import drawing, style, views
from regionlab.output.figures.captions import brief_policy, panel_notes
from regionlab.output.figures.drawing import Layer, Scale
from regionlab.output.figures.placement import PointLabels
from regionlab.region.result import NamedPolytope, SubRegion

MAX_LABELLED_VERTICES = 8
# Among many vertices, a few labels show the trend and more would only crowd.
LABELS_AMONG_MANY = 3


@dataclass(frozen=True)
class Panel:
    """`width` is the room, in inches, that the panel's text must fit."""

    layers: Sequence[Layer]
    axes: Sequence[str]
    hold: views.Hold
    annotate: bool
    note: str
    width: float

    @cached_property
    def parts(self) -> list[NamedPolytope]:
        return [layer.part for layer in self.layers]

    def draw(self, ax: Axes) -> None:
        """On 3-D Axes a solid; on others an interval, a polygon, or a matrix of polygons."""
        in_pairs = ax.name != "3d" and len(self.axes) > 2
        if in_pairs:
            self._draw_matrix(ax)
        else:
            self._draw_single(ax)
        notes = panel_notes(self.parts, self.axes, self.hold, in_pairs=in_pairs)
        title = self.parts[0].title
        if in_pairs:
            title += f": error exponents ({self.parts[0].unit})"
        self._head(ax, title, " ".join([self.note, *notes]).strip())

    def _draw_single(self, ax: Any) -> None:
        is_solid, is_fresh = ax.name == "3d", not ax.has_data()
        rulers = [ax.xaxis, ax.yaxis, getattr(ax, "zaxis", None)][: len(self.axes)]
        if is_fresh:
            (drawing.style_solid if is_solid else style.style_axes)(ax)
        headroom = 1.05 if is_solid else 1.3 if self.annotate else 1.08
        scales = [
            self._scale(truth, headroom, 0 if is_fresh else ruler.get_view_interval()[1])
            for truth, ruler in zip(self.axes, rulers, strict=True)
        ]
        room = self.width * (0.52 if is_solid else 0.72)
        size = style.TICK_SIZE if is_solid else style.LABEL_SIZE
        for truth, ruler, scale in zip(self.axes, rulers, scales, strict=True):
            scale.apply(ruler, 4 if is_solid else 5)
            error = style.wrap(self.parts[0].describe(truth), room, size, max_lines=3)
            unit = scale.unit(self.parts[0].unit)
            ruler.set_label_text(f"{error}\nerror exponent ({unit})", fontsize=size)
            if is_solid:
                ruler.labelpad = 1 + 4 * error.count("\n")
        if len(self.axes) == 1:
            ax.set(yticks=[], ylim=(-1, len(self.layers)))
            ax.spines["left"].set_visible(False)
        corners = self._draw_layers(ax, self.axes, scales, style.LINE_WIDTH)
        if self.annotate and len(self.axes) > 1:
            PointLabels(ax, self._labels(corners, scales))

    def _draw_matrix(self, host: Axes) -> None:
        """The lower triangle of all pairs. Each cell is an inset, labelled "x|y"."""
        host.set_axis_off()
        count = len(self.axes) - 1
        existing = {cell.get_label(): cell for cell in host.child_axes}
        room = 0.78 * self.width / count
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
                scale = self._scale(truth, 1.1, 0 if is_fresh else ruler.get_view_interval()[1])
                scale.apply(ruler, 3 if room > 0.85 else 2)
                scales.append(scale)
                if is_outer:
                    words = style.wrap(f"{truth} is true", room, style.NOTE_SIZE, max_lines=3)
                    power = f"\n({scale.unit(self.parts[0].unit)})" if scale.power else ""
                    ruler.set_label_text(words + power, fontsize=style.NOTE_SIZE)
            self._draw_layers(cell, [across, up], scales, 1.0, mark_vertices=False)

    def _scale(self, truth: str, headroom: float, least: float) -> Scale:
        reach = max(views.reach([part], truth) * _outer_stretch(part, truth) for part in self.parts)
        is_unbounded = any(truth in part.unbounded for part in self.parts)
        # An axis with no numbers borrows a length, so that the max-min point has a place on it.
        borrowed = max(views.reach(self.parts, other) for other in views.rivals(self.parts)) or 1
        limit = (reach or borrowed) * (max(headroom, 1.3) if is_unbounded else headroom)
        return Scale(max(limit, least), has_numbers=reach > 0, is_unbounded=is_unbounded)

    def _draw_layers(
        self,
        ax: Axes,
        axes: Sequence[str],
        scales: Sequence[Scale],
        line_width: float,
        *,
        mark_vertices: bool = True,
    ) -> Floats:
        """Gives the Pareto vertices drawn for the first layer."""
        limits = [scale.limit for scale in scales]
        count, first_corners = len(self.layers), np.zeros((0, len(axes)))
        for position, layer in enumerate(self.layers):
            view = views.view(layer.part, axes, limits, self.hold)
            if view is None:
                continue
            corners = view.inner.pareto_vertices
            first_corners = corners if position == 0 else first_corners
            if len(axes) == 1:
                drawing.draw_interval(ax, layer, view, count - 1 - position)
                continue
            if len(axes) == 2:
                drawing.draw_polygon(ax, layer, view, opacity=0.16 / count**0.7, width=line_width)
            else:
                is_alone = count == 1 and not ax.collections
                drawing.draw_solid(ax, layer, view, opacity=0.95 if is_alone else 0.6 / count)
            if count <= 3:
                if mark_vertices and layer.part.gap == 0:
                    finite = corners[(corners < limits).all(axis=1)]
                    drawing.mark(ax, finite, layer.color, drawing.VERTEX_MARKER)
                max_min = self._max_min(layer.part, axes, limits)
                drawing.mark(ax, max_min, layer.color, drawing.MAX_MIN_MARKER)
        if not ax.has_data():
            ax.annotate("empty", (0.5, 0.5), xycoords="axes fraction", **_NOTE, ha="center")
        return first_corners

    def _max_min(
        self, part: NamedPolytope, axes: Sequence[str], limits: Sequence[float]
    ) -> list[Floats]:
        """The max-min point, if this view holds it."""
        held = views.held_values(part, axes, self.hold)
        if part.max_min < min(limits) and (held <= part.max_min).all():
            return [np.full(len(axes), part.max_min)]
        return []

    def _labels(self, corners: Floats, scales: Sequence[Scale]) -> list[tuple[Floats, str]]:
        part, limits = self.parts[0], np.array([scale.limit for scale in scales])
        points = self._max_min(part, self.axes, limits.tolist())
        labels = [(point, f"max-min {part.max_min:.3g}") for point in points]
        if not isinstance(part, SubRegion) or views.held_values(part, self.axes, self.hold).any():
            return labels
        shown = [position for position, truth in enumerate(self.axes) if truth in part.axes]
        shadows = part.pareto_vertices[:, [part.axes.index(self.axes[p]) for p in shown]]
        policies: dict[str, Floats] = {}
        # A policy of the bounded axes says nothing about reaching an unbounded one.
        for corner in _spread(corners / limits) * limits if shown else []:
            distance = (np.abs(shadows - corner[shown]) / limits[shown]).sum(axis=1)
            point = np.where([truth in part.axes for truth in self.axes], corner, limits / 2)
            policies.setdefault(brief_policy(part.policies[int(distance.argmin())]), point)
        return labels + [(point, text) for text, point in policies.items()]

    def _head(self, ax: Axes, title: str, note: str) -> None:
        room = 0.74 * self.width
        for earlier in [text for text in ax.texts if text.get_gid() == "note"]:
            earlier.remove()
        lines = 0
        if note:
            note = style.wrap(note, room, style.NOTE_SIZE, max_lines=6)
            lines = note.count("\n") + 1
            above: Any = {"xycoords": "axes fraction", "textcoords": "offset points"}
            ax.annotate(
                note, (0.5, 1), (0, 4), ha="center", va="bottom", gid="note", **above, **_NOTE
            )
        ax.set_title(
            style.wrap(title, room, style.TITLE_SIZE, max_lines=3),
            fontsize=style.TITLE_SIZE,
            y=1,
            pad=7 + 1.3 * style.NOTE_SIZE * lines,
        )


_NOTE: dict[str, Any] = {"fontsize": style.NOTE_SIZE, "color": style.MUTED}


def _outer_stretch(part: NamedPolytope, truth: str) -> float:
    """How much further the outer bound reaches along an axis."""
    if part.gap == 0 or not views.reach([part], truth):
        return 1
    slopes = part.normals[:, part.axes.index(truth)]
    outer_reach = (part.outer_offsets[slopes > 0] / slopes[slopes > 0]).min()
    return float(outer_reach / views.reach([part], truth))


def _spread(points: Floats) -> Floats:
    """A few of the points, each as far as can be from those before it."""
    count = len(points) if len(points) <= MAX_LABELLED_VERTICES else LABELS_AMONG_MANY
    chosen = [int(points[:, 0].argmax())] if count else []
    while len(chosen) < count:
        distances = np.linalg.norm(points[:, None] - points[chosen], axis=2).min(axis=1)
        chosen.append(int(distances.argmax()))
    return points[chosen]
