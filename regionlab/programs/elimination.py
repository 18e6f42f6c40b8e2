"""Linear inequalities in floats, made fit for exact arithmetic.

What rounding left of a 0 is taken out, unknowns are eliminated (by the method of Fourier and
Motzkin), and equalities that follow from the others but for rounding are dropped.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from regionlab.geometry.highs import HighsProgram, NoOptimumError
from regionlab.geometry.sparse import Sparse
from regionlab.model.values import Floats, Ints, exact
from regionlab.support.tolerances import ACCURACY, LAST_DIGITS, NOISE, ROUNDING

# A sum of n absolute values is 2^n rows. Elimination gives up rather than add more than this many.
MAX_NEW_ROWS = 1000
MAX_UNKNOWNS = 2000
# Equalities that disagree by less than this are consistent to a solver with its usual tolerance.
SOLVER_TOLERANCE = 1e-7


class Row(NamedTuple):
    """Σ weight × unknown ≤ bound. The unknowns are numbered."""

    weights: dict[int, float]
    bound: float

    def negated(self) -> "Row":
        return Row({key: -weight for key, weight in self.weights.items()}, 0.0 - self.bound)


def without_residues(matrix: Any, offsets: Floats) -> tuple[Any, Floats]:
    """Rows of a SciPy matrix and their offsets, with 0 for what cancellation left of a 0, and with
    0.3 for 0.30000000000000004.

    A residue is below ACCURACY, where CVXPY's solvers ignore it too, and is no short decimal that
    someone may have typed. It also has only a few binary digits, as a difference of near equals
    does, or is negligible beside the rest of its row, or is in a row of nothing but last digits.
    """
    whole = sparse.hstack([matrix, offsets[:, None]], format="csr")
    distinct, places = np.unique(whole.data, return_inverse=True)
    decimals = np.array([float(f"{number:.12g}") for number in distinct.tolist()])[places]
    sizes = np.abs(whole.data)
    is_decimal = np.abs(decimals - whole.data) <= LAST_DIGITS * sizes
    has_few_digits = np.frexp(sizes)[0] * 2**12 % 1 == 0
    largest = np.repeat(abs(whole).max(axis=1).toarray(), np.diff(whole.indptr))
    is_negligible = (sizes < ROUNDING * largest) | (largest < 10 * LAST_DIGITS)
    is_residue = (sizes < ACCURACY) & (has_few_digits | (is_negligible & ~is_decimal))
    whole.data = np.where(is_residue, 0, np.where(is_decimal, decimals, whole.data))
    whole.eliminate_zeros()
    return whole[:, :-1], whole[:, [-1]].toarray()[:, 0]


class RowSet:
    """The points of `count` unknowns between 0 and 1 that meet some rows."""

    def __init__(self, rows: Sequence[Row], count: int) -> None:
        self.rows, self._count = rows, count
        self._units = np.array([max(map(abs, row.weights.values()), default=1) for row in rows])
        places = np.repeat(np.arange(len(rows)), [len(row.weights) for row in rows]).astype(int)
        unknowns = np.array([key for row in rows for key in row.weights], int)
        weights = np.array([weight for row in rows for weight in row.weights.values()])
        self._matrix = Sparse(places, unknowns, weights / self._units[places], (len(rows), count))
        # No row reaches `count` either way, and HiGHS refuses far larger limits.
        bounds = np.array([row.bound for row in rows])
        self._limits = np.clip(bounds / self._units, -2 * count, 2 * count)
        self._program = HighsProgram()
        self._unknowns = self._program.add_variables(np.ones(count))
        self._program.add_rows(self._matrix, self._unknowns, self._limits)

    def normal(self, row: int) -> Floats:
        return self._matrix.T @ np.eye(1, len(self.rows), row)[0]

    def support(self, direction: Floats) -> float:
        """The most of direction·x, or −inf if no point meets the rows."""
        farthest = self._farthest(direction)
        return -np.inf if farthest is None else float(direction @ farthest)

    def largest_excess(self, point: Any) -> float:
        """How far the point breaks a row: in the row's own scale, or as written if that is less."""
        excess = (self._matrix @ point - self._limits) * np.minimum(self._units, 1)
        return float(excess.max(initial=0))

    def with_independent_equalities(self) -> "RowSet":
        """The same set, with no equality that the others imply.

        In floats, n equalities of rank n − 1 contradict each other a little. In exact arithmetic
        they then leave no point, or only 0.
        """
        tight, matrix = self._always_tight(), self._matrix
        whole = sparse.csr_array((matrix.entries, (matrix.rows, matrix.columns)), matrix.shape)[
            tight
        ]
        dense = np.column_stack([whole[:, np.unique(whole.indices)].toarray(), self._limits[tight]])
        triangle, order = linalg.qr(dense.T, mode="r", pivoting=True)
        rank = np.count_nonzero(np.abs(np.diagonal(triangle)) > SOLVER_TOLERANCE)
        if rank == len(tight):
            return self
        independent, dependent = set(tight[order[:rank]]), set(tight[order[rank:]])
        rows: list[Row] = []
        for position, row in enumerate(self.rows):
            if position not in dependent:
                rows += [row, row.negated()] if position in independent else [row]
        return RowSet(rows, self._count)

    def _always_tight(self) -> Ints:
        """The rows that are equalities, whether or not they were written so."""
        is_tight = np.ones(len(self.rows), bool)
        while (point := self._farthest(self._matrix.T @ -is_tight.astype(float))) is not None:
            slack = self._limits - self._matrix @ point
            has_slack = is_tight & (slack > ROUNDING * np.maximum(abs(self._limits), point.max()))
            if not has_slack.any():
                return np.flatnonzero(is_tight)
            is_tight &= ~has_slack
        # No point is left, which may be the fault of the written equalities.
        follows = [
            k for k in range(1, len(self.rows)) if self.rows[k] == self.rows[k - 1].negated()
        ]
        return np.union1d(follows, np.subtract(follows, 1)).astype(int)

    def _farthest(self, direction: Floats) -> Floats | None:
        self._program.set_objective(self._unknowns, direction)
        try:
            return self._program.solve().x
        except NoOptimumError:
            return None


@dataclass(frozen=True)
class _Sum:
    """An exact sum of positive multiples of some given rows.

    Attributes:
        parents: The positions of those rows.
        touched: The unknowns to be eliminated that those rows hold.
    """

    weights: dict[int, Fraction]
    bound: Fraction
    parents: frozenset[int]
    touched: frozenset[int]


def eliminated(rows: Sequence[Row], unknowns: Sequence[int]) -> list[Row] | None:
    """Rows that hold exactly where some values of `unknowns` meet `rows`. None if too many."""
    if len(unknowns) > MAX_UNKNOWNS:
        return None
    unwanted, free, sums = frozenset(unknowns), [], []
    for position, row in enumerate(rows):
        if touched := unwanted.intersection(row.weights):
            weights = {unknown: exact(weight) for unknown, weight in row.weights.items()}
            sums.append(_Sum(weights, exact(row.bound), frozenset([position]), touched))
        else:
            free.append(row)
    most, done = len(sums) + MAX_NEW_ROWS, set()
    uses = Counter(unknown for each in sums for unknown in each.touched)
    for unknown in sorted(unknowns, key=uses.__getitem__):
        done.add(unknown)
        holding = [each for each in sums if unknown in each.weights]
        sums = [each for each in sums if unknown not in each.weights]
        lower = [each for each in holding if each.weights[unknown] < 0]
        for above in (each for each in holding if each.weights[unknown] > 0):
            needed = (below for below in lower if _may_be_needed(above, below, done))
            sums += [_cancelling(unknown, above, below) for below in needed]
            if len(sums) > most:
                return None
    distinct = {(frozenset(each.weights.items()), each.bound): each for each in sums}
    every = [*free, *map(_rounded, distinct.values())]
    return [row for row in every if row.weights or row.bound < 0]


def _may_be_needed(first: _Sum, second: _Sum, done: set[int]) -> bool:
    """Chernikov's rule: other sums imply one that takes over k + 1 rows to cancel k unknowns."""
    return len(first.parents | second.parents) <= 1 + len((first.touched | second.touched) & done)


def _cancelling(unknown: int, above: _Sum, below: _Sum) -> _Sum:
    """Each is multiplied by the other's weight, so that short decimals stay short."""
    up, down = -below.weights[unknown], above.weights[unknown]
    first, second = _times(up, above.weights), _times(down, below.weights)
    shared = {key: _total(first[key], second[key]) for key in first.keys() & second.keys()}
    return _Sum(
        {key: weight for key, weight in (first | second | shared).items() if weight},
        _total(up * above.bound, down * below.bound),
        above.parents | below.parents,
        above.touched | below.touched,
    )


def _times(factor: Fraction, weights: dict[int, Fraction]) -> dict[int, Fraction]:
    return weights if factor == 1 else {key: factor * weight for key, weight in weights.items()}


def _total(first: Fraction, second: Fraction) -> Fraction:
    """0 where only the rounding of the given floats keeps the two from cancelling."""
    total = first + second
    return total if abs(total) > NOISE * abs(first) else Fraction(0)


def _rounded(row: _Sum) -> Row:
    return Row({key: float(weight) for key, weight in row.weights.items()}, float(row.bound))
