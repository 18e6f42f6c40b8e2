"""A divergence as an exact formula, which can be enclosed, or compared with another exactly."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import arb, fmpq, fmpz

from regionlab.proof.checker.intervals import precision
from regionlab.proof.checker.reading import claim

ACCURATE_BITS = 100
# A sum that still cancels at this precision is below every float. Its enclosure holds regardless.
MOST_BITS = 6400

# A function and its arguments. Called, it encloses a number at the working precision.
Term = tuple[Callable[..., arb], tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Divergence:
    """`rational` + Σ c·ln(q) over the (c, q) of `logarithms` + the sum of `other_terms`."""

    rational: fmpq
    logarithms: tuple[tuple[fmpq, fmpq], ...] = ()
    other_terms: tuple[Term, ...] = ()
    is_finite: bool = True

    @cached_property
    def enclosure(self) -> arb:
        """Cancellation costs only precision, which is raised until the interval is tight."""
        if not self.is_finite:
            return arb.pos_inf()
        bits = 2 * ACCURATE_BITS
        while True:
            with precision(bits):
                total = sum((c * arb(q).log() for c, q in self.logarithms), arb(self.rational))
                total = sum((enclose(*given) for enclose, given in self.other_terms), total)
            if total.is_zero() or total.rel_accuracy_bits() >= ACCURATE_BITS or bits >= MOST_BITS:
                claim(total.is_finite(), "a divergence could not be enclosed")
                return total
            bits *= 2

    def equals(self, other: "Divergence") -> bool:
        """True only if the two are the same real number."""
        if not (self.is_finite and other.is_finite):
            return self.is_finite == other.is_finite
        return (
            self.rational == other.rational
            and Counter(self.other_terms) == Counter(other.other_terms)
            and _logarithms_cancel([*self.logarithms, *((-c, q) for c, q in other.logarithms)])
        )


ZERO, INFINITE = Divergence(fmpq(0)), Divergence(fmpq(0), is_finite=False)


def total(parts: list[Divergence]) -> Divergence:
    if len(parts) == 1:
        return parts[0]
    return Divergence(
        sum((part.rational for part in parts), fmpq(0)),
        tuple(term for part in parts for term in part.logarithms),
        tuple(term for part in parts for term in part.other_terms),
        all(part.is_finite for part in parts),
    )


def _logarithms_cancel(logarithms: Iterable[tuple[fmpq, fmpq]]) -> bool:
    """Whether Σ c·ln(q) = 0.

    The sum is rewritten over whole numbers without common factors, by ln(ab) = ln a + ln b. The
    logarithms of those are independent over the rationals, so every coefficient must vanish.
    """
    merged: dict[fmpz, fmpq] = defaultdict(fmpq)
    for c, q in logarithms:
        merged[q.p] += c
        merged[q.q] -= c
    pending = list(merged.items())
    coprime: dict[fmpz, fmpq] = {}
    while pending:
        whole, c = pending.pop()
        if whole == 1 or c == 0:
            continue
        other = next((known for known in coprime if known.gcd(whole) > 1), None)
        if other is None:
            coprime[whole] = c
        else:
            common, c_other = other.gcd(whole), coprime.pop(other)
            pending += [(whole // common, c), (other // common, c_other), (common, c + c_other)]
    return not coprime
