"""A basis of `simplex.py`, its LU factors, and the two systems that they solve."""

from typing import NamedTuple

from regionlab.model.values import Floats, Ints
from regionlab.support.compiled import inlined_subroutine


class Basis(NamedTuple):
    """Position k holds a rule and a tight row. Positions from `size[0]` on are spare."""

    size: Ints
    rules: Floats
    stored_at: Ints  # the rule's place in `SolvedBases.rules`, or NOT_STORED
    scales: Floats  # bring each rule's largest row entry to 1
    rows: Ints
    shares: Floats
    duals: Floats  # by row, 0 where the slack is basic
    right_side: Floats  # all ones
    factors: Floats
    pivots: Ints
    # Scratch space. The first two have an entry for each row's slack, and then for each rule.
    values: Floats
    direction: Floats  # how fast each value falls as the entering variable grows
    column: Floats
    basic_duals: Floats


@inlined_subroutine
def factor(basis: Basis, axes: int) -> bool:
    """LU with partial pivoting, of the matrix whose row k is rule k on the tight rows."""
    size, lu = basis.size[0], basis.factors
    for k in range(size):
        for i in range(size):
            lu[k, i] = basis.rules[k, axes + basis.rows[i]] * basis.scales[k]
    for k in range(size):
        best, largest = k, 0.0
        for i in range(k, size):
            best = i if abs(lu[i, k]) > largest else best
            largest = max(largest, abs(lu[i, k]))
        if largest == 0:
            return False
        basis.pivots[k] = best
        for j in range(size):
            lu[k, j], lu[best, j] = lu[best, j], lu[k, j]
        pivot, pivot_row = lu[k, k], lu[k, k + 1 : size]
        for i in range(k + 1, size):
            lu[i, k] = ratio = lu[i, k] / pivot
            row = lu[i, k + 1 : size]
            for j in range(len(row)):
                row[j] -= ratio * pivot_row[j]
    return True


@inlined_subroutine
def solve_dual(basis: Basis, vector: Floats) -> None:
    """In place: from the basic rules' objective coefficients to the duals of the tight rows."""
    size, lu = basis.size[0], basis.factors
    for k in range(size):
        vector[k], vector[basis.pivots[k]] = vector[basis.pivots[k]], vector[k]
    for k in range(size):
        total = vector[k]
        for j in range(k):
            total -= lu[k, j] * vector[j]
        vector[k] = total
    for k in range(size - 1, -1, -1):
        total = vector[k]
        for j in range(k + 1, size):
            total -= lu[k, j] * vector[j]
        vector[k] = total / lu[k, k]


@inlined_subroutine
def solve_primal(basis: Basis, axes: int, column: Floats, amounts: Floats, slacks: Floats) -> None:
    """Express a column in the basis: as scaled `amounts` of the rules, and the rows' `slacks`."""
    size, lu = basis.size[0], basis.factors
    for k in range(size):
        amounts[k] = column[basis.rows[k]]
    for k in range(size):
        amounts[k] = amount = amounts[k] / lu[k, k]
        for j in range(k + 1, size):
            amounts[j] -= lu[k, j] * amount
    for k in range(size - 1, -1, -1):
        amount = amounts[k]
        for j in range(k):
            amounts[j] -= lu[k, j] * amount
    for k in range(size - 1, -1, -1):
        amounts[k], amounts[basis.pivots[k]] = amounts[basis.pivots[k]], amounts[k]
    for row in range(len(column)):
        slacks[row] = column[row]
    for k in range(size):
        spending, share = basis.rules[k, axes:], amounts[k] * basis.scales[k]
        for row in range(len(column)):
            slacks[row] -= spending[row] * share
    for k in range(size):
        slacks[basis.rows[k]] = 0.0
