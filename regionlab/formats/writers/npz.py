"""The .npz file: whole polytopes as numpy arrays."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.formats.export import ExportFormat, ExportRequest, Files, lacks_vertices
from regionlab.formats.names import file_safe, premise_lines, view_lines
from regionlab.region.named_polytope import NamedPolytope

NPZ_FORMAT = "regionlab.arrays/1"


def _write(request: ExportRequest, path: Path) -> Files:
    """Arrays named "<key>/<field>". None needs pickle, and a list that is missing has no array."""
    parts = request.parts
    names = [part.name for part in parts]
    keys = file_safe(names)
    arrays: dict[str, Any] = {
        "format": NPZ_FORMAT,
        "unit": parts[0].unit,
        "names": names,
        "keys": keys,
    }
    for key, part in zip(keys, parts, strict=True):
        arrays |= {f"{key}/{name}": array for name, array in _arrays(part, request).items()}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return {path: content.getvalue()}


def _arrays(part: NamedPolytope, request: ExportRequest) -> dict[str, Any]:
    fields = ["max_min", "gap"]
    if part.lists_vertices:
        fields += ["pareto_vertices"] if request.pareto_only else ["pareto_vertices", "vertices"]
    if part.lists_facets:
        fields += ["normals", "offsets", "outer_offsets"]
    arrays = {field: getattr(part, field) for field in fields}
    notes = [*premise_lines(part), *view_lines(part), *filter(None, [request.omission])]
    words = {"axes": part.axes, "unbounded": part.unbounded, "notes": notes}
    arrays |= {field: np.array(entries, dtype=str) for field, entries in words.items()}
    if part.orbits and part.gap == 0:
        orbits = part.orbits
        class_of = {truth: k for k, names in enumerate(orbits.classes) for truth in names}
        arrays["orbits/classes"] = [class_of[truth] for truth in part.axes]
        for field in ("pareto_vertices", "normals", "offsets"):
            arrays[f"orbits/{field}"] = getattr(orbits, field)
    return arrays


def _lacks(part: NamedPolytope) -> str:
    has_other_lists = part.lists_facets or part.orbits is not None
    return "" if has_other_lists else lacks_vertices(part)


FORMATS = [ExportFormat(".npz", _write, _lacks, has_dominated_vertices=True)]
