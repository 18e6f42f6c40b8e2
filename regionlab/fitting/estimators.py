"""Smoothed laws from sums over rows, and the folds and replicates that reweigh those rows.

Rows are dealt into blocks of one class each. An estimator keeps its sums block by block, so that a
fold or a bootstrap replicate is just a weight for each block.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regionlab.fitting.cases import Cases
from regionlab.fitting.units import Units
from regionlab.model.families.categorical import Categorical, JointCategorical
from regionlab.model.families.gaussian import Gaussian, JointGaussian
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints

FOLDS = 10
# The units of a larger class share lots. Drawing this many still gives the spread of single ones.
LOTS_PER_CLASS = 1000
MAX_GROUP_CELLS = 1024
# Under each class, a rare rater starts with this many answers from the law of all raters.
BORROWED_ANSWERS = 8
# Keeps a group with two copies of one column positive definite.
LEAST_SHRINKAGE = 1e-4
# A count of 0 allows a mean of up to 3.7 at 95%. A log-normal factor of this spread reaches as far.
SMOOTHING_SPREAD = 2 / 3


@dataclass(frozen=True, eq=False)
class Source:
    """A reading for each row: the number of an outcome or −1, or else a measurement or NaN."""

    name: str
    readings: np.ndarray
    # None for measurements.
    outcomes: tuple[str, ...] | None

    @property
    def is_up(self) -> Bools:
        return ~np.isnan(self.readings) if self.outcomes is None else self.readings >= 0


@dataclass(frozen=True, eq=False)
class Blocks:
    """Whole units are dealt into lots, which are held out or drawn as one. A block is the rows of
    one class in one lot.

    Attributes:
        of_row: By row, its block.
        truths, lots: By block, its class, which never decreases, and its lot.
        strata: By lot, the rarest class of each of its units. It never decreases.
        folds: By block, its fold.
    """

    of_row: Ints
    truths: Ints
    lots: Ints
    strata: Ints
    folds: Ints

    @staticmethod
    def deal(cases: Cases, units: Units, rng: np.random.Generator, most: int = FOLDS) -> "Blocks":
        """Into at most `most` folds, and so few that each has a unit of every class.

        Otherwise the held-out class alone would shrink, and smoothing would then favour it.
        """
        counts = units.counts(cases.truths)
        fold_count = int(np.clip(counts.min(), 2, most))
        stratum_of_unit = np.empty(units.count, dtype=np.int64)
        for truth in np.argsort(-counts):
            stratum_of_unit[units.of_case[cases.truths == truth]] = truth
        sizes = np.minimum(np.bincount(stratum_of_unit), LOTS_PER_CLASS)
        strata, starts = np.repeat(np.arange(len(sizes)), sizes), sizes.cumsum() - sizes
        lot_of_unit, numbers = np.empty_like(stratum_of_unit), np.arange(len(strata))
        for stratum in np.flatnonzero(sizes):
            own, size = np.flatnonzero(stratum_of_unit == stratum), sizes[stratum]
            in_order = np.arange(len(own)) * size // len(own)
            dealt = in_order if units.block > 1 else rng.permutation(len(own)) % size
            lot_of_unit[own] = starts[stratum] + dealt
        # Neighbouring blocks of a stream are still a little alike, so a fold is one stretch of it.
        stretches = (numbers - starts[strata]) * fold_count // sizes[strata]
        fold_of_lot = stretches if units.block > 1 else numbers % fold_count
        of_case, keys = pd.factorize(
            cases.truths * len(strata) + lot_of_unit[units.of_case], sort=True
        )
        truths, lots = np.divmod(keys, len(strata))
        return Blocks(of_case[cases.of_row], truths, lots, strata, fold_of_lot[lots])

    def resampled(self, rng: np.random.Generator) -> Floats:
        """By block, how often its lot is drawn, with replacement within each stratum."""
        sizes = np.bincount(self.strata)
        drawn = (sizes.cumsum() - sizes)[self.strata] + rng.integers(sizes[self.strata])
        return np.bincount(drawn, minlength=len(drawn))[self.lots].astype(float)

    def tally(self, rows: Ints, cells: Ints, cell_count: int) -> sparse.csr_array:
        """[cell, block]: how many of these rows fall there."""
        shape = (cell_count, len(self.truths))
        return sparse.csr_array((np.ones(len(rows)), (cells, self.of_row[rows])), shape=shape)


class Laws:
    """The laws of some lone sources and groups, under any weights for the blocks.

    If `rare_raters` is not None, the sources are raters with the same outcomes, and those lean on
    the law of them all.
    """

    def __init__(
        self,
        parts: Sequence[Sequence[Source]],
        blocks: Blocks,
        smoothing: float,
        rare_raters: Collection[str] | None,
    ) -> None:
        self.blocks, self.smoothing = blocks, smoothing
        self._estimators: list[Any] = [
            (CountEstimator if members[0].outcomes else MomentEstimator)(members, blocks)
            for members in parts
        ]
        self._rare = {(name,) for name in rare_raters or ()}
        self._all_raters: Any = None
        if rare_raters is not None:
            self._all_raters = sum(estimator.counts for estimator in self._estimators)

    def of_all_raters(self, weights: Floats) -> Floats:
        """[hypothesis, outcome]."""
        classes = self.blocks.truths[-1] + 1
        counts = (self._all_raters @ weights + self.smoothing).reshape(classes, -1)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def at(
        self, weights: Floats, share: float = 1, *, rounded: bool = False, rng: Any = None
    ) -> dict[Any, Law]:
        """By their sources' names, with this share of the smoothing. With `rng`, for a replicate,
        what is added to counts varies too, or an outcome that no row has would seem known."""
        borrowed = BORROWED_ANSWERS * self.of_all_raters(weights).ravel() if self._rare else 0
        laws = {}
        for estimator in self._estimators:
            added = share * (borrowed if estimator.names in self._rare else self.smoothing)
            if rng is not None and isinstance(estimator, CountEstimator):
                added = added * rng.lognormal(0, SMOOTHING_SPREAD, estimator.counts.shape[0])
            laws[estimator.names] = estimator.law(weights, added, rounded=rounded)
        return laws

    def without_folds(self, model: Model) -> Iterator[tuple[Model, Bools]]:
        """For each fold: the model with these laws fitted to the others, and the fold's rows."""
        for fold in np.unique(self.blocks.folds):
            kept = (self.blocks.folds != fold).astype(float)
            is_held_out = kept[self.blocks.of_row] == 0
            # Against fewer rows the same smoothing would weigh more, and the fold would be more
            # cautious than the model that it stands in for.
            laws = self.at(kept, max(1 - is_held_out.mean(), 0.5))
            estimate = dict(model.estimate)
            if self._all_raters is not None and "raters" in estimate:
                estimate["raters"] = estimate["raters"] | {"pmf": self.of_all_raters(kept)}
            sources = model.arguments()["sources"] | laws
            yield model.replace(sources=sources, estimate=estimate), is_held_out


def complete_rows(members: Sequence[Source]) -> Ints:
    return np.flatnonzero(np.logical_and.reduce([member.is_up for member in members]))


class CountEstimator:
    """Adds `smoothing` to every count, over the rows in which all members are up."""

    def __init__(self, members: Sequence[Source], blocks: Blocks) -> None:
        self.names = tuple(member.name for member in members)
        self._outcomes = [member.outcomes or () for member in members]
        self._shape = (blocks.truths[-1] + 1, *map(len, self._outcomes))
        rows = complete_rows(members)
        places = (blocks.truths[blocks.of_row[rows]], *(m.readings[rows] for m in members))
        cells = np.ravel_multi_index(places, self._shape)
        self.counts = blocks.tally(rows, cells, math.prod(self._shape))

    def law(self, weights: Floats, smoothing: float | Floats, *, rounded: bool = False) -> Law:
        counts = (self.counts @ weights + smoothing).reshape(self._shape[0], -1)
        pmf = counts / counts.sum(axis=1, keepdims=True)
        pmf = round_distribution(pmf) if rounded else pmf
        if len(self.names) == 1:
            return Categorical(pmf, self._outcomes[0])
        return JointCategorical(pmf.reshape(self._shape), self._outcomes)


class MomentEstimator:
    """Pulls each class's log variances toward their mean over the classes, and correlations
    toward 0, as 2 × `smoothing` more rows would."""

    def __init__(self, members: Sequence[Source], blocks: Blocks) -> None:
        self.names = tuple(member.name for member in members)
        rows = complete_rows(members)
        block = blocks.of_row[rows]
        truths = blocks.truths[block]
        values = np.array([member.readings[rows] for member in members])
        # What rounding to the readings' own step leaves unknown. No variance goes below it.
        steps = [np.diff(np.unique(m.readings[m.is_up])).min() for m in members]
        self._least_variances = np.maximum(np.square(steps) / 12, 1e-12 * values.var(axis=1))
        # Sums are taken about the class means, so that nothing cancels.
        self._centres = np.array([np.bincount(truths, v) for v in values]) / np.bincount(truths)
        terms = [np.ones(len(rows)), *(values - self._centres[:, truths])]
        self._sums = np.zeros((len(terms), len(terms), len(blocks.truths)))
        for i, j in combinations_with_replacement(range(len(terms)), 2):
            products = np.bincount(block, terms[i] * terms[j], len(blocks.truths))
            self._sums[i, j] = self._sums[j, i] = products
        self._class_starts = np.unique(blocks.truths, return_index=True)[1]

    def law(self, weights: Floats, smoothing: float, *, rounded: bool = False) -> Law:
        mean, sd, correlation = self._moments(weights, smoothing)
        if rounded:
            places = 3 - np.floor(np.log10(sd.min(axis=0))).astype(int)
            mean, sd = _round(mean, places), _round(sd, places)
        if len(self.names) == 1:
            return Gaussian(mean[:, 0], sd[:, 0])
        cov = correlation * (sd[:, :, None] * sd[:, None, :])
        if rounded:
            cov = np.vectorize(lambda entry: float(f"{entry:.7g}"))(cov)
        return JointGaussian(mean, cov)

    def _moments(self, weights: Floats, smoothing: float) -> tuple[Floats, Floats, Floats]:
        sums = np.add.reduceat(self._sums * weights, self._class_starts, axis=2).T
        count = np.maximum(sums[:, 0, :1], 1)
        shift = sums[:, 0, 1:] / count
        scatter = sums[:, 1:, 1:] - count[..., None] * shift[:, :, None] * shift[:, None, :]
        freedom = np.maximum(count - 1, 1)
        cov = scatter / freedom[..., None]
        variances = np.maximum(np.diagonal(cov, axis1=1, axis2=2), self._least_variances)
        correlation = cov / np.sqrt(variances[:, :, None] * variances[:, None, :])
        pull = 2 * smoothing / (freedom + 2 * smoothing)
        correlation *= 1 - np.maximum(pull, LEAST_SHRINKAGE)[..., None]
        correlation[:, *np.diag_indices(len(self.names))] = 1
        logs = np.log(variances)
        sd = np.exp(((1 - pull) * logs + pull * logs.mean(axis=0)) / 2)
        return self._centres.T + shift, sd, correlation


# Python's own rounding gives the float nearest to the decimal; numpy's need not.
_round = np.vectorize(lambda value, places: round(float(value), int(places)))


def round_distribution(chances: Floats, places: int | None = None) -> Floats:
    """Short numbers that still sum to 1 along the last axis, and are 0 only where they were. By
    default they have four decimals, or three digits of their smallest chance."""
    smallest = np.min(chances, axis=-1, keepdims=True, where=chances > 0, initial=1)
    whole = 10.0 ** (places or np.maximum(4, 2 - np.floor(np.log10(smallest))))
    grains = np.maximum(np.round(chances * whole), chances > 0)
    is_largest = np.arange(grains.shape[-1]) == chances.argmax(axis=-1, keepdims=True)
    grains += is_largest * (whole - grains.sum(axis=-1, keepdims=True))
    return np.asarray(grains / whole)
