"""Matching two coloured graphs, by colour refinement with a short search.

A match that is returned has been confirmed edge by edge. One that exists may be missed in a very
regular graph, which costs only the time that it would have saved.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from regionlab.model.values import Ints

Hashes = NDArray[np.uint64]

# Wrong guesses allowed in one search.
MAX_DEAD_ENDS = 32


@dataclass(frozen=True, eq=False)
class ColouredGraph:
    """Colours are whole numbers. `edges` is symmetric, and holds each edge's colour, from 1 up."""

    colours: Ints
    edges: sparse.csr_array

    @cached_property
    def stable_colours(self) -> Hashes:
        """Nodes that some symmetry exchanges have the same one."""
        return self.refined(scrambled(self.colours))

    def refined(self, colours: Hashes) -> Hashes:
        """Mix each node's colour with its neighbours', until that tells no more nodes apart."""
        count = len(np.unique(colours))
        while True:
            colours = scrambled(colours + self._weights @ scrambled(colours))
            before, count = count, len(np.unique(colours))
            if count <= before:
                return colours

    @cached_property
    def _weights(self) -> sparse.csr_array:
        edges = self.edges
        odd = scrambled(edges.data) | np.uint64(1)
        return sparse.csr_array((odd, edges.indices, edges.indptr), shape=edges.shape)


def match(first: ColouredGraph, second: ColouredGraph, nodes: Ints, images: Ints) -> Ints | None:
    """Each node's image under an isomorphism that takes `nodes` to `images`, if one is found."""
    if first.edges.nnz != second.edges.nnz or len(first.colours) != len(second.colours):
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
    return bool((first.edges != second.edges[images][:, images]).nnz == 0)
