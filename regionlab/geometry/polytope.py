"""Down-closed polytopes in the non-negative orthant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.geometry.hull import Hull
from regionlab.geometry.pruning import TIGHT, prune
from regionlab.model import values
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY

MAX_VERTICES = 2_000_000
MAX_AXES_FOR_ALL_VERTICES = 16
POINTS_PER_REPORT = 128
FEW_POINTS = 32


@dataclass(frozen=True, eq=False)
class Polytope:
    """{x ≥ 0 : normals·x ≤ offsets}, which is also everything below conv(pareto_vertices).

    Attributes:
        pareto_vertices: The vertices that no other point beats on every axis, one to a row.
        normals: One row for each facet, non-negative and summing to 1. An axis j that is always 0
            has the facet x_j ≤ 0.
        offsets: The right-hand side of each facet.
    """

    pareto_vertices: Floats
    normals: Floats
    offsets: Floats

    @staticmethod
    def from_points(points: Any) -> "Polytope":
        """Everything that lies below some mixture of these points, given one to a row.

        Examples:
            >>> import regionlab as rl
            >>> rl.Polytope.from_points([[2, 0], [0, 2], [0.5, 0.5]]).pareto_vertices.tolist()
            [[0.0, 2.0], [2.0, 0.0]]
        """
        return hull_of(_checked_points(points))[0]

    @staticmethod
    def from_inequalities(normals: Floats, offsets: Floats) -> "Polytope":
        """{x ≥ 0 : normals·x ≤ offsets}, for non-negative data that bound every axis.

        The polar of a down-closed polytope is down-closed too, and swaps facets with vertices.
        """
        flat = normals[offsets <= 0].sum(axis=0) > 0
        polar_points = normals[offsets > 0][:, ~flat] / offsets[offsets > 0, None]
        polar = hull_of(np.vstack([polar_points, np.zeros((~flat).sum())]))[0]
        if not polar.offsets.all():
            raise InputError("the inequalities leave an axis unbounded. Leave that axis out.")
        vertices = polar.normals / polar.offsets[:, None] if polar.dimension else np.zeros((1, 0))
        facets = polar.pareto_vertices[: None if polar.dimension else 0]
        return assemble(vertices, facets, ~flat)[0]

    @property
    def dimension(self) -> int:
        """The number of axes."""
        return int(self.pareto_vertices.shape[1])

    @property
    def lists_vertices(self) -> bool:
        """False only where a region's vertices are too many to list."""
        return True

    @property
    def lists_facets(self) -> bool:
        """False only where a region's facets are too many to list."""
        return True

    @cached_property
    def extent(self) -> Floats:
        """The largest value on each axis."""
        return self.pareto_vertices.max(axis=0)

    def support(self, weights: Any) -> float:
        """The largest weights·x. Negative weights are allowed."""
        weights = np.maximum(weights, 0.0)
        return float(self.best_points(weights[None])[0] @ weights)

    def best_points(self, weights: Floats) -> Floats:
        """For each row of non-negative weights, a point with the largest weighted sum."""
        return np.asarray(self.pareto_vertices[(weights @ self.pareto_vertices.T).argmax(axis=1)])

    def gauge(self, point: Any) -> float:
        """The least t such that a point of the orthant lies in t × this polytope."""
        heights = self.normals @ np.asarray(point, dtype=float)
        with np.errstate(divide="ignore"):
            return float((heights[heights > 0] / self.offsets[heights > 0]).max(initial=0))

    def contains(self, point: Any) -> bool:
        """Whether a point lies inside, to a relative 1e-9."""
        return bool(np.all(np.asarray(point) >= 0) and self.gauge(point) <= 1 + ACCURACY)

    @property
    def max_min(self) -> float:
        """The largest g such that (g, ..., g) lies inside."""
        return float(self.offsets.min(initial=np.inf))

    @cached_property
    def common_share(self) -> float:
        """The largest share of its own `extent` that every axis can have at once."""
        return 1 / max(self.gauge(self.extent), 1)

    def summary(self) -> dict[str, Any]:
        """What a report shows. It is kept, so that printing one afterwards solves nothing."""
        return {"extent": self.extent, "max_min": self.max_min, "common_share": self.common_share}

    def scaled(self, factor: float) -> "Polytope":
        """Every point times a positive factor."""
        return Polytope(self.pareto_vertices * factor, self.normals, self.offsets * factor)

    def project(self, axes: Sequence[int]) -> "Polytope":
        """The shadow on these axes, in this order. It equals the slice with the others at 0."""
        return Polytope.from_points(self.pareto_vertices[:, list(axes)])

    def slice(self, fixed: Mapping[int, float]) -> "Polytope":
        """The points whose axes in `fixed` have those values, on the remaining axes."""
        base = np.zeros(self.dimension)
        base[list(fixed)] = list(fixed.values())
        if not self.contains(base):
            raise InputError("the slice misses the region. Fix those exponents at lower values.")
        room = self.offsets - self.normals @ base
        room[room < TIGHT * self.offsets] = 0
        free = [axis for axis in range(self.dimension) if axis not in fixed]
        return Polytope.from_inequalities(self.normals[:, free], room)

    @cached_property
    def vertices(self) -> Floats:
        """Every vertex, beginning with `pareto_vertices`.

        Those that are positive on just the axes S are Pareto vertices of the shadow on S. Each
        is the shadow of a vertex with more positive axes, so only such sets S are visited.
        """
        noise = TIGHT * self.extent
        widest = int((self.pareto_vertices > noise).sum(axis=1).max())
        if widest > MAX_AXES_FOR_ALL_VERTICES:
            raise TooLargeError(
                f"a vertex with {widest} positive axes has 2^{widest} vertices below it, past the "
                f"limit of {MAX_AXES_FOR_ALL_VERTICES} such axes. Use the Pareto vertices."
            )
        found, count = [self.pareto_vertices], 0
        pareto_supports = set(map(bytes, self.pareto_vertices > noise))
        # Each shadow is taken from a slightly larger one, which has few points left.
        pending = [(self.extent > 0, self.pareto_vertices)]
        seen = {bytes(pending[0][0])}
        while pending:
            axes, points = pending.pop()
            report_progress(f"{count:,} vertices so far")
            for kept in _next_supports(axes, points > noise):
                if bytes(kept) in seen:
                    continue
                seen.add(bytes(kept))
                shadow = points * kept
                shadow = shadow[_extreme_rows(shadow)]
                pending.append((kept, shadow))
                new = shadow[((shadow > noise) == kept).all(axis=1)]
                found.append(new[~self._is_pareto(new)] if bytes(kept) in pareto_supports else new)
                count += len(new)
            if count > MAX_VERTICES:
                raise TooLargeError(
                    f"the polytope has more than the limit of {MAX_VERTICES:,} vertices. "
                    "Use the Pareto vertices."
                )
        return np.vstack(found)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw on matplotlib `Axes` and return them. See `regionlab.plot_polytope`."""
        from regionlab.figures.regions import plot_polytope

        return plot_polytope(self, ax=ax, **options)

    def _is_pareto(self, points: Floats) -> Bools:
        close = np.abs(points[:, None] - self.pareto_vertices) <= TIGHT * self.extent
        return np.asarray(np.asarray(close.all(axis=2)).any(axis=1))


def _checked_points(given: Any) -> Floats:
    try:
        points = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.ndim != 2 or not len(points):
        raise InputError("points: give one or more equally long rows of numbers, one per point.")
    is_usable = np.isfinite(points) & (points >= 0)
    values.require("points", points, is_usable, "Give finite numbers from 0 up.")
    return points


def _extreme_rows(points: Floats) -> Ints:
    """The rows that are Pareto vertices. Most shadows are plain enough to need no hull."""
    if len(points) == 1:
        return np.zeros(1, np.int64)
    if len(points) <= FEW_POINTS:
        extent = points.max(axis=0)
        scaled = points[:, extent > 0] / extent[extent > 0]
        # A point that is clearly best along its own direction is a vertex.
        heights = scaled @ scaled.T
        own = heights.diagonal().copy()
        np.fill_diagonal(heights, 0)
        is_vertex = own > heights.max(axis=0) + ACCURACY
        if (scaled[:, None] <= scaled[is_vertex]).all(axis=2).any(axis=1).all():
            return np.flatnonzero(is_vertex)
    return hull_of(points)[1]


def _next_supports(axes: Bools, supports: Bools) -> list[Bools]:
    """The smaller supports of a shadow's vertices. If one is positive on all of the shadow's
    `axes`, then also those axes less each one in turn."""
    distinct = {bytes(row): row for row in supports}
    if distinct.pop(bytes(axes), None) is None:
        return list(distinct.values())
    return [*distinct.values(), *(axes & ~np.eye(len(axes), dtype=bool)[axes])]


def hull_of(points: Floats) -> tuple[Polytope, Ints]:
    """The down-closed hull, and which of the points its Pareto vertices are."""
    extent = points.max(axis=0)
    live = extent > 0
    if live.sum() <= 1:
        top = points.sum(axis=1).argmax(keepdims=True)
        return assemble(points[top][:, live], np.diag(1 / extent[live]), live)[0], top
    scaled = points[:, live] / extent[live]
    # Only the points beyond the simplex of the axes' ends tie axes together.
    is_tied = np.zeros_like(live)
    is_tied[live] = scaled[scaled.sum(axis=1) > 1 + TIGHT].any(axis=0)
    if (live & ~is_tied).any():
        return _with_lone_axes(points, is_tied)
    # Far points first, so that few near ones ever enter.
    order = np.argsort(-(scaled**2).sum(axis=1), kind="stable")
    hull = Hull(int(live.sum()))
    waiting = order
    while len(waiting):
        declined = waiting[:0]
        for start in range(0, len(waiting), POINTS_PER_REPORT):
            report_progress(f"Taking a hull: {start:,} of {len(waiting):,} added")
            some = waiting[start : start + POINTS_PER_REPORT]
            declined = np.append(declined, some[hull.add(scaled[some], some, margin=TIGHT)])
        if len(declined) == len(waiting):
            hull, declined = Hull(hull.dimension, simplicial=True), order
        waiting = declined
    report_progress("Pruning the hull")
    polytope, labels, _ = finish(hull, extent, points)
    return polytope, labels


def _with_lone_axes(points: Floats, is_tied: Bools) -> tuple[Polytope, Ints]:
    """An axis that is tied to no other adds one vertex, its end, and a term to every facet. In a
    hull it would double the facets."""
    extent = points.max(axis=0)
    live, rows = extent > 0, np.zeros(0, np.int64)
    lone = live & ~is_tied
    normals = np.where(lone, 1 / np.where(lone, extent, 1), 0)[None]
    if is_tied.any():
        core, rows = hull_of(points[:, is_tied])
        normals = normals.repeat(len(core.offsets), axis=0)
        normals[:, is_tied] = core.normals / core.offsets[:, None]
    rows = np.concatenate([rows, points[:, lone].argmax(axis=0)])
    polytope, order, _ = assemble(points[rows][:, live], normals[:, live], live)
    return polytope, rows[order]


def offsets_around(inner: Polytope, outer: Polytope) -> tuple[Floats, float]:
    """How far the outer polytope reaches along each normal of the inner one, and the gap: the
    least g for which it lies within (1 + g) × the inner."""
    supports = np.array([outer.support(normal) for normal in inner.normals])
    beyond = supports > inner.offsets * (1 + ACCURACY)
    with np.errstate(divide="ignore"):
        gap = float((supports[beyond] / inner.offsets[beyond]).max(initial=1)) - 1
    return np.where(beyond, supports, inner.offsets), gap


def finish(hull: Hull, extent: Floats, points_by_label: Floats) -> tuple[Polytope, Ints, Floats]:
    """Prune a hull of the axes with extent > 0, and return it to the original units.

    Also gives each Pareto vertex's label, and each facet's bound over its offset.
    """
    live, facets = extent > 0, hull.facets
    normals, whole_links = hull.normals(facets), None if hull.simplicial else len(hull.links())
    kept_facets, kept_points = prune(normals, hull.points, whole_links)
    labels = hull.labels[kept_points]
    normals = np.where(normals > TIGHT, normals, 0)[kept_facets] / extent[live]
    polytope, vertex_order, facet_order = assemble(points_by_label[labels][:, live], normals, live)
    ratios = np.concatenate([hull.bounds[facets[kept_facets]], np.ones((~live).sum())])
    return polytope, labels[vertex_order], ratios[facet_order]


def assemble(vertices: Floats, normals: Floats, live: Bools) -> tuple[Polytope, Ints, Ints]:
    """Add the flat axes to vertices and facets h·x ≤ 1, and sort both. Gives the two orders."""
    all_vertices = np.zeros((len(vertices), len(live)))
    all_vertices[:, live] = vertices
    all_normals = np.vstack([np.zeros((len(normals), len(live))), np.eye(len(live))[~live]])
    sums = normals.sum(axis=1)
    all_normals[: len(normals), live] = normals / sums[:, None]
    offsets = np.concatenate([1 / sums, np.zeros((~live).sum())])
    vertex_order, facet_order = row_order(all_vertices), row_order(all_normals)
    polytope = Polytope(all_vertices[vertex_order], all_normals[facet_order], offsets[facet_order])
    return polytope, vertex_order, facet_order


def row_order(rows: Floats) -> Ints:
    """Lexicographic, without letting rounding break ties."""
    if rows.size == 0:
        return np.arange(len(rows))
    scale = rows.max(axis=0)
    return np.lexsort(np.round(rows / np.where(scale > 0, scale, 1), 11).T[::-1])
