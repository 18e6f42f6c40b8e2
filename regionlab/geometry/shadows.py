"""Every vertex of a down-closed polytope, the dominated ones too.

Those that are positive on just the axes S are Pareto vertices of the polytope's *shadow* on S. Each
is the shadow of a vertex with more positive axes, so only such sets S are visited.
"""

import numpy as np

from regionlab.geometry.polytope import Polytope, hull_of
from regionlab.geometry.pruning import ON_FACET, row_order
from regionlab.model.values import Bools, Floats, Ints
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY, ROUNDING

MAX_VERTICES = 2_000_000
MAX_AXES_FOR_ALL_VERTICES = 16
FEW_POINTS = 32
# Past this share of an axis, a point is clearly off a facet.
CLEARANCE = 1e-7


def all_vertices(polytope: Polytope) -> Floats:
    noise = ON_FACET * polytope.extent
    widest = int((polytope.pareto_vertices > noise).sum(axis=1).max())
    if widest > MAX_AXES_FOR_ALL_VERTICES:
        raise TooLargeError(
            f"a vertex with {widest} positive axes has 2^{widest} vertices below it, past the "
            f"limit of {MAX_AXES_FOR_ALL_VERTICES} such axes. Use the Pareto vertices."
        )
    found, count = [polytope.pareto_vertices], 0
    pareto_supports = set(map(bytes, polytope.pareto_vertices > noise))
    # Each shadow is taken from a slightly larger one, which has few points left.
    pending = [(polytope.extent > 0, polytope.pareto_vertices)]
    seen = {bytes(pending[0][0])}
    while pending:
        axes, points = pending.pop()
        report_progress(f"{count:,} vertices so far")
        for kept in _next_supports(axes, points > noise):
            if bytes(kept) in seen:
                continue
            seen.add(bytes(kept))
            shadow = points * kept
            shadow = shadow[_extreme_rows(shadow, polytope)]
            pending.append((kept, shadow))
            new = shadow[((shadow > noise) == kept).all(axis=1)]
            found.append(new[~_is_pareto(polytope, new)] if bytes(kept) in pareto_supports else new)
            count += len(new)
        if count > MAX_VERTICES:
            raise TooLargeError(
                f"the polytope has more than the limit of {MAX_VERTICES:,} vertices. "
                "Use the Pareto vertices."
            )
    return np.vstack(found)


def _is_pareto(polytope: Polytope, points: Floats) -> Bools:
    close = np.abs(points[:, None] - polytope.pareto_vertices) <= ON_FACET * polytope.extent
    return np.asarray(np.asarray(close.all(axis=2)).any(axis=1))


def _extreme_rows(points: Floats, whole: Polytope) -> Ints:
    """The rows that are Pareto vertices of a shadow of `whole`. Few shadows need a hull."""
    if len(points) == 1:
        return np.zeros(1, np.int64)
    if len(points) <= FEW_POINTS:
        extent = points.max(axis=0)
        scaled = points[:, extent > 0] / extent[extent > 0]
        # A point that is clearly best along its own direction is a vertex.
        heights = scaled @ scaled.T
        own = heights.diagonal().copy()
        np.fill_diagonal(heights, 0)
        is_vertex = own > heights.max(axis=0) + ACCURACY
        if (scaled[:, None] <= scaled[is_vertex]).all(axis=2).any(axis=1).all():
            return np.flatnonzero(is_vertex)
        if whole.lists_facets and (rows := _rows_on_most_facets(points, whole)) is not None:
            return rows[row_order(points[rows])]
    return np.asarray(hull_of(points).witnesses)


def _rows_on_most_facets(points: Floats, whole: Polytope) -> Ints | None:
    """A point is no Pareto vertex if another lies above it, or on every facet and wall of the
    orthant that it lies on. Of equal points the first stays. None if rounding could decide."""
    solid, live = whole.offsets > 0, whole.extent > 0
    heights = points @ whole.normals[solid].T / whole.offsets[solid]
    scaled = points[:, live] / whole.extent[live]
    slacks, rises = np.hstack([1 - heights, scaled]), scaled - scaled[:, None]
    if any(((abs(gaps) > ROUNDING) & (abs(gaps) < CLEARANCE)).any() for gaps in (slacks, rises)):
        return None
    is_on = (slacks < CLEARANCE).astype(float)
    # [point, other]: whether the other makes the point needless.
    yields = (is_on @ (1 - is_on).T == 0) | (rises > -CLEARANCE).all(axis=2)
    is_same = (abs(rises) < CLEARANCE).all(axis=2)
    return np.flatnonzero(~np.where(is_same, np.tri(len(points), k=-1), yields).any(axis=1))


def _next_supports(axes: Bools, supports: Bools) -> list[Bools]:
    """The smaller supports of a shadow's vertices. If one is positive on all of the shadow's
    `axes`, then also those axes less each one in turn."""
    distinct = {bytes(row): row for row in supports}
    if distinct.pop(bytes(axes), None) is None:
        return list(distinct.values())
    return [*distinct.values(), *(axes & ~np.eye(len(axes), dtype=bool)[axes])]
