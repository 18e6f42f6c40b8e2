"""Vertices as CSV, and whole polytopes as numpy arrays."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from regionlab.formats.names import cell, file_safe, qualifications
from regionlab.region.result import NamedPolytope, SubRegion

NPZ_FORMAT = "regionlab.arrays/1"


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Floats keep every digit, None is an empty cell, and text never becomes a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([cell(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()


def vertex_rows(
    parts: Sequence[NamedPolytope],
    truths: Sequence[str],
    *,
    pareto_only: bool,
    policies: bool = False,
) -> Iterator[list[Any]]:
    """A header, then a row per vertex with a column for each of `truths` that a part has.

    Views and added constraints are stated in one more column, so that no row passes for one of the
    bare model's whole region.
    """
    notes = [" ".join(qualifications(part)) for part in parts]
    named = {truth for part in parts for truth in (*part.axes, *part.unbounded)}
    shown = [truth for truth in truths if truth in named]
    prefix = "e|" if parts[0].unit else ""
    extras = ["note"] * any(notes) + ["policy"] * policies
    yield ["declared", "pareto", *(prefix + truth for truth in shown), "unit", "gap", *extras]
    for part, note in zip(parts, notes, strict=True):
        declared = part.declared if isinstance(part, SubRegion) else None
        unbounded = dict.fromkeys(part.unbounded, math.inf)
        vertices = part.pareto_vertices if pareto_only else part.vertices
        for position, vertex in enumerate(vertices.tolist()):
            exponents = unbounded | dict(zip(part.axes, vertex, strict=True))
            is_pareto = position < len(part.pareto_vertices)
            cells: dict[str, str] = {"note": note}
            if policies and is_pareto and isinstance(part, SubRegion):
                cells["policy"] = json.dumps(part.policies[position].to_json())
            row = [declared, is_pareto, *map(exponents.get, shown), part.unit, float(part.gap)]
            yield [*row, *map(cells.get, extras)]


def npz_bytes(parts: Sequence[NamedPolytope], *, pareto_only: bool) -> bytes:
    """Arrays named "<key>/<field>". None needs pickle, and a list that is missing has no array."""
    names = [part.name for part in parts]
    keys = file_safe(names)
    arrays: dict[str, Any] = {
        "format": NPZ_FORMAT,
        "unit": parts[0].unit,
        "names": names,
        "keys": keys,
    }
    for key, part in zip(keys, parts, strict=True):
        arrays |= {f"{key}/{name}": array for name, array in _arrays(part, pareto_only).items()}
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def _arrays(part: NamedPolytope, pareto_only: bool) -> dict[str, Any]:
    fields = ["max_min", "gap"]
    if part.lists_vertices:
        fields += ["pareto_vertices"] if pareto_only else ["pareto_vertices", "vertices"]
    if part.lists_facets:
        fields += ["normals", "offsets", "outer_offsets"]
    arrays = {field: getattr(part, field) for field in fields}
    words = {"axes": part.axes, "unbounded": part.unbounded, "notes": qualifications(part)}
    arrays |= {field: np.array(entries, dtype=str) for field, entries in words.items()}
    if isinstance(part, SubRegion) and part.orbits and part.gap == 0:
        orbits = part.orbits
        class_of = {truth: k for k, names in enumerate(orbits.classes) for truth in names}
        arrays["orbits/classes"] = [class_of[truth] for truth in part.axes]
        for field in ("pareto_vertices", "normals", "offsets"):
            arrays[f"orbits/{field}"] = getattr(orbits, field)
    return arrays
