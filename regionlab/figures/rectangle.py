"""With two hypotheses the whole region fits one panel: it is a rectangle (Remark 2)."""

from dataclasses import dataclass

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region, SubRegion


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


def is_rectangle(region: Region) -> bool:
    return len(region) == 2 and region.is_whole


def rectangle(region: Region) -> Rectangle:
    sides = dict(zip(reversed(region.model.hypotheses), region.view().subregions, strict=True))
    bounded = {truth: side for truth, side in sides.items() if side.axes}
    polytope = Polytope.from_points([[side.polytope.extent[0] for side in bounded.values()]])
    outer_offsets = polytope.normals @ np.array([s.outer_offsets[0] for s in bounded.values()])
    gap = max(side.gap for side in sides.values())
    return Rectangle(
        sides=sides,
        axes=tuple(bounded),
        unbounded=tuple(truth for truth in sides if truth not in bounded),
        polytope=polytope.replace(outer_offsets=outer_offsets, gap=gap),
        constraints=region.constraints,
        premises=region.premises,
        unit=region.unit,
    )
