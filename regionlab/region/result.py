"""The error exponent region and its parts, in the user's names."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from regionlab.geometry.polytope import ACCURACY, Polytope
from regionlab.model import values
from regionlab.model.assumptions import Assumptions, check_assumptions
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.constraints import AddedConstraints
from regionlab.region.overview import region_report
from regionlab.region.problem import RegionProblem, ViewProblem
from regionlab.region.queries.max_min import max_min_of_vertices
from regionlab.region.report import polytope_report
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.region.views.effort import Effort
from regionlab.region.views.implicit import ImplicitPolytope
from regionlab.region.views.request import Hold, view_request
from regionlab.region.views.tradeoffs import sharpest_pairs
from regionlab.region.views.viewing import requests_for, take_views
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, unknown
from regionlab.support.progress import Progress, silent
from regionlab.support.text import short_list

# Values for each axis in order, or by name.
Point = Sequence[float] | Floats | Mapping[str, float]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class NamedPolytope(Displayed, ABC):
    """A down-closed set of exponents with one axis per true hypothesis.

    Down-closed means that lowering any exponent of a point keeps it in the set.

    Attributes:
        axes: The true hypotheses whose exponents are the coordinates, in order.
        unbounded: The true hypotheses whose exponents have no limit, and so no axis.
        polytope: The set without its names. All of it can be reached.
        outer_offsets: For each facet, a bound on normal·e over the true set.
        gap: The true set lies within (1 + gap) × `polytope`. 0 means exact to 1e-9, relative to
            each axis.
        unit: "nats" or "bits", per slot.
        constraints: What was added to the model's own constraints, or None.
    """

    axes: tuple[str, ...]
    unbounded: tuple[str, ...]
    polytope: Polytope
    outer_offsets: Floats
    gap: float
    unit: str
    constraints: AddedConstraints | None = None
    has_policies: ClassVar[bool] = False

    @property
    @abstractmethod
    def name(self) -> str:
        """A short name, as for a file."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def label(self, truth: str) -> str:
        """An axis's short name, as typed on the command line."""

    @abstractmethod
    def describe(self, truth: str) -> str:
        """The error whose exponent an axis is, in words."""

    @property
    def lists_vertices(self) -> bool:
        """If False, `pareto_vertices`, `vertices` and `policies` raise `TooLargeError`."""
        return self.polytope.lists_vertices

    @property
    def lists_facets(self) -> bool:
        """If False, `normals` and `offsets` raise `TooLargeError`."""
        return self.polytope.lists_facets

    @property
    def why_unlisted(self) -> str:
        """Why a list is missing. Empty if none is."""
        return self.polytope.reason if isinstance(self.polytope, ImplicitPolytope) else ""

    @property
    def pareto_vertices(self) -> Floats:
        """The vertices that no other point beats on every axis, one to a row."""
        return self.polytope.pareto_vertices

    @property
    def vertices(self) -> Floats:
        """Every vertex, the Pareto ones first. There can be 2^axes times as many."""
        return self.polytope.vertices

    @property
    def normals(self) -> Floats:
        """The facets are normals·e ≤ offsets; e ≥ 0 is implied."""
        return self.polytope.normals

    @property
    def offsets(self) -> Floats:
        """The right-hand side of each facet. Its normal sums to 1."""
        return self.polytope.offsets

    @cached_property
    def outer(self) -> Polytope:
        """A polytope that holds the true set. With no gap it is `polytope`."""
        if self.gap == 0:
            return self.polytope
        return Polytope.from_inequalities(self.normals, self.outer_offsets)

    @property
    def max_min(self) -> float:
        """Corollary 2: the largest exponent that every axis can have at once."""
        return self.polytope.max_min

    @cached_property
    def max_min_point(self) -> Floats:
        """The point that `optimize` gives: undominated, with every exponent at least `max_min`."""
        return max_min_of_vertices(self.pareto_vertices)

    @property
    def extent(self) -> Floats:
        """The largest value of each exponent, when all others are given up."""
        return self.polytope.extent

    @property
    def flat(self) -> tuple[str, ...]:
        """The axes whose exponent is always 0."""
        return tuple(np.array(self.axes, dtype=object)[self.polytope.extent == 0])

    @property
    def has_tradeoff(self) -> bool:
        """Whether no single point is best on every axis."""
        if self.lists_vertices:
            return len(self.pareto_vertices) > 1
        return self.polytope.common_share < 1 - ACCURACY

    def sharpest_pairs(self, count: int = 1) -> list[tuple[str, str]]:
        """Up to `count` pairs of axes that trade off, the hardest to have together first."""
        return [(self.axes[a], self.axes[b]) for a, b in sharpest_pairs(self.polytope, count)]

    def contains(self, point: Point) -> bool:
        """Whether these exponents can be had together. Axes that a mapping leaves out are 0."""
        if isinstance(point, Mapping):
            point = {truth: e for truth, e in point.items() if truth not in self.unbounded}
        return self.polytope.contains(self._vector("point", point))

    def support(self, weights: Point) -> float:
        """The largest weighted sum of exponents."""
        if isinstance(weights, Mapping):
            if any(weights.get(truth, 0) > 0 for truth in self.unbounded):
                return np.inf
            weights = {truth: w for truth, w in weights.items() if truth not in self.unbounded}
        return self.polytope.support(self._vector("weights", weights))

    def project(self, axes: Sequence[str]) -> Polytope:
        """What these exponents can be when the others are given up."""
        return self.polytope.project([self.axis_index(a) for a in values.names("axes", axes)])

    def slice(self, fixed: Mapping[str, float]) -> Polytope:
        """What the other exponents, in their order, can be while these are held."""
        held = {self.axis_index(truth): values.number(truth, e) for truth, e in fixed.items()}
        return self.polytope.slice(held)

    def axis_index(self, truth: str) -> int:
        """The column of this true hypothesis in `pareto_vertices` and `normals`."""
        if truth in self.unbounded:
            raise InputError(f"{self.label(truth)!r} is unbounded and has no axis. Leave it out.")
        if truth not in self.axes:
            raise unknown("axis", truth, self.axes)
        return self.axes.index(truth)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw on matplotlib `Axes` and return them. See `regionlab.plot_polytope`."""
        from regionlab.figures.regions import plot_polytope

        return plot_polytope(self, ax=ax, **options)

    def _vector(self, role: str, given: Point) -> Floats:
        """Axes that a mapping leaves out are 0."""
        if isinstance(given, Mapping):
            vector = np.zeros(len(self.axes))
            for truth, value in given.items():
                vector[self.axis_index(truth)] = values.number(f"{role}: {truth}", value)
            return vector
        if not isinstance(given, Sized) or len(given) != len(self.axes):
            raise InputError(f"{role}: give one number for each of the axes {list(self.axes)}.")
        return values.numbers(role, given, dimensions=(1,)) if self.axes else np.zeros(0)

    def __repr__(self) -> str:
        vertices = len(self.pareto_vertices) if self.lists_vertices else "unlisted"
        facets = len(self.offsets) if self.lists_facets else "unlisted"
        return (
            f"<{self.title}: axes [{short_list(map(repr, self.axes))}], {vertices} Pareto "
            f"vertices, {facets} facets, gap {self.gap:.3g}>"
        )

    def _report(self) -> Report:
        return polytope_report(self)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SubRegion(NamedPolytope):
    """The exponents e(declared|truth) that can be had together, or a projection or slice of them.

    Attributes:
        declared: The hypothesis that is wrongly declared in each of these errors.
        policies: `policies[i]` reaches `pareto_vertices[i]`.
        orbits: The lists up to symmetry, or None if no two rivals are interchangeable.
        held: In a slice, the exponents that every point keeps besides, by true hypothesis.
        given_up: In a projection, the true hypotheses whose exponents are not asked for.
        copy_of: If this is another sub-region relabelled, that one's name and the relabelling.
        problem: What it answers, from which further views are traced.
    """

    declared: str
    policies: Sequence[Policy]
    orbits: Orbits | None = None
    held: Mapping[str, float] = field(default_factory=dict)
    given_up: tuple[str, ...] = ()
    copy_of: tuple[str, Relabelling] | None = None
    problem: RegionProblem | None = None
    has_policies = True

    @property
    def is_view(self) -> bool:
        """Whether this is a projection or a slice, and not the whole sub-region."""
        return bool(self.held or self.given_up)

    @cached_property
    def max_min_point(self) -> Floats:
        """The point that `optimize` gives: undominated, with every exponent at least `max_min`."""
        if self.problem is None or (self.lists_vertices and (self.gap == 0 or self.is_view)):
            return max_min_of_vertices(self.pareto_vertices)
        return ViewProblem(self.problem, self.declared, self.axes, self.held).max_min_point()

    def view(
        self,
        axes: Sequence[str] | None = None,
        hold: Hold = None,
        *,
        tolerance: float | None = None,
        time_limit: float | None = None,
        progress: Progress = silent,
    ) -> "SubRegion":
        """A projection or a slice, with its policies. It needs no list of the whole.

        Args:
            axes: The true hypotheses to keep, in order. By default, all that are not held.
            hold: Where the other exponents are held: at one number, at "max-min", or as a dict
                by true hypothesis. By default they are given up, which gives the projection.
            tolerance: As for `exponent_region`.
            time_limit: As for `exponent_region`.
            progress: As for `exponent_region`.

        Raises:
            EmptySliceError: If no policy reaches the held exponents.

        Examples:
            >>> import regionlab as rl
            >>> part = rl.exponent_region(rl.load("machine-faults"), lists=False)["bearing"]
            >>> part.view(["normal", "overheat"], hold={"misfeed": 0.4}).axes
            ('normal', 'overheat')
        """
        effort = Effort(tolerance, time_limit, progress=progress)
        (viewed,), was_interrupted = take_views([self], [view_request(self, axes, hold)], effort)
        if was_interrupted:
            raise KeyboardInterrupt
        return viewed

    def project(self, axes: Sequence[str]) -> Polytope:
        """What these exponents can be when the others are given up."""
        if self.lists_vertices:
            return super().project(axes)
        bounded = [self.axes[self.axis_index(truth)] for truth in values.names("axes", axes)]
        return self.view(bounded).polytope

    def slice(self, fixed: Mapping[str, float]) -> Polytope:
        """What the other exponents, in their order, can be while these are held."""
        return super().slice(fixed) if self.lists_facets else self.view(hold=fixed).polytope

    @property
    def name(self) -> str:
        return self.declared

    @property
    def title(self) -> str:
        return f"Declare {self.declared}"

    def label(self, truth: str) -> str:
        return f"{self.declared}|{truth}"

    def describe(self, truth: str) -> str:
        return f"declare {self.declared} when {truth} is true"


@dataclass(frozen=True, eq=False, repr=False)
class Region(Displayed, Mapping[str, SubRegion]):
    """Theorem 1's region: the product of one sub-region per declared hypothesis.

    It maps each declared hypothesis to its `SubRegion`.

    Attributes:
        model: The model that it belongs to.
        subregions: Its parts, in order. After `view`, only those asked for.
        unit: "nats" or "bits", per slot.
    """

    model: Model
    subregions: tuple[SubRegion, ...]
    unit: str = field(kw_only=True)

    def __getitem__(self, declared: str) -> SubRegion:
        if declared not in self:
            raise unknown("hypothesis", declared, self)
        return self._by_name[declared]

    def __contains__(self, declared: object) -> bool:
        return isinstance(declared, str) and declared in self._by_name

    def get(self, declared: str, default: Any = None) -> Any:
        return self._by_name.get(declared, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    @cached_property
    def _by_name(self) -> dict[str, SubRegion]:
        return {part.declared: part for part in self.subregions}

    def __len__(self) -> int:
        return len(self.subregions)

    @property
    def gap(self) -> float:
        """The largest gap of any part. 0 means exact."""
        return max(part.gap for part in self.subregions)

    @property
    def constraints(self) -> AddedConstraints | None:
        """What was added to the model's own constraints, or None for the bare model."""
        return self.subregions[0].constraints

    @property
    def is_whole(self) -> bool:
        """Whether it has every declared hypothesis in order, each with all of its exponents."""
        return tuple(self) == self.model.hypotheses and not any(p.is_view for p in self.subregions)

    @cached_property
    def largest_exponents(self) -> Floats:
        """[declared, truth]: the largest value of each exponent, when all others are given up.

        It is infinite where the exponent is unbounded, and NaN where the region has none.
        """
        position = {name: k for k, name in enumerate(self.model.hypotheses)}
        table = np.full((len(position), len(position)), np.nan)
        for part in self.subregions:
            row = table[position[part.declared]]
            row[[position[truth] for truth in part.axes]] = part.extent
            row[[position[truth] for truth in part.unbounded]] = np.inf
        return table

    def view(
        self,
        declared: Sequence[str] | None = None,
        axes: Sequence[str] | None = None,
        hold: Hold = None,
        *,
        tolerance: float | None = None,
        time_limit: float | None = None,
        cores: int | None = None,
        progress: Progress = silent,
    ) -> "Region":
        """The `SubRegion.view` of each of `declared`, by default all, as a region of its own.

        A declared hypothesis has no exponent against itself, so its part skips that name.
        """
        parts = [self[name] for name in values.names("declared", declared or list(self))]
        effort = Effort(tolerance, time_limit, cores, progress)
        viewed, was_interrupted = take_views(parts, requests_for(parts, axes, hold), effort)
        region = replace(self, subregions=tuple(viewed))
        if was_interrupted:
            raise Interrupted(region)
        return region

    @cached_property
    def assumptions(self) -> Assumptions:
        """Whether the model meets the paper's Assumptions 1 and 2."""
        return check_assumptions(self.model)

    def plot(self, **options: Any) -> Any:
        """A figure with one panel per declared hypothesis. See `regionlab.plot_region`."""
        from regionlab.figures.regions import plot_region

        return plot_region(self, **options)

    def __repr__(self) -> str:
        return "\n".join([f"Region in {self.unit}:", *map(repr, self.subregions)])

    def _report(self) -> Report:
        return region_report(self)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during tracing. `region` is what had been found, with its gap."""

    def __init__(self, region: Region) -> None:
        super().__init__(f"stopped at a gap of {region.gap:.3g}; see this exception's .region")
        self.region = region
