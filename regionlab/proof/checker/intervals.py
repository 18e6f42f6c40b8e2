"""The precision of interval arithmetic, and the factors by which one set may exceed another."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from flint import arb, ctx, fmpq

from regionlab.proof.checker.reading import claim, number

BITS = 128
# In nats. Laws that agree to 15 digits, as 0.1 + 0.2 and 0.3 do, differ by less.
FLAT_TOLERANCE = fmpq(1, 10**28)

_one_at_a_time = threading.RLock()


@contextmanager
def precision(bits: int = BITS) -> Iterator[None]:
    """flint has one precision for the whole process, so threads take turns."""
    with _one_at_a_time, ctx.workprec(bits):
        yield


def within(factor: arb, tolerance: float, otherwise: str) -> arb:
    """An exact upper bound on a factor, which must not exceed 1 + tolerance."""
    excess = f"by a relative {float(factor - 1):.3g}, where {tolerance:.3g} is allowed"
    claim(factor <= 1 + number(tolerance), f"{otherwise}, {excess}")
    return factor.upper()


def shortfall(target: Sequence[arb], point: Sequence[arb], extent: Sequence[arb]) -> arb:
    """Σ s_j/extent_j, where `point` falls short of `target` by s_j on axis j.

    If t × a convex down-closed set holds the point, and the set reaches extent_j on each axis,
    then (t + this sum) × the set holds the target.
    """
    total = arb(0)
    for wanted, had, most in zip(target, point, extent, strict=True):
        if not wanted.is_zero() and not wanted <= had:
            claim(most > 0, "nothing reaches one of its axes")
            total += (wanted - had).upper() / most
    return total
