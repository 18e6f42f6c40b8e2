"""The .csv file, with one row for each vertex."""

from collections.abc import Sequence
from pathlib import Path

from regionlab.formats.export import ExportFormat, ExportRequest, Files, lacks_vertices
from regionlab.formats.tables import csv_text, vertex_rows
from regionlab.region.result import Region


def _write(request: ExportRequest, path: Path) -> Files:
    rows = vertex_rows(
        request.parts,
        _truths(request),
        pareto_only=request.pareto_only,
        policies=request.policies,
        omission=request.omission,
    )
    return {path: csv_text(rows)}


def _truths(request: ExportRequest) -> Sequence[str]:
    """The columns: in the model's order, or for one part in that of its axes."""
    if isinstance(request.subject, Region) and len(request.parts) > 1:
        return request.subject.model.hypotheses
    return *request.parts[0].axes, *request.parts[0].unbounded


FORMATS = [
    ExportFormat(".csv", _write, lacks_vertices, has_dominated_vertices=True, options=("policies",))
]
