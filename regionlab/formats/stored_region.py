"""Reading an exported region back."""

from collections.abc import Mapping
from typing import Any

from regionlab.analysis.formulas.formulas import vertex_formulas
from regionlab.formats.region_claims import FalseClaimError, check_keys, claims_about
from regionlab.formats.stored_lists import REMEDY, field
from regionlab.formats.stored_parts import PartReader
from regionlab.model.document import model_from_json
from regionlab.programs.constraints import AddedConstraints
from regionlab.programs.units import per_nat
from regionlab.region.document import REGION, checksum, is_region, summary
from regionlab.region.problem import RegionProblem
from regionlab.region.result import Region
from regionlab.support.errors import InputError, located
from regionlab.support.files import PathLike, read_json
from regionlab.support.progress import Progress
from regionlab.support.public import public
from regionlab.support.spelling import spelt

VERSIONS = ("1", "2")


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
    elif document.get("checksum") != checksum(document):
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
            check_keys(entry, summary(part, factor))
            for table in (entry, entry.get("orbits") or {}):
                if "formulas" in table:
                    found = vertex_formulas(part, by_orbit=table is not entry)
                    formulas = found.to_json()
                    for vertex in formulas:
                        vertex["exponents"] = [e / factor for e in vertex["exponents"]]
                    check_keys(table, {"formulas": formulas})
