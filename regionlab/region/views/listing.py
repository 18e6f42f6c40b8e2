"""What is found out about a view: its lists, or why they are missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.programs.oracles.protocol import Oracle
from regionlab.region.policies import oracle_policies
from regionlab.region.problem import ViewProblem
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.region.tracing import Frontier
from regionlab.region.views.implicit import ImplicitPolytope, UnlistedPolicies


@dataclass(frozen=True, eq=False)
class Listing:
    """The fields of a `SubRegion` that tracing fills in, in the region's unit."""

    polytope: Polytope
    outer_offsets: Floats
    gap: float
    policies: Sequence[Policy]
    orbits: Orbits | None = None
    copy_of: tuple[str, Relabelling] | None = None


def traced_listing(oracle: Oracle, frontier: Frontier, per_nat: float) -> Listing:
    return Listing(
        frontier.inner.scaled(per_nat),
        frontier.outer_offsets * per_nat,
        frontier.gap,
        oracle_policies(oracle, frontier.solution_ids),
    )


def partial_listing(
    view: ViewProblem,
    reason: str,
    *,
    vertices: Floats | None = None,
    policies: Sequence[Policy] | None = None,
    facets: tuple[Floats, Floats] | None = None,
    orbits: Orbits | None = None,
    summary: dict[str, Any] | None = None,
) -> Listing:
    """For a view that lacks its vertices, its facets or both. What it has is exact."""
    known = (summary or {}) if orbits is None else orbits.summary()
    return Listing(
        ImplicitPolytope(view, reason, vertices, facets, **known),
        np.zeros(0) if facets is None else facets[1],
        0.0,
        UnlistedPolicies(view, reason) if policies is None else policies,
        orbits,
    )
