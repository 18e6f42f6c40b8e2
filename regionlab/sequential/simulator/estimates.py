"""From batches of runs to estimates that carry their errors. Intervals are at 95%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints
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


@dataclass(frozen=True, eq=False)
class Batch:
    """Some runs under one truth.

    Attributes:
        times, spending: By run, and by run and budget.
        declared: How often each hypothesis was.
        undecided: How many runs ended undecided. The rest were cut off.
        used: The readings of each source, over all runs.
        counts, information: Over all runs, the readings of each part that is drawn afresh, and by
            rival the log-likelihood ratio that the others gave.
        log_weights: By rival state, ln Σw and ln Σw² over the runs that declare the truth. Here w
            is the true state's share, times the rival's likelihood over the mean of the truth's.
            A last column has the same for the posterior odds against the truth.
        ladder: See `kernel.Runs`.
        rungs: By clock, how many every run has passed.
    """

    times: Ints
    spending: Floats
    declared: Ints
    undecided: int
    counts: Floats
    used: Floats
    information: Floats
    log_weights: Floats
    ladder: Floats
    rungs: Ints


@dataclass(frozen=True)
class MeanEstimate:
    """A mean over runs with its interval, and the 95th percentile of single runs.

    If some runs were cut off, the true figures are larger, and the interval has no upper end.
    """

    mean: float
    standard_error: float
    interval: tuple[float, float]
    percentile_95: float

    @property
    def is_lower_bound(self) -> bool:
        return self.interval[1] == math.inf

    @property
    def half_width(self) -> float:
        return self.mean - self.interval[0]

    def to_json(self) -> dict[str, Any]:
        interval = [*map(finite_or_none, self.interval)]
        return vars(self) | {"interval": interval, "is_lower_bound": self.is_lower_bound}


@dataclass(frozen=True, eq=False, kw_only=True)
class TruthRuns:
    """What the runs under one true state did.

    Attributes:
        declared: How many runs declared each hypothesis.
        undecided: How many runs ended because nothing that they could still read would decide.
        capped: How many runs were cut off. With any, `time` and `spending` are too low.
        time: The stopping time, in slots.
        spending: By budget, the left side of constraint (3).
        rates: By budget, mean spending over mean time, and the half-width of its interval.
        selections: By source, the mean count in a run.
        information: By state θ, Σ E[N]·D(P_truth ‖ P_θ), from the counts realized.
        log_weights: See `Batch`. They are NaN if some runs were cut off.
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
        width = float(ndtri(UPPER_QUANTILE)) * self.relative_error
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
    information = np.sum([batch.information for batch in batches], axis=0) / trials
    for part, count in zip(parts, counts, strict=True):
        if count:
            kinds = part.law.variants
            information += count * part.law.variant_divergences[kinds[truth], kinds]
    undecided = sum(batch.undecided for batch in batches)
    capped = trials - undecided - int(declared.sum())
    log_weights = np.logaddexp.reduce([batch.log_weights for batch in batches], axis=0)
    spent, rates = _spending(model, batches, capped)
    return TruthRuns(
        truth=model.states[truth],
        trials=trials,
        undecided=undecided,
        capped=capped,
        declared=declared,
        time=_estimate(times.mean(), times.std(ddof=1) / math.sqrt(trials), times, 1, capped),
        spending=spent,
        rates=rates,
        selections=np.sum([batch.used for batch in batches], axis=0) / trials,
        information=information,
        log_weights=log_weights * np.nan if capped else log_weights,
    )


def worst_of(truth: str, position: int, states: Sequence[TruthRuns]) -> TruthRuns:
    """The runs of one hypothesis's states as one, with each figure from its worst state."""
    slowest = max(states, key=lambda runs: runs.time.mean)
    return replace(
        slowest,
        truth=truth,
        undecided=max(runs.undecided for runs in states),
        capped=max(runs.capped for runs in states),
        declared=max((runs.declared for runs in states), key=lambda n: n.sum() - n[position]),
        spending={
            name: max((runs.spending[name] for runs in states), key=lambda spent: spent.mean)
            for name in slowest.spending
        },
        rates={name: max(runs.rates[name] for runs in states) for name in slowest.rates},
    )


def _estimate(
    mean: float, error: float, runs: np.ndarray, unit: float, capped: int, t: float | None = None
) -> MeanEstimate:
    """Student's interval, widened by Johnson's term for skewed runs, and for runs that differ by
    one `unit` but are too rare to have been seen."""
    t, spread = t or stdtrit(len(runs) - 1, UPPER_QUANTILE), runs.std()
    skew = abs(np.mean(((runs - runs.mean()) / spread) ** 3)) if spread else 0.0
    seen = (t + skew * (2 * t**2 + 1) / (6 * math.sqrt(len(runs)))) * error
    width = math.hypot(seen, 2 * UNSEEN * unit / len(runs))
    interval = float(mean - width), math.inf if capped else float(mean + width)
    percentile = np.quantile(runs, 0.95, method="higher")
    return MeanEstimate(float(mean), float(error), interval, float(percentile))


def _spending(
    model: Model, batches: list[Batch], capped: int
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
    # A high norm is near the largest of its sources' means, each of which may be off.
    means_compared = np.where(model.norms > 2, np.count_nonzero(model.costs, axis=1), 1).clip(1)
    t = stdtrit(count - 1, 1 - (1 - UPPER_QUANTILE) / means_compared)
    runs, units = np.vstack([batch.spending for batch in batches]), model.costs.max(axis=1)
    rows = list(enumerate(model.budgets))
    return (
        {
            name: _estimate(means[i], errors[i], runs[:, i], units[i], capped, t[i])
            for i, name in rows
        },
        {name: (float(rates[i]), float(t[i] * rate_errors[i])) for i, name in rows},
    )


def average(estimates: Sequence[MeanEstimate], shares: Floats) -> MeanEstimate:
    """Of independent estimates. Its percentile is the largest of theirs."""
    mean = float(shares @ [each.mean for each in estimates])
    error = math.hypot(*shares * [each.standard_error for each in estimates])
    width = math.hypot(*shares * [each.half_width for each in estimates])
    percentile = max(each.percentile_95 for each in estimates)
    upper = math.inf if any(each.is_lower_bound for each in estimates) else mean + width
    return MeanEstimate(mean, error, (mean - width, upper), percentile)


def log_sum(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs))


class Sample(NamedTuple):
    """What the runs show of one error, or of a sum of errors.

    Attributes:
        log_weights, log_bounds: For `change_of_measure`. There are no weights if the scores are
            not the true log-likelihoods, and the bounds then say nothing of the runs.
        wrong, cut_off: How many of the `trials` made the error, and how many still might have.
    """

    log_weights: Floats | None
    log_bounds: Floats
    wrong: float
    cut_off: float
    trials: int


def change_of_measure(
    log_weights: Floats, trials: int, log_bounds: Floats
) -> tuple[float | None, float | None, float]:
    """The log of a sum of errors, its standard error, and the effective sample size.

    One error is π[m|θ] = E_m[1{declare m}·exp(−S[m, θ])], so it is measured in the runs under m.
    `log_weights` has a row (ln Σw, ln Σw²) for each error, all from different runs, and
    `log_bounds` the most that each w can be. A row of NaN is from runs that were cut off.
    """
    if np.isnan(log_weights).any():
        return None, None, 0.0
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


def total_error(truth: str | None, sample: Sample) -> TotalError:
    """By the change of measure where that applies and is reliable, and otherwise by counting."""
    log_weights, log_bounds, wrong, cut_off, trials = sample
    log_mean = error = None
    log_bound = log_sum(log_bounds)
    if log_weights is not None and not cut_off:
        log_mean, error, _ = change_of_measure(log_weights, trials, log_bounds)
    if log_mean is not None and error is not None:
        width = float(ndtri(UPPER_QUANTILE)) * error
        interval = log_mean - width, min(log_mean + width, log_bound, 0.0)
    else:
        shares = *counted_interval(wrong, trials)[:2], counted_interval(wrong + cut_off, trials)[2]
        with np.errstate(divide="ignore"):
            lower, log_mean, upper = np.log(shares).tolist()
        interval = lower, upper
        if log_weights is not None:
            interval = min(lower, log_bound), min(upper, log_bound)
        is_too_few = log_weights is not None and wrong < LEAST_COUNTED
        if (cut_off or is_too_few) and interval[1] > -math.inf:
            log_mean = None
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
