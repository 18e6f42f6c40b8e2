"""The one wrapper of HiGHS. A program stays in it, so each solve starts from the last basis.

HiGHS's tolerances are absolute. So state a program in units that bring its entries, its limits and
its largest objective coefficient to about 1.
"""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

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
# HiGHS accepts no tolerance below 1e-10. Numbers this much larger have the effect of one.
MAGNIFICATION = 1e3
# Ctrl-C and progress wait for HiGHS, so a long solve is done in turns of this length. Only the
# simplex methods can go on where a turn ended, so the interior-point method is never used.
SECONDS_PER_TURN = 1.0
# An attempt that takes this many pivots for each row and column is cycling.
PIVOTS_PER_LINE = 20
# HiGHS's numbers for its simplex methods. The first is primal if the basis is feasible, else dual.
EITHER_SIMPLEX, PRIMAL_SIMPLEX = 0, 4


@dataclass(frozen=True, eq=False)
class Sparse:
    """`entries[k]` is at (`rows[k]`, `columns[k]`), in any order. No place is named twice.

    Importing SciPy's sparse matrices takes longer than a query.
    """

    rows: Ints
    columns: Ints
    entries: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, dense: Floats) -> "Sparse":
        rows, columns = np.nonzero(dense)
        return cls(rows, columns, dense[rows, columns], (dense.shape[0], dense.shape[1]))

    def __matmul__(self, vector: Floats) -> Floats:
        sums = np.bincount(self.rows, self.entries * vector[self.columns], self.shape[0])
        return sums.astype(float, copy=False)

    @property
    def T(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.entries, (self.shape[1], self.shape[0]))

    def beside(self, *others: "Sparse") -> "Sparse":
        blocks = self, *others
        *starts, width = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
        return Sparse(
            np.hstack([block.rows for block in blocks]),
            np.hstack([start + block.columns for start, block in zip(starts, blocks, strict=True)]),
            np.hstack([block.entries for block in blocks]),
            (self.shape[0], width),
        )

    def by_columns(self) -> tuple[Ints, Ints, Floats]:
        """In compressed sparse column form: where each column starts, the rows, the entries."""
        order = np.argsort(self.columns, kind="stable")
        starts = np.searchsorted(self.columns[order], np.arange(self.shape[1]))
        return starts, self.rows[order], self.entries[order]


class Attempt(NamedTuple):
    """One way to run the simplex method.

    Attributes:
        magnification: The factor on the objective.
        is_rescaled: Whether HiGHS scales the program and perturbs its bounds. That frees it from
            degenerate vertices, but lets its tolerances grow in the program's own units.
    """

    method: int
    magnification: float
    is_rescaled: bool


ATTEMPTS = (
    # From the last basis. This nearly always ends well. The others start from nothing.
    Attempt(EITHER_SIMPLEX, MAGNIFICATION, is_rescaled=False),
    # The dual method stalls among columns that almost coincide.
    Attempt(PRIMAL_SIMPLEX, MAGNIFICATION, is_rescaled=False),
    # Columns that agree to twelve digits can put the finer tolerance out of reach.
    Attempt(PRIMAL_SIMPLEX, 1, is_rescaled=True),
)


class Failure(Enum):
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    STALLED = "too ill-conditioned"


class NoOptimumError(SolverError):
    """No attempt found an optimum. `failure` is how the last one ended."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure

    def __str__(self) -> str:
        return (
            f"the solver found a program {self.failure.value}. "
            "Try costs and divergences of more similar sizes."
        )


_Status = highspy.HighsModelStatus
_FAILURES = {_Status.kInfeasible: Failure.INFEASIBLE, _Status.kUnbounded: Failure.UNBOUNDED}


class Vertex:
    """An optimal vertex `x`, with the objective's `value` there. The rest is read on request."""

    # The share by which the true optimum may lie above `value`.
    error = 0.0

    def __init__(self, solution: highspy.HighsSolution, objective: Floats, factor: float) -> None:
        self._solution, self._factor = solution, factor
        self.x: Floats = np.array(solution.col_value)
        self.value = float(objective @ self.x)

    @cached_property
    def activities(self) -> Floats:
        """Each row's left side."""
        return np.array(self._solution.row_value)

    @cached_property
    def duals(self) -> Floats:
        """How fast the objective grows with each row's limit. None is negative."""
        return np.maximum(np.array(self._solution.row_dual) / self._factor, 0)


@dataclass
class Basis:
    """HiGHS's own record, and the size of program that it fits."""

    statuses: highspy.HighsBasis
    rows: int
    columns: int


class HighsProgram:
    """Maximize objective·x such that matrix @ x ≤ limits and lower ≤ x ≤ upper.

    It starts with no rows and no columns. One thread may use it at a time.
    """

    def __init__(self) -> None:
        self._highs = highspy.Highs()
        self._highs.silent()
        for name, value in (TOLERANCES | {"presolve": "off", "solver": "simplex"}).items():
            self._highs.setOptionValue(name, value)
        self.limits, self.lower, self.upper = np.zeros(0), np.zeros(0), np.zeros(0)
        # The costs are the objective as HiGHS last had it: magnified, and to be minimized.
        self.objective, self._costs = np.zeros(0), np.zeros(0)

    @property
    def size(self) -> int:
        """Its rows and columns."""
        return len(self.limits) + len(self.lower)

    def refactor_always(self) -> None:
        """Factors that are only updated, solve after solve, can put errors of 1e-8 in the duals."""
        self._highs.setOptionValue("no_unnecessary_rebuild_refactor", False)

    def add_variables(self, upper: Floats) -> Ints:
        """Columns with no entries. Returns their positions."""
        return self.add_columns(Sparse.of(np.zeros((0, len(upper)))), np.zeros(0, np.int64), upper)

    def add_columns(self, matrix: Sparse, rows: Ints, upper: Floats) -> Ints:
        """`matrix` holds their entries in these `rows`. Returns their positions. Their lower bounds
        and objective coefficients are 0."""
        first, zeros = len(self.lower), np.zeros(len(upper))
        starts, places, entries = matrix.by_columns()
        packed = len(entries), starts, rows[places], entries
        self._highs.addCols(len(upper), zeros, zeros, upper, *packed)
        self.lower, self.upper = np.append(self.lower, zeros), np.append(self.upper, upper)
        self.objective = np.append(self.objective, zeros)
        self._costs = np.append(self._costs, zeros)
        return np.arange(first, len(self.lower))

    def add_rows(self, matrix: Sparse, columns: Ints, limits: Floats) -> Ints:
        """`matrix` holds their entries in these `columns`. Returns their positions."""
        starts, places, entries = matrix.T.by_columns()
        packed = len(entries), starts, columns[places], entries
        self._highs.addRows(len(limits), np.full(len(limits), -np.inf), limits, *packed)
        first, self.limits = len(self.limits), np.append(self.limits, limits)
        return np.arange(first, len(self.limits))

    def add_empty_rows(self, limits: Floats) -> Ints:
        return self.add_rows(Sparse.of(np.zeros((len(limits), 0))), np.zeros(0, np.int64), limits)

    def delete_rows(self, rows: Ints) -> None:
        self._highs.deleteRows(len(rows), rows)
        self.limits = np.delete(self.limits, rows)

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

    def set_objective(self, columns: Ints, coefficients: Floats) -> None:
        """Every other column leaves the objective."""
        self.objective = np.zeros(len(self.objective))
        self.objective[columns] = coefficients

    def solve(self) -> Vertex:
        """Raises `NoOptimumError`. Rounding can make a program seem infeasible or unbounded, so
        that too is believed only of the last attempt."""
        for attempt in ATTEMPTS:
            status = self._run(attempt)
            if status == _Status.kOptimal:
                return Vertex(self._highs.getSolution(), self.objective, -attempt.magnification)
            self._highs.clearSolver()
        raise NoOptimumError(_FAILURES.get(status, Failure.STALLED))

    def basis(self) -> Basis:
        """That of the last solve."""
        return Basis(self._highs.getBasis(), len(self.limits), len(self.lower))

    def start_from(self, basis: Basis) -> None:
        """Rows that were added since are slack in it, and such columns are 0."""
        statuses, kinds = basis.statuses, highspy.HighsBasisStatus
        if more := len(self.limits) - basis.rows:
            statuses.row_status = statuses.row_status + [kinds.kBasic] * more
        if more := len(self.lower) - basis.columns:
            statuses.col_status = statuses.col_status + [kinds.kLower] * more
        basis.rows, basis.columns = len(self.limits), len(self.lower)
        self._highs.setBasis(statuses)

    def can_rise(self, columns: Ints) -> Bools:
        """Whether the last basis stays optimal however far each of these fixed columns rises."""
        status, ranging = self._highs.getRanging()
        if status != highspy.HighsStatus.kOk:
            return np.zeros(len(columns), dtype=bool)
        statuses = self._highs.getBasis().col_status
        is_basic = [statuses[column] == highspy.HighsBasisStatus.kBasic for column in columns]
        return np.isinf(np.array(ranging.col_bound_up.value_)[columns]) & ~np.array(is_basic)

    def _run(self, attempt: Attempt) -> highspy.HighsModelStatus:
        highs, costs = self._highs, -attempt.magnification * self.objective
        changed = np.flatnonzero(costs != self._costs)
        highs.changeColsCost(len(changed), changed, costs[changed])
        self._costs = costs
        highs.setOptionValue("simplex_strategy", attempt.method)
        highs.setOptionValue("simplex_scale_strategy", 2 if attempt.is_rescaled else 0)
        perturbation = float(attempt.is_rescaled)
        highs.setOptionValue("primal_simplex_bound_perturbation_multiplier", perturbation)
        pivots_left = PIVOTS_PER_LINE * (self.size + 50)
        seconds = SECONDS_PER_TURN
        while True:
            highs.setOptionValue("simplex_iteration_limit", max(pivots_left, 0))
            highs.setOptionValue("time_limit", highs.getRunTime() + seconds)
            highs.run()
            if (status := highs.getModelStatus()) != _Status.kTimeLimit:
                return status
            report_progress(f"Solving a linear program of {len(self.limits):,} rows")
            pivots = highs.getInfo().simplex_iteration_count
            pivots_left -= pivots
            if pivots <= 0:  # Setting up took the whole turn, and would again.
                seconds *= 2
