"""The exact shares with which some rules meet the constraints that bind.

It is a linear program and not a system of equations, because ties give more rules than equations,
and degenerate vertices give more equations than rules.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq, fmpq_mat
from scipy.optimize import nnls

from regionlab.model.values import Floats

# A constraint binds if the float policy leaves less than this share of its terms' size unused.
BINDING = 1e-10
FEW_RULES = 32


def exact_shares(
    loads: Sequence[Sequence[fmpq]], bounds: Sequence[fmpq], guesses: Sequence[float]
) -> list[fmpq] | None:
    """Shares that sum to 1, meet every constraint, and leave least room in those that bind.

    `loads[i][r]` is the left side of constraint i under rule r, and `guesses` are the shares as
    floats. None if no mixture of these rules is feasible.
    """
    heights = np.array(loads, dtype=float)
    sizes = np.abs(heights) @ guesses
    binds = np.array(bounds, dtype=float) - heights @ guesses <= BINDING * sizes
    kept = _enough_rules(heights[sizes > 0] / sizes[sizes > 0, None], np.array(guesses))
    rows, costs = [], [fmpq()] * len(kept)
    for load, bound, is_binding in zip(loads, bounds, binds, strict=True):
        entries = [load[rule] for rule in kept]
        if is_binding:
            costs = [cost - entry for cost, entry in zip(costs, entries, strict=True)]
        if max(entries) > bound:
            rows.append([bound, *(-entry for entry in entries)])
    ones = [fmpq(1)] * len(kept)
    rows += [[fmpq(1), *(-one for one in ones)], [fmpq(-1), *ones]]
    # The shares sum to 1, so a constant added to every cost changes nothing.
    least = min(costs)
    shares = _minimize([cost - least for cost in costs], rows)
    if shares is None:
        return None
    by_rule = dict(zip(kept, shares, strict=True))
    return [by_rule.get(rule, fmpq()) for rule in range(len(guesses))]


def _enough_rules(heights: Floats, guesses: Floats) -> list[int]:
    """Some rules whose mixtures include one with the guessed loads.

    By Carathéodory's theorem one more than the constraints will do. Exact pivots among hundreds of
    rules would take seconds.
    """
    if len(guesses) <= FEW_RULES:
        return list(range(len(guesses)))
    system = np.vstack([heights, np.ones(len(guesses))])
    return list(np.flatnonzero(nnls(system, system @ guesses)[0]).tolist())


def _minimize(costs: list[fmpq], rows: list[list[fmpq]]) -> list[fmpq] | None:
    """The x ≥ 0 of least costs·x with row·(1, x) ≥ 0 for each row, where no cost is negative.

    The dual simplex method, with Bland's rule against cycling. Each row of `table` gives a basic
    variable, or in the last row the objective, in terms of 1 and the non-basic ones.
    """
    count = len(costs)
    table = fmpq_mat([*rows, [fmpq(), *costs]])
    # Variables are numbered with x first, and then one slack for each row.
    non_basic = dict(enumerate(range(count), start=1))
    basic = list(range(count, count + len(rows)))
    while negative := [row for row in range(len(rows)) if table[row, 0] < 0]:
        row = min(negative, key=basic.__getitem__)
        raising = [column for column in non_basic if table[row, column] > 0]
        if not raising:
            return None
        column = min(raising, key=lambda c: (table[len(rows), c] / table[row, c], non_basic[c]))
        table = _pivot(table, row, column)
        basic[row], non_basic[column] = non_basic[column], basic[row]
    values = {variable: table[row, 0] for row, variable in enumerate(basic)}
    return [values.get(variable, fmpq()) for variable in range(count)]


def _pivot(table: fmpq_mat, row: int, column: int) -> fmpq_mat:
    """Solve the row for the column's variable, and substitute that in every other row."""
    pivot = table[row, column]
    solved = [-table[row, c] / pivot for c in range(table.ncols())]
    solved[column] = 1 / pivot
    change = [entry - (c == column) for c, entry in enumerate(solved)]
    result = table + fmpq_mat([[table[r, column]] for r in range(table.nrows())]) * fmpq_mat(
        [change]
    )
    for c, entry in enumerate(solved):
        result[row, c] = entry
    return result
