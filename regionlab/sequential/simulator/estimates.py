"""From batches of runs to estimates that carry their errors. Intervals are at 95%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.simulator.batches import Batch
from regionlab.support.files import finite_or_none

UPPER_QUANTILE = 0.975
# With fewer effective samples, a few lucky runs decide an estimate and its error alike.
LEAST_EFFECTIVE_SAMPLES = 100
# What none of N runs shows may still happen 3 times in N: two standard errors of 1.5.
UNSEEN = 1.5
# The relative error from that cause past which there is no estimate.
MOST_UNSEEN = 0.2
JACKKNIFE_GROUPS = 32
# Where the change of measure gives no estimate, a plain count of at least this many errors does.
LEAST_COUNTED = 10


@dataclass(frozen=True)
class MeanEstimate:
    """A mean over runs with its interval, and the 95th percentile of single runs."""

    mean: float
    standard_error: float
    interval: tuple[float, float]
    percentile_95: float

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"interval": list(self.interval)}


@dataclass(frozen=True, eq=False, kw_only=True)
class TruthRuns:
    """What the runs under one true hypothesis did. Arrays are by hypothesis unless said otherwise.

    Attributes:
        declared: How many runs declared each.
        undecided: How many runs ended because the readings that were left could not decide.
        capped: How many runs were cut off. With any, `time` and `spending` are too low.
        time: The stopping time, in slots.
        spending: By budget, the left side of constraint (3).
        rates: By budget, mean spending over mean time, and the half-width of its interval.
        selections: By source, the mean count in a run.
        information: Σ E[N]·D(P_truth ‖ P_θ), from the counts realized.
        log_weights: See `Batch`.
    """

    truth: str
    trials: int
    undecided: int
    capped: int
    declared: Ints
    time: MeanEstimate
    spending: dict[str, MeanEstimate]
    rates: dict[str, tuple[float, float]]
    selections: Floats
    information: Floats
    log_weights: Floats


@dataclass(frozen=True, kw_only=True)
class ErrorEstimate:
    """The probability of declaring one hypothesis when another is true, and its exponent.

    Attributes:
        threshold: The probability is at most exp(−threshold), whatever the runs showed.
        log_probability, relative_error: Its natural log, and the standard error of that. Both are
            None where the estimate is unreliable.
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
        width = float(ndtri(UPPER_QUANTILE)) * self.relative_error
        return self.log_probability - width, self.log_probability + width

    @property
    def guaranteed_exponent(self) -> float:
        return max(self.threshold, 0) / self.horizon

    @property
    def exponent(self) -> float | None:
        return None if self.log_probability is None else (0 - self.log_probability) / self.horizon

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
        return {
            "declared": self.declared,
            "truth": self.truth,
            "target_exponent": finite_or_none(self.target_exponent),
            "guaranteed_exponent": finite_or_none(self.guaranteed_exponent),
            "log_probability": self.log_probability,
            "relative_error": self.relative_error,
            "log_interval": self.log_interval and list(self.log_interval),
            "exponent": self.exponent,
            "share": self.share,
            "guaranteed_share": self.guaranteed_share,
            "threshold": finite_or_none(self.threshold),
            "impossible": self.threshold == math.inf,
            "effective_samples": self.effective_samples,
            "observed": self.observed,
            "information": finite_or_none(self.information),
        }


@dataclass(frozen=True, kw_only=True)
class TotalError:
    """The probability of any wrong decision, under one truth or on average.

    Attributes:
        truth: The true hypothesis, or None for the average under the prior.
        log_bound: The natural log of what the thresholds prove.
        log_measured, log_interval: The estimate and its 95% interval, as natural logs. The
            estimate is None where the runs show too little.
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

    def to_json(self) -> dict[str, Any]:
        return {
            "truth": self.truth,
            "bound": self.bound,
            "measured": self.measured,
            "interval": np.exp(self.log_interval).tolist(),
            "log_bound": finite_or_none(self.log_bound),
            "log_measured": self.log_measured and finite_or_none(self.log_measured),
            "observed": self.observed,
        }


def summarize(model: Model, parts: Sequence[Group], truth: int, batches: list[Batch]) -> TruthRuns:
    times = np.concatenate([batch.times for batch in batches])
    trials, declared = len(times), np.sum([batch.declared for batch in batches], axis=0)
    counts = np.sum([batch.counts for batch in batches], axis=0) / trials
    information = np.zeros(len(declared))
    for part, count in zip(parts, counts, strict=True):
        if count:
            kinds = part.law.variants
            information += count * part.law.variant_divergences[kinds[truth], kinds]
    time_error = times.std(ddof=1) / math.sqrt(trials)
    undecided = sum(batch.undecided for batch in batches)
    spent, rates = _spending(model, batches)
    return TruthRuns(
        truth=model.hypotheses[truth],
        trials=trials,
        undecided=undecided,
        capped=trials - undecided - int(declared.sum()),
        declared=declared,
        time=_estimate(times.mean(), time_error, trials, times),
        spending=spent,
        rates=rates,
        selections=np.sum([batch.used for batch in batches], axis=0) / trials,
        information=information,
        log_weights=np.logaddexp.reduce([batch.log_weights for batch in batches], axis=0),
    )


def _estimate(mean: float, error: float, samples: int, runs: np.ndarray) -> MeanEstimate:
    width = stdtrit(samples - 1, UPPER_QUANTILE) * error
    percentile = np.quantile(runs, 0.95, method="higher")
    interval = float(mean - width), float(mean + width)
    return MeanEstimate(float(mean), float(error), interval, float(percentile))


def _spending(
    model: Model, batches: list[Batch]
) -> tuple[dict[str, MeanEstimate], dict[str, tuple[float, float]]]:
    """A budget bounds a norm of the mean counts, which is no mean of runs: hence the jackknife."""
    count = min(JACKKNIFE_GROUPS, len(batches))
    groups = [batches[first::count] for first in range(count)]
    used = np.array([sum(batch.used for batch in group) for group in groups])

    def per(sizes: list[int]) -> tuple[Floats, Floats]:
        others = (used.sum(axis=0) - used) / (sum(sizes) - np.array(sizes))[:, None]
        errors = np.sqrt((count - 1) * np.var([*map(model.spending, others)], axis=0))
        return model.spending(used.sum(axis=0) / sum(sizes)), errors

    means, errors = per([sum(len(batch.times) for batch in group) for group in groups])
    rates, rate_errors = per([sum(int(batch.times.sum()) for batch in group) for group in groups])
    widths = stdtrit(count - 1, UPPER_QUANTILE) * rate_errors
    runs, names = np.vstack([batch.spending for batch in batches]), list(model.budgets)
    return (
        {name: _estimate(means[i], errors[i], count, runs[:, i]) for i, name in enumerate(names)},
        {name: (float(rates[i]), float(widths[i])) for i, name in enumerate(names)},
    )


def average(estimates: Sequence[MeanEstimate], weights: Floats | None) -> MeanEstimate:
    """Of independent estimates. Its percentile is the largest of theirs."""
    shares = np.full(len(estimates), 1 / len(estimates)) if weights is None else weights
    mean = float(shares @ [each.mean for each in estimates])
    error = math.hypot(*shares * [each.standard_error for each in estimates])
    width = math.hypot(*shares * [each.interval[1] - each.mean for each in estimates])
    percentile = max(each.percentile_95 for each in estimates)
    return MeanEstimate(mean, error, (mean - width, mean + width), percentile)


def log_sum(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs))


def pair_weights(truths: Sequence[TruthRuns]) -> Floats:
    """[declared, truth]: the row of that error for `change_of_measure`."""
    return np.array([runs.log_weights[:, :-1].T for runs in truths])


def average_weights(truths: Sequence[TruthRuns], prior: Floats) -> Floats:
    """The rows whose sum is the average error: by declared hypothesis, its share of it."""
    return np.array([runs.log_weights[:, -1] for runs in truths]) + np.log(prior)[:, None] * [1, 2]


def change_of_measure(
    log_weights: Floats, trials: int, log_bounds: Floats
) -> tuple[float | None, float | None, float]:
    """The log of a sum of errors, its standard error, and the effective sample size.

    One error is π[m|θ] = E_m[1{declare m}·exp(−S[m, θ])], so it is measured in the runs under m.
    `log_weights` has a row (ln Σw, ln Σw²) for each error, all from different runs, and
    `log_bounds` the most that each w can be.
    """
    log_total, log_squares = np.logaddexp.reduce(log_weights, axis=0).tolist()
    effective = math.exp(2 * log_total - log_squares) if log_total > -math.inf else 0.0
    if round(effective) < LEAST_EFFECTIVE_SAMPLES:
        return None, None, effective
    log_mean = min(log_total - math.log(trials), log_sum(log_bounds), 0.0)
    # Runs too rare to have been seen may weigh up to a bound, however alike the rest are.
    log_unseen = math.log(UNSEEN / trials) + log_bounds.max() - log_mean
    if log_unseen > math.log(MOST_UNSEEN):
        return None, None, effective
    squared_shares = np.exp(2 * (log_weights[:, 0] - log_total)).sum()
    variance = max(trials / effective - squared_shares, 0) / (trials - 1)
    return log_mean, math.sqrt(variance + math.exp(2 * log_unseen)), effective


def total_error(
    truth: str | None, log_weights: Floats | None, log_bounds: Floats, wrong: float, trials: int
) -> TotalError:
    """By the change of measure where that applies and is reliable, and otherwise by counting.

    Without `log_weights` the runs were under other laws, so the bound says nothing of them.
    """
    log_mean = error = None
    log_bound = log_sum(log_bounds)
    if log_weights is not None:
        log_mean, error, _ = change_of_measure(log_weights, trials, log_bounds)
    if log_mean is not None and error is not None:
        width = float(ndtri(UPPER_QUANTILE)) * error
        interval = log_mean - width, min(log_mean + width, log_bound, 0.0)
    else:
        with np.errstate(divide="ignore"):
            lower, counted, upper = np.log([*counted_interval(wrong, trials)]).tolist()
        log_mean, interval = counted, (lower, upper)
        if log_weights is not None and wrong < LEAST_COUNTED and log_bound > -math.inf:
            log_mean = None
        if log_weights is not None:
            interval = min(lower, log_bound), min(upper, log_bound)
    return TotalError(
        truth=truth,
        log_bound=min(log_bound, 0.0),
        log_measured=log_mean,
        log_interval=interval,
        observed=round(wrong),
    )


def counted_interval(
    wrong: float, trials: int, tail: float = 1 - UPPER_QUANTILE
) -> tuple[float, float, float]:
    """The share, between Clopper and Pearson's limits."""
    lower = betaincinv(wrong, trials - wrong + 1, tail) if wrong > 0 else 0.0
    upper = betaincinv(wrong + 1, trials - wrong, 1 - tail) if wrong < trials else 1.0
    return float(lower), wrong / trials, float(upper)
