"""A linear program that stays in HiGHS between solves, so that each starts from the last basis."""

from dataclasses import dataclass

import highspy
import numpy as np
from scipy import sparse

from regionlab.model.values import Floats, Ints
from regionlab.support.errors import SolverError
from regionlab.support.progress import Progress, silent

TOLERANCES = {
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}
# HiGHS accepts no dual tolerance below 1e-10. A larger objective has the effect of one.
MAGNIFICATION = 1e3
# Ctrl-C and progress wait for HiGHS, so a long solve is done in turns of this length.
SECONDS_PER_TURN = 1.0

_Status = highspy.HighsModelStatus
DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4


class InfeasibleError(SolverError):
    """No point meets the bounds."""


@dataclass(frozen=True, eq=False)
class Vertex:
    """An optimal vertex.

    Attributes:
        value: The objective.
        amounts: Each column's value.
        loads: Each row's left side.
        worth: How fast the objective grows with each row's limit. It is never negative.
        profits: How fast it grows with each column that sits on a bound.
    """

    value: float
    amounts: Floats
    loads: Floats
    worth: Floats
    profits: Floats


class HighsProgram:
    """Maximize objective·x such that matrix @ x ≤ limits and lower ≤ x ≤ upper."""

    def __init__(self, limits: Floats, progress: Progress = silent) -> None:
        self._progress = progress
        self._highs = highs = highspy.Highs()
        highs.silent()
        for name, value in (TOLERANCES | {"presolve": "off", "solver": "simplex"}).items():
            highs.setOptionValue(name, value)
        self.limits, self.lower, self.upper = np.array(limits), np.zeros(0), np.zeros(0)
        self._objective = np.zeros(0)
        nothing = np.zeros(0, np.int32)
        no_floor = np.full(len(limits), -np.inf)
        highs.addRows(len(limits), no_floor, limits, 0, nothing, nothing, np.zeros(0))

    def add_columns(self, matrix: sparse.csc_array, upper: Floats) -> Ints:
        """Returns their positions. They start at 0, outside the objective."""
        first, zeros = len(self.lower), np.zeros(len(upper))
        self._highs.addCols(
            len(upper), zeros, zeros, upper, matrix.nnz, matrix.indptr, matrix.indices, matrix.data
        )
        self.lower, self.upper = np.append(self.lower, zeros), np.append(self.upper, upper)
        self._objective = np.append(self._objective, zeros)
        return np.arange(first, len(self.lower))

    def set_entries(self, rows: Ints, column: int, entries: Floats) -> None:
        for row, entry in zip(rows.tolist(), entries.tolist(), strict=True):
            self._highs.changeCoeff(row, column, entry)

    def set_bounds(self, columns: Ints, lower: Floats | float, upper: Floats | float) -> None:
        self.lower[columns], self.upper[columns] = lower, upper
        self._highs.changeColsBounds(
            len(columns), columns, self.lower[columns], self.upper[columns]
        )

    def set_limits(self, limits: Floats) -> None:
        for row in np.flatnonzero(limits != self.limits).tolist():
            self._highs.changeRowBounds(row, -np.inf, limits[row])
        self.limits = np.array(limits)

    def set_objective(self, columns: Ints, weights: Floats) -> None:
        """Every other column leaves the objective. The largest weight should be about 1."""
        objective = np.zeros(len(self._objective))
        objective[columns] = weights
        changed = np.flatnonzero(objective != self._objective)
        self._highs.changeColsCost(len(changed), changed, -MAGNIFICATION * objective[changed])
        self._objective = objective

    def solve(self) -> Vertex:
        status = self._run(DUAL_SIMPLEX)
        # Rounding in a long run of warm starts now and then spoils a basis.
        for strategy in (PRIMAL_SIMPLEX, DUAL_SIMPLEX):
            if status != _Status.kOptimal:
                self._highs.clearSolver()
                status = self._run(strategy)
        if status == _Status.kInfeasible:
            raise InfeasibleError("no policy meets the limits. Loosen them a little.")
        if status != _Status.kOptimal:
            raise SolverError(
                f"HiGHS ended as {self._highs.modelStatusToString(status)!r}. "
                "Try costs and divergences of more similar sizes."
            )
        solution = self._highs.getSolution()
        amounts = np.array(solution.col_value)
        return Vertex(
            value=float(self._objective @ amounts),
            amounts=amounts,
            loads=np.array(solution.row_value),
            worth=np.maximum(np.array(solution.row_dual) / -MAGNIFICATION, 0),
            profits=np.array(solution.col_dual) / -MAGNIFICATION,
        )

    def _run(self, strategy: int) -> highspy.HighsModelStatus:
        highs = self._highs
        highs.setOptionValue("simplex_strategy", strategy)
        while True:
            highs.setOptionValue("time_limit", highs.getRunTime() + SECONDS_PER_TURN)
            highs.run()
            if highs.getModelStatus() != _Status.kTimeLimit:
                return highs.getModelStatus()
            self._progress(f"Solving a linear program of {len(self.limits):,} rows")
