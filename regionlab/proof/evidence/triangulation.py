"""The simplices which show that no facet is missing. `checker/cover.py` has the argument."""

from contextlib import suppress
from typing import Any

import numpy as np

from regionlab.geometry.hull import Hull
from regionlab.geometry.mixtures import Mixture, mixtures_above
from regionlab.geometry.polytope import hull_of
from regionlab.geometry.symmetric import Classes
from regionlab.model.values import Floats, Ints
from regionlab.proof.claims import unit_normals
from regionlab.support.errors import TooLargeError

# For a whole certificate, which then takes some hundreds of megabytes in memory.
MAX_SIMPLICES = 1_000_000
# For one sub-region. A degenerate one can have few facets that take millions of simplices.
SPARE_SIMPLICES, SIMPLICES_PER_FACET = 50_000, 20
# Up to this many vertices, triangulating them is cheap however few the facets are.
FEW_VERTICES = 100
# The most products of a vertex and a facet that are held at once.
PRODUCTS_PER_STEP = 4_000_000

Entries = list[dict[str, Any]]


def chamber_inequalities(classes: Classes, sums: Floats, normals: Floats) -> tuple[Floats, Entries]:
    """The u of each inequality u·s ≤ 1 of the chamber, and their entries in the certificate.

    `sums` are the vertices' partial sums s, and `normals` the facets h·e ≤ 1, one for each orbit.
    Each entry has the mixture of facets that implies it, for `checker/symmetry.py`.
    """
    chamber = hull_of(sums)
    weights = unit_normals(chamber)[chamber.offsets > 0]
    in_sums = classes.partial_sums(classes.falling_weights(weights))
    pairs = zip(
        weights.tolist(), mixtures_above(in_sums, classes.partial_sums(normals)), strict=True
    )
    return weights, [{"weights": u, "implied_by": as_pairs(mixture)} for u, mixture in pairs]


def as_pairs(mixture: Mixture) -> list[list[float]]:
    return [[row, share] for row, share in mixture.items()]


def add_simplices(
    points: Floats, normals: Floats, vertices: Entries, facets: Entries, used: int
) -> int:
    """Give "simplices" to each of `facets`, normals·x ≤ 1, or else to each of `vertices`.

    Where few facets have many vertices each, simplices of facets are far fewer. Returns how many
    it gave. `used` is the certificate's count so far.
    """
    live = np.flatnonzero(points.max(axis=0) > 0)
    sides = [(points, normals, facets), (normals, points, vertices)]
    if len(points) > max(FEW_VERTICES, 2 * len(normals)):
        sides.reverse()
    longest = max(len(points), len(normals))
    room = min(MAX_SIMPLICES - used, SPARE_SIMPLICES + SIMPLICES_PER_FACET * longest)
    for generators, planes, holders in sides:
        with suppress(TooLargeError):
            by_holder = _by_plane(generators, planes, live, room)
            for holder, simplices in zip(holders, by_holder, strict=True):
                holder["simplices"] = simplices
            return sum(map(len, by_holder))
    raise TooLargeError(
        f"triangulating a sub-region for the certificate takes more than its limit of {room:,} "
        "simplices."
    )


def _by_plane(points: Floats, planes: Floats, live: Ints, room: int) -> list[list[list[int]]]:
    """Triangulate the boundary, and give each simplex to the plane that fits it best."""
    by_plane: list[list[list[int]]] = [[] for _ in planes]
    extent, solid = points[:, live].max(axis=0, initial=0), np.flatnonzero(planes.any(axis=1))
    if not (len(live) and len(solid) and extent.all()):
        return by_plane
    points, planes = points[:, live] / extent, planes[solid][:, live] * extent
    simplices = _triangulate(points, room)
    # Row −1−j is the direction −e_j, and clears axis j. Each point so cleared is at most 1 high on
    # any plane, so the highest sum fits best.
    generators = np.vstack([points, -len(live) * np.eye(len(live))[::-1]])
    renumbered = np.concatenate([np.arange(len(points)), -1 - live[::-1]])
    step = max(1, PRODUCTS_PER_STEP // max(len(planes), len(live) ** 2))
    for some in np.split(simplices, range(step, len(simplices), step)):
        owners = solid[(generators[some].sum(axis=1).clip(0) @ planes.T).argmax(axis=1)]
        for owner, simplex in zip(owners, np.sort(renumbered[some]).tolist(), strict=True):
            by_plane[owner].append(simplex)
    return by_plane


def _triangulate(points: Floats, room: int) -> Ints:
    hull, done = Hull(points.shape[1], simplicial=True), 0
    # Without the points that are high on many axes, the hull of the rest can be vast.
    order = np.argsort(-points.sum(axis=1), kind="stable")
    while done < len(points):
        # Small steps at first, when one point can double the count.
        labels = order[done : done + 1 + done // 100]
        hull.add(points[labels], labels)
        done += len(labels)
        if len(hull.facets) > room:
            raise TooLargeError
    return hull.simplices()
