"""All that a sub-region depends on as a coloured graph, and the matching of two such graphs.

The nodes are the hypotheses, then the sources, then the sets of sources that the model names:
budgets, actions, available sets, correlated groups and the parts of them that are read together.
Colours stand for the model's own numbers, so a near miss has another colour.

Graphs are matched by colour refinement with a short search. A match that is returned has been
confirmed edge by edge. One that exists may be missed in a very regular graph, which costs only the
time that it would have saved.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from regionlab.model.assumptions import usable_parts
from regionlab.model.availability import ListedAvailability
from regionlab.model.law import Law
from regionlab.model.model import Group, Model
from regionlab.model.values import Ints

Hashes = NDArray[np.uint64]

# Wrong guesses allowed in one search.
MAX_DEAD_ENDS = 32


@dataclass(frozen=True, eq=False)
class ColouredGraph:
    """Colours are whole numbers. `edges` has a row (node, node, colour) for each edge, in both
    directions."""

    colours: Ints
    edges: Ints

    @cached_property
    def stable_colours(self) -> Hashes:
        """Nodes that some symmetry exchanges have the same one."""
        return self.refined(scrambled(self.colours))

    def refined(self, colours: Hashes) -> Hashes:
        """Mix each node's colour with its neighbours', until that tells no more nodes apart."""
        count = len(np.unique(colours))
        while True:
            mixed = colours.copy()
            np.add.at(mixed, self.edges[:, 0], self._weights * scrambled(colours)[self.edges[:, 1]])
            colours = scrambled(mixed)
            before, count = count, len(np.unique(colours))
            if count <= before:
                return colours

    @cached_property
    def _weights(self) -> Hashes:
        return scrambled(self.edges[:, 2]) | np.uint64(1)

    @cached_property
    def sorted_edges(self) -> Ints:
        return self.edges_under(np.arange(len(self.colours)))

    def edges_under(self, images: Ints) -> Ints:
        """Each edge as one number, in ascending order, once every node has become its image."""
        tails, heads, colours = self.edges.T
        count = len(images)
        return np.sort((colours * count + images[tails]) * count + images[heads])


class ModelGraphs:
    """Makes the graph of each declared hypothesis. Their colours can be compared."""

    def __init__(self, model: Model) -> None:
        self._model, self._hypotheses = model, len(model.hypotheses)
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
        self._readings = [(self._node_of(part), part.law) for part in _readable_parts(model)]

    def graph(self, declared: int) -> ColouredGraph:
        nodes = np.array([node for node, _ in self._readings])
        table = np.array([self._row(k, law, declared) for k, (_, law) in enumerate(self._readings)])
        # In a search, most of a reading's colours are its median. That one goes into its node,
        # which leaves few edges.
        usual = np.sort(table, axis=1)[:, table.shape[1] // 2]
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
        return ColouredGraph(colours, np.asfortranarray(np.vstack([links, links[:, [1, 0, 2]]])))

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
        """For each hypothesis, the colour of all pairs of a state of `declared` and one of its."""
        model = self._model
        if not model.has_states:
            return self._state_row(reading, law, declared)
        table = np.array([self._state_row(reading, law, u) for u in model.states_of(declared)])
        blocks = np.split(table, np.flatnonzero(np.diff(model.hypothesis_of)) + 1, axis=1)
        return np.array([self._colour((block.shape, block.tobytes())) for block in blocks])

    def _state_row(self, reading: int, law: Law, declared: int) -> Ints:
        """For each state, the colour of the pair of laws (`declared` state, that one)."""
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


def _readable_parts(model: Model) -> list[Group]:
    """Each source alone, and each part of a correlated group that some policy reads together."""
    alone = [model.part(source) for source in range(len(model.sources))]
    return alone + [part for part in usable_parts(model) if len(part.members) > 1]


def match(first: ColouredGraph, second: ColouredGraph, nodes: Ints, images: Ints) -> Ints | None:
    """Each node's image under an isomorphism that takes `nodes` to `images`, if one is found."""
    if len(first.edges) != len(second.edges) or len(first.colours) != len(second.colours):
        return None
    pending, dead_ends = [(first.stable_colours, second.stable_colours, nodes, images)], 0
    while pending and dead_ends <= MAX_DEAD_ENDS:
        ours, theirs, nodes, images = pending.pop()
        ours, theirs = first.refined(_marked(ours, nodes)), second.refined(_marked(theirs, images))
        our_order, their_order = np.argsort(ours, kind="stable"), np.argsort(theirs, kind="stable")
        if not np.array_equal(ours[our_order], theirs[their_order]):
            dead_ends += 1
            continue
        guess = np.empty_like(our_order)
        guess[our_order] = their_order
        if _is_isomorphism(first, second, guess):
            return guess
        _, starts, sizes = np.unique(ours, return_index=True, return_counts=True)
        if sizes.max() == 1:
            dead_ends += 1
            continue
        # Of the first nodes that are still alike, try a few images for one, and before that try
        # them all in order, which is right where they are interchangeable.
        alike = ours == ours[starts[sizes > 1].min()]
        cell, options = np.flatnonzero(alike), np.flatnonzero(theirs == ours[alike][0])
        pending += [(ours, theirs, cell[:1], one) for one in options[:MAX_DEAD_ENDS, None][::-1]]
        pending.append((ours, theirs, cell, options))
        dead_ends -= 1
    return None


def scrambled(numbers: Ints | Hashes) -> Hashes:
    """Spread over 64 bits, so that different sums of them almost never agree."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(29))


def _marked(colours: Hashes, nodes: Ints) -> Hashes:
    """With each of these nodes given a colour of its own, which depends on its place among them."""
    marked = colours.copy()
    marked[nodes] += scrambled(np.arange(len(nodes)))
    return marked


def _is_isomorphism(first: ColouredGraph, second: ColouredGraph, images: Ints) -> bool:
    if not np.array_equal(first.colours, second.colours[images]):
        return False
    return np.array_equal(first.edges_under(images), second.sorted_edges)
