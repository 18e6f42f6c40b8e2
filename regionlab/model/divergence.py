"""Divergences and the terms from which they are built, in forms that do not cancel for close laws.

A float in a model stands for its shortest decimal, so these functions answer for the numbers as
they were typed.
"""

from collections.abc import Callable
from decimal import Decimal, localcontext
from functools import cache

import numpy as np

from regionlab.model.values import SMALLEST_NORMAL, Floats, Ints, typed

# Closer than this, two floats' own rounding would show in their difference.
CLOSE = 1e-4
SERIES_RADIUS = 0.01
SERIES = [1 / (k * (k - 1)) for k in range(10, 1, -1)]
# Probabilities that agree to this are the same number, computed in two ways.
ROUNDING = 1e-15
# How many terms are worked on at once.
BLOCK = 2**16
# Up to this many terms in all, every pair is summed term by term.
MAX_SUMMED_TERMS = 2**24
# A divergence below this share of the cross-entropy loses digits when taken as a difference.
CANCELLING = 1e-5

# (declared, truths) → the divergence of each of these pairs.
PairDivergences = Callable[[Ints, Ints], Floats]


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


def from_probabilities(pmf: Floats) -> Floats:
    """D[m, θ] between the rows, each of which stands for its decimals over their exact sum."""

    @cache
    def corrections(row: int) -> Floats:
        with localcontext(prec=50):
            decimals = [typed(chance) for chance in pmf[row].tolist()]
            total = sum(decimals)
            pairs = zip(decimals, pmf[row].tolist(), strict=True)
            return np.array([float(decimal / total - Decimal(chance)) for decimal, chance in pairs])

    def term_by_term(declared: Ints, truths: Ints) -> Floats:
        p, q = pmf[declared], pmf[truths]
        difference = p - q
        difference[np.abs(difference) <= ROUNDING * q] = 0
        result = _sum(excess(p, q, difference))
        for k in np.flatnonzero((result > 0) & (result < CLOSE**2)):
            gaps = (p[k] - q[k]) + (corrections(declared[k]) - corrections(truths[k]))
            result[k] = _sum(excess(p[k], q[k], gaps))
        return result

    return _table(pmf, logs(pmf), term_by_term)


def from_logs(log_pmf: Floats) -> Floats:
    """For probabilities that are too small for a float. Each row's exponentials sum to 1."""
    pmf, possible = np.exp(log_pmf), log_pmf > -np.inf
    finite_logs = np.where(possible, log_pmf, 0)
    corrections = cache(lambda row: rounding_errors(finite_logs[row]))

    def terms(m: Ints, theta: Ints, log_ratio: Floats) -> Floats:
        p, q = pmf[m], pmf[theta]
        is_close = possible[m] & possible[theta] & (np.abs(log_ratio) < 1)
        close_difference = q * np.expm1(np.where(is_close, log_ratio, 0))
        return np.where(is_close, excess(p, q, close_difference), p * log_ratio - p + q)

    def term_by_term(declared: Ints, truths: Ints) -> Floats:
        log_ratio = finite_logs[declared] - finite_logs[truths]
        log_ratio[np.abs(log_ratio) <= ROUNDING * (1 - finite_logs[truths])] = 0
        result = _sum(terms(declared, truths, log_ratio))
        for k in np.flatnonzero((result > 0) & (result < CLOSE**2)):
            m, theta = declared[k], truths[k]
            typed_ratio = (
                finite_logs[m] - finite_logs[theta] + (corrections(m) - corrections(theta))
            )
            result[k] = _sum(terms(m, theta, typed_ratio))
        return result

    return _table(pmf, log_pmf, term_by_term)


def _sum(terms: Floats) -> Floats:
    """In ascending order, so that relabelling the outcomes leaves every bit as it is."""
    return np.sort(terms).sum(axis=-1)


def _table(pmf: Floats, log_pmf: Floats, term_by_term: PairDivergences) -> Floats:
    """A large table is one matrix product, with only its close pairs summed term by term."""
    count, outcomes = pmf.shape
    possible = log_pmf > -np.inf
    if count**2 * outcomes <= MAX_SUMMED_TERMS:
        table, needs_care = np.zeros((count, count)), ~np.eye(count, dtype=bool)
    else:
        cross_entropy = -pmf @ np.where(possible, log_pmf, 0).T
        # The rows' sums miss 1 by rounding, which would show beside a small divergence.
        totals = pmf.sum(axis=1)
        table = cross_entropy - np.diagonal(cross_entropy)[:, None] + (totals - totals[:, None])
        needs_care = table < CANCELLING * (1 + cross_entropy)
    if not possible.all():
        ruled_out = possible.astype(np.float32) @ ~possible.T > 0
        table[ruled_out], needs_care[ruled_out] = np.inf, False
    declared, truths = needs_care.nonzero()
    step = max(BLOCK // outcomes, 1)
    for start in range(0, len(declared), step):
        pairs = declared[start : start + step], truths[start : start + step]
        table[pairs] = term_by_term(*pairs)
    return table
