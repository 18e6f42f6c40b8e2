"""A sub-region that lacks a list, and answers through its oracle."""

from collections.abc import Sequence

from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.problem import RegionProblem
from regionlab.region.result import SubRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.views.implicit import NOT_ASKED
from regionlab.region.views.listing import partial_listing


def unlisted_part(
    problem: RegionProblem,
    declared: str,
    reason: str = NOT_ASKED,
    pareto_vertices: Floats | None = None,
    policies: Sequence[Policy] | None = None,
    orbits: Orbits | None = None,
    facets: tuple[Floats, Floats] | None = None,
) -> SubRegion:
    """`facets` are (normals, offsets). What is given is taken on trust."""
    whole = problem.whole(declared)
    listing = partial_listing(
        whole, reason, vertices=pareto_vertices, policies=policies, facets=facets, orbits=orbits
    )
    has_axis = {declared, *whole.axes}
    return SubRegion(
        declared=declared,
        axes=tuple(whole.axes),
        unbounded=tuple(name for name in problem.model.hypotheses if name not in has_axis),
        unit=problem.unit,
        constraints=problem.maker.constraints,
        problem=problem,
        **vars(listing),
    )
