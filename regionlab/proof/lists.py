"""A sub-region's vertices and facets as plain arrays in nats, in full or one for each orbit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.programs.units import per_nat
from regionlab.region.result import SubRegion
from regionlab.region.symmetry.orbits import Orbits


@dataclass(frozen=True, eq=False)
class Lists:
    """Each row stands for all that differ from it by reordering the columns within `classes`.

    A row of `facets` is a normal, its offset and its outer offset. A list may be None.
    """

    axes: tuple[str, ...]
    classes: list[list[int]]
    vertices: Floats | None
    policies: Sequence[Policy]
    facets: Floats | None

    def falling(self, rows: Floats) -> Floats:
        """Of each row's orbit, the member that falls along every class."""
        result = rows.copy()
        for members in self.classes:
            result[:, members] = np.sort(rows[:, members])[:, ::-1]
        return result

    def partial_sums(self, rows: Floats) -> Floats:
        result = rows.copy()
        for members in self.classes:
            result[:, members] = rows[:, members].cumsum(axis=1)
        return result


def full_lists(part: SubRegion) -> Lists:
    vertices = part.pareto_vertices / per_nat(part.unit) if part.lists_vertices else None
    facets = _facet_rows(part, part.unit) if part.lists_facets else None
    policies = part.policies if part.lists_vertices else ()
    return Lists(part.axes, [[j] for j in range(len(part.axes))], vertices, policies, facets)


def shortest_lists(part: SubRegion) -> Lists:
    """The orbits if the sub-region has any, else its full lists."""
    orbits = part.orbits
    if orbits is None:
        return full_lists(part)
    classes = [[part.axes.index(truth) for truth in members] for members in orbits.classes]
    vertices = orbits.pareto_vertices / per_nat(part.unit)
    return Lists(part.axes, classes, vertices, orbits.policies, _facet_rows(orbits, part.unit))


def unit_normals(facets: Floats) -> Floats:
    """Each facet as the h of h·e ≤ 1. That of a flat axis, e_j ≤ 0, becomes a row of zeros."""
    normals, offsets = facets[:, :-2], facets[:, -2:-1]
    return np.divide(normals, offsets, out=np.zeros_like(normals), where=offsets > 0)


def _facet_rows(holder: SubRegion | Orbits, unit: str) -> Floats:
    offsets = np.column_stack([holder.offsets, holder.outer_offsets]) / per_nat(unit)
    return np.hstack([holder.normals, offsets])
