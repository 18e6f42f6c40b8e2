"""A region as the page draws it. All geometry is done here; the scripts only project and paint."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regionlab.figures.views import cut_off, face, rectangle
from regionlab.region.result import Region
from regionlab.support.tolerances import ACCURACY

EMPTY_SHAPE = {"corners": [], "paretoCount": 0, "above": [], "faces": [], "gap": 0.0}


def region_shape(region: Region, truths: Sequence[str]) -> dict[str, Any]:
    """One view, or the two sub-regions of two hypotheses, with a column for each of `truths`.

    The corners begin with the Pareto vertices, and `above` names one of these for each corner.
    An exponent with no limit is null. The faces are each "facet", then the "open" end of each
    unbounded axis, and the "wall" on each coordinate plane.
    """
    part = rectangle(region) if len(region) == 2 else region.subregions[0]
    count, columns = len(truths), [*map(truths.index, part.axes)]
    unbounded = np.isin(np.arange(count), columns, invert=True)
    solid = cut_off(part.polytope, columns, [1] * count)
    corners, pareto = solid.vertices, solid.pareto_vertices
    kinds = ["facet"] * len(part.offsets) + ["open"] * int(unbounded.sum()) + ["wall"] * count
    normals = np.vstack([solid.normals, -np.eye(count)])
    offsets = np.concatenate([solid.offsets, np.zeros(count)])
    return {
        "corners": np.where(unbounded & (corners > 0), np.array(None), corners).tolist(),
        "paretoCount": len(pareto),
        "above": [int((pareto >= corner * (1 - ACCURACY)).all(1).argmax()) for corner in corners],
        "faces": [
            {
                "kind": kind,
                "ring": face(solid, normal, offset).tolist(),
                "normal": normal.tolist(),
                "offset": float(offset),
            }
            for kind, normal, offset in zip(kinds, normals, offsets, strict=True)
        ],
        "gap": region.gap,
    }
