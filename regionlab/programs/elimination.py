"""Eliminating unknowns from linear inequalities, by the method of Fourier and Motzkin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from regionlab.model.values import exact

# A sum of n absolute values is 2^n rows. Elimination gives up rather than add more than this many.
MAX_NEW_ROWS = 1000
MAX_UNKNOWNS = 2000

Unknown = tuple[int, int]


class Row(NamedTuple):
    """Σ weight × unknown ≤ bound."""

    weights: dict[Unknown, float]
    bound: float


@dataclass(frozen=True)
class _Sum:
    """An exact sum of positive multiples of some given rows.

    Attributes:
        parents: The positions of those rows.
        touched: The unknowns to be eliminated that those rows hold.
    """

    weights: dict[Unknown, Fraction]
    bound: Fraction
    parents: frozenset[int]
    touched: frozenset[Unknown]


def eliminated(rows: Sequence[Row], unknowns: Sequence[Unknown]) -> list[Row] | None:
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
    return [*free, *map(_rounded, distinct.values())]


def _may_be_needed(first: _Sum, second: _Sum, done: set[Unknown]) -> bool:
    """Chernikov's rule: other sums imply one that takes over k + 1 rows to cancel k unknowns."""
    return len(first.parents | second.parents) <= 1 + len((first.touched | second.touched) & done)


def _cancelling(unknown: Unknown, above: _Sum, below: _Sum) -> _Sum:
    """Each is multiplied by the other's weight, so that short decimals stay short."""
    up, down = -below.weights[unknown], above.weights[unknown]
    weights = {
        key: up * above.weights.get(key, 0) + down * below.weights.get(key, 0)
        for key in above.weights | below.weights
    }
    return _Sum(
        {key: weight for key, weight in weights.items() if weight},
        up * above.bound + down * below.bound,
        above.parents | below.parents,
        above.touched | below.touched,
    )


def _rounded(row: _Sum) -> Row:
    return Row({key: float(weight) for key, weight in row.weights.items()}, float(row.bound))
