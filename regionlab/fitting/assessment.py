"""Each exponent that the fitted model promises, beside the evidence for it: held-out cases, and
intervals and bands for what the true laws would promise, from replicates of the whole fit.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

import numpy as np

from regionlab.analysis.queries.solve import optimize
from regionlab.fitting.held_out import Dependence, cross_validate, find_dependence
from regionlab.fitting.sample import Sample
from regionlab.geometry.polytope import Polytope
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.optima import max_min_points
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.protocol import Pair
from regionlab.support.progress import report_progress

BAND_DIRECTIONS = 33


@dataclass(frozen=True, eq=False)
class Band:
    """In each direction, the true region's shadow on two pairs ends between these two."""

    pairs: tuple[Pair, Pair]
    lower: Polytope
    upper: Polytope


def percentiles(replicates: Floats, level: float) -> Floats:
    tails = [(1 - level) / 2, (1 + level) / 2]
    return np.asarray(np.quantile(replicates, tails, axis=0, method="weibull"))


def interval(
    estimate: Floats, less_smoothed: Floats, replicates: Floats, level: float
) -> tuple[Floats, Floats]:
    """The basic bootstrap interval, widened at each end for the bias that it misses there.

    It is taken on square roots: a divergence is about the square of a distance, whose spread
    hardly depends on its size. Noise and the choice of the best source raise an estimate, and
    raise each replicate again, so percentiles alone would double the bias. Reflected, they
    remove it, except that among tied sources they see only half, since the sample has broken the
    tie. Tied rivals lower an estimate in the same way, and so does smoothing, by about its distance
    from a less smoothed one. A rare outcome that came too often both lowers the estimate and
    shortens the replicates' lower tail, so the upper end takes the longer tail.
    """
    centre, roots = np.sqrt(estimate), np.sqrt(replicates)
    bottom, top = percentiles(roots, level)
    bias = roots.mean(axis=0) - centre
    low = np.maximum(2 * centre - top - np.maximum(bias, 0), 0)
    tail = np.maximum(centre - bottom, top - centre - bias)
    high = np.sqrt(less_smoothed) + tail + np.maximum(-bias, 0)
    return np.minimum(low**2, estimate), np.maximum(high**2, estimate)


def bands(
    sample: Sample, model: Model, views: Sequence[tuple[Pair, Pair]], replicates: int, level: float
) -> Iterator[Band]:
    """An interval for the support function in each direction bounds the region from both sides."""
    extents = _supports(model, views, [np.eye(2)] * len(views))
    directions = []
    for (first, second), extent in zip(views, extents, strict=True):
        # Exponents of two declared hypotheses do not compete, so their shadow is a rectangle.
        shares = np.linspace(0, 1, BAND_DIRECTIONS if first[0] == second[0] else 2)
        directions.append(np.column_stack([shares, 1 - shares]) / np.where(extent > 0, extent, 1))
    models = chain([model, sample.less_smoothed()], sample.replicates(replicates))
    estimates, bolder, *resampled = (_supports(each, views, directions) for each in models)
    for k, view in enumerate(views):
        ends = interval(estimates[k], bolder[k], np.array([each[k] for each in resampled]), level)
        yield Band(view, *(Polytope.from_inequalities(directions[k], end) for end in ends))


def _supports(
    model: Model, views: Sequence[tuple[Pair, Pair]], directions: Sequence[Floats]
) -> list[Floats]:
    make_oracle = oracle_maker(model)
    return [
        (make_oracle(view).maximize(weights).points * weights).sum(axis=1)
        for view, weights in zip(views, directions, strict=True)
    ]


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
    drifts, tilts = cross_validate(sample)
    dependence = tuple(find_dependence(sample, point.policies, point.exponents))
    busy = np.array([min(policy.usage().sum(), 1) for policy in point.policies])
    checkable = busy[:, None] * np.log(sample.unit_counts)
    for found in dependence:
        pair = model.pair_index((found.declared, found.truth))
        # Here too few of the rival's rows reach the tail in which the dependence would show.
        if 2 * point.exponents[pair] > checkable[pair]:
            tilts[pair] = min(tilts[pair], 1 / found.factor)

    delivered = _by_rival(tilts * np.maximum(drifts, 0))
    promised, drifts = _by_rival(point.exponents), _by_rival(drifts)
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
    points = np.array([_by_rival(max_min_points(each)) for each in sample.replicates(replicates)])
    low, high = interval(promised, _by_rival(max_min_points(sample.less_smoothed())), points, level)
    if len(promised) > 2:
        # Unlike the least exponent, a pair's jumps when the policy does. Reflection then points
        # the wrong way, so its interval takes in the percentiles too.
        bottom, top = percentiles(points, level)
        low[:, :-1], high[:, :-1] = np.minimum(low, bottom)[:, :-1], np.maximum(high, top)[:, :-1]
    return np.stack([low, high], axis=2)


def _by_rival(table: np.ndarray) -> np.ndarray:
    """From [declared, truth] to [declared, each rival and then the least]."""
    by_rival = table[~np.eye(len(table), dtype=bool)].reshape(len(table), -1)
    return np.column_stack([by_rival, by_rival.min(axis=1)])
