"""One panel: the layers of one sub-region on the axes chosen for it, with its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes

from regionlab.figures import drawing, style, views
from regionlab.figures.captions import brief_policy, panel_notes, policy_meaning
from regionlab.figures.drawing import Layer, Scale
from regionlab.figures.placement import PointLabels
from regionlab.figures.rectangle import Rectangle
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.result import NamedPolytope, SubRegion

# What is left of a panel's width beside the vertical axis's ticks and label.
TEXT_SHARE = 0.68
# In inches. Three panels across a page are narrower, and two are not.
NARROW = 2.5
MAX_LABELLED_VERTICES = 8
# Among many vertices, a few labels show the trend and more would only crowd.
LABELS_AMONG_MANY = 3


@dataclass(frozen=True)
class Panel:
    """`width` is the room, in inches, that the panel's text must fit. `earlier` are the parts that
    the Axes show already."""

    layers: Sequence[Layer]
    axes: Sequence[str]
    hold: views.Hold
    annotate: bool
    note: str
    width: float
    earlier: Sequence[NamedPolytope] = ()

    @cached_property
    def parts(self) -> list[NamedPolytope]:
        return [*(layer.part for layer in self.layers), *self.earlier]

    def draw(self, ax: Axes) -> None:
        """On 3-D Axes a solid; on others an interval, a polygon, or a matrix of polygons."""
        in_pairs = ax.name != "3d" and len(self.axes) > 2
        DRAWN[ax] = self
        if in_pairs:
            self._draw_matrix(ax)
        else:
            self._draw_single(ax)
        notes = panel_notes(self.parts, self.axes, self.hold, in_pairs=in_pairs)
        title = self.parts[0].title
        if in_pairs:
            title += f": exponents ({self.parts[0].unit})"
        self._head(ax, title, [self.note, *notes] if self.note else notes, in_corner=in_pairs)

    def _draw_single(self, ax: Any) -> None:
        is_solid, is_fresh = ax.name == "3d", not ax.has_data()
        rulers = [getattr(ax, f"{letter}axis") for letter in "xyz"[: len(self.axes)]]
        if is_fresh:
            (drawing.style_solid if is_solid else style.style_axes)(ax)
        headroom = 1.05 if is_solid else 1.3 if self.annotate else 1.08
        scales = [
            self._scale(truth, headroom, 0 if is_fresh else ruler.get_view_interval()[1])
            for truth, ruler in zip(self.axes, rulers, strict=True)
        ]
        for truth, ruler, scale in zip(self.axes, rulers, scales, strict=True):
            scale.apply(ruler, 4 if is_solid else 5)
            unit = scale.unit(self.parts[0].unit)
            if is_solid:  # Its edges are short, so the title has to say what is declared.
                error = style.wrap(
                    f"when {truth} is true", 0.36 * self.width, style.TICK_SIZE, max_lines=2
                )
                ruler.set_label_text(f"{error}\nexponent ({unit})", fontsize=style.TICK_SIZE)
            else:
                ruler.set_label_text(f"{self._error_words(truth)}\nerror exponent ({unit})")
        if is_solid:
            drawing.fit_solid(ax)
        if len(self.axes) == 1:
            ax.set(yticks=[], ylim=(-1, len(self.layers)))
            ax.spines["left"].set_visible(False)
        corners = self._draw_layers(ax, self.axes, scales, style.LINE_WIDTH)
        if self.annotate and len(self.axes) > 1 and (policies := self._policies(corners, scales)):
            labels = [(point, brief_policy(policy)) for point, policy in policies]
            PointLabels(ax, labels, policy_meaning(policies[0][1]))

    def _error_words(self, truth: str) -> str:
        """Narrow panels and long names leave it to the title to say what is declared."""
        room, words = TEXT_SHARE * self.width, self.parts[0].describe(truth)
        if self.width < NARROW or style.text_width(words, style.LABEL_SIZE) > room:
            words = f"when {truth} is true"
        return style.wrap(words, room, style.LABEL_SIZE, max_lines=2)

    def _draw_matrix(self, host: Axes) -> None:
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
                scale = self._scale(truth, 1.1, 0 if is_fresh else ruler.get_view_interval()[1])
                scale.apply(ruler, 4 if room > 0.65 else 3, has_neighbour=True)
                scales.append(scale)
                if is_outer:
                    words = style.wrap(f"{truth} is true", room, style.NOTE_SIZE, max_lines=3)
                    power = f"\n({scale.unit(self.parts[0].unit)})" if scale.power else ""
                    ruler.set_label_text(words + power, fontsize=style.NOTE_SIZE)
            self._draw_layers(cell, [across, up], scales, 1.0, mark_vertices=False)

    def _scale(self, truth: str, headroom: float, least: float) -> Scale:
        reach = max(views.reach([part], truth) * _outer_stretch(part, truth) for part in self.parts)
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
                max_min = self._max_min(layer.part, axes)
                drawing.mark(ax, max_min, layer.color, drawing.MAX_MIN_MARKER)
        return first_corners

    def _max_min(self, part: NamedPolytope, axes: Sequence[str]) -> list[Floats]:
        """The max-min point, if this view holds it."""
        is_inside = (views.held_values(part, axes, self.hold) <= part.max_min).all()
        is_bounded = set(axes) <= set(part.axes)
        return [np.full(len(axes), part.max_min)] if is_inside and is_bounded else []

    def _policies(self, corners: Floats, scales: Sequence[Scale]) -> list[tuple[Floats, Policy]]:
        """Some points on the first layer's boundary, each with a policy that reaches it."""
        part, limits = self.parts[0], np.array([scale.limit for scale in scales])
        # A policy is found for the bounded axes, and need not reach far along an unbounded one.
        if set(self.axes) - set(part.axes) or views.held_values(part, self.axes, self.hold).any():
            return []
        if isinstance(part, Rectangle):
            return [
                (np.where([t == truth for t in self.axes], 1, 0.5) * corners[0], side.policies[0])
                for truth, side in part.sides.items()
            ]
        is_crowded_solid = len(self.axes) == 3 and len(corners) > MAX_LABELLED_VERTICES
        if not isinstance(part, SubRegion) or is_crowded_solid:
            return []
        shadows = part.pareto_vertices[:, [*map(part.axes.index, self.axes)]] / limits
        return [
            (corner * limits, part.policies[int(np.abs(shadows - corner).sum(axis=1).argmin())])
            for corner in _spread(corners / limits)
        ]

    def _head(self, ax: Axes, title: str, notes: Sequence[str], *, in_corner: bool) -> None:
        """Notes stand under the title, or in the empty corner of a matrix."""
        for earlier in [text for text in ax.texts if text.get_gid() == "note"]:
            earlier.remove()
        room = self.width * (0.4 if in_corner else TEXT_SHARE)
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
            style.wrap(title, TEXT_SHARE * self.width, style.TITLE_SIZE, max_lines=3),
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
