"""A region as JSON. The file holds its model, so it can stand in for one.

`formats/stored_region.py` reads it back.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

from regionlab.model.document import model_to_json
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region, SubRegion
from regionlab.region.symmetry.orbits import facets_to_json
from regionlab.support.progress import report_progress

REGION, POLYTOPE = "regionlab.region", "regionlab.polytope"
VERSION = 2

# `vertex_formulas`, if each sub-region is to have its vertices as exact formulas too.
FindFormulas = Callable[[Any], Any] | None


def to_json(subject: Region | NamedPolytope, formulas: FindFormulas = None) -> dict[str, Any]:
    """A lone polytope has the keys of one entry of a region's "regions"."""
    if isinstance(subject, Region):
        document = {
            "format": f"{REGION}/{VERSION}",
            "unit": subject.unit,
            "hypotheses": list(subject.model.hypotheses),
            "regions": [_entry(part, formulas) for part in subject.subregions],
            "gap": float(subject.gap),
            "assumptions": subject.assumptions.to_json(),
            "model": model_to_json(subject.model),
        }
    else:
        document = {"format": f"{POLYTOPE}/{VERSION}", "unit": subject.unit, "title": subject.title}
        document |= _entry(subject, formulas)
        if subject.premises is not None:
            document["model"] = model_to_json(subject.premises.model)
    if subject.premises is not None:
        document["premises"] = subject.premises.to_json()
    if subject.constraints is not None:
        document["constraints"] = subject.constraints.to_json()
        if subject.constraints.rows is None:
            document["checksum"] = checksum(document)
    return document


def is_region(document: Any) -> bool:
    """Whether parsed JSON says that it is a region or one polytope, of whatever version."""
    kinds = f"{REGION}/", f"{POLYTOPE}/"
    return isinstance(document, Mapping) and str(document.get("format")).startswith(kinds)


def _entry(part: NamedPolytope, formulas: FindFormulas) -> dict[str, Any]:
    entry = {"axes": list(part.axes), "unbounded": list(part.unbounded), **summary(part)}
    entry["pareto_vertices"] = part.pareto_vertices.tolist() if part.lists_vertices else None
    entry["facets"] = facets_to_json(part.polytope) if part.lists_facets else None
    entry["gap"] = float(part.gap)
    if isinstance(part, SubRegion):
        entry = {"declared": part.declared, **entry}
        entry["policies"] = _policies(part) if part.lists_vertices else None
        entry["orbits"] = part.orbits.to_json() if part.orbits and part.gap == 0 else None
        if part.state:
            entry["state"] = part.state
        if part.is_view:
            entry |= {"held": dict(part.held), "given_up": list(part.given_up)}
        if part.common_floor:
            entry["common_floor"] = part.common_floor
        if part.why_unlisted:
            entry["why_unlisted"] = part.why_unlisted
    if formulas:
        found = formulas(part)
        (entry["orbits"] if found.by_orbit else entry)["formulas"] = found.to_json()
    return entry


def _policies(part: SubRegion) -> list[list[dict[str, Any]]]:
    """Equal rows share one dict, since thousands of policies may be made of the same few rows."""
    shared: dict[tuple[Any, ...], dict[str, Any]] = {}
    policies = []
    for number, policy in enumerate(part.policies, start=1):
        report_progress(f"{part.title}: writing policy {number:,} of {len(part.policies):,}")
        policies.append(_shared(policy.to_json(), shared))
    return policies


def _shared(rows: list[dict[str, Any]], known: dict[Any, dict[str, Any]]) -> list[dict[str, Any]]:
    if rows and "state" in rows[0]:
        return [row | {"policy": _shared(row["policy"], known)} for row in rows]
    keys = (tuple(tuple(v) if type(v) is list else v for v in row.values()) for row in rows)
    return [*map(known.setdefault, keys, rows)]


def summary(part: NamedPolytope) -> dict[str, Any]:
    """What follows from the rest of an entry."""
    return {
        "flat": list(part.flat),
        "max_min": float(part.max_min) if part.axes else None,
        "tradeoff": part.has_tradeoff,
    }


def checksum(document: Mapping[str, Any]) -> str:
    """Where the constraints cannot be stored, nothing can be solved again to show an edit."""
    import hashlib

    rest = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()
