"""What a count of errors among independent cases says about the chance of an error."""

import bisect
import heapq
import math

import numpy as np
from scipy import optimize, special

from regionlab.model.values import Floats, Ints
from regionlab.support.tolerances import ACCURACY

CONFIDENCE = 0.95
# The chance that a promise is made, though it is false.
RISK = 1 - CONFIDENCE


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


def interval(wrong: float, cases: float, tail: float = RISK / 2) -> tuple[float, float]:
    """Clopper and Pearson's. The chance lies beyond each end with a risk of at most `tail`."""
    low = special.betaincinv(wrong, cases - wrong + 1, tail) if wrong > 0 else 0
    high = special.betaincinv(wrong + 1, cases - wrong, 1 - tail) if wrong < cases else 1
    return float(low), float(high)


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
