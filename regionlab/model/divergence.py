"""The terms from which divergences are built, in forms that do not cancel for close laws.

A float in a model stands for its shortest decimal, so these functions answer for the numbers as
they were typed.
"""

from decimal import Decimal

import numpy as np

from regionlab.model.values import SMALLEST_NORMAL, Floats, typed

# Closer than this, two floats' own rounding would show in their difference.
CLOSE = 1e-4
SERIES_RADIUS = 0.01
SERIES = [1 / (k * (k - 1)) for k in range(10, 1, -1)]


def logs(values: Floats) -> Floats:
    """Natural logarithms, with −inf for 0."""
    if values.min() >= SMALLEST_NORMAL:
        return np.log(values)
    with np.errstate(divide="ignore"):
        result = np.log(values)
    # So near 0, a float has too few digits to be close to its decimal.
    coarse = (values > 0) & (values < SMALLEST_NORMAL)
    result[coarse] = [float(typed(value).ln()) for value in values[coarse]]
    return result


def rounding_errors(values: Floats) -> Floats:
    """What must be added to each finite float to give the decimal that it stands for."""
    return np.array([float(typed(value) - Decimal(value)) for value in values.tolist()])


def differences(values: Floats) -> Floats:
    """[m, θ]: values[m] − values[θ], accurate however close the two are."""
    difference = values[:, None] - values
    close = (difference != 0) & (np.abs(difference) < CLOSE * np.abs(values))
    if close.any():
        errors = rounding_errors(values)
        difference += close * (errors[:, None] - errors)
    return difference


def excess(p: Floats, q: Floats, difference: Floats) -> Floats:
    """p·ln(p/q) − p + q, which is never negative, given an accurate `difference` p − q."""
    with np.errstate(all="ignore"):
        result = np.where(p == 0, q, p * (logs(p) - logs(q)) - difference)
        relative = difference / q
        moderate = np.abs(relative) < 0.5
        result = np.where(moderate, p * np.log1p(relative) - difference, result)
    near = np.abs(relative) < SERIES_RADIUS
    if near.any():
        small = relative[near]
        result[near] = difference[near] * small * np.polyval(SERIES, -small)
    return result


def mean_gap(log_p: Floats, log_q: Floats, s: Floats) -> Floats:
    """s·p + (1−s)·q − p^s·q^(1−s): the arithmetic mean less the geometric one."""
    p, q = np.exp(log_p), np.exp(log_q)
    with np.errstate(all="ignore"):
        log_ratio = log_p - log_q
        close = q * (s * np.expm1(log_ratio) - np.expm1(s * log_ratio))
    far = s * p + (1 - s) * q - np.exp(s * log_p + (1 - s) * log_q)
    return np.where(np.abs(log_ratio) < 1, close, far)


def log_mean_gap(log_ratio: Floats, s: Floats) -> Floats:
    """ln(s·r + 1 − s) − s·ln r: `mean_gap` between the logarithms of the means of r and 1."""
    return np.log1p(s * np.expm1(log_ratio)) - s * log_ratio
