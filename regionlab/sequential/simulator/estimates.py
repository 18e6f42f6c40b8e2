"""Estimates of the chances of errors, with their 95% intervals."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri

from regionlab.model.values import Floats
from regionlab.support.files import attributes_as_json

UPPER_QUANTILE = 0.975
Z_95 = float(ndtri(UPPER_QUANTILE))
# With fewer effective samples, a few lucky runs decide an estimate and its error alike.
LEAST_EFFECTIVE_SAMPLES = 100
# What none of N runs shows may still happen 3 times in N: two standard errors of 1.5.
UNSEEN = 1.5
# The relative error from that cause past which there is no estimate.
MOST_UNSEEN = 0.2
# Where the change of measure gives no estimate, a plain count of at least this many errors does.
LEAST_COUNTED = 10


@dataclass(frozen=True, kw_only=True)
class ErrorEstimate:
    """The probability of declaring one hypothesis when another is true, and its exponent.

    Attributes:
        threshold: The probability is at most exp(−threshold), whatever the runs showed.
        log_probability, relative_error: Its natural log, and the standard error of that. Both are
            None where the estimate is unreliable, or runs were cut off.
        observed: How often the runs under the truth made this error.
        information: The right side of the converse, d(π[m|m] ‖ π[m|θ]) ≤ information.
    """

    declared: str
    truth: str
    horizon: float
    target_exponent: float
    threshold: float
    log_probability: float | None
    relative_error: float | None
    effective_samples: float
    observed: int
    information: float

    @property
    def log_interval(self) -> tuple[float, float] | None:
        if self.log_probability is None or self.relative_error is None:
            return None
        width = Z_95 * self.relative_error
        return self.log_probability - width, self.log_probability + width

    @property
    def guaranteed_exponent(self) -> float:
        return max(self.threshold, 0) / self.horizon

    @property
    def exponent(self) -> float | None:
        return None if self.log_probability is None else (0 - self.log_probability) / self.horizon

    @property
    def exponent_interval(self) -> tuple[float, float] | None:
        logs = self.log_interval
        return logs and (-logs[1] / self.horizon, -logs[0] / self.horizon)

    @property
    def is_bound(self) -> bool:
        """Whether all that is known of the exponent is what the threshold guarantees."""
        return self.exponent is None and self.threshold < math.inf

    @property
    def best_known_exponent(self) -> float:
        """The measured exponent, or else the guaranteed one."""
        return self.guaranteed_exponent if self.exponent is None else self.exponent

    @property
    def guaranteed_share(self) -> float | None:
        """None for a target of 0."""
        return self._share(self.guaranteed_exponent)

    @property
    def share(self) -> float | None:
        """Of the target, by `best_known_exponent`. None for a target of 0."""
        return self._share(self.best_known_exponent)

    def _share(self, exponent: float) -> float | None:
        if self.target_exponent == 0:
            return None
        return 1.0 if exponent == math.inf else exponent / self.target_exponent

    def to_json(self) -> dict[str, Any]:
        derived = "guaranteed_exponent", "log_interval", "exponent", "share", "guaranteed_share"
        row = attributes_as_json(self, *vars(self), *derived)
        del row["horizon"]
        return row | {"impossible": self.threshold == math.inf}


@dataclass(frozen=True, kw_only=True)
class TotalError:
    """The probability of any wrong decision, under one truth or on average.

    Attributes:
        truth: The true hypothesis, or None for the average under the prior.
        log_bound: The natural log of what the thresholds prove.
        log_measured, log_interval: The estimate and its 95% interval, as natural logs. The
            estimate is None where the runs show too little, or some were cut off.
        observed: How many runs erred.
    """

    truth: str | None
    log_bound: float
    log_measured: float | None
    log_interval: tuple[float, float]
    observed: int

    @property
    def bound(self) -> float:
        return math.exp(self.log_bound)

    @property
    def measured(self) -> float | None:
        return None if self.log_measured is None else math.exp(self.log_measured)

    @property
    def seriousness(self) -> float:
        """To rank errors by. Those too rare to measure come last."""
        return -math.inf if self.log_measured is None else self.log_measured

    def to_json(self) -> dict[str, Any]:
        keys = "truth", "bound", "measured", "log_bound", "log_measured", "observed"
        return attributes_as_json(self, *keys) | {"interval": np.exp(self.log_interval).tolist()}


class Sample(NamedTuple):
    """What the runs show of one error, or of a sum of errors.

    Attributes:
        log_weights: A row (ln Σw, ln Σw²) for each error, all from different runs. They are NaN if
            those runs were cut off, and None if the scores are not the true log-likelihoods.
        log_bounds: The most that each w can be.
        wrong, cut_off: How many of the `trials` made the error, and how many still might have.
    """

    log_weights: Floats | None
    log_bounds: Floats
    wrong: float
    cut_off: float
    trials: int

    @property
    def log_bound(self) -> float:
        return float(np.logaddexp.reduce(self.log_bounds))

    @property
    def is_counted(self) -> bool:
        return self.wrong >= LEAST_COUNTED and not self.cut_off

    def change_of_measure(self) -> tuple[float | None, float, float]:
        """The log of the chance if it is reliable, its standard error, and the effective sample
        size. π[m|θ] = E_m[1{declare m}·exp(−S[m, θ])], so it is measured in the runs under m."""
        log_weights, trials = self.log_weights, self.trials
        if log_weights is None or np.isnan(log_weights).any():
            return None, math.nan, 0.0
        log_total, log_squares = np.logaddexp.reduce(log_weights, axis=0).tolist()
        effective = math.exp(2 * log_total - log_squares) if log_total > -math.inf else 0.0
        log_mean = min(log_total - math.log(trials), self.log_bound, 0.0)
        # Runs too rare to have been seen may weigh up to a bound, however alike the rest are.
        log_unseen = math.log(UNSEEN / trials) + float(self.log_bounds.max()) - log_mean
        if round(effective) < LEAST_EFFECTIVE_SAMPLES or log_unseen > math.log(MOST_UNSEEN):
            return None, math.nan, effective
        squared_shares = np.exp(2 * (log_weights[:, 0] - log_total)).sum()
        variance = max(trials / effective - squared_shares, 0) / (trials - 1)
        return log_mean, math.sqrt(variance + math.exp(2 * log_unseen)), effective

    def total_error(self, truth: str | None) -> TotalError:
        """By the change of measure where that applies and is reliable, and else by counting."""
        log_weights, _, wrong, cut_off, trials = self
        log_bound, (log_mean, error, _) = min(self.log_bound, 0.0), self.change_of_measure()
        if log_mean is not None and not cut_off:
            lower, upper = log_mean - Z_95 * error, log_mean + Z_95 * error
        else:
            most = counted_interval(wrong + cut_off, trials)[2]
            with np.errstate(divide="ignore"):
                lower, log_mean, upper = np.log(
                    [*counted_interval(wrong, trials)[:2], most]
                ).tolist()
        if log_weights is not None:  # Only then does the bound hold for these runs.
            lower, upper = min(lower, log_bound), min(upper, log_bound)
        is_too_few = log_weights is not None and math.isnan(error) and wrong < LEAST_COUNTED
        return TotalError(
            truth=truth,
            log_bound=log_bound,
            log_measured=None if (cut_off or is_too_few) and upper > -math.inf else log_mean,
            log_interval=(lower, upper),
            observed=round(wrong),
        )


def counted_interval(
    wrong: float, trials: int, tail: float = 1 - UPPER_QUANTILE
) -> tuple[float, float, float]:
    """The share, between Clopper and Pearson's limits."""
    lower = betaincinv(wrong, trials - wrong + 1, tail) if wrong > 0 else 0.0
    upper = betaincinv(wrong + 1, trials - wrong, 1 - tail) if wrong < trials else 1.0
    return float(lower), wrong / trials, float(upper)
