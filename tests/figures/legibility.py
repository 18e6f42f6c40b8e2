"""Finds clipped and colliding text by measuring what a figure really draws."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D


def drawn_texts(figure):
    """(text, outline in pixels) for each text that reaches the canvas. Outlines turn with it."""
    found = {}
    draw = Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            centre = Text.get_window_extent(text, renderer).get_points().mean(axis=0)
            angle = text.get_rotation()
            text.set_rotation(0)
            half = Text.get_window_extent(text, renderer).size / 2
            text.set_rotation(angle)
            corners = half * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
            turned = Affine2D().rotate_deg(angle).transform(corners)
            found[id(text)] = (text.get_text(), Path(turned + centre))

    with patch.object(Text, "draw", record):
        figure.canvas.draw()
    return list(found.values())


def faults(figure):
    texts = [(text, path, path.get_extents()) for text, path in drawn_texts(figure)]
    page = figure.bbox.padded(0.5)
    clipped = [text for text, _, box in texts if page.count_contains(box.corners()) < 4]
    colliding = [
        (one, other)
        for (one, path, box), (other, other_path, other_box) in combinations(texts, 2)
        if box.overlaps(other_box) and path.intersects_path(other_path)
    ]
    return clipped + colliding


def words(figure):
    return [" ".join(text.split()) for text, _ in drawn_texts(figure)]


def boundaries(ax):
    return [line.get_xydata() for line in ax.lines if line.get_gid() == "region"]
