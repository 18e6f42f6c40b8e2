"""The error exponent region and its parts, in the user's names."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, overload

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.assumptions import Assumptions, check_assumptions
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.region.oracles.protocol import Oracle
from regionlab.region.report import polytope_report, region_overview
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, unknown

# Values for each axis in order, or by name.
Point = Sequence[float] | Floats | Mapping[str, float]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class NamedPolytope(Displayed, ABC):
    """A down-closed set of exponents with one axis per true hypothesis.

    polytope ⊆ the true set ⊆ `outer` ⊆ (1 + gap) × polytope. A gap of 0 means exact to 1e-9,
    relative to each axis. The exponents against `unbounded` have no limit, and no axis.
    """

    axes: tuple[str, ...]
    unbounded: tuple[str, ...]
    polytope: Polytope
    outer_offsets: Floats
    gap: float
    unit: str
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
    def pareto_vertices(self) -> Floats:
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
        return self.polytope.offsets

    @cached_property
    def outer(self) -> Polytope:
        if self.gap == 0:
            return self.polytope
        return Polytope.from_inequalities(self.normals, self.outer_offsets)

    @property
    def max_min(self) -> float:
        """Corollary 2: the largest exponent that every axis can have at once."""
        return self.polytope.max_min

    @property
    def flat(self) -> tuple[str, ...]:
        """The axes whose exponent is always 0."""
        return tuple(np.array(self.axes, dtype=object)[self.polytope.extent == 0])

    @property
    def has_tradeoff(self) -> bool:
        """Whether no single point is best on every axis."""
        return len(self.pareto_vertices) > 1

    def contains(self, point: Point) -> bool:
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
        return (
            f"<{self.title}: axes {list(self.axes)}, {len(self.pareto_vertices)} Pareto vertices, "
            f"{len(self.offsets)} facets, gap {self.gap:.3g}>"
        )

    def _report(self) -> Report:
        return polytope_report(self)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SubRegion(NamedPolytope):
    """The exponents e_{declared|truth} that can be had together. `policies[i]` reaches
    `pareto_vertices[i]`."""

    declared: str
    policies: Sequence[Policy]
    has_policies = True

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
    """Theorem 1's region: the product of one sub-region per declared hypothesis."""

    model: Model
    subregions: tuple[SubRegion, ...]
    unit: str = field(kw_only=True)

    def __getitem__(self, declared: str) -> SubRegion:
        return self.subregions[self.model.hypothesis_index(declared)]

    def __contains__(self, declared: object) -> bool:
        return declared in self.model.hypotheses

    def get(self, declared: str, default: Any = None) -> Any:
        return dict(self).get(declared, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self.model.hypotheses)

    def __len__(self) -> int:
        return len(self.subregions)

    @property
    def gap(self) -> float:
        return max(part.gap for part in self.subregions)

    @cached_property
    def assumptions(self) -> Assumptions:
        return check_assumptions(self.model)

    def plot(self, **options: Any) -> Any:
        """A figure with one panel per declared hypothesis. See `regionlab.plot_region`."""
        from regionlab.figures.regions import plot_region

        return plot_region(self, **options)

    def __repr__(self) -> str:
        return "\n".join([f"Region in {self.unit}:", *map(repr, self.subregions)])

    def _report(self) -> Report:
        return region_overview(self)


class OraclePolicies(Sequence[Policy]):
    """Spelt out on request, which takes far longer than finding the vertices did."""

    def __init__(self, oracle: Oracle, solution_ids: Ints) -> None:
        self._oracle, self._solution_ids = oracle, solution_ids

    def __len__(self) -> int:
        return len(self._solution_ids)

    @overload
    def __getitem__(self, index: int) -> Policy: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Policy]: ...
    def __getitem__(self, index: int | slice) -> Policy | Sequence[Policy]:
        if isinstance(index, slice):
            return OraclePolicies(self._oracle, self._solution_ids[index])
        return self._oracle.policy(int(self._solution_ids[index]))
