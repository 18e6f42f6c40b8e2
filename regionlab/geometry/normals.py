"""The inequality that best cuts a point off from a down-closed hull, with no list of facets."""

import highspy
import numpy as np

from regionlab.model.values import Floats
from regionlab.support.errors import SolverError

# HiGHS accepts no tolerance below 1e-10. Larger numbers have the effect of one.
MAGNIFICATION = 1e3
# A long chain of warm starts can end in a bad basis, and points that almost coincide in none.
TOLERANCES = (1e-9, 1e-9, 1e-8, 1e-7)
OPTIONS: dict[str, bool | float | str] = {
    "output_flag": False,
    "presolve": "off",
    "small_matrix_value": 1e-12,
}


class NormalProgram:
    """Maximize n·target over the normals n ≥ 0 with n·p ≤ 1 for every point p added so far.

    The points come from a set scaled to reach 1 on every axis, so n ≤ 1 too. The optimum is above
    1 exactly when the target lies outside their hull. Each solve starts from the last one's basis.
    """

    def __init__(self, dimension: int) -> None:
        self._axes = np.arange(dimension, dtype=np.int32)
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        for name, value in OPTIONS.items():
            self._highs.setOptionValue(name, value)
        self._highs.addVars(dimension, np.zeros(dimension), np.full(dimension, MAGNIFICATION))

    def add(self, point: Floats) -> None:
        self._highs.addRow(-highspy.kHighsInf, MAGNIFICATION, len(point), self._axes, point)

    def best_normal(self, target: Floats) -> Floats:
        """A vertex of the set of normals, so a facet of the hull."""
        highs = self._highs
        highs.changeColsCost(len(target), self._axes, -MAGNIFICATION * target / target.max())
        for tolerance in TOLERANCES:
            highs.setOptionValue("primal_feasibility_tolerance", tolerance)
            highs.setOptionValue("dual_feasibility_tolerance", tolerance)
            highs.run()
            if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                return np.maximum(highs.getSolution().col_value, 0) / MAGNIFICATION
            highs.clearSolver()
        raise SolverError("the solver found no facet in a direction. Try less extreme numbers.")
