"""A down-closed set of exponents, with a name for each axis."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.geometry.containment import Ordered
from regionlab.geometry.lists import Lists
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.premises import Premises
from regionlab.model.values import Floats
from regionlab.programs.constraints import AddedConstraints
from regionlab.region.outcome import Outcome, Status, why_unlisted
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.views import Hold, view_of_lists, view_request
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, require_type, unknown
from regionlab.support.text import short_list
from regionlab.support.tolerances import ACCURACY

# Values for each axis in order, or by name.
Point = Sequence[float] | Floats | Mapping[str, float]
PAIRS_PER_ROUND = 64


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class NamedPolytope(Displayed, Lists, Ordered):
    """A down-closed set of exponents with one axis per true hypothesis.

    Down-closed means that lowering any exponent of a point keeps it in the set. `a <= b` says
    whether `a` lies inside `b`, and `<`, `==`, `>=` and `>` follow from that.

    Attributes:
        axes: The true hypotheses whose exponents are the coordinates, in order.
        unbounded: The true hypotheses whose exponents have no limit, and so no axis.
        polytope: The set without its names. All of it can be reached.
        unit: "nats" or "bits", per slot.
        constraints: What was added to the model's own constraints, or None.
        premises: What it rests on. None for a polytope that has no model.
        heading: The title of such a polytope.
        outcome: How far it is listed, and which oracle and direction found it.
        orbits: The lists up to symmetry, or None if no symmetry was used.
    """

    axes: tuple[str, ...]
    unbounded: tuple[str, ...]
    polytope: Polytope
    unit: str
    constraints: AddedConstraints | None = None
    premises: Premises | None = None
    heading: str = ""
    outcome: Outcome = field(default=Outcome(Status.COMPLETE))
    orbits: Orbits | None = None

    @property
    def name(self) -> str:
        """A short name, as for a file."""
        return "polytope"

    @property
    def title(self) -> str:
        return self.heading

    def label(self, truth: str) -> str:
        """An axis's short name, as typed on the command line."""
        return truth

    def describe(self, truth: str) -> str:
        """The error whose exponent an axis is, in words."""
        return truth

    @cached_property
    def _given(self) -> dict[str, Any]:
        return self.polytope._given

    @property
    def why_unlisted(self) -> str:
        """Why a list is missing, as a sentence. Empty if none is."""
        return "" if self.has_both_lists else why_unlisted(self.outcome, self.polytope, self.orbits)

    @property
    def vertices(self) -> Floats:
        """Every vertex, the Pareto ones first. There can be 2^axes times as many."""
        return self.polytope.vertices

    @property
    def outer(self) -> Polytope:
        """A polytope that holds the true set. With no gap it is `polytope`."""
        return self.polytope.outer

    @property
    def max_min(self) -> float:
        """Corollary 2: the largest exponent that every axis can have at once."""
        return self.polytope.max_min

    @cached_property
    def max_min_point(self) -> Floats:
        """The point that `optimize` gives: undominated, with every exponent at least `max_min`."""
        from regionlab.programs.optima import max_min_of_vertices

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

    def sharpest_pairs(
        self, count: int = 1, among: Sequence[str] | None = None
    ) -> list[tuple[str, str]]:
        """Up to `count` pairs of axes that trade off, the hardest to have together first.

        `among` names the axes to search, by default all. Each pair may take a solve.
        """
        axes = [*map(self.axis_index, self.axes if among is None else values.names("among", among))]
        pairs = _sharpest_pairs(self.polytope, values.count("count", count, least=0), axes)
        return [(self.axes[a], self.axes[b]) for a, b in pairs]

    def contains(self, point: Point) -> bool:
        """Whether these exponents can be had together. Axes that a mapping leaves out are 0."""
        if isinstance(point, Mapping):
            point = {truth: e for truth, e in point.items() if truth not in self.unbounded}
        return self.polytope.contains(self.vector("point", point))

    def support(self, weights: Point) -> float:
        """The largest weighted sum of exponents."""
        if isinstance(weights, Mapping):
            if any(values.number("weights", weights.get(t, 0)) > 0 for t in self.unbounded):
                return np.inf
            weights = {truth: w for truth, w in weights.items() if truth not in self.unbounded}
        return self.polytope.support(self.vector("weights", weights))

    def project(self, axes: Sequence[str]) -> Polytope:
        """What these exponents can be when the others are given up."""
        bounded = [self.axes[self.axis_index(truth)] for truth in values.names("axes", axes)]
        return self._bare_view(bounded, None)

    def slice(self, fixed: Mapping[str, float]) -> Polytope:
        """What the other exponents, in their order, can be while these are held."""
        require_type("fixed", fixed, Mapping, "Give a dict from a true hypothesis to its exponent.")
        return self._bare_view(None, fixed)

    def _bare_view(self, axes: Sequence[str] | None, hold: Hold) -> Polytope:
        return view_of_lists(self, view_request(self, axes, hold))

    def axis_index(self, truth: str) -> int:
        """The column of this true hypothesis in `pareto_vertices` and `normals`."""
        if truth in self.unbounded:
            raise InputError(f"{self.label(truth)!r} is unbounded and has no axis. Leave it out.")
        if truth not in self.axes:
            raise unknown("axis", truth, self.axes)
        return self.axes.index(truth)

    def to_json(self) -> dict[str, Any]:
        """What `export` writes to a .json file."""
        from regionlab.region.document import to_json

        return to_json(self)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw on matplotlib `Axes` and return them. See `regionlab.plot_polytope`."""
        from regionlab.figures.regions import plot_polytope

        return plot_polytope(self, ax=ax, **options)

    def vector(self, role: str, given: Point) -> Floats:
        """An argument of this `role` as a value for each axis. Those that it leaves out are 0."""
        if isinstance(given, Mapping):
            vector = np.zeros(len(self.axes))
            for truth, value in given.items():
                vector[self.axis_index(truth)] = values.number(f"{role}: {truth}", value)
            return vector
        if not isinstance(given, Sized) or len(given) != len(self.axes):
            raise InputError(f"{role}: give one number for each of the axes {list(self.axes)}.")
        return values.numbers(role, given, dimensions=(1,)) if self.axes else np.zeros(0)

    def __hash__(self) -> int:
        return hash(self.polytope)

    def _pairs(self, other: object) -> Sequence[tuple[Any, Any]] | None:
        from regionlab.region.containment import paired

        return paired([self], [other]) if isinstance(other, NamedPolytope | Polytope) else None

    def _holds(self, other: "NamedPolytope") -> bool:
        from regionlab.region.containment import holds

        return holds(self, other)

    def __repr__(self) -> str:
        vertices = len(self.pareto_vertices) if self.lists_vertices else "unlisted"
        facets = len(self.offsets) if self.lists_facets else "unlisted"
        return (
            f"<{self.title}: axes [{short_list(map(repr, self.axes))}], {vertices} Pareto "
            f"vertices, {facets} facets, gap {self.gap:.3g}>"
        )

    def _report(self) -> Report:
        from regionlab.region.report import polytope_report

        return polytope_report(self)


def named_polytope(
    polytope: Polytope, axes: Sequence[str] | None = None, title: str = ""
) -> NamedPolytope:
    """A polytope of the user's own, with plain names so that it can be drawn and exported."""
    numbered = [f"x{k + 1}" for k in range(polytope.dimension)]
    names = values.ordered_names("names", numbered if axes is None else axes)
    if len(names) != polytope.dimension:
        raise InputError(f"names: {len(names)} for {polytope.dimension} axes. Give one for each.")
    heading = title or "Polytope"
    return NamedPolytope(heading=heading, axes=names, unbounded=(), polytope=polytope, unit="")


def _sharpest_pairs(polytope: Polytope, count: int, axes: Sequence[int]) -> list[tuple[int, int]]:
    """Up to `count` pairs of these axes that trade off, sharpest first.

    A pair's score is the largest sum of the two exponents, each as a share of its own largest
    value: 2 if both can be had in full, and 1 at the least. Every point that is found bounds all
    scores from below, so that most pairs need no solve of their own.
    """
    live = np.intersect1d(np.flatnonzero(polytope.extent > 0), axes).astype(np.int64)
    first, second = (live[side] for side in np.triu_indices(len(live), 1))
    on_axis = np.diag(1 / np.where(polytope.extent > 0, polytope.extent, np.inf))
    scores, is_final = np.zeros(len(first)), np.zeros(len(first), bool)
    while len(scores):
        order = np.argsort(scores.round(9), kind="stable")
        if is_final[order[:count]].all():
            sharpest = [k for k in order[:count] if scores[k] < 2 * (1 - ACCURACY)]
            return [(int(first[k]), int(second[k])) for k in sharpest]
        asked = order[~is_final[order]][:PAIRS_PER_ROUND]
        is_final[asked] = True
        points = polytope.best_points(on_axis[first[asked]] + on_axis[second[asked]])
        for shares in points @ on_axis:
            np.maximum(scores, shares[first] + shares[second], out=scores)
    return []
