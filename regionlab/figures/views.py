"""What a panel shows of a polytope: a projection or a slice on a few axes, as plain arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from regionlab.geometry.polytope import ACCURACY, Polytope
from regionlab.model.values import Floats, Ints
from regionlab.region.result import NamedPolytope

# Where the exponents that are not drawn are held: all at one value, or some by name.
Hold = float | Literal["max-min"] | Mapping[str, float] | None


@dataclass(frozen=True)
class View:
    """inner ⊆ the true projection or slice ⊆ outer. Unbounded axes are cut off."""

    inner: Polytope
    outer: Polytope


def rivals(parts: Iterable[NamedPolytope]) -> list[str]:
    """Every true hypothesis that has an exponent, the bounded ones first."""
    parts = list(parts)
    bounded = [truth for part in parts for truth in part.axes]
    return list(dict.fromkeys(bounded + [truth for part in parts for truth in part.unbounded]))


def reach(parts: Iterable[NamedPolytope], truth: str) -> float:
    """The largest finite value that any of these has on an axis; 0 if there is none."""
    extents = [p.polytope.extent[p.axes.index(truth)] for p in parts if truth in p.axes]
    return float(max(extents, default=0))


def default_axes(parts: Sequence[NamedPolytope], *, least: int = 2, hold: Hold = None) -> list[str]:
    """The axes with something to see. Flat and unbounded ones only make up `least`."""
    free = [t for t in rivals(parts) if not (isinstance(hold, Mapping) and t in hold)]
    live = [truth for truth in free if reach(parts, truth) > 0]
    filler = [truth for truth in free if truth not in live][: max(least - len(live), 0)]
    return [truth for truth in free if truth in live or truth in filler]


def held_values(part: NamedPolytope, axes: Sequence[str], hold: Hold) -> Floats:
    """A value for each of `part.axes`. Zeros give the projection, since the set is down-closed."""
    if isinstance(hold, Mapping):
        levels = [hold.get(truth, 0.0) for truth in part.axes]
    else:
        levels = [part.max_min if hold == "max-min" else float(hold or 0)] * len(part.axes)
    return np.where([truth in axes for truth in part.axes], 0.0, levels)


def view(
    part: NamedPolytope, axes: Sequence[str], cutoffs: Sequence[float], hold: Hold = None
) -> View | None:
    """None if the slice misses the polytope. An unbounded axis ends at its cutoff."""
    bounded = [position for position, truth in enumerate(axes) if truth in part.axes]
    columns = [part.axes.index(axes[position]) for position in bounded]
    held = held_values(part, axes, hold)
    if not part.polytope.contains(held):
        return None

    def below(points: Floats) -> Polytope:
        corners = np.tile(np.array(cutoffs, dtype=float), (len(points), 1))
        corners[:, bounded] = points
        return Polytope.from_points(corners)

    def within(offsets: Floats) -> Polytope:
        room = offsets - part.normals @ held
        room[room < ACCURACY * offsets] = 0
        return below(Polytope.from_inequalities(part.normals[:, columns], room).pareto_vertices)

    inner = within(part.offsets) if held.any() else below(part.pareto_vertices[:, columns])
    return View(inner, within(part.outer_offsets) if part.gap > 0 else inner)


def outline(polygon: Polytope) -> Floats:
    """The boundary from the vertical axis to the horizontal one."""
    corners = polygon.pareto_vertices[np.argsort(polygon.pareto_vertices[:, 0])]
    return np.vstack([[0, corners[0, 1]], corners, [corners[-1, 0], 0]])


def faces(solid: Polytope) -> list[Ints]:
    """Each facet's corners in order, as rows of `solid.vertices`. For up to three axes."""
    scale = np.where(solid.extent > 0, solid.extent, 1)
    rings = []
    for normal, offset in zip(solid.normals, solid.offsets, strict=True):
        touching = np.flatnonzero(solid.vertices @ normal >= offset * (1 - ACCURACY))
        if solid.dimension < 3:  # A segment's ends, or a point, are in order already.
            rings.append(touching)
            continue
        # A facet casts a faithful shadow along the axis that it faces most.
        shadow = np.delete(solid.vertices[touching] / scale, (normal * scale).argmax(), axis=1)
        across, up = (shadow - shadow.mean(axis=0)).T
        rings.append(touching[np.argsort(np.arctan2(up, across))])
    return rings


def sharpest_pair(part: NamedPolytope, axes: Sequence[str]) -> list[str]:
    """The two axes whose best values are hardest to have together."""
    live = [truth for truth in axes if reach([part], truth) > 0]
    if len(live) < 2:
        return list(axes[:2])
    share = {t: part.pareto_vertices[:, part.axes.index(t)] / reach([part], t) for t in live}
    return list(
        min(combinations(live, 2), key=lambda p: round((share[p[0]] + share[p[1]]).max(), 9))
    )
