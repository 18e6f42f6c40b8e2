"""The number of successes in n independent trials."""

from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model import scipy_laws, values
from regionlab.model.families.bernoulli import Bernoulli
from regionlab.model.finite_law import FiniteLaw, require_table_fits
from regionlab.model.values import Bools, Floats


class Binomial(FiniteLaw):
    """A source that counts the successes in `n` independent trials.

    Args:
        n: The number of trials: one whole number, or one for each hypothesis.
        p: The chance that a trial succeeds, under each hypothesis.

    Examples:
        >>> import regionlab as rl
        >>> round(float(rl.Binomial(200, [0.01, 0.02]).divergences[1, 0]), 9)
        0.782723915
    """

    family = "binomial"
    keys, parameter_keys = ("n", "p"), ("p", "n")
    reading_range = "a whole number from 0 to n"

    def __init__(self, n: Any, p: Any) -> None:
        self.p = values.chances("p", p, dimensions=(1,))
        trials = values.numbers("n", n, dimensions=(0, 1))
        is_count = (trials >= 0) & (trials == np.floor(trials)) & (trials <= 1e15)
        values.require("n", trials, is_count, "Use a whole number from 0 to 1e15.")
        self.n = values.by_hypothesis("n", trials.astype(np.int64), len(self.p))

    @classmethod
    def from_scipy(cls, name: str, laws: Any) -> "Binomial | None":
        if name != "binom":
            return None
        shapes = [scipy_laws.shape_parameters(law) for law in laws]
        return cls([each["n"] for each in shapes], [each["p"] for each in shapes])

    @cached_property
    def log_table(self) -> Floats:
        from scipy.stats import binom  # Slow to import, and not needed for a region.

        most = int(self.n.max())
        remedy = "Describe this source as Poisson or Gaussian."
        require_table_fits("n", self.hypothesis_count, most + 1, remedy)
        return scipy_laws.log_pmf(binom(self.n[:, None], self.p[:, None]), np.arange(most + 1))

    def means(self) -> Floats:
        return self.n * self.p

    def divergence_table(self) -> Floats:
        if np.ptp(self.n) > 0:
            return super().divergence_table()
        return self._over_all_trials(Bernoulli(self.p).divergences)

    def chernoff_table(self, s: Floats) -> Floats:
        if np.ptp(self.n) > 0:
            return super().chernoff_table(s)
        return self._over_all_trials(Bernoulli(self.p).chernoff_table(s))

    def outcome_names(self, member: int = 0) -> None:
        return None

    def allows(self, readings: Floats) -> Bools:
        return (readings >= 0) & (readings <= self.n.max()) & (readings == np.floor(readings))

    def _over_all_trials(self, one_trial: Floats) -> Floats:
        return self.n[0] * one_trial if self.n[0] else np.zeros_like(one_trial)
