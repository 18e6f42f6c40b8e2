"""From batches of runs to estimates that carry their errors. Intervals are at 95%."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from regionlab.model.values import Floats, Ints
from regionlab.sequential.runs import Batch, Simulator
from regionlab.support.files import finite_or_none

UPPER_QUANTILE = 0.975
# With fewer effective samples, a few lucky runs decide an estimate and its error alike.
LEAST_EFFECTIVE_SAMPLES = 100
# What none of N runs shows may still happen 3 times in N: two standard errors of 1.5.
UNSEEN = 1.5
# The relative error from that cause past which there is no estimate.
MOST_UNSEEN = 0.2
JACKKNIFE_GROUPS = 32


@dataclass(frozen=True)
class Estimate:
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

    capped: runs that were cut off undecided. With any, `time` and `spending` are too low.
    spending: by budget, the left side of constraint (3).
    selections: by source, the mean count in a run.
    information: Σ E[N]·D(P_truth ‖ P_θ), from the counts realized.
    log_weights: see `Batch`.
    """

    truth: str
    trials: int
    capped: int
    declared: Ints
    time: Estimate
    spending: dict[str, Estimate]
    selections: Floats
    information: Floats
    log_weights: Floats


@dataclass(frozen=True, kw_only=True)
class ErrorEstimate:
    """The probability of declaring one hypothesis when another is true, and its exponent.

    threshold: the probability is at most exp(−threshold), whatever the runs showed.
    log_probability, relative_error: its natural log, and the standard error of that. Both are None
        where the estimate is unreliable.
    observed: how often the runs under the truth made this error.
    information: the right side of the converse, d(π[m|m] ‖ π[m|θ]) ≤ information.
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


def summarize(simulator: Simulator, truth: int, batches: list[Batch]) -> TruthRuns:
    model = simulator.test.model
    times = np.concatenate([batch.times for batch in batches])
    trials, declared = len(times), np.sum([batch.declared for batch in batches], axis=0)
    counts = np.sum([batch.counts for batch in batches], axis=0) / trials
    information = np.zeros(len(declared))
    for part, count in zip(simulator.parts, counts, strict=True):
        if count:
            information += count * part.law.divergences[truth]
    time_error = times.std(ddof=1) / math.sqrt(trials)
    return TruthRuns(
        truth=model.hypotheses[truth],
        trials=trials,
        capped=trials - int(declared.sum()),
        declared=declared,
        time=_estimate(times.mean(), time_error, trials, times),
        spending=_spending(simulator, batches),
        selections=counts @ simulator.members,
        information=information,
        log_weights=np.logaddexp.reduce([batch.log_weights for batch in batches], axis=0),
    )


def _estimate(mean: float, error: float, samples: int, runs: np.ndarray) -> Estimate:
    width = stdtrit(samples - 1, UPPER_QUANTILE) * error
    percentile = np.quantile(runs, 0.95, method="higher")
    interval = float(mean - width), float(mean + width)
    return Estimate(float(mean), float(error), interval, float(percentile))


def _spending(simulator: Simulator, batches: list[Batch]) -> dict[str, Estimate]:
    """A budget bounds a norm of the mean counts, which is no mean of runs: hence the jackknife."""
    model, count = simulator.test.model, min(JACKKNIFE_GROUPS, len(batches))
    groups = [batches[first::count] for first in range(count)]
    sizes = np.array([sum(len(batch.times) for batch in group) for group in groups])
    totals = np.array([sum(b.counts for b in group) for group in groups]) @ simulator.members
    total = totals.sum(axis=0)
    without = [*map(model.spending, (total - totals) / (sizes.sum() - sizes)[:, None])]
    errors = np.sqrt((count - 1) * np.var(without, axis=0))
    means, runs = model.spending(total / sizes.sum()), np.vstack([b.spending for b in batches])
    return {
        name: _estimate(means[i], errors[i], count, runs[:, i])
        for i, name in enumerate(model.budgets)
    }


def change_of_measure(
    runs: TruthRuns, rival: int, threshold: float
) -> tuple[float | None, float | None, float]:
    """ln π[m|θ] = ln E_m[1{declare m}·exp(−S[m, θ])], its error and the effective sample size."""
    log_sum, log_squares = runs.log_weights[:, rival].tolist()
    effective = math.exp(2 * log_sum - log_squares) if log_sum > -math.inf else 0.0
    if round(effective) < LEAST_EFFECTIVE_SAMPLES:
        return None, None, effective
    log_mean = min(log_sum - math.log(runs.trials), -threshold, 0.0)
    # Runs too rare to have been seen may weigh up to exp(−threshold), however alike the rest are.
    log_unseen = math.log(UNSEEN / runs.trials) - threshold - log_mean
    if log_unseen > math.log(MOST_UNSEEN):
        return None, None, effective
    variance = max(runs.trials / effective - 1, 0) / (runs.trials - 1)
    return log_mean, math.sqrt(variance + math.exp(2 * log_unseen)), effective
