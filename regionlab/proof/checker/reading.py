"""JSON values as exact numbers and checked containers.

A value of the wrong kind raises `InputError`: the file is no certificate. A well-formed claim
that does not hold raises `FalseProof`.
"""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from flint import fmpq

from regionlab.support.errors import InputError, RegionlabError


class FalseProof(RegionlabError):
    """A step of a certificate does not hold."""


def claim(holds: object, otherwise: str) -> None:
    if not holds:
        raise FalseProof(otherwise)


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)


def number(value: Any) -> fmpq:
    """A float stands for its shortest decimal, so 0.1 is 1/10."""
    if type(value) is int:
        return fmpq(value)
    if not isinstance(value, float) or not math.isfinite(value):
        raise InputError(f"{value!r:.40} is not a finite number.")
    return fmpq(*Decimal(repr(float(value))).as_integer_ratio())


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
