"""Labels that find free room beside their points, or stay away if there is none."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.path import Path
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox
from mpl_toolkits.mplot3d import proj3d

from regionlab.figures.style import INK, MUTED, NOTE_SIZE, literal
from regionlab.model.values import Floats

# In points.
DISTANCES = (8, 15, 25, 38)
FAR_DISTANCES = (50, 65)
CLEARANCE = 1.5
# Outward first, since the region lies below and to the left.
ANGLES = np.radians([45, 20, 70, 0, 90, -25, 115, 225, 200, 250, 180, 270, -50, 140])


class PointLabels(Artist):
    """Places its labels at each draw, when the final layout and every other artist are known.

    Earlier labels have the first choice. `meaning` is for the legend.
    """

    def __init__(self, ax: Axes, labels: Sequence[tuple[Floats, str]], meaning: str) -> None:
        super().__init__()
        self.meaning = meaning
        self._ax = ax
        self._points = [point for point, _ in labels]
        self._texts = [self._annotate(text) for _, text in labels]
        # After the lines, which are projected by then, and before the labels themselves.
        self.set(zorder=19, in_layout=False)
        ax.add_artist(self)

    def _annotate(self, text: str) -> Annotation:
        annotation = self._ax.annotate(
            literal(text),
            (0, 0),
            xytext=(0, 0),
            textcoords="offset points",
            annotation_clip=False,
            ha="center",
            va="center",
            multialignment="left",
            fontsize=NOTE_SIZE,
            color=INK,
            zorder=20,
            arrowprops={"arrowstyle": "-", "lw": 0.5, "color": MUTED, "shrinkA": 0, "shrinkB": 2},
        )
        annotation.set(in_layout=False, visible=False)
        return annotation

    def draw(self, renderer: Any) -> None:
        point_size = renderer.points_to_pixels(1)
        for text in self._texts:
            text.set_visible(False)
        flat = [self._flatten(point) for point in self._points]
        anchors = self._ax.transData.transform(np.reshape(flat, (-1, 2)))
        lines, dots = self._marks()
        dots = np.vstack([dots, anchors])
        boxes = self._taken(renderer)
        leaders: list[Path] = []
        for text, xy, anchor in zip(self._texts, flat, anchors, strict=True):
            text.xy = xy
            text.set(position=(0, 0), visible=True)
            size = np.array(Text.get_window_extent(text, renderer).size)
            for box in _candidates(anchor, size, point_size, self._ax.bbox):
                room = box.padded(CLEARANCE * point_size)
                centre = box.get_points().mean(axis=0)
                leader = Path([anchor, centre])
                if (
                    self._ax.bbox.count_contains(room.corners()) == 4
                    and not room.count_overlaps(boxes)
                    and not room.padded(point_size).count_contains(dots)
                    and not any(p.intersects_bbox(room, filled=False) for p in lines + leaders)
                    and not any(leader.intersects_bbox(other, filled=False) for other in boxes)
                    and not any(leader.intersects_path(other, filled=False) for other in leaders)
                ):
                    text.set_position(tuple((centre - anchor) / point_size))
                    boxes.append(box)
                    leaders.append(leader)
                    break
            else:
                text.set_visible(False)

    def _flatten(self, point: Floats) -> tuple[float, float]:
        if len(point) == 3:
            point = proj3d.proj_transform(*point, self._ax.get_proj())  # type: ignore[attr-defined]
        return float(point[0]), float(point[1])

    def _marks(self) -> tuple[list[Path], Floats]:
        """The curves and the markers on the Axes, in pixels."""
        lines, dots = [], [np.zeros((0, 2))]
        for line in self._ax.lines:
            if hasattr(line, "get_data_3d"):
                flat = [self._flatten(point) for point in np.transpose(line.get_data_3d())]
            else:
                flat = line.get_xydata()  # type: ignore[assignment]
            pixels = line.get_transform().transform(np.reshape(flat, (-1, 2)))
            if line.get_linestyle() != "None":
                lines.append(Path(pixels))
            if line.get_marker() != "None":
                dots.append(pixels)
        for ruler in self._rulers_inside():
            lines.append(Path(ruler.line.get_transform().transform(ruler.line.get_xydata())))
        for points in self._ax.collections:
            if isinstance(points, PathCollection):
                dots.append(points.get_offset_transform().transform(points.get_offsets()))
            elif isinstance(points, LineCollection) and points.get_segments():
                pixels = points.get_transform().transform(np.vstack(points.get_segments()))
                codes = [
                    [Path.MOVETO] + [Path.LINETO] * (len(s) - 1) for s in points.get_segments()
                ]
                lines.append(Path(pixels, np.concatenate(codes)))
        return lines, np.vstack(dots)

    def _rulers_inside(self) -> list[Any]:
        """The axis lines, ticks and labels of 3-D Axes lie inside the Axes' own box."""
        ax: Any = self._ax
        return [ax.xaxis, ax.yaxis, ax.zaxis] if ax.name == "3d" else []

    def _taken(self, renderer: Any) -> list[Bbox]:
        texts: list[Text] = list(self._ax.texts)
        for ruler in self._rulers_inside():
            texts += [ruler.label, *(tick.label1 for tick in ruler.majorTicks)]
        boxes = [Text.get_window_extent(t, renderer) for t in texts if t.get_visible()]
        if legend := self._ax.get_legend():
            boxes.append(legend.get_window_extent(renderer))
        return boxes


def _candidates(anchor: Floats, size: Floats, point_size: float, frame: Bbox) -> Iterator[Bbox]:
    """Nearby places first. Then places slid inside the frame, for a wide label near its edge."""
    margin = size / 2 + (CLEARANCE + 1) * point_size
    for slides in (False, True):
        for distance, angle in product(DISTANCES + FAR_DISTANCES * slides, ANGLES):
            direction = np.array([np.cos(angle), np.sin(angle)])
            centre = anchor + distance * point_size * direction
            centre += size / 2 * direction / np.abs(direction).max()
            if slides:
                centre = np.clip(centre, frame.min + margin, frame.max - margin)
            yield Bbox([centre - size / 2, centre + size / 2])
