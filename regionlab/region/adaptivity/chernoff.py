"""Chernoff's exponent c(s) = −ln ∫ p^s·q^(1−s) of each family, in forms that suit close laws.

It is concave in s and adds up over independent readings. Its maximum is the Chernoff information.
"""

from collections.abc import Callable

import numpy as np

from regionlab.model import laws
from regionlab.model.values import Floats
from regionlab.support.errors import InputError

# Golden-section steps: they place s within 1e-10, and a smooth maximum far closer.
STEPS = 48
GOLDEN = (5**0.5 - 1) / 2


def chernoff_exponents(law: laws.Law, s: Floats) -> Floats:
    """c[m, θ] for p = P_m, q = P_θ, and a table of s strictly between 0 and 1."""
    match law:
        case laws.Bernoulli() | laws.Categorical() | laws.JointCategorical():
            table = _categorical(law.pmf.reshape(len(law.pmf), -1), s[..., None])
        case laws.Poisson():
            table = _mean_gap(law.rate[:, None], law.rate, s)
        case laws.Exponential():
            table = _log_mean_gap(np.log(law.rate[:, None] / law.rate), s)
        case laws.Gaussian():
            table = _gaussian(law.mean[:, None], law.sd[:, None, None] ** 2, s)
        case laws.JointGaussian():
            table = _gaussian(law.mean, law.cov, s)
        case _:
            raise InputError("divergences alone do not give a Chernoff exponent. Give the laws.")
    return np.where(law.divergences == 0, 0, np.maximum(table, 0))


def maximize_over_s(function: Callable[[Floats], Floats], count: int) -> tuple[Floats, Floats]:
    """Where each entry of a concave table peaks, and its height there."""
    low, width = np.zeros((count, count)), 1.0
    left, right = function(low + 1 - GOLDEN), function(low + GOLDEN)
    for _ in range(STEPS):
        rises = right > left
        low, width = low + rises * (1 - GOLDEN) * width, GOLDEN * width
        new = function(low + np.where(rises, GOLDEN, 1 - GOLDEN) * width)
        left, right = np.where(rises, right, new), np.where(rises, new, left)
    return low + np.where(right > left, GOLDEN, 1 - GOLDEN) * width, np.maximum(left, right)


def _mean_gap(p: Floats, q: Floats, s: Floats) -> Floats:
    """s·p + (1−s)·q − p^s·q^(1−s)."""
    with np.errstate(all="ignore"):
        log_ratio = np.log1p((p - q) / q)
        close = q * (s * np.expm1(log_ratio) - np.expm1(s * log_ratio))
    return np.where(np.abs(log_ratio) < 1, close, s * p + (1 - s) * q - p**s * q ** (1 - s))


def _log_mean_gap(log_ratio: Floats, s: Floats) -> Floats:
    """ln(s·r + 1 − s) − s·ln r."""
    return np.log1p(s * np.expm1(log_ratio)) - s * log_ratio


def _categorical(pmf: Floats, s: Floats) -> Floats:
    p, q = pmf[:, None], pmf[None]
    missing = _mean_gap(p, q, s).sum(axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        far = -np.log((p**s * q ** (1 - s)).sum(axis=2))
        return np.where(missing < 0.5, -np.log1p(-missing), far)


def _gaussian(mean: Floats, cov: Floats, s: Floats) -> Floats:
    """In axes that make P_m's covariance the identity and P_θ's diagonal, c adds up by axis."""
    whiten = np.linalg.inv(np.linalg.cholesky(cov))[:, None]
    variances, axes = np.linalg.eigh(whiten @ cov[None] @ whiten.mT)
    shift = (axes.mT @ whiten @ (mean[:, None] - mean[None])[..., None])[..., 0]
    s = s[..., None]
    location = s * (1 - s) * shift**2 / (1 - s + s * variances)
    return (location + _log_mean_gap(np.log(variances), s)).sum(axis=2) / 2
