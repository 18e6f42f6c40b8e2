"""Following a policy on rows of the table: what it would select, and the evidence it would get."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regionlab.fitting.presence import distinct_sets
from regionlab.fitting.sample import Sample
from regionlab.model.availability import first_up
from regionlab.model.model import Group
from regionlab.model.policy import FrequencyPolicy, Policy, PriorityPolicy, set_probability
from regionlab.model.values import Floats, Ints


@dataclass(frozen=True, eq=False)
class Part:
    """An independent part of a selection, taken in some of a draw's rows, given by position.

    ratios[row, θ] is the log-likelihood ratio of the declared hypothesis to θ.
    """

    members: tuple[int, ...]
    positions: Ints
    ratios: Floats


@dataclass(frozen=True, eq=False)
class Draw:
    """One of the things that a random policy may do, and its chance in each of these rows."""

    rows: Ints
    chances: Floats
    parts: list[Part]


def draws(policy: Policy, declared: int, sample: Sample, rows: Ints) -> Iterator[Draw]:
    """Whatever chance they leave over in a row is spent idle."""

    def part(group: Group, within: Ints, positions: Ints) -> Part:
        readings = [sample.sources[source].readings[within[positions]] for source in group.members]
        logs = group.law.log_likelihoods(
            np.column_stack(readings) if group.law.is_joint else readings[0]
        )
        return Part(group.members, positions, logs[:, [declared]] - logs)

    model, up = policy.model, sample.presence.up[rows]
    if isinstance(policy, PriorityPolicy):
        for order in policy.orders:
            sources = [*map(model.source_index, order.priority)]
            taken = first_up(up[:, sources], model.most_at_once).T
            parts = [
                part(model.part(source), rows, np.flatnonzero(where))
                for source, where in zip(sources, taken, strict=True)
                if where.any()
            ]
            yield Draw(rows, np.full(len(rows), order.probability), parts)
        return
    assert isinstance(policy, FrequencyPolicy)
    sets, set_of_row, _ = distinct_sets(up)
    numbers = {model.source_names(np.flatnonzero(row)): k for k, row in enumerate(sets)}
    by_selection: dict[tuple[str, ...], Floats] = defaultdict(lambda: np.zeros(len(sets)))
    for choice in policy.choices:
        if choice.available in numbers:
            chance = choice.frequency / set_probability(model, model.selection(choice.available))
            by_selection[choice.select][numbers[choice.available]] += chance
    for names, by_set in by_selection.items():
        where = np.flatnonzero(by_set[set_of_row])
        groups, everywhere = model.selection_laws(model.selection(names)), np.arange(len(where))
        parts = [part(group, rows[where], everywhere) for group in groups]
        yield Draw(rows[where], by_set[set_of_row[where]], parts)


def at_most_per_class(rows: Ints, truths: Ints, most: int) -> Ints:
    return np.concatenate([rows[truths[rows] == m][:most] for m in range(truths.max() + 1)])


def rows_to_score(hypothesis_count: int) -> int:
    """Per class. Every policy scores every class against every rival, hence the cube."""
    return int(np.clip(2e7 / hypothesis_count**3, 500, 100_000))
