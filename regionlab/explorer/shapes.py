"""A region as the page's script needs it. All geometry is done here; the script only draws."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from regionlab.figures.views import faces
from regionlab.formats.tables import csv_text, vertex_rows
from regionlab.geometry.polytope import Polytope
from regionlab.model.policy import Policy
from regionlab.model.policy_text import sampling_summary, spelt_out
from regionlab.model.values import Floats
from regionlab.region.report import summary_lines
from regionlab.region.result import Region, SubRegion
from regionlab.support.progress import Progress

DIGITS = 7
MAX_POLICY_CHARACTERS = 500
# Beyond this, all vertices can be thousands of times as many as the Pareto ones.
MAX_AXES_FOR_ALL_VERTICES = 4

# For each declared hypothesis, the sets of axes that the page can show.
Choices = Sequence[Sequence[tuple[int, ...]]]


def axis_choices(region: Region, most: int) -> Choices:
    """Every set of two to `most` axes, or the lone axis, as positions among the hypotheses."""
    choices = []
    for part in region.subregions:
        axes = [*map(region.model.hypothesis_index, part.axes)]
        sizes = [1] if len(axes) == 1 else range(2, most + 1)
        choices.append([chosen for size in sizes for chosen in combinations(axes, size)])
    return choices


def region_shapes(region: Region, choices: Choices, progress: Progress) -> list[dict[str, Any]]:
    hypotheses, shapes = region.model.hypotheses, []
    for part, chosen in zip(region.subregions, choices, strict=True):
        views = {}
        for axes in chosen:
            progress(f"Projecting: {part.title}")
            views[",".join(map(str, axes))] = _view(part, [hypotheses[axis] for axis in axes])
        policies = {}
        for row in sorted({row for view in views.values() for row, _ in view["corners"]}):
            progress(f"Spelling out policies: {part.title}")
            policies[row] = _policy(part.policies[row])
        shapes.append(
            {
                "axes": [*map(hypotheses.index, part.axes)],
                "vertices": [rounded(vertex) for vertex in part.pareto_vertices],
                "policies": policies,
                "views": views,
                "maxMin": part.max_min if part.axes else None,
                "gap": part.gap,
                "summary": summary_lines(part),
            }
        )
    return shapes


def vertex_file(region: Region) -> dict[str, Any]:
    """What `regionlab export` would write as CSV."""
    pareto_only = max(len(part.axes) for part in region.subregions) > MAX_AXES_FOR_ALL_VERTICES
    rows = vertex_rows(region.subregions, region.model.hypotheses, pareto_only=pareto_only)
    return {"csv": csv_text(rows), "paretoOnly": pareto_only}


def rounded(numbers: Floats) -> list[float]:
    return [float(f"{number:.{DIGITS}g}") for number in numbers]


def _view(part: SubRegion, axes: Sequence[str]) -> dict[str, Any]:
    """A corner is (row of the Pareto vertex above it, a bit for each axis that it keeps)."""
    shadows = part.pareto_vertices[:, [*map(part.axes.index, axes)]]
    shape = Polytope.from_points(shadows)
    corners = []
    for corner in shape.vertices:
        kept = corner > 0
        row = int((shadows[:, kept] == corner[kept]).all(axis=1).argmax())
        corners.append([row, int(kept @ 2 ** np.arange(len(axes)))])
    return {
        "corners": corners,
        "paretoCount": len(shape.pareto_vertices),
        "facets": [
            {"ring": ring.tolist(), "inequality": rounded(np.append(normal, offset))}
            for ring, normal, offset in zip(faces(shape), shape.normals, shape.offsets, strict=True)
        ],
    }


def _policy(policy: Policy) -> list[str]:
    """A summary, and the policy in full if that is short."""
    in_full = spelt_out(policy)
    return [sampling_summary(policy), in_full if len(in_full) <= MAX_POLICY_CHARACTERS else ""]
