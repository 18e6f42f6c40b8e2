"""All that a sub-region depends on, as a coloured graph whose symmetries are the sub-region's.

The nodes are the hypotheses, then the sources, then the sets of sources that the model names:
budgets, actions, available sets, correlated groups and the parts of them that are read together.
Colours stand for the model's own numbers, so a near miss has another colour.
"""

from collections.abc import Hashable

import numpy as np
from scipy import sparse

from regionlab.model.assumptions import usable_parts
from regionlab.model.availability import ListedAvailability
from regionlab.model.law import Law
from regionlab.model.model import Group, Model
from regionlab.model.values import Ints
from regionlab.region.symmetry.graphs import ColouredGraph


class ModelGraphs:
    """Makes the graph of each declared hypothesis. Their colours can be compared."""

    def __init__(self, model: Model) -> None:
        self._hypotheses = len(model.hypotheses)
        self._palette: dict[Hashable, int] = {}
        self._pair_colours: dict[tuple[int, int], Ints] = {}
        self._kinds = [self._colour("hypothesis")] * self._hypotheses
        self._links: list[tuple[int, int, int]] = []
        law = model.availability
        if isinstance(law, ListedAvailability):
            self._kinds += [self._colour("source")] * len(model.sources)
            for up, chance in zip(law.members, law.probabilities.tolist(), strict=True):
                self._add_set(("available", chance), dict.fromkeys(up))
        else:
            self._kinds += [self._colour(("source", chance)) for chance in law.chances.tolist()]
        for action in model.action_sets or ():
            self._add_set("action", dict.fromkeys(action))
        for costs, rate, norm in zip(model.costs, model.rates, model.norms, strict=True):
            self._add_set(
                ("budget", rate, norm), {j: costs[j] for j in costs.nonzero()[0].tolist()}
            )
        for group in model.groups:
            if len(group.members) > 1:
                self._add_set("group", dict.fromkeys(group.members))
        self._readings = [(self._node_of(part), part.law) for part in readable_parts(model)]

    def graph(self, declared: int) -> ColouredGraph:
        nodes = np.array([node for node, _ in self._readings])
        table = np.array([self._row(k, law, declared) for k, (_, law) in enumerate(self._readings)])
        # A reading's commonest colour goes into its node, which leaves few edges in a search.
        usual = _commonest(table)
        readings, rivals = np.nonzero(table != usual[:, None])
        colours = np.array(self._kinds)
        colours[declared] = self._colour("declared")
        colours[nodes] += usual << 32
        links = np.vstack(
            [
                np.array(self._links, dtype=np.int64).reshape(-1, 3),
                np.column_stack([nodes[readings], rivals, table[readings, rivals]]),
            ]
        )
        one_way = sparse.csr_array((links[:, 2], links[:, :2].T), shape=(len(colours),) * 2)
        return ColouredGraph(colours, one_way + one_way.T)

    def _colour(self, meaning: Hashable) -> int:
        return self._palette.setdefault(meaning, len(self._palette) + 1)

    def _add_set(self, kind: Hashable, members: dict[int, Hashable]) -> int:
        node = len(self._kinds)
        self._kinds.append(self._colour(kind))
        for source, weight in members.items():
            self._links.append((node, self._hypotheses + source, self._colour(("in", weight))))
        return node

    def _node_of(self, part: Group) -> int:
        if len(part.members) == 1:
            return self._hypotheses + part.members[0]
        return self._add_set("part", dict.fromkeys(part.members))

    def _row(self, reading: int, law: Law, declared: int) -> Ints:
        """For each hypothesis, the colour of the pair of laws (declared, that one)."""
        own = int(law.variants[declared])
        if (reading, own) not in self._pair_colours:
            divergences = law.variant_divergences[own].tolist()
            examples = np.unique(law.variants, return_index=True)[1].tolist()
            keys = [
                ("pair", law.pair_key(declared, truth)) if divergence else "same law"
                for truth, divergence in zip(examples, divergences, strict=True)
            ]
            self._pair_colours[reading, own] = np.array([*map(self._colour, keys)])[law.variants]
        return self._pair_colours[reading, own]


def readable_parts(model: Model) -> list[Group]:
    """Each source alone, and each part of a correlated group that some policy reads together."""
    alone = [model.part(source) for source in range(len(model.sources))]
    return alone + [part for part in usable_parts(model) if len(part.members) > 1]


def _commonest(table: Ints) -> Ints:
    """Of each row. Of several that are as common, the lowest."""
    rows = np.sort(table, axis=1)
    places = np.arange(rows.shape[1])
    run_starts = np.where(np.diff(rows, axis=1, prepend=-1) != 0, places, 0)
    run_lengths = places - np.maximum.accumulate(run_starts, axis=1)
    return np.asarray(rows[np.arange(len(rows)), run_lengths.argmax(axis=1)])
