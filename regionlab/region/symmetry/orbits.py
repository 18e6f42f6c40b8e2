"""A sub-region up to symmetry: one vertex and one facet for each orbit, and how they are traced."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from regionlab.geometry.lists import LazyList, Lists
from regionlab.geometry.polytope import Polytope
from regionlab.geometry.pruning import row_order
from regionlab.geometry.symmetric import Classes
from regionlab.model.availability import MAX_LISTED_SETS
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.programs.oracles.protocol import Optima
from regionlab.region.problem import ViewProblem
from regionlab.region.symmetry.relabelling import Relabelling, Symmetry
from regionlab.support.errors import SolverError

# What the full lists of one region may hold in all: rows, their numbers, and lines of policies.
MAX_ROWS, MAX_NUMBERS, MAX_POLICY_LINES = 300_000, 4_000_000, 1_500_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Orbits(Lists):
    """Rivals are interchangeable when swapping them, and some sources with them, changes nothing.

    Reordering the exponents within each class of such rivals then turns vertices into vertices
    and facets into facets. All that arise so from one of them are its *orbit*. Each orbit is given
    by the member whose entries fall along every class, and the lists have only those members.

    Attributes:
        declared: The declared hypothesis.
        axes: The true hypotheses, in the order of the columns.
        classes: The axes, split into classes of interchangeable rivals. Some may have one member.
        representatives: The lists that have one member of each orbit, in the region's unit.
    """

    declared: str
    axes: tuple[str, ...]
    classes: tuple[tuple[str, ...], ...]
    representatives: Polytope
    _symmetry: Symmetry = field(repr=False)

    @staticmethod
    def of(view: ViewProblem, classes: Sequence[Sequence[str]], lists: Polytope) -> "Orbits":
        """Those of a view whose axes fall into these classes."""
        return Orbits(
            declared=view.declared,
            axes=tuple(view.axes),
            classes=tuple(map(tuple, classes)),
            representatives=lists,
            _symmetry=view.region.symmetry,
        )

    @cached_property
    def _given(self) -> dict[str, Any]:
        return self.representatives._given

    @property
    def policies(self) -> Sequence[Policy]:
        """`policies[i]` reaches `pareto_vertices[i]`."""
        return self.representatives.witnesses

    @cached_property
    def columns(self) -> Classes:
        """The classes, as positions in `axes`."""
        return Classes.by_name(self.axes, self.classes)

    @property
    def swaps(self) -> list[Relabelling]:
        """For each two neighbours in a class, in order, the relabelling that swaps them."""
        return [self._swap(*pair) for names in self.classes for pair in pairwise(names)]

    @cached_property
    def vertex_counts(self) -> list[int]:
        """How many Pareto vertices each orbit has."""
        return [self.columns.orbit_size(vertex) for vertex in self.pareto_vertices]

    @cached_property
    def facet_counts(self) -> list[int]:
        """How many facets each orbit has."""
        return [self.columns.orbit_size(normal) for normal in self.normals]

    def in_words(self) -> list[str]:
        """Each orbit of facets as a sentence."""
        from regionlab.region.report_lists import inequalities_in_words

        return inequalities_in_words(self)

    def summary(self) -> dict[str, Any]:
        """The whole sub-region's `extent`, `max_min` and `common_share`."""
        extent = self.columns.class_maxima(self.pareto_vertices.max(axis=0))
        share = 1 / max(self.representatives.gauge(extent), 1)
        return {"extent": extent, "max_min": self.representatives.max_min, "common_share": share}

    def to_json(self) -> dict[str, Any]:
        """The classes, and one member of each orbit with the orbit's size."""
        return {
            "classes": [list(names) for names in self.classes],
            "pareto_vertices": self.pareto_vertices.tolist(),
            "policies": [policy.to_json() for policy in self.policies],
            "facets": facets_to_json(self),
            "vertex_counts": self.vertex_counts,
            "facet_counts": self.facet_counts,
        }

    def full_lists(self, model: Model, share: float) -> Polytope:
        """The sub-region, with each list that fits into this share of the limits."""
        most_rows = share * min(MAX_ROWS, MAX_NUMBERS / len(self.axes))
        most_vertices = min(most_rows, share * MAX_POLICY_LINES / _policy_lines(model))
        full = Polytope(gap=self.gap)
        if sum(self.vertex_counts) <= max(most_vertices, len(self.pareto_vertices)):
            vertices, members = self._all_members(self.pareto_vertices)
            policies = LazyList(self._member_policy, members)
            full = full.replace(pareto_vertices=vertices, witnesses=policies)
        if sum(self.facet_counts) <= max(most_rows, len(self.offsets)):
            normals, members = self._all_members(self.normals)
            orbit_of = [orbit for orbit, _ in members]
            offsets, outer_offsets = self.offsets[orbit_of], self.outer_offsets[orbit_of]
            full = full.replace(normals=normals, offsets=offsets, outer_offsets=outer_offsets)
        return full

    def _all_members(self, rows: Floats) -> tuple[Floats, list[tuple[int, Ints]]]:
        """Every reordering of the rows, sorted. Each comes with its row's number and its order."""
        members = [(k, order) for k, row in enumerate(rows) for order in self.columns.orbit(row)]
        listed = np.array([rows[k][order] for k, order in members])
        in_order = row_order(listed)
        return listed[in_order], [members[k] for k in in_order]

    def _member_policy(self, member: tuple[int, Ints]) -> Policy:
        orbit, order = member
        return self.reordering(order).policy(self.policies[orbit])

    def reordering(self, order: Ints) -> Relabelling:
        """The relabelling that turns the exponents e into e[order]. It is an insertion sort."""
        result, targets = self._symmetry.identity, np.argsort(order).tolist()
        for columns in self.columns.members:
            for end in range(1, len(columns)):
                for left, right in reversed(list(pairwise(columns[: end + 1].tolist()))):
                    if targets[left] < targets[right]:
                        break
                    targets[left], targets[right] = targets[right], targets[left]
                    result = result.then(self._swap(self.axes[left], self.axes[right]))
        return result

    def _swap(self, first: str, second: str) -> Relabelling:
        if (found := self._symmetry.swap(self.declared, first, second)) is None:
            raise SolverError(f"no relabelling that swaps {first!r} and {second!r} was found.")
        return found


class ChamberOracle:
    """An `Oracle` whose points are partial sums: see `geometry.symmetric`."""

    def __init__(self, view: ViewProblem, classes: Sequence[Sequence[str]]) -> None:
        self._view, self._oracle = view, view.oracle()
        self.dimension, self.batch_limit = self._oracle.dimension, self._oracle.batch_limit
        self._unlisted = Orbits.of(view, classes, Polytope())
        self._columns = self._unlisted.columns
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
            self._policies[solution_id] = self._unlisted.reordering(order).policy(found)
        return self._policies[solution_id]

    def orbits(self, chamber: Polytope) -> Orbits:
        """From the polytope of partial sums that was traced."""
        columns, view, ids = self._columns, self._view, chamber.witnesses.tolist()
        vertices = columns.levelled(columns.falling(np.array([self._exponents[k] for k in ids])))
        normals = columns.levelled(columns.falling_weights(chamber.normals))
        kept = columns.are_facets(normals, chamber.offsets, vertices)
        sums = normals[kept].sum(axis=1)
        offsets, outer_offsets = chamber.offsets[kept] / sums, chamber.outer_offsets[kept] / sums
        representatives = Polytope(
            vertices,
            normals[kept] / sums[:, None],
            offsets,
            outer_offsets=outer_offsets,
            gap=float((outer_offsets[offsets > 0] / offsets[offsets > 0]).max(initial=1)) - 1,
            witnesses=LazyList(self.policy, ids),
        )
        return replace(self._unlisted, representatives=representatives.scaled(view.region.per_nat))


def _policy_lines(model: Model) -> int:
    """About how long a policy is: a line for each available set, or else one order of sources."""
    count = model.availability.set_count
    return count if count <= MAX_LISTED_SETS or not model.has_priority_policies else 1


def facets_to_json(lists: Lists) -> list[dict[str, Any]]:
    columns = (c.tolist() for c in (lists.normals, lists.offsets, lists.outer_offsets))
    return [{"normal": n, "offset": c, "outer_offset": o} for n, c, o in zip(*columns, strict=True)]
