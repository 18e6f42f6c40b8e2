"""Weighted-sum scalarization, with each next weight taken from an unconfirmed facet.

The hull of the points found lies inside the region. The oracle either confirms one of its facets
or finds a point beyond it. The facets whose bounds leave most room go first, so that the gap
closes evenly and tracing can stop at any time.
"""

import time

import numpy as np

from regionlab.geometry.hull import Hull
from regionlab.geometry.polytope import Polytope, finish, hull_of
from regionlab.model.values import Ints
from regionlab.programs.oracles.protocol import Optima, Oracle

# Tracing to this is "exact": with pruning's error added, it stays below the promised 1e-9.
EXACT = 1e-10
# A round takes one in ROUNDS of the open facets.
# Larger rounds cost less overhead, but waste solves on facets that a new point removes.
ROUNDS = 4
# A round's overhead is worth about one in this many of the solves that make up an oracle's batch.
OVERHEADS_PER_BATCH = 64
FEW_FACETS = 4000
MANY_AXES = 10
ROUND_WORK = 40_000_000
# Rounds that add no point are cheap, so each may be twice as large as the last.
MOST_DOUBLINGS = 8
# New facets × axes, after which a round leaves its other points to the next.
GROWTH_PER_ROUND = 20_000
# Build another hull once this many points are declined, or once they hold the gap this many
# times above what the other facets leave.
MAX_DECLINED, MAX_LAG = 64, 10


class Tracer:
    """Traces the down-closed set of one oracle from inside, a short round at a time."""

    def __init__(self, oracle: Oracle, tolerance: float = 0.0) -> None:
        self.oracle = oracle
        self._tolerance = max(tolerance, EXACT)
        # With no axis left to maximize, an empty sum still yields the one point and its policy.
        extremes = oracle.maximize(np.eye(max(oracle.dimension, 1), oracle.dimension))
        self._extent = extremes.points.max(axis=0)
        self._live = self._extent > 0
        self._points = dict(zip(extremes.solution_ids.tolist(), extremes.points, strict=True))
        # A curved set may reach a little beyond the best points that its oracle finds.
        shortfalls = extremes.bounds[: oracle.dimension][self._live] / self._extent[self._live]
        self._overhang = float(shortfalls.max(initial=1))
        self._hull = self._new_hull(simplicial=False)
        nothing = extremes.solution_ids[:0]
        # The points of the first outline, until the hull holds them all.
        self._outline = self._outline_points() if self._live.any() else nothing
        # Solution ids of points beyond the hull: those not yet offered, and those that it declined.
        self._queued, self._declined = self._outline, nothing
        # A hull that is being built to take over, and the solutions that it lacks.
        self._successor: tuple[Hull, Ints] | None = None
        self._was_rebuilt = False
        self._rounds_since_insertion = 0
        self._draw_outline()

    @property
    def size(self) -> int:
        """The facets that it holds, as `Hull.size` counts them."""
        return (self._successor[0] if self._successor else self._hull).size

    @property
    def facet_count(self) -> int:
        return len(self._hull.facets)

    @property
    def point_count(self) -> int:
        """How many points the hull has taken."""
        return len(self._hull.labels) - 1

    @property
    def has_outline(self) -> bool:
        """Whether the hull reaches the end of every axis, which `polytope` needs."""
        return not len(self._outline)

    @property
    def gap(self) -> float:
        """An upper bound on the present gap."""
        return float(self._hull.bounds.max()) - 1 if self._live.any() else 0.0

    def step(self) -> bool:
        """Do one short round. False if nothing was left to do."""
        if not self.has_outline:
            self._draw_outline()
        elif self._successor:
            self._build_successor(*self._successor)
        elif len(self._queued):
            declined, self._queued = self._offer(self._hull, self._queued, self._tolerance / 2)
            self._declined = np.union1d(self._declined, declined)
        else:
            return self._measure_and_add()
        return True

    def _new_hull(self, *, simplicial: bool) -> Hull:
        hull = Hull(max(int(self._live.sum()), 1), simplicial=simplicial)
        hull.bounds[:] *= self._overhang
        return hull

    def _outline_points(self) -> Ints:
        """The axes' best points. Points near the axes alone have 2^axes facets, so with many axes
        a central point joins them, and the farthest go first."""
        if self._live.sum() < MANY_AXES:
            return np.array(list(self._points))
        shares = np.divide(1, self._extent, out=np.zeros(len(self._live)), where=self._live)
        centre = self.oracle.maximize(shares[None])
        self._points[int(centre.solution_ids[0])] = centre.points[0]
        sums = np.array(list(self._points.values())) @ shares
        return np.array(list(self._points))[np.argsort(-sums, kind="stable")]

    def _draw_outline(self) -> None:
        declined, self._queued = self._offer(self._hull, self._queued, EXACT / 2)
        if len(declined):
            self._hull = self._new_hull(simplicial=True)
            self._queued = self._offer(self._hull, self._outline, EXACT / 2)[1]
        if not len(self._queued):
            self._outline = self._queued

    def _measure_and_add(self) -> bool:
        facets = self._roomiest(1 + self._tolerance)
        if not len(facets) and not len(self._declined):
            return False
        room = self._hull.bounds[facets].max() - 1 if len(facets) else -np.inf
        offered = np.concatenate([self._points_beyond(facets, room), self._declined])
        declined, self._queued = self._offer(self._hull, offered, self._tolerance / 2)
        self._declined = np.unique(declined) if len(declined) else declined
        if self._is_stuck(room):
            self._start_successor()
        return True

    def polytope(self, *, seconds: float = np.inf) -> Polytope:
        """The result so far, with the oracle's solution ids as its witnesses.

        Up to `seconds` go into making the gap the true one, and not only a bound on it.
        """
        hull, deadline = self._hull, time.monotonic() + seconds
        if not self._live.any():
            origin = hull_of(self._extent[None])
            return origin.replace(witnesses=np.array([next(iter(self._points))]))
        while time.monotonic() < deadline:
            facets = self._roomiest(hull.bounds[hull.measured].max(initial=1 + EXACT))
            if not len(facets):
                break
            self._measure(facets)
        points_by_solution_id = np.empty((max(self._points) + 1, self.oracle.dimension))
        points_by_solution_id[list(self._points)] = list(self._points.values())
        return finish(hull, self._extent, points_by_solution_id, exact_within=2 * EXACT)

    def _roomiest(self, above: float) -> Ints:
        """A round's worth of the unmeasured facets whose bounds exceed `above`."""
        if not self._live.any():
            return np.zeros(0, np.int64)
        bounds = self._hull.bounds
        facets = np.flatnonzero((bounds > above) & ~self._hull.measured)
        share = 4 + self.oracle.batch_limit // OVERHEADS_PER_BATCH + len(facets) // ROUNDS
        doublings = min(self._rounds_since_insertion, MOST_DOUBLINGS)
        size = min(self.oracle.batch_limit, min(share, _round_limit(self._hull)) << doublings)
        if len(facets) <= size:
            return facets
        return facets[np.argpartition(-bounds[facets], size)[:size]]

    def _measure(self, facets: Ints) -> Optima:
        weights = np.zeros((len(facets), self.oracle.dimension))
        weights[:, self._live] = self._hull.normals(facets) / self._extent[self._live]
        optima = self.oracle.maximize(weights, self._hull.anchors(facets))
        self._hull.measure(facets, optima.bounds)
        self._rounds_since_insertion += 1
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
        # Several facets often lead to one solution.
        return np.array(list(dict.fromkeys(optima.solution_ids[beyond].tolist())), np.int64)

    def _offer(self, hull: Hull, solution_ids: Ints, margin: float) -> tuple[Ints, Ints]:
        """Returns the solution ids that the hull declined, and those left for another round
        because it had grown so much."""
        if not len(solution_ids):
            return solution_ids, solution_ids
        points = np.array([self._points[solution_id] for solution_id in solution_ids.tolist()])
        scaled = points[:, self._live] / self._extent[self._live]
        enough = len(hull.bounds) + GROWTH_PER_ROUND / hull.dimension
        before = len(hull.labels)
        declined, done = hull.add_until(enough, scaled, solution_ids, margin=margin)
        if len(hull.labels) > before:
            self._rounds_since_insertion = 0
        return solution_ids[declined], solution_ids[done:]

    def _is_stuck(self, room: float) -> bool:
        """`room` is the gap that the facets without a declined point leave."""
        declined = len(self._declined)
        return declined > MAX_DECLINED or (declined > 0 and self.gap >= MAX_LAG * room)

    def _start_successor(self) -> None:
        """A few declined points are the bad luck of a thin facet, which another order of the points
        is unlikely to meet. So that is tried once, as simplices can be ten times as many."""
        simplicial = self._was_rebuilt or len(self._declined) > MAX_DECLINED
        lacking = np.concatenate([self._declined, self._hull.labels[1:], self._queued])
        self._successor, self._was_rebuilt = (self._new_hull(simplicial=simplicial), lacking), True

    def _build_successor(self, hull: Hull, lacking: Ints) -> None:
        count, margin = _round_limit(hull), 0.0 if hull.simplicial else EXACT / 2
        declined, left = self._offer(hull, lacking[:count], margin)
        if len(declined) == len(lacking[:count]):
            self._start_successor()
            return
        lacking = np.concatenate([left, lacking[count:], declined])
        self._successor = hull, lacking
        if not len(lacking):
            # It holds the old hull, so the old gap still bounds its facets.
            np.minimum(hull.bounds, 1 + self.gap, out=hull.bounds)
            self._hull, self._successor = hull, None
            self._declined = self._queued = lacking


def _round_limit(hull: Hull) -> int:
    """Few enough insertions that a time limit or Ctrl-C is heeded soon."""
    return 4 + ROUND_WORK // (len(hull.bounds) * hull.dimension**2)
