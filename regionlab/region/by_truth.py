"""Remark 4: the exponents of the error probability under each true hypothesis."""

from dataclasses import dataclass

import numpy as np

from regionlab.geometry.polytope import Polytope, offsets_around
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region
from regionlab.support.progress import Progress
from regionlab.support.public import Kind, public


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TruthRegion(NamedPolytope):
    """The exponents g_θ of π_θ = Σ_m π_{m|θ} that can be had together."""

    @property
    def name(self) -> str:
        return "by-truth"

    @property
    def title(self) -> str:
        return "Error under each true hypothesis"

    def label(self, truth: str) -> str:
        return f"error|{truth}"

    def describe(self, truth: str) -> str:
        return f"any error when {truth} is true"


@public(region=Kind(Region, "Give the result of rl.exponent_region."))
def truth_region(region: Region, *, progress: Progress | None = None) -> TruthRegion:
    """{g : g_θ ≤ e_{m|θ} for all m ≠ θ, for some e in the region}.

    Sub-regions are down-closed, so this says that g, less its own axis m, lies in each of them:
    their facets are stacked.
    """
    parts, names = region.subregions, region.model.hypotheses
    axes = tuple(truth for truth in names if any(truth in part.axes for part in parts))
    identity = np.eye(len(axes))
    normals = np.vstack([p.normals @ identity[[*map(axes.index, p.axes)]] for p in parts])
    offsets = np.concatenate([part.offsets for part in parts])
    inner = Polytope.from_inequalities(normals, offsets)
    outer_offsets, gap = inner.offsets, 0.0
    if region.gap > 0:
        bounds = np.concatenate([part.outer_offsets for part in parts])
        outer = Polytope.from_inequalities(normals, bounds)
        outer_offsets, gap = offsets_around(inner, outer)
    return TruthRegion(
        axes=axes,
        unbounded=tuple(truth for truth in names if truth not in axes),
        polytope=inner,
        outer_offsets=outer_offsets,
        gap=gap,
        unit=region.unit,
        constraints=region.constraints,
    )
