"""Kullback-Leibler divergences in forms that do not cancel for close laws.

Every function returns the table D[m, θ] = D(P_m ‖ P_θ) over all pairs of hypotheses, in nats.
"""

import numpy as np

from regionlab.model.values import Floats, exact

# Closer than this, two floats' own rounding would show in their difference.
CLOSE = 1e-4
SERIES_RADIUS = 0.01
SERIES = [1 / (k * (k - 1)) for k in range(10, 1, -1)]
# Probabilities that agree to this are the same number, computed in two ways.
ROUNDING = 1e-15


def _excess(p: Floats, q: Floats, difference: Floats) -> Floats:
    """p·ln(p/q) − p + q, which is never negative, given an accurate p − q."""
    with np.errstate(all="ignore"):
        result = np.where(p == 0, q, p * (np.log(p) - np.log(q)) - difference)
        relative = difference / q
        moderate = np.abs(relative) < 0.5
        result = np.where(moderate, p * np.log1p(relative) - difference, result)
    near = np.abs(relative) < SERIES_RADIUS
    if near.any():
        small = relative[near]
        result[near] = difference[near] * small * np.polyval(SERIES, -small)
    return result


def _differences(values: Floats) -> Floats:
    difference = values[:, None] - values[None, :]
    for m, theta in np.argwhere((difference != 0) & (np.abs(difference) < CLOSE * np.abs(values))):
        difference[m, theta] = exact(values[m]) - exact(values[theta])
    return difference


def categorical(pmf: Floats) -> Floats:
    p, q = pmf[:, None], pmf[None, :]
    difference = p - q
    difference[np.abs(difference) <= ROUNDING * q] = 0
    table = _excess(p, q, difference).sum(axis=2)
    for m, theta in np.argwhere((table > 0) & (table < CLOSE**2)):
        first, second = ([exact(chance) for chance in pmf[row]] for row in (m, theta))
        first_sum, second_sum = sum(first), sum(second)
        gaps = [a / first_sum - b / second_sum for a, b in zip(first, second, strict=True)]
        table[m, theta] = _excess(pmf[m], pmf[theta], np.array(gaps, dtype=float)).sum()
    return table


def bernoulli(p: Floats) -> Floats:
    complement = np.array([1 - exact(chance) for chance in p], dtype=float)
    difference = _differences(p)
    return _excess(p[:, None], p, difference) + _excess(
        complement[:, None], complement, -difference
    )


def poisson(rate: Floats) -> Floats:
    return _excess(rate[:, None], rate, _differences(rate))


def exponential(rate: Floats) -> Floats:
    return poisson(rate) / rate[:, None]


def gaussian(mean: Floats, sd: Floats) -> Floats:
    variance = sd**2
    variance_gap = _differences(sd) * (sd[:, None] + sd)
    spread = _excess(variance, variance[:, None], -variance_gap)
    return (spread + _differences(mean) ** 2) / (2 * variance)


def joint_gaussian(mean: Floats, cov: Floats) -> Floats:
    """In the axes where P_θ is standard and P_m has no correlation, a sum of scalar divergences."""
    count, width = mean.shape
    factor = np.linalg.cholesky(cov)
    whitening = np.linalg.inv(factor)
    shift = np.stack([_differences(entry) for entry in mean.T], axis=2)
    change = np.stack([_differences(entry) for entry in cov.reshape(count, -1).T], axis=2)
    # Variances near 1 are accurate as differences from 1, and those near 0 only as they are.
    growth = np.linalg.eigvalsh(
        whitening @ change.reshape(count, count, width, width) @ whitening.mT
    )
    variance = np.linalg.svd(whitening @ factor[:, None], compute_uv=False)[..., ::-1] ** 2
    spread = _excess(np.ones_like(variance), variance, -growth.astype(float))
    return (spread + (whitening @ shift[..., None])[..., 0] ** 2).sum(axis=2) / 2
