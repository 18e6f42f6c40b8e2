"""What a panel shows of a polytope: a projection or a slice on a few axes, as plain arrays.

The LaTeX export draws from these too, so nothing here imports matplotlib.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.problem import Effort, EmptySliceError, RegionProblem
from regionlab.region.result import Region, SubRegion
from regionlab.region.views import Hold, view_of_lists, view_request
from regionlab.support.errors import InputError
from regionlab.support.tolerances import ACCURACY

# Once a figure's time is up, each view that is left still gets this long.
LEAST_SECONDS = 0.02
# In the small cells of a matrix, a narrower gap around a curved boundary could not be seen.
SMALL_CELL_TOLERANCE = 5e-3


class View(NamedTuple):
    """A projection or a slice, on those of the asked axes that are bounded. With a `gap`, the true
    one lies between `inner` and `inner.outer`. `policies` reach the Pareto vertices of `inner`."""

    axes: tuple[str, ...]
    inner: Polytope
    gap: float
    held: Mapping[str, float]
    policies: Sequence[Policy] | None = None

    def cut_off(self, axes: Sequence[str], limits: Sequence[float]) -> list[Polytope]:
        """The inner and any outer bound, on the unbounded `axes` too, each ending at its limit."""
        bounds = [self.inner, self.inner.outer] if self.gap else [self.inner]
        if tuple(axes) == self.axes:
            return bounds
        return [cut_off(each, [*map(list(axes).index, self.axes)], limits) for each in bounds]


class SharedEffort:
    """What all the views of one figure may take between them."""

    def __init__(self, tolerance: float | None = None, time_limit: float | None = None) -> None:
        self.tolerance = Effort(tolerance, time_limit).tolerance
        self._deadline = time_limit and time.monotonic() + time_limit

    def seconds_left(self) -> float | None:
        return self._deadline and max(LEAST_SECONDS, self._deadline - time.monotonic())


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Rectangle(NamedPolytope):
    """The whole region of two hypotheses, which fits one panel (Remark 2). It is the product of the
    two sub-regions, and `sides` gives the one that each truth is an axis of."""

    sides: dict[str, SubRegion]

    @property
    def name(self) -> str:
        return "both"

    @property
    def title(self) -> str:
        return "Both errors: no trade-off"

    def label(self, truth: str) -> str:
        return self.sides[truth].label(truth)

    def describe(self, truth: str) -> str:
        return self.sides[truth].describe(truth)


def is_rectangle(region: Region) -> bool:
    return len(region) == 2 and region.is_whole


def rectangle(region: Region) -> Rectangle:
    sides = dict(zip(reversed(region.model.hypotheses), region.view().subregions, strict=True))
    bounded = {truth: side for truth, side in sides.items() if side.axes}
    polytope = Polytope.from_points([[side.polytope.extent[0] for side in bounded.values()]])
    outer_offsets = polytope.normals @ np.array([s.outer_offsets[0] for s in bounded.values()])
    gap = max(side.gap for side in sides.values())
    return Rectangle(
        sides=sides,
        axes=tuple(bounded),
        unbounded=tuple(truth for truth in sides if truth not in bounded),
        polytope=polytope.replace(outer_offsets=outer_offsets, gap=gap),
        constraints=region.constraints,
        premises=region.premises,
        unit=region.unit,
    )


def rivals(parts: Iterable[NamedPolytope]) -> list[str]:
    """Every true hypothesis that has an exponent, the bounded ones first."""
    parts = list(parts)
    bounded = [truth for part in parts for truth in part.axes]
    return list(dict.fromkeys(bounded + [truth for part in parts for truth in part.unbounded]))


def reach(parts: Iterable[NamedPolytope], truth: str) -> float:
    """The largest finite value that any of these has on an axis; 0 if there is none."""
    extents = [p.extent[p.axes.index(truth)] for p in parts if truth in p.axes]
    return float(max(extents, default=0))


def default_axes(parts: Sequence[NamedPolytope], *, least: int = 2, hold: Hold = None) -> list[str]:
    """The axes with something to see. Flat and unbounded ones only make up `least`."""
    free = [t for t in rivals(parts) if not (isinstance(hold, Mapping) and t in hold)]
    live = [truth for truth in free if reach(parts, truth) > 0]
    filler = [truth for truth in free if truth not in live][: max(least - len(live), 0)]
    return [truth for truth in free if truth in live or truth in filler]


def sharpest_of(part: NamedPolytope, axes: Sequence[str]) -> Sequence[str]:
    """Of these axes, the two that are hardest to have together, or else the first two."""
    return next(iter(part.sharpest_pairs(among=[t for t in axes if t in part.axes])), axes[:2])


def view(
    part: NamedPolytope,
    axes: Sequence[str],
    hold: Hold = None,
    effort: SharedEffort | None = None,
    is_small: bool = False,
) -> View | None:
    """None if the slice misses the polytope. A part with no lists is traced on these axes alone."""
    if isinstance(hold, Mapping):
        hold = {truth: level for truth, level in hold.items() if truth in part.axes}
    request, effort = view_request(part, axes, hold), effort or SharedEffort()
    try:
        if not isinstance(part, SubRegion):
            return View(request.axes, view_of_lists(part, request), part.gap, request.held)
        tolerance, is_curved = effort.tolerance, part.problem and not part.problem.maker.is_exact
        if tolerance is None and is_small and is_curved and not part.lists_facets:
            tolerance = SMALL_CELL_TOLERANCE
        if part.gap > 0 and (tolerance is None or part.gap <= tolerance):
            part = replace(part, problem=None)  # Draw the bounds that the caller has, not new ones.
        seconds = effort.seconds_left()
        found = part.view(request.axes, request.held, tolerance=tolerance, time_limit=seconds)
    except EmptySliceError:
        return None
    policies = found.policies if found.lists_vertices else None
    return View(found.axes, found.polytope, found.gap, found.held, policies)


def whole_of(part: NamedPolytope) -> NamedPolytope | None:
    """The sub-region that a projection or slice was taken from. None if that is not known."""
    if not isinstance(part, SubRegion) or not part.is_view:
        return part
    return SubRegion.untraced(part.problem, part.declared) if part.problem else None


def by_state(part: NamedPolytope) -> list[SubRegion]:
    """What each state allows by itself, if the part is the intersection of several of those."""
    if isinstance(part, Rectangle):
        return [each for side in reversed(part.sides.values()) for each in by_state(side)]
    if not isinstance(part, SubRegion) or part.state or not part.premises:
        return []
    if part.problem is None:
        raise InputError("this region cannot be traced again, state by state. Give its model.")
    model, maker = part.premises.model, part.problem.maker
    states = [model.states[u] for u in model.states_of(model.hypothesis_index(part.declared))]
    problem = partial(RegionProblem, model, part.unit, constraints=maker.constraints)
    return [SubRegion.untraced(problem(state=u), part.declared) for u in states if states[1:]]


def max_min_mark(
    part: NamedPolytope, axes: Sequence[str], held: Mapping[str, float]
) -> list[Floats]:
    """The whole sub-region's max-min point on these axes, if the view holds it."""
    whole = whole_of(part)
    if whole is None or not set(axes) <= set(whole.axes):
        return []
    point = dict(zip(whole.axes, whole.max_min_point, strict=True))
    held = {**getattr(part, "held", {}), **held}
    is_inside = all(level <= point[truth] * (1 + ACCURACY) for truth, level in held.items())
    return [np.array([point[truth] for truth in axes])] if is_inside else []


def cut_off(bounded: Polytope, columns: Sequence[int], limits: Sequence[float]) -> Polytope:
    """With its axes in these `columns`. The others are unbounded, and end at their `limits`."""
    identity = np.eye(len(limits))
    placing, ends = identity[list(columns)], np.delete(identity, columns, axis=0)
    return Polytope(
        bounded.pareto_vertices @ placing + ends.sum(axis=0) * limits,
        np.vstack([bounded.normals @ placing, ends]),
        np.concatenate([bounded.offsets, ends @ limits]),
    )


def outline(polygon: Polytope) -> Floats:
    """The boundary from the vertical axis to the horizontal one."""
    corners = polygon.pareto_vertices[np.argsort(polygon.pareto_vertices[:, 0])]
    return np.vstack([[0, corners[0, 1]], corners, [corners[-1, 0], 0]])


def faces(solid: Polytope) -> list[Ints]:
    """Each facet's corners in order, as rows of `solid.vertices`. For up to three axes."""
    return [face(solid, *facet) for facet in zip(solid.normals, solid.offsets, strict=True)]


def face(solid: Polytope, normal: Floats, offset: float) -> Ints:
    """The corners on the supporting plane normal·x = offset, in order."""
    touching = np.flatnonzero(solid.vertices @ normal >= offset * (1 - ACCURACY))
    if solid.dimension < 3:  # A segment's ends, or a point, are in order already.
        return touching
    scale = np.where(solid.extent > 0, solid.extent, 1)
    # A face casts a faithful shadow along the axis that it faces most.
    shadow = np.delete(solid.vertices[touching] / scale, np.abs(normal * scale).argmax(), axis=1)
    across, up = (shadow - shadow.mean(axis=0)).T
    return touching[np.argsort(np.arctan2(up, across))]
