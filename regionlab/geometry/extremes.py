"""The Pareto vertices among some points, found with no facet listed (Clarkson's method)."""

import numpy as np

from regionlab.geometry.normals import NormalProgram
from regionlab.geometry.polytope import row_order
from regionlab.geometry.pruning import TIGHT
from regionlab.model.values import Floats, Ints

TIE = 1e-13
MAX_GUESSES = 2000


def pareto_rows(points: Floats) -> Ints:
    """Which rows are the Pareto vertices of the down-closed hull, in the order of `Polytope`.

    A point either lies below the vertices found so far, or some normal cuts it off from them.
    The best of all points along that normal is then a further vertex.
    """
    extent = points.max(axis=0)
    if not extent.any():
        return np.zeros(1, np.int64)
    scaled = points[:, extent > 0] / extent[extent > 0]
    dimension, random = scaled.shape[1], np.random.default_rng(0)
    tie_breaks = scaled @ random.uniform(1, 2, dimension)
    program, is_vertex = NormalProgram(dimension), np.zeros(len(points), bool)

    def add_best_along(normal: Floats) -> bool:
        heights = scaled @ normal
        best = np.where(heights >= heights.max() * (1 - TIE), tie_breaks, -1).argmax()
        if is_vertex[best]:
            return False
        is_vertex[best] = True
        program.add(scaled[best])
        return True

    # A guess costs far less than a linear program, and most vertices are found so.
    guesses = random.exponential(size=(min(2 * len(points), MAX_GUESSES), dimension)) ** 3
    for normal in (*np.eye(dimension), *guesses):
        add_best_along(normal)
    for row, point in enumerate(scaled):
        while not is_vertex[row] and not (scaled[is_vertex] >= point).all(axis=1).any():
            normal = program.best_normal(point)
            if normal @ point <= 1 + TIGHT or not add_best_along(normal):
                break
    rows = np.flatnonzero(is_vertex)
    return rows[row_order(points[rows])]
