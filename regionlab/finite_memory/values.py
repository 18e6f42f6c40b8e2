"""Checks on what the user gives, and whole numbers too large for a float."""

import math
from collections import Counter
from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from numbers import Integral
from typing import Any

from regionlab.model.values import number
from regionlab.support.errors import InputError

# A count of more than EXACT_DIGITS digits may be a Decimal, so that 1e1000000000 takes no room.
Count = int | Decimal
CountLike = Count | float | str
EXACT_DIGITS = 40
WIDE = Context(prec=EXACT_DIGITS + 10, Emax=MAX_EMAX, Emin=MIN_EMIN)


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
