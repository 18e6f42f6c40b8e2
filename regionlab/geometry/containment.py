"""Whether one down-closed polytope holds another, and by what factor it would have to grow.

The least t with t·A ⊇ B is the largest gauge in A of a vertex of B. It is also the largest ratio
of B's support to A's along a normal of A. So it takes either A's facets or B's vertices.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regionlab.model.values import Floats
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.progress import report_progress
from regionlab.support.tolerances import ACCURACY

if TYPE_CHECKING:
    from regionlab.geometry.polytope import Polytope

# How many products of a normal and a vertex are held at once, and how many sums an oracle is given.
PRODUCTS_AT_ONCE, SUMS_AT_ONCE = 2_000_000, 2048
# Without facets, each vertex that could be the farthest takes a linear program.
MAX_GAUGES = 5000


class UnlikeError(InputError):
    """Two sets do not have the same axes."""

    def __init__(self, first: object, second: object) -> None:
        super().__init__(f"their axes differ: {first} against {second}. Give both the same axes.")


class Stretch(NamedTuple):
    """The least `factor` by which a polytope holds another, and a `point` of that which needs it.

    Where the two are inner bounds, the factor for the true sets is from `least` to `most`.
    """

    factor: float
    point: Floats
    least: float
    most: float

    @property
    def is_held(self) -> bool:
        """Whether nothing that is known sticks out. Each of the two may be off by ACCURACY."""
        return self.least <= 1 + 2 * ACCURACY


class Ordered:
    """`<=` is "lies inside", to the sets' accuracy. The other comparisons follow from it."""

    def _pairs(self, other: object) -> Sequence[tuple[Any, Any]] | None:
        """The parts of the two that must hold each other, or None if `other` is no such set."""
        raise NotImplementedError

    def _holds(self, other: Any) -> bool:
        raise NotImplementedError

    def _test(self, other: object, inside: bool | None, around: bool | None) -> Any:
        """Whether `self <= other` is `inside` and `self >= other` is `around`. None is either."""
        if (pairs := [] if other is self else self._pairs(other)) is None:
            return NotImplemented
        return (inside is None or inside == all(b._holds(a) for a, b in pairs)) and (
            around is None or around == all(a._holds(b) for a, b in pairs)
        )

    def __le__(self, other: object) -> Any:
        return self._test(other, True, None)

    def __ge__(self, other: object) -> Any:
        return self._test(other, None, True)

    def __lt__(self, other: object) -> Any:
        return self._test(other, True, False)

    def __gt__(self, other: object) -> Any:
        return self._test(other, False, True)

    def __eq__(self, other: object) -> Any:
        try:
            return self._test(other, True, True)
        except UnlikeError:
            return False


def least_factor(
    holder: Polytope,
    other: Polytope,
    columns: Sequence[int],
    gauge: Callable[[Floats], float] | None = None,
) -> Stretch:
    """`columns` are the axes of `other` that those of `holder` stand for. It leaves the rest free.

    `gauge` may be a quicker form of `holder.gauge`.
    """
    if not columns:
        return Stretch(0.0, np.zeros(other.dimension), 0.0, 0.0)
    if holder.lists_facets:
        factor, point, least = _along_normals(holder, other, list(columns))
    else:
        factor, point = _over_vertices(holder, other, list(columns), gauge or holder.gauge)
        least = factor / (1 + holder.gap)
    return Stretch(factor, point, least, factor * (1 + other.gap))


def _along_normals(
    holder: Polytope, other: Polytope, columns: list[int]
) -> tuple[float, Floats, float]:
    weights = np.zeros((len(holder.offsets), other.dimension))
    weights[:, columns] = holder.normals
    step = SUMS_AT_ONCE
    if other.lists_vertices:
        step = 1 + PRODUCTS_AT_ONCE // len(other.pareto_vertices)
    found = []
    for start in range(0, len(weights), step):
        report_progress(f"Comparing: {start:,} of {len(weights):,} facets")
        found.append(other.best_points(weights[start : start + step]))
    points = np.vstack(found)
    supports = (points * weights).sum(axis=1)
    ratios = _ratios(supports, holder.offsets)
    least = _ratios(supports, holder.outer_offsets).max()
    return float(ratios.max()), points[ratios.argmax()], float(least)


def _over_vertices(
    holder: Polytope, other: Polytope, columns: list[int], gauge: Callable[[Floats], float]
) -> tuple[float, Floats]:
    """In the order of a bound on their gauges, until no other can be the farthest."""
    vertices = other.pareto_vertices[:, columns]
    # The holder has the simplex of its axes' ends, and all below each of its vertices.
    bounds = _ratios(vertices, holder.extent).sum(axis=1)
    for corner in holder.pareto_vertices if holder.lists_vertices else ():
        bounds = np.minimum(bounds, _ratios(vertices, corner).max(axis=1))
    factor, farthest = 0.0, 0
    for done, row in enumerate(np.argsort(-bounds).tolist()):
        if bounds[row] <= factor:
            break
        if done == MAX_GAUGES:
            raise TooLargeError(f"it takes more than the limit of {MAX_GAUGES:,} linear programs.")
        report_progress(f"Comparing: {done:,} of at most {len(bounds):,} vertices")
        if (found := gauge(vertices[row])) > factor:
            factor, farthest = found, row
    return factor, other.pareto_vertices[farthest]


def _ratios(heights: Floats, limits: Floats) -> Floats:
    """On a flat axis, 0 needs no room and all else needs infinitely much."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(heights > 0, heights / limits, 0.0)
