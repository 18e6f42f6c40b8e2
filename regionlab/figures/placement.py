"""Finding room for labels beside their points.

Each label has some candidate places, in rings around its point. A place costs its distance, and
more for whatever is in the way, which is read off a grid of the Axes with one cell to a point.
Lengths are in points. A segment is its two ends, and a box two opposite corners.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.path import Path
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox, BboxTransform
from mpl_toolkits.mplot3d import proj3d

from regionlab.model.values import Floats, Ints

DISTANCES = np.array([4, 6, 10, 14, 19, 26, 35, 46, 60])
# Outward first, since a region lies below and to the left of its vertices.
ANGLES = np.radians(45 + 22.5 * np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6, -7, 7, 8]))
# Kept free around a label: from lines, and from other text. A taller label keeps more.
CLEARANCE, TEXT_CLEARANCE = 0.5, 2
# A label that is further than this from its point gets a leader line, which starts outside the dot.
ADJACENT, DOT_RADIUS = 6.5, 2.5
# The costs of each line that a leader crosses, of standing on the shading, and of touching a line.
CROSSING, IN_THE_WAY, ON_A_LINE = 14, 30, 300
# What a cell holds, and by that the cost of a label on it and of a leader through it.
FREE, LINE, LEADER, TEXT = range(4)
LABEL_COSTS = np.array([0, ON_A_LINE, np.inf, np.inf])
LEADER_COSTS = np.array([0, CROSSING, IN_THE_WAY, np.inf])


class Scene:
    """All that is on the Axes but these labels, as it would lie if they had this size."""

    def __init__(self, ax: Any, labels: Sequence[Annotation], size: Floats, renderer: Any = None):
        points = BboxTransform(ax.bbox, Bbox.from_bounds(0, 0, *size)).transform
        self._size, self._grid = size, np.full(size.astype(int) + 1, FREE, np.int8)
        self._anchors = points(ax.transData.transform([label.xy for label in labels]))
        pixels = [Text.get_window_extent(label, renderer).size for label in labels]
        self._halves = np.array(pixels) / 2 * 72 / ax.figure.dpi + CLEARANCE
        self._shading = [Path(points(area.get_verts())) for area in ax.patches]
        curves, dots, texts = _obstacles(ax)
        self._dots, self._radii = points(dots[:, :2]), dots[:, 2]
        for curve in map(points, curves):
            segments = np.stack([curve[:-1], curve[1:]], axis=1)
            self._grid[self._cells(segments[np.isfinite(segments).all(axis=(1, 2))])] = LINE
        for text in set(texts) - set(labels):
            box = points(text.get_window_extent(renderer).get_points())
            self._grid[_window(box, TEXT_CLEARANCE)] = TEXT

    def place(self) -> tuple[Floats, Floats, Floats]:
        """Each label's offset from its point, the leader lines, and each label's cost, which is
        infinite if it found no room. The labels choose in turn. Whichever fared worst then goes
        first, and the best of a few such rounds is kept."""
        options = [*map(self._candidates, self._anchors, self._halves)]
        order, rounds = list(range(len(options))), []
        for _ in range(min(len(options), 4)):
            rounds.append(self._choose_in_turn(options, order))
            costs = rounds[-1][2]
            if costs.max() < ADJACENT + CROSSING:
                break
            order.insert(0, order.pop(order.index(int(costs.argmax()))))
        boxes, leaders, costs = min(rounds, key=lambda r: np.minimum(r[2], 10 * ON_A_LINE).sum())
        return boxes.mean(axis=1) - self._anchors, leaders[np.isfinite(costs)], costs

    def _candidates(self, anchor: Floats, half: Floats) -> tuple[Floats, Floats, Floats]:
        """Boxes, their leaders, and their costs but for the grid's."""
        towards = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
        to_centre = half * towards / np.abs(towards).max(axis=1, keepdims=True)
        centres = anchor + (DISTANCES[:, None, None] - CLEARANCE) * towards + to_centre
        centres = np.clip(centres.reshape(-1, 2), half, self._size - half)
        boxes = np.stack([centres - half, centres + half], axis=1)
        ends = np.clip(anchor, boxes[:, 0], boxes[:, 1])
        lengths = np.linalg.norm(ends - anchor, axis=1)
        has_leader = lengths > ADJACENT
        skipped = np.where(has_leader, DOT_RADIUS / np.maximum(lengths, 1), 1)[:, None]
        leaders = np.stack([anchor + skipped * (ends - anchor), ends], axis=1)
        costs = lengths + np.tile(np.linspace(0, 2, len(ANGLES)), len(DISTANCES))
        costs += IN_THE_WAY * np.any([area.contains_points(centres) for area in self._shading], 0)
        nearest = np.clip(self._dots, boxes[:, None, 0], boxes[:, None, 1])
        to_dots = np.linalg.norm(nearest - self._dots, axis=2)
        # With no leader, it must be plain which dot a label belongs to.
        to_others = to_dots[:, np.linalg.norm(self._dots - anchor, axis=1) > 1]
        costs += CROSSING * ((to_others < lengths[:, None] + 2).any(axis=1) & ~has_leader)
        costs[(to_dots < self._radii).any(axis=1) | (2 * half > self._size).any()] = np.inf
        return boxes, leaders, costs

    def _choose_in_turn(self, options: Sequence[Any], order: Sequence[int]) -> tuple[Floats, ...]:
        grid, chosen = self._grid.copy(), {}
        for label in order:
            boxes, leaders, costs = options[label]
            lengths = np.linalg.norm(leaders[:, 1] - leaders[:, 0], axis=1)
            costs = costs + LABEL_COSTS[[grid[_window(box)].max(initial=FREE) for box in boxes]]
            costs += LEADER_COSTS[grid[self._cells(leaders)]].mean(axis=0) * np.maximum(lengths, 1)
            best = costs.argmin()
            chosen[label] = boxes[best], leaders[best], costs[best]
            if np.isfinite(costs[best]):
                grid[self._cells(leaders[[best]])] = LEADER
                grid[_window(boxes[best], max(TEXT_CLEARANCE, self._halves[label, 1] / 2))] = TEXT
        return tuple(map(np.array, zip(*map(chosen.__getitem__, sorted(chosen)), strict=True)))

    def _cells(self, segments: Floats) -> tuple[Ints, ...]:
        """An index of the grid, by step along a segment and then by segment."""
        steps = 2 + int(2 * np.ptp(segments, axis=1).clip(max=self._size).max(initial=0))
        along = np.linspace(segments[:, 0], segments[:, 1], steps).clip(0, self._size)
        return tuple(np.moveaxis(along.astype(int), -1, 0))


def _window(box: Floats, margin: float = 0) -> tuple[slice, ...]:
    return tuple(slice(int(max(a - margin, 0)), int(max(b + margin + 1, 0))) for a, b in box.T)


def _obstacles(ax: Any) -> tuple[list[Floats], Floats, list[Any]]:
    """Curves and dots in pixels, each dot followed by its radius, and texts."""
    # The axis lines, ticks and names of a solid lie inside its Axes.
    rulers = [ax.xaxis, ax.yaxis, ax.zaxis] if ax.name == "3d" else []
    curves, dots, texts = [], [], [*ax.texts, *[ax.title] * bool(rulers)]
    for ruler in rulers:
        curves.append(ruler.line.get_transform().transform(ruler.line.get_xydata()))
        texts += [ruler.label, *ruler.get_majorticklabels()]
    for line in ax.lines:
        data = line.get_data_3d() if hasattr(line, "get_data_3d") else line.get_xydata().T
        pixels = line.get_transform().transform(flattened(ax, np.transpose(data)))
        curves += [pixels] * (line.get_linestyle() != "None")
        dots += [(*dot, 0.7 * line.get_ms()) for dot in pixels if line.get_marker() != "None"]
    for many in ax.collections:
        if isinstance(many, PathCollection):
            pixels = many.get_offset_transform().transform(many.get_offsets())
            dots += [(*dot, DOT_RADIUS) for dot in pixels]
        elif isinstance(many, LineCollection):
            curves += [many.get_transform().transform(path.vertices) for path in many.get_paths()]
    texts = [text for text in texts if text.get_visible() and text.get_text()]
    return curves, np.reshape(dots, (-1, 3)), texts + [ax.get_legend()] * bool(ax.get_legend())


def flattened(ax: Any, points: Floats) -> Floats:
    """Rows of data coordinates, or for a solid their projections."""
    is_flat = points.shape[1] == 2
    return points if is_flat else np.transpose(proj3d.proj_transform(*points.T, ax.get_proj())[:2])
