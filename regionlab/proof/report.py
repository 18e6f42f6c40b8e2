"""The printed reports of `verify`."""

from __future__ import annotations

from decimal import ROUND_UP, Context, Decimal
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.text import Text

from regionlab.programs.constraints import FrequencyTerm, LinearRow
from regionlab.support.spelling import spelt
from regionlab.support.text import cut_short, number, table

if TYPE_CHECKING:
    from regionlab.proof.random_models import RandomVerification
    from regionlab.proof.result import Enumeration, Verification

MAX_ROWS = 8
ROUTES = {
    "facets": "a policy reaches each vertex, prices bound each facet, and none is missing.",
    "orbits": "the symmetry among rivals is exact, and one vertex and one facet of each orbit are "
    "proved. No orbit is missing.",
    "V_c": "the vertices alone. A policy reaches each vertex, and every vertex of the constraint "
    "set maps into their hull.",
}

Row = dict[str, Any]


def verification_report(result: Verification, *, full: bool = False) -> list[RenderableType]:
    if not (result.verified and result.proof):
        return [_verdict(False), *result.reasons]
    rows = result.sub_regions()
    lines: list[RenderableType] = [
        _verdict(True),
        _finding(result, rows),
        *_scope_lines(result, rows, full),
        *result.caveats,
        _subject(result.proof.certificate["model"], full),
        "",
        "A certificate, checked in exact and interval arithmetic, proves it:",
        *_route_lines(rows, full),
    ]
    if result.enumeration:
        lines += _enumeration_lines(result.enumeration)
    elif "bases" not in result.proof.certificate:
        lines += [f"V_c was not listed: {result.skipped}"]
    shown = rows if full or len(rows) <= MAX_ROWS else rows[: MAX_ROWS - 1]
    lines += ["", _sub_region_table(shown)]
    if len(shown) < len(rows):
        everything = spelt(python="sub_regions() lists", flag="--full shows")
        lines += [f"And {len(rows) - len(shown):,} more, which {everything}."]
    if pairs := _pairs(rows, "unbounded", full):
        lines += [f"Proved unbounded, and so without an axis: {pairs}."]
    if pairs := _pairs(rows, "flat", full):
        most = max(row["flat_bound"] for row in rows if row["flat"])
        lines += [f"Flat, proved to be at most {most:.2g} nats: {pairs}."]
    return lines


def random_report(result: RandomVerification) -> list[RenderableType]:
    passed, last = result.count - len(result.failures), result.seed + result.count - 1
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(result.kinds.items()))
    lines: list[RenderableType] = [
        _verdict(result.verified),
        f"{passed:,} of {result.count:,} random models hold (seeds {result.seed} to {last}).",
        f"Kinds: {kinds}.",
        f"Certificates: the largest proved gap is {result.gap:.2g}.",
        f"V_c: listed for {result.enumerated:,}; the largest difference is "
        f"{result.difference:.2g}. cddlib's list needed mending for {result.cddlib_faults:,}.",
    ]
    for failure in result.failures:
        saved = f" Saved as {failure.path}." if failure.path else ""
        lines += [f"Seed {failure.seed} ({failure.kind}): {failure.reason}{saved}"]
    return lines


def _verdict(verified: bool) -> Text:
    return Text("Verified." if verified else "Not verified.", "bold")


def _finding(result: Verification, rows: list[Row]) -> str:
    noun = "region" if result.is_whole else "view"
    if any(row["held"] for row in rows):
        noun = "slice"
    where = " under the added constraints" * bool(result.added_rows)
    return (
        f"The listed {noun} is the true one{where}, to a relative {_rounded_up(result.gap or 0):g}."
    )


def _scope_lines(result: Verification, rows: list[Row], full: bool) -> list[str]:
    lines = []
    if result.added_rows:
        added = cut_short([str(_linear_row(row)) for row in result.added_rows], full)
        lines += [f"This is not the bare model's region. Added: {'; '.join(added)}."]
    if not result.is_whole:
        lines += [f"It covers only these exponents: {_pairs(rows, 'axes', full) or 'none'}."]
    held = [f"{row['declared']}|{t} >= {number(e)}" for row in rows for t, e in row["held"].items()]
    if held:
        lines += [f"Held, in nats and to the same gap: {', '.join(cut_short(held, full))}."]
    return lines


def _linear_row(row: Row) -> LinearRow:
    terms = tuple(FrequencyTerm(**term) for term in row.get("frequencies", []))
    return LinearRow(row.get("usage", {}), terms, row["bound"])


def _pairs(rows: list[Row], key: str, full: bool) -> str:
    pairs = [f"{row['declared']}|{truth}" for row in rows for truth in row[key]]
    return ", ".join(cut_short(pairs, full))


def _subject(model: dict[str, Any], full: bool) -> str:
    """A certificate brings its own model, and proves nothing of any other."""
    joint = [name for group in model.get("joint", []) for name in group["sources"]]
    names = {
        "hypotheses": model["hypotheses"],
        "sources": [*model.get("sources", {}), *joint],
        "budgets": [*model.get("budgets", {})] or ["none"],
    }
    listed = (f"{kind} {', '.join(cut_short(some, full))}" for kind, some in names.items())
    return f"Model: {'; '.join(listed)}."


def _route_lines(rows: list[Row], full: bool) -> list[str]:
    lines = []
    for route, meaning in ROUTES.items():
        if names := [r["declared"] for r in rows if r["route"] == route and not r["copy_of"]]:
            lines += [f"- By {route}, for {', '.join(cut_short(names, full))}: {meaning}"]
    if copies := [row["declared"] for row in rows if row["copy_of"]]:
        lines += [
            f"- By relabelling, for {', '.join(cut_short(copies, full))}: each is an exact copy "
            "of one above, with other names."
        ]
    return lines


def _enumeration_lines(enumeration: Enumeration) -> list[str]:
    tally = enumeration.vertices.cddlib
    lines = [
        f"A second check agrees, in floats, to {enumeration.difference:.2g}. The constraint set "
        f"has |V_c| = {len(enumeration.vertices):,} vertices, listed exactly, and the hull of "
        f"their images needs {len(enumeration.extreme):,} of them."
    ]
    if tally is None and enumeration.vertices.coordinates:
        lines += ["cddlib gave up or ran out of time, so the exact walk alone listed V_c."]
    elif tally and (tally.missed or tally.spurious):
        lines += [
            f"cddlib, which works in floats, missed {tally.missed:,} and listed "
            f"{tally.spurious:,} in error. The exact walk mended its list."
        ]
    return lines


def _sub_region_table(rows: list[Row]) -> RenderableType:
    cells = (
        [
            row["declared"],
            f"copy of {row['copy_of']}" if row["copy_of"] else row["route"],
            _count(row["pareto_vertex_count"], row["vertex_orbit_count"]),
            _count(row["facet_count"], row["facet_orbit_count"]),
            _rounded_up(row["gap"]),
        ]
        for row in rows
    )
    orbits = " (orbits)" * any(row["vertex_orbit_count"] for row in rows)
    return table(["Declare", "Route", f"Vertices{orbits}", f"Facets{orbits}", "Gap"], cells)


def _rounded_up(gap: float) -> float:
    """To two digits, so that what is printed is proved too."""
    return float(Context(2, ROUND_UP).create_decimal(gap))


def _count(listed: int | None, orbits: int | None) -> str:
    if listed is None:
        return "not listed"
    size = f"{listed:,}" if listed < 10**9 else f"{Decimal(listed):.2e}"
    return f"{size} ({orbits:,})" if orbits else size
