"""Following a policy on rows of the table: what it would select, and the evidence it would get."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regionlab.fitting.presence import distinct_sets
from regionlab.fitting.sample import Sample
from regionlab.model.availability import first_up
from regionlab.model.model import Group
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy, set_probability
from regionlab.model.values import Floats, Ints


@dataclass(frozen=True, eq=False)
class Part:
    """An independent part of a selection, taken in some of a draw's rows, given by position."""

    group: Group
    positions: Ints


@dataclass(frozen=True, eq=False)
class Draw:
    """One of the things that a random policy may do, in some of the rows, given by position.

    `chances` has its chance in each of those rows.
    """

    positions: Ints
    chances: Floats
    parts: list[Part]


class ScoredRows:
    """Some rows of a sample, on which policies are followed."""

    def __init__(self, sample: Sample, rows: Ints) -> None:
        self.rows, self.truths = rows, sample.truths[rows]
        self.up, self._sources = sample.presence.up[rows], sample.sources

    @cached_property
    def _sets(self) -> tuple[dict[tuple[str, ...], int], Ints]:
        """The number of each set of sources that is up in some row, and each row's set."""
        sets, set_of_row, _ = distinct_sets(self.up)
        names = np.array([source.name for source in self._sources], dtype=object)
        return {tuple(names[row]): k for k, row in enumerate(sets)}, set_of_row

    def draws(self, policy: Policy) -> Iterator[Draw]:
        """Whatever chance they leave over in a row is spent idle."""
        if isinstance(policy, PriorityPolicy):
            return self._by_priority(policy)
        assert isinstance(policy, FrequencyPolicy)
        return self._by_frequency(policy)

    def _by_priority(self, policy: PriorityPolicy) -> Iterator[Draw]:
        model, everywhere = policy.model, np.arange(len(self.rows))
        for order in policy.orders:
            sources = [*map(model.source_index, order.priority)]
            taken = first_up(self.up[:, sources], model.most_at_once).T
            parts = [
                Part(model.part(sources[k]), np.flatnonzero(taken[k]))
                for k in np.flatnonzero(taken.any(axis=1))
            ]
            yield Draw(everywhere, np.full(len(everywhere), order.probability), parts)

    def _by_frequency(self, policy: FrequencyPolicy) -> Iterator[Draw]:
        model, (numbers, set_of_row) = policy.model, self._sets
        by_selection: dict[tuple[str, ...], Floats] = defaultdict(lambda: np.zeros(len(numbers)))
        for choice in policy.choices:
            if choice.available in numbers:
                share = set_probability(model, model.selection(choice.available))
                by_selection[choice.select][numbers[choice.available]] += choice.frequency / share
        for names, by_set in by_selection.items():
            where = np.flatnonzero(by_set[set_of_row])
            groups = model.selection_laws(model.selection(names))
            parts = [Part(group, np.arange(len(where))) for group in groups]
            yield Draw(where, by_set[set_of_row[where]], parts)

    def log_likelihoods(self, group: Group, positions: Ints) -> Floats:
        """[position, hypothesis], for rows in which the whole group is up."""
        rows = self.rows[positions]
        readings = [self._sources[source].readings[rows] for source in group.members]
        return group.law.log_likelihoods(
            np.column_stack(readings) if group.law.is_joint else readings[0]
        )


def at_most_per_class(rows: Ints, truths: Ints, most: int) -> Ints:
    return np.concatenate([rows[truths[rows] == m][:most] for m in range(truths.max() + 1)])


def rows_to_score(hypothesis_count: int) -> int:
    """Per class. Every policy scores every class against every rival, hence the cube."""
    return int(np.clip(2e7 / hypothesis_count**3, 200, 100_000))
