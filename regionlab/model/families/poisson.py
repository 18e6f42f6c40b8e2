"""A count of events that come at a steady rate."""

from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.divergence import differences, excess, logs, mean_gap
from regionlab.model.law import Law
from regionlab.model.values import Bools, Floats
from regionlab.support.errors import TooLargeError

# Past this, a count no longer fits a float exactly.
MAX_SAMPLED_RATE = 1e15


class Poisson(Law):
    """A source whose reading is a Poisson count.

    Args:
        rate: The mean count under each hypothesis. It may be 0.
    """

    family = "poisson"
    keys = parameter_keys = ("rate",)
    has_unbounded_ratios = True
    reading_range = "a count: 0, 1, 2, .."

    def __init__(self, rate: Any) -> None:
        self.rate = values.non_negative("rate", rate, dimensions=(1,))

    @classmethod
    def from_scipy(cls, name: str, laws: Any) -> "Poisson | None":
        return cls([law.mean() for law in laws]) if name == "poisson" else None

    def means(self) -> Floats:
        return self.rate

    def divergence_table(self) -> Floats:
        return excess(self.rate[:, None], self.rate, differences(self.rate))

    def chernoff_table(self, s: Floats) -> Floats:
        # In units of the larger rate, so that close rates keep the digits of their ratio.
        unit = np.maximum(np.maximum.outer(self.rate, self.rate), values.SMALLEST_SCALE)
        return unit * mean_gap(logs(self.rate[:, None] / unit), logs(self.rate / unit), s)

    def ruling_out(self) -> tuple[Floats, Floats]:
        """A rate of 0 allows only a count of 0."""
        rate, rules_out = self.rate[:, None], np.isinf(self.divergences)
        rest = np.where(rules_out, -rate * np.exp(-rate), self.divergences)
        return np.where(rules_out, -np.expm1(-rate), 0), rest

    def allows(self, readings: Floats) -> Bools:
        return np.isfinite(readings) & (readings >= 0) & (readings == np.floor(readings))

    def sample(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        if self.rate[truth] > MAX_SAMPLED_RATE:
            raise TooLargeError(
                f"a Poisson rate of {self.rate[truth]:g} is past the simulator's limit of "
                f"{MAX_SAMPLED_RATE:g}. Describe that source as Gaussian."
            )
        return rng.poisson(self.rate[truth], count).astype(float)

    def quantiles(self, truth: int, levels: Floats) -> Floats:
        # Of a large sample, since scipy's own quantiles fail for large rates.
        counts = self.sample(truth, 4096, np.random.default_rng(0))
        return np.quantile(counts, levels, method="inverted_cdf")

    def remoteness(self, readings: Floats, member: int = 0) -> Floats:
        return excess(readings[:, None], self.rate, readings[:, None] - self.rate)

    def log_likelihoods(self, readings: np.ndarray) -> Floats:
        return self._log_ratios(np.ravel(readings), self.rate.max())

    def sample_log_ratios(self, truth: int, count: int, rng: np.random.Generator) -> Floats:
        return self._log_ratios(self.sample(truth, count, rng), self.rate[truth])

    def _log_ratios(self, counts: Floats, reference: float) -> Floats:
        """Against a law of the rate `reference`, so that large rates do not cancel."""
        silent = self.rate == 0
        relative = np.where(silent, 1, self.rate / (reference or 1))
        is_close = (np.abs(relative - 1) < 0.5) & ~silent & (reference > 0)
        gap = np.where(is_close, self.rate - reference, 0) / (reference or 1)
        slopes = np.where(is_close, np.log1p(gap), np.log(relative))
        terms = np.array([np.ones(len(counts)), counts])
        table = terms.T @ np.array([reference - self.rate, slopes])
        if silent.any():
            table[np.ix_(counts > 0, silent)] = -np.inf
        return table
