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
from regionlab.region.oracle import Optima, Oracle

# Tracing to this is "exact": with pruning's error added, it stays below the promised 1e-9.
EXACT = 1e-10
# Larger rounds cost less overhead, but waste solves on facets that a new point removes.
ROUND_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Frontier:
    """inner ⊆ region ⊆ {e ≥ 0 : inner.normals·e ≤ outer_offsets} ⊆ (1 + gap) × inner."""

    inner: Polytope
    outer_offsets: Floats
    gap: float
    # The oracle's ticket for each Pareto vertex.
    tickets: Ints


class Tracer:
    def __init__(self, oracle: Oracle, tolerance: float = 0.0) -> None:
        self.oracle = oracle
        self._tolerance = max(tolerance, EXACT)
        # With no axis left to maximize, an empty sum still yields the one point and its policy.
        extremes = oracle.maximize(np.eye(max(oracle.dimension, 1), oracle.dimension))
        self._points, self._tickets = [extremes.points], [extremes.tickets]
        self._extent = extremes.points.max(axis=0)
        self._live = self._extent > 0
        self._hull = Hull(max(int(self._live.sum()), 1))
        if self._live.any():
            self._hull.add(self._scaled(extremes.points), extremes.tickets, margin=EXACT / 2)

    @property
    def facet_count(self) -> int:
        return len(self._hull.facets)

    @property
    def gap(self) -> float:
        """An upper bound on the present gap."""
        return float(self._hull.bounds.max()) - 1 if self._live.any() else 0.0

    def step(self) -> bool:
        """Do one round. False if nothing was left to do."""
        facets = self._roomiest(1 + self._tolerance)
        if not len(facets):
            return False
        optima = self._measure(facets)
        order = np.argsort(-optima.bounds, kind="stable")
        beyond = order[optima.bounds[order] > 1 + self._tolerance]
        if len(beyond):
            points, tickets = optima.points[beyond], optima.tickets[beyond]
            self._points.append(points)
            self._tickets.append(tickets)
            self._hull.add(self._scaled(points), tickets, margin=self._tolerance / 2)
        return True

    def frontier(self, *, seconds: float = np.inf) -> Frontier:
        """The result so far. Up to `seconds` go into making the gap the true one, not a bound."""
        hull, deadline = self._hull, time.monotonic() + seconds
        if not self._live.any():
            inner, _ = hull_of(self._points[0])
            return Frontier(inner, inner.offsets, 0.0, self._tickets[0][:1])
        while time.monotonic() < deadline:
            facets = self._roomiest(hull.bounds[hull.measured].max(initial=1 + EXACT))
            if not len(facets):
                break
            self._measure(facets)
        tickets = np.concatenate(self._tickets)
        points_by_ticket = np.empty((tickets.max() + 1, self.oracle.dimension))
        points_by_ticket[tickets] = np.concatenate(self._points)
        inner, tickets, ratios = finish(hull, self._extent, points_by_ticket)
        ratios[ratios <= 1 + 2 * EXACT] = 1
        return Frontier(inner, inner.offsets * ratios, float(ratios.max()) - 1, tickets)

    def _roomiest(self, above: float) -> Ints:
        """A round's worth of the unmeasured facets whose bounds exceed `above`."""
        if not self._live.any():
            return np.zeros(0, np.int64)
        bounds = self._hull.bounds
        facets = np.flatnonzero((bounds > above) & ~self._hull.measured)
        size = min(self.oracle.batch_limit, 4 + int(ROUND_SHARE * len(facets)))
        if len(facets) <= size:
            return facets
        return facets[np.argpartition(-bounds[facets], size)[:size]]

    def _measure(self, facets: Ints) -> Optima:
        weights = np.zeros((len(facets), self.oracle.dimension))
        weights[:, self._live] = self._hull.normals(facets) / self._extent[self._live]
        optima = self.oracle.maximize(weights, self._hull.anchors(facets))
        self._hull.measure(facets, optima.bounds)
        return optima

    def _scaled(self, points: Floats) -> Floats:
        return points[:, self._live] / self._extent[self._live]


def trace(oracle: Oracle, tolerance: float = 0.0) -> Frontier:
    tracer = Tracer(oracle, tolerance)
    while tracer.step():
        pass
    return tracer.frontier()
