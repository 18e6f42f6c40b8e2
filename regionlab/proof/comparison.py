"""Proposition 1 taken literally: map V_c to exponents, close downward, take the hull, compare.

The divergences come from the checker and the hull from HiGHS, so neither is the tracer's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regionlab.geometry.enumeration import Allowance
from regionlab.geometry.mixtures import excess
from regionlab.geometry.normals import pareto_rows
from regionlab.model.document import model_to_json
from regionlab.model.values import Floats
from regionlab.programs.exact_set import ConstraintVertices, constraint_vertices
from regionlab.programs.units import per_nat
from regionlab.proof.checker.intervals import FLAT_TOLERANCE, precision
from regionlab.proof.checker.model import ExactModel, Sources
from regionlab.proof.claims import unit_normals
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress

POINTS_PER_STEP = 256


@dataclass(frozen=True)
class HullComparison:
    """One sub-region, as the hull of V_c's images and as listed.

    Attributes:
        extreme: The members of V_c that matter, one for each Pareto vertex of that hull.
        hull_excess: How far that hull sticks out of the listed region, as a factor less 1.
        traced_excess: How far the listed region sticks out of that hull, likewise.
    """

    extreme: tuple[int, ...]
    hull_excess: float
    traced_excess: float

    @property
    def difference(self) -> float:
        return max(self.hull_excess, self.traced_excess)


@dataclass(frozen=True, eq=False, repr=False)
class Enumeration:
    """V_c, the vertices of the constraint set, and how their images compare with the region.

    Attributes:
        vertices: V_c, in exact fractions.
        comparisons: By declared hypothesis, how the images' hull and the listed one differ.
        allowed: The largest `difference` at which they count as the same.
    """

    vertices: ConstraintVertices
    comparisons: dict[str, HullComparison]
    allowed: float

    @property
    def holds(self) -> bool:
        """Whether each listed sub-region is the hull of the images, as Proposition 1 says."""
        return self.difference <= self.allowed

    @property
    def difference(self) -> float:
        """The largest factor by which either hull sticks out of the other, less 1."""
        return max(comparison.difference for comparison in self.comparisons.values())

    @property
    def sizes(self) -> str:
        """How many vertices C has, and how many of them matter, as a sentence."""
        count, matter = len(self.vertices), len(self.extreme)
        noun, verb = "vertex" if count == 1 else "vertices", "matters" if matter == 1 else "matter"
        return f"C has {count:,} {noun}, and {matter:,} of them {verb}."

    @property
    def extreme(self) -> set[int]:
        """The members of V_c that matter to some sub-region."""
        return {index for c in self.comparisons.values() for index in c.extreme}


def compare_with_images(
    region: Region, copies: Mapping[str, Any], allowance: Allowance, allowed: float
) -> Enumeration:
    """`copies` are the proved relabellings, as in a certificate. Raises `TooLargeError`, with the
    reason, where V_c is not listed."""
    if any(part.held for part in region.values()):
        raise TooLargeError("a slice's vertices are not images of it.")
    if not all(part.lists_vertices for part in region.values()):
        raise TooLargeError("the region's own vertices are too many to compare with it.")
    added = region.constraints.rows if region.constraints else None
    listed = constraint_vertices(region.model, added or (), allowance)
    model = ExactModel(model_to_json(region.model))
    found = {m: _compare(model, listed, part) for m, part in region.items() if m not in copies}
    for declared, copy in copies.items():
        report_progress(f"Relabelling V_c for {declared}")
        found[declared] = _relabelled(found[copy["declared"]], listed, copy["sources"])
    return Enumeration(listed, {declared: found[declared] for declared in region}, allowed)


def _compare(model: ExactModel, listed: ConstraintVertices, part: SubRegion) -> HullComparison:
    report_progress(f"Taking the hull of V_c's images: {part.title}")
    lists = part.polytope.scaled(1 / per_nat(part.unit))
    selections = [frozenset(coordinate.select) for coordinate in listed.coordinates]
    points, live = listed.frequencies @ divergence_table(model, selections, part), lists.extent > 0
    if (points[:, ~live] > float(FLAT_TOLERANCE)).any():
        return HullComparison((), np.inf, np.inf)
    points = points * live
    extreme = sorted(pareto_rows(points).tolist())
    if lists.lists_facets:
        facets, steps = unit_normals(lists).T, range(0, len(points), POINTS_PER_STEP)
        highest = max((points[k : k + POINTS_PER_STEP] @ facets).max(initial=1) for k in steps)
        hull_excess = float(highest) - 1
    else:
        hull_excess = excess(points[extreme], lists.pareto_vertices)
    return HullComparison(
        tuple(extreme), hull_excess, excess(lists.pareto_vertices, points[extreme])
    )


def _relabelled(
    comparison: HullComparison, listed: ConstraintVertices, moves: Mapping[str, str]
) -> HullComparison:
    """For a sub-region that is the compared one, with these sources in place of those."""

    def moved(names: tuple[str, ...]) -> Sources:
        return frozenset(moves.get(name, name) for name in names)

    coordinates = listed.coordinates
    column = {(frozenset(c.available), frozenset(c.select)): k for k, c in enumerate(coordinates)}
    image = [column[moved(c.available), moved(c.select)] for c in coordinates]
    vertices = ({image[k]: x for k, x in listed.vertices[v].items()} for v in comparison.extreme)
    return replace(comparison, extreme=tuple(sorted(map(listed.position, vertices))))


def divergence_table(model: ExactModel, selections: Sequence[Sources], part: SubRegion) -> Floats:
    """[selection, axis], from the checker's enclosures."""
    m, *axes = map(model.hypotheses.index, [part.declared, *part.axes])
    with precision():
        gains = [[float(model.divergence(s, m, theta)) for theta in axes] for s in selections]
    return np.reshape(gains, (len(selections), len(axes)))
