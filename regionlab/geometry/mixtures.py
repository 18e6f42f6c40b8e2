"""How far some points lie within the down-closed hull of others, and the mixtures that show it."""

import numpy as np

from regionlab.geometry.normals import NormalProgram
from regionlab.model.values import Floats
from regionlab.support.tolerances import NOISE

# The share of each of some points, by its row.
Mixture = dict[int, float]


def mixtures_above(targets: Floats, points: Floats) -> list[Mixture]:
    """For each target, a mixture of the points that lies above it wherever one of them is positive.

    The shares sum to as little as they can: to at most 1, if the target is in the points' hull. But
    one point that lies above the target serves alone, with the share 1.
    """
    points, targets = scaled_to_one(points, targets)
    if not points.size:
        return [{0: 1.0} if len(points) else {} for _ in targets]
    hull, highest = hull_program(points), points.argmax(axis=0)
    mixtures = []
    for target in targets:
        uncovered = np.maximum(target - points, 0).sum(axis=1)
        if uncovered.min() < NOISE:
            shares = (np.arange(len(points)) == uncovered.argmin()).astype(float)
        else:
            shares = hull.mixture(target)
        # What rounding leaves uncovered on an axis, the highest point there makes up.
        np.add.at(shares, highest, np.maximum(target - shares @ points, 0))
        mixtures.append({int(k): float(shares[k]) for k in np.flatnonzero(shares > 0)})
    return mixtures


def excess(targets: Floats, points: Floats, *, near: float = NOISE) -> float:
    """The least g ≥ 0 with every target in (1 + g) × the points' hull.

    For a target that is `near` one of the points, their distance stands in for a linear program.
    """
    from scipy.spatial import KDTree

    if targets[:, ~points.any(axis=0)].any():
        return np.inf
    points, targets = scaled_to_one(points, targets)
    if not targets.size:
        return 0.0
    distances, _ = KDTree(points).query(targets, p=1, distance_upper_bound=near)
    is_far, hull = np.isinf(distances), hull_program(points)
    beyond = [hull.gauge(target)[0] - 1 for target in targets[is_far]]
    return float(max([*beyond, distances[~is_far].max(initial=0)]))


def hull_program(points: Floats) -> NormalProgram:
    """For points that are `scaled_to_one`."""
    program = NormalProgram(points.shape[1])
    program.set_aside(points)
    return program


def scaled_to_one(points: Floats, *others: Floats) -> list[Floats]:
    """All on the axes where one of `points` is positive, and in units of the largest there."""
    extent = points.max(axis=0, initial=0)
    return [rows[:, extent > 0] / extent[extent > 0] for rows in (points, *others)]
