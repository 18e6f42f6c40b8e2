"""The .csv file, with one row for each vertex."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from regionlab.formats.export import ExportFormat, ExportRequest, Files, lacks_vertices
from regionlab.formats.names import csv_text, view_lines
from regionlab.region.result import Region, SubRegion


def vertex_rows(request: ExportRequest) -> Iterator[list[Any]]:
    """A header, then a row per vertex. The truths are in the model's order, or one part's own.

    Views, premises and any omission are stated in one more column, so that no row passes for more
    than it is.
    """
    subject, parts = request.subject, request.parts
    premises = parts[0].premises.brief_lines() if parts[0].premises else []
    notes = [" ".join([*premises, *view_lines(part), request.omission]).strip() for part in parts]
    truths = [*dict.fromkeys(truth for part in parts for truth in (*part.axes, *part.unbounded))]
    if isinstance(subject, Region) and len(parts) > 1:
        truths.sort(key=subject.model.hypothesis_index)
    prefix = "e|" if parts[0].unit else ""
    extras = ["note"] * any(notes) + ["policy"] * request.policies
    yield ["declared", "pareto", *(prefix + truth for truth in truths), "unit", "gap", *extras]
    for part, note in zip(parts, notes, strict=True):
        declared = part.declared if isinstance(part, SubRegion) else None
        unbounded = dict.fromkeys(part.unbounded, math.inf)
        vertices = part.pareto_vertices if request.pareto_only else part.vertices
        for position, vertex in enumerate(vertices.tolist()):
            exponents = unbounded | dict(zip(part.axes, vertex, strict=True))
            is_pareto, cells = position < len(part.pareto_vertices), {"note": note}
            if request.policies and is_pareto:
                cells["policy"] = json.dumps(part.polytope.witnesses[position].to_json())
            row = [declared, is_pareto, *map(exponents.get, truths), part.unit, float(part.gap)]
            yield [*row, *map(cells.get, extras)]


def _write(request: ExportRequest, path: Path) -> Files:
    return {path: csv_text(vertex_rows(request))}


FORMATS = [
    ExportFormat(".csv", _write, lacks_vertices, has_dominated_vertices=True, options=("policies",))
]
