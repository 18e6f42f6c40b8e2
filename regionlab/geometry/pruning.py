"""From a hull's raw facets and points to its true facets and vertices, and their order."""

import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.compiled import lean_kernel, subroutine
from regionlab.support.tolerances import TIGHT

# A point this close to a facet lies on it, in units of each axis's extent. Both come from solves,
# so either may be off. It is still well below the promised accuracy.
ON_FACET = 2 * TIGHT


def prune(normals: Floats, points: Floats, whole_links: int | None) -> tuple[Bools, Bools]:
    """Which facets h·x ≤ 1 and which points are needed.

    A facet is redundant if another holds all of its generators; then so is a point, if another
    generator lies on all of its facets. Last go the facets that only touch the orthant's boundary,
    which x ≥ 0 and the others imply. No removal moves an axis by more than ON_FACET.

    `whole_links` is how many incidences the hull itself knows, if it keeps its facets whole. If
    there are no others, no facet holds another, and that slow search is spared.
    """
    dimension = points.shape[1]
    facets, generators, is_off_boundary = _incidences(normals, points, whole_links)
    sizes = len(normals), dimension + len(points)
    kept_facets = np.ones(len(normals), bool)
    if len(facets) != whole_links:
        kept_facets = _maximal(facets, generators, sizes)
        facets, generators = facets[kept_facets[facets]], generators[kept_facets[facets]]
    kept_generators = _maximal(generators, facets, sizes[::-1])
    return kept_facets & is_off_boundary, kept_generators[dimension:]


def _incidences(normals: Floats, points: Floats, expected: int | None) -> tuple[Ints, Ints, Bools]:
    """Each facet and generator on it, in order. Also whether a facet reaches positive values on
    every axis."""
    coordinates, heights = np.ascontiguousarray(points.T), np.empty(len(points))
    is_positive = np.zeros(normals.shape, bool)
    _list_incidences.expect(normals.size * len(points))
    room, count = -1, expected or 2 * normals.size
    while count > room:
        room, pairs = count, np.empty((2, count), np.int64)
        count = _list_incidences(normals, coordinates, heights, pairs, is_positive)
    return pairs[0, :count], pairs[1, :count], np.asarray(is_positive.all(axis=1))


@lean_kernel
def _list_incidences(
    normals: Floats, coordinates: Floats, heights: Floats, pairs: Ints, is_positive: Bools
) -> int:
    """Fills in as many `pairs` as fit, and returns how many there are."""
    dimension, count, room = len(coordinates), 0, pairs.shape[1]
    for facet in range(len(normals)):
        for point in range(len(heights)):
            heights[point] = 0.0
        for axis in range(dimension):
            row, weight = coordinates[axis], normals[facet, axis]
            if weight <= ON_FACET:
                if count < room:
                    pairs[0, count], pairs[1, count] = facet, axis
                count += 1
            for point in range(len(heights)):
                heights[point] += weight * row[point]
        for point in range(len(heights)):
            if heights[point] >= 1 - ON_FACET:
                if count < room:
                    pairs[0, count], pairs[1, count] = facet, dimension + point
                count += 1
                for axis in range(dimension):
                    is_positive[facet, axis] |= coordinates[axis, point] > ON_FACET
    return count


def _maximal(rows: Ints, columns: Ints, sizes: tuple[int, int]) -> Bools:
    """The rows of a sparse pattern that no other row contains. Of equal rows, the first.

    The entries of each row must come in ascending order.
    """
    kept = np.zeros(sizes[0], bool)
    _mark_maximal(*_grouped(rows, columns, sizes[0]), *_grouped(columns, rows, sizes[1]), kept)
    return kept


def _grouped(keys: Ints, entries: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each key's entries start, and the entries by key."""
    starts = np.concatenate([[0], np.bincount(keys, minlength=count).cumsum()])
    # numpy sorts short integers in linear time.
    return starts, entries[np.argsort(keys.astype(np.min_scalar_type(count)), kind="stable")]


@lean_kernel
def _mark_maximal(
    row_starts: Ints, row_entries: Ints, column_starts: Ints, column_entries: Ints, kept: Bools
) -> None:
    for row in range(len(kept)):
        own = row_entries[row_starts[row] : row_starts[row + 1]]
        if len(own) == 0:
            continue
        rarest = own[0]
        for column in own:
            size = column_starts[column + 1] - column_starts[column]
            if size < column_starts[rarest + 1] - column_starts[rarest]:
                rarest = column
        kept[row] = True
        for other in column_entries[column_starts[rarest] : column_starts[rarest + 1]]:
            theirs = row_entries[row_starts[other] : row_starts[other + 1]]
            goes_first = len(theirs) > len(own) or (len(theirs) == len(own) and other < row)
            if goes_first and _is_within(own, theirs):
                kept[row] = False
                break


@subroutine
def _is_within(some: Ints, others: Ints) -> bool:
    """For ascending lists."""
    at = 0
    for entry in some:
        while at < len(others) and others[at] < entry:
            at += 1
        if at == len(others) or others[at] != entry:
            return False
    return True


def row_order(rows: Floats) -> Ints:
    """Of non-negative rows: lexicographic, without letting rounding break ties."""
    if rows.size == 0:
        return np.arange(len(rows))
    scale = rows.max(axis=0)
    digits = np.rint(rows / np.where(scale > 0, scale, 1) * 1e11).astype(">u8", order="C")
    # Big-endian bytes sort as their numbers do, so one sort serves all the columns.
    return np.argsort(digits.view(f"S{digits[0].nbytes}")[:, 0], kind="stable")
