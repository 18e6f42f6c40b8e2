"""The .ine and .ext files of cddlib and lrs.

lrs and cddlib's exact build read fractions only, and cddlib's float build silently misreads
integers past 2^63. So each number is a short fraction that lies very near the float.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from regionlab.formats.export import ExportFormat, ExportRequest, Files, lacks_vertices
from regionlab.formats.names import gap_remark, heading
from regionlab.model.values import Floats
from regionlab.region.named_polytope import NamedPolytope

# Relative. It is above the tracer's rounding, so that numbers which should be equal come out so.
CLOSENESS = 1e-13
LARGEST_INTEGER = 2**63 - 1


def ine_text(part: NamedPolytope) -> str:
    """Rows (b, −a) for a·e ≤ b: the facets, scaled to b = 1 unless the axis is flat, then e ≥ 0."""
    is_positive = part.offsets > 0
    normals = _fractions(part.normals / np.where(is_positive, part.offsets, 1)[:, None])
    rows = [[int(b), *(-a for a in row)] for b, row in zip(is_positive, normals, strict=True)]
    rows += np.eye(len(part.axes), len(part.axes) + 1, 1, dtype=int).tolist()
    return _matrix(part, "H", "A row (b, a) says b + a.x >= 0.", rows)


def ext_text(part: NamedPolytope, *, pareto_only: bool) -> str:
    """Rows (1, vertex). With `pareto_only`, rays (0, −unit vector) close the set downward."""
    rows = [[1, *row] for row in _fractions(part.pareto_vertices if pareto_only else part.vertices)]
    remark = f"Rows 1 to {len(part.pareto_vertices)} are the Pareto vertices."
    if pareto_only:
        rows += (-np.eye(len(part.axes), len(part.axes) + 1, 1, dtype=int)).tolist()
        remark += " Rays follow. The region is the part with x >= 0."
    return _matrix(part, "V", remark, rows)


def _matrix(part: NamedPolytope, kind: str, remark: str, rows: Sequence[Iterable[object]]) -> str:
    comments = [*heading(part, "coordinate"), *gap_remark(part), remark]
    lines = [
        *(f"* {comment}" for comment in comments),
        f"{kind}-representation",
        "begin",
        f"{len(rows)} {len(part.axes) + 1} rational",
        *(" ".join(map(str, row)) for row in rows),
        "end",
    ]
    return "\n".join(lines) + "\n"


def _fractions(table: Floats) -> list[tuple[Fraction, ...]]:
    return list(zip(*map(_column, table.T), strict=True))


def _column(column: Floats) -> list[Fraction]:
    """Multiples of the largest entry, so that ratios such as 1/2 survive, and their flat faces."""
    distinct, positions = np.unique(column, return_inverse=True)
    largest = float(distinct[-1]) or 1.0
    scale = _short_fraction(largest)
    fractions, settled, fraction = [], 0.0, Fraction(0)
    for value in distinct.tolist():
        if value > settled * (1 + CLOSENESS):
            settled, fraction = value, scale * _short_fraction(value / largest)
            if max(fraction.numerator, fraction.denominator) > LARGEST_INTEGER:
                fraction = _short_fraction(value)
        fractions.append(fraction)
    return [fractions[position] for position in positions]


def _short_fraction(value: float) -> Fraction:
    """The first convergent of a positive number's continued fraction that is close enough."""
    top, bottom = value.as_integer_ratio()
    before, (p, q) = (0, 1), (1, 0)
    while q == 0 or abs(p / q - value) > CLOSENESS * value:
        whole, top, bottom = top // bottom, bottom, top % bottom
        before, (p, q) = (p, q), (whole * p + before[0], whole * q + before[1])
    return Fraction(p, q)


def _write_ext(request: ExportRequest, path: Path) -> Files:
    return request.file_per_part(path, partial(ext_text, pareto_only=request.pareto_only))


def _lacks_facets(part: NamedPolytope) -> str:
    return "" if part.lists_facets else "facets"


FORMATS = [
    ExportFormat(".ine", partial(ExportRequest.file_per_part, text=ine_text), _lacks_facets),
    ExportFormat(".ext", _write_ext, lacks_vertices, has_dominated_vertices=True),
]
