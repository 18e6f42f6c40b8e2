"""Taking views of sub-regions: from their lists where those serve, and else by tracing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from regionlab.model import values
from regionlab.region.problem import ViewProblem
from regionlab.region.views.effort import Effort
from regionlab.region.views.from_lists import listing_from_lists
from regionlab.region.views.listing import Listing
from regionlab.region.views.request import Hold, ViewRequest, view_request
from regionlab.region.views.together import list_together
from regionlab.support.errors import InputError

if TYPE_CHECKING:
    from regionlab.region.result import SubRegion

# With more axes a plain hull can be far larger than the view, and tracing knows better ways.
MAX_AXES_FROM_LISTS = 3


def requests_for(
    parts: Sequence[SubRegion], axes: Sequence[str] | None, hold: Hold
) -> list[ViewRequest]:
    """One request for each part, which leaves out the part's own name."""
    requests = []
    for part in parts:
        own = part.declared
        others = None if axes is None else [t for t in values.names("axes", axes) if t != own]
        if others == [] and len(parts) == 1:
            raise InputError(f"axes: name a true hypothesis other than {own!r}.")
        held = {t: e for t, e in hold.items() if t != own} if isinstance(hold, Mapping) else hold
        requests.append(view_request(part, others, held))
    return requests


def take_views(
    parts: Sequence[SubRegion], requests: Sequence[ViewRequest], effort: Effort
) -> tuple[list[SubRegion], bool]:
    """The views, and whether Ctrl-C cut their tracing short."""
    asked = list(zip(parts, requests, strict=True))
    to_trace = {
        part.declared: ViewProblem(part.problem, part.declared, r.axes, {**part.held, **r.held})
        for part, r in asked
        if part.problem is not None and not _lists_serve(part, r, effort.tolerance, len(parts) == 1)
    }
    traced, was_interrupted = list_together(list(to_trace.values()), effort)
    listings = dict(zip(to_trace, traced, strict=True))
    return [_view(p, request, listings.get(p.declared)) for p, request in asked], was_interrupted


def _lists_serve(
    part: SubRegion, request: ViewRequest, tolerance: float | None, is_alone: bool
) -> bool:
    if request.axes == part.axes:
        was_traced = part.lists_vertices or part.lists_facets or part.orbits is not None
        # Alone, a part has the limits to itself, and may get the list that it lacks.
        has_enough = not part.why_unlisted or (was_traced and not is_alone)
        return has_enough and (tolerance is None or part.gap <= tolerance)
    is_exact = part.lists_vertices and part.lists_facets and part.gap == 0
    return is_exact and len(request.axes) <= MAX_AXES_FROM_LISTS


def _view(part: SubRegion, request: ViewRequest, traced: Listing | None) -> SubRegion:
    if traced is None and request.axes == part.axes:
        return replace(part, unbounded=request.unbounded, given_up=_given_up(part, request))
    return replace(
        part,
        axes=request.axes,
        unbounded=request.unbounded,
        held={**part.held, **request.held},
        given_up=_given_up(part, request),
        **vars(traced or listing_from_lists(part, request)),
    )


def _given_up(part: SubRegion, request: ViewRequest) -> tuple[str, ...]:
    kept = {*request.axes, *request.unbounded, *request.held}
    return (*part.given_up, *(t for t in (*part.axes, *part.unbounded) if t not in kept))
