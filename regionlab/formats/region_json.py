"""A region as JSON, and back. The file holds its model, so it can stand in for one.

Version 1 is a whole region of the bare model, with every list. Anything else is version 2, so that
a reader of version 1 never takes it for that.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from regionlab.analysis.formulas.formulas import vertex_formulas
from regionlab.formats.region_claims import FalseClaimError, check_keys, claims_about
from regionlab.formats.stored_lists import REMEDY, field
from regionlab.formats.stored_parts import PartReader
from regionlab.model.document import model_from_json, model_to_json
from regionlab.programs.constraints import AddedConstraints
from regionlab.programs.units import per_nat
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.problem import RegionProblem
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import InputError, located
from regionlab.support.files import PathLike, read_json
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.spelling import spelt

REGION, POLYTOPE = "regionlab.region", "regionlab.polytope"
VERSIONS = ("1", "2")


def to_json(subject: Region | NamedPolytope, *, formulas: bool = False) -> dict[str, Any]:
    """A lone polytope has the keys of one entry of a region's "regions".

    With `formulas`, each sub-region has its vertices as exact formulas too.
    """
    if isinstance(subject, Region):
        is_plain = subject.is_whole and all(map(_is_plain, subject.subregions))
        document = {
            "format": f"{REGION}/{1 if is_plain else 2}",
            "unit": subject.unit,
            "hypotheses": list(subject.model.hypotheses),
            "regions": [_entry(part, formulas) for part in subject.subregions],
            "gap": float(subject.gap),
            "assumptions": subject.assumptions.to_json(),
            "model": model_to_json(subject.model),
        }
    else:
        version = 1 if _is_plain(subject) else 2
        document = {"format": f"{POLYTOPE}/{version}", "unit": subject.unit, "title": subject.title}
        document |= _entry(subject, formulas)
        if isinstance(subject, SubRegion):
            model = subject.problem.model if subject.problem else subject.policies[0].model
            document["model"] = model_to_json(model)
    if subject.constraints is not None:
        document["constraints"] = subject.constraints.to_json()
        if subject.constraints.rows is None:
            document["checksum"] = _checksum(document)
    return document


def is_region(document: Any) -> bool:
    """Whether parsed JSON says that it is a region or one polytope, of whatever version."""
    kinds = f"{REGION}/", f"{POLYTOPE}/"
    return isinstance(document, Mapping) and str(document.get("format")).startswith(kinds)


@public()
def load_region(
    path: PathLike, *, unit: str | None = None, progress: Progress | None = None
) -> Region:
    """Read back an exported region, with its model and policies.

    Whatever the file claims is checked against its model, which takes about as long as tracing.

    Args:
        path: A .json file from `export`. One of a single sub-region gives a region of one part.
        unit: "nats" or "bits". The default is the file's.
        progress: Called now and then with one line of text.

    Raises:
        InputError: The file is damaged, or its region is not that of its model.
    """
    document = read_json(path)
    with located(path):
        return region_from_json(document, unit=unit)


def region_from_json(document: Any, *, unit: str | None = None, oracle: str = "auto") -> Region:
    """Raises `FalseClaimError` for a well-formed document that is not true of its model."""
    entries = _entries(document)
    with located("model"):
        model = model_from_json(field(document, "model", dict))
    stored_unit = field(document, "unit", str)
    unit = unit or stored_unit
    factor = per_nat(unit) / per_nat(stored_unit)
    constraints = None
    if document.get("constraints") is not None:
        constraints = AddedConstraints.from_json(model, document["constraints"])
    problem = None
    if constraints is None or constraints.rows is not None:
        problem = RegionProblem(model, unit, oracle, constraints)
    elif document.get("checksum") != _checksum(document):
        raise FalseClaimError("the file was changed after it was written")
    reader = PartReader(model, constraints, problem, unit, factor)
    is_first_version = document["format"] == f"{REGION}/1"
    parts = reader.parts(entries, may_be_unmarked_slices=is_first_version)
    region = Region(model, tuple(parts), unit=unit)
    has_every_axis = not any(part.held or part.given_up for part in parts)
    if is_first_version and not (tuple(region) == model.hypotheses and has_every_axis):
        raise InputError(f"regions: there must be one for each hypothesis, in order. {REMEDY}")
    _check_summaries(document, entries, region, factor)
    return region


def _is_plain(part: NamedPolytope) -> bool:
    """Whether version 1 can hold it."""
    if part.constraints is not None or not (part.lists_vertices and part.lists_facets):
        return False
    if not isinstance(part, SubRegion):
        return True
    in_order = part.problem is None or list(part.axes) == part.problem.whole(part.declared).axes
    return in_order and not part.is_view


def _entry(part: NamedPolytope, formulas: bool) -> dict[str, Any]:
    entry = {"axes": list(part.axes), "unbounded": list(part.unbounded), **_summary(part)}
    entry["pareto_vertices"] = part.pareto_vertices.tolist() if part.lists_vertices else None
    entry["facets"] = _facets(part) if part.lists_facets else None
    entry["gap"] = float(part.gap)
    if isinstance(part, SubRegion):
        entry = {"declared": part.declared, **entry}
        entry["policies"] = _policies(part) if part.lists_vertices else None
        entry["orbits"] = part.orbits.to_json() if part.orbits and part.gap == 0 else None
        if part.is_view:
            entry |= {"held": dict(part.held), "given_up": list(part.given_up)}
        if part.common_floor:
            entry["common_floor"] = part.common_floor
        if part.why_unlisted:
            entry["why_unlisted"] = part.why_unlisted
        if formulas:
            found = vertex_formulas(part)
            (entry["orbits"] if found.by_orbit else entry)["formulas"] = found.to_json()
    return entry


def _policies(part: SubRegion) -> list[list[dict[str, Any]]]:
    """Equal rows share one dict, since thousands of policies may be made of the same few rows."""
    shared: dict[tuple[Any, ...], dict[str, Any]] = {}
    policies = []
    for number, policy in enumerate(part.policies, start=1):
        report_progress(f"{part.title}: writing policy {number:,} of {len(part.policies):,}")
        rows = policy.to_json()
        keys = (tuple(tuple(v) if type(v) is list else v for v in row.values()) for row in rows)
        policies.append([*map(shared.setdefault, keys, rows)])
    return policies


def _summary(part: NamedPolytope, factor: float = 1) -> dict[str, Any]:
    """What follows from the rest of an entry. Exponents are divided by `factor`."""
    return {
        "flat": list(part.flat),
        "max_min": float(part.max_min / factor) if part.axes else None,
        "tradeoff": part.has_tradeoff,
    }


def _facets(part: NamedPolytope) -> list[dict[str, Any]]:
    columns = part.normals.tolist(), part.offsets.tolist(), part.outer_offsets.tolist()
    rows = zip(*columns, strict=True)
    return [{"normal": n, "offset": c, "outer_offset": outer} for n, c, outer in rows]


def _entries(document: Any) -> list[Any]:
    write_one = spelt(
        python='rl.export(region, "FILE.json")', flag="`regionlab export MODEL -o FILE.json`"
    )
    if not is_region(document):
        raise InputError(f"this is not an exported region. Write one with {write_one}.")
    kind, _, version = document["format"].partition("/")
    if version not in VERSIONS:
        raise InputError(f"format: {document['format']!r} is too new. Upgrade regionlab.")
    if kind == REGION:
        return list(field(document, "regions", list))
    if "model" not in document:
        by_truth = spelt(python="rl.truth_region", flag="--by-truth")
        raise InputError(
            "this is one polytope with no model, so it cannot stand in for a region. Write the "
            f"region itself with {write_one}; {by_truth} can be applied to that later."
        )
    return [document]


def _check_summaries(
    document: Mapping[str, Any], entries: list[Any], region: Region, factor: float
) -> None:
    """The keys that a `Region` works out for itself, and so does not keep."""
    check_keys(document, {"hypotheses": list(region.model.hypotheses), "gap": float(region.gap)})
    if "assumptions" in document:
        assumptions = region.assumptions.to_json()
        for ratio in assumptions["unbounded_ratios"]:
            del ratio["reason"]  # Its wording is no part of the format.
        check_keys(document, {"assumptions": assumptions})
    for entry, part in zip(entries, region.subregions, strict=True):
        with claims_about(part.declared):
            check_keys(entry, _summary(part, factor))
            for table in (entry, entry.get("orbits") or {}):
                if "formulas" in table:
                    found = vertex_formulas(part, by_orbit=table is not entry)
                    formulas = found.to_json()
                    for vertex in formulas:
                        vertex["exponents"] = [e / factor for e in vertex["exponents"]]
                    check_keys(table, {"formulas": formulas})


def _checksum(document: Mapping[str, Any]) -> str:
    """Where the constraints cannot be stored, nothing can be solved again to show an edit."""
    rest = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()
