"""Proposition 1 taken literally: map V_c to exponents, close downward, take the hull, compare.

The divergences come from the checker and the hull from HiGHS, so neither is the tracer's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regionlab.geometry.mixtures import excess
from regionlab.geometry.normals import pareto_rows
from regionlab.model.values import Floats
from regionlab.programs.exact_set import ConstraintVertices
from regionlab.programs.units import per_nat
from regionlab.proof.checker.intervals import FLAT_TOLERANCE, precision
from regionlab.proof.checker.model import ExactModel, Sources
from regionlab.proof.claims import unit_normals
from regionlab.region.result import SubRegion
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


def compare(model: ExactModel, listed: ConstraintVertices, part: SubRegion) -> HullComparison:
    report_progress(f"Taking the hull of V_c's images: {part.title}")
    lists = part.polytope.scaled(1 / per_nat(part.unit))
    points, live = images(model, listed, part), lists.extent > 0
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


def relabelled(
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


def images(model: ExactModel, listed: ConstraintVertices, part: SubRegion) -> Floats:
    """e*(β) in nats, with a row for each β in V_c."""
    selections = [frozenset(coordinate.select) for coordinate in listed.coordinates]
    return np.asarray(listed.frequencies @ divergence_table(model, selections, part))


def divergence_table(model: ExactModel, selections: Sequence[Sources], part: SubRegion) -> Floats:
    """[selection, axis], from the checker's enclosures."""
    m, *axes = map(model.hypotheses.index, [part.declared, *part.axes])
    with precision():
        gains = [[float(model.divergence(s, m, theta)) for theta in axes] for s in selections]
    return np.reshape(gains, (len(selections), len(axes)))
