"""Proposition 1 taken literally: map V_c to exponents, close downward, take the hull, compare.

The divergences come from the checker and the hull from HiGHS, so neither is the tracer's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.proof.checker.intervals import FLAT_TOLERANCE, precision
from regionlab.proof.checker.model import ExactModel, Sources
from regionlab.proof.constraint_vertices import ConstraintVertices
from regionlab.proof.gauge import HullGauge, scaled_to_one
from regionlab.proof.lists import full_lists, unit_normals
from regionlab.region.result import SubRegion
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress

# A point this near the hull of the others is no vertex of it.
MARGIN = 2e-11
ROUNDING = 1e-13
POINTS_PER_STEP = 256


@dataclass(frozen=True)
class HullComparison:
    """One sub-region, as the hull of V_c's images and as listed.

    Attributes:
        extreme: The members of V_c that matter, one for each Pareto vertex of that hull.
        hull_excess: How far that hull sticks out of the listed region, as a factor less 1.
        traced_excess: How far the listed region sticks out of that hull, likewise.
    """

    extreme: tuple[int, ...]
    hull_excess: float
    traced_excess: float

    @property
    def difference(self) -> float:
        return max(self.hull_excess, self.traced_excess)


def compare(model: ExactModel, listed: ConstraintVertices, part: SubRegion) -> HullComparison:
    lists = full_lists(part)
    if lists.vertices is None:
        raise TooLargeError("the region's own vertices are too many to compare with it.")
    selections = [frozenset(coordinate.select) for coordinate in listed.coordinates]
    points = listed.frequencies @ divergence_table(model, selections, part)
    extent, live = points.max(axis=0), lists.vertices.max(axis=0) > 0
    if (extent[~live] > float(FLAT_TOLERANCE)).any() or not extent[live].all():
        return HullComparison((), np.inf, np.inf)  # They disagree on which axes are flat.
    if not live.any():
        return HullComparison((0,), 0.0, 0.0)
    points, traced = scaled_to_one(points * live, lists.vertices)
    report_progress(f"Taking the hull of V_c's images: {part.title}")
    hull = _hull_of(points)
    extreme = sorted(hull.kept)
    if lists.facets is None:
        traced_hull = HullGauge(traced, range(len(traced)))
        highest = _largest_gauge(points[extreme], traced, traced_hull)
    else:
        facets = unit_normals(lists.facets)[:, live] * extent[live]
        highest = max(
            (points[start : start + POINTS_PER_STEP] @ facets.T).max(initial=0)
            for start in range(0, len(points), POINTS_PER_STEP)
        )
    beyond_hull = _largest_gauge(traced, points[extreme], hull)
    return HullComparison(tuple(extreme), max(float(highest) - 1, 0.0), max(beyond_hull - 1, 0.0))


def relabelled(
    comparison: HullComparison, listed: ConstraintVertices, moves: Mapping[str, str]
) -> HullComparison:
    """For a sub-region that is the compared one, with these sources in place of those."""

    def image(names: tuple[str, ...]) -> Sources:
        return frozenset(moves.get(name, name) for name in names)

    def moved(vertex: int) -> int:
        frequencies = listed.vertices[vertex].items()
        coordinates = ((listed.coordinates[k], frequency) for k, frequency in frequencies)
        return listed.position(((image(c.available), image(c.select)), f) for c, f in coordinates)

    return replace(comparison, extreme=tuple(sorted(map(moved, comparison.extreme))))


def divergence_table(model: ExactModel, selections: list[Sources], part: SubRegion) -> Floats:
    """[selection, axis], from the checker's enclosures."""
    m, *axes = map(model.hypotheses.index, [part.declared, *part.axes])
    with precision():
        gains = [[float(model.divergence(s, m, theta)) for theta in axes] for s in selections]
    return np.reshape(gains, (len(selections), len(axes)))


def _hull_of(points: Floats) -> HullGauge:
    """Clarkson's method: test each point against those kept, and when a direction h separates it,
    keep the point that goes furthest along h."""
    hull = HullGauge(points)
    pending: Ints = np.argsort(-(points**2).sum(axis=1), kind="stable")
    while len(pending):
        settled = int(pending[0])
        gauge, direction = hull.gauge(points[settled])
        if gauge > 1 + MARGIN:
            settled = int(pending[(points[pending] @ direction).argmax()])
            hull.keep(settled)
        pending = pending[(points[pending] > points[settled]).any(axis=1)]
    # A tie for the furthest point may have let in the middle of a face.
    for index in list(hull.kept):
        with hull.without(index):
            is_needed = hull.gauge(points[index])[0] > 1 + MARGIN
        if not is_needed:
            hull.drop(index)
    return hull


def _largest_gauge(points: Floats, corners: Floats, hull: HullGauge) -> float:
    """Of `points`, in the hull of `corners`. One that is a corner up to rounding needs no solve."""
    largest = 0.0
    for point in points:
        above = float(np.maximum(point - corners, 0).sum(axis=1).min())
        largest = max(largest, 1 + above if above < ROUNDING else hull.gauge(point)[0])
    return largest
