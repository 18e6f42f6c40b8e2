"""The encoded table, and the model that any weighting of its rows gives."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.decisions import BINNED, GAUSSIAN, bin_edges
from regionlab.fitting.estimators import FOLDS, Blocks, Source, complete_rows, estimator_for
from regionlab.fitting.observations import Observations
from regionlab.fitting.presence import Presence
from regionlab.model.bins import bin_names
from regionlab.model.budget import Budget
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.spelling import option
from regionlab.tables.cells import as_categories

FEWEST_BINS, MOST_BINS = 2, 32
MAX_GROUP_CELLS = 1024
# Each fold and each replicate solves a program for each class, over all its rivals.
MANY_CLASSES, FOLDS_OF_MANY_CLASSES = 32, 3


def encode(name: str, column: pd.Series, kind: str, truths: Ints, *, group_size: int) -> Source:
    """`column` is indexed by row. Members of a group get fewer bins, since their cells multiply."""
    if kind == GAUSSIAN:
        return Source(name, column.reindex(range(len(truths))).to_numpy(), None)
    if kind == BINNED:
        values, own_truths = column.to_numpy(), truths[column.index]
        count = round(1.5 * np.bincount(own_truths).min() ** (1 / (2 + group_size)))
        most = min(MOST_BINS, int((MAX_GROUP_CELLS / 4) ** (1 / group_size)))
        edges = bin_edges(values, own_truths, max(FEWEST_BINS, min(count, most)))
        codes, outcomes = np.searchsorted(edges, values, side="right"), bin_names(edges)
    else:
        categories = as_categories(column).cat
        codes, outcomes = categories.codes.to_numpy(), tuple(categories.categories)
    readings = np.full(len(truths), -1, dtype=np.int16)
    readings[column.index] = codes
    return Source(name, readings, outcomes)


class Sample:
    def __init__(
        self,
        data: Observations,
        sources: Mapping[str, Source],
        groups: Sequence[Sequence[str]],
        *,
        smoothing: float,
        min_count: int,
        max_sources: int,
        budgets: Mapping[str, Budget],
        seed: int,
    ) -> None:
        self.data, self.hypotheses, self.truths = data, data.hypotheses, data.truths
        grouped = [name for group in groups for name in group]
        lone = [[source] for name, source in sources.items() if name not in grouped]
        joint = [[sources[name] for name in group] for group in groups]
        for members in joint:
            with located(f"the group {[member.name for member in members]}"):
                self._check_group(members, min_count)
        # In the order of `Model.sources`.
        self.sources = [source for members in lone + joint for source in members]
        dealing, self._resampling = np.random.SeedSequence(seed).spawn(2)
        rng = np.random.default_rng(dealing)
        self.blocks = Blocks.at_random(data.cases, rng)
        is_many = len(self.hypotheses) > MANY_CLASSES
        self._fold_of_block = self.blocks.folds(FOLDS_OF_MANY_CLASSES if is_many else FOLDS)
        self.fold_count = int(self._fold_of_block.max()) + 1
        self.shuffled = rng.permutation(len(self.truths))
        self.presence = Presence(
            self.sources, self.blocks, max_sources=max_sources, has_groups=bool(groups)
        )
        self._estimators = [estimator_for(m, self.blocks) for m in lone + joint]
        self._smoothing = smoothing
        self._options: dict[str, Any] = {"max_sources": max_sources, "budgets": budgets}
        self._everything = np.ones(len(self.blocks.truths))

    def model(self, **description: Any) -> Model:
        """From all rows, rounded to be read."""
        laws = [e.law(self._everything, self._smoothing, rounded=True) for e in self._estimators]
        presence = self.presence.arguments(self._everything, rounded=True)
        readings = None if self.data.table.recipe.has_runs else 1
        return self._model(laws, **presence, readings=readings, **description)

    def less_smoothed(self) -> Model:
        """Shows how much smoothing has lowered an exponent."""
        return self._smoothed(self._everything, self._smoothing / 4)

    def folds(self) -> Iterator[tuple[Model, Ints]]:
        """A model fitted without some cases, and their rows, in random order.

        Availability uses no label and is kept, so that the policy knows every held-out set.
        """
        fold_of_row = self._fold_of_block[self.blocks.of_row[self.shuffled]]
        for fold in range(self.fold_count):
            kept = (self._fold_of_block != fold).astype(float)
            yield self._smoothed(kept, self._smoothing), self.shuffled[fold_of_row == fold]

    def replicates(self, count: int) -> Iterator[Model]:
        """Whole cases are drawn with replacement within each class. Every call gives the same."""
        rng = np.random.default_rng(self._resampling)
        sizes = np.bincount(self.blocks.truths)
        starts = (sizes.cumsum() - sizes)[self.blocks.truths]
        for _ in range(count):
            drawn = starts + rng.integers(sizes[self.blocks.truths])
            weights = np.bincount(drawn, minlength=len(drawn)).astype(float)
            laws = [e.replicate(weights, self._smoothing, rng) for e in self._estimators]
            yield self._model(laws, **self.presence.arguments(weights))

    def _smoothed(self, weights: Floats, smoothing: float) -> Model:
        laws = [estimator.law(weights, smoothing) for estimator in self._estimators]
        return self._model(laws, **self.presence.arguments(self._everything))

    def _model(self, laws: Sequence[Law], **arguments: Any) -> Model:
        named = {e.names: law for e, law in zip(self._estimators, laws, strict=True)}
        return Model(self.hypotheses, named, **self._options, **arguments)

    def _check_group(self, members: Sequence[Source], min_count: int) -> None:
        rows = complete_rows(members)
        counts = np.bincount(self.truths[rows], minlength=len(self.hypotheses))
        if counts.min() < min_count:
            raise InputError(
                f"its members are seen together in {counts.min()} row(s) under "
                f"{self.hypotheses[counts.argmin()]}, and {min_count} are needed. "
                f"Make it smaller, or lower {option('min_count')}."
            )
        cells = math.prod(len(member.outcomes or " ") for member in members)
        if cells > MAX_GROUP_CELLS:
            raise TooLargeError(
                f"the group {[member.name for member in members]} has {cells:,} combinations of "
                f"outcomes, past the limit of {MAX_GROUP_CELLS:,}. Make it smaller."
            )
