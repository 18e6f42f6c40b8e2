"""Smoothed laws from sums over rows.

Whole cases are dealt into blocks of one class each. An estimator keeps its sums block by block, so
that a fold or a bootstrap replicate is just a weight for each block.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from regionlab.fitting.observations import Cases
from regionlab.model.families.categorical import Categorical
from regionlab.model.families.gaussian import Gaussian
from regionlab.model.families.joint_categorical import JointCategorical
from regionlab.model.families.joint_gaussian import JointGaussian
from regionlab.model.law import Law
from regionlab.model.values import Bools, Floats, Ints

FOLDS = 10
# Cases of a larger class share blocks. Resampling this many still gives the spread of single ones.
BLOCKS_PER_CLASS = 1000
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

    @property
    def values(self) -> Floats:
        """The readings as floats, with NaN for an empty cell."""
        return np.where(self.is_up, self.readings, np.nan)


@dataclass(frozen=True, eq=False)
class Blocks:
    of_row: Ints
    # The hypothesis of each block. It never decreases.
    truths: Ints

    @staticmethod
    def at_random(cases: Cases, rng: np.random.Generator) -> "Blocks":
        sizes = np.minimum(np.bincount(cases.truths), BLOCKS_PER_CLASS)
        of_case = np.empty_like(cases.truths)
        for truth, (size, end) in enumerate(zip(sizes, sizes.cumsum(), strict=True)):
            own = np.flatnonzero(cases.truths == truth)
            of_case[own] = end - size + rng.permutation(len(own)) % size
        return Blocks(of_case[cases.of_row], np.repeat(np.arange(len(sizes)), sizes))

    def folds(self, most: int = FOLDS) -> Ints:
        """By block. Every fold has a block of each class.

        Otherwise the held-out class alone would shrink, and smoothing would then favour it.
        """
        return np.arange(len(self.truths)) % min(most, np.bincount(self.truths).min())

    def tally(self, rows: Ints, cells: Ints, cell_count: int) -> sparse.csr_array:
        """[cell, block]: how many of these rows fall there."""
        shape = (cell_count, len(self.truths))
        return sparse.csr_array((np.ones(len(rows)), (cells, self.of_row[rows])), shape=shape)


class Estimator(ABC):
    """The law of a lone source or a group, from the rows in which all its members are up."""

    def __init__(self, members: Sequence[Source]) -> None:
        self.names = tuple(member.name for member in members)

    @abstractmethod
    def law(self, weights: Floats, smoothing: float, *, rounded: bool = False) -> Law:
        """`weights` has one entry per block."""

    def replicate(self, weights: Floats, smoothing: float, rng: np.random.Generator) -> Law:
        """The law of a bootstrap replicate."""
        return self.law(weights, smoothing)


def complete_rows(members: Sequence[Source]) -> Ints:
    return np.flatnonzero(np.logical_and.reduce([member.is_up for member in members]))


def estimator_for(members: Sequence[Source], blocks: Blocks) -> Estimator:
    kind = MomentEstimator if members[0].outcomes is None else CountEstimator
    return kind(members, blocks)


class CountEstimator(Estimator):
    """Adds `smoothing` to every count."""

    def __init__(self, members: Sequence[Source], blocks: Blocks) -> None:
        super().__init__(members)
        self._outcomes = [member.outcomes or () for member in members]
        self._shape = (blocks.truths[-1] + 1, *map(len, self._outcomes))
        rows = complete_rows(members)
        places = (blocks.truths[blocks.of_row[rows]], *(m.readings[rows] for m in members))
        cells = np.ravel_multi_index(places, self._shape)
        self._counts = blocks.tally(rows, cells, math.prod(self._shape))

    def replicate(self, weights: Floats, smoothing: float, rng: np.random.Generator) -> Law:
        """What is added varies too, or an outcome that no row has would seem exactly known."""
        factors = rng.lognormal(0, SMOOTHING_SPREAD, math.prod(self._shape))
        return self.law(weights, smoothing * factors)

    def law(self, weights: Floats, smoothing: float | Floats, *, rounded: bool = False) -> Law:
        counts = (self._counts @ weights + smoothing).reshape(self._shape[0], -1)
        pmf = counts / counts.sum(axis=1, keepdims=True)
        if rounded:
            pmf = np.array([round_distribution(row) for row in pmf])
        if len(self.names) == 1:
            return Categorical(pmf, self._outcomes[0])
        return JointCategorical(pmf.reshape(self._shape), self._outcomes)


class MomentEstimator(Estimator):
    """Pulls each class's log variances toward their mean over the classes, and correlations
    toward 0, as 2 × `smoothing` more rows would."""

    def __init__(self, members: Sequence[Source], blocks: Blocks) -> None:
        super().__init__(members)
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


def round_distribution(chances: Floats) -> Floats:
    """To four decimals, or three digits of the smallest chance, and still summing to 1."""
    places = max(4, 2 - math.floor(math.log10(chances[chances > 0].min())))
    result: Floats = _round(chances, places)
    result[chances.argmax()] += 1 - result.sum()
    return np.asarray(_round(result, places))
