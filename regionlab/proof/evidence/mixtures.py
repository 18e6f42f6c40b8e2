"""Mixtures which show that a point lies below the hull of others.

They derive a symmetric sub-region's chamber from its facets (`checker/chamber.py`), and put each
image of V_c under the listed vertices (`checker/corners.py`).
"""

from typing import Any

import numpy as np

from regionlab.geometry.polytope import hull_of
from regionlab.model.values import Floats
from regionlab.proof.gauge import HullGauge, scaled_to_one
from regionlab.proof.lists import Lists

# Of each axis's extent, in all. It goes into the proved gap.
ROUNDING = 1e-13

Mixture = list[list[int | float]]


def mixtures_above(targets: Floats, points: Floats) -> list[Mixture]:
    """For each target, [index, share] of some points whose mixture lies above it.

    The shares sum to as little as they can: to at most 1, if the target is in the points' hull.
    """
    points, targets = scaled_to_one(points, targets)
    if not points.size:
        return [[] for _ in targets]
    hull, highest = HullGauge(points, range(len(points))), points.argmax(axis=0)
    mixtures: list[Mixture] = []
    for target in targets:
        excess = np.maximum(target - points, 0).sum(axis=1)
        if excess.min() < ROUNDING:
            shares = (np.arange(len(points)) == excess.argmin()).astype(float)
        else:
            shares = hull.mixture(target)
        # What rounding leaves uncovered on an axis, the highest point there makes up.
        np.add.at(shares, highest, np.maximum(target - shares @ points, 0))
        mixtures.append([[int(k), float(shares[k])] for k in np.flatnonzero(shares)])
    return mixtures


def chamber_inequalities(
    lists: Lists, sums: Floats, normals: Floats
) -> tuple[Floats, list[dict[str, Any]]]:
    """The u of each inequality u·s ≤ 1 of the chamber, and their entries in the certificate.

    `sums` are the vertices' partial sums s, and `normals` the facets h·e ≤ 1, one for each orbit.
    """
    chamber = hull_of(sums)
    solid = chamber.offsets > 0
    weights = chamber.normals[solid] / chamber.offsets[solid, None]
    in_exponents = weights.copy()
    for members in lists.classes:
        in_exponents[:, members[::-1]] = weights[:, members[::-1]].cumsum(axis=1)
    facet_sums = lists.partial_sums(lists.falling(normals))
    implied = mixtures_above(lists.partial_sums(in_exponents), facet_sums)
    pairs = zip(weights.tolist(), implied, strict=True)
    return weights, [{"weights": u, "implied_by": mixture} for u, mixture in pairs]
