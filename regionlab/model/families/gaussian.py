"""A measurement with normal noise, alone or in a correlated group."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.divergence import differences, excess, log_mean_gap
from regionlab.model.law import Law
from regionlab.model.values import Floats
from regionlab.support.errors import InputError, TooLargeError

# Nearer to singular than this, rounding would cost the divergences their ninth digit.
SMALLEST_CORRELATION_EIGENVALUE = 1e-6
# Hypotheses × members. Every pair of hypotheses needs a matrix of members by members.
MAX_MEANS = 2048


class Gaussian(Law):
    """A source whose reading is normally distributed.

    Args:
        mean: The mean under each hypothesis.
        sd: The standard deviation: one number, or one for each hypothesis.
    """

    family = "gaussian"
    keys = parameter_keys = ("mean", "sd")
    has_unbounded_ratios = True

    def __init__(self, mean: Any, sd: Any) -> None:
        self.mean = values.numbers("mean", mean, dimensions=(1,))
        spread = values.positive("sd", sd, dimensions=(0, 1))
        self.sd = values.by_hypothesis("sd", spread, len(self.mean))

    @classmethod
    def from_scipy(cls, name: str, laws: Any) -> "Gaussian | None":
        if name != "norm":
            return None
        return cls([law.mean() for law in laws], [law.std() for law in laws])

    def means(self) -> Floats:
        return self.mean

    def divergence_table(self) -> Floats:
        variance = self.sd**2
        variance_gap = differences(self.sd) * (self.sd[:, None] + self.sd)
        spread = excess(variance, variance[:, None], -variance_gap)
        return (spread + differences(self.mean) ** 2) / (2 * variance)

    def chernoff_table(self, s: Floats) -> Floats:
        sd = self.sd[:, None]
        return _chernoff_along_axis(differences(self.mean) / sd, (self.sd / sd) ** 2, s)

    def pair_key(self, m: int, theta: int) -> Hashable:
        """Only the distance between the means matters."""
        distance = abs(values.exact(self.mean[m]) - values.exact(self.mean[theta]))
        return self.family, distance, float(self.sd[m]), float(self.sd[theta])

    def sample(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        return rng.normal(self.mean[truth], self.sd[truth], count)

    def quantiles(self, truth: int, levels: Floats) -> Floats:
        return np.array([*map(NormalDist(self.mean[truth], self.sd[truth]).inv_cdf, levels)])

    def remoteness(self, readings: Floats, member: int = 0) -> Floats:
        return ((readings[:, None] - self.mean) / self.sd) ** 2 / 2

    def log_likelihoods(self, readings: np.ndarray) -> Floats:
        standardized = (np.reshape(readings, (-1, 1)) - self.mean) / self.sd
        return -(standardized**2) / 2 - np.log(self.sd)

    def sample_log_ratios(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        """A quadratic in the noise. A reading itself would lose its noise beside a large mean."""
        shift, scale = (self.mean[truth] - self.mean) / self.sd, self.sd[truth] / self.sd
        coefficients = [np.log(scale) - shift**2 / 2, -shift * scale, (1 - scale**2) / 2]
        noise = rng.standard_normal(count)
        return np.array([np.ones(count), noise, noise**2]).T @ np.array(coefficients)


def _chernoff_along_axis(shift: Floats, variance: Floats, s: Floats) -> Floats:
    """Chernoff's exponent between the standard normal law and one of this shift and variance."""
    location = s * (1 - s) * shift**2 / (1 - s + s * variance)
    return (location + log_mean_gap(np.log(variance), s)) / 2


class JointGaussian(Law):
    """A correlated group of sources whose readings are jointly normal.

    Args:
        mean: For each hypothesis, a row with each member's mean.
        cov: The members' covariance matrix: one matrix, or one for each hypothesis.
    """

    family, is_joint = "gaussian", True
    keys = parameter_keys = ("mean", "cov")
    has_unbounded_ratios = True

    def __init__(self, mean: Any, cov: Any) -> None:
        self.mean = values.numbers("mean", mean, dimensions=(2,))
        count, self.width = self.mean.shape
        if self.mean.size > MAX_MEANS:
            raise TooLargeError(
                f"mean: {self.width:,} sources in one group is past the limit of "
                f"{MAX_MEANS // count:,} for {count} hypotheses. Split the group."
            )
        given = values.numbers("cov", cov, dimensions=(2, 3))
        shape = (count, self.width, self.width)
        if given.shape not in (shape, shape[1:]):
            raise InputError(
                f"cov: write one {self.width} by {self.width} matrix, or one per hypothesis."
            )
        given = np.broadcast_to(given, shape)
        sd = np.sqrt(values.positive("cov", np.diagonal(given, axis1=1, axis2=2), dimensions=(2,)))
        correlation = given / sd[:, :, None] / sd[:, None, :]
        if not np.allclose(correlation, correlation.mT, rtol=0, atol=1e-9):
            raise InputError("cov: it is not symmetric. Make cov[i][j] equal cov[j][i].")
        if np.linalg.eigvalsh(correlation).min() < SMALLEST_CORRELATION_EIGENVALUE:
            raise InputError(
                "cov: it is not positive definite, or only just. "
                "Lower the covariances, or drop a source that the others determine."
            )
        self.cov = np.broadcast_to((given + given.mT) / 2, shape)

    @classmethod
    def from_scipy(cls, name: str, laws: Any) -> "JointGaussian | None":
        if name != "multivariate_normal":
            return None
        return cls([law.mean for law in laws], [law.cov for law in laws])

    def marginal(self, members: Sequence[int]) -> "JointGaussian":
        kept = list(members)
        return JointGaussian(self.mean[:, kept], self.cov[:, kept][:, :, kept])

    def divergence_table(self) -> Floats:
        """In axes where P_θ is standard and P_m has no correlation, a sum over the axes."""
        count, width, whitening = len(self.mean), self.width, self._whitening
        shift = np.stack([differences(entry) for entry in self.mean.T], axis=2)
        location = (whitening @ shift[..., None])[..., 0] ** 2
        if (self.cov == self.cov[0]).all():
            return location.sum(axis=2) / 2
        entries = self.cov.reshape(count, -1).T
        change = np.stack([differences(entry) for entry in entries], axis=2)
        # Variances near 1 are accurate as differences from 1, and those near 0 only as they are.
        growth = np.linalg.eigvalsh(
            whitening @ change.reshape(count, count, width, width) @ whitening.mT
        )
        sd = np.linalg.svd(whitening @ self._factors[:, None], compute_uv=False)[..., ::-1]
        spread = excess(np.ones_like(sd), sd**2, -growth.astype(float))
        return (spread + location).sum(axis=2) / 2

    def chernoff_table(self, s: Floats) -> Floats:
        """In axes where P_m is standard and P_θ has no correlation, a sum over the axes."""
        whitening = self._whitening[:, None]
        variances, axes = np.linalg.eigh(whitening @ self.cov[None] @ whitening.mT)
        shift = axes.mT @ whitening @ (self.mean[:, None] - self.mean)[..., None]
        return _chernoff_along_axis(shift[..., 0], variances, s[..., None]).sum(axis=2)

    def sample(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        return self.mean[truth] + self._noise(truth, count, rng).T

    def remoteness(self, readings: Floats, member: int = 0) -> Floats:
        return (readings[:, None] - self.mean[:, member]) ** 2 / self.cov[:, member, member] / 2

    def log_likelihoods(self, readings: np.ndarray) -> Floats:
        return self._log_densities(np.reshape(readings, (-1, self.width)).T, self.mean).T

    def sample_log_ratios(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        """Measured from the true mean. A reading itself would lose its noise beside a large one."""
        table = self._log_densities(self._noise(truth, count, rng), self.mean - self.mean[truth])
        return np.ascontiguousarray((table - table[truth]).T)

    def _noise(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        return self._factors[truth] @ rng.standard_normal((self.width, count))

    def _log_densities(self, columns: Floats, means: Floats) -> Floats:
        """[hypothesis, reading], for readings that are columns."""
        table = np.empty((len(means), columns.shape[1]))
        for row, mean, whitening in zip(table, means, self._whitening, strict=True):
            whitened = whitening @ (columns - mean[:, None])
            row[:] = np.log(np.diagonal(whitening)).sum() - (whitened**2).sum(axis=0) / 2
        return table

    @cached_property
    def _factors(self) -> Floats:
        return np.linalg.cholesky(self.cov).astype(float)

    @cached_property
    def _whitening(self) -> Floats:
        return np.linalg.inv(self._factors).astype(float)
