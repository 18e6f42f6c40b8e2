"""Tracing a sub-region by its orbits, and listing them in full where they fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from regionlab.geometry.polytope import Polytope, row_order
from regionlab.geometry.symmetric import Classes
from regionlab.model.availability import MAX_LISTED_SETS
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.protocol import Optima
from regionlab.region.policies import LazyList
from regionlab.region.problem import ViewProblem
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.symmetry.swaps import Swaps
from regionlab.region.symmetry.wording import large_count
from regionlab.region.tracing import Frontier
from regionlab.region.views.listing import Listing, partial_listing

# What the full lists of one region may hold in all: rows, their numbers, and lines of policies.
MAX_ROWS, MAX_NUMBERS, MAX_POLICY_LINES = 300_000, 4_000_000, 1_500_000


class ChamberOracle:
    """An `Oracle` whose points are partial sums: see `geometry.symmetric`."""

    def __init__(self, view: ViewProblem, classes: Sequence[Sequence[str]]) -> None:
        self._view, self._oracle = view, view.oracle()
        self.dimension, self.batch_limit = self._oracle.dimension, self._oracle.batch_limit
        self._swaps = Swaps(view.region.symmetry, view.declared, view.axes, classes)
        self._columns = self._swaps.columns
        self._exponents: dict[int, Floats] = {}
        # Kept, since every member of an orbit asks for its policy.
        self._policies: dict[int, Policy] = {}

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        optima = self._oracle.maximize(self._columns.falling_weights(weights), starts)
        self._exponents.update(zip(optima.solution_ids.tolist(), optima.points, strict=True))
        return replace(optima, points=self._columns.partial_sums(optima.points))

    def policy(self, solution_id: int) -> Policy:
        """One whose exponents fall along each class."""
        if solution_id not in self._policies:
            order = self._columns.falling_order(self._exponents[solution_id])
            found = self._oracle.policy(solution_id)
            self._policies[solution_id] = self._swaps.reordering(order).policy(found)
        return self._policies[solution_id]

    def orbits(self, chamber: Frontier) -> Orbits:
        columns, view, ids = self._columns, self._view, chamber.solution_ids.tolist()
        vertices = columns.levelled(columns.falling(np.array([self._exponents[k] for k in ids])))
        normals = columns.levelled(columns.falling_weights(chamber.inner.normals))
        kept = columns.are_facets(normals, chamber.inner.offsets, vertices)
        sums = normals[kept].sum(axis=1)
        return Orbits(
            declared=view.declared,
            axes=tuple(view.axes),
            classes=self._swaps.classes,
            pareto_vertices=vertices * view.region.per_nat,
            policies=LazyList(self.policy, ids),
            normals=normals[kept] / sums[:, None],
            offsets=chamber.inner.offsets[kept] / sums * view.region.per_nat,
            outer_offsets=chamber.outer_offsets[kept] / sums * view.region.per_nat,
            swaps=self._swaps,
        )


def listing_of_orbits(view: ViewProblem, orbits: Orbits, share: float) -> Listing:
    """With each full list that fits into this share of the limits."""
    most_rows = share * min(MAX_ROWS, MAX_NUMBERS / len(view.axes))
    most_vertices = min(most_rows, share * MAX_POLICY_LINES / _policy_lines(view.region.model))
    vertex_count, facet_count = sum(orbits.vertex_counts), sum(orbits.facet_counts)
    vertices, policies, facets, outer_offsets, too_many = None, None, None, np.zeros(0), []
    if vertex_count <= max(most_vertices, len(orbits.pareto_vertices)):
        vertices, members = _all_members(orbits.columns, orbits.pareto_vertices)
        swaps = Swaps(view.region.symmetry, view.declared, view.axes, orbits.classes)
        policies = LazyList(partial(_member_policy, orbits, swaps), members)
    else:
        too_many.append(f"{large_count(vertex_count)} Pareto vertices")
    if facet_count <= max(most_rows, len(orbits.offsets)):
        normals, members = _all_members(orbits.columns, orbits.normals)
        orbit_of = [orbit for orbit, _ in members]
        facets, outer_offsets = (normals, orbits.offsets[orbit_of]), orbits.outer_offsets[orbit_of]
    else:
        too_many.append(f"{large_count(facet_count)} facets")
    is_open = orbits.offsets > 0
    gap = float((orbits.outer_offsets[is_open] / orbits.offsets[is_open]).max(initial=1)) - 1
    if vertices is not None and policies is not None and facets is not None:
        return Listing(Polytope(vertices, *facets), outer_offsets, gap, policies, orbits)
    reason = f"Its {' and '.join(too_many)} are too many to list, but their orbits are listed."
    listing = partial_listing(
        view, reason, vertices=vertices, policies=policies, facets=facets, orbits=orbits
    )
    return replace(listing, outer_offsets=outer_offsets, gap=gap)


def _policy_lines(model: Model) -> int:
    """About how long a policy is: a line for each available set, or else one order of sources."""
    count = model.availability.set_count
    return count if count <= MAX_LISTED_SETS or not model.has_priority_policies else 1


def _all_members(columns: Classes, rows: Floats) -> tuple[Floats, list[tuple[int, Ints]]]:
    """Every reordering of the rows, sorted. Each comes with its row's number and its order."""
    members = [(k, order) for k, row in enumerate(rows) for order in columns.orbit(row)]
    listed = np.array([rows[k][order] for k, order in members])
    in_order = row_order(listed)
    return listed[in_order], [members[k] for k in in_order]


def _member_policy(orbits: Orbits, swaps: Swaps, member: tuple[int, Ints]) -> Policy:
    orbit, order = member
    return swaps.reordering(order).policy(orbits.policies[orbit])
