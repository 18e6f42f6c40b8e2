"""A polytope's vertices, facets and orbits, as tables and lines of a report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
from rich.cells import cell_len
from rich.console import RenderableType

from regionlab.model.policy import Policy
from regionlab.model.policy_text import sampling_summary, spelt_out
from regionlab.model.values import Floats
from regionlab.region.symmetry.orbits import Orbits
from regionlab.region.symmetry.wording import (
    class_lines,
    condensed_inequalities,
    large_count,
    vertex_in_words,
)
from regionlab.support.text import cut_short, evenly_spread, table

if TYPE_CHECKING:
    from regionlab.region.named_polytope import NamedPolytope
    from regionlab.region.result import SubRegion

SCREEN_WIDTH = 80
# What a report shows unless it is asked for everything.
MAX_ROWS = 8
# With more axes than this, a column for each would not fit a screen.
MAX_COLUMNS = 4
DIGITS, MOST_DIGITS = 6, 15
COLUMN_GAP, LEAST_POLICY_WIDTH = 3, 16


def list_sections(part: NamedPolytope, *, full: bool) -> Iterator[RenderableType]:
    """Orbits stand in for the lists, unless those are short or all is asked for."""
    orbits = cast("SubRegion", part).orbits if part.has_policies else None
    is_narrow = part.lists_vertices and len(part.axes) <= MAX_COLUMNS
    is_short = is_narrow and len(part.pareto_vertices) <= MAX_ROWS
    if orbits is not None:
        yield from cut_short(class_lines(orbits), full, "And {} more such classes.")
        if not is_short:
            yield from ["", *_orbit_vertices(orbits, full)]
    if part.lists_vertices and (full or is_short or orbits is None):
        yield from ["", *vertex_table(part, full=full)]
    if orbits is not None:
        yield from ["", *_orbit_facets(orbits, full)]
    if part.lists_facets and (full or orbits is None):
        yield from ["", *_facet_lines(part, full)]


def vertex_table(part: NamedPolytope, *, full: bool) -> list[RenderableType]:
    shown, title = _sample(len(part.pareto_vertices), full, "Pareto vertices")
    vertices, labels = part.pareto_vertices[shown], [part.label(truth) for truth in part.axes]
    digits = enough_digits(vertices)
    rows = [[f"{e:.{digits}g}" for e in vertex] for vertex in vertices]
    if len(labels) > MAX_COLUMNS and full:
        labels, rows = [", ".join(labels)], [[", ".join(row)] for row in rows]
    elif len(labels) > MAX_COLUMNS:
        labels = ["least exponent", "largest"]
        rows = [[f"{e:.{digits}g}" for e in (vertex.min(), vertex.max())] for vertex in vertices]
    numbered = [[str(k + 1), *row] for k, row in zip(shown, rows, strict=True)]
    policies = [cast("SubRegion", part).policies[k] for k in shown] if part.has_policies else None
    return [title, _with_policies(["", *labels], numbered, policies, full)]


def enough_digits(rows: Floats) -> int:
    """So that no two of these rows look the same, and if they are few, none looks beaten."""
    for digits in range(DIGITS, MOST_DIGITS):
        rounded = np.array([[float(f"{e:.{digits}g}") for e in row] for row in rows])
        if len(rows) > MAX_ROWS**2:
            if len(np.unique(rounded, axis=0)) == len(rows):
                return digits
        elif (rounded[:, None] <= rounded).all(axis=2).sum() == len(rows):
            return digits
    return MOST_DIGITS


def _with_policies(
    headers: list[str], rows: list[list[str]], policies: Sequence[Policy] | None, full: bool
) -> RenderableType:
    if policies is None:
        return table(headers, rows)
    taken = sum(
        max(map(cell_len, column)) + COLUMN_GAP for column in zip(headers, *rows, strict=True)
    )
    room = max(SCREEN_WIDTH - taken, LEAST_POLICY_WIDTH)
    texts = [spelt_out(p) if full else _shortened(sampling_summary(p), room) for p in policies]
    header = "policy: share of slots" if room > 22 and not full else "policy"
    return table([*headers, header], [[*row, text] for row, text in zip(rows, texts, strict=True)])


def _shortened(listing: str, width: int) -> str:
    """Without as many of its last entries as it takes to fit."""
    if cell_len(listing) <= width:
        return listing
    entries = listing.split(", ")
    while len(entries) > 1 and cell_len(", ".join(entries)) > width - len(", ..."):
        entries.pop()
    kept = ", ".join(entries)
    return kept + ", ..." if cell_len(kept) <= width - len(", ...") else kept[: width - 3] + "..."


def _facet_lines(part: NamedPolytope, full: bool) -> list[str]:
    shown, title = _sample(len(part.offsets), full, "Facets, besides e >= 0")
    digits = enough_digits(part.normals[shown])
    lines = [title]
    for k in shown:
        terms = [
            ("" if weight == 1 else f"{weight:.{digits}g} ") + f"e({part.label(truth)})"
            for truth, weight in zip(part.axes, part.normals[k], strict=True)
            if weight
        ]
        outer = f" (outer bound {part.outer_offsets[k]:.{digits}g})" if part.gap else ""
        left = " + ".join(cut_short(terms, full, "{} more terms"))
        lines += [f"  {left} <= {part.offsets[k]:.{digits}g}{outer}"]
    return lines


def _orbit_vertices(orbits: Orbits, full: bool) -> list[RenderableType]:
    total = large_count(sum(orbits.vertex_counts))
    name = f"The {total} Pareto vertices are the reorderings of these"
    shown, title = _sample(len(orbits.pareto_vertices), full, name, MAX_ROWS // 2)
    digits = enough_digits(orbits.pareto_vertices[shown])
    lines: list[RenderableType] = [title]
    for k in shown:
        policy = orbits.policies[k]
        summary = _shortened(sampling_summary(policy), SCREEN_WIDTH - len("    policy: "))
        lines += [f"  {vertex_in_words(orbits, orbits.pareto_vertices[k], digits, full)}"]
        lines += [f"    policy: {spelt_out(policy) if full else summary}"]
    return lines


def _orbit_facets(orbits: Orbits, full: bool) -> list[str]:
    name = f"The {large_count(sum(orbits.facet_counts))} facets, besides e >= 0, in words"
    sentences = orbits.in_words() if full else condensed_inequalities(orbits)
    shown, title = _sample(len(sentences), full, name)
    return [title, *(f"  {sentences[k]}" for k in shown)]


def _sample(count: int, full: bool, name: str, most: int = MAX_ROWS) -> tuple[list[int], str]:
    """Evenly spread rows, the first and the last among them, and a title that says so."""
    if full or count <= most:
        return list(range(count)), f"{name} ({count:,}):"
    return evenly_spread(count, most), f"{name} ({most} of {count:,}):"
