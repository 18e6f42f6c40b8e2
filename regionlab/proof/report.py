"""The printed reports of `verify`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.text import Text

from regionlab.proof.checker.check import FLAT_ALLOWANCE
from regionlab.support.text import cut_short, table

if TYPE_CHECKING:
    from regionlab.proof.random_models import RandomVerification
    from regionlab.proof.verification import Enumeration, Verification


def verification_report(result: Verification) -> list[RenderableType]:
    lines: list[RenderableType] = [_verdict(result.verified), *result.reasons]
    if result.proof:
        lines += [
            _subject(result.proof.certificate["model"]),
            "Certificate: checked in exact and interval arithmetic. The listed polytope and the "
            f"true region lie within a relative {result.gap:.2g} of each other.",
        ]
    if result.enumeration:
        lines += _enumeration_lines(result.enumeration)
    elif result.proof:
        lines += [f"V_c was not listed: {result.skipped}"]
    if rows := result.sub_regions():
        lines += ["", _sub_region_table(rows, with_hull=result.enumeration is not None)]
    for key, remark in (
        ("unbounded", "Proved unbounded, and so without an axis"),
        ("flat", f"Flat, proved to be at most {float(FLAT_ALLOWANCE):g} nats"),
    ):
        if pairs := [f"{row['declared']}|{truth}" for row in rows for truth in row[key]]:
            lines += [f"{remark}: {', '.join(pairs)}."]
    return lines


def random_report(result: RandomVerification) -> list[RenderableType]:
    passed, last = result.count - len(result.failures), result.seed + result.count - 1
    lines: list[RenderableType] = [
        _verdict(result.verified),
        f"{passed:,} of {result.count:,} random models hold (seeds {result.seed} to {last}).",
        f"Certificates: the largest proved gap is {result.gap:.2g}.",
        f"V_c: listed for {result.enumerated:,}; the largest difference is "
        f"{result.difference:.2g}. cddlib's list needed mending for {result.cddlib_faults:,}.",
    ]
    for failure in result.failures:
        saved = f" Saved as {failure.path}." if failure.path else ""
        lines += [f"Seed {failure.seed}: {failure.reason}{saved}"]
    return lines


def _subject(model: dict[str, Any]) -> str:
    """A certificate brings its own model, and proves nothing of any other."""
    joint = [name for group in model.get("joint", []) for name in group["sources"]]
    names = {
        "hypotheses": model["hypotheses"],
        "sources": [*model.get("sources", {}), *joint],
        "budgets": [*model.get("budgets", {})] or ["none"],
    }
    listed = (f"{kind} {', '.join(cut_short(some, full=False))}" for kind, some in names.items())
    return f"Model: {'; '.join(listed)}."


def _verdict(verified: bool) -> Text:
    return Text("Verified." if verified else "Not verified.", "bold")


def _enumeration_lines(enumeration: Enumeration) -> list[str]:
    tally = enumeration.vertices.cddlib
    lines = [
        f"|V_c| = {len(enumeration.vertices):,}, confirmed exactly and complete. Vertices that "
        f"matter: {len(enumeration.extreme):,}. Their hull and the traced region differ by a "
        f"relative {enumeration.difference:.2g}."
    ]
    if tally is None and enumeration.vertices.coordinates:
        lines += ["cddlib gave up or ran out of time, so the exact walk alone listed V_c."]
    elif tally and (tally.missed or tally.spurious):
        lines += [
            f"cddlib, which works in floats, missed {tally.missed:,} and listed "
            f"{tally.spurious:,} in error. The exact walk mended its list."
        ]
    return lines


def _sub_region_table(rows: list[dict[str, Any]], *, with_hull: bool) -> RenderableType:
    columns = {
        "Declare": "declared",
        "Pareto vertices": "pareto_vertex_count",
        "Facets": "facet_count",
        "Proved gap": "gap",
    }
    if with_hull:
        columns |= {"From V_c": "vertices_that_matter", "Difference": "largest_difference"}
    return table(list(columns), ([_short(row[key]) for key in columns.values()] for row in rows))


def _short(value: Any) -> Any:
    """A difference is None where the routes disagree on which axes are flat."""
    if value is None:
        return float("inf")
    return float(f"{value:.2g}") if isinstance(value, float) else value
