"""Numbers past the range of floats: counts as decimals, and non-negative matrices as logarithms.

Nothing here subtracts one probability from another, so each entry keeps its relative accuracy.
"""

import math
from collections import Counter
from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regionlab.model.values import Floats, number
from regionlab.support.compiled import kernel, subroutine
from regionlab.support.errors import InputError

# A count of more than EXACT_DIGITS digits may be a Decimal, so that 1e1000000000 takes no room.
Count = int | Decimal
CountLike = Count | float | str
EXACT_DIGITS = 40
WIDE = Context(prec=EXACT_DIGITS + 10, Emax=MAX_EMAX, Emin=MIN_EMIN)
# Terms lost to underflow are below 1e-307, so they cannot matter to a sum above this.
_SAFE_SUM = 1e-280
# The exponential of anything below this is 0 in floats, and slow to compute.
_UNDERFLOW = -746.0


def positive(name: str, value: Any) -> float:
    if (result := number(name, value)) <= 0:
        raise InputError(f"{name} is {result:g}. Give a number above 0.")
    return result


def distinct_means(means: Iterable[float]) -> tuple[float, ...]:
    if isinstance(means, str) or not isinstance(means, Iterable):
        raise InputError(f"means is {means!r}. Give a list of numbers, such as [0, 1, 2.5].")
    values = tuple(number(f"means: entry {k}", mean) for k, mean in enumerate(means, start=1))
    if len(values) < 2:
        raise InputError("means: a test needs two hypotheses or more. Give one mean for each.")
    if len(set(values)) < len(values):
        repeated = max(values, key=Counter(values).__getitem__)
        raise InputError(f"means: {repeated:.15g} is repeated. Give each hypothesis its own.")
    return values


def whole(name: str, value: CountLike) -> Count:
    """A positive whole number of any size, from a number or from text such as ``"1e524"``."""
    if isinstance(value, Integral) and int(value) > 0:
        return int(value)
    count = Decimal(value if isinstance(value, int) else str(value), Context(traps=[]))
    if not count.is_finite() or count < 1 or count != count.to_integral_value():
        shown = repr(value) if count.is_nan() else f"{count:.15g}"
        # Python reads the literal 1e524 as infinity.
        hint = ' Past 1e308, write 10**524 or "1e524".' if value == math.inf else ""
        raise InputError(f"{name} is {shown}. Give a whole number, 1 or more.{hint}")
    return int(count) if count.adjusted() < EXACT_DIGITS else count


def log_count(count: Count) -> float:
    return float(count.ln(WIDE)) if isinstance(count, Decimal) else math.log(count)


def log10_json(logs: ArrayLike | None) -> Any:
    """Natural logarithms as base-10 ones for strict JSON. None stays None."""
    return None if logs is None else (np.asarray(logs) / math.log(10)).tolist()


@subroutine
def log_add(x: float, y: float) -> float:
    high, low = max(x, y), min(x, y)
    return high + math.log1p(math.exp(low - high)) if low - high > _UNDERFLOW else high


@subroutine
def _normalize(laws: Floats) -> Floats:
    """Scale each row in place to sum to 1. An entry of 1 − 1e-22 keeps its distance from 1."""
    for logs in laws:
        top = logs.argmax()
        peak, rest = logs[top], 0.0
        for k in range(len(logs)):
            if k != top:
                rest += math.exp(logs[k] - peak)
        for k in range(len(logs)):
            logs[k] = (logs[k] - peak) - math.log1p(rest)
    return laws


normalize = kernel(_normalize)


@kernel
def _compose(first: Floats, earned: Floats, second: Floats, later: Floats) -> tuple[Floats, Floats]:
    """The product of two stochastic matrices, and the reward earned + first @ later.

    Rescaling the product's rows stops rounding from doubling.
    """
    size, total = len(first), earned.copy()
    result, scaled, shifts = np.zeros((size, size)), np.empty((size, size)), np.empty(size)
    for j in range(size):
        shifts[j] = second[:, j].max()
        for k in range(size):
            scaled[k, j] = math.exp(second[k, j] - shifts[j])
    for i in range(size):
        for k in range(size):
            total[i] = log_add(total[i], first[i, k] + later[k])
            weight = math.exp(first[i, k])
            for j in range(size):
                result[i, j] += weight * scaled[k, j]
        for j in range(size):
            if result[i, j] > _SAFE_SUM:
                result[i, j] = math.log(result[i, j]) + shifts[j]
            else:
                result[i, j] = -math.inf
                for k in range(size):
                    result[i, j] = log_add(result[i, j], first[i, k] + second[k, j])
    return _normalize(result), total


def power(step: Floats, reward: Floats, count: int) -> tuple[Floats, Floats]:
    """P^count, and the reward Σ_{t < count} P^t·r expected on the way, by repeated squaring."""
    moves, earned = step, reward
    _compose.expect(count.bit_length() * len(step) ** 3)
    for bit in f"{count:b}"[1:]:
        moves, earned = _compose(moves, earned, moves, earned)
        if bit == "1":
            moves, earned = _compose(step, reward, moves, earned)
    return moves, earned


def green(rates: Floats, leak: Floats) -> Floats:
    """The time expected in state j, from state i, before a leaking chain is lost.

    This is the inverse of the matrix with −rates off the diagonal and row sums `leak`.
    """
    size = len(leak)
    table = np.column_stack([rates, leak, np.where(np.eye(size), 0.0, -np.inf)])
    _eliminate.expect(size**3)
    _eliminate(table)
    return table[:, size + 1 :]


@kernel
def _eliminate(table: Floats) -> None:
    """Gauss–Jordan on [rates | leak | identity], with the pivots of Grassmann, Taksar and Heyman.

    A pivot is the sum of the ways out of its state, which needs no subtraction.
    """
    size = len(table)
    for k in range(size):
        pivot = -math.inf
        for j in range(k + 1, size + 1):
            pivot = log_add(pivot, table[k, j])
        for j in range(k + 1, size + k + 2):
            table[k, j] -= pivot
            for i in range(size):
                if i != k:
                    table[i, j] = log_add(table[i, j], table[i, k] + table[k, j])
