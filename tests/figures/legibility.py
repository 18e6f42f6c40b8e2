"""Finds clipped and colliding text by measuring what a figure really draws."""

from itertools import combinations
from unittest.mock import patch
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.offsetbox import AnchoredOffsetbox
from matplotlib.path import Path
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Affine2D, Bbox

from regionlab.figures.policies import KEY_HEADING, STATE_HEADING

MEASURED = WeakKeyDictionary()


def drawn_texts(figure):
    """(text, outline in pixels) for each text that reaches the canvas. Outlines turn with it."""
    if figure in MEASURED and not figure.stale:
        return MEASURED[figure]
    found = {}

    def record(text, renderer):
        """In place of painting the letters, which would take longer than all the rest."""
        if text.get_visible() and text.get_text().strip():
            box = upright = Text.get_window_extent(text, renderer)
            if angle := text.get_rotation():
                text.set_rotation(0)
                upright = Text.get_window_extent(text, renderer)
                text.set_rotation(angle)
            corners = upright.size / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
            turned = Affine2D().rotate_deg(angle).transform(corners)
            found[id(text)] = (text.get_text(), Path(turned + box.get_points().mean(axis=0)))

    with patch.object(Text, "draw", record):
        figure.canvas.draw()
    MEASURED[figure] = list(found.values())
    return MEASURED[figure]


def faults(figure):
    texts = [
        (text, path, Bbox([path.vertices.min(0), path.vertices.max(0)]))
        for text, path in drawn_texts(figure)
    ]
    page = figure.bbox.padded(0.5)
    clipped = [text for text, _, box in texts if page.count_contains(box.corners()) < 4]
    colliding = [
        (one, other)
        for (one, path, box), (other, other_path, other_box) in combinations(texts, 2)
        if box.overlaps(other_box) and path.intersects_path(other_path)
    ]
    return clipped + colliding + [fault for ax in figure.axes for fault in label_faults(ax)]


def label_faults(ax):
    """Policies' labels that are missing or touch an edge, and words that lie on the shading."""
    edges = [
        line.get_transform().transform_path(line.get_path())
        for line in ax.lines
        if line.get_linestyle() != "None"
    ]
    for lines in ax.collections:
        if isinstance(lines, LineCollection):
            edges += map(lines.get_transform().transform_path, lines.get_paths())
    found = []
    for label in labels(ax):
        text, box = label.get_text(), label.get_window_extent()
        if not label.get_visible():
            found.append(f"missing: {text}")
        elif any(edge.intersects_bbox(box, filled=False) for edge in edges):
            found.append(f"on an edge: {text}")
        elif not text.isdecimal() and (
            ax.name == "3d" or any(area.contains_point(box.min) for area in ax.patches)
        ):
            found.append(f"on a face: {text}")
    return found


def labels(ax):
    return [text for text in ax.texts if isinstance(text, Annotation) and not text.get_gid()]


def key(figure):
    """{number or (number, state): {source: rate}}, read off the key by where its texts stand."""
    (table,) = figure.findobj(AnchoredOffsetbox)
    policies, numbers = {}, {}
    texts = [(*text.get_position(), text.get_text()) for text in table.findobj(Text)]
    for x, _, cell in sorted(texts, key=lambda text: (-text[1], text[0])):
        if x == 0:
            row = cell.replace("\n", " ")
        elif row == KEY_HEADING:
            numbers[x] = cell
        elif row == STATE_HEADING:
            numbers[x] = (numbers[x], cell) if cell else numbers[x]
        elif cell:
            policies.setdefault(numbers[x], {})[row] = float(cell)
    return policies


def words(figure):
    return [" ".join(text.split()) for text, _ in drawn_texts(figure)]


def boundaries(ax):
    return [line.get_xydata() for line in ax.lines if line.get_gid() == "region"]
