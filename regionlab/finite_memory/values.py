"""Checks on what the user gives, and whole numbers too large for a float."""

import math
from collections import Counter
from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from numbers import Integral
from typing import Any

from regionlab.support.errors import InputError

# A count of more than EXACT_DIGITS digits may be a Decimal, so that 1e1000000000 takes no room.
Count = int | Decimal
CountLike = Count | float | str
EXACT_DIGITS = 40
WIDE = Context(prec=EXACT_DIGITS + 10, Emax=MAX_EMAX, Emin=MIN_EMIN)


def finite(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} is {_shown(value)}. Give a finite number.")
    return number


def positive(name: str, value: Any) -> float:
    number = finite(name, value)
    if number <= 0:
        raise InputError(f"{name} is {number:g}. Give a number above 0.")
    return number


def distinct_means(means: Iterable[float]) -> tuple[float, ...]:
    if isinstance(means, str) or not isinstance(means, Iterable):
        raise InputError(f"means is {means!r}. Give a list of numbers, such as [0, 1, 2.5].")
    values = tuple(finite(f"means: entry {k}", mean) for k, mean in enumerate(means, start=1))
    if len(values) < 2:
        raise InputError("means: a test needs two hypotheses or more. Give one mean for each.")
    mean, times = Counter(values).most_common(1)[0]
    if times > 1:
        raise InputError(
            f"means: {mean:.15g} is repeated, and no test can tell equal means apart. "
            "Give each mean once."
        )
    return values


def whole(name: str, value: CountLike) -> Count:
    """A positive whole number of any size, from a number or from text such as ``"1e524"``."""
    if isinstance(value, Integral) and int(value) > 0:
        return int(value)
    try:
        number = Decimal(str(value))
    except (ArithmeticError, ValueError):
        number = Decimal("NaN")
    if not number.is_finite() or number < 1 or number != number.to_integral_value():
        # Python reads the literal 1e524 as infinity.
        hint = ' Past 1e308, write 10**524 or "1e524".' if value == math.inf else ""
        raise InputError(f"{name} is {_shown(value)}. Give a whole number, 1 or more.{hint}")
    return int(number) if number.adjusted() < EXACT_DIGITS else number


def log_count(count: Count) -> float:
    return float(count.ln(WIDE)) if isinstance(count, Decimal) else math.log(count)


def _shown(value: Any) -> str:
    if isinstance(value, int):
        value = Decimal(value)
    return f"{value:.15g}" if isinstance(value, Decimal | float) else repr(value)
