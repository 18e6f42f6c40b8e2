"""JSON values as exact numbers and checked containers.

A value of the wrong kind raises `InputError`: the file is no certificate. A well-formed claim
that does not hold raises `FalseProof`.
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import lru_cache
from typing import Any

from flint import fmpq, fmpz

from regionlab.support.errors import InputError, RegionlabError

FRACTION = re.compile(r"([0-9]+)(?:/([1-9][0-9]*))?")


class FalseProof(RegionlabError):
    """A step of a certificate does not hold."""


def claim(holds: object, otherwise: str) -> None:
    if not holds:
        raise FalseProof(otherwise)


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place in front of any complaint from inside."""
    try:
        yield
    except (FalseProof, InputError) as error:
        raise type(error)(f"{place}: {error}") from None


def number(value: Any) -> fmpq:
    """A float stands for its shortest decimal, so 0.1 is 1/10."""
    if type(value) is int:
        return fmpq(value)
    if not isinstance(value, float) or not math.isfinite(value):
        raise InputError(f"{value!r:.40} is not a finite number.")
    return _shortest_decimal(float(value))


@lru_cache(maxsize=4096)
def _shortest_decimal(value: float) -> fmpq:
    return fmpq(*Decimal(repr(value)).as_integer_ratio())


def share(value: Any) -> fmpq:
    """A frequency, price or multiplier in a proof: a number, or a fraction such as "1/3"."""
    if isinstance(value, str) and (match := FRACTION.fullmatch(value)):
        return fmpq(fmpz(match[1]), fmpz(match[2] or 1))
    result = number(value)
    claim(result >= 0, "it has a negative share or price")
    return result


def vector(value: Any, length: int) -> list[fmpq]:
    entries = [*map(number, items(value, length))]
    claim(all(entry >= 0 for entry in entries), "it has a negative entry")
    return entries


def position(value: Any, count: int) -> int:
    """An index, from 0, into a list of `count` things."""
    expect(type(value) is int, f"{value!r:.40} is not a whole number.")
    claim(0 <= value < count, "it refers to something that is not listed")
    return int(value)


def mixture(value: Any, count: int) -> list[tuple[int, fmpq]]:
    """A list of [index, share]."""
    pairs = (items(pair, 2) for pair in items(value))
    return [(position(index, count), share(part)) for index, part in pairs]


def amount(value: Any) -> fmpq:
    """A number of the model that cannot be negative."""
    result = number(value)
    expect(result >= 0, f"{value} is negative.")
    return result


def chance(value: Any) -> fmpq:
    result = amount(value)
    expect(result <= 1, f"{value} is not a probability.")
    return result


def items(value: Any, length: int | None = None) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{value!r:.40} is not a list.")
    if length not in (None, len(value)):
        raise InputError(f"{value!r:.40} has {len(value)} entries, not {length}.")
    return value


def name(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{value!r:.40} is not a name.")
    return value


def names(value: Any) -> list[str]:
    result = [*map(name, items(value))]
    expect(len(set(result)) == len(result), "a list of names repeats one.")
    return result


def table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{value!r:.40} is not a table.")
    return value


def fields(value: Any, required: Iterable[str], optional: Iterable[str] = ()) -> dict[str, Any]:
    """Unknown keys are refused, so that the file says nothing that the checker overlooks."""
    for key in required:
        expect(key in table(value), f"the key {key!r} is missing.")
    for key in table(value).keys() - {*required, *optional}:
        raise InputError(f"the key {key!r} is unknown.")
    return value
