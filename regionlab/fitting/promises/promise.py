"""A promise about a test's errors, and what a count of errors among independent cases can show."""

import bisect
import heapq
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from regionlab.fitting.units import Units
from regionlab.model import values
from regionlab.model.values import Floats, Ints
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import ErrorGoal
from regionlab.support.errors import InputError
from regionlab.support.spelling import option
from regionlab.support.text import short_list
from regionlab.support.tolerances import ACCURACY

CONFIDENCE = 0.95
# The chance that a promise is made, though it is false.
RISK = 1 - CONFIDENCE
# With more truths than this, a risk for each costs more than a threshold for each gains.
MOST_SEPARATE_THRESHOLDS = 12


def least_error(cases: int) -> float:
    """What so many cases can promise if none of them goes wrong: about 3 / cases."""
    return -math.expm1(math.log(RISK) / cases) if cases else 1.0


def cases_needed(error: float) -> int:
    """The inverse of `least_error`."""
    return math.ceil(math.log(RISK) / math.log1p(-error)) if error < 1 else 0


def most_errors(cases: int, error: float, risk: float) -> int:
    """The largest count that a chance above `error` gives with at most this risk, or −1."""
    if error >= 1:
        return cases
    counts, allowed = range(cases + 1), risk * (1 + ACCURACY)
    return bisect.bisect(counts, allowed, key=lambda count: special.bdtr(count, cases, error)) - 1


def most_loss(cases: int, error: float, risk: float) -> float:
    """The same for a sum of losses between 0 and 1, by Hoeffding's bound or Bentkus's."""
    if error >= 1:
        return cases

    def excess(share: float) -> float:
        divergence = special.rel_entr([share, 1 - share], [error, 1 - error]).sum()
        return float(cases * divergence + math.log(risk))

    by_hoeffding = cases * optimize.brentq(excess, 0, error) if excess(0) > 0 else 0.0
    return max(by_hoeffding, most_errors(cases, error, risk / math.e))


def shared_risks(cases: Ints, errors: Floats) -> Floats | None:
    """A risk for each of several separate promises, so that together they run at most `RISK`.

    Counts are whole, so equal risks would waste some. Whoever needs the least risk to allow one
    more error gets it. None means that the risk does not stretch even to no errors at all.
    """
    counts = np.zeros(len(cases), dtype=int)
    even = [most_errors(n, e, RISK / len(cases) / 10) for n, e in zip(cases, errors, strict=True)]
    for start in (counts, np.maximum(even, 0)):
        if _risks(start, cases, errors).sum() <= RISK:
            counts = start
    risks = _risks(counts, cases, errors)
    if risks.sum() > RISK:
        return None
    offers = [(_risks(counts + 1, cases, errors)[k], k) for k in np.flatnonzero(errors < 1)]
    heapq.heapify(offers)
    while offers:
        offer, k = heapq.heappop(offers)
        if risks.sum() - risks[k] + offer <= RISK:
            risks[k], counts[k] = offer, counts[k] + 1
            heapq.heappush(offers, (special.bdtr(counts[k] + 1, cases[k], errors[k]), k))
    return risks + (RISK - risks.sum()) / len(risks)


def beats_chance(truths: Ints, guesses: Ints) -> bool:
    """Whether guesses agree with truths clearly more often than they would if shuffled."""
    if not len(truths):
        return False
    count = max(truths.max(), guesses.max()) + 1
    p, q = (np.bincount(each, minlength=count) / len(truths) for each in (truths, guesses))
    by_chance = p @ q
    variance = (by_chance + by_chance**2 - (p * q) @ (p + q)) / len(truths)
    margin = special.ndtri(CONFIDENCE) * math.sqrt(max(float(variance), 1e-18))
    return bool((truths == guesses).mean() > by_chance + margin)


def _risks(counts: Ints, cases: Ints, errors: Floats) -> Floats:
    return np.where(errors < 1, special.bdtr(np.minimum(counts, cases), cases, errors), 0)


class TooFewCasesError(UnreachableError):
    """The cases are too few for the error that was asked for.

    Attributes:
        least_error: The least error that they can support.
        cases_needed: How many independent ones the error would take: of the rarest class, or in
            all for an average.
    """

    def __init__(self, message: str, least_error: float, cases_needed: int) -> None:
        super().__init__(message)
        self.least_error, self.cases_needed = least_error, cases_needed


@dataclass(frozen=True, eq=False)
class Limits:
    """Sums of the cases' losses, and the most that each sum may be.

    Attributes:
        weights: By [truth, sum], what a wrong case of that truth adds.
        whole: By sum, its limit if each case is begun once.
        partial: By sum, its limit if a case is begun several times, and can be partly wrong.
        separate: Whether each truth may have a threshold of its own.
    """

    weights: Floats
    whole: Floats
    partial: Floats
    separate: bool


@dataclass(frozen=True, eq=False)
class Promise:
    """The most that the chance of a wrong decision is.

    Attributes:
        errors: One for each truth, where 1 promises nothing; or with a prior, one for the average.
        prior: The share of each truth in that average, or None.
    """

    hypotheses: tuple[str, ...]
    errors: Floats
    prior: Floats | None

    @staticmethod
    def of_goal(hypotheses: tuple[str, ...], goal: ErrorGoal) -> "Promise":
        """An error that is named for a pair bounds every wrong decision under its truth."""
        if goal.prior is None:
            return Promise(hypotheses, np.minimum(goal.pairs.min(axis=0), goal.overall or 1), None)
        if goal.overall is None or (goal.pairs < 1).any():
            raise InputError(
                f"with {option('prior')}, held-out cases bound only the average error. "
                "Give one number for it, and none for pairs."
            )
        return Promise(hypotheses, np.array([goal.overall]), goal.prior)

    @staticmethod
    def from_json(
        hypotheses: tuple[str, ...], prior: Floats | None, stored: Mapping[str, Any]
    ) -> "Promise":
        errors = values.chances("promise.errors", stored.get("errors"), dimensions=(1,))
        if len(errors) != (len(hypotheses) if prior is None else 1):
            raise InputError("promise.errors: they do not match the test. Design it again.")
        return Promise(hypotheses, errors, prior)

    def to_json(self) -> dict[str, Any]:
        return {"errors": self.errors.tolist(), "confidence": CONFIDENCE, "words": self.sentence}

    @property
    def level(self) -> float:
        """The one number that stands for this promise on an axis."""
        return float(self.errors[self.errors < 1].max())

    @property
    def bound(self) -> str:
        """As in "at most 5% under each truth"."""
        if self.prior is not None:
            shares = (f"{n} {p:.3g}" for n, p in zip(self.hypotheses, self.prior, strict=True))
            return f"at most {_percent(self.errors[0])} on average ({short_list(shares)})"
        if np.ptp(self.errors) == 0:
            return f"at most {_percent(self.errors[0])} under each truth"
        named = zip(self.hypotheses, self.errors, strict=True)
        return "at most " + short_list(f"{_percent(e)} under {n}" for n, e in named if e < 1)

    @property
    def sentence(self) -> str:
        return (
            f"For new cases like these, the chance of a wrong decision is {self.bound}, "
            f"at {CONFIDENCE:.0%} confidence."
        )

    def limits(self, truths: Ints, units: Units) -> Limits:
        """For cases of these truths. Raises `TooFewCasesError`."""
        cases = np.bincount(truths)
        if self.prior is not None:
            return self._average_limits(self.prior / cases, truths, units)
        worth = np.array([units.worth(truths == truth) for truth in range(len(cases))])
        needed = np.array([*map(cases_needed, self.errors)])
        worst = int(np.argmax(needed / worth))
        if worth[worst] < needed[worst]:
            raise self._too_few(worst, worth[worst], needed[worst], units)
        is_few = len(cases) <= MOST_SEPARATE_THRESHOLDS
        shared = shared_risks(worth, self.errors) if is_few else None
        # One threshold is kept only while every truth passes, so each may run the whole risk.
        risks = np.full(len(cases), RISK) if shared is None else shared
        each = list(zip(worth.tolist(), self.errors.tolist(), risks.tolist(), strict=True))
        return Limits(
            weights=np.diag(worth / cases),
            whole=np.array([most_errors(*own) for own in each], dtype=float),
            partial=np.array([most_loss(*own) for own in each]),
            separate=shared is not None,
        )

    def _average_limits(self, weights: Floats, truths: Ints, units: Units) -> Limits:
        """A case has its truth's weight."""
        cases, worth = len(truths), units.worth(weights[truths])
        scale = weights.max() * cases  # The bounds are for losses of at most 1.
        error = self.errors[0] / scale
        if worth < (needed := cases_needed(error)):
            raise self._too_few(0, worth, needed, units, scale)
        partial = most_loss(worth, error, RISK)
        are_equal = np.allclose(weights, weights.max(), rtol=ACCURACY, atol=0)
        whole = most_errors(worth, error, RISK) if are_equal else partial
        losses = weights[:, None] / weights.max() * worth / cases
        return Limits(losses, np.array([whole]), np.array([partial]), False)

    def _too_few(
        self, truth: int, worth: int, needed: int, units: Units, scale: float = 1
    ) -> TooFewCasesError:
        error, least = self.errors[truth], scale * least_error(worth)
        step = 10 ** (math.floor(math.log10(least)) - 2)  # Rounded up, so that it can be typed.
        noun = "units" if units.are_grouped else "cases"
        claim, where = f"cannot show an average error of {error:g}", "in all"
        if self.prior is None:
            name, where = self.hypotheses[truth], "of each class"
            claim = f"of {name!r} cannot show an error of {error:g} under that truth"
        message = (
            f"{worth:,} {noun} {claim}. The least that they can support is "
            f"{min(math.ceil(least / step) * step, 1):.3g}, and {error:g} needs {needed:,} {noun} "
            f"{where}. Allow a larger error, or add {noun}."
        )
        if self.prior is None and units.worth(np.ones(len(units.of_case))) >= needed:
            message += f" There are enough to bound an average: add {option('prior', 'data')}."
        return TooFewCasesError(" ".join([message, *units.notes]), least, int(needed))


def _percent(chance: float) -> str:
    return f"{100 * chance:.6g}%"
