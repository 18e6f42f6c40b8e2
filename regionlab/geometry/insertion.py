"""The compiled step of the hull: add one point to conv(points) − R₊ᵈ.

A facet is h·x ≤ 1. Its *generators* are the points on it and the directions −e_j that it
contains; generators 0 to d−1 are the directions. Facet 0, with h = 0, lies at infinity and holds
every direction. Each new normal is a convex combination of a visible one and a neighbour, so
rounding errors add up but are never amplified.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.compiled import kernel, subroutine

# A point within NOISE of a facet lies on it, and one beyond CLEAR does not. In between it is hard
# to say, because a thin facet magnifies the rounding of its points.
NOISE = 1e-12
CLEAR = 1e-9

# Pairs of facets compared for one point: about a second.
MAX_COMPARISONS = 1_000_000_000

ADDED, INSIDE, UNCLEAR, NO_ROOM, TOO_LONG = range(5)
FACETS, LINKS, GENERATORS = range(3)
FACET, GENERATOR, NEXT_OF_FACET, NEXT_OF_GENERATOR = range(4)


class Store(NamedTuple):
    """Facets are appended, and removed by zeroing their normals until the next compaction."""

    used: Ints  # how many FACETS, LINKS and GENERATORS
    normals: Floats  # [axis, facet]
    alive: Bools
    bounds: Floats  # h·x ≤ bound on the convex set that the points come from
    measured: Bools  # the bound is the set's own support value
    links: np.ndarray  # one row per incidence, chained by facet and by generator
    first_of_facet: Ints
    first_of_generator: Ints
    # Scratch space, left zeroed: per facet, and per generator.
    shared: Ints
    local: Ints
    slack: Floats


def _popcount_instruction(typing_context: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, values: builder.ctpop(values[0])


_popcount: Any = intrinsic(_popcount_instruction)


@subroutine
def link(store: Store, facet: int, generator: int) -> None:
    links, at = store.links, store.used[LINKS]
    links[at, FACET] = facet
    links[at, GENERATOR] = generator
    links[at, NEXT_OF_FACET] = store.first_of_facet[facet]
    links[at, NEXT_OF_GENERATOR] = store.first_of_generator[generator]
    store.first_of_facet[facet] = store.first_of_generator[generator] = at
    store.used[LINKS] += 1


@kernel
def link_all(store: Store, facets: Ints, generators: Ints) -> None:
    for k in range(len(facets)):
        link(store, facets[k], generators[k])


@subroutine
def _near_facets(store: Store, point: Floats) -> Ints:
    """Fill `slack` with h·point − 1, and list the facets that the point is not clearly beneath."""
    count, slack = store.used[FACETS], store.slack
    for facet in range(count):
        slack[facet] = -1.0
    for axis in range(len(point)):
        row, coordinate = store.normals[axis], point[axis]
        for facet in range(count):
            slack[facet] += row[facet] * coordinate
    near, found = np.empty(count, np.int64), 0
    for facet in range(count):
        if slack[facet] >= -CLEAR:
            near[found] = facet
            found += 1
    return near[:found]


@subroutine
def _neighbourhood(store: Store, visible: Ints) -> tuple[Ints, Ints, Ints]:
    """The visible facets' generators; the facets that hold d−1 or more of them, visible ones
    first; and, as rows of bits, which of those generators each of these facets holds."""
    links, local, shared = store.links, store.local, store.shared
    generators, size = np.empty(store.used[GENERATORS], np.int64), 0
    for facet in visible:
        at = store.first_of_facet[facet]
        while at >= 0:
            if local[links[at, GENERATOR]] == 0:
                generators[size] = links[at, GENERATOR]
                size += 1
                local[links[at, GENERATOR]] = size
            at = links[at, NEXT_OF_FACET]

    touched, touched_count = np.zeros(store.used[FACETS] + 1, np.int64), 1  # With infinity.
    for generator in generators[:size]:
        at = store.first_of_generator[generator]
        while at >= 0:
            facet = links[at, FACET]
            if store.alive[facet]:
                if shared[facet] == 0 and facet > 0:
                    touched[touched_count] = facet
                    touched_count += 1
                shared[facet] += 1
            at = links[at, NEXT_OF_GENERATOR]

    facets, count = np.empty(touched_count, np.int64), len(visible)
    for k in range(count):
        facets[k] = visible[k]
    for facet in touched[:touched_count]:
        if shared[facet] >= len(store.normals) - 1 and store.slack[facet] <= NOISE:
            facets[count] = facet
            count += 1
        shared[facet] = 0

    masks = np.zeros((count, size // 64 + 1), np.int64)
    for k in range(count):
        at = store.first_of_facet[facets[k]]
        while at >= 0:
            bit = local[links[at, GENERATOR]] - 1
            if bit >= 0:
                masks[k, bit >> 6] |= 1 << (bit & 63)
            at = links[at, NEXT_OF_FACET]
    for generator in generators[:size]:
        local[generator] = 0
    return generators[:size], facets[:count], masks


@subroutine
def _is_simplex(store: Store, facet: int) -> bool:
    at = store.first_of_facet[facet]
    for _ in range(len(store.normals)):
        at = store.links[at, NEXT_OF_FACET]
    return bool(at < 0)


@subroutine
def _is_ridge(
    masks: Ints, meeting: Ints, seen: int, other: int, visible_count: int, simplicial: bool
) -> bool:
    """Whole facets meet in a ridge if no third one holds all that they share. Simplices do if they
    share d−1 generators; a ridge of more than two is counted modulo 2, which keeps the boundary
    closed whatever rounding has decided."""
    odd = True
    for third in meeting:
        missing = 0
        for word in range(masks.shape[1]):
            missing |= masks[seen, word] & masks[other, word] & ~masks[third, word]
        if missing or third == other:
            continue
        odd ^= third < visible_count
        # Of the simplices at one ridge, only the first of each side speaks for it.
        if not simplicial or third < seen or visible_count <= third < other:
            return False
    return odd


@subroutine
def _horizon(
    store: Store, facets: Ints, masks: Ints, visible_count: int, simplicial: bool
) -> tuple[list[tuple[int, int]], bool]:
    """The pairs (visible, not visible) of rows of `masks` that meet in a ridge, and whether the
    search for them was completed."""
    horizon = [(0, 0) for _ in range(0)]
    overlap, meeting = np.empty(len(facets), np.int64), np.empty(len(facets), np.int64)
    by_word, comparisons = masks.T.copy(), visible_count * len(facets)
    for seen in range(visible_count):
        overlap[:] = 0
        for word in range(len(by_word)):
            row, bits = by_word[word], masks[seen, word]
            if bits:
                for other in range(len(facets)):
                    overlap[other] += _popcount(row[other] & bits)
        count = 0
        for other in range(len(facets)):
            if overlap[other] >= len(store.normals) - 1 and other != seen:
                meeting[count] = other
                count += 1
        for other in meeting[:count]:
            if comparisons > MAX_COMPARISONS:
                return horizon, False
            if other < visible_count or (not simplicial and store.slack[facets[other]] >= -NOISE):
                continue
            # Among whole facets, any d−1 generators of a simplex are a ridge.
            if simplicial or not _is_simplex(store, facets[other]):
                comparisons += count
                if not _is_ridge(masks, meeting[:count], seen, other, visible_count, simplicial):
                    continue
            horizon.append((seen, other))
    return horizon, True


@subroutine
def _insert(store: Store, point: Floats, margin: float, simplicial: bool) -> int:
    near, slack = _near_facets(store, point), store.slack
    visible, visible_count, highest, unclear = np.empty_like(near), 0, -1.0, False
    for facet in near:
        highest = max(highest, slack[facet])
        unclear |= NOISE < abs(slack[facet]) <= CLEAR
        if slack[facet] > NOISE:
            visible[visible_count] = facet
            visible_count += 1
    if highest <= max(margin, NOISE):
        return INSIDE
    if unclear and not simplicial:
        return UNCLEAR
    generators, facets, masks = _neighbourhood(store, visible[:visible_count])
    horizon, is_complete = _horizon(store, facets, masks, visible_count, simplicial)
    if not is_complete:
        return TOO_LONG

    used, new_links = store.used, len(near) + len(horizon)
    for seen, other in horizon:
        for word in range(masks.shape[1]):
            new_links += _popcount(masks[seen, word] & masks[other, word])
    if used[FACETS] + len(horizon) > len(slack) or used[LINKS] + new_links > len(store.links):
        return NO_ROOM

    normals, newcomer = store.normals, used[GENERATORS]
    used[GENERATORS] += 1
    for seen, other in horizon:
        new, above, below = used[FACETS], facets[seen], facets[other]
        used[FACETS] += 1
        depth = max(-slack[below], 0.0)
        kept, turned = depth / (depth + slack[above]), slack[above] / (depth + slack[above])
        for axis in range(len(normals)):
            normals[axis, new] = kept * normals[axis, above] + turned * normals[axis, below]
        # A support function is convex, so the parents' bounds give the child one for free.
        store.bounds[new] = kept * store.bounds[above] + turned * store.bounds[below]
        store.alive[new] = True
        for word in range(masks.shape[1]):
            bits = masks[seen, word] & masks[other, word]
            while bits:
                link(store, new, generators[64 * word + _popcount((bits & -bits) - 1)])
                bits &= bits - 1
        link(store, new, newcomer)
    for facet in near:
        if slack[facet] > NOISE:
            store.alive[facet] = False
            store.bounds[facet] = 0.0
            normals[:, facet] = 0.0
        elif not simplicial:  # Nothing was unclear, so the point lies on this facet.
            link(store, facet, newcomer)
    return ADDED


@kernel
def insert_all(
    store: Store, points: Floats, margin: float, simplicial: bool, outcomes: Ints
) -> int:
    """Insert the points that lie over `margin` outside, until room or time runs out. Returns how
    many were dealt with."""
    for k in range(len(points)):
        outcomes[k] = _insert(store, points[k], margin, simplicial)
        if outcomes[k] >= NO_ROOM:
            return k
    return len(points)
