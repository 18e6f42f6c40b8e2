"""A waiting time with no memory."""

from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.divergence import differences, excess, log_mean_gap
from regionlab.model.law import Law
from regionlab.model.values import Bools, Floats


class Exponential(Law):
    """A source whose reading is an exponential waiting time.

    Args:
        rate: One over the mean waiting time, under each hypothesis.
    """

    family = "exponential"
    keys = parameter_keys = ("rate",)
    has_unbounded_ratios = True
    reading_range = "a number from 0 up"

    def __init__(self, rate: Any) -> None:
        self.rate = values.positive("rate", rate, dimensions=(1,))

    @classmethod
    def from_scipy(cls, name: str, laws: Any) -> "Exponential | None":
        return cls([1 / law.mean() for law in laws]) if name == "expon" else None

    def means(self) -> Floats:
        return 1 / self.rate

    def divergence_table(self) -> Floats:
        rate = self.rate[:, None]
        return excess(rate, self.rate, differences(self.rate)) / rate

    def chernoff_table(self, s: Floats) -> Floats:
        return log_mean_gap(np.log(self.rate[:, None] / self.rate), s)

    def allows(self, readings: Floats) -> Bools:
        return np.isfinite(readings) & (readings >= 0)

    def sample(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        return rng.standard_exponential(count) / self.rate[truth]

    def quantiles(self, truth: int, levels: Floats) -> Floats:
        return -np.log1p(-levels) / self.rate[truth]

    def remoteness(self, readings: Floats, member: int = 0) -> Floats:
        return readings[:, None] * self.rate

    def log_likelihoods(self, readings: np.ndarray) -> Floats:
        return np.log(self.rate) - np.reshape(readings, (-1, 1)) * self.rate

    def sample_log_ratios(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        """Linear in the waiting time, which one matrix product works out quickest."""
        terms = np.array([np.ones(count), self.sample(truth, count, rng)])
        rate = self.rate[truth]
        return terms.T @ np.array([np.log(self.rate / rate), rate - self.rate])
