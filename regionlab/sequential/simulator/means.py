"""From batches of runs to mean times and spending, with their 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from regionlab.model.budget import spending
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.simulator.estimates import UNSEEN, UPPER_QUANTILE
from regionlab.support.files import attributes_as_json

JACKKNIFE_GROUPS = 32


class Batch(NamedTuple):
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
        ladder: See `kernel.Tally`.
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
        return attributes_as_json(self, *vars(self), "is_lower_bound")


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


def summarize(test: SequentialTest, truth: int, batches: list[Batch]) -> TruthRuns:
    model, parts = test.model, test.sampler.all_parts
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
        errors = np.sqrt((count - 1) * spending(others, model.costs, model.norms).var(axis=0))
        return model.spending(used.sum(axis=0) / sum(sizes)), errors

    means, errors = per([sum(len(batch.times) for batch in group) for group in groups])
    rates, rate_errors = per([sum(int(batch.times.sum()) for batch in group) for group in groups])
    # A high norm is near the largest of its sources' means, each of which may be off.
    means_compared = np.where(model.norms > 2, np.count_nonzero(model.costs, axis=1), 1).clip(1)
    t = stdtrit(count - 1, 1 - (1 - UPPER_QUANTILE) / means_compared)
    runs, units = np.vstack([batch.spending for batch in batches]), model.costs.max(axis=1)
    spent, per_slot = {}, {}
    for i, name in enumerate(model.budgets):
        spent[name] = _estimate(means[i], errors[i], runs[:, i], units[i], capped, t[i])
        per_slot[name] = float(rates[i]), float(t[i] * rate_errors[i])
    return spent, per_slot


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


def average(estimates: Sequence[MeanEstimate], shares: Floats) -> MeanEstimate:
    """Of independent estimates. Its percentile is the largest of theirs."""
    mean = float(shares @ [each.mean for each in estimates])
    error = math.hypot(*shares * [each.standard_error for each in estimates])
    width = math.hypot(*shares * [each.half_width for each in estimates])
    percentile = max(each.percentile_95 for each in estimates)
    upper = math.inf if any(each.is_lower_bound for each in estimates) else mean + width
    return MeanEstimate(mean, error, (mean - width, upper), percentile)
