"""Tracing from outside, for a set with few facets and many vertices on each.

The anti-blocker {n ≥ 0 : n·x ≤ 1 on the set} is down-closed too. Its vertices are the set's
facets, and its facets the set's vertices, so the same tracer runs on it.
"""

from typing import NoReturn

import numpy as np

from regionlab.geometry.normals import NormalProgram
from regionlab.geometry.polytope import assemble
from regionlab.geometry.pruning import TIGHT
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.protocol import Optima, Oracle
from regionlab.region.tracing import EXACT, Frontier
from regionlab.region.views.rays import Rays
from regionlab.support.errors import SolverError
from regionlab.support.tolerances import ACCURACY

# A ray along a face of the orthant is tilted inward by this, to leave through a true facet.
TILT = 1e-6
VERTICES_PER_CALL = 1024
# What the promised accuracy leaves for a corner to lie beyond the vertices.
LEEWAY = ACCURACY - 2 * EXACT


class AntiBlocker:
    """An `Oracle` whose points are facets' normals, in the units of `Rays`. The weights that it
    is given are vertices of the outer bound which the normals found so far make."""

    batch_limit = 256

    def __init__(self, oracle: Oracle) -> None:
        self.rays = Rays(oracle)
        self.dimension = int(self.rays.live.sum())
        self._normals = np.zeros((0, self.dimension))
        self._vertices_confirmed = 0

    @property
    def vertices_per_facet(self) -> float:
        """How many corners have proved to be vertices of the set, for each facet sought."""
        return self._vertices_confirmed / max(len(self._normals), 1)

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        reached = self.rays.scaled(self._towards(weights).points)
        self.rays.remember(reached)
        # No normal has an entry above 1, so a corner lies outside by no more than this.
        is_inside = np.maximum(weights - reached, 0).sum(axis=1) <= EXACT
        self._vertices_confirmed += int(is_inside.sum())
        solution_ids, bounds = np.zeros(len(weights), np.int64), np.ones(len(weights))
        new_from = len(self._normals)
        for k, corner in enumerate(weights):
            heights = self._normals @ corner
            if is_inside[k] and heights.max(initial=0) >= 1 - TIGHT:
                solution_ids[k] = heights.argmax()
            elif heights[new_from:].max(initial=0) > 1 + ACCURACY and starts is not None:
                # Cut off already, by a normal that the tracer has yet to see.
                solution_ids[k], bounds[k] = heights.argmax(), corner.sum()
            else:
                normal, bounds[k] = self._cut(corner)
                if bounds[k] <= 1 + EXACT and heights.max(initial=0) >= 1 - TIGHT:
                    # It cuts nothing off, and would only crowd the weights of `_towards`.
                    solution_ids[k] = heights.argmax()
                else:
                    solution_ids[k] = len(self._normals)
                    self._normals = np.vstack([self._normals, normal])
        return Optima(
            self._normals[solution_ids], bounds, np.zeros((len(weights), 0)), solution_ids
        )

    def policy(self, solution_id: int) -> NoReturn:
        raise SolverError("a facet has no policy.")

    def frontier(self, traced: Frontier) -> Frontier:
        """The set itself, from its anti-blocker traced to the end."""
        dual, rays = traced.inner, self.rays
        corners = dual.normals / dual.offsets[:, None]
        calls = np.array_split(corners, 1 + len(corners) // VERTICES_PER_CALL)
        optima = [self._towards(some) for some in calls]
        points = np.vstack([found.points for found in optima])
        kept = _vertices_among(rays.scaled(points), corners)
        normals = dual.pareto_vertices / rays.extent[rays.live]
        # Corners that only rounding keeps apart lead to one vertex.
        distinct = kept[
            np.unique(rays.scaled(points[kept]).round(13), axis=0, return_index=True)[1]
        ]
        inner, order, _ = assemble(points[distinct][:, rays.live], normals, rays.live)
        solution_ids = np.concatenate([found.solution_ids for found in optima])
        return Frontier(inner, inner.offsets, 0.0, solution_ids[distinct][order])

    def _towards(self, corners: Floats) -> Optima:
        """A vertex of the outer bound alone maximizes the sum of the normals that meet in it. So
        it is in the set exactly if the oracle reaches it with those weights."""
        meeting = corners @ self._normals.T >= 1 - TIGHT
        return self.rays.maximize(meeting @ self._normals * (corners > TIGHT))

    def _cut(self, corner: Floats) -> tuple[Floats, float]:
        """The facet through which a ray leaves, and a bound on how far beyond the corner lies."""
        rays = self.rays
        if corner.min() <= TIGHT:
            normal = rays.polished(rays.exit_facet(corner + TILT))
            if normal @ corner > 1 + ACCURACY or normal @ corner >= corner.sum() - TIGHT:
                return normal, float(normal @ (corner + TILT))
        normal = rays.exit_facet(corner)
        if normal @ corner > 1 + EXACT:
            normal = rays.polished(normal)
        return normal, float(normal @ corner)


def _vertices_among(reached: Floats, corners: Floats) -> Ints:
    """Which of the points that the corners led to are needed to hold every corner.

    Nearly parallel facets can meet part of the way along an edge. Such a corner is far from the
    point that it leads to, but lies in the hull of the others.
    """
    is_kept = np.abs(reached - corners).max(axis=1) <= LEEWAY
    hull = NormalProgram(corners.shape[1])
    for point in reached[is_kept] if not is_kept.all() else ():
        hull.add(point)
    for stray in np.flatnonzero(~is_kept):
        while (normal := hull.best_normal(corners[stray])) @ corners[stray] > 1 + LEEWAY:
            farthest = (reached @ normal).argmax()
            if is_kept[farthest]:
                raise SolverError("rounding hides which vertices these facets meet in.")
            is_kept[farthest] = True
            hull.add(reached[farthest])
    return np.flatnonzero(is_kept)
