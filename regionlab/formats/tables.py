"""Vertices as CSV, and whole polytopes as numpy arrays."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from regionlab.formats.names import cell, file_safe
from regionlab.region.result import NamedPolytope, SubRegion

NPZ_FORMAT = "regionlab.arrays/1"


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Floats keep every digit, None is an empty cell, and text never becomes a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([cell(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()


def vertex_rows(
    parts: Sequence[NamedPolytope], truths: Sequence[str], *, pareto_only: bool
) -> Iterator[list[Any]]:
    """A header, then a row per vertex with a column per true hypothesis."""
    yield ["declared", "pareto", *(f"e|{truth}" for truth in truths), "unit", "gap"]
    for part in parts:
        declared = part.declared if isinstance(part, SubRegion) else None
        unbounded = dict.fromkeys(part.unbounded, math.inf)
        vertices = part.pareto_vertices if pareto_only else part.vertices
        for position, vertex in enumerate(vertices.tolist()):
            exponents = unbounded | dict(zip(part.axes, vertex, strict=True))
            is_pareto = position < len(part.pareto_vertices)
            yield [declared, is_pareto, *map(exponents.get, truths), part.unit, float(part.gap)]


def npz_bytes(parts: Sequence[NamedPolytope], *, pareto_only: bool) -> bytes:
    """Arrays named "<key>/<field>". None of them needs pickle."""
    names = [part.name for part in parts]
    keys = file_safe(names)
    arrays: dict[str, Any] = {
        "format": NPZ_FORMAT,
        "unit": parts[0].unit,
        "names": names,
        "keys": keys,
    }
    numeric = ["pareto_vertices", "normals", "offsets", "outer_offsets", "max_min", "gap"]
    for key, part in zip(keys, parts, strict=True):
        for field in ("axes", "unbounded"):
            arrays[f"{key}/{field}"] = np.array(getattr(part, field), dtype=str)
        for field in numeric if pareto_only else [*numeric, "vertices"]:
            arrays[f"{key}/{field}"] = getattr(part, field)
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()
