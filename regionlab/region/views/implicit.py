"""A polytope known through its oracle, because its facets or its vertices are not listed."""

import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.region.problem import ViewProblem
from regionlab.region.views.rays import Rays
from regionlab.support.errors import TooLargeError
from regionlab.support.spelling import spelt

NOT_ASKED = "Its vertices and facets were not asked for: its view() lists them."
STOPPED = "Tracing was stopped before it had a first outline."
# Nothing has been solved for a view with one of these reasons, so a report has no numbers for it.
UNTRACED = (NOT_ASKED, STOPPED)


class ImplicitPolytope(Polytope):
    """Answers what needs no list. A list that it lacks raises `TooLargeError`, with `reason`.

    `known` are the values of any of its properties that need not be solved for again.
    """

    view: ViewProblem
    reason: str
    _vertices: Floats | None
    _facets: tuple[Floats, Floats] | None

    def __init__(
        self,
        view: ViewProblem,
        reason: str,
        vertices: Floats | None = None,
        facets: tuple[Floats, Floats] | None = None,
        **known: Any,
    ) -> None:
        vars(self).update(view=view, reason=reason, _vertices=vertices, _facets=facets, **known)

    @property
    def lists_vertices(self) -> bool:
        return self._vertices is not None

    @property
    def lists_facets(self) -> bool:
        return self._facets is not None

    @property
    def pareto_vertices(self) -> Floats:
        return self._refuse() if self._vertices is None else self._vertices

    @property
    def normals(self) -> Floats:
        return self._refuse() if self._facets is None else self._facets[0]

    @property
    def offsets(self) -> Floats:
        return self._refuse() if self._facets is None else self._facets[1]

    @property
    def dimension(self) -> int:
        return len(self.view.axes)

    @cached_property
    def extent(self) -> Floats:
        if not self.dimension:
            return np.zeros(0)
        return np.asarray(self.best_points(np.eye(self.dimension)).max(axis=0))

    @cached_property
    def max_min(self) -> float:
        return 1 / self.gauge(np.ones(self.dimension)) if self.dimension else np.inf

    def best_points(self, weights: Floats) -> Floats:
        if self.lists_vertices:
            return super().best_points(weights)
        return self.view.oracle().maximize(weights).points * self.view.region.per_nat

    def gauge(self, point: Any) -> float:
        if self.lists_facets:
            return super().gauge(point)
        point = np.asarray(point, dtype=float) / self.view.region.per_nat
        if not point.any():
            return 0.0
        rays = Rays(self.view.oracle())
        if point[~rays.live].any():
            return np.inf
        (direction,) = rays.scaled(point[None])
        return float(rays.exit_facet(direction) @ direction)

    def _refuse(self) -> NoReturn:
        raise not_listed(self.view, self.reason)

    def __repr__(self) -> str:
        return f"<Polytope with {self.dimension} axes. {self.reason}>"


class UnlistedPolicies(Sequence[Policy]):
    """The policies of vertices that are not listed."""

    def __init__(self, view: ViewProblem, reason: str) -> None:
        self._view, self._reason = view, reason

    def __len__(self) -> int:
        raise not_listed(self._view, self._reason)

    def __getitem__(self, index: int | slice) -> NoReturn:
        raise not_listed(self._view, self._reason)


def not_listed(view: ViewProblem, reason: str) -> TooLargeError:
    return TooLargeError(f"{view.declared!r}: {reason} {views_that_work(view.declared, view.axes)}")


def views_that_work(declared: str, axes: Sequence[str]) -> str:
    two = list(axes[:2])
    projection = spelt(
        python=f"region[{declared!r}].view({two})",
        flag=shlex.join(["--declared", declared, "--axes", ",".join(two)]),
    )
    return f"Projections, slices, plot, optimize and check need no list: try {projection}."
