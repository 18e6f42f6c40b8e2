"""A sub-region's lists up to symmetry: one vertex and one facet for each orbit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from regionlab.geometry.polytope import Polytope
from regionlab.geometry.symmetric import Classes
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.region.symmetry.wording import inequalities_in_words


@dataclass(frozen=True, eq=False, kw_only=True)
class Orbits:
    """Rivals are interchangeable when swapping them, and some sources with them, changes nothing.

    Reordering the exponents within each class of such rivals then turns vertices into vertices
    and facets into facets. All that arise so from one of them are its *orbit*. Each orbit is given
    by the member whose entries fall along every class.

    Attributes:
        declared: The declared hypothesis.
        axes: The true hypotheses, in the order of the columns.
        classes: The axes, split into classes of interchangeable rivals. Some may have one member.
        pareto_vertices: One Pareto vertex of each orbit, in the region's unit.
        policies: `policies[i]` reaches `pareto_vertices[i]`.
        normals: One facet of each orbit is normals[i]·e ≤ offsets[i]. Each normal sums to 1.
        offsets: See `normals`.
        outer_offsets: For each facet, a bound on normal·e over the true sub-region.
        swaps: For each two neighbours in a class, in order, the relabelling that swaps them.
    """

    declared: str
    axes: tuple[str, ...]
    classes: tuple[tuple[str, ...], ...]
    pareto_vertices: Floats
    policies: Sequence[Policy]
    normals: Floats
    offsets: Floats
    outer_offsets: Floats
    swaps: Sequence[Relabelling]

    @cached_property
    def columns(self) -> Classes:
        """The classes, as positions in `axes`."""
        return Classes.by_name(self.axes, self.classes)

    @cached_property
    def vertex_counts(self) -> list[int]:
        """How many Pareto vertices each orbit has."""
        return [self.columns.orbit_size(vertex) for vertex in self.pareto_vertices]

    @cached_property
    def facet_counts(self) -> list[int]:
        """How many facets each orbit has."""
        return [self.columns.orbit_size(normal) for normal in self.normals]

    @cached_property
    def chamber(self) -> Polytope:
        """The sub-region in partial sums: the k-th axis of a class is the sum of its k largest."""
        return Polytope.from_points(self.columns.partial_sums(self.pareto_vertices))

    def in_words(self) -> list[str]:
        """Each orbit of facets as a sentence."""
        return inequalities_in_words(self)

    def summary(self) -> dict[str, Any]:
        """The whole sub-region's `extent`, `max_min` and `common_share`."""
        extent = self.columns.class_maxima(self.pareto_vertices.max(axis=0))
        is_open = self.offsets > 0
        gauge = float((self.normals[is_open] @ extent / self.offsets[is_open]).max(initial=1))
        return {"extent": extent, "max_min": float(self.offsets.min()), "common_share": 1 / gauge}

    def to_json(self) -> dict[str, Any]:
        """The classes, and one member of each orbit with the orbit's size."""
        facets = zip(
            self.normals.tolist(), self.offsets.tolist(), self.outer_offsets.tolist(), strict=True
        )
        return {
            "classes": [list(names) for names in self.classes],
            "pareto_vertices": self.pareto_vertices.tolist(),
            "policies": [policy.to_json() for policy in self.policies],
            "facets": [{"normal": n, "offset": c, "outer_offset": outer} for n, c, outer in facets],
            "vertex_counts": self.vertex_counts,
            "facet_counts": self.facet_counts,
        }
