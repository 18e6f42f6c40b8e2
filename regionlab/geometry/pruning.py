"""From a hull's raw facets and points to its true facets and vertices."""

import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.compiled import kernel

# In units of each axis's extent. Well above rounding, and well below the promised 1e-9.
TIGHT = 2e-11


def prune(normals: Floats, points: Floats, whole_links: int | None) -> tuple[Bools, Bools]:
    """Which facets h·x ≤ 1 and which points are needed.

    A facet is redundant if another holds all of its generators; then so is a point, if another
    generator lies on all of its facets. Last go the facets that only touch the orthant's boundary,
    which x ≥ 0 and the others imply. No removal moves an axis by more than TIGHT.

    `whole_links` is how many incidences the hull itself knows, if it keeps its facets whole. If
    there are no others, no facet holds another, and that slow search is spared.
    """
    dimension = points.shape[1]
    facets, generators = _incidences(normals, np.ascontiguousarray(points.T))
    sizes = len(normals), dimension + len(points)
    kept_facets = np.ones(len(normals), bool)
    if len(facets) != whole_links:
        kept_facets = _maximal(*_grouped(facets, generators, sizes))
    on_kept = kept_facets[facets]
    kept_generators = _maximal(*_grouped(generators[on_kept], facets[on_kept], sizes[::-1]))
    is_point = generators >= dimension
    for is_positive in points.T > TIGHT:
        inside = is_positive[generators[is_point] - dimension]
        kept_facets &= np.bincount(facets[is_point][inside], minlength=len(normals)) > 0
    return kept_facets, kept_generators[dimension:]


def _grouped(rows: Ints, columns: Ints, sizes: tuple[int, int]) -> tuple[Ints, Ints, Ints, Ints]:
    """A sparse pattern by row and by column: where each one starts, and its entries."""
    row_starts = np.concatenate([[0], np.bincount(rows, minlength=sizes[0]).cumsum()])
    column_starts = np.concatenate([[0], np.bincount(columns, minlength=sizes[1]).cumsum()])
    by_row, by_column = np.argsort(rows, kind="stable"), np.argsort(columns, kind="stable")
    return row_starts, columns[by_row], column_starts, rows[by_column]


@kernel
def _incidences(normals: Floats, coordinates: Floats) -> tuple[Ints, Ints]:
    dimension, count = coordinates.shape
    pairs = [(0, 0) for _ in range(0)]
    heights = np.empty(count)
    for facet in range(len(normals)):
        heights[:] = 0.0
        for axis in range(dimension):
            row, weight = coordinates[axis], normals[facet, axis]
            if weight <= TIGHT:
                pairs.append((facet, axis))
            for point in range(count):
                heights[point] += weight * row[point]
        for point in range(count):
            if heights[point] >= 1 - TIGHT:
                pairs.append((facet, dimension + point))
    facets, generators = np.empty(len(pairs), np.int64), np.empty(len(pairs), np.int64)
    for k in range(len(pairs)):
        facets[k], generators[k] = pairs[k]
    return facets, generators


@kernel
def _maximal(
    row_starts: Ints, row_entries: Ints, column_starts: Ints, column_entries: Ints
) -> Bools:
    """The rows that no other row contains. Of equal rows, the first."""
    kept = np.zeros(len(row_starts) - 1, np.bool_)
    marked_by = np.full(len(column_starts) - 1, -1)
    for row in range(len(kept)):
        own = row_entries[row_starts[row] : row_starts[row + 1]]
        if len(own) == 0:
            continue
        rarest = own[0]
        for column in own:
            marked_by[column] = row
            size = column_starts[column + 1] - column_starts[column]
            if size < column_starts[rarest + 1] - column_starts[rarest]:
                rarest = column
        kept[row] = True
        for other in column_entries[column_starts[rarest] : column_starts[rarest + 1]]:
            size = row_starts[other + 1] - row_starts[other]
            if size > len(own) or (size == len(own) and other < row):
                common = 0
                for column in row_entries[row_starts[other] : row_starts[other + 1]]:
                    common += marked_by[column] == row
                if common == len(own):
                    kept[row] = False
                    break
    return kept
