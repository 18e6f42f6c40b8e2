"""The encoded table, and the model that any weighting of its rows gives: laws and availability."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse, special

from regionlab.fitting.estimators import FOLDS, Blocks, Laws, Source, round_distribution
from regionlab.fitting.selection import ChosenSources
from regionlab.fitting.units import Units
from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.support.text import short_list

# Each fold and each replicate solves a program for each class, over all its rivals.
MANY_CLASSES, FOLDS_OF_MANY_CLASSES = 32, 3
MOST_LISTED_SETS = 64
# A model with groups is expanded, once for each replicate. This keeps that quick.
MOST_COORDINATES = 10_000
DEPENDENCE_LEVEL, NOTICEABLE_SPREAD = 1e-3, 0.1


class Sample:
    def __init__(
        self, chosen: ChosenSources, units: Units, smoothing: float, seed: int, **options: Any
    ) -> None:
        """`options` are the `max_sources` and `budgets` of every model."""
        self.data = data = chosen.data
        self.hypotheses, self.truths, self._options = data.hypotheses, data.truths, options
        self.units, self.unit_counts = units, units.counts(data.cases.truths)
        parts = chosen.parts()
        # In the order of `Model.sources`.
        self.sources = [source for members in parts for source in members]
        dealing, self._resampling = np.random.SeedSequence(seed).spawn(2)
        rng = np.random.default_rng(dealing)
        most = FOLDS_OF_MANY_CLASSES if len(self.hypotheses) > MANY_CLASSES else FOLDS
        # A class of one unit cannot be held out. Its cases can, though they then deliver nothing.
        dealt = units if self.unit_counts.min() > 1 else Units(np.arange(len(units.of_case)))
        blocks = Blocks.deal(data.cases, dealt, rng, most)
        self.fold_count = len(np.unique(blocks.folds))
        self.shuffled = rng.permutation(len(self.truths))
        has_groups = bool(chosen.wishes.groups)
        self.presence = Presence(self.sources, blocks, options["max_sources"], has_groups)
        self._laws = Laws(parts, blocks, smoothing, chosen.rare_raters)
        self._everything = np.ones(len(blocks.truths))

    def model(self, **description: Any) -> Model:
        """From all rows, rounded to be read."""
        laws = self._laws.at(self._everything, rounded=True)
        presence = self.presence.arguments(self._everything, rounded=True)
        readings = None if self.data.table.recipe.has_runs else 1
        return self._model(laws, **presence, readings=readings, **description)

    def law_of_all_raters(self) -> dict[str, Any]:
        """For `estimate`."""
        pmf = round_distribution(self._laws.of_all_raters(self._everything))
        return {"outcomes": self.sources[0].outcomes, "pmf": pmf}

    def less_smoothed(self) -> Model:
        """Shows how much smoothing has lowered an exponent."""
        laws = self._laws.at(self._everything, 1 / 4)
        return self._model(laws, **self.presence.arguments(self._everything))

    def folds(self) -> Iterator[tuple[Model, Ints]]:
        """A model fitted without some units, and their rows, in random order.

        Availability uses no label and is kept, so that the policy knows every held-out set.
        """
        for model, is_held_out in self._laws.without_folds(self.model()):
            yield model, self.shuffled[is_held_out[self.shuffled]]

    def replicates(self, count: int) -> Iterator[Model]:
        """Models of the bootstrap. Every call gives the same."""
        rng = np.random.default_rng(self._resampling)
        for done in range(count):
            report_progress(f"Bootstrap replicate {done + 1} of {count}")
            weights = self._laws.blocks.resampled(rng)
            laws = self._laws.at(weights, rng=rng)
            yield self._model(laws, **self.presence.arguments(weights))

    def _model(self, laws: Mapping[Any, Any], **arguments: Any) -> Model:
        return Model(self.hypotheses, laws, **self._options, **arguments)


class Presence:
    """The sets that were observed if they are few, and else each source's own chance.

    With groups, independent chances would expand into every set. So the commonest sets are
    listed, and any other row counts as the largest of them that it contains.
    """

    def __init__(
        self, sources: Sequence[Source], blocks: Blocks, at_once: int, has_groups: bool
    ) -> None:
        self.names = tuple(source.name for source in sources)
        self.up = np.array([source.is_up for source in sources]).T
        sets, set_of_row, counts = distinct_sets(self.up)
        self.observed_set_count = len(sets)
        # The share of the filled cells that the listed sets leave out.
        self.share_ignored = 0.0
        self.sets: Bools | None = None
        self._block_sizes = np.bincount(blocks.of_row)
        by_source = [np.bincount(blocks.of_row, up, len(blocks.truths)) for up in self.up.T]
        self._tally = sparse.csr_array(np.array(by_source))
        self.class_dependent = self._class_dependent(blocks)
        if has_groups:
            sets, set_of_row = _fewer_sets(sets, set_of_row, counts, at_once)
            self.share_ignored = 1 - sets.sum(axis=1)[set_of_row].sum() / self.up.sum()
            self.up = sets[set_of_row]
        # Where at most one source is ever down, its chance states the same law more briefly.
        if has_groups or (len(sets) <= MOST_LISTED_SETS and (~sets.all(axis=0)).sum() > 1):
            self.sets = sets
            self._tally = blocks.tally(np.arange(len(set_of_row)), set_of_row, len(sets))

    def arguments(self, weights: Floats, *, rounded: bool = False) -> dict[str, Any]:
        """For `Model`."""
        chances = self._tally @ weights / (self._block_sizes @ weights)
        if self.sets is None:
            if rounded:
                chances = round_distribution(np.column_stack([chances, 1 - chances]))[:, 0]
            return {"available": dict(zip(self.names, chances, strict=True))}
        names = np.array(self.names, dtype=object)
        chances = round_distribution(chances) if rounded else chances
        sets = (tuple(names[row]) for row in self.sets)
        return {"availability": list(zip(sets, chances, strict=True))}

    def doubts(self) -> Iterator[str]:
        if self.share_ignored:
            yield (
                f"Availability lists the commonest of {self.observed_set_count:,} observed sets, "
                f"to keep a model with groups small. It counts {self.share_ignored:.1%} of the "
                "readings as unavailable, which understates the exponents."
            )
        elif self.sets is None and self.observed_set_count > 2:
            yield (
                f"{self.observed_set_count:,} different sets of sources were observed, so each "
                "source is taken to be available independently. Held-out rows keep their own sets."
            )
        if names := self.class_dependent:
            yield (
                f"The share of empty cells clearly depends on the class for {short_list(names)}. "
                "The model assumes that it does not; the held-out figures make no such assumption."
            )

    def _class_dependent(self, blocks: Blocks) -> tuple[str, ...]:
        """Sources whose chance of being up clearly differs by class, by a chi-squared test."""
        sizes = np.bincount(blocks.truths, self._block_sizes)
        chances = self._tally @ np.eye(len(sizes))[blocks.truths] / sizes
        overall = chances @ sizes / sizes.sum()
        scatter = (chances - overall[:, None]) ** 2 @ sizes
        critical = special.chdtri(len(sizes) - 1, DEPENDENCE_LEVEL / len(self.names))
        clear = scatter > critical * overall * (1 - overall)
        clear &= np.ptp(chances, axis=1) > NOTICEABLE_SPREAD
        return tuple(self.names[k] for k in np.flatnonzero(clear))


def distinct_sets(up: Bools) -> tuple[Bools, np.ndarray, np.ndarray]:
    """The distinct rows, commonest first; each row's position among them; and their counts."""
    packed = np.ascontiguousarray(np.packbits(~up, axis=1))
    if packed.shape[1] <= 8:  # Whole numbers sort in the same order as bytes, and far sooner.
        keys = np.pad(packed, ((0, 0), (0, 8 - packed.shape[1]))).view(">u8").ravel().astype("u8")
    else:
        keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, inverse, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts, kind="stable")
    return up[first[order]], np.argsort(order)[inverse], counts[order]


def _fewer_sets(
    sets: Bools, set_of_row: np.ndarray, counts: np.ndarray, max_sources: int
) -> tuple[Bools, np.ndarray]:
    def coordinates(size: int) -> int:
        return sum(math.comb(size, k) for k in range(1, max_sources + 1))

    # Every row contains the sources that are never down, so that set is the last resort.
    kept, room = [sets.all(axis=0)], MOST_COORDINATES
    for row in sets[:MOST_LISTED_SETS]:
        needed = coordinates(int(row.sum()))
        if len(kept) == 1 and needed > room:
            raise TooLargeError(
                f"with groups, {max_sources} of {row.sum()} sources at once make {needed:,} "
                f"selections, past the limit of {room:,}. Choose fewer with {option('columns')}, "
                f"or lower {option('max_sources')}."
            )
        if needed <= room:
            kept.append(row)
            room -= needed
    by_size = np.array(sorted(kept, key=np.count_nonzero))
    within = np.zeros(len(sets), dtype=np.int64)
    for position, row in enumerate(by_size):
        within[sets[:, row].all(axis=1)] = position
    used, numbering = np.unique(within, return_inverse=True)
    order = np.argsort(-np.bincount(numbering, counts), kind="stable")
    return by_size[used[order]], np.argsort(order)[numbering][set_of_row]
