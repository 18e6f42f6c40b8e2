"""The law of Z, the set of sources that are up in a slot.

A table of sets is a boolean array with one row per set and one column per source.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regionlab.model.values import Bools, Floats, Ints

# Up to this many sets of independent sources, a policy names every source that is up. Past it,
# policies are priority orders where they can be, and leave out what no action can observe.
MAX_LISTED_SETS = 1024
# How many sets' names and probabilities are kept, once worked out.
MAX_REMEMBERED = 4096


def first_up(up: Bools, most: int | Ints) -> Bools:
    """What a priority order selects: the first `most` sources that are up.

    The last axis of `up`, and of the result, runs through the sources in order of priority.
    """
    return up & (up.cumsum(axis=-1) <= most)


@dataclass(frozen=True, eq=False)
class ListedAvailability:
    """Distinct sets, each with a positive probability."""

    sets: Bools
    probabilities: Floats

    @property
    def chances(self) -> Floats:
        """How often each source is up."""
        return np.minimum(self.probabilities @ self.sets, 1)  # A sum may round past 1.

    @property
    def set_count(self) -> int:
        return len(self.sets)

    @cached_property
    def members(self) -> list[tuple[int, ...]]:
        """Each set as the positions of its sources."""
        return [tuple(np.flatnonzero(row).tolist()) for row in self.sets]

    def sets_by_size(self) -> Iterator[tuple[int, int]]:
        sizes, counts = np.unique(self.sets.sum(axis=1), return_counts=True)
        return zip(sizes.tolist(), counts.tolist(), strict=True)

    def probability(self, up: Bools) -> float:
        """The chance that exactly these sources are up."""
        return self._by_set.get(up.tobytes(), 0.0)

    @cached_property
    def _by_set(self) -> dict[bytes, float]:
        return dict(
            zip(map(np.ndarray.tobytes, self.sets), self.probabilities.tolist(), strict=True)
        )

    def listed(self) -> "ListedAvailability":
        return self

    def priority_usage(self, order: Ints, max_sources: int) -> Floats:
        """How often each source is taken by "the first `max_sources` of `order` that are up"."""
        usage = np.zeros(self.sets.shape[1])
        usage[order] = self.probabilities @ first_up(self.sets[:, order], max_sources)
        return usage


@dataclass(frozen=True, eq=False)
class IndependentAvailability:
    """Each source is up with its own chance, whatever the others do."""

    chances: Floats
    _by_set: dict[bytes, float] = field(default_factory=dict, init=False, repr=False)

    @property
    def _uncertain(self) -> Ints:
        return np.flatnonzero((self.chances > 0) & (self.chances < 1))

    @property
    def set_count(self) -> int:
        return int(2 ** len(self._uncertain))

    def sets_by_size(self) -> Iterator[tuple[int, int]]:
        certain, uncertain = int((self.chances == 1).sum()), len(self._uncertain)
        return ((certain + up, math.comb(uncertain, up)) for up in range(uncertain + 1))

    def probability(self, up: Bools) -> float:
        """The chance that exactly these sources are up."""
        if (chance := self._by_set.get(up.tobytes())) is None:
            chance = float(np.where(up, self.chances, 1 - self.chances).prod())
            if len(self._by_set) < MAX_REMEMBERED:
                self._by_set[up.tobytes()] = chance
        return chance

    def listed(self) -> ListedAvailability:
        """Every set. Check `set_count` first."""
        return self._few_sets or self._list_sets()

    @cached_property
    def _few_sets(self) -> ListedAvailability | None:
        """Kept, since every policy that is spelt out needs them."""
        return self._list_sets() if self.set_count <= MAX_LISTED_SETS else None

    def _list_sets(self) -> ListedAvailability:
        uncertain = self._uncertain
        down = (np.arange(self.set_count)[:, None] >> np.arange(len(uncertain))[::-1]) & 1 == 1
        sets = np.tile(self.chances > 0, (self.set_count, 1))
        sets[:, uncertain] = ~down
        chances = self.chances[uncertain]
        return ListedAvailability(sets, np.where(down, 1 - chances, chances).prod(axis=1))

    def priority_usage(self, order: Ints, max_sources: int) -> Floats:
        """How often each source is taken by "the first `max_sources` of `order` that are up"."""
        usage = np.zeros(len(self.chances))
        taken_so_far = np.zeros(max_sources)  # Its law, over the counts that leave room.
        taken_so_far[0] = 1
        for source in order:
            moving = taken_so_far * self.chances[source]
            usage[source] = moving.sum()
            taken_so_far *= 1 - self.chances[source]
            taken_so_far[1:] += moving[:-1]
        return usage


Availability = ListedAvailability | IndependentAvailability
