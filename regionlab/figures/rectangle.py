"""With two hypotheses the whole region fits one panel: it is a rectangle (Remark 2)."""

from dataclasses import dataclass

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.region.result import NamedPolytope, Region, SubRegion


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Rectangle(NamedPolytope):
    """The product of the two sub-regions. `sides` gives the one that each truth is an axis of."""

    sides: dict[str, SubRegion]

    @property
    def name(self) -> str:
        return "both"

    @property
    def title(self) -> str:
        return "Both errors: no trade-off"

    def label(self, truth: str) -> str:
        return self.sides[truth].label(truth)

    def describe(self, truth: str) -> str:
        return self.sides[truth].describe(truth)


def rectangle(region: Region) -> Rectangle:
    sides = dict(zip(reversed(region.model.hypotheses), region.subregions, strict=True))
    bounded = {truth: side for truth, side in sides.items() if side.axes}
    polytope = Polytope.from_points([[side.polytope.extent[0] for side in bounded.values()]])
    return Rectangle(
        sides=sides,
        axes=tuple(bounded),
        unbounded=tuple(truth for truth in sides if truth not in bounded),
        polytope=polytope,
        outer_offsets=polytope.normals @ np.array([s.outer_offsets[0] for s in bounded.values()]),
        gap=region.gap,
        unit=region.unit,
    )
