"""Probabilities whose sum misses 1: rescaled if rounding accounts for it, and refused if not."""

import math

import numpy as np

from regionlab.model.values import Floats
from regionlab.support.errors import InputError

# A sum this near 1 is left as it is, so that saving and loading changes nothing.
NEGLIGIBLE = 1e-14
# What sums in double precision may miss by, and, as a share of each entry, single precision.
DOUBLE_ROUNDING, SINGLE_ROUNDING = 1e-12, 1e-6
# No rounding excuses more than this.
LARGEST_MISS = 0.025
MOST_DECIMALS = 15
# A number with at least this many significant digits was rounded at its last one, or was computed.
ROUNDED_DIGITS, COMPUTED_DIGITS = 3, 13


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
