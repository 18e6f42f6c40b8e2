"""Finding room for labels beside their points.

Each label has some candidate places, in rings around its point. A place costs its distance, and
more for whatever is in the way. Lengths are in points, from the lower left corner of the Axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from mpl_toolkits.mplot3d import proj3d

from regionlab.model.values import Bools, Floats

DISTANCES = np.array([4, 6, 10, 14, 19, 26, 35, 46, 60])
# Outward first, since a region lies below and to the left of its vertices.
ANGLES = np.radians(45 + 22.5 * np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6, -7, 7, 8]))
CLEARANCE = 1.0
# A label that is further than this from its point gets a leader line, which starts outside the dot.
ADJACENT, DOT_RADIUS = 6.5, 2.5
# The costs of each line that a leader crosses, of standing on the shading, and of touching a line.
CROSSING, IN_THE_WAY, ON_A_LINE = 14, 30, 300


@dataclass(frozen=True)
class Scene:
    """What labels must keep clear of. A segment is its two ends, and a box two opposite corners."""

    frame: Bbox
    size: Floats
    segments: Floats
    dots: Floats
    radii: Floats
    boxes: Floats
    shading: Sequence[Path]

    def from_pixels(self, pixels: Floats) -> Floats:
        return np.asarray((pixels - self.frame.min) * self.size / self.frame.size)

    def place(self, anchors: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        """Each label's offset from its anchor, the leader lines, and each label's cost, which is
        infinite if it found no room. The labels choose in turn. Whichever fared worst then goes
        first, and the best of a few such rounds is kept."""
        options = [self._candidates(*label) for label in zip(anchors, sizes, strict=True)]
        order, rounds = list(range(len(options))), []
        for _ in range(min(len(options), 4)):
            rounds.append(_choose_in_turn(options, order))
            costs = rounds[-1][2]
            if costs.max() < ADJACENT + CROSSING:
                break
            order.insert(0, order.pop(order.index(int(costs.argmax()))))
        boxes, leaders, costs = min(rounds, key=lambda r: np.minimum(r[2], 10 * ON_A_LINE).sum())
        return boxes.mean(axis=1) - anchors, leaders[np.isfinite(costs)], costs

    def _candidates(self, anchor: Floats, size: Floats) -> tuple[Floats, Floats, Floats]:
        """Boxes, their leaders and their costs. An adjacent box has a leader of no length."""
        towards = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
        half = size / 2 + CLEARANCE
        to_centre = half * towards / np.abs(towards).max(axis=1, keepdims=True)
        centres = anchor + (DISTANCES[:, None, None] - CLEARANCE) * towards + to_centre
        centres = np.clip(centres.reshape(-1, 2), half, self.size - half)
        boxes = np.stack([centres - half, centres + half], axis=1)
        ends = np.clip(anchor, boxes[:, 0], boxes[:, 1])
        lengths = np.linalg.norm(ends - anchor, axis=1)
        has_leader = lengths > ADJACENT
        skipped = np.where(has_leader, DOT_RADIUS / np.maximum(lengths, 1), 1)[:, None]
        leaders = np.stack([anchor + skipped * (ends - anchor), ends], axis=1)

        costs = lengths + np.tile(np.linspace(0, 2, len(ANGLES)), len(DISTANCES))
        costs += CROSSING * _cross(leaders, self.segments).sum(axis=1)
        costs += ON_A_LINE * _touch(boxes, self.segments).any(axis=1)
        costs += IN_THE_WAY * np.any([area.contains_points(centres) for area in self.shading], 0)
        to_dots = _distances(boxes, self.dots)
        is_other = np.linalg.norm(self.dots - anchor, axis=1) > 1
        # With no leader, it must be plain which dot a label belongs to.
        is_unclear = (to_dots[:, is_other] < lengths[:, None] + 2).any(axis=1) & ~has_leader
        others = self.dots[is_other, None] + np.array([[-1], [1]]) * DOT_RADIUS
        costs += CROSSING * (is_unclear + _touch(others, leaders).any(axis=0))
        is_blocked = (to_dots < self.radii).any(axis=1) | _overlap(boxes, self.boxes).any(axis=1)
        is_blocked |= _touch(self.boxes, leaders).any(axis=0) | (2 * half > self.size).any()
        return boxes, leaders, np.where(is_blocked, np.inf, costs)


def _choose_in_turn(
    options: Sequence[tuple[Floats, Floats, Floats]], order: Sequence[int]
) -> tuple[Floats, Floats, Floats]:
    chosen_boxes, chosen_leaders = np.zeros((2, len(options), 2, 2))
    paid = np.full(len(options), np.inf)
    for label in order:
        boxes, leaders, costs = options[label]
        taken, drawn = chosen_boxes[np.isfinite(paid)], chosen_leaders[np.isfinite(paid)]
        is_blocked = _overlap(boxes, taken) | _touch(boxes, drawn) | _touch(taken, leaders).T
        costs = costs + IN_THE_WAY * _cross(leaders, drawn).sum(axis=1)
        costs[is_blocked.any(axis=1)] = np.inf
        best = costs.argmin()
        chosen_boxes[label], chosen_leaders[label] = boxes[best], leaders[best]
        paid[label] = costs[best]
    return chosen_boxes, chosen_leaders, paid


def scene_of(ax: Any, labels: Sequence[Text], size: Floats, renderer: Any = None) -> Scene:
    """All that is on the Axes but these labels, as it would lie if they had this size."""

    def points(pixels: Any) -> Floats:
        return np.asarray((np.reshape(pixels, (-1, 2)) - ax.bbox.min) * size / ax.bbox.size)

    # The axis lines, ticks and names of a solid lie inside its Axes.
    rulers = [ax.xaxis, ax.yaxis, ax.zaxis] if ax.name == "3d" else []
    curves = [ruler.line.get_transform().transform(ruler.line.get_xydata()) for ruler in rulers]
    dots, radii = [], []
    for line in ax.lines:
        data = line.get_data_3d() if hasattr(line, "get_data_3d") else line.get_xydata().T
        pixels = line.get_transform().transform(flattened(ax, np.transpose(data)))
        curves += [pixels] * (line.get_linestyle() != "None")
        if line.get_marker() != "None":
            dots += [*pixels]
            radii += [0.7 * line.get_markersize()] * len(pixels)
    for many in ax.collections:
        if isinstance(many, PathCollection):
            pixels = many.get_offset_transform().transform(many.get_offsets())
            dots += [*pixels]
            radii += [DOT_RADIUS] * len(pixels)
        elif isinstance(many, LineCollection):
            curves += [many.get_transform().transform(path.vertices) for path in many.get_paths()]
    texts = [text for text in ax.texts if text not in labels and text.get_text()]
    for ruler in rulers:
        texts += [ax.title, ruler.label, *(tick.label1 for tick in ruler.get_major_ticks())]
    texts += [ax.get_legend()] if ax.get_legend() else []
    margin = 2 * CLEARANCE * ax.figure.dpi / 72
    boxes = [
        text.get_window_extent(renderer).padded(margin).get_points()
        for text in texts
        if text.get_visible()
    ]
    ends = [np.stack([curve[:-1], curve[1:]], axis=1) for curve in curves]
    return Scene(
        frame=ax.bbox,
        size=size,
        segments=points(np.concatenate([np.zeros((0, 2, 2)), *ends])).reshape(-1, 2, 2),
        dots=points(dots),
        radii=np.array(radii),
        boxes=points(boxes).reshape(-1, 2, 2),
        shading=[Path(points(area.get_verts())) for area in ax.patches],
    )


def flattened(ax: Axes, points: Floats) -> Floats:
    """Rows of data coordinates, or for a solid their projections."""
    if points.shape[1] == 2:
        return points
    return np.transpose(proj3d.proj_transform(*points.T, ax.get_proj())[:2])  # type: ignore[attr-defined]


# Each of the rest gives a table, by its first argument and then its second.


def _distances(boxes: Floats, dots: Floats) -> Floats:
    nearest = np.clip(dots, boxes[:, None, 0], boxes[:, None, 1])
    return np.asarray(np.linalg.norm(nearest - dots, axis=2))


def _overlap(boxes: Floats, others: Floats) -> Bools:
    is_astride = (boxes[:, None, 0] < others[:, 1]) & (others[:, 0] < boxes[:, None, 1])
    return np.asarray(is_astride.all(axis=2))


def _touch(boxes: Floats, segments: Floats) -> Bools:
    """A segment misses a box if they are apart along an axis, or across the segment."""
    along = segments[:, 1] - segments[:, 0]
    across = np.column_stack([-along[:, 1], along[:, 0]])
    distances = boxes.mean(axis=1) @ across.T - (segments[:, 0] * across).sum(axis=1)
    reach = (boxes[:, 1] - boxes[:, 0]) / 2 @ np.abs(across).T
    return np.asarray(_overlap(boxes, np.sort(segments, axis=1)) & (np.abs(distances) < reach))


def _cross(segments: Floats, others: Floats) -> Bools:
    """Two segments cross if the ends of each lie on opposite sides of the other."""

    def is_split(ends: Floats, lines: Floats) -> Bools:
        across = (lines[:, 1] - lines[:, 0])[:, ::-1] * [-1, 1]
        sides = ends @ across.T - (lines[:, 0] * across).sum(axis=1)
        return np.asarray(sides[:, 0] * sides[:, 1] < 0)

    return is_split(segments, others) & is_split(others, segments).T
