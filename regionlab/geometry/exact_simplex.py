"""The dual simplex method in rational arithmetic, for small programs whose answer must be exact."""

from collections.abc import Sequence

from flint import fmpq, fmpq_mat

Vector = Sequence[fmpq]


def minimize(costs: Vector, matrix: Sequence[Vector], limits: Vector) -> list[fmpq] | None:
    """A vertex of {x ≥ 0 : matrix·x ≤ limits} with the least costs·x. None if that set is empty.

    No cost may be negative, so that x = 0 is dual feasible. Bland's rule prevents cycling.
    """
    width, height = len(costs), len(limits)
    # Each row gives a basic variable, and the last one the cost, in terms of 1 and the non-basic.
    rows = [[limit, *(-entry for entry in row)] for row, limit in zip(matrix, limits, strict=True)]
    tableau = fmpq_mat([*rows, [fmpq(), *costs]])
    # Variables are numbered with x first, and then one slack for each row.
    non_basic = dict(enumerate(range(width), start=1))
    basic = list(range(width, width + height))
    while negative := [row for row in range(height) if tableau[row, 0] < 0]:
        row = min(negative, key=basic.__getitem__)
        raising = [column for column in non_basic if tableau[row, column] > 0]
        if not raising:
            return None
        column = min(raising, key=lambda c: (tableau[height, c] / tableau[row, c], non_basic[c]))
        tableau = _pivot(tableau, row, column)
        basic[row], non_basic[column] = non_basic[column], basic[row]
    values = {variable: tableau[row, 0] for row, variable in enumerate(basic)}
    return [values.get(variable, fmpq()) for variable in range(width)]


def _pivot(tableau: fmpq_mat, row: int, column: int) -> fmpq_mat:
    """Solve the row for the column's variable, and substitute that in every other row."""
    pivot = tableau[row, column]
    solved = [-tableau[row, c] / pivot for c in range(tableau.ncols())]
    solved[column] = 1 / pivot
    change = fmpq_mat([[entry - (c == column) for c, entry in enumerate(solved)]])
    result = tableau + fmpq_mat([[tableau[r, column]] for r in range(tableau.nrows())]) * change
    for c, entry in enumerate(solved):
        result[row, c] = entry
    return result
