"""Weighted-sum scalarization, with each next weight taken from an unconfirmed facet.

The hull of the points found lies inside the region. The oracle either confirms one of its facets
or finds a point beyond it. The facets whose bounds leave most room go first, so that the gap
closes evenly and tracing can stop at any time.
"""

import time
from dataclasses import dataclass

import numpy as np

from regionlab.geometry.hull import Hull
from regionlab.geometry.polytope import Polytope, finish, hull_of
from regionlab.model.values import Floats, Ints
from regionlab.region.oracles.protocol import Optima, Oracle

# Tracing to this is "exact": with pruning's error added, it stays below the promised 1e-9.
EXACT = 1e-10
# A round takes one in ROUNDS of the open facets.
# Larger rounds cost less overhead, but waste solves on facets that a new point removes.
ROUNDS = 4
FEW_FACETS = 4000
ROUND_WORK = 40_000_000
# Turn to a simplicial hull once this many points wait, or once they hold the gap this many times
# above what the other facets leave.
MAX_WAITING, MAX_LAG = 64, 10


@dataclass(frozen=True, eq=False)
class Frontier:
    """inner ⊆ region ⊆ {e ≥ 0 : inner.normals·e ≤ outer_offsets} ⊆ (1 + gap) × inner."""

    inner: Polytope
    outer_offsets: Floats
    gap: float
    # The oracle's solution id for each Pareto vertex.
    solution_ids: Ints


class Tracer:
    def __init__(self, oracle: Oracle, tolerance: float = 0.0) -> None:
        self.oracle = oracle
        self._tolerance = max(tolerance, EXACT)
        # With no axis left to maximize, an empty sum still yields the one point and its policy.
        extremes = oracle.maximize(np.eye(max(oracle.dimension, 1), oracle.dimension))
        self._extent = extremes.points.max(axis=0)
        self._live = self._extent > 0
        self._points = dict(zip(extremes.solution_ids.tolist(), extremes.points, strict=True))
        self._hull = Hull(max(int(self._live.sum()), 1))
        # Solution ids of points beyond the hull that it has declined so far.
        self._waiting = extremes.solution_ids[:0]
        # A simplicial hull that is being built to take over, and the solutions that it lacks.
        self._successor: tuple[Hull, Ints] | None = None
        if self._live.any():
            self._waiting = self._offer(self._hull, extremes.solution_ids, EXACT / 2)
        if len(self._waiting):
            self._hull = Hull(self._hull.dimension, simplicial=True)
            self._waiting = self._offer(self._hull, extremes.solution_ids, EXACT / 2)

    @property
    def facet_count(self) -> int:
        return len((self._successor[0] if self._successor else self._hull).facets)

    @property
    def gap(self) -> float:
        """An upper bound on the present gap."""
        return float(self._hull.bounds.max()) - 1 if self._live.any() else 0.0

    def step(self) -> bool:
        """Do one short round. False if nothing was left to do."""
        if self._successor:
            self._build_successor(*self._successor)
            return True
        facets = self._roomiest(1 + self._tolerance)
        if not len(facets) and not len(self._waiting):
            return False
        room = self._hull.bounds[facets].max() - 1 if len(facets) else -np.inf
        offered = np.concatenate([self._points_beyond(facets, room), self._waiting])
        self._waiting = np.unique(self._offer(self._hull, offered, self._tolerance / 2))
        if self._needs_simplices(room):
            successor = Hull(self._hull.dimension, simplicial=True)
            self._successor = successor, np.concatenate([self._hull.labels[1:], self._waiting])
        return True

    def frontier(self, *, seconds: float = np.inf) -> Frontier:
        """The result so far. Up to `seconds` go into making the gap the true one, not a bound."""
        hull, deadline = self._hull, time.monotonic() + seconds
        if not self._live.any():
            inner, _ = hull_of(self._extent[None])
            return Frontier(inner, inner.offsets, 0.0, np.array([next(iter(self._points))]))
        while time.monotonic() < deadline:
            facets = self._roomiest(hull.bounds[hull.measured].max(initial=1 + EXACT))
            if not len(facets):
                break
            self._measure(facets)
        points_by_solution_id = np.empty((max(self._points) + 1, self.oracle.dimension))
        points_by_solution_id[list(self._points)] = list(self._points.values())
        inner, solution_ids, ratios = finish(hull, self._extent, points_by_solution_id)
        ratios[ratios <= 1 + 2 * EXACT] = 1
        return Frontier(inner, inner.offsets * ratios, float(ratios.max()) - 1, solution_ids)

    def _roomiest(self, above: float) -> Ints:
        """A round's worth of the unmeasured facets whose bounds exceed `above`."""
        if not self._live.any():
            return np.zeros(0, np.int64)
        bounds = self._hull.bounds
        facets = np.flatnonzero((bounds > above) & ~self._hull.measured)
        size = min(self.oracle.batch_limit, _round_limit(self._hull), 4 + len(facets) // ROUNDS)
        if len(facets) <= size:
            return facets
        return facets[np.argpartition(-bounds[facets], size)[:size]]

    def _measure(self, facets: Ints) -> Optima:
        weights = np.zeros((len(facets), self.oracle.dimension))
        weights[:, self._live] = self._hull.normals(facets) / self._extent[self._live]
        optima = self.oracle.maximize(weights, self._hull.anchors(facets))
        self._hull.measure(facets, optima.bounds)
        return optima

    def _points_beyond(self, facets: Ints, room: float) -> Ints:
        """Measure the facets. Returns the solution ids of the points to add now, farthest first."""
        if not len(facets):
            return facets
        optima = self._measure(facets)
        order = np.argsort(-optima.bounds, kind="stable")
        beyond = order[optima.bounds[order] > 1 + self._tolerance]
        if len(self._hull.bounds) > FEW_FACETS:
            # Fine detail waits its turn: its facets would crowd out those that set the gap.
            is_early = optima.bounds[beyond] - 1 < room / 2
            self._hull.measured[facets[beyond[is_early]]] = False
            beyond = beyond[~is_early]
        self._points.update(
            zip(optima.solution_ids[beyond].tolist(), optima.points[beyond], strict=True)
        )
        return optima.solution_ids[beyond]

    def _offer(self, hull: Hull, solution_ids: Ints, margin: float) -> Ints:
        """Returns the solution ids that the hull declined."""
        if not len(solution_ids):
            return solution_ids
        points = np.array([self._points[solution_id] for solution_id in solution_ids.tolist()])
        scaled = points[:, self._live] / self._extent[self._live]
        return solution_ids[hull.add(scaled, solution_ids, margin=margin)]

    def _needs_simplices(self, room: float) -> bool:
        """`room` is the gap that the facets without a waiting point leave."""
        waiting = len(self._waiting)
        return waiting > MAX_WAITING or (waiting > 0 and self.gap >= MAX_LAG * room)

    def _build_successor(self, hull: Hull, lacking: Ints) -> None:
        count = _round_limit(hull)
        self._offer(hull, lacking[:count], margin=0.0)
        self._successor = hull, lacking[count:]
        if count >= len(lacking):
            # It holds the old hull, so the old gap still bounds its facets.
            np.minimum(hull.bounds, 1 + self.gap, out=hull.bounds)
            self._hull, self._waiting, self._successor = hull, lacking[:0], None


def _round_limit(hull: Hull) -> int:
    """Few enough insertions that a time limit or Ctrl-C is heeded soon."""
    return 4 + ROUND_WORK // (len(hull.bounds) * hull.dimension**2)
