"""Checking what an exported region claims against the model in the same file.

These checks are in floats, and catch a file that was edited or damaged. `verify` is the proof.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import KDTree

from regionlab.formats.stored_lists import StoredFacets, StoredLists
from regionlab.geometry.polytope import Polytope
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.programs.oracles.protocol import Pair
from regionlab.programs.units import per_nat
from regionlab.region.problem import ViewProblem
from regionlab.region.result import SubRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY

# Two tracings of one region differ by less than this, relative to each axis.
AGREEMENT = 10 * ACCURACY
# The same for a conic solver's answers.
CURVED_AGREEMENT = 1e-6
REMEDY = "To change a model, edit its own file and export the region again."


class FalseClaimError(InputError):
    """An exported region is well formed, but is not true of its model. `reason` says where."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"this region is not that of its model: {reason}. {REMEDY}")
        self.reason = reason


@contextmanager
def claims_about(declared: str) -> Iterator[None]:
    try:
        yield
    except FalseClaimError as error:
        raise FalseClaimError(f"for {declared!r}, {error.reason}") from None


def check_keys(stored: Mapping[str, Any], true: Mapping[str, Any]) -> None:
    """Each key of `true` that the file has must hold the same value there."""
    for key, value in true.items():
        if key in stored and not _same(stored[key], value):
            both = f" {stored[key]!r}, where it should be {value!r}"
            raise FalseClaimError(f'"{key}" is{both if len(both) < 120 else " false"}')


def check_policies(part: SubRegion, model: Model, lists: StoredLists) -> None:
    """Each policy is feasible, reaches its vertex, and keeps the exponents that a slice holds."""
    if lists.vertices is None or lists.policies is None:
        return
    declared, *truths = map(model.hypothesis_index, (part.declared, *part.axes, *part.held))
    held = np.array(list(part.held.values()))
    is_linear = model.is_polyhedral and (part.constraints is None or part.constraints.is_linear)
    slack = (AGREEMENT if is_linear else CURVED_AGREEMENT) * np.append(lists.vertices.max(0), held)
    for number, (vertex, policy) in enumerate(zip(lists.vertices, lists.policies, strict=True), 1):
        report_progress(
            f"Checking policy {number:,} of {len(lists.policies):,} for {part.declared}"
        )
        if not _is_feasible(part, policy):
            raise FalseClaimError(f"the policy of vertex {number} is not feasible")
        reached = policy.exponents_for(declared)[truths] * per_nat(part.unit)
        if (reached < np.append(vertex, held) - slack).any():
            raise FalseClaimError(f"the policy of vertex {number} does not reach it")


def least_exponent(policies: Iterable[Policy], pairs: Collection[Pair]) -> float:
    """In nats: the least that any of the policies gives to any of the pairs."""
    declared, truths = [m for m, _ in pairs], [truth for _, truth in pairs]
    return min(policy.exponents()[declared, truths].min(initial=np.inf) for policy in policies)


def check_lists(lists: StoredLists, true: Polytope | Orbits, extent: Floats, source: str) -> None:
    """The file's lists describe the same set as those of `true`, which came from `source`."""
    scale = np.where(extent > 0, extent, 1)
    if lists.vertices is not None:
        strays_from_flat_axis = lists.vertices[:, extent == 0].any()
        if strays_from_flat_axis or not _same_hull(
            lists.vertices / scale, true.pareto_vertices / scale
        ):
            raise FalseClaimError(f"the Pareto vertices are not those of {source}")
    if (facets := lists.facets) is not None:
        stored = _polar_points(facets.normals, facets.offsets, extent)
        found = _polar_points(true.normals, true.offsets, extent)
        if not np.allclose(facets.normals.sum(axis=1), 1) or not _same_hull(stored, found):
            raise FalseClaimError(f"the facets are not those of {source}")


def check_gap(facets: StoredFacets, gap: float) -> None:
    if (facets.outer_offsets < facets.offsets * (1 - ACCURACY)).any():
        raise FalseClaimError("a facet's outer offset is below its offset")
    if (facets.outer_offsets > facets.offsets * (1 + gap) * (1 + ACCURACY)).any():
        raise FalseClaimError(f"a facet's outer offset lies beyond the gap of {gap:g}")


def check_outer_bound(view: ViewProblem, facets: StoredFacets) -> None:
    """No policy goes beyond any facet's outer offset."""
    oracle, problem = view.oracle(), view.region
    # Floors at the very most that can be had leave a sliver, which magnifies rounding.
    is_sharp = problem.maker.is_exact and not view.common_floors
    allowed = facets.outer_offsets * (1 + (AGREEMENT if is_sharp else CURVED_AGREEMENT))
    for start in range(0, len(allowed), oracle.batch_limit):
        report_progress(f"Checking facet {start + 1:,} of {len(allowed):,} for {view.declared}")
        some = slice(start, start + oracle.batch_limit)
        best = oracle.maximize(facets.normals[some]).points * problem.per_nat
        if ((best * facets.normals[some]).sum(axis=1) > allowed[some]).any():
            raise FalseClaimError("the model reaches beyond the outer bound")


def _is_feasible(part: SubRegion, policy: Policy) -> bool:
    try:
        policy.require_feasible()
    except InputError:
        return False
    rows = (part.constraints.rows if part.constraints else None) or ()
    for row in rows:
        weights = [*row.usage.values(), *(term.weight for term in row.frequencies)]
        if row.load(policy) > row.bound + CURVED_AGREEMENT * max(map(abs, weights), default=0):
            return False
    return True


def _polar_points(normals: Floats, offsets: Floats, extent: Floats) -> Floats:
    """Each facet as the h of h·x ≤ 1, where x runs to 1 on each axis. Facets that imply one another
    are then points that lie below one another. A facet with offset 0 keeps its normal."""
    scaled = normals * extent / np.where(offsets > 0, offsets, 1)[:, None]
    return np.hstack([scaled, normals * (offsets == 0)[:, None]])


def _same_hull(one: Floats, other: Floats) -> bool:
    """Whether two lists of extreme points have one down-closed hull.

    The rows match, except where one tracing kept a sliver that the other left out.
    """
    if not one.size or not other.size:
        return one.shape == other.shape
    has_repeats = len(np.unique(one, axis=0)) < len(one)
    return not has_repeats and _lie_on(one, other) and _lie_on(other, one)


def _lie_on(points: Floats, corners: Floats) -> bool:
    """Whether each point is an undominated one of the hull of `corners`."""
    distances, _ = KDTree(corners).query(points, p=np.inf, distance_upper_bound=AGREEMENT)
    for point in points[np.isinf(distances)]:
        above = linprog(
            -corners.sum(axis=1),
            A_ub=-corners.T,
            b_ub=AGREEMENT - point,
            A_eq=np.ones((1, len(corners))),
            b_eq=[1],
            options={"primal_feasibility_tolerance": 1e-10},
        )
        # On a nearly flat side, giving way by AGREEMENT on one axis gains far more on another.
        if not above.success or -above.fun > point.sum() + math.sqrt(AGREEMENT):
            return False
    return True


def _same(stored: Any, true: Any) -> bool:
    """Equality of JSON values, with floats to within rounding."""
    if isinstance(true, float):
        return type(stored) in (float, int) and math.isclose(stored, true, rel_tol=ACCURACY)
    if isinstance(true, dict):
        return isinstance(stored, dict) and all(_same(stored.get(k), v) for k, v in true.items())
    if isinstance(true, list):
        is_as_long = isinstance(stored, list) and len(stored) == len(true)
        return is_as_long and all(map(_same, stored, true))
    return type(stored) is type(true) and bool(stored == true)
