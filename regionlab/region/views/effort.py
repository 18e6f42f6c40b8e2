"""How closely and for how long a caller lets views be traced."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from regionlab.support.errors import InputError
from regionlab.support.spelling import option

# Below this, a conic solver's own error would be most of the gap.
SMALLEST_CURVED_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Effort:
    """The arguments of `exponent_region` that have the same names, checked."""

    tolerance: float | None = None
    time_limit: float | None = None
    cores: int | None = None

    def __post_init__(self) -> None:
        check_tolerance(self.tolerance)
        if self.time_limit is not None and not (
            _is_number(self.time_limit) and self.time_limit > 0
        ):
            raise _not_allowed("time_limit", self.time_limit, "Give a positive number of seconds.")
        if self.cores is not None and not (isinstance(self.cores, Integral) and self.cores >= 1):
            raise _not_allowed("cores", self.cores, "Give 1 or more.")


def check_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not (_is_number(tolerance) and 0 <= tolerance < math.inf):
        raise _not_allowed("tolerance", tolerance, "Give 0 or more, such as 0.001.")


def tracing_tolerance(is_exact: bool, dimension: int, requested: float | None) -> float:
    """A curved region has no last vertex, and needs about tolerance^((1 − dimension)/2) points."""
    check_tolerance(requested)
    if is_exact:
        return requested or 0.0
    if requested is None:
        return 1e-4 if dimension <= 2 else {3: 2e-3, 4: 1e-2}.get(dimension, 5e-2)
    if requested < SMALLEST_CURVED_TOLERANCE:
        raise InputError(
            f"tolerance: a curved region cannot be traced to {requested:g}. "
            f"Give {SMALLEST_CURVED_TOLERANCE:g} or more."
        )
    return requested


def _is_number(value: object) -> bool:
    return isinstance(value, Real)


def _not_allowed(keyword: str, value: object, remedy: str) -> InputError:
    return InputError(f"{option(keyword, value)} is not allowed. {remedy}")
