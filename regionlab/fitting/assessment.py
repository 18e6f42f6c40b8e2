"""Each exponent that the fitted model promises, beside the evidence for it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from regionlab.analysis.queries.solve import optimize
from regionlab.fitting import bootstrap
from regionlab.fitting.held_out import Dependence, cross_validate, find_dependence
from regionlab.fitting.sample import Sample
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.optima import max_min_points
from regionlab.support.progress import report_progress


@dataclass(frozen=True)
class ExponentEstimate:
    """One exponent of the max-min point, in nats a slot.

    Attributes:
        declared: The hypothesis that is wrongly declared.
        truth: The true one. None stands for the least exponent over all truths.
        promised: What the fitted model gives.
        interval: For what the true laws would promise. None without replicates.
        drift: The mean log-likelihood ratio per slot on held-out cases of `declared`.
        delivered: The exponent that this statistic attains against held-out cases of `truth`.
        extrapolated: One reading is promised an error rarer than one in the truth's units,
            which those cannot confirm.
    """

    declared: str
    truth: str | None
    promised: float
    interval: tuple[float, float] | None
    drift: float
    delivered: float
    extrapolated: bool


@dataclass(frozen=True)
class Assessment:
    """How far a fitted model's exponents can be trusted.

    Attributes:
        max_min: For each declared hypothesis, its least exponent.
        pairs: The exponent of each (declared, truth).
        dependence: Pairs whose exponent is overstated because sources are dependent.
        level: The confidence of the intervals.
        replicates: How often the bootstrap fitted the model again.
    """

    max_min: tuple[ExponentEstimate, ...]
    pairs: tuple[ExponentEstimate, ...]
    dependence: tuple[Dependence, ...]
    level: float
    replicates: int

    def to_json(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(asdict(self))))  # The round trip makes lists of tuples.


def assess(sample: Sample, model: Model, *, replicates: int, level: float) -> Assessment:
    report_progress("Finding the max-min policy")
    names, point = model.hypotheses, optimize(model)
    held_out = cross_validate(sample)
    dependence = tuple(find_dependence(sample, point.policies, point.exponents))
    busy = np.array([min(policy.usage().sum(), 1) for policy in point.policies])
    checkable = busy[:, None] * np.log(sample.unit_counts)
    tilts = held_out.tilts.copy()
    for found in dependence:
        pair = model.pair_index((found.declared, found.truth))
        # Here too few of the rival's rows reach the tail in which the dependence would show.
        if 2 * point.exponents[pair] > checkable[pair]:
            tilts[pair] = min(tilts[pair], 1 / found.factor)

    promised, drifts = _by_rival(point.exponents), _by_rival(held_out.drifts)
    delivered = _by_rival(tilts * np.maximum(held_out.drifts, 0))
    extrapolated = _by_rival(point.exponents > checkable)
    ends = _intervals(sample, promised, replicates, level) if replicates else None
    estimates = [
        ExponentEstimate(
            declared=declared,
            truth=truth,
            promised=float(promised[m, k]),
            interval=None if ends is None else tuple(ends[m, k].tolist()),
            drift=float(drifts[m, k]),
            delivered=float(delivered[m, k]),
            extrapolated=bool(extrapolated[m, k]),
        )
        for m, declared in enumerate(names)
        for k, truth in enumerate([*names[:m], *names[m + 1 :], None])
    ]
    return Assessment(
        max_min=tuple(estimate for estimate in estimates if estimate.truth is None),
        pairs=tuple(estimate for estimate in estimates if estimate.truth is not None),
        dependence=dependence,
        level=level,
        replicates=replicates,
    )


def _intervals(sample: Sample, promised: Floats, replicates: int, level: float) -> Floats:
    """[declared, each rival and then the least, end]."""

    def promise(model: Model) -> Floats:
        return _by_rival(max_min_points(model))

    points = np.array([*map(promise, sample.replicates(replicates))])
    low, high = bootstrap.interval(promised, promise(sample.less_smoothed()), points, level)
    if len(promised) > 2:
        # Unlike the least exponent, a pair's jumps when the policy does. Reflection then points
        # the wrong way, so its interval takes in the percentiles too.
        bottom, top = bootstrap.percentiles(points, level)
        low[:, :-1], high[:, :-1] = np.minimum(low, bottom)[:, :-1], np.maximum(high, top)[:, :-1]
    return np.stack([low, high], axis=2)


def _by_rival(table: np.ndarray) -> np.ndarray:
    """From [declared, truth] to [declared, each rival and then the least]."""
    by_rival = table[~np.eye(len(table), dtype=bool)].reshape(len(table), -1)
    return np.column_stack([by_rival, by_rival.min(axis=1)])
