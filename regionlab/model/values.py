"""Turning what users type into checked numbers and names."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionlab.support.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# Past these, squares and ratios of parameters leave the range of a float.
LARGEST_NUMBER = 1e60
SMALLEST_SCALE = 1e-60
# Below this, floats have fewer digits.
SMALLEST_NORMAL = sys.float_info.min
# Stands for any number in a file that is not 0, but too small for a float.
TOO_SMALL = Decimal("1e-400")
# A sum this near 1 is left as it is, so that saving and loading changes nothing.
NEGLIGIBLE = 1e-14
# What sums in double precision may miss by, and, as a share of each entry, single precision.
DOUBLE_ROUNDING, SINGLE_ROUNDING = 1e-12, 1e-6
# No rounding excuses more than this.
LARGEST_MISS = 0.025
MOST_DECIMALS = 15
# A number with at least this many significant digits was rounded at its last one, or was computed.
ROUNDED_DIGITS, COMPUTED_DIGITS = 3, 13


def typed(value: float) -> Decimal:
    """The number that a float stands for in a model: its shortest decimal."""
    return Decimal(repr(float(value)))


def exact(value: float) -> Fraction:
    """`typed` as a fraction, so 0.1 is 1/10."""
    return Fraction(typed(value))


def float_unless_tiny(text: str) -> float | Decimal:
    """For a file's parser: a number that a float would turn into 0 is kept, to be refused."""
    value = float(text)
    return value if value or not re.match("[^eE]*[1-9]", text) else TOO_SMALL


def number(field: str, value: Any) -> float:
    """A finite number, which may be written as text such as "1/3"."""
    if isinstance(value, float) and abs(value) <= LARGEST_NUMBER:
        return float(value)
    return float(numbers(field, value, dimensions=(0,)))


def numbers(
    field: str, values: Any, *, dimensions: tuple[int, ...] | None = None, infinite: bool = False
) -> Floats:
    """A read-only array of finite numbers, with one of the given counts of dimensions."""
    array = _array(field, values, dimensions)
    if array.ndim == 0 and abs(float(array)) <= LARGEST_NUMBER:  # numpy is slow on one number.
        return array
    usable = (np.abs(array) <= LARGEST_NUMBER) | (infinite & (array == math.inf))
    if not usable.all():
        raise InputError(
            f"{field}: {array[~usable].flat[0]} cannot be used. "
            f"Write a finite number of size at most {LARGEST_NUMBER:g}."
        )
    return array


def _array(field: str, values: Any, dimensions: tuple[int, ...] | None) -> Floats:
    try:
        array = np.array(_parse(field, values), dtype=float)
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError(f"{field}: the rows differ in length. Make them equally long.") from None
    if dimensions is not None and array.ndim not in dimensions:
        shapes = ["one number", "a list of numbers", "a list of rows", "a list of tables"]
        raise InputError(f"{field}: write {' or '.join(shapes[d] for d in dimensions)}.")
    if array.size == 0:
        raise InputError(f"{field}: the list is empty. Fill it in.")
    array.flags.writeable = False
    return array


def _parse(field: str, value: Any) -> Any:
    if isinstance(value, float):
        return value
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "fiu":
            return array
        value = array.tolist()
    if isinstance(value, list | tuple | range):
        return [entry if type(entry) is float else _parse(field, entry) for entry in value]
    result = _scalar(field, value)
    numerator = float_unless_tiny(value.partition("/")[0]) if isinstance(value, str) else value
    if result == 0 and numerator != 0:
        raise InputError(
            f"{field}: a number below 1e-323 would be read as 0. Write 0 if that is meant. "
            "A categorical source can give smaller probabilities by their logarithms, in log_pmf."
        )
    return result


def _scalar(field: str, value: Any) -> float:
    try:
        if isinstance(value, Real | Decimal) and not isinstance(value, bool):
            return float(value)
        if isinstance(value, str):
            top, slash, bottom = value.partition("/")
            return float(top) / float(bottom) if slash else float(top)
    except (ValueError, ArithmeticError):
        pass
    raise InputError(f'{field}: {value!r:.60} is not a number. Write one such as 0.25 or "1/3".')


def require(field: str, values: Floats | float, holds: Bools | bool, remedy: str) -> None:
    if not np.asarray(holds).all():
        first_wrong = np.asarray(values)[~np.asarray(holds)].flat[0]
        raise InputError(f"{field}: {first_wrong:g} is not allowed. {remedy}")


def non_negative(field: str, values: Any, *, dimensions: tuple[int, ...]) -> Floats:
    array = numbers(field, values, dimensions=dimensions)
    if array.ndim == 0 and float(array) >= SMALLEST_SCALE:
        return array
    require(field, array, array >= 0, "It cannot be negative: use 0 or more.")
    is_usable = (array == 0) | (array >= SMALLEST_SCALE)
    require(
        field, array, is_usable, f"It is too small: use {SMALLEST_SCALE} or more, or exactly 0."
    )
    return array


def positive(field: str, values: Any, *, dimensions: tuple[int, ...]) -> Floats:
    array = numbers(field, values, dimensions=dimensions)
    require(field, array, array >= SMALLEST_SCALE, f"Use a positive number, {SMALLEST_SCALE} up.")
    return array


def chances(field: str, values: Any, *, dimensions: tuple[int, ...] | None) -> Floats:
    array = numbers(field, values, dimensions=dimensions)
    require(field, array, (array >= 0) & (array <= 1), "A probability lies between 0 and 1.")
    return array


def log_chances(field: str, values: Any, *, dimensions: tuple[int, ...] | None) -> Floats:
    """Natural logarithms of probabilities, which may be −inf."""
    array = _array(field, values, dimensions)
    is_usable = (array <= 0) & ((array >= -LARGEST_NUMBER) | (array == -math.inf))
    require(field, array, is_usable, "The logarithm of a probability is 0 or less, or -inf.")
    return array


def distribution(field: str, probabilities: Floats) -> Floats:
    """The probabilities with a sum of 1. So 0.33 three times will do, but not 0.999 and 0.0001."""
    total = math.fsum(probabilities.ravel().tolist())
    miss = abs(total - 1)
    if miss <= NEGLIGIBLE:
        return probabilities
    # A miss that needs every entry to be a whole half unit off, as in 0.5 and 0.49, is a slip.
    excused = 0.999 * min(_largest_rounding(probabilities[probabilities > 0]), LARGEST_MISS)
    if miss >= max(excused, DOUBLE_ROUNDING):
        raise _wrong_sum(field, total)
    return probabilities / total


def log_distribution(field: str, logs: Floats) -> Floats:
    """`distribution` for natural logarithms, which must be right to six decimals."""
    total = math.fsum(np.exp(logs).ravel().tolist())
    if abs(total - 1) > SINGLE_ROUNDING:
        raise _wrong_sum(field, total)
    return logs if abs(total - 1) <= NEGLIGIBLE else np.minimum(logs - math.log(total), 0)


def _largest_rounding(positive: Floats) -> float:
    """How far the sum of these numbers can have moved when they were written down."""
    decimals = np.full(len(positive), math.inf)
    for places in range(MOST_DECIMALS, -1, -1):
        decimals[np.round(positive, places) == positive] = places
    digits = decimals + np.floor(np.log10(positive)) + 1
    # A short number such as 0.5 is exact, or has lost zeros: it has the longest one's decimals.
    decimals[digits < ROUNDED_DIGITS] = decimals.max(initial=0)
    half_units = 0.5 * 10.0**-decimals
    return float(np.where(digits < COMPUTED_DIGITS, half_units, SINGLE_ROUNDING * positive).sum())


def _wrong_sum(field: str, total: float) -> InputError:
    digits = max(6, 2 - math.floor(math.log10(abs(total - 1))))
    return InputError(f"{field}: the probabilities sum to {total:.{digits}g}. Make them sum to 1.")


def by_hypothesis(field: str, array: np.ndarray, hypotheses: int) -> np.ndarray:
    """A parameter that may be given once for all the hypotheses."""
    if array.ndim and len(array) != hypotheses:
        raise InputError(
            f"{field}: {len(array)} entries for {hypotheses} hypotheses. "
            "Give one number, or one per hypothesis."
        )
    return np.broadcast_to(array, (hypotheses,))


def column(raw: Any) -> np.ndarray:
    """Raw values as a flat array. In a list that mixes text and numbers, each keeps its kind."""
    array = np.asarray(raw)
    return np.ravel(np.asarray(raw, dtype=object) if array.dtype.kind == "U" else array)


def plain(value: Any) -> Any:
    """Arrays and tuples as lists. Strict JSON has no infinity, so that becomes text."""
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    return str(value) if value in (math.inf, -math.inf) else value


def count(field: str, value: Any, *, least: int = 1) -> int:
    result = number(field, value)
    if not result.is_integer() or result < least:
        raise InputError(f"{field}: {value!r} is not a whole number from {least} up.")
    return int(result)


def whole_seed(seed: "int | np.random.Generator") -> int:
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    if isinstance(seed, Integral) and int(seed) >= 0:  # It may be too large for a float.
        return int(seed)
    return count("seed", seed, least=0)


def checked_horizon(horizon: Any) -> float:
    slots = number("horizon", horizon)
    require("horizon", slots, slots >= 1, "A test takes at least one slot: use 1 or more.")
    return slots


def text(field: str, value: Any) -> str:
    """Text that can be written to any file, as half of a surrogate pair cannot."""
    if not isinstance(value, str):
        raise InputError(f"{field}: write some text in quotes.")
    if not value.isascii() and re.search("[\ud800-\udfff]", value):
        raise InputError(f"{field}: {value!a:.60} holds half of a character. Retype it.")
    return value


def names(field: str, values: Any) -> tuple[str, ...]:
    """Distinct, non-empty names. Whole numbers serve as names too."""
    is_list = isinstance(values, (list, tuple))  # Far quicker to tell than the rest.
    if not is_list and (isinstance(values, str | Mapping) or not isinstance(values, Iterable)):
        raise InputError(f'{field}: write a list of names, such as ["a", "b"].')
    given = list(values)
    for name in given:
        if not (name.strip() if isinstance(name, str) else isinstance(name, Integral)):
            raise InputError(f"{field}: {name!r} is not a name. Write some text in quotes.")
    result = tuple(map(str, given))
    if not "".join(result).isascii():
        for name in result:
            text(field, name)
    if len(set(result)) < len(result):
        repeated = Counter(result).most_common(1)[0][0]
        raise InputError(f"{field}: the name {repeated!r} is repeated. Rename or remove one.")
    return result


def ordered_names(field: str, values: Any) -> tuple[str, ...]:
    """`names` whose order says which entry of a parameter belongs to each."""
    if isinstance(values, set | frozenset):
        raise InputError(f"{field}: a set has no order. Give the names as a list or a tuple.")
    return names(field, values)
