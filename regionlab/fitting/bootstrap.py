"""Intervals for what the true laws would promise, from replicates of the whole fit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.protocol import Pair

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
    model: Model,
    less_smoothed: Model,
    replicates: Iterable[Model],
    views: Sequence[tuple[Pair, Pair]],
    level: float,
) -> Iterator[Band]:
    """An interval for the support function in each direction bounds the region from both sides."""
    extents = _supports(model, views, [np.eye(2)] * len(views))
    directions = []
    for (first, second), extent in zip(views, extents, strict=True):
        # Exponents of two declared hypotheses do not compete, so their shadow is a rectangle.
        shares = np.linspace(0, 1, BAND_DIRECTIONS if first[0] == second[0] else 2)
        directions.append(np.column_stack([shares, 1 - shares]) / np.where(extent > 0, extent, 1))
    estimates, bolder = (_supports(each, views, directions) for each in (model, less_smoothed))
    resampled = [_supports(replicate, views, directions) for replicate in replicates]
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
