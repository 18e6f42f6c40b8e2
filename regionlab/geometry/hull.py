"""The down-closed convex hull of points that arrive a few at a time.

Design. A general hull code such as Qhull wants all points at once and splits every facet into
simplices. A tracer finds each point from the last hull's facets, and the facets of a region often
hold hundreds of vertices. So this is an incremental *double description*: the facets h·x ≤ 1, and
for each the *generators* on it, which are points and the downward directions −e_j.

To add a point, `insertion.py` finds the facets that it lies beyond. Each ridge between such a
facet and one that stays gives a new facet, through the ridge and the point. Two facets meet in a
ridge if no third holds all the generators that they share, which is a test on bits. The new normal
is a convex combination of the two old ones, so no linear system is solved. The same combination of
the old facets' `bounds` bounds the new one, so the tracer knows its gap without asking the oracle.

Facets and their links to generators live in flat arrays that numba can walk. A removed facet is
only marked, and the arrays are rebuilt when they are full. `pruning.py` finally drops what x ≥ 0
implies, and merges split facets.
"""

import numpy as np

from regionlab.geometry import insertion
from regionlab.geometry.insertion import FACETS, GENERATORS, LINKS, Scratch, Store
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import TooLargeError

MAX_FACETS = 300_000
AXES_PER_FACET = 16
FIRST_CAPACITY = 1024
# A full store is rebuilt this many times as large as its live facets need, within MOST_ROOM.
GROWTH, LEAST_GROWTH, MOST_ROOM = 3, 1.25, 2 * MAX_FACETS


class Hull:
    """conv(points) − R₊ᵈ, for points of a convex set scaled to reach exactly 1 on every axis.

    By default this is a double description, which keeps each facet whole and is fast however many
    vertices a facet has. It needs every "on the facet or not" decided rightly, so it declines a
    point whose place rounding could decide, or around which earlier decisions contradict each
    other. A `simplicial` hull takes any point, and stays a closed surface whatever is decided,
    at the price of splitting facets.

    Facet numbers are valid until the next `add`.
    """

    def __init__(self, dimension: int, *, simplicial: bool = False) -> None:
        self.dimension = d = dimension
        self.simplicial = simplicial
        # Begin with a small box, which the set's own points soon swallow.
        corner = 0.5 / d
        points = np.vstack([-np.ones((d, d)), np.full(d, corner)])
        self.labels = np.array([-1])
        holds = np.ones((d + 1, d + 1), dtype=bool)
        holds[0, d] = False
        holds[np.arange(1, d + 1), np.arange(d)] = False
        normals = np.vstack([np.zeros(d), np.eye(d) / corner])
        links = np.ascontiguousarray(np.argwhere(holds), np.int32)
        self._store = _new_store(
            normals.T, normals.sum(axis=1), np.zeros(d + 1, bool), len(links), points, GROWTH
        )
        insertion.link_all(self._store, links, np.arange(d + 1))
        # How many words of 64 bits the generators around one point have needed.
        self._words = 1
        self._scratch = _new_scratch(self._store, self._words)

    def add(self, points: Floats, labels: Ints, *, margin: float = 0.0) -> Ints:
        """Add the points that lie more than `margin` outside, in order. Each keeps its label.

        Returns the positions of those declined. They are often taken later, once other points have
        removed the thin facets.
        """
        return self.add_until(np.inf, points, labels, margin=margin)[0]

    def add_until(
        self, facet_count: float, points: Floats, labels: Ints, *, margin: float = 0.0
    ) -> tuple[Ints, int]:
        """`add`, but stop soon after the facets pass this count. Also returns how many of the
        points were dealt with."""
        points, outcomes = np.ascontiguousarray(points), np.full(len(points), insertion.INSIDE)
        done, growth = 0, 0.0
        try:
            while done < len(points):
                self._make_room_for(len(points) - done)
                facet_entries = self.bounds.size * self.dimension
                insertion.insert_all.expect((len(points) - done) * facet_entries)
                step = insertion.insert_all(
                    self._store,
                    self._fitting_scratch(),
                    points[done:],
                    margin,
                    self.simplicial,
                    outcomes[done:],
                )
                done += step
                if done == len(points):
                    break
                if outcomes[done] == insertion.NO_WORDS:
                    self._words *= 2
                    continue
                if step and len(self.facets) > facet_count:
                    break
                most_growth = MOST_ROOM / self.size
                is_full = most_growth < LEAST_GROWTH or (not step and growth >= most_growth)
                if outcomes[done] == insertion.TOO_LONG or is_full:
                    raise TooLargeError(
                        f"a polytope with {self.dimension} axes has too many facets to list: "
                        f"{len(self.facets):,} so far. Use fewer axes."
                    )
                growth = min(GROWTH if step else max(2 * growth, GROWTH), most_growth)
                self._compact(growth)
        finally:  # The hull stays whole, so a caller can keep what it has.
            self.labels = np.concatenate([self.labels, labels[outcomes == insertion.ADDED]])
        return np.flatnonzero(outcomes == insertion.UNCLEAR), done

    def _make_room_for(self, count: int) -> None:
        store = self._store
        needed = store.used[GENERATORS] + count
        if needed > len(store.spans):
            more = 2 * needed - len(store.spans)
            self._store = store._replace(
                spans=np.concatenate([store.spans, np.zeros((more, 3), np.int64)]),
                points=np.concatenate([store.points, np.zeros((more, self.dimension))]),
            )

    def _fitting_scratch(self) -> Scratch:
        store, old = self._store, self._scratch
        is_short = len(old.slack) <= len(store.alive) or len(old.generators) <= len(store.spans)
        if is_short or len(old.masks) < self._words:
            self._scratch = _new_scratch(store, self._words)
        return self._scratch

    def _compact(self, growth: float) -> None:
        old = self._store
        alive, links = np.flatnonzero(old.alive), old.links[: old.used[LINKS]]
        self._store = _new_store(
            old.normals.take(alive, axis=1),
            old.bounds[alive],
            old.measured[alive],
            int(np.count_nonzero(old.alive.take(links[:, insertion.FACET]))),
            old.points[: old.used[GENERATORS]],
            growth,
        )
        insertion.link_all(self._store, links, np.where(old.alive, old.alive.cumsum() - 1, -1))

    @property
    def points(self) -> Floats:
        """One for each of `labels`."""
        return self._store.points[self.dimension : self._store.used[GENERATORS]]

    @property
    def facets(self) -> Ints:
        """The numbers of the present facets, without the one at infinity."""
        return np.flatnonzero(self._store.alive[: self._store.used[FACETS]])[1:]

    @property
    def size(self) -> int:
        """The facets as they count against `MAX_FACETS`: with many axes, each counts as several."""
        return int(np.count_nonzero(self._store.alive) * max(1, self.dimension / AXES_PER_FACET))

    @property
    def bounds(self) -> Floats:
        """By facet number: an upper bound on h·x over the convex set. 0 for removed facets."""
        return self._store.bounds[: self._store.used[FACETS]]

    @property
    def measured(self) -> Bools:
        """By facet number: whether `measure` gave its bound."""
        return self._store.measured[: self._store.used[FACETS]]

    def measure(self, facets: Ints, support_values: Floats) -> None:
        self._store.bounds[facets] = support_values
        self._store.measured[facets] = True

    def normals(self, facets: Ints) -> Floats:
        """The h of h·x ≤ 1."""
        return np.ascontiguousarray(self._store.normals.take(facets, axis=1).T)

    def anchors(self, facets: Ints) -> Ints:
        """The label of a point on each facet."""
        newest = self._store.links[self._store.first_of_facet[facets], insertion.GENERATOR]
        return self.labels[newest - self.dimension]

    def links(self) -> np.ndarray:
        """One row of the store for each generator on each of `facets`."""
        store = self._store
        links = store.links[: store.used[LINKS]]
        facets = links[:, insertion.FACET]
        return links.compress(store.alive.take(facets) & (facets > 0), axis=0)

    def simplices(self) -> Ints:
        """For a simplicial hull: the d generators of each of `facets`.

        −1−j stands for the direction −e_j, and anything else is a point's label.
        """
        links = self.links()
        generators = links[np.argsort(links[:, insertion.FACET]), insertion.GENERATOR]
        names = np.concatenate([-1 - np.arange(self.dimension), self.labels])
        return names[generators].reshape(-1, self.dimension)


def _new_store(
    normals: Floats,
    bounds: Floats,
    measured: Bools,
    link_count: int,
    points: Floats,
    growth: float,
) -> Store:
    """For these facets, with `normals` by [axis, facet], and room for their links."""
    dimension, count = normals.shape
    capacity = max(FIRST_CAPACITY, int(growth * count))
    link_capacity = max(FIRST_CAPACITY * dimension, int(growth * link_count))
    store = Store(
        used=np.array([count, 0, len(points), 0]),
        normals=np.zeros((dimension, capacity)),
        alive=np.arange(capacity) < count,
        bounds=np.zeros(capacity),
        measured=np.zeros(capacity, bool),
        links=np.empty((link_capacity, 3), np.int32),
        first_of_facet=np.full(capacity, -1),
        holders=np.empty(insertion.HOLDERS_PER_LINK * link_capacity, np.uint32),
        spans=np.zeros((len(points), 3), np.int64),
        points=points,
    )
    store.normals[:, :count] = normals
    store.bounds[:count] = bounds
    store.measured[:count] = measured
    return store


def _new_scratch(store: Store, words: int) -> Scratch:
    # Lists are written one entry past their end.
    facets, generators = len(store.alive) + 1, len(store.spans) + 1
    return Scratch(
        slack=np.empty(facets),
        near=np.empty(facets, np.int64),
        generators=np.empty(generators, np.int64),
        is_listed=np.zeros(generators, bool),
        tally=np.empty(facets, np.int64),
        around=np.empty(facets, np.int64),
        masks=np.empty((words, facets), np.int64),
        meeting=np.empty(facets, np.int64),
        horizon=np.empty((facets, 2), np.int64),
    )
