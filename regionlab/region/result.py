"""The error exponent region and its parts, in the user's names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.geometry.containment import Ordered, UnlikeError
from regionlab.geometry.polytope import Polytope
from regionlab.model.assumptions import Assumptions
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.premises import Premises
from regionlab.model.values import Floats
from regionlab.programs.constraints import AddedConstraints, premises_of
from regionlab.programs.oracles.choice import owner_of
from regionlab.region.named_polytope import NamedPolytope, Point
from regionlab.region.outcome import Outcome, Status, views_that_work, why_unlisted
from regionlab.region.problem import Effort, RegionProblem, ViewProblem
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.region.views import Hold, one_or_more, requests_for, take_views, view_request, viewed
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, unknown
from regionlab.support.progress import Progress
from regionlab.support.public import public


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SubRegion(NamedPolytope):
    """The exponents e(declared|truth) that can be had together, or a projection or slice of them.

    Attributes:
        declared: The hypothesis that is wrongly declared in each of these errors.
        state: The one state of it that is taken to be true, or None if it holds under them all.
        outcome: How far it is listed, and which oracle and direction found it.
        orbits: The lists up to symmetry, or None if no two rivals are interchangeable.
        held: In a slice, the exponents that every point keeps besides, by true hypothesis.
        given_up: In a projection, the true hypotheses whose exponents are not asked for.
        common_floor: In a slice of the non-adaptive region, the exponent that the same policy
            keeps for every error of the other hypotheses that can have one. Otherwise 0.
        copy_of: If this is another sub-region relabelled, that one's name and the relabelling.
        problem: What it answers, from which further views are traced.
    """

    declared: str
    state: str | None = None
    held: Mapping[str, float] = field(default_factory=dict)
    given_up: tuple[str, ...] = ()
    common_floor: float = 0.0
    copy_of: tuple[str, Relabelling] | None = None
    problem: RegionProblem | None = None

    @staticmethod
    def of(
        view: ViewProblem,
        outcome: Outcome,
        polytope: Polytope | None = None,
        orbits: Orbits | None = None,
        summary: Mapping[str, Any] | None = None,
    ) -> "SubRegion":
        """The answer to a view. For a list that `polytope` lacks, the view's oracle answers.

        The polytope's witnesses are policies. `summary` is `Polytope.summary`, if that is known.
        """
        polytope, problem = polytope or Polytope(), view.region
        if not polytope.has_both_lists:
            reason = why_unlisted(outcome, polytope, orbits)
            polytope = polytope.replace(
                implicit=view,
                refusal=f"{view.declared!r}: {reason} {views_that_work(view.declared, view.axes)}",
                summary=orbits.summary() if orbits else summary,
            )
        return SubRegion(
            declared=view.declared,
            state=problem.maker.state,
            axes=tuple(view.axes),
            unbounded=view.unbounded,
            held=view.held,
            given_up=view.given_up,
            polytope=polytope,
            outcome=outcome,
            orbits=orbits,
            unit=problem.unit,
            constraints=problem.maker.constraints,
            premises=problem.premises,
            problem=problem,
        )

    @staticmethod
    def untraced(problem: RegionProblem, declared: str) -> "SubRegion":
        """A whole sub-region with no lists."""
        return SubRegion.of(problem.whole(declared), Outcome(Status.NOT_ASKED))

    @property
    def policies(self) -> Sequence[Policy]:
        """`policies[i]` reaches `pareto_vertices[i]`. With states it is a `PolicyByState`."""
        return self.polytope.witnesses

    @property
    def is_view(self) -> bool:
        """Whether this is a projection or a slice, and not the whole sub-region."""
        return bool(self.held or self.given_up or self.common_floor)

    @cached_property
    def max_min_point(self) -> Floats:
        """The point that `optimize` gives: undominated, with every exponent at least `max_min`."""
        if self.problem is None or (self.lists_vertices and (self.gap == 0 or self.is_view)):
            return super().max_min_point
        return self._asked.max_min_point()

    def limiting_states(self, weights: Point | None = None) -> list[tuple[str, str]]:
        """What holds the max-min exponent down, or else the sum with these weights.

        Each entry is a state of the declared hypothesis and a rival's state. Those pairs alone
        would allow no more, and the one that weighs most comes first. Of pairs that tie, only some
        may be named.
        """
        vector = None if weights is None else np.maximum(self.vector("weights", weights), 0)
        return next(self._asked.limiting_states([vector])) if self.axes else []

    @property
    def _asked(self) -> ViewProblem:
        if self.problem is None:
            raise InputError(f"{self.title}: it cannot be solved again. Trace its model instead.")
        return ViewProblem(self.problem, self.declared, self.axes, self.held)

    @public()
    def view(
        self,
        axes: Sequence[str] | None = None,
        hold: Hold = None,
        *,
        tolerance: float | None = None,
        time_limit: float | None = None,
        progress: Progress | None = None,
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
        return viewed([self], [view_request(self, axes, hold)], Effort(tolerance, time_limit))[0]

    def _bare_view(self, axes: Sequence[str] | None, hold: Hold) -> Polytope:
        if self.has_both_lists:
            return super()._bare_view(axes, hold)
        return self.view(axes, hold).polytope

    @property
    def name(self) -> str:
        return self.declared

    @property
    def title(self) -> str:
        return f"Declare {self.declared}" + (f", in state {self.state}" if self.state else "")

    def label(self, truth: str) -> str:
        return f"{self.declared}|{truth}"

    def describe(self, truth: str) -> str:
        return f"declare {self.declared} when {truth} is true"


@dataclass(frozen=True, eq=False, repr=False)
class Region(Displayed, Ordered, Mapping[str, SubRegion]):
    """Theorem 1's region: the product of one sub-region per declared hypothesis.

    It maps each declared hypothesis to its `SubRegion`. `<=`, `==` and the like compare those.

    Attributes:
        model: The model that it belongs to.
        subregions: Its parts, in order. After `view`, only those asked for.
        unit: "nats" or "bits", per slot.
    """

    model: Model
    subregions: tuple[SubRegion, ...]
    unit: str = field(kw_only=True)

    def __post_init__(self) -> None:
        parts = (p if p.premises else replace(p, premises=self.premises) for p in self.subregions)
        object.__setattr__(self, "subregions", tuple(parts))

    def __getitem__(self, declared: str) -> SubRegion:
        if declared in self:
            return self._by_name[declared]
        if self.state and declared in self.model.hypotheses:
            owner_of(self.model, self.state, [declared])
        raise unknown("hypothesis", declared, self)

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
    def state(self) -> str | None:
        """The state that is taken to be true, or None if the region holds under every state."""
        return self.subregions[0].state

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

    @public()
    def view(
        self,
        declared: Sequence[str] | None = None,
        axes: Sequence[str] | None = None,
        hold: Hold = None,
        *,
        tolerance: float | None = None,
        time_limit: float | None = None,
        cores: int | None = None,
        progress: Progress | None = None,
    ) -> "Region":
        """The `SubRegion.view` of each of `declared`, by default all, as a region of its own.

        A declared hypothesis has no exponent against itself, so its part skips that name.
        """
        names = () if declared is None else one_or_more("declared", declared)
        parts = [self[name] for name in names or self]
        effort = Effort(tolerance, time_limit, cores)
        found, was_interrupted = take_views(parts, requests_for(parts, axes, hold), effort)
        region = replace(self, subregions=tuple(found))
        if was_interrupted:
            raise Interrupted(region)
        return region

    @cached_property
    def premises(self) -> Premises:
        """What it rests on: the assumptions, fitted laws, limited readings, added constraints."""
        return premises_of(self.model, self.constraints)

    @property
    def assumptions(self) -> Assumptions:
        """Whether the model meets the paper's Assumptions 1 and 2."""
        return self.premises.assumptions

    def to_json(self) -> dict[str, Any]:
        """What `regionlab region --json` prints. `load_region` reads it back from a file."""
        from regionlab.region.document import to_json

        return to_json(self)

    def plot(self, **options: Any) -> Any:
        """A figure with one panel per declared hypothesis. See `regionlab.plot_region`."""
        from regionlab.figures.regions import plot_region

        return plot_region(self, **options)

    def _pairs(self, other: object) -> Sequence[tuple[Any, Any]] | None:
        from regionlab.region.containment import paired

        if not (
            isinstance(other, Mapping) and all(isinstance(p, SubRegion) for p in other.values())
        ):
            return None
        if set(self) != set(other):
            raise UnlikeError(f"declaring {list(self)}", list(other))
        return paired(self.subregions, [other[name] for name in self])

    def __repr__(self) -> str:
        return "\n".join([f"Region in {self.unit}:", *map(repr, self.subregions)])

    def _report(self) -> Report:
        from regionlab.region.report import region_report

        return region_report(self)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TruthRegion(NamedPolytope):
    """The exponents g_θ of π_θ = Σ_m π_{m|θ} that can be had together.

    Attributes:
        region: What it was made from.
    """

    region: Region

    @property
    def name(self) -> str:
        return "by-truth"

    @property
    def title(self) -> str:
        return "Error under each true hypothesis"

    def label(self, truth: str) -> str:
        return f"error|{truth}"

    def describe(self, truth: str) -> str:
        return f"any error when {truth} is true"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during tracing. `region` is what had been found, with its gap."""

    def __init__(self, region: Region) -> None:
        super().__init__(f"stopped at a gap of {region.gap:.3g}; see this exception's .region")
        self.region = region
