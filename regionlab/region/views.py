"""Projections and slices: from a sub-region's lists where those serve, and else by tracing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from regionlab.geometry.lists import LazyList
from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import mixture
from regionlab.model.values import Floats
from regionlab.region.outcome import Direction, Outcome, Status
from regionlab.region.problem import Effort, EmptySliceError, ViewProblem
from regionlab.support.errors import InputError, unknown
from regionlab.support.spelling import option, spelt
from regionlab.support.tolerances import TIGHT

if TYPE_CHECKING:
    from regionlab.region.named_polytope import NamedPolytope
    from regionlab.region.result import SubRegion

# Where the exponents that are not axes are held: all at one value, or some by name.
Hold = float | Literal["max-min"] | Mapping[str, float] | None

# With more axes a plain hull can be far larger than the view, and tracing knows better ways.
MAX_AXES_FROM_LISTS = 3
# A vertex this close to every facet through a point may take part in the mixture that reaches it.
NEAR_FACET = 1e-8


@dataclass(frozen=True)
class ViewRequest:
    """A view's bounded and unbounded axes, and the exponents that it holds above 0."""

    axes: tuple[str, ...]
    unbounded: tuple[str, ...]
    held: dict[str, float]


def view_request(part: NamedPolytope, axes: Sequence[str] | None, hold: Hold) -> ViewRequest:
    """Check what a caller asked of `part`. With no `axes`, all that are not held by name stay."""
    rivals = (*part.axes, *part.unbounded)
    named = values.names(_hold_option(), list(hold)) if isinstance(hold, Mapping) else ()
    if axes is None and hold is not None and not isinstance(hold, Mapping):
        raise InputError(f"a slice at one value needs {option('axes')}: name those that stay free.")
    kept = [t for t in rivals if t not in named] if axes is None else one_or_more("axes", axes)
    for truth in (*kept, *named):
        if truth not in rivals:
            raise unknown("axis", truth, rivals)
        if truth in kept and truth in named:
            raise InputError(f"{truth!r} is both an axis and held. Make it one or the other.")
    others = [truth for truth in part.axes if truth not in kept]
    return ViewRequest(
        axes=tuple(truth for truth in kept if truth in part.axes),
        unbounded=tuple(truth for truth in kept if truth in part.unbounded),
        held={truth: e for truth, e in _levels(part, others, hold).items() if e > 0},
    )


def requests_for(
    parts: Sequence[SubRegion], axes: Sequence[str] | None, hold: Hold
) -> list[ViewRequest]:
    """One request for each part, which leaves out the part's own name."""
    requests = []
    for part in parts:
        own = part.declared
        others = None if axes is None else [t for t in one_or_more("axes", axes) if t != own]
        if others == [] and len(parts) == 1:
            raise InputError(f"axes: name a true hypothesis other than {own!r}.")
        held = {t: e for t, e in hold.items() if t != own} if isinstance(hold, Mapping) else hold
        requests.append(view_request(part, others, held))
    return requests


def one_or_more(role: str, names: Sequence[str]) -> tuple[str, ...]:
    """A list of names, for which a lone name can stand."""
    return values.names(role, [names] if isinstance(names, str) else names)


def take_views(
    parts: Sequence[SubRegion], requests: Sequence[ViewRequest], effort: Effort
) -> tuple[list[SubRegion], bool]:
    """The views, and whether Ctrl-C cut their tracing short."""
    from regionlab.region.schedule import trace

    asked = list(zip(parts, requests, strict=True))
    problems = [
        ViewProblem(part.problem, part.declared, r.axes, {**part.held, **r.held}, {}, r.unbounded)
        for part, r in asked
        if part.problem is not None and not _lists_serve(part, r, effort.tolerance, len(parts) == 1)
    ]
    traced, was_interrupted = trace(problems, effort)
    by_name = {part.declared: part for part in traced}
    views = [by_name.get(part.declared) or _from_lists(part, r) for part, r in asked]
    return views, was_interrupted


def viewed(parts: Sequence[Any], requests: Sequence[ViewRequest], effort: Effort) -> list[Any]:
    """`take_views`, for a caller that has no use for what Ctrl-C leaves."""
    found, was_interrupted = take_views(parts, requests, effort)
    if was_interrupted:
        raise KeyboardInterrupt
    return found


def view_of_lists(part: NamedPolytope, request: ViewRequest) -> Polytope:
    """With no solve. The witnesses of a projection are the rows of the part's Pareto vertices."""
    whole, columns = part.polytope, [*map(part.axes.index, request.axes)]
    held = np.array([request.held.get(truth, 0.0) for truth in part.axes])
    if not whole.contains(held):
        raise EmptySliceError(part.name, 1 / whole.gauge(held))
    return whole.section(columns, held)


def _levels(part: NamedPolytope, others: list[str], hold: Hold) -> dict[str, float]:
    if isinstance(hold, Mapping):
        levels = {truth: _level(given) for truth, given in hold.items()}
        return {truth: levels[truth] for truth in others if truth in levels}
    if isinstance(hold, str) and hold == "max-min":
        return dict.fromkeys(others, part.max_min)
    return {} if hold is None else dict.fromkeys(others, _level(hold))


def _level(given: object) -> float:
    return float(values.non_negative(_hold_option(), given, dimensions=(0,)))


def _hold_option() -> str:
    return spelt(python="hold", flag="--slice")


def _lists_serve(
    part: SubRegion, request: ViewRequest, tolerance: float | None, is_alone: bool
) -> bool:
    if request.axes == part.axes:
        was_traced = part.lists_vertices or part.lists_facets or part.orbits is not None
        # Alone, a part has the limits to itself, and may get the list that it lacks.
        has_enough = part.has_both_lists or (was_traced and not is_alone)
        return has_enough and (tolerance is None or part.gap <= tolerance)
    is_exact = part.has_both_lists and part.gap == 0
    return is_exact and len(request.axes) <= MAX_AXES_FROM_LISTS


def _from_lists(part: SubRegion, request: ViewRequest) -> SubRegion:
    kept = {*request.axes, *request.unbounded, *request.held}
    given_up = (*part.given_up, *(t for t in (*part.axes, *part.unbounded) if t not in kept))
    if request.axes == part.axes:
        return replace(part, unbounded=request.unbounded, given_up=given_up)
    polytope = view_of_lists(part, request)
    if request.held:
        points = np.tile(part.vector("hold", request.held), (len(polytope.pareto_vertices), 1))
        points[:, [*map(part.axes.index, request.axes)]] = polytope.pareto_vertices
        policies = LazyList(partial(_policy_that_reaches, part), list(points))
    else:
        policies = LazyList(part.policies.__getitem__, polytope.witnesses)
    status = part.outcome.status if part.gap else Status.COMPLETE
    return replace(
        part,
        axes=request.axes,
        unbounded=request.unbounded,
        held={**part.held, **request.held},
        given_up=given_up,
        polytope=polytope.replace(witnesses=policies),
        outcome=Outcome(status, part.outcome.oracle, Direction.LISTS),
        orbits=None,
        copy_of=None,
    )


def _policy_that_reaches(part: SubRegion, point: Floats) -> Policy:
    """A mixture of the vertices' policies, for a point on the boundary."""
    from scipy.optimize import nnls

    live = part.extent > 0
    through = part.normals @ point >= part.offsets * (1 - TIGHT)
    heights = part.pareto_vertices @ part.normals[through].T
    near = np.flatnonzero((heights >= part.offsets[through] * (1 - NEAR_FACET)).all(axis=1))
    vertices = (part.pareto_vertices[near][:, live] / part.extent[live]).T
    # Σ share × vertex − surplus = point and Σ share = 1, with both kinds of unknown non-negative.
    system = np.block([[vertices, -np.eye(live.sum())], [np.ones(len(near)), np.zeros(live.sum())]])
    shares = nnls(system, np.append(point[live] / part.extent[live], 1))[0][: len(near)]
    used = np.flatnonzero(shares > TIGHT)
    return mixture([part.policies[k] for k in near[used]], shares[used] / shares[used].sum())
