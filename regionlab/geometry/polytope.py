"""Down-closed polytopes in the non-negative orthant."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from regionlab.geometry.containment import Ordered, UnlikeError, least_factor
from regionlab.geometry.hull import Hull
from regionlab.geometry.lists import LazyList, Lists
from regionlab.geometry.pruning import ON_FACET, prune, row_order
from regionlab.model import values
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import InputError, require_type
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY

POINTS_PER_REPORT = 128


class Implicit(Protocol):
    """What answers for a polytope in place of a list that it lacks."""

    @property
    def dimension(self) -> int: ...

    def best_points(self, weights: Floats) -> Floats: ...

    def gauge(self, point: Floats) -> float: ...

    def scaled(self, factor: float) -> "Implicit": ...


class Polytope(Lists, Ordered):
    """{x ≥ 0 : normals·x ≤ offsets}, which is also everything below conv(pareto_vertices).

    It may be an inner bound of a *true set*, and it may lack its vertices, its facets or both.
    `a <= b` says whether `a` lies inside `b`, and `<`, `==`, `>=` and `>` follow from that.

    Args:
        pareto_vertices: None if they are not listed.
        normals: None if the facets are not listed.
        offsets: None if the facets are not listed.
        outer_offsets: By default the `offsets`.
        gap: The true set lies within (1 + gap) × this one.
        witnesses: For each Pareto vertex, what it came from, such as a row of points or a policy.
        implicit: What is asked where a list is needed and missing.
        refusal: The message of the `TooLargeError` that asking for a missing list raises.
        summary: The result of `summary()`, if it is known and would otherwise take solves.
    """

    def __init__(
        self,
        pareto_vertices: Floats | None = None,
        normals: Floats | None = None,
        offsets: Floats | None = None,
        *,
        outer_offsets: Floats | None = None,
        gap: float = 0.0,
        witnesses: Any = None,
        implicit: Implicit | None = None,
        refusal: str = "this polytope lacks that list.",
        summary: Mapping[str, Any] | None = None,
    ) -> None:
        self._given = {
            "pareto_vertices": pareto_vertices,
            "normals": normals,
            "offsets": offsets,
            "outer_offsets": outer_offsets,
            "gap": gap,
            "witnesses": witnesses,
            "implicit": implicit,
            "refusal": refusal,
        }
        self._implicit = implicit
        vars(self).update(summary or {})

    def replace(self, **changes: Any) -> "Polytope":
        """With some of the arguments changed."""
        return Polytope(**self._given | changes)

    @staticmethod
    def from_points(points: Any) -> "Polytope":
        """Everything that lies below some mixture of these points, given one to a row.

        Examples:
            >>> import regionlab as rl
            >>> rl.Polytope.from_points([[2, 0], [0, 2], [0.5, 0.5]]).pareto_vertices.tolist()
            [[0.0, 2.0], [2.0, 0.0]]
        """
        points = _checked("points", points, (None, None), "equally long rows of numbers")
        if not len(points):
            raise InputError("points: give one or more, one to a row.")
        return hull_of(points)

    @staticmethod
    def from_inequalities(normals: Any, offsets: Any) -> "Polytope":
        """{x ≥ 0 : normals·x ≤ offsets}, for non-negative data that bound every axis.

        The polar of a down-closed polytope is down-closed too, and swaps facets with vertices.
        """
        normals = _checked("normals", normals, (None, None), "equally long rows of numbers")
        offsets = _checked("offsets", offsets, (len(normals),), "a number for each normal")
        flat = normals[offsets <= 0].sum(axis=0) > 0
        polar_points = normals[offsets > 0][:, ~flat] / offsets[offsets > 0, None]
        polar = hull_of(np.vstack([polar_points, np.zeros((~flat).sum())]))
        if not polar.offsets.all():
            raise InputError("the inequalities leave an axis unbounded. Leave that axis out.")
        vertices = polar.normals / polar.offsets[:, None] if polar.dimension else np.zeros((1, 0))
        facets = polar.pareto_vertices[: None if polar.dimension else 0]
        return assemble(vertices, facets, ~flat)

    @property
    def witnesses(self) -> Any:
        """What each Pareto vertex came from."""
        return self._listed("witnesses")

    @cached_property
    def outer(self) -> "Polytope":
        """A polytope that holds the true set. With no gap it is this one."""
        return Polytope.from_inequalities(self.normals, self.outer_offsets) if self.gap else self

    @property
    def dimension(self) -> int:
        """The number of axes."""
        if self._implicit is not None:
            return self._implicit.dimension
        return int((self.pareto_vertices if self.lists_vertices else self.normals).shape[1])

    @cached_property
    def extent(self) -> Floats:
        """The largest value on each axis."""
        if self.lists_vertices:
            return self.pareto_vertices.max(axis=0)
        axes = np.eye(self.dimension)
        return self.best_points(axes).max(axis=0) if self.dimension else np.ones(0)

    def support(self, weights: Any) -> float:
        """The largest weights·x. Negative weights are allowed."""
        weights = np.maximum(self._vector("weights", weights), 0.0)
        return float(self.best_points(weights[None])[0] @ weights)

    def best_points(self, weights: Any) -> Floats:
        """For each row of non-negative weights, a point with the largest weighted sum."""
        shape = None, self.dimension
        weights = _checked("weights", weights, shape, f"rows of {self.dimension} numbers")
        if self._implicit is not None and not self.lists_vertices:
            return self._implicit.best_points(weights)
        return np.asarray(self.pareto_vertices[(weights @ self.pareto_vertices.T).argmax(axis=1)])

    def gauge(self, point: Any) -> float:
        """The least t such that a point of the orthant lies in t × this polytope."""
        point = np.maximum(self._vector("point", point), 0.0)
        if self._implicit is not None and not self.lists_facets:
            return self._implicit.gauge(point)
        heights = self.normals @ point
        with np.errstate(divide="ignore"):
            return float((heights[heights > 0] / self.offsets[heights > 0]).max(initial=0))

    def contains(self, point: Any) -> bool:
        """Whether a point lies inside, to a relative 1e-9."""
        point = self._vector("point", point)
        return bool(np.all(point >= 0) and self.gauge(point) <= 1 + ACCURACY)

    @cached_property
    def max_min(self) -> float:
        """The largest g such that (g, ..., g) lies inside."""
        if self.lists_facets:
            return float(self.offsets.min(initial=np.inf))
        return 1 / self.gauge(np.ones(self.dimension)) if self.dimension else np.inf

    @cached_property
    def common_share(self) -> float:
        """The largest share of its own `extent` that every axis can have at once."""
        return 1 / max(self.gauge(self.extent), 1)

    def summary(self) -> dict[str, Any]:
        """What a report shows. It is kept, so that printing one afterwards solves nothing."""
        return {"extent": self.extent, "max_min": self.max_min, "common_share": self.common_share}

    def scaled(self, factor: float) -> "Polytope":
        """Every point times a positive factor."""
        factor = float(values.positive("factor", factor, dimensions=(0,)))
        lengths = {key: self._given[key] for key in ("pareto_vertices", "offsets", "outer_offsets")}
        scaled = {key: length * factor for key, length in lengths.items() if length is not None}
        return self.replace(**scaled, implicit=self._implicit and self._implicit.scaled(factor))

    def with_witnesses(self, make: Callable[[Any], Any]) -> "Polytope":
        """With `make(witness)` in place of each witness, worked out on request."""
        return self.replace(witnesses=LazyList(make, self.witnesses))

    def project(self, axes: Sequence[int]) -> "Polytope":
        """The shadow on these axes, in this order. It equals the slice with the others at 0."""
        return self.section(self._columns("axes", axes), np.zeros(self.dimension))

    def slice(self, fixed: Mapping[int, float]) -> "Polytope":
        """The points whose axes in `fixed` have those values, on the remaining axes."""
        base = np.zeros(self.dimension)
        require_type("fixed", fixed, Mapping, "Give a dict from an axis's position to its value.")
        columns = self._columns("fixed", fixed)
        base[columns] = [values.number("fixed", e) for e in fixed.values()]
        if not self.contains(base):
            raise InputError("the slice misses the region. Fix those exponents at lower values.")
        return self.section(np.delete(range(self.dimension), columns).tolist(), base)

    def section(self, axes: Sequence[int], held: Floats) -> "Polytope":
        """What these axes can have while every other keeps its value in `held`, a point inside.

        At 0 it is a projection, whose witnesses are rows of `pareto_vertices` if those are listed.
        """

        def cut(offsets: Floats) -> Polytope:
            room = offsets - self.normals @ held
            room[room < ON_FACET * offsets] = 0
            return Polytope.from_inequalities(self.normals[:, list(axes)], room)

        is_shadow = self.lists_vertices and not held.any()
        inner = hull_of(self.pareto_vertices[:, list(axes)]) if is_shadow else cut(self.offsets)
        return inner.within(cut(self.outer_offsets)) if self.gap else inner

    def within(self, outer: "Polytope") -> "Polytope":
        """As an inner bound of a true set that lies in `outer`."""
        supports = np.array([outer.support(normal) for normal in self.normals])
        beyond = supports > self.offsets * (1 + ACCURACY)
        with np.errstate(divide="ignore"):
            gap = float((supports[beyond] / self.offsets[beyond]).max(initial=1)) - 1
        return self.replace(outer_offsets=np.where(beyond, supports, self.offsets), gap=gap)

    @cached_property
    def vertices(self) -> Floats:
        """Every vertex, beginning with `pareto_vertices`."""
        from regionlab.geometry.shadows import all_vertices

        return all_vertices(self)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw on matplotlib `Axes` and return them. See `regionlab.plot_polytope`."""
        from regionlab.figures.regions import plot_polytope

        return plot_polytope(self, ax=ax, **options)

    def __hash__(self) -> int:
        """Equal polytopes need not have the same numbers, so none of those can count."""
        return self.dimension

    def _pairs(self, other: object) -> list[tuple["Polytope", "Polytope"]] | None:
        if isinstance(other, Polytope) and other.dimension != self.dimension:
            raise UnlikeError(self.dimension, other.dimension)
        return [(self, other)] if isinstance(other, Polytope) else None

    def _holds(self, other: "Polytope") -> bool:
        return least_factor(self, other, range(self.dimension)).is_held

    def __repr__(self) -> str:
        shown = (f"{key}={self._given[key]!r}" for key in ("pareto_vertices", "normals", "offsets"))
        return f"Polytope({', '.join(shown)})"

    def _vector(self, role: str, given: Any) -> Floats:
        wanted = f"a list of {self.dimension} numbers, one for each axis"
        return _checked(role, given, (self.dimension,), wanted, least=-np.inf)

    def _columns(self, role: str, given: Any) -> list[int]:
        known = range(-self.dimension, self.dimension)
        columns: list[Any] = list(given) if isinstance(given, Iterable) else [None]
        if not all(isinstance(k, int | np.integer) and k in known for k in columns):
            raise InputError(f"{role}: name axes by position, from 0 to {self.dimension - 1}.")
        return columns


def _checked(
    role: str, given: Any, shape: tuple[int | None, ...], wanted: str, least: float = 0.0
) -> Floats:
    """A user's array. None in `shape` stands for any length."""
    try:
        array = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{role}: give {wanted}.") from None
    lengths = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(needed not in (None, length) for needed, length in lengths):
        raise InputError(f"{role}: give {wanted}.")
    remedy = f"Give finite numbers{' from 0 up' if least == 0 else ''}."
    values.require(role, array, np.isfinite(array) & (array >= least), remedy)
    return array


def hull_of(points: Floats) -> Polytope:
    """The down-closed hull. Its witnesses say which of the points its Pareto vertices are."""
    extent = points.max(axis=0)
    live = extent > 0
    if live.sum() <= 1:
        top = points.sum(axis=1).argmax(keepdims=True)
        return assemble(points[top][:, live], np.diag(1 / extent[live]), live, top)
    scaled = points[:, live] / extent[live]
    # Only the points beyond the simplex of the axes' ends tie axes together.
    is_tied = np.zeros_like(live)
    is_tied[live] = scaled[scaled.sum(axis=1) > 1 + ON_FACET].any(axis=0)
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
            declined = np.append(declined, some[hull.add(scaled[some], some, margin=ON_FACET)])
        if len(declined) == len(waiting):
            hull, declined = Hull(hull.dimension, simplicial=True), order
        waiting = declined
    report_progress("Pruning the hull")
    return finish(hull, extent, points)


def _with_lone_axes(points: Floats, is_tied: Bools) -> Polytope:
    """An axis that is tied to no other adds one vertex, its end, and a term to every facet. In a
    hull it would double the facets."""
    extent = points.max(axis=0)
    live, rows = extent > 0, np.zeros(0, np.int64)
    lone = live & ~is_tied
    normals = np.where(lone, 1 / np.where(lone, extent, 1), 0)[None]
    if is_tied.any():
        core = hull_of(points[:, is_tied])
        rows, normals = core.witnesses, normals.repeat(len(core.offsets), axis=0)
        normals[:, is_tied] = core.normals / core.offsets[:, None]
    rows = np.concatenate([rows, points[:, lone].argmax(axis=0)])
    return assemble(points[rows][:, live], normals[:, live], live, rows)


def finish(
    hull: Hull, extent: Floats, points_by_label: Floats, *, exact_within: float = np.inf
) -> Polytope:
    """Prune a hull of the axes with extent > 0, and return it to the original units.

    Its witnesses are the points' labels. A facet's bound becomes its outer offset, unless it
    passes the facet by no more than the share `exact_within`.
    """
    live, facets = extent > 0, hull.facets
    normals, whole_links = hull.normals(facets), None if hull.simplicial else len(hull.links())
    kept_facets, kept_points = prune(normals, hull.points, whole_links)
    labels, bounds = hull.labels[kept_points], hull.bounds[facets[kept_facets]]
    normals = np.where(normals > ON_FACET, normals, 0)[kept_facets] / extent[live]
    bounds[bounds <= 1 + exact_within] = 1
    return assemble(points_by_label[labels][:, live], normals, live, labels, bounds)


def assemble(
    vertices: Floats,
    normals: Floats,
    live: Bools,
    witnesses: Ints | None = None,
    bounds: Floats | float = 1.0,
) -> Polytope:
    """From vertices and facets h·x ≤ 1 on the `live` axes, and `bounds` on h·x over the true set.
    The flat axes are added, and both lists are sorted."""
    all_vertices = np.zeros((len(vertices), len(live)))
    all_vertices[:, live] = vertices
    all_normals = np.vstack([np.zeros((len(normals), len(live))), np.eye(len(live))[~live]])
    sums, flat_offsets = normals.sum(axis=1), np.zeros((~live).sum())
    all_normals[: len(normals), live] = normals / sums[:, None]
    vertex_order, facet_order = row_order(all_vertices), row_order(all_normals)
    return Polytope(
        all_vertices[vertex_order],
        all_normals[facet_order],
        np.concatenate([1 / sums, flat_offsets])[facet_order],
        outer_offsets=np.concatenate([1 / sums * bounds, flat_offsets])[facet_order],
        gap=float(np.max(bounds, initial=1)) - 1,
        witnesses=None if witnesses is None else witnesses[vertex_order],
    )
