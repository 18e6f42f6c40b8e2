"""Linear inequalities in floats, made fit for exact arithmetic.

What rounding left of a 0 is taken out, unknowns are eliminated (by the method of Fourier and
Motzkin), and equalities that follow from the others but for rounding are dropped.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from regionlab.geometry.highs import HighsProgram, NoOptimumError, Sparse
from regionlab.model.values import Floats, Ints, exact
from regionlab.support.tolerances import ACCURACY, LAST_DIGITS, NOISE, ROUNDING

# A sum of n absolute values is 2^n rows. Elimination gives up rather than add more than this many.
MAX_NEW_ROWS = 1000
MAX_UNKNOWNS = 2000
# Equalities that disagree by less than this are consistent to a solver with its usual tolerance.
SOLVER_TOLERANCE = 1e-7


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


def signed_rows(matrix: Any, offsets: Floats, rows: Ints, signs: Floats) -> tuple[Any, Floats]:
    return (sparse.diags_array(signs) @ matrix[rows]).tocsr(), 0.0 + signs * offsets[rows]


def weights_by_row(matrix: Any) -> Iterator[dict[int, float]]:
    columns, weights = matrix.indices.tolist(), matrix.data.tolist()
    for start, end in pairwise(matrix.indptr.tolist()):
        yield dict(sorted(zip(columns[start:end], weights[start:end], strict=True)))


class RowSet:
    """The points x between 0 and 1 with matrix @ x ≤ bounds. `normals` are the rows, scaled."""

    def __init__(self, matrix: Any, bounds: Floats) -> None:
        self.matrix, self.bounds, count = matrix, bounds, matrix.shape[1]
        self._units = abs(matrix).max(axis=1).toarray()
        self._units[self._units == 0] = 1
        self.normals = (sparse.diags_array(1 / self._units) @ matrix).tocsr()
        # No row reaches `count` either way, and HiGHS refuses far larger limits.
        self._limits = np.clip(bounds / self._units, -2 * count, 2 * count)
        self._program, entries = HighsProgram(), self.normals.tocoo()
        self._unknowns = self._program.add_variables(np.ones(count))
        rows = Sparse(entries.row, entries.col, entries.data, entries.shape)
        self._program.add_rows(rows, self._unknowns, self._limits)

    def support(self, direction: Floats) -> float:
        """The most of direction·x, or −inf if no point meets the rows."""
        farthest = self._farthest(direction)
        return -np.inf if farthest is None else float(direction @ farthest)

    def largest_excess(self, point: Any) -> float:
        """How far the point breaks a row: in the row's own scale, or as written if that is less."""
        excess = (self.normals @ point - self._limits) * np.minimum(self._units, 1)
        return float(excess.max(initial=0))

    def with_independent_equalities(self) -> "RowSet":
        """The same set, with no equality that the others imply.

        In floats, n equalities of rank n − 1 contradict each other a little. In exact arithmetic
        they then leave no point, or only 0.
        """
        tight = self._always_tight()
        normals = self.normals[tight]
        dense = np.c_[normals[:, np.unique(normals.indices)].toarray(), self._limits[tight]]
        triangle, order = linalg.qr(dense.T, mode="r", pivoting=True)
        rank = np.count_nonzero(np.abs(np.diagonal(triangle)) > SOLVER_TOLERANCE)
        if rank == len(tight):
            return self
        # An independent one is followed by its negative, and a dependent one is dropped.
        copies = np.ones(len(self.bounds), int)
        copies[tight[order[:rank]]], copies[tight[order[rank:]]] = 2, 0
        rows = np.repeat(np.arange(len(copies)), copies)
        signs = np.where(np.diff(rows, prepend=-1), 1.0, -1.0)
        return RowSet(*signed_rows(self.matrix, self.bounds, rows, signs))

    def _always_tight(self) -> Ints:
        """The rows that are equalities, whether or not they were written so."""
        is_tight = np.ones(len(self.bounds), bool)
        while (point := self._farthest(-1.0 * is_tight @ self.normals)) is not None:
            slack = self._limits - self.normals @ point
            has_slack = is_tight & (slack > ROUNDING * np.maximum(abs(self._limits), point.max()))
            if not has_slack.any():
                return np.flatnonzero(is_tight)
            is_tight &= ~has_slack
        # No point is left, which may be the fault of the written equalities.
        whole = sparse.hstack([self.matrix, self.bounds[:, None]], format="csr")
        firsts = np.flatnonzero(abs(whole[:-1] + whole[1:]).sum(axis=1) == 0)
        return np.union1d(firsts, firsts + 1)

    def _farthest(self, direction: Floats) -> Floats | None:
        self._program.set_objective(self._unknowns, direction)
        try:
            return self._program.solve().x
        except NoOptimumError:
            return None


class _Sum(NamedTuple):
    """An exact sum of positive multiples of the given rows at the positions `parents`. Of the
    unknowns to be eliminated, those rows hold the ones in `touched`."""

    weights: dict[int, Fraction]
    bound: Fraction
    parents: frozenset[int]
    touched: frozenset[int]


def eliminated(matrix: Any, bounds: Floats, count: int) -> RowSet | None:
    """Rows on the first `count` unknowns that hold exactly where some values of the others meet
    the given ones. None if they would be too many."""
    unknowns, sums = range(count, matrix.shape[1]), list[_Sum]()
    if len(unknowns) > MAX_UNKNOWNS:
        return None
    is_free = abs(matrix[:, count:]).sum(axis=1) == 0
    for row, bound in zip(weights_by_row(matrix[~is_free]), bounds[~is_free], strict=True):
        weights = {unknown: exact(weight) for unknown, weight in row.items()}
        touched = frozenset(unknown for unknown in row if unknown >= count)
        sums.append(_Sum(weights, exact(bound), frozenset([len(sums)]), touched))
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
    kept = [each for each in distinct.values() if each.weights or each.bound < 0]
    found = sparse.lil_array((len(kept), count))
    for k, each in enumerate(kept):
        found[k, list(each.weights)] = [*map(float, each.weights.values())]
    bounds = np.append(bounds[is_free], [float(each.bound) for each in kept])
    return RowSet(sparse.vstack([matrix[is_free][:, :count], found], format="csr"), bounds)


def _may_be_needed(first: _Sum, second: _Sum, done: set[int]) -> bool:
    """Chernikov's rule: other sums imply one that takes over k + 1 rows to cancel k unknowns."""
    return len(first.parents | second.parents) <= 1 + len((first.touched | second.touched) & done)


def _cancelling(unknown: int, above: _Sum, below: _Sum) -> _Sum:
    """Each is multiplied by the other's weight, so that short decimals stay short."""
    up, down = -below.weights[unknown], above.weights[unknown]
    first = {key: up * weight for key, weight in above.weights.items()}
    second = {key: down * weight for key, weight in below.weights.items()}
    shared = {key: _total(first[key], second[key]) for key in first.keys() & second.keys()}
    weights = {key: weight for key, weight in (first | second | shared).items() if weight}
    bound = _total(up * above.bound, down * below.bound)
    return _Sum(weights, bound, above.parents | below.parents, above.touched | below.touched)


def _total(first: Fraction, second: Fraction) -> Fraction:
    """0 where only the rounding of the given floats keeps the two from cancelling."""
    total = first + second
    return total if abs(total) > NOISE * abs(first) else Fraction(0)
