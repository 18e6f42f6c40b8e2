"""Projections and slices of a sub-region whose lists are at hand, with no further solve."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import nnls

from regionlab.geometry.polytope import Polytope, hull_of, offsets_around
from regionlab.geometry.pruning import TIGHT
from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Floats
from regionlab.region.policies import LazyList, chosen_policies
from regionlab.region.views.listing import Listing
from regionlab.region.views.request import EmptySliceError, ViewRequest

if TYPE_CHECKING:
    from regionlab.region.result import SubRegion

# A vertex this close to every facet through a point may take part in the mixture that reaches it.
ON_FACET = 1e-8


def listing_from_lists(part: SubRegion, request: ViewRequest) -> Listing:
    columns = [part.axes.index(truth) for truth in request.axes]
    held = np.array([request.held.get(truth, 0.0) for truth in part.axes])
    if not part.polytope.contains(held):
        raise EmptySliceError(part.declared, 1 / part.polytope.gauge(held))
    policies: Sequence[Policy]
    if request.held:
        inner = _section(part, part.offsets, columns, held)
        points = np.tile(held, (len(inner.pareto_vertices), 1))
        points[:, columns] = inner.pareto_vertices
        policies = LazyList(partial(_policy_that_reaches, part), list(points))
    else:
        inner, rows = hull_of(part.pareto_vertices[:, columns])
        policies = chosen_policies(part.policies, rows)
    if part.gap == 0:
        return Listing(inner, inner.offsets, 0.0, policies)
    outer = _section(part, part.outer_offsets, columns, held)
    return Listing(inner, *offsets_around(inner, outer), policies)


def _section(part: SubRegion, offsets: Floats, columns: list[int], held: Floats) -> Polytope:
    room = offsets - part.normals @ held
    room[room < TIGHT * offsets] = 0
    return Polytope.from_inequalities(part.normals[:, columns], room)


def _policy_that_reaches(part: SubRegion, point: Floats) -> Policy:
    """A mixture of the vertices' policies, for a point on the boundary."""
    live = part.extent > 0
    through = part.normals @ point >= part.offsets * (1 - TIGHT)
    heights = part.pareto_vertices @ part.normals[through].T
    near = np.flatnonzero((heights >= part.offsets[through] * (1 - ON_FACET)).all(axis=1))
    vertices = (part.pareto_vertices[near][:, live] / part.extent[live]).T
    # Σ share × vertex − surplus = point and Σ share = 1, with both kinds of unknown non-negative.
    system = np.block([[vertices, -np.eye(live.sum())], [np.ones(len(near)), np.zeros(live.sum())]])
    shares = nnls(system, np.append(point[live] / part.extent[live], 1))[0][: len(near)]
    used = np.flatnonzero(shares > TIGHT)
    return mixture([part.policies[k] for k in near[used]], shares[used] / shares[used].sum())
