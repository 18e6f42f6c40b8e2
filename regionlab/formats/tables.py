"""Tables as CSV."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from regionlab.formats.names import cell, view_lines
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import SubRegion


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
    omission: str = "",
) -> Iterator[list[Any]]:
    """A header, then a row per vertex with a column for each of `truths` that a part has.

    Views and premises are stated in one more column, so that no row passes for more than it is.
    So is any `omission`.
    """
    premises = parts[0].premises.brief_lines() if parts[0].premises else []
    notes = [" ".join([*premises, *view_lines(part), omission]).strip() for part in parts]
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
