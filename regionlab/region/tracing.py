"""Tracing from inside: weighted sums, with each next weight the normal of an unconfirmed facet.

The hull of the points found lies inside the region. The oracle either confirms one of its facets
or finds a point beyond it. Every facet has a bound on how far the region reaches beyond it. Those
with the largest bounds go first, so that the gap closes evenly and tracing can stop at any time.
"""

import time

import numpy as np

from regionlab.geometry.hull import Hull
from regionlab.geometry.polytope import Polytope, finish, hull_of
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.protocol import Optima, Oracle
from regionlab.support.tolerances import ACCURACY

# Tracing to this is "exact": with pruning's error added, it stays below the promised accuracy.
EXACT = ACCURACY / 10
# A round asks about one in ROUNDS of the unconfirmed facets. Larger rounds have less overhead, but
# waste sums on facets that a new point is about to remove.
ROUNDS = 4
# A round's overhead costs as much as one in this many of the sums that fill an oracle's batch.
OVERHEADS_PER_BATCH = 16
# Rounds that add no point are cheap, so each may be twice as large as the last, this many times.
MOST_DOUBLINGS = 8
# Limits that keep a round short, so that a time limit or Ctrl-C is heeded soon: on its arithmetic,
# and on the new facets × axes after which it leaves its other points to the next round.
ROUND_WORK, GROWTH_PER_ROUND = 40_000_000, 20_000
# A hull with more facets than this takes only the points that do much to close the gap.
FEW_FACETS = 4000
# From this many axes on, the first outline has a central point.
MANY_AXES = 10
# Build another hull once this many points are declined, or once they hold the gap this many
# times above what the other facets leave.
MAX_DECLINED, MAX_LAG = 64, 10


class Tracer:
    """Traces the down-closed set of one oracle, a short round at a time.

    The hull has the *live* axes, those that can be positive, each scaled to reach 1. It knows a
    point by the oracle's solution id.
    """

    def __init__(self, oracle: Oracle, tolerance: float = 0.0) -> None:
        self.oracle = oracle
        self._tolerance = max(tolerance, EXACT)
        # With no axis left to maximize, an empty sum still yields the one point and its policy.
        extremes = oracle.maximize(np.eye(max(oracle.dimension, 1), oracle.dimension))
        self._extent = extremes.points.max(axis=0)
        self._live = np.flatnonzero(self._extent > 0)
        self._scale = self._extent[self._live]
        # By solution id.
        self._points = np.zeros((0, oracle.dimension))
        self._ends = self._keep(extremes.solution_ids, extremes.points)
        # A curved set may reach a little beyond the best points that its oracle finds.
        self._overhang = float((extremes.bounds[self._live] / self._scale).max(initial=1))
        self._hull = self._new_hull(simplicial=False)
        nothing = self._ends[:0]
        # The points of the first outline, until the hull holds them all.
        self._outline = self._outline_points() if len(self._live) else nothing
        # Points beyond the hull: those not yet offered to it, and those that it declined.
        self._queued, self._declined = self._outline, nothing
        # A hull that is being built to take over, and the points that it lacks.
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
        return float(self._hull.bounds.max()) - 1 if len(self._live) else 0.0

    def step(self) -> bool:
        """Do one short round. False if nothing was left to do."""
        if not self.has_outline:
            self._draw_outline()
        elif self._successor:
            self._build_successor(*self._successor)
        elif len(self._queued):
            declined, self._queued = self._offer(self._hull, self._queued, self._tolerance / 2)
            self._declined = _distinct(np.concatenate([self._declined, declined]))
        else:
            return self._measure_and_add()
        return True

    def polytope(self, *, seconds: float = np.inf) -> Polytope:
        """The result so far, with the oracle's solution ids as its witnesses.

        Up to `seconds` go into making the gap the true one, and not only a bound on it.
        """
        hull, deadline = self._hull, time.monotonic() + seconds
        if not len(self._live):
            return hull_of(self._extent[None]).replace(witnesses=self._ends[:1])
        while time.monotonic() < deadline:
            facets = self._unconfirmed(hull.bounds[hull.measured].max(initial=1 + EXACT))
            if not len(facets):
                break
            self._measure(facets)
        return finish(hull, self._extent, self._points, exact_within=2 * EXACT)

    def _measure_and_add(self) -> bool:
        facets = self._unconfirmed(1 + self._tolerance)
        if not len(facets) and not len(self._declined):
            return False
        # The gap that is left by the facets which no declined point lies beyond.
        gap = self._hull.bounds[facets].max(initial=-np.inf) - 1
        offered = np.concatenate([self._points_beyond(facets, gap), self._declined])
        declined, self._queued = self._offer(self._hull, offered, self._tolerance / 2)
        self._declined = _distinct(declined)
        if self._is_stuck(gap):
            self._start_successor()
        return True

    def _unconfirmed(self, above: float) -> Ints:
        """A round's worth of the unmeasured facets whose bounds exceed `above`: the largest."""
        if not len(self._live):
            return np.zeros(0, np.int64)
        bounds = self._hull.bounds
        (facets,) = ((bounds > above) & ~self._hull.measured).nonzero()
        share = 4 + self.oracle.batch_limit // OVERHEADS_PER_BATCH + len(facets) // ROUNDS
        doublings = min(self._rounds_since_insertion, MOST_DOUBLINGS)
        size = min(self.oracle.batch_limit, min(share, _round_limit(self._hull)) << doublings)
        if len(facets) <= size:
            return facets
        return facets[(-bounds[facets]).argpartition(size)[:size]]

    def _measure(self, facets: Ints) -> Optima:
        """Maximize the weighted sum along each facet's normal, and take that for its bound."""
        weights = np.zeros((len(facets), self.oracle.dimension))
        weights[:, self._live] = self._hull.normals(facets) / self._scale
        optima = self.oracle.maximize(weights, self._hull.anchors(facets))
        self._hull.measure(facets, optima.bounds)
        self._rounds_since_insertion += 1
        return optima

    def _points_beyond(self, facets: Ints, gap: float) -> Ints:
        """Measure the facets. Returns the points to add now, farthest first."""
        if not len(facets):
            return facets
        optima = self._measure(facets)
        (beyond,) = (optima.bounds > 1 + self._tolerance).nonzero()
        if len(beyond) and self._hull.size > FEW_FACETS:
            # A point that lies beyond by much less than the gap would add facets, which slow every
            # later round, and not narrow the gap. Its facet is measured again later.
            is_early = optima.bounds[beyond] - 1 < gap / 2
            self._hull.measured[facets[beyond[is_early]]] = False
            beyond = beyond[~is_early]
        beyond = beyond[(-optima.bounds[beyond]).argsort(kind="stable")]
        return self._keep(optima.solution_ids[beyond], optima.points[beyond])

    def _keep(self, solution_ids: Ints, points: Floats) -> Ints:
        """Note the points. Returns each id once, as several facets often lead to one solution."""
        if (needed := solution_ids.max(initial=0) + 1) > len(self._points):
            more = np.empty((2 * needed - len(self._points), self.oracle.dimension))
            self._points = np.concatenate([self._points, more])
        self._points[solution_ids] = points
        return _distinct(solution_ids)

    def _offer(self, hull: Hull, solution_ids: Ints, margin: float) -> tuple[Ints, Ints]:
        """Returns the points that the hull declined, and those left for another round because it
        had grown so much."""
        if not len(solution_ids):
            return solution_ids, solution_ids
        scaled = self._points[solution_ids][:, self._live] / self._scale
        enough = len(hull.bounds) + GROWTH_PER_ROUND / hull.dimension
        before = len(hull.labels)
        declined, done = hull.add_until(enough, scaled, solution_ids, margin=margin)
        if len(hull.labels) > before:
            self._rounds_since_insertion = 0
        return solution_ids[declined], solution_ids[done:]

    def _new_hull(self, *, simplicial: bool) -> Hull:
        hull = Hull(max(len(self._live), 1), simplicial=simplicial)
        hull.bounds[:] *= self._overhang
        return hull

    def _outline_points(self) -> Ints:
        """The axes' best points. Points near the axes alone have 2^axes facets, so with many axes
        a central point joins them, and the farthest go first."""
        if len(self._live) < MANY_AXES:
            return self._ends
        shares = np.zeros(self.oracle.dimension)
        shares[self._live] = 1 / self._scale
        centre = self.oracle.maximize(shares[None])
        outline = _distinct(np.append(self._ends, self._keep(centre.solution_ids, centre.points)))
        return outline[np.argsort(-(self._points[outline] @ shares), kind="stable")]

    def _draw_outline(self) -> None:
        declined, self._queued = self._offer(self._hull, self._queued, EXACT / 2)
        if len(declined):
            self._hull = self._new_hull(simplicial=True)
            self._queued = self._offer(self._hull, self._outline, EXACT / 2)[1]
        if not len(self._queued):
            self._outline = self._queued

    def _is_stuck(self, gap_of_other_facets: float) -> bool:
        declined = len(self._declined)
        return declined > MAX_DECLINED or (
            declined > 0 and self.gap >= MAX_LAG * gap_of_other_facets
        )

    def _start_successor(self) -> None:
        """Begin a new hull of the same points. A few declined points are the bad luck of a thin
        facet, which another order of the points is unlikely to meet. So that is tried once before
        a simplicial hull, which declines nothing but can have ten times the facets."""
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
            _keep_confirmed(self._hull, hull)
            self._hull, self._successor = hull, None
            self._declined = self._queued = lacking


def _keep_confirmed(old: Hull, new: Hull) -> None:
    """A facet that both have needs no second sum. Its normals differ by rounding, and no axis
    reaches past 1, so the bound grows by at most their distance."""
    confirmed = old.facets[old.bounds[old.facets] <= 1 + EXACT]
    known = {h.tobytes(): k for k, h in enumerate(old.normals(confirmed).round(8))}
    twins = np.array([known.get(h.tobytes(), -1) for h in new.normals(new.facets).round(8)], int)
    facets, twins = new.facets[twins >= 0], confirmed[twins[twins >= 0]]
    distances = np.abs(new.normals(facets) - old.normals(twins)).sum(axis=1)
    new.bounds[facets] = np.minimum(new.bounds[facets], old.bounds[twins] + distances)


def _distinct(solution_ids: Ints) -> Ints:
    """In the order in which they first come."""
    return np.fromiter(dict.fromkeys(solution_ids.tolist()), np.int64)


def _round_limit(hull: Hull) -> int:
    """How many points one round may insert."""
    return 4 + ROUND_WORK // (len(hull.bounds) * hull.dimension**2)
