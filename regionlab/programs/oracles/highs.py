"""A linear program that stays in HiGHS between solves, so that each starts from the last basis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress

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
_PLAIN = {
    "solver": "simplex",
    # Primal simplex from a basis that is still feasible, and dual simplex otherwise.
    "simplex_strategy": 0,
    # Programs come scaled, and HiGHS's own scaling lets its tolerances grow in their units.
    "simplex_scale_strategy": 0,
    "primal_simplex_bound_perturbation_multiplier": 0.0,
}
_DUAL, _PRIMAL = {"simplex_strategy": 1}, {"simplex_strategy": 4}
_RESCALED = {"simplex_scale_strategy": 2, "primal_simplex_bound_perturbation_multiplier": 1.0}
# Options and a magnification. The first attempt starts from the last basis, and nearly always ends
# well. The others start from nothing: nearly parallel columns defeat each of them now and then.
ATTEMPTS = (
    (_PLAIN, MAGNIFICATION),
    (_PLAIN | _PRIMAL, MAGNIFICATION),
    (_PLAIN | _DUAL, MAGNIFICATION),
    (_PLAIN | _DUAL | _RESCALED, MAGNIFICATION),
    (_PLAIN | _PRIMAL, 1.0),
    (_PLAIN | _PRIMAL | _RESCALED, 1.0),
    (_PLAIN | {"solver": "ipm"}, 1.0),
)
QUICK_ATTEMPTS = (ATTEMPTS[0], (_PLAIN | _DUAL, 1.0))
# An attempt that takes this many pivots for each row and column is going in circles.
PIVOTS_PER_LINE = 20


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

    def __init__(self, limits: Floats) -> None:
        self._highs = highs = highspy.Highs()
        highs.silent()
        for name, value in (TOLERANCES | {"presolve": "off"}).items():
            highs.setOptionValue(name, value)
        self.limits, self.lower, self.upper = np.array(limits), np.zeros(0), np.zeros(0)
        # The costs are the objective as HiGHS last had it: magnified, and to be minimized.
        self.objective, self._costs = np.zeros(0), np.zeros(0)
        nothing = np.zeros(0, np.int32)
        no_floor = np.full(len(limits), -np.inf)
        highs.addRows(len(limits), no_floor, limits, 0, nothing, nothing, np.zeros(0))

    def add_columns(self, starts: Ints, rows: Ints, entries: Floats, upper: Floats) -> Ints:
        """From a compressed sparse column matrix. Returns their positions. They start at 0,
        outside the objective."""
        first, zeros = len(self.lower), np.zeros(len(upper))
        self._highs.addCols(len(upper), zeros, zeros, upper, len(rows), starts, rows, entries)
        self.lower, self.upper = np.append(self.lower, zeros), np.append(self.upper, upper)
        self.objective, self._costs = (
            np.append(self.objective, zeros),
            np.append(self._costs, zeros),
        )
        return np.arange(first, len(self.lower))

    def add_rows(self, starts: Ints, columns: Ints, entries: Floats) -> None:
        """From a compressed sparse row matrix. Their limits are 1."""
        ones = np.ones(len(starts) - 1)
        self._highs.addRows(len(ones), -np.inf * ones, ones, len(columns), starts, columns, entries)
        self.limits = np.append(self.limits, ones)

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
        self.objective = np.zeros(len(self.objective))
        self.objective[columns] = weights

    def solve(self, *, persist: bool = True) -> Vertex:
        """Without `persist`, give up after the quick attempts."""
        for options, magnification in ATTEMPTS if persist else QUICK_ATTEMPTS:
            if (status := self._run(options, magnification)) == _Status.kOptimal:
                break
            self._highs.clearSolver()
        else:
            raise SolverError(
                f"HiGHS ended as {self._highs.modelStatusToString(status)!r}. "
                "Try costs and divergences of more similar sizes."
            )
        solution = self._highs.getSolution()
        amounts = np.array(solution.col_value)
        return Vertex(
            value=float(self.objective @ amounts),
            amounts=amounts,
            loads=np.array(solution.row_value),
            worth=np.maximum(np.array(solution.row_dual) / -magnification, 0),
            profits=np.array(solution.col_dual) / -magnification,
        )

    def can_rise(self, columns: Ints) -> Bools:
        """Whether the last basis stays optimal however far each of these fixed columns rises."""
        status, ranging = self._highs.getRanging()
        if status != highspy.HighsStatus.kOk:
            return np.zeros(len(columns), dtype=bool)
        statuses = self._highs.getBasis().col_status
        is_basic = [statuses[column] == highspy.HighsBasisStatus.kBasic for column in columns]
        return np.isinf(np.array(ranging.col_bound_up.value_)[columns]) & ~np.array(is_basic)

    def _run(self, options: Mapping[str, Any], magnification: float) -> highspy.HighsModelStatus:
        highs, costs = self._highs, -magnification * self.objective
        changed = np.flatnonzero(costs != self._costs)
        highs.changeColsCost(len(changed), changed, costs[changed])
        self._costs = costs
        for name, value in options.items():
            highs.setOptionValue(name, value)
        pivots_left = PIVOTS_PER_LINE * (len(self.limits) + len(self.lower) + 50)
        while True:
            highs.setOptionValue("simplex_iteration_limit", max(pivots_left, 0))
            highs.setOptionValue("time_limit", highs.getRunTime() + SECONDS_PER_TURN)
            highs.run()
            if highs.getModelStatus() != _Status.kTimeLimit:
                return highs.getModelStatus()
            pivots_left -= highs.getInfo().simplex_iteration_count
            report_progress(f"Solving a linear program of {len(self.limits):,} rows")
