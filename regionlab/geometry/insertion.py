"""The compiled step of the hull: add one point to conv(points) − R₊ᵈ.

A facet is h·x ≤ 1. Its *generators* are the points on it and the directions −e_j that it
contains; generators 0 to d−1 are the directions. Facet 0, with h = 0, lies at infinity and holds
every direction. Each new normal is a convex combination of a visible one and a neighbour, so
rounding errors add up but are never amplified.
"""

from typing import NamedTuple

import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.compiled import bit_count, inlined_subroutine, lean_kernel, subroutine
from regionlab.support.tolerances import ROUNDING

# A point within ROUNDING of a facet lies on it, and one beyond CLEAR does not. In between it is
# hard to say, because a thin facet magnifies the rounding of its points.
CLEAR = 1e-9
# Points this close tilt their facets by as much, and so miss each other's by its square. That can
# be below ROUNDING, so lying on a facet means nothing among them.
CLOSE = 1e-5

# Pairs of facets compared for one point: about a second.
MAX_COMPARISONS = 1_000_000_000

ADDED, INSIDE, UNCLEAR, NO_ROOM, NO_WORDS, TOO_LONG = range(6)
RIDGE, NO_RIDGE, CONTRADICTION = range(3)
FACETS, LINKS, GENERATORS, HOLDERS = range(4)
FACET, GENERATOR, NEXT_OF_FACET = range(3)
START, END, LIMIT = range(3)
# A full span moves to one twice as long, so all that are ever made take this much for each link.
HOLDERS_PER_LINK = 4


class Store(NamedTuple):
    """Facets are appended, and removed by zeroing their normals until the next compaction."""

    used: Ints  # how many FACETS, LINKS, GENERATORS and HOLDERS
    normals: Floats  # [axis, facet]
    alive: Bools
    bounds: Floats  # h·x ≤ bound on the convex set that the points come from
    measured: Bools  # the bound is the set's own support value
    links: np.ndarray  # one row per incidence, chained by facet, newest first
    first_of_facet: Ints
    # The facets that hold generator g are holders[spans[g, START]:spans[g, END]].
    holders: np.ndarray
    spans: Ints
    points: Floats  # [generator, axis]; −1 for the directions


class Scratch(NamedTuple):
    """What is worked out about one point. The facets around it are numbered by their *place* in
    `around`, where the visible ones, which it lies beyond, come first."""

    slack: Floats  # by facet: h·point − 1
    near: Ints  # the facets that the point is not clearly beneath
    generators: Ints  # those of the visible facets
    is_listed: Bools  # by generator; left False
    tally: Ints  # by facet
    around: Ints
    masks: Ints  # [word, place]: as bits, which of `generators` the facet holds
    meeting: Ints  # the places that share enough with one visible facet to meet it in a ridge
    horizon: Ints  # [ridge, side]: the places of a visible facet and of a neighbour that stays


@inlined_subroutine
def link(store: Store, facet: int, generator: int) -> None:
    links, at, holders, span = store.links, store.used[LINKS], store.holders, store.spans[generator]
    links[at, FACET] = facet
    links[at, GENERATOR] = generator
    links[at, NEXT_OF_FACET] = store.first_of_facet[facet]
    store.first_of_facet[facet] = at
    store.used[LINKS] += 1
    if span[END] == span[LIMIT]:
        count, start = span[END] - span[START], store.used[HOLDERS]
        for k in range(count):
            holders[start + k] = holders[span[START] + k]
        span[START], span[END] = start, start + count
        span[LIMIT] = store.used[HOLDERS] = start + 2 * (count + 1)
    holders[span[END]] = facet
    span[END] += 1


@lean_kernel
def link_all(store: Store, links: np.ndarray, facet_numbers: Ints) -> None:
    """Copy links under their facets' new numbers, leaving out those numbered −1."""
    for at in range(len(links)):
        facet = facet_numbers[links[at, FACET]]
        if facet >= 0:
            link(store, facet, np.int64(links[at, GENERATOR]))


@subroutine
def _is_outside(store: Store, point: Floats, margin: float, slack: Floats) -> bool:
    """Fills in `slack`."""
    count = store.used[FACETS]
    for facet in range(count):
        slack[facet] = -1.0
    for axis in range(len(point)):
        row, coordinate = store.normals[axis], point[axis]
        for facet in range(count):
            slack[facet] += row[facet] * coordinate
    is_outside = False
    for facet in range(count):
        is_outside |= slack[facet] > margin
    return is_outside


@subroutine
def _list_at_least(values: np.ndarray, least: float, positions: Ints) -> int:
    """Fills in the positions of the values that are `least` or more, and returns how many they are.

    They are few. So 64 values at a time are compared into the bits of a word, which is a loop that
    the compiler vectorizes, and then only the bits that are set are visited.
    """
    count = 0
    for start in range(0, len(values), 64):
        some, bits = values[start : start + 64], np.int64(0)
        for k in range(len(some)):
            bits |= np.int64(some[k] >= least) << k
        while bits:
            positions[count] = start + _lowest_bit(bits)
            count += 1
            bits &= bits - 1
    return count


@inlined_subroutine
def _lowest_bit(bits: int) -> int:
    return bit_count((bits & -bits) - 1)


@subroutine
def _list_generators(store: Store, scratch: Scratch, visible_count: int) -> int:
    """Fills in `generators`, and returns how many they are."""
    size = 0
    for place in range(visible_count):
        at = store.first_of_facet[scratch.around[place]]
        while at >= 0:
            scratch.generators[size] = generator = store.links[at, GENERATOR]
            size += not scratch.is_listed[generator]
            scratch.is_listed[generator] = True
            at = store.links[at, NEXT_OF_FACET]
    for k in range(size):
        scratch.is_listed[scratch.generators[k]] = False
    return size


@inlined_subroutine
def _is_close(store: Store, point: Floats, generators: Ints) -> bool:
    """Whether the point is CLOSE to any of these on every axis."""
    for generator in generators:
        axis = 0
        while axis < len(point) and abs(store.points[generator, axis] - point[axis]) <= CLOSE:
            axis += 1
        if axis == len(point):
            return True
    return False


@subroutine
def _list_neighbours(store: Store, scratch: Scratch, visible_count: int, size: int) -> int:
    """Complete `around` with the facets that hold d−1 or more of the `size` generators, and fill
    in `masks`. Returns the number of places."""
    tally, around, masks = scratch.tally[: store.used[FACETS]], scratch.around, scratch.masks
    for facet in range(len(tally)):
        tally[facet] = 0
    for word in range((size + 63) // 64):
        by_facet = masks[word]
        for facet in range(len(tally)):
            by_facet[facet] = 0
        for bit in range(min(64, size - 64 * word)):
            span = store.spans[scratch.generators[64 * word + bit]]
            holders, kept = store.holders[span[START] : span[END]], np.uint64(0)
            for holder in holders:
                by_facet[holder] |= np.int64(1) << bit
                # Removed facets are dropped on the way. An `if` would often be mispredicted.
                holders[kept] = holder
                kept += np.uint64(store.alive[holder])
            span[END] = span[START] + np.int64(kept)
        for facet in range(len(tally)):
            tally[facet] += bit_count(by_facet[facet])

    count = visible_count
    for facet in scratch.meeting[: _list_at_least(tally, len(store.normals) - 1, scratch.meeting)]:
        around[count] = facet
        count += int(store.alive[facet] & (scratch.slack[facet] <= ROUNDING))
    # The masks were by facet, and are wanted by place.
    for word in range((size + 63) // 64):
        for place in range(count):
            tally[place] = masks[word, around[place]]
        for place in range(count):
            masks[word, place] = tally[place]
    return count


@inlined_subroutine
def _is_simplex(store: Store, facet: int) -> bool:
    at = store.first_of_facet[facet]
    for _ in range(len(store.normals)):
        at = store.links[at, NEXT_OF_FACET]
    return at < 0


@inlined_subroutine
def _holds_shared(masks: Ints, third: int, seen: int, other: int) -> bool:
    """Whether the third facet holds every generator that the other two share."""
    word = 0
    while word < len(masks) and not masks[word, seen] & masks[word, other] & ~masks[word, third]:
        word += 1
    return word == len(masks)


@inlined_subroutine
def _whole_facets_meet(masks: Ints, meeting: Ints, overlap: Ints, seen: int, other: int) -> int:
    """They meet in a RIDGE if no third facet holds all that they share.

    In a polytope such a third shares more with `seen`, or some fourth does. If none does, three
    facets claim one ridge: among clustered points, ROUNDING has put some on the wrong facet.
    """
    verdict = RIDGE
    for third in meeting:
        if _holds_shared(masks, third, seen, other) and third != other:
            if overlap[third] > overlap[other]:
                return NO_RIDGE
            verdict = CONTRADICTION
    return verdict


@inlined_subroutine
def _simplices_meet(masks: Ints, meeting: Ints, visible_count: int, seen: int, other: int) -> int:
    """They meet in a RIDGE if they share d−1 generators. A ridge of more than two is counted
    modulo 2, which keeps the boundary closed whatever rounding has decided."""
    odd = True
    for third in meeting:
        if _holds_shared(masks, third, seen, other) and third != other:
            odd ^= third < visible_count
            # Of the simplices at one ridge, only the first of each side speaks for it.
            if third < seen or visible_count <= third < other:
                return NO_RIDGE
    return RIDGE if odd else NO_RIDGE


@subroutine
def _list_ridges(
    store: Store, scratch: Scratch, masks: Ints, visible_count: int, count: int, simplicial: bool
) -> int:
    """Fills in `horizon`, as far as it has room. Returns the number of ridges, or else the negative
    of the outcome that stopped the search for them."""
    overlap, meeting, least = scratch.tally, scratch.meeting, len(store.normals) - 1
    ridges, comparisons = 0, visible_count * count
    for seen in range(visible_count):
        for other in range(count):
            overlap[other] = 0
        for word in range(len(masks)):
            row, bits = masks[word], masks[word, seen]
            if bits:
                for other in range(count):
                    overlap[other] += bit_count(row[other] & bits)
        overlap_of_seen, overlap[seen] = overlap[seen], -1
        met = _list_at_least(overlap[:count], least, meeting)
        for other in meeting[:met]:
            if comparisons > MAX_COMPARISONS:
                return -TOO_LONG
            if not simplicial and overlap[other] == overlap_of_seen:  # One facet within another.
                return -UNCLEAR
            facet = scratch.around[other]
            if other < visible_count or (not simplicial and scratch.slack[facet] >= -ROUNDING):
                continue
            # Among whole facets, any d−1 generators of a simplex are a ridge.
            if simplicial or not _is_simplex(store, facet):
                comparisons += met
                if simplicial:
                    verdict = _simplices_meet(masks, meeting[:met], visible_count, seen, other)
                else:
                    verdict = _whole_facets_meet(masks, meeting[:met], overlap, seen, other)
                if verdict == CONTRADICTION:
                    return -UNCLEAR
                if verdict == NO_RIDGE:
                    continue
            if ridges < len(scratch.horizon):
                scratch.horizon[ridges, 0], scratch.horizon[ridges, 1] = seen, other
            ridges += 1
    return ridges


@subroutine
def _has_room(store: Store, horizon: Ints, masks: Ints, ridges: int, near_count: int) -> bool:
    if store.used[FACETS] + ridges > len(store.alive):
        return False
    links = store.used[LINKS] + near_count + ridges
    for ridge in range(ridges):
        for word in range(len(masks)):
            links += bit_count(masks[word, horizon[ridge, 0]] & masks[word, horizon[ridge, 1]])
    return links <= len(store.links)


@inlined_subroutine
def _add_facet(store: Store, scratch: Scratch, masks: Ints, ridge: int) -> None:
    """Through the ridge and the newest generator."""
    seen, other = scratch.horizon[ridge, 0], scratch.horizon[ridge, 1]
    new, above, below = store.used[FACETS], scratch.around[seen], scratch.around[other]
    store.used[FACETS] += 1
    height, depth, normals = scratch.slack[above], max(-scratch.slack[below], 0.0), store.normals
    kept, turned = depth / (depth + height), height / (depth + height)
    for axis in range(len(normals)):
        normals[axis, new] = kept * normals[axis, above] + turned * normals[axis, below]
    # A support function is convex, so the parents' bounds give the child one for free.
    store.bounds[new] = kept * store.bounds[above] + turned * store.bounds[below]
    store.alive[new] = True
    for word in range(len(masks)):
        bits = masks[word, seen] & masks[word, other]
        while bits:
            link(store, new, scratch.generators[64 * word + _lowest_bit(bits)])
            bits &= bits - 1
    link(store, new, store.used[GENERATORS] - 1)


@inlined_subroutine
def _insert(store: Store, scratch: Scratch, point: Floats, simplicial: bool) -> int:
    """Insert the point whose `slack` is filled in."""
    slack, visible_count = scratch.slack, np.int64(0)
    near_count = _list_at_least(slack[: store.used[FACETS]], -CLEAR, scratch.near)
    for facet in scratch.near[:near_count]:
        if not simplicial and ROUNDING < abs(slack[facet]) <= CLEAR:
            return UNCLEAR
        scratch.around[visible_count] = facet
        visible_count += slack[facet] > ROUNDING

    size = _list_generators(store, scratch, visible_count)
    is_on_a_facet = not simplicial and near_count > visible_count
    if is_on_a_facet and _is_close(store, point, scratch.generators[:size]):
        return UNCLEAR
    if size > 64 * len(scratch.masks):
        return NO_WORDS
    count = _list_neighbours(store, scratch, visible_count, size)
    masks = scratch.masks[: (size + 63) // 64]
    ridges = _list_ridges(store, scratch, masks, visible_count, count, simplicial)
    if ridges < 0:
        return -ridges
    if not _has_room(store, scratch.horizon, masks, ridges, near_count):
        return NO_ROOM

    for axis in range(len(point)):
        store.points[store.used[GENERATORS], axis] = point[axis]
    store.used[GENERATORS] += 1
    for ridge in range(ridges):
        _add_facet(store, scratch, masks, ridge)
    for facet in scratch.near[:near_count]:
        if slack[facet] > ROUNDING:
            store.alive[facet] = False
            store.bounds[facet] = 0.0
            for axis in range(len(store.normals)):
                store.normals[axis, facet] = 0.0
        elif not simplicial:  # Nothing was unclear, so the point lies on this facet.
            link(store, facet, store.used[GENERATORS] - 1)
    return ADDED


@lean_kernel
def insert_all(
    store: Store, scratch: Scratch, points: Floats, margin: float, simplicial: bool, outcomes: Ints
) -> int:
    """Insert the points that lie over `margin` outside, until room or time runs out. Returns how
    many were dealt with."""
    for k in range(len(points)):
        is_outside = _is_outside(store, points[k], max(margin, ROUNDING), scratch.slack)
        outcomes[k] = _insert(store, scratch, points[k], simplicial) if is_outside else INSIDE
        if outcomes[k] >= NO_ROOM:
            return k
    return len(points)
