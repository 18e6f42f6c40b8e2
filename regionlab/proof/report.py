"""The printed reports of `verify`."""

from __future__ import annotations

from decimal import ROUND_UP, Context, Decimal
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.text import Text

from regionlab.geometry.enumeration import Lister
from regionlab.model.model import Model
from regionlab.proof.paper_checks import SEED
from regionlab.support.spelling import spelt
from regionlab.support.text import cut_short, number, short_list, table

if TYPE_CHECKING:
    from regionlab.proof.paper_checks import Enumeration
    from regionlab.proof.result import Verification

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
    if not (result.verified and result.premises):
        return [verdict(False), *result.reasons]
    rows, model = result.sub_regions(), result.premises.model
    causes = result.premises.lines(full=full)
    under = " under each state that it covers" * model.has_states
    lines: list[RenderableType] = [
        verdict(True),
        *_findings(result, rows),
        *_scope_lines(result, rows, full),
        *causes,
        *(caveat for caveat in result.caveats if caveat not in causes),
        _subject(model, full),
        "",
        *([_enumeration_line(result.enumeration)] if result.enumeration else []),
        *([_program_line(result, rows)] if result.region else []),
        f"A certificate, checked in exact and interval arithmetic, proves the region{under}:",
        *_route_lines(rows, full),
    ]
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


def verdict(verified: bool) -> Text:
    return Text("Verified." if verified else "Not verified.", "bold")


def _findings(result: Verification, rows: list[Row]) -> list[str]:
    """The claim in the paper's terms, and then what the certificate proves."""
    assert result.proof is not None
    noun = "slice" if any(row["held"] for row in rows) else "region" if result.is_whole else "view"
    where = " under the added constraints" * bool(result.added_rows)
    exactness = f"{where}, to a relative {_rounded_up(result.gap or 0):g}."
    proved = f"The listed {noun} is the true one{exactness}"
    if listed := result.enumeration:
        whose = "each sub-region" if result.is_whole else "the view"
        hull = "the down-closed hull of the images of V_c, the vertices of the constraint set C"
        claim = f"Proposition 1 holds: {whose} is {hull}."
        if "states" in result.proof.certificate["model"]:
            allowed = f"a true state allows {hull}, with an axis for each rival state"
            claim = f"Proposition 1 holds state by state: {allowed}."
            if not rows[0]["state"]:
                claim += f" {whose.capitalize()} is what all its states allow."
        lines = [f"{claim} {listed.sizes}", proved]
    elif bases := result.proof.certificate.get("bases"):
        lines = [f"{proved} The proof lists V_c, as the {len(bases):,} feasible bases of C."]
    elif result.region is None:  # A certificate was checked alone.
        lines = [proved]
    else:
        lines = [
            f"Proposition 1 is not checked vertex by vertex, since V_c was not listed: "
            f"{result.skipped}",
            f"What is proved instead: the listed polytope is the true {noun}{exactness}",
        ]
    if result.proof.by_truth:
        lines += ["Remark 4's region, of the error under each true hypothesis, is proved too."]
    return lines


def _scope_lines(result: Verification, rows: list[Row], full: bool) -> list[str]:
    lines = [
        f"It holds only when the true state is {row['state']}." for row in rows if row["state"]
    ]
    if not result.is_whole:
        lines += [f"It covers only these exponents: {_pairs(rows, 'axes', full) or 'none'}."]
    held = [f"{row['declared']}|{t} >= {number(e)}" for row in rows for t, e in row["held"].items()]
    if held:
        lines += [f"Held, in nats and to the same gap: {', '.join(cut_short(held, full))}."]
    return lines


def _pairs(rows: list[Row], key: str, full: bool) -> str:
    pairs = [f"{row['declared']}|{truth}" for row in rows for truth in row[key]]
    return ", ".join(cut_short(pairs, full))


def _subject(model: Model, full: bool) -> str:
    """A certificate brings its own model, and proves nothing of any other."""
    own = {m: [model.states[u] for u in model.states_of(k)] for k, m in enumerate(model.hypotheses)}
    hypotheses = [m if own[m] == [m] else f"{m} ({short_list(own[m])})" for m in own]
    names = {
        "hypotheses": hypotheses,
        "sources": model.sources,
        "budgets": model.budgets or ["none"],
    }
    listed = (f"{kind} {', '.join(cut_short([*some], full))}" for kind, some in names.items())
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


def _enumeration_line(enumeration: Enumeration) -> str:
    how = "the exact walk: cddlib gave no list."
    if enumeration.vertices.listed_by is Lister.CDDLIB:
        how = "cddlib. Exact arithmetic confirms each vertex, and that none is missing."
    elif tally := enumeration.vertices.cddlib:
        how = f"the exact walk: cddlib missed {tally.missed:,} and added {tally.spurious:,}."
    return (
        f"V_c was listed by {how} |V_c| = {len(enumeration.vertices):,}, and the hull of the "
        f"images differs from the listed one by {_rounded_up(enumeration.difference):g}."
    )


def _program_line(result: Verification, rows: list[Row]) -> str:
    if (program := result.program) is None:
        return "CVXPY did not solve Theorem 1's program: the model is too large to expand into C."
    if not program.directions:
        return "CVXPY had nothing to solve, since no exponent is bounded."
    kind = "facets' normals"
    if any(row["facet_orbit_count"] for row in rows):
        kind += " (one for each orbit)"
    if any(row["facet_count"] is None for row in rows):
        kind = "directions (random ones where no facets are listed)"
    along = f"all {program.solves:,} {kind}"
    if program.solves < program.directions:
        along = f"{program.solves:,} of the {program.directions:,} {kind}, drawn with seed {SEED}"
    has_states = result.region and result.region.model.has_states
    copies = ", with a copy of C for each true state," if has_states else ""
    difference = _rounded_up(program.largest_difference)
    return f"CVXPY solved Theorem 1's program{copies} along {along}, and differs by {difference:g}."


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
