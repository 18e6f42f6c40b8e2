"""Down-closed polytopes that stay the same when some of their axes are reordered.

For weights that fall along a class of such axes, w·x = u·s, where s holds the partial sums of x
sorted downward, and u ≥ 0 the steps by which w falls. Other weights add nothing new. So in s, the
*chamber*, the polytope is down-closed again, and has one vertex for each orbit of vertices.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from regionlab.geometry.pruning import ON_FACET
from regionlab.model.values import Bools, Floats, Ints


class Classes:
    """A partition of the axes into classes, within each of which any reordering is a symmetry."""

    def __init__(self, members: Sequence[Sequence[int]]) -> None:
        self.members = [np.array(axes, dtype=np.int64) for axes in members]

    @classmethod
    def by_name(cls, axes: Sequence[str], classes: Sequence[Sequence[str]]) -> "Classes":
        position = {name: k for k, name in enumerate(axes)}
        return cls([[position[name] for name in names] for names in classes])

    def falling_order(self, points: Floats) -> Ints:
        """For each row, the axes to read so that its entries fall along every class."""
        order = np.empty(points.shape, np.int64)
        for axes in self.members:
            order[..., axes] = axes[np.argsort(-points[..., axes], axis=-1, kind="stable")]
        return order

    def falling(self, points: Floats) -> Floats:
        return np.take_along_axis(points, self.falling_order(points), axis=-1)

    def partial_sums(self, points: Floats) -> Floats:
        """From x to s."""
        sums = self.falling(points)
        for axes in self.members:
            sums[:, axes] = sums[:, axes].cumsum(axis=1)
        return sums

    def falling_weights(self, steps: Floats) -> Floats:
        """From u to w."""
        weights = np.empty_like(steps)
        for axes in self.members:
            weights[:, axes[::-1]] = steps[:, axes[::-1]].cumsum(axis=1)
        return weights

    def class_maxima(self, row: Floats) -> Floats:
        maxima = np.empty_like(row)
        for axes in self.members:
            maxima[axes] = row[axes].max()
        return maxima

    def are_facets(self, normals: Floats, offsets: Floats, vertices: Floats) -> Bools:
        """Which facets of the chamber, given as falling weights, are facets in x too.

        The face of w holds its vertices reordered within each run of equal weights. It spans a
        run with a positive weight if one of them varies along the run. A run of zero weights
        must not be zero at all of them, or x ≥ 0 and a stronger inequality imply this one.
        """
        scale = ON_FACET * self.class_maxima(vertices.max(axis=0))
        is_facet = (offsets > 0) | (np.count_nonzero(normals, axis=1) == 1)
        for k, (normal, offset) in enumerate(zip(normals, offsets, strict=True)):
            on_face = vertices[vertices @ normal >= offset * (1 - ON_FACET)]
            for run in (run for axes in self.members for run in _runs(normal, axes)):
                first, last, noise = on_face[:, run[0]], on_face[:, run[-1]], scale[run[0]]
                if noise == 0:
                    continue
                if normal[run[0]] == 0:
                    is_facet[k] &= first.max() > noise
                elif len(run) > 1:
                    is_facet[k] &= (first - last).max() > noise
        return is_facet

    def levelled(self, rows: Floats) -> Floats:
        """Falling rows, with entries that only rounding keeps apart lowered to the least."""
        levelled = rows.copy()
        for row in levelled:
            for run in (run for axes in self.members for run in _runs(row, axes)):
                row[run] = row[run[-1]]
        return levelled

    def orbit_size(self, row: Floats) -> int:
        """How many distinct reorderings a falling row has."""
        size = 1
        for axes in self.members:
            repeats = math.prod(math.factorial(len(run)) for run in _runs(row, axes))
            size *= math.factorial(len(axes)) // repeats
        return size

    def orbit(self, row: Floats) -> Ints:
        """One row of axes for each distinct reordering: `row[result]` are the reorderings."""
        by_class = [list(_placements(_runs(row, axes), len(axes))) for axes in self.members]
        listed = np.array([np.concatenate(choice) for choice in product(*by_class)])
        orders = np.empty_like(listed)
        orders[:, np.concatenate(self.members)] = listed
        return orders


def _runs(row: Floats, axes: Ints) -> list[Ints]:
    """A class's axes, cut wherever a falling row drops by more than rounding."""
    entries = row[axes]
    return np.split(axes, np.flatnonzero(-np.diff(entries) > ON_FACET * entries[0]) + 1)


def _placements(runs: list[Ints], length: int) -> Iterator[Ints]:
    """Every way to deal the runs over `length` places, each run staying in its own order."""
    if len(runs) == 1:
        yield runs[0]
        return
    rests = list(_placements(runs[1:], length - len(runs[0])))
    for places in combinations(range(length), len(runs[0])):
        is_taken = np.zeros(length, bool)
        is_taken[list(places)] = True
        for rest in rests:
            placed = np.empty(length, np.int64)
            placed[is_taken], placed[~is_taken] = runs[0], rest
            yield placed
