"""Whether one set of exponents holds another: axes go by name, and orbits stand in for lists."""

import copy
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regionlab.geometry import containment
from regionlab.geometry.containment import Stretch, UnlikeError
from regionlab.geometry.polytope import Polytope
from regionlab.model.values import Floats
from regionlab.programs.units import per_nat
from regionlab.region.named_polytope import NamedPolytope, named_polytope
from regionlab.region.problem import Effort
from regionlab.region.result import SubRegion
from regionlab.region.views import view_request, viewed
from regionlab.support.errors import TooLargeError
from regionlab.support.spelling import spelt
from regionlab.support.text import short_list
from regionlab.support.tolerances import ACCURACY, CONIC_ERROR

Pair = tuple[NamedPolytope, NamedPolytope]


def paired(firsts: Sequence[Any], seconds: Sequence[Any]) -> list[Pair]:
    """Part by part, traced, and in the unit of the first. A `Polytope` takes the other's names."""
    pairs = [_named(*pair) for pair in zip(firsts, seconds, strict=True)]
    for first, second in pairs:
        if first.name != second.name or rivals(first) != rivals(second):
            labels = (map(each.label, sorted(rivals(each))) for each in (first, second))
            raise UnlikeError(*map(short_list, labels))
    firsts, seconds = (_traced(side) for side in zip(*pairs, strict=True))
    return [(a, in_unit(b, a.unit)) for a, b in zip(firsts, seconds, strict=True)]


def _named(first: Any, second: Any) -> Pair:
    """A `Polytope` has the bounded axes of the other in their order, and its unit."""
    if isinstance(first, Polytope) and isinstance(second, Polytope):
        first = named_polytope(first)
    if isinstance(first, Polytope):
        return _named(second, first)[::-1]
    if not isinstance(second, Polytope):
        return first, second
    if second.dimension != len(first.axes):
        raise UnlikeError(short_list(map(first.label, first.axes)), second.dimension)
    bare: dict[str, Any] = {"polytope": second, "premises": None, "constraints": None}
    if isinstance(first, SubRegion):
        shape = {key: getattr(first, key) for key in ("declared", "axes", "unbounded", "unit")}
        return first, SubRegion(**shape, **bare)
    return first, replace(first, **bare)


def rivals(part: NamedPolytope) -> set[str]:
    return {*part.axes, *part.unbounded}


def _traced(parts: Sequence[NamedPolytope]) -> Sequence[NamedPolytope]:
    if not any(part.outcome.is_untraced for part in parts):
        return parts
    return viewed(parts, [view_request(part, None, None) for part in parts], Effort())


def in_unit(part: Any, unit: str) -> Any:
    if part.unit == unit:
        return part
    scale = per_nat(unit) / per_nat(part.unit)
    part = replace(part, unit=unit, polytope=part.polytope.scaled(scale))
    if not isinstance(part, SubRegion):
        return part
    held, orbits = {truth: e * scale for truth, e in part.held.items()}, part.orbits
    orbits = orbits and replace(orbits, representatives=orbits.representatives.scaled(scale))
    if problem := copy.copy(part.problem):
        problem.unit, problem.per_nat = unit, per_nat(unit)
    return replace(
        part, held=held, orbits=orbits, common_floor=part.common_floor * scale, problem=problem
    )


def holds(holder: NamedPolytope, other: NamedPolytope) -> bool:
    try:
        return least_factor(holder, other).is_held
    except TooLargeError:
        # One axis may settle it all the same.
        reach = other.extent[[*map(other.axes.index, holder.axes)]]
        if (reach > holder.extent * (1 + holder.gap + 2 * ACCURACY)).any():
            return False
        raise


def least_factor(holder: NamedPolytope, other: NamedPolytope) -> Stretch:
    """For two that are `paired`. The point is on `other.axes`, and then `other.unbounded`."""
    escapes = np.isin(other.unbounded, holder.axes)
    if escapes.any():
        point = np.append(np.zeros(len(other.axes)), np.where(escapes, np.inf, 0))
        return Stretch(np.inf, point, np.inf, np.inf)
    try:
        found = _bounded_factor(holder, other)
    except TooLargeError:
        two = list(holder.axes[:2])
        view = spelt(
            python=f"compare_regions(first, second, declared={holder.name!r}, axes={two})",
            flag=shlex.join(["--declared", holder.name, "--axes", ",".join(two)]),
        )
        raise TooLargeError(
            f"{holder.title}: the two have too many vertices and facets to compare whole. "
            f"Compare a projection or a slice, such as {view}."
        ) from None
    error = CONIC_ERROR * (_is_curved(holder) + _is_curved(other))
    point = np.append(found.point, np.zeros(len(other.unbounded)))
    return Stretch(found.factor, point, found.least * (1 - error), found.most * (1 + error))


def _bounded_factor(holder: NamedPolytope, other: NamedPolytope) -> Stretch:
    """Where one of the two has all the symmetry of the other, one member of each orbit will do."""
    columns = [*map(other.axes.index, holder.axes)]
    own, theirs = holder.orbits, other.orbits
    if own and theirs and _lie_within(own.classes, theirs.classes):
        return containment.least_factor(own.representatives, other.polytope, columns)
    by_orbit = own and theirs and _lie_within(theirs.classes, own.classes)
    if own and (by_orbit or other.lists_vertices):
        # Of all orders of a point's entries, the falling one is the worst for the falling facets.
        vertices = (theirs if theirs and by_orbit else other).pareto_vertices
        falling = own.columns.falling(vertices[:, columns])
        sorted_other = Polytope(falling, gap=other.gap)
        found = containment.least_factor(own.representatives, sorted_other, range(len(columns)))
        return found._replace(point=vertices[(falling == found.point).all(axis=1).argmax()])
    if not holder.lists_facets and _is_same_problem(holder, other):
        point = other.polytope.best_points(np.ones((1, len(columns))))[0]
        return Stretch(1.0, point, 1.0, 1.0)
    return containment.least_factor(holder.polytope, other.polytope, columns, _gauge_of(holder))


def _lie_within(classes: Sequence[Sequence[str]], larger: Sequence[Sequence[str]]) -> bool:
    home = {name: k for k, names in enumerate(larger) for name in names}
    homes = ({home.get(name, name) for name in names} for names in classes)
    return all(len(each) == 1 for each in homes)


def _gauge_of(part: NamedPolytope) -> Callable[[Floats], float] | None:
    """`part.polytope.gauge`, but with one linear program that keeps what it has learnt."""
    if part.lists_facets or not isinstance(part, SubRegion) or part.problem is None:
        return None
    from regionlab.region.outside import Rays

    scale, rays = part.problem.per_nat, Rays(part._asked.oracle())
    if part.lists_vertices:
        rays.remember(rays.scaled(part.pareto_vertices / scale))
    return lambda point: rays.gauge(point / scale)


def _is_same_problem(*parts: NamedPolytope) -> bool:
    first, second = (
        isinstance(part, SubRegion)
        and part.problem is not None
        and (part.constraints is None or part.constraints.rows is not None)
        and (part.problem.model, part.state, part.constraints, dict(part.held), part.common_floor)
        for part in parts
    )
    return bool(first) and first == second


def _is_curved(part: NamedPolytope) -> bool:
    is_linear = part.constraints is None or part.constraints.is_linear
    return part.premises is not None and not (is_linear and part.premises.model.is_polyhedral)
