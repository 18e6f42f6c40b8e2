"""A linear program with cones added, which Clarabel's interior-point method solves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from regionlab.geometry.highs import Failure, HighsProgram, NoOptimumError, Sparse, Vertex
from regionlab.model.values import Floats, Ints
from regionlab.support.tolerances import ACCURACY, CONIC_ERROR

# The name of one of Clarabel's cones, without "ConeT", and then its arguments.
Cone = tuple[Any, ...]

# Long steps are quickest, but can bring Clarabel so near the wall of a power cone that it stalls.
# Each of these lengths is tried until one ends with an error below SMALL_ERROR.
STEP_LENGTHS, SMALL_ERROR = (0.99, 0.8, 0.6, 0.9, 0.4), CONIC_ERROR / 20
# Where every length stalls, the least error is accepted up to this.
STALLED_ERROR = 5e-5
# Each iteration takes time for every row. So of the lazy rows, only this many that had a price most
# lately start a solve. The others join, this many at a time, when its optimum breaks them.
WORKING_ROWS, JOINING_ROWS = 60, 30

_Status = clarabel.SolverStatus


class ConeSolver(HighsProgram):
    """A `HighsProgram` that also keeps offsets − matrix @ x in a product of cones.

    Its optimum lies in the middle of a tied face, and so do its duals. Without a cone, it is still
    solved by the simplex method.
    """

    def __init__(self) -> None:
        super().__init__()
        self._cones: list[Any] = []
        self._in_cones, self._offsets = sparse.csr_array((0, 0)), np.zeros(0)
        self._rows: Any = None
        self._is_relaxed = self.has_cuts = False
        # By row: the solve in which it last had a price. It is infinite for a row that is not lazy,
        # and −1 for a lazy one that is left out.
        self._priced_at, self._solves = np.zeros(0), 0
        # Clarabel is set up again whenever anything but the objective has changed.
        self._set_up_for: tuple[bytes, ...] = ()

    def add_cones(self, matrix: Any, columns: Ints, offsets: Floats, cones: Sequence[Cone]) -> None:
        """`matrix` is one of SciPy's, and holds the entries in these `columns`."""
        placed = matrix @ sparse.eye_array(len(self.lower), format="csr")[columns]
        self._in_cones.resize(len(self._offsets), len(self.lower))
        self._in_cones = sparse.vstack([self._in_cones, placed], format="csr")
        self._offsets = np.append(self._offsets, offsets)
        self._cones += [getattr(clarabel, f"{name}ConeT")(*sizes) for name, *sizes in cones]
        self._rows, self._set_up_for = None, ()

    def add_rows(self, matrix: Sparse, columns: Ints, limits: Floats) -> Ints:
        """Those that are added after a solve are cuts, and lazy."""
        if self._rows is not None:
            places, shape = (matrix.rows, columns[matrix.columns]), (len(limits), len(self.lower))
            new = sparse.csr_array((matrix.entries, places), shape)
            self._rows = sparse.vstack([self._rows, new], format="csr")
        self._priced_at = np.append(self._priced_at, np.full(len(limits), self._solves or np.inf))
        self.has_cuts |= bool(self._solves and len(limits))
        return super().add_rows(matrix, columns, limits)

    def make_lazy(self, rows: Ints) -> None:
        """The program must stay bounded without them."""
        self._priced_at[rows] = 0

    def set_entries(self, rows: Ints, column: int, entries: Floats) -> None:
        if len(rows):
            self._rows, self._set_up_for = None, ()
        super().set_entries(rows, column, entries)

    def set_objective(self, columns: Ints, coefficients: Floats) -> None:
        super().set_objective(columns, coefficients)
        self._drop_stale_rows()

    def _drop_stale_rows(self) -> None:
        lazy = np.flatnonzero(np.isfinite(self._priced_at) & (self._priced_at >= 0))
        latest_first = lazy[np.argsort(-self._priced_at[lazy], kind="stable")]
        self._priced_at[latest_first[WORKING_ROWS:]] = -1

    @contextmanager
    def without_cones(self) -> Iterator[None]:
        """Inside, the simplex method solves the rows alone."""
        self._is_relaxed = True
        try:
            yield
        finally:
            self._is_relaxed = False
            self._drop_stale_rows()

    def solve(self) -> Vertex:
        if not self._cones:
            return super().solve()
        self._solves += 1
        while True:
            vertex = super().solve() if self._is_relaxed else self._solve_working_rows()
            is_priced = (vertex.duals > CONIC_ERROR) & np.isfinite(self._priced_at)
            self._priced_at[is_priced] = self._solves
            excess = np.where(self._priced_at < 0, vertex.activities - self.limits, 0)
            broken = np.flatnonzero(excess > SMALL_ERROR)
            if not len(broken):
                return vertex
            self._priced_at[broken[np.argsort(-excess[broken])[:JOINING_ROWS]]] = self._solves

    def _solve_working_rows(self) -> Vertex:
        given = (self.limits, self.lower, self.upper, self._priced_at < 0)
        if (state := tuple(each.tobytes() for each in given)) != self._set_up_for:
            self._set_up()
            self._set_up_for = state
        least_error, best, failure = STALLED_ERROR, None, Failure.STALLED
        for length in STEP_LENGTHS:
            self._clarabel.update(q=-self.objective[self._is_free], settings=_settings(length))
            found = self._clarabel.solve()
            if found.status in (_Status.PrimalInfeasible, _Status.AlmostPrimalInfeasible):
                failure = Failure.INFEASIBLE
                break
            gap = abs(found.obj_val - found.obj_val_dual) / max(abs(found.obj_val), 1)
            if (error := max(gap, found.r_prim, found.r_dual)) < least_error:
                least_error, best = error, found
            if least_error < SMALL_ERROR:
                break
        if best is None:
            raise NoOptimumError(failure)
        return self._vertex(best, CONIC_ERROR * max(least_error / SMALL_ERROR, 1))

    def _set_up(self) -> None:
        """An interior-point method needs room inside every limit. So variables that are fixed, or
        in no row, are left out, and so are the rows that are then empty."""
        if self._rows is None:
            self._read_rows()
        working = np.flatnonzero(self._priced_at >= 0)
        every = sparse.vstack([self._rows[working], self._in_cones], format="csr")
        is_used = np.bincount(every.indices, minlength=len(self.lower)) > 0
        self._is_free = is_free = (self.lower < self.upper) & is_used
        self._fixed = np.where(is_free | np.isinf(self.lower), 0, self.lower)
        slack = np.append(self.limits[working], self._offsets) - every @ self._fixed
        free, count = every[:, is_free], len(working)
        is_kept = (np.diff(free.indptr) > 0) | (slack < 0)
        is_kept[count:] = True
        self._kept = working[is_kept[:count]]
        # The bounds come first, as rows of one entry.
        bounds = np.append(-self.lower[is_free], self.upper[is_free])
        finite, size = np.flatnonzero(np.isfinite(bounds)), free.shape[1]
        packed = np.where(finite < size, -1.0, 1), finite % size, np.arange(len(finite) + 1)
        of_bounds, self._bound_count = sparse.csr_array(packed, (len(finite), size)), len(finite)
        self._clarabel = clarabel.DefaultSolver(
            sparse.csc_array((size, size)),
            np.zeros(size),
            sparse.vstack([of_bounds, free[is_kept]], format="csr").tocsc(),
            np.append(bounds[finite], slack[is_kept]),
            [clarabel.NonnegativeConeT(len(finite) + len(self._kept)), *self._cones],
            _settings(STEP_LENGTHS[0]),
        )

    def _read_rows(self) -> None:
        self._highs.ensureColwise()  # type: ignore[attr-defined]
        stored = self._highs.getLp().a_matrix_
        packed = np.array(stored.value_), np.array(stored.index_, int), np.array(stored.start_)
        self._rows = sparse.csc_array(packed, (len(self.limits), len(self.lower))).tocsr()
        self._in_cones.resize(len(self._offsets), len(self.lower))

    def _vertex(self, found: Any, error: float) -> Vertex:
        x, duals = self._fixed.copy(), np.zeros(len(self.limits))
        x[self._is_free] = found.x
        duals[self._kept] = found.z[self._bound_count : self._bound_count + len(self._kept)]
        solution: Any = SimpleNamespace(col_value=x, row_value=self._rows @ x, row_dual=duals)
        vertex = Vertex(solution, self.objective, 1)
        vertex.error = error
        return vertex


def _settings(step_length: float) -> Any:
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_step_fraction, settings.max_threads = False, step_length, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = ACCURACY
    # Refining takes a third of the time, and the first attempt seldom needs it.
    settings.iterative_refinement_enable = step_length != STEP_LENGTHS[0]
    # Either would forbid changing the objective in place.
    settings.presolve_enable = settings.chordal_decomposition_enable = False
    return settings
