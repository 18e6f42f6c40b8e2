"""The inequality that best cuts a point off from a down-closed hull, with no list of facets."""

import highspy
import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.support.errors import SolverError

# HiGHS accepts no tolerance below 1e-10. Larger numbers have the effect of one.
MAGNIFICATION = 1e3
# HiGHS's numbers for its two simplex methods.
DUAL, PRIMAL = 1, 4
# A long chain of warm starts can end in a bad basis. Among points that almost coincide the dual
# method may find none, and then the primal one usually does. Each is a method and its tolerance.
ATTEMPTS = ((DUAL, 1e-9), (PRIMAL, 1e-9), (DUAL, 1e-9), (PRIMAL, 1e-8), (DUAL, 1e-7))
# A solve takes time for each row, and needs few of them. Past this many for each axis, those that
# the last normal did not touch are set aside until a normal passes them by more than BEYOND.
ROWS_PER_AXIS, TOUCHING, BEYOND = 25, 1e-7, 1e-12
OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "presolve": "off",
    "small_matrix_value": 1e-12,
}


class NormalProgram:
    """Maximize n·target over the normals n ≥ 0 with n·p ≤ 1 for every point p added so far.

    The points come from a set scaled to reach 1 on every axis, so n ≤ 1 too. The optimum is above
    1 exactly when the target lies outside their hull. Each solve starts from the last one's basis.

    Attributes:
        points: All that were added, one to a row.
    """

    def __init__(self, dimension: int) -> None:
        self._axes = np.arange(dimension, dtype=np.int32)
        self.points = np.zeros((0, dimension))
        # Which point each row of the program is.
        self._rows: list[int] = []
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in OPTIONS.items():
            self._highs.setOptionValue(name, value)
        self._highs.addVars(dimension, np.zeros(dimension), np.full(dimension, MAGNIFICATION))

    def add(self, point: Floats) -> None:
        self.points = np.vstack([self.points, point])
        self._add_row(len(self.points) - 1)

    def set_aside(self, points: Floats) -> None:
        """Add points that become rows of the program only once a normal passes them."""
        self.points = np.vstack([self.points, points])

    def best_normal(self, target: Floats) -> Floats:
        """A vertex of the set of normals, so a facet of the hull."""
        dimension = len(target)
        self._highs.changeColsCost(dimension, self._axes, -MAGNIFICATION * target / target.max())
        while True:
            normal = self._solve()
            heights = self.points @ normal
            in_program = heights[self._rows]
            heights[self._rows] = 0
            beyond = np.flatnonzero(heights > 1 + BEYOND)
            if not len(beyond):
                break
            for index in beyond[np.argsort(-heights[beyond])[: 2 * dimension]].tolist():
                self._add_row(index)
        if len(self._rows) > ROWS_PER_AXIS * dimension:
            self._drop_rows(np.flatnonzero(in_program < 1 - TOUCHING))
        return normal

    def _add_row(self, index: int) -> None:
        point = self.points[index]
        self._highs.addRow(-highspy.kHighsInf, MAGNIFICATION, len(point), self._axes, point)
        self._rows.append(index)

    def _drop_rows(self, rows: Ints) -> None:
        self._highs.deleteRows(len(rows), rows.astype(np.int32))
        self._rows = np.delete(self._rows, rows).tolist()

    def _solve(self) -> Floats:
        highs = self._highs
        for method, tolerance in ATTEMPTS:
            highs.setOptionValue("simplex_strategy", method)
            highs.setOptionValue("primal_feasibility_tolerance", tolerance)
            highs.setOptionValue("dual_feasibility_tolerance", tolerance)
            highs.run()
            if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                return np.maximum(highs.getSolution().col_value, 0) / MAGNIFICATION
            highs.clearSolver()
        raise SolverError("the solver found no facet in a direction. Try less extreme numbers.")
