"""Reading an exported region back. `proof/claims.py` then checks it against its own model."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.model.document import model_from_json
from regionlab.model.policy_by_state import policy_from_json
from regionlab.model.values import Floats
from regionlab.programs.constraints import AddedConstraints
from regionlab.proof.claims import (
    FalseClaimError,
    check_by_tracing,
    check_stacked,
    claim,
    claims_about,
)
from regionlab.region.compute import truth_region
from regionlab.region.containment import in_unit
from regionlab.region.document import REGION, checksum, is_region, summary
from regionlab.region.outcome import Outcome, Status
from regionlab.region.problem import RegionProblem, ViewProblem
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.files import PathLike, read_json
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.spelling import spelt
from regionlab.support.tolerances import ACCURACY

VERSIONS = ("1", "2")
# Keys that an entry may leave out.
DEFAULTS: dict[str, Any] = {"held": {}, "given_up": [], "common_floor": 0, "orbits": None}
REMEDY = "Export the region again."


@public()
def load_region(
    path: PathLike, *, unit: str | None = None, progress: Progress | None = None
) -> Region | TruthRegion:
    """Read back an exported region, with its model and policies.

    Whatever the file claims is checked against its model, which takes about as long as tracing.

    Args:
        path: A .json file from `export`. One of a single sub-region gives a region of one part,
            and one of Remark 4's region gives a `TruthRegion`.
        unit: "nats" or "bits". The default is the file's.
        progress: Called now and then with one line of text.

    Raises:
        InputError: The file is damaged, or its region is not that of its model.
    """
    document = read_json(path)
    with located(path):
        return subject_from_json(document, unit=unit)


def region_from_json(document: Any, *, unit: str | None = None, oracle: str = "auto") -> Region:
    """What stands in for the file's model. For Remark 4's region, the one that it was made from."""
    subject = subject_from_json(document, unit=unit, oracle=oracle)
    return subject.region if isinstance(subject, TruthRegion) else subject


def subject_from_json(
    document: Any, *, unit: str | None = None, oracle: str = "auto"
) -> Region | TruthRegion:
    """Raises `FalseClaimError` for a well-formed document that is not true of its model."""
    entries = _entries(document)
    reader = _Reader(document, entries, oracle)
    by_truth = None
    if "regions" not in document and "declared" not in document:
        region = (by_truth := reader.by_truth(document)).region
    elif document["format"] == f"{REGION}/1":
        region = _from_first_version(reader, entries)
    else:
        region = reader.checked(entries)
    _check_summaries(document, region, entries, [by_truth] if by_truth else region.subregions)
    unit = unit or region.unit
    region = Region(region.model, tuple(in_unit(p, unit) for p in region.subregions), unit=unit)
    return replace(in_unit(by_truth, unit), region=region) if by_truth else region


class _Reader:
    """Turns the entries of one file into sub-regions, in the file's unit."""

    def __init__(self, document: Any, entries: list[Any], oracle: str) -> None:
        with located("model"):
            self.model = model_from_json(_field(document, "model", dict))
        self.unit = _field(document, "unit", str)
        # A region for one true state has one entry.
        is_for_state = len(entries) == 1 and "declared" in entries[0] and "state" in entries[0]
        self.state = _field(entries[0], "state", str) if is_for_state else None
        stored = document.get("constraints")
        self.added = None if stored is None else AddedConstraints.from_json(self.model, stored)
        # A file keeps only those added constraints that are plain rows.
        self.is_solvable = self.added is None or self.added.rows is not None
        is_intact = self.is_solvable or document.get("checksum") == checksum(document)
        claim(is_intact, "the file was changed after it was written")
        added = self.added if self.is_solvable else None
        self.problem = RegionProblem(self.model, self.unit, oracle, added, self.state)

    def checked(self, entries: Sequence[Any]) -> Region:
        read = [*map(self.part, entries)]
        region = Region(self.model, tuple(part for part, _ in read), unit=self.unit)
        if not entries or len(set(region)) < len(entries):
            raise InputError(f"regions: list each declared hypothesis once. {REMEDY}")
        check_by_tracing(region, {p.declared: view for p, view in read if self.is_solvable})
        return region

    def by_truth(self, entry: Mapping[str, Any]) -> TruthRegion:
        """It has no policies of its own, so it is checked against the exact region alone."""
        if _number(entry, "gap") or not (self.is_solvable and self.problem.maker.is_exact):
            raise InputError(
                "this is an inner bound of Remark 4's region, which has no policies to check it "
                "by. Export the region itself, and make this one from that."
            )
        axes, unbounded = (values.names(k, _field(entry, k, list)) for k in ("axes", "unbounded"))
        lists = self.lists({**entry, "pareto_vertices": None}, len(axes), [])
        vertices = _rows("pareto_vertices", _field(entry, "pareto_vertices", list), len(axes))
        if not (len(vertices) and lists.lists_facets):
            raise InputError(f"a list is missing. {REMEDY}")
        parts = tuple(SubRegion.untraced(self.problem, name) for name in self.model.hypotheses)
        true = truth_region(Region(self.model, parts, unit=self.unit).view())
        lists = lists.replace(pareto_vertices=vertices)
        stored = replace(true, axes=axes, unbounded=unbounded, polytope=lists)
        check_stacked(stored, true)
        return stored

    def part(self, entry: Any) -> tuple[SubRegion, ViewProblem]:
        """With its names checked, and its lists not yet. Also what it claims to answer."""
        with located("regions"):
            declared = _field(entry, "declared", str)
            own = self.model.states_of(self.model.hypothesis_index(declared))
        entry, states = DEFAULTS | entry, [self.model.states[u] for u in own]
        with claims_about(declared):
            is_own = entry.get("state") == self.state and self.state in (None, *states)
            claim(is_own, '"state" is not a state of the only declared hypothesis')
        with located(f"regions, {declared!r}"):
            axes, unbounded, given_up = (
                values.names(key, _field(entry, key, list))
                for key in ("axes", "unbounded", "given_up")
            )
            levels = _field(entry, "held", dict)
            held = {truth: _number(levels, truth) for truth in levels}
            floor = _number(entry, "common_floor")
            states = [self.state] if self.state else states
            polytope = self.lists(entry, len(axes), states).replace(gap=_number(entry, "gap"))
            by_orbit = _field(entry, "orbits", dict | None)
            representatives = None if by_orbit is None else self.lists(by_orbit, len(axes), states)
            if representatives and not representatives.has_both_lists:
                raise InputError(f"orbits: a list is missing. {REMEDY}")
            if not (self.is_solvable or polytope.has_both_lists):
                raise InputError(
                    "it has no lists, and the file cannot state its added constraints. Export a "
                    "projection instead."
                )
        with claims_about(declared):
            named = sorted([declared, *axes, *unbounded, *held, *given_up])
            is_named_once = named == sorted(self.model.hypotheses)
            claim(is_named_once, '"axes" and "unbounded" do not name each other hypothesis once')
            is_complete = polytope.has_both_lists
            claim(is_complete or not polytope.gap, "a gap is given without the lists that it is of")
            bounded = set(self.problem.whole(declared).axes)
            is_right = bounded >= {*axes, *held} and bounded.isdisjoint(unbounded)
            claim(
                is_right or not self.is_solvable,
                '"unbounded" does not name the unbounded exponents',
            )
        view, orbits = ViewProblem(self.problem, declared, axes, held, unbounded=unbounded), None
        if representatives:
            orbits = Orbits.of(view, self.problem.symmetry.classes(declared, axes), representatives)
        outcome = Outcome(Status.COMPLETE if is_complete else Status.NOT_STORED)
        part = replace(SubRegion.of(view, outcome, polytope, orbits), given_up=given_up)
        if floor or not self.is_solvable:  # The problem would give views of a larger region.
            part = replace(part, problem=None, premises=None)
            part = replace(part, common_floor=floor, constraints=self.added)
        return part, self.common_policies.sliced(view, floor) if floor else view

    def lists(self, entry: Mapping[str, Any], width: int, states: list[str]) -> Polytope:
        """Read for their form alone, on `width` axes and with policies for these states."""
        lists: dict[str, Any] = {}
        if (rows := _field(entry, "pareto_vertices", list | None)) is not None:
            lists["pareto_vertices"] = _rows("pareto_vertices", rows, width)
            stored, lists["witnesses"] = _field(entry, "policies", list), []
            if not rows or len(stored) != len(rows) or not all(type(p) is list for p in stored):
                raise InputError(f"policies: there must be a list for each Pareto vertex. {REMEDY}")
            for number, policy in enumerate(stored, start=1):
                report_progress(f"Reading policy {number:,} of {len(stored):,}")
                lists["witnesses"].append(policy_from_json(self.model, policy, states))
        elif entry.get("policies") is not None:
            raise InputError(f"policies: they are given without their vertices. {REMEDY}")
        if (facets := _field(entry, "facets", list | None)) is not None:
            lists["normals"] = _rows("normal", [_field(f, "normal", list) for f in facets], width)
            lists["offsets"] = _column(facets, "offset")
            lists["outer_offsets"] = _column(facets, "outer_offset")
        return Polytope(**lists)

    @cached_property
    def common_policies(self) -> Any:
        from regionlab.analysis.adaptivity.comparison import CommonPolicies

        return CommonPolicies(self.problem)


def _from_first_version(reader: _Reader, entries: list[Any]) -> Region:
    """Version 1 held only whole regions, but wrote non-adaptive slices in the same way. A file that
    is not its model's region is taken for those, if it is true of them."""
    try:
        region = reader.checked(entries)
    except FalseClaimError:
        with suppress(InputError, TooLargeError):
            floor = min(_floor_kept(*reader.part(entry | {"common_floor": 1})) for entry in entries)
            if 0 < floor < math.inf:
                return reader.checked([entry | {"common_floor": floor} for entry in entries])
        raise
    if tuple(region) != region.model.hypotheses or any(part.is_view for part in region.values()):
        raise InputError(f"regions: there must be one for each hypothesis, in order. {REMEDY}")
    return region


def _floor_kept(part: SubRegion, view: ViewProblem) -> float:
    """The least exponent that its policies keep for the other hypotheses."""
    tables = (policy.exponents() for policy in part.policies)
    nats = min((table[pair] for table in tables for pair in view.common_floors), default=math.inf)
    return float(nats * view.region.per_nat)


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
        entries = _field(document, "regions", list)
        return [_field({"regions": entry}, "regions", dict) for entry in entries]
    if "model" not in document:
        raise InputError(
            "this is one polytope with no model, so it cannot stand in for a region. Write the "
            f"region itself with {write_one}."
        )
    return [document]


def _check_summaries(
    document: Any, region: Region, entries: list[Any], parts: Sequence[SubRegion | TruthRegion]
) -> None:
    """The keys that a `Region` works out for itself, and so does not keep."""
    premises = region.premises.to_json()
    del premises["caveats"], premises["constraints"]  # Their wording is no part of the format.
    assumptions = region.assumptions.to_json()
    for ratio in assumptions["unbounded_ratios"]:
        del ratio["reason"]  # Nor is this.
    _check_keys(document, {"premises": premises, "assumptions": assumptions})
    _check_keys(document, {"hypotheses": list(region.model.hypotheses), "gap": float(region.gap)})
    for entry, part in zip(entries, parts, strict=True):
        with claims_about(part.name):
            _check_keys(entry, summary(part))
            if orbits := part.orbits:
                sizes = {"vertex_counts": orbits.vertex_counts, "facet_counts": orbits.facet_counts}
                _check_keys(entry["orbits"], {"classes": [*map(list, orbits.classes)], **sizes})
            for table in (entry, entry.get("orbits") or {}):
                if "formulas" in table:
                    from regionlab.analysis.formulas.formulas import vertex_formulas

                    formulas = vertex_formulas(part, by_orbit=table is not entry).to_json()
                    _check_keys(table, {"formulas": formulas})


def _check_keys(stored: Mapping[str, Any], true: Mapping[str, Any]) -> None:
    """Each key of `true` that the file has must hold the same value there."""
    for key, value in true.items():
        if key in stored and not _same(stored[key], value):
            both = f" {stored[key]!r}, where it should be {value!r}"
            raise FalseClaimError(f'"{key}" is{both if len(both) < 120 else " false"}')


def _same(stored: Any, true: Any) -> bool:
    """Equality of JSON values, with floats to within rounding."""
    if isinstance(true, float):
        return type(stored) in (float, int) and math.isclose(stored, true, rel_tol=ACCURACY)
    if isinstance(true, dict):
        return isinstance(stored, dict) and all(_same(stored.get(k), v) for k, v in true.items())
    if isinstance(true, list):
        is_as_long = isinstance(stored, list) and len(stored) == len(true)
        return is_as_long and all(map(_same, stored, true))
    return type(stored) is type(true) and bool(stored == true)


def _field(table: Any, key: str, kind: Any) -> Any:
    if not isinstance(table, Mapping) or key not in table or not isinstance(table[key], kind):
        raise InputError(f"{key}: it is missing or of the wrong kind. {REMEDY}")
    return table[key]


def _number(table: Any, key: str) -> float:
    return float(_column([table], key)[0])


def _column(tables: Sequence[Any], key: str) -> Floats:
    """The non-negative number that each table has under this key."""
    return _rows(key, [[_field(table, key, float | int)] for table in tables], 1)[:, 0]


def _rows(name: str, rows: list[Any], width: int) -> Floats:
    if any(not isinstance(row, list) or len(row) != width for row in rows):
        raise InputError(f"{name}: each row needs {width} numbers, one per axis. {REMEDY}")
    if not rows or not width:
        return np.zeros((len(rows), width))
    array = values.numbers(name, rows, dimensions=(2,))
    values.require(name, array, array >= 0, REMEDY)
    return array
