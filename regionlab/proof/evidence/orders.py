"""Short policies. With no budget, one priority order reaches a vertex, where the region's own
policy spells out a row for each of up to a thousand available sets."""

from collections.abc import Iterator

import numpy as np

from regionlab.model.model import Model
from regionlab.proof.evidence.exact_policies import PolicyRows
from regionlab.proof.lists import Lists, unit_normals
from regionlab.region.result import SubRegion
from regionlab.support.tolerances import ACCURACY

FEW_SETS = 16
ROUNDING = 1e-13


def suits_orders(model: Model, part: SubRegion) -> bool:
    is_free = not (model.budgets or part.constraints or part.held)
    return is_free and model.has_priority_policies and model.availability.set_count > FEW_SETS


def single_orders(model: Model, part: SubRegion, lists: Lists) -> Iterator[PolicyRows | None]:
    """For each vertex, an order that reaches it, or None if none was found.

    The sources are ranked by their worth along the sum of the facets that meet at the vertex.
    """
    assert lists.vertices is not None
    if lists.facets is None or not lists.axes or not suits_orders(model, part):
        yield from [None] * len(lists.vertices)
        return
    m, *axes = map(model.hypothesis_index, [part.declared, *lists.axes])
    gains = model.pair_divergences([(m, theta) for theta in axes])
    gains = np.where(np.isfinite(gains), gains, 0)  # Such a source is never up.
    normals, rounding = unit_normals(lists.facets), ROUNDING * lists.vertices.max(axis=0)
    for vertex in lists.vertices:
        worth = gains @ normals[normals @ vertex >= 1 - ACCURACY].sum(axis=0)
        order = np.argsort(-worth, kind="stable")
        reached = model.availability.priority_usage(order, model.max_sources or 0) @ gains
        rows = [{"priority": list(model.source_names(order.tolist())), "probability": 1}]
        yield rows if (vertex <= reached + rounding).all() else None
