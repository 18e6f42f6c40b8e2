"""A measurement with normal noise."""

from collections.abc import Hashable
from statistics import NormalDist
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.divergence import differences, excess, log_mean_gap
from regionlab.model.law import Law
from regionlab.model.values import Floats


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
        return chernoff_along_axis(differences(self.mean) / sd, (self.sd / sd) ** 2, s)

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


def chernoff_along_axis(shift: Floats, variance: Floats, s: Floats) -> Floats:
    """Chernoff's exponent between the standard normal law and one of this shift and variance."""
    location = s * (1 - s) * shift**2 / (1 - s + s * variance)
    return (location + log_mean_gap(np.log(variance), s)) / 2
