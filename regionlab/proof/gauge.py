"""How far a point lies within the down-closed hull of others, by HiGHS and with no facet listed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import highspy
import numpy as np

from regionlab.model.values import Floats
from regionlab.support.errors import SolverError

# HiGHS accepts no tolerance below 1e-10. Larger limits and costs have the effect of one.
MAGNIFICATION = 1e3
DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4


class HullGauge:
    """The hull of some of `points`, held as its polar {h ≥ 0 : h·point ≤ 1}.

    The points must be scaled to reach about 1 on each axis. `kept` are those in the hull.
    """

    def __init__(self, points: Floats, kept: Iterable[int] = ()) -> None:
        self._points = points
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
        self.kept: dict[int, int] = {}  # point → its row in the program
        for index in kept:
            self.keep(index)

    def keep(self, index: int) -> None:
        self.kept[index] = self._solver.getNumRow()
        axes = self._axes
        self._solver.addRow(-np.inf, MAGNIFICATION, len(axes), axes, self._points[index])

    def drop(self, index: int) -> None:
        self._solver.changeRowBounds(self.kept.pop(index), -np.inf, np.inf)

    def gauge(self, point: Floats) -> tuple[float, Floats]:
        """The least t with the point in t × the hull, and a direction h that shows it."""
        direction = np.maximum(self._solved(point).col_value, 0) / MAGNIFICATION
        # Between nearly equal points HiGHS can return an h that is a little too long.
        direction /= (self._points @ direction)[list(self.kept)].max(initial=1)
        return float(direction @ point), direction

    def mixture(self, point: Floats) -> Floats:
        """A share for each of `points`. Their mixture lies above the point, with the least sum."""
        duals = np.abs(self._solved(point).row_dual) / MAGNIFICATION
        shares = np.zeros(len(self._points))
        shares[list(self.kept)] = duals[list(self.kept.values())]
        return shares

    @contextmanager
    def without(self, index: int) -> Iterator[None]:
        row = self.kept[index]
        self.drop(index)
        yield
        self._solver.changeRowBounds(row, -np.inf, MAGNIFICATION)
        self.kept[index] = row

    def _solved(self, point: Floats) -> highspy.HighsSolution:
        solver = self._solver
        solver.changeColsCost(len(point), self._axes, point * MAGNIFICATION)
        for strategy in DUAL_SIMPLEX, DUAL_SIMPLEX, PRIMAL_SIMPLEX:
            solver.setOptionValue("simplex_strategy", strategy)
            solver.run()
            if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                return solver.getSolution()
            # Among nearly equal points, the last solve's basis can be too ill-conditioned.
            solver.clearSolver()
        raise SolverError("HiGHS could not take the hull of some points.")


def scaled_to_one(points: Floats, *others: Floats) -> list[Floats]:
    """All on the axes where one of `points` is positive, and in units of the largest there."""
    extent = points.max(axis=0)
    return [rows[:, extent > 0] / extent[extent > 0] for rows in (points, *others)]
