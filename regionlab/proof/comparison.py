"""Proposition 1 taken literally: map V_c to exponents, close downward, take the hull, compare.

The divergences come from the checker and the hull from HiGHS, so neither is the tracer's.
"""

from dataclasses import dataclass

import highspy
import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.proof.checker.check import FLAT_ALLOWANCE
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.constraint_vertices import ConstraintVertices
from regionlab.region.result import SubRegion
from regionlab.support.errors import SolverError

# A point this near the hull of the others is no vertex of it.
MARGIN = 2e-11
# HiGHS accepts no tolerance below 1e-10. Larger limits and costs have the effect of one.
MAGNIFICATION = 1e3
POINTS_PER_STEP = 256


@dataclass(frozen=True)
class HullComparison:
    """One sub-region, as the hull of V_c's images and as traced.

    extreme: the members of V_c that matter, one for each Pareto vertex of that hull.
    hull_excess, traced_excess: how far each sticks out of the other, as a factor less 1.
    """

    extreme: tuple[int, ...]
    hull_excess: float
    traced_excess: float

    @property
    def difference(self) -> float:
        return max(self.hull_excess, self.traced_excess)


def compare(model: ExactModel, listed: ConstraintVertices, part: SubRegion) -> HullComparison:
    m, *axes = map(model.hypotheses.index, [part.declared, *part.axes])
    selections = [frozenset(coordinate.select) for coordinate in listed.coordinates]
    gains = [[float(model.divergence(s, m, theta)) for theta in axes] for s in selections]
    points = listed.frequencies @ np.reshape(gains, (len(selections), len(axes)))
    traced, extent = part.pareto_vertices, points.max(axis=0)
    live = traced.max(axis=0) > 0
    if (extent[~live] > float(FLAT_ALLOWANCE)).any() or not extent[live].all():
        return HullComparison((), np.inf, np.inf)  # They disagree on which axes are flat.
    if not live.any():
        return HullComparison((0,), 0.0, 0.0)
    solid = part.offsets > 0
    facets = (part.normals[solid] / part.offsets[solid, None])[:, live] * extent[live]
    points, traced = points[:, live] / extent[live], traced[:, live] / extent[live]
    hull = _DownClosedHull(points)
    above_facets = max(
        (points[start : start + POINTS_PER_STEP] @ facets.T).max(initial=0)
        for start in range(0, len(points), POINTS_PER_STEP)
    )
    beyond_hull = max(hull.gauge(vertex)[0] for vertex in traced)
    return HullComparison(
        hull.extreme, max(float(above_facets) - 1, 0.0), max(beyond_hull - 1, 0.0)
    )


class _DownClosedHull:
    """The hull of points that reach 1 on each axis, held as its polar {h ≥ 0 : h·point ≤ 1}.

    Clarkson's method: test each point against those kept, and when a direction h separates it,
    keep the point that goes furthest along h.
    """

    def __init__(self, points: Floats) -> None:
        self._axes = np.arange(points.shape[1], dtype=np.int32)
        self._solver = solver = highspy.Highs()
        solver.silent()
        solver.setOptionValue("presolve", "off")
        solver.setOptionValue("simplex_scale_strategy", 0)
        solver.setOptionValue("small_matrix_value", 1e-12)
        solver.setOptionValue("primal_feasibility_tolerance", 1e-9)
        solver.setOptionValue("dual_feasibility_tolerance", 1e-9)
        solver.changeObjectiveSense(highspy.ObjSense.kMaximize)
        # A true h is at most 1. The bound only keeps the program finite while rows are missing.
        lowest = np.zeros(len(self._axes))
        solver.addVars(len(lowest), lowest, lowest + 2 * MAGNIFICATION)
        self._points = points
        self._rows: dict[int, int] = {}  # kept point → its row in the program
        self._grow()
        self._prune()

    @property
    def extreme(self) -> tuple[int, ...]:
        return tuple(sorted(self._rows))

    def gauge(self, point: Floats) -> tuple[float, Floats]:
        """The least t with the point in t × the hull, and a direction h that shows it."""
        solver = self._solver
        solver.changeColsCost(len(point), self._axes, point * MAGNIFICATION)
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            raise SolverError("HiGHS could not take the hull of its images.")
        direction = np.maximum(solver.getSolution().col_value, 0) / MAGNIFICATION
        # Between nearly equal points HiGHS can return an h that is a little too long.
        direction /= (self._points[list(self._rows)] @ direction).max(initial=1)
        return float(direction @ point), direction

    def _grow(self) -> None:
        points, axes = self._points, self._axes
        pending: Ints = np.argsort(-(points**2).sum(axis=1), kind="stable")
        while len(pending):
            settled = int(pending[0])
            gauge, direction = self.gauge(points[settled])
            if gauge > 1 + MARGIN:
                settled = int(pending[(points[pending] @ direction).argmax()])
                self._rows[settled] = len(self._rows)
                self._solver.addRow(-np.inf, MAGNIFICATION, len(axes), axes, points[settled])
            pending = pending[(points[pending] > points[settled]).any(axis=1)]

    def _prune(self) -> None:
        """A tie for the furthest point may have let in the middle of a face."""
        for index in list(self._rows):
            row = self._rows.pop(index)
            self._solver.changeRowBounds(row, -np.inf, np.inf)
            if self.gauge(self._points[index])[0] > 1 + MARGIN:
                self._solver.changeRowBounds(row, -np.inf, MAGNIFICATION)
                self._rows[index] = row
