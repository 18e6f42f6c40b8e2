"""Turning what users type into checked numbers and names."""

import math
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


def exact(value: float) -> Fraction:
    """The number that a float stands for in a model: its shortest decimal, so 0.1 is 1/10."""
    return Fraction(Decimal(repr(float(value))))


def number(field: str, value: Any) -> float:
    """A finite number, which may be written as text such as "1/3"."""
    return float(numbers(field, value, dimensions=(0,)))


def numbers(
    field: str, values: Any, *, dimensions: tuple[int, ...] | None = None, infinite: bool = False
) -> Floats:
    """A read-only array of finite numbers, with one of the given counts of dimensions."""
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
    usable = (np.abs(array) <= LARGEST_NUMBER) | (infinite & (array == math.inf))
    if not usable.all():
        raise InputError(
            f"{field}: {array[~usable].flat[0]} cannot be used. "
            f"Write a finite number of size at most {LARGEST_NUMBER:g}."
        )
    array.flags.writeable = False
    return array


def _parse(field: str, value: Any) -> Any:
    if isinstance(value, float):
        return value
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return [_parse(field, entry) for entry in value]
    try:
        if isinstance(value, Real | Decimal) and not isinstance(value, bool):
            return float(value)
        if isinstance(value, str):
            top, slash, bottom = value.partition("/")
            return float(top) / float(bottom) if slash else float(top)
    except (ValueError, ArithmeticError):
        pass
    raise InputError(f'{field}: {value!r} is not a number. Write one such as 0.25 or "1/3".')


def require(field: str, values: Floats | float, holds: Bools | bool, remedy: str) -> None:
    if not np.all(holds):
        first_wrong = np.asarray(values)[~np.asarray(holds)].flat[0]
        raise InputError(f"{field}: {first_wrong:g} is not allowed. {remedy}")


def non_negative(field: str, values: Any, *, dimensions: tuple[int, ...]) -> Floats:
    array = numbers(field, values, dimensions=dimensions)
    require(field, array, array >= 0, "It cannot be negative: use 0 or more.")
    require(field, array, (array == 0) | (array >= SMALLEST_SCALE), "It is too small: write 0.")
    return array


def positive(field: str, values: Any, *, dimensions: tuple[int, ...]) -> Floats:
    array = numbers(field, values, dimensions=dimensions)
    require(field, array, array >= SMALLEST_SCALE, f"Use a positive number, {SMALLEST_SCALE} up.")
    return array


def chances(field: str, values: Any, *, dimensions: tuple[int, ...] | None) -> Floats:
    array = numbers(field, values, dimensions=dimensions)
    require(field, array, (array >= 0) & (array <= 1), "A probability lies between 0 and 1.")
    return array


def distribution(field: str, probabilities: Floats) -> Floats:
    """Rescale probabilities whose sum misses 1 only because they were rounded when typed."""
    total = math.fsum(probabilities.flat)
    miss = abs(total - 1)
    if miss <= 1e-14:  # Left as they are, so that saving and loading changes nothing.
        return probabilities
    decimals = max(len(f"{p:.9f}".rstrip("0").partition(".")[2]) for p in probabilities.flat)
    rounding = 0.5 * 10.0**-decimals * np.count_nonzero(probabilities)
    if miss > 1.001e-3 and miss >= 0.999 * min(rounding, 0.025):
        raise InputError(f"{field}: the probabilities sum to {total:.6g}. Make them sum to 1.")
    return probabilities / total


def names(field: str, values: Any) -> tuple[str, ...]:
    """Distinct, non-empty names. Whole numbers serve as names too."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f'{field}: write a list of names, such as ["a", "b"].')
    given = list(values)
    for name in given:
        if not isinstance(name, str | Integral) or not str(name).strip():
            raise InputError(f"{field}: {name!r} is not a name. Write some text in quotes.")
    result = tuple(str(name) for name in given)
    if len(set(result)) < len(result):
        repeated = Counter(result).most_common(1)[0][0]
        raise InputError(f"{field}: the name {repeated!r} is repeated. Rename or remove one.")
    return result


def ordered_names(field: str, values: Any) -> tuple[str, ...]:
    """`names` whose order says which entry of a parameter belongs to each."""
    if isinstance(values, set | frozenset):
        raise InputError(f"{field}: a set has no order. Give the names as a list or a tuple.")
    return names(field, values)
