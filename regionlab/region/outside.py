"""Tracing from outside, for a set with few facets and many vertices on each.

The anti-blocker {n ≥ 0 : n·x ≤ 1 on the set} is down-closed too. Its vertices are the set's
facets, and its facets the set's vertices, so the same tracer runs on it.
"""

from typing import NoReturn

import numpy as np

from regionlab.geometry.mixtures import NormalProgram
from regionlab.geometry.polytope import Polytope, assemble
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.protocol import Optima, Oracle
from regionlab.region.tracing import EXACT
from regionlab.support.errors import SolverError
from regionlab.support.tolerances import ACCURACY, NOISE, ROUNDING, TIGHT

# A ray along a face of the orthant is tilted inward by this, to leave through a true facet.
TILT = 1e-6
VERTICES_PER_CALL = 1024
# What the promised accuracy leaves for a corner to lie beyond the vertices.
LEEWAY = ACCURACY - 2 * EXACT
MAX_ROUNDS = 20_000
# A facet's normal, changed at random by this share, leads to the facet's far corners.
SHAKE, PROBES_PER_AXIS = 1e-6, 4


class Rays:
    """Finds the facet through which a ray from the origin leaves an oracle's set.

    It uses cutting planes: take the best normal for the points known so far, and let the oracle
    add a point beyond it, until there is none.

    All vectors are on the `live` axes, those that can be positive, in units of their `extent`.
    """

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        extremes = oracle.maximize(np.eye(oracle.dimension)).points
        self.extent = extremes.max(axis=0)
        self.live = self.extent > 0
        self._program = NormalProgram(int(self.live.sum()))
        self._known: set[bytes] = set()
        self._random = np.random.default_rng(0)
        self.solves = 0
        for point in self.scaled(extremes):
            self._learn(point)

    def scaled(self, points: Floats) -> Floats:
        return points[:, self.live] / self.extent[self.live]

    def maximize(self, normals: Floats) -> Optima:
        weights = np.zeros((len(normals), self.oracle.dimension))
        weights[:, self.live] = normals / self.extent[self.live]
        return self.oracle.maximize(weights)

    def gauge(self, point: Floats) -> float:
        """The least t with a point, in the oracle's own units, in t × the set."""
        if point[~self.live].any():
            return np.inf
        (direction,) = self.scaled(point[None])
        return float(self.exit_facet(direction) @ direction) if direction.any() else 0.0

    def exit_facet(self, direction: Floats) -> Floats:
        """The n of a facet n·x ≤ 1 with the largest n·direction."""
        for _ in range(MAX_ROUNDS):
            self.solves += 1
            normal = self._program.best_normal(direction)
            (point,) = self.scaled(self.maximize(normal[None]).points)
            if normal @ point <= 1 + ROUNDING or not self._learn(point):
                return np.asarray(normal / (normal @ point))
        raise SolverError("the search for a facet did not end. Try less extreme numbers.")

    def polished(self, normal: Floats) -> Floats:
        """Fit a facet to points from all over it. The program used only as many as there are
        axes, and these may lie so close together that their rounding tilts it."""
        used = normal > ACCURACY
        shakes = SHAKE * self._random.standard_normal((PROBES_PER_AXIS * used.sum(), len(normal)))
        probed = self.scaled(self.maximize(normal * used * (1 + shakes)).points)
        points = np.vstack([probed, self._program.points])
        on_facet = points[points @ normal >= 1 - ACCURACY][:, used]
        fitted = normal * used
        misses = 1 - on_facet @ fitted[used]
        fitted[used] += np.linalg.lstsq(on_facet, misses, rcond=1e-7)[0]
        is_better = np.abs(on_facet @ fitted[used] - 1).max(initial=0) < NOISE
        return fitted if is_better and (points @ fitted).max() <= 1 + ROUNDING else normal

    def remember(self, points: Floats) -> None:
        """Points of the set that were found anyway. They spare later searches some rounds."""
        new = {row.tobytes(): k for k, row in enumerate(points.round(12))}
        self._program.set_aside(points[[k for key, k in new.items() if key not in self._known]])
        self._known.update(new)

    def _learn(self, point: Floats) -> bool:
        """False if the point was known: the program's own rounding had left it outside."""
        key = point.round(12).tobytes()
        if key in self._known:
            return False
        self._known.add(key)
        self._program.add(point)
        return True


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

    def polytope(self, dual: Polytope) -> Polytope:
        """The set itself, from its anti-blocker traced to the end."""
        rays = self.rays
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
        solution_ids = np.concatenate([found.solution_ids for found in optima])
        return assemble(points[distinct][:, rays.live], normals, rays.live, solution_ids[distinct])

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
