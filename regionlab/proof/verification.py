"""`verify`: Proposition 1 for one model, by both routes."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, TypeGuard

from flint import ctx

from regionlab.geometry.polytope import ACCURACY
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.proof.certificate import build_certificate
from regionlab.proof.checker import check
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import FalseProof
from regionlab.proof.comparison import HullComparison, compare
from regionlab.proof.constraint_vertices import (
    MAX_VERTICES,
    SECONDS,
    ConstraintVertices,
    constraint_vertices,
)
from regionlab.proof.report import verification_report
from regionlab.region.compute import check_tolerance, exponent_region
from regionlab.region.result import Region
from regionlab.region.units import per_nat
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, SolverError, TooLargeError
from regionlab.support.files import PathLike, finite_or_none, read_json, write_file
from regionlab.support.progress import Progress, silent

FORMAT = "regionlab.verification/1"


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """A certificate that the checker accepted, and the gap that it proved for each sub-region."""

    certificate: dict[str, Any]
    gaps: dict[str, float]

    def save(self, path: PathLike) -> None:
        write_file(path, json.dumps(self.certificate, separators=(",", ":")) + "\n")


@dataclass(frozen=True, eq=False, repr=False)
class Enumeration:
    """V_c, and how the hull of its images compares with each traced sub-region."""

    vertices: ConstraintVertices
    comparisons: dict[str, HullComparison]

    @property
    def difference(self) -> float:
        return max(comparison.difference for comparison in self.comparisons.values())

    @property
    def extreme(self) -> set[int]:
        """The members of V_c that matter to some sub-region."""
        return {index for c in self.comparisons.values() for index in c.extreme}


@dataclass(frozen=True, eq=False, kw_only=True)
class Verification(Displayed):
    """`reasons` say why the claim is not verified, and are empty if it is.

    `proof` is None if no certificate was accepted. `enumeration` is None if V_c was not listed,
    and `skipped` then says why.
    """

    reasons: tuple[str, ...]
    skipped: str = ""
    proof: Proof | None = field(default=None, repr=False)
    enumeration: Enumeration | None = field(default=None, repr=False)

    @property
    def verified(self) -> bool:
        return not self.reasons

    @property
    def gap(self) -> float | None:
        """Proved: the listed and the true region each lie within 1 + gap times the other."""
        return max(self.proof.gaps.values()) if self.proof else None

    @property
    def constraint_vertex_count(self) -> int | None:
        return len(self.enumeration.vertices) if self.enumeration else None

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        if not self.verified:
            return f"<Not verified: {' '.join(self.reasons)}>"
        return (
            f"<Verified: gap {self.gap:.2g}, |V_c| = {self.constraint_vertex_count or 'unknown'}>"
        )

    def to_json(self) -> dict[str, Any]:
        listed = self.enumeration
        tally = listed.vertices.cddlib if listed else None
        return {
            "format": FORMAT,
            "verified": self.verified,
            "reasons": list(self.reasons),
            "gap": self.gap,
            "constraint_vertex_count": self.constraint_vertex_count,
            "vertices_that_matter": len(listed.extreme) if listed else None,
            "largest_difference": finite_or_none(listed.difference) if listed else None,
            "cddlib": vars(tally) if tally else None,
            "skipped": self.skipped or None,
            "regions": self.sub_regions(),
        }

    def sub_regions(self) -> list[dict[str, Any]]:
        """One row of figures for each sub-region of an accepted certificate."""
        if not self.proof:
            return []
        rows = []
        for part in self.proof.certificate["regions"]:
            declared = part["declared"]
            found = self.enumeration.comparisons[declared] if self.enumeration else None
            reach = zip(*(vertex["point"] for vertex in part["vertices"]), strict=True)
            rows.append(
                {
                    "declared": declared,
                    "unbounded": part["unbounded"],
                    "flat": [a for a, e in zip(part["axes"], reach, strict=True) if not any(e)],
                    "pareto_vertex_count": len(part["vertices"]),
                    "facet_count": len(part["facets"]),
                    "gap": self.proof.gaps[declared],
                    "vertices_that_matter": len(found.extreme) if found else None,
                    "largest_difference": finite_or_none(found.difference) if found else None,
                }
            )
        return rows

    def _report(self) -> Report:
        return verification_report(self)


def verify(
    model: Model | Region,
    *,
    tolerance: float | None = None,
    max_vertices: int = MAX_VERTICES,
    vertex_seconds: float = SECONDS,
    progress: Progress = silent,
) -> Verification:
    """Prove that a model's region is the polytope that regionlab lists, to a relative 1e-9.

    Give a `Region` to check that very region instead of tracing one.
    tolerance: trace and prove only to this wider gap, for a region with too many facets.
    max_vertices, vertex_seconds: past either, V_c is not listed and the certificate decides alone.
    """
    allowed = _allowed_gap(tolerance)
    if not vertex_seconds >= 0:
        raise InputError(f"vertex seconds: {vertex_seconds} is not allowed. Give 0 or more.")
    region, model = (model, model.model) if isinstance(model, Region) else (None, model)
    if not model.is_polyhedral:
        return Verification(reasons=(_why_curved(model),))
    if region is None:
        region = exponent_region(model, tolerance=tolerance, progress=progress)
    region = _in_nats(region)

    proof, reasons = _checked(build_certificate(region, progress), allowed, progress)
    try:
        listed = constraint_vertices(
            model, max_vertices=max_vertices, seconds=vertex_seconds, progress=progress
        )
        enumeration = _compared(listed, region, progress)
    except (TooLargeError, SolverError) as error:
        return Verification(reasons=reasons, proof=proof, skipped=str(error))
    if not enumeration.difference <= allowed:
        reasons += (
            f"The hull of V_c's images and the traced region differ by a relative "
            f"{enumeration.difference:.3g}, where {allowed:.3g} is allowed.",
        )
    return Verification(reasons=reasons, proof=proof, enumeration=enumeration)


def verify_certificate(
    source: PathLike | dict[str, Any],
    *,
    tolerance: float | None = None,
    progress: Progress = silent,
) -> Verification:
    """Re-check a certificate, from its file or as parsed JSON, with the checker alone.

    A false proof is a result. What is no certificate raises `InputError`.
    """
    allowed = _allowed_gap(tolerance)
    certificate = source if isinstance(source, dict) else read_json(source)
    place = "" if isinstance(source, dict) else f"{source}: "
    try:
        proof, reasons = _checked(certificate, allowed, progress)
    except InputError as error:
        raise InputError(
            f"{place}not a certificate that this version reads: {error} Write it again with "
            "`regionlab verify MODEL --certificate FILE`, or upgrade regionlab."
        ) from None
    return Verification(reasons=reasons, proof=proof, skipped="a certificate does not need it.")


def is_certificate(document: Any) -> TypeGuard[dict[str, Any]]:
    """Whether parsed JSON says that it is a certificate, of whatever version."""
    kind = check.FORMAT.rpartition("/")[0]
    return isinstance(document, dict) and str(document.get("format")).startswith(kind)


def _checked(
    certificate: Any, allowed: float, progress: Progress
) -> tuple[Proof | None, tuple[str, ...]]:
    try:
        return Proof(certificate, check.check(certificate, allowed, progress)), ()
    except FalseProof as flaw:
        return None, (f"The certificate fails: {flaw}.",)


def _compared(listed: ConstraintVertices, region: Region, progress: Progress) -> Enumeration:
    comparisons = {}
    with ctx.workprec(check.BITS):
        model = ExactModel(model_to_json(region.model))
        for declared, part in region.items():
            progress(f"Taking the hull of V_c's images: {part.title}")
            comparisons[declared] = compare(model, listed, part)
    return Enumeration(listed, comparisons)


def _in_nats(region: Region) -> Region:
    factor = 1 / per_nat(region.unit)
    parts = (
        replace(
            part,
            polytope=part.polytope.scaled(factor),
            outer_offsets=part.outer_offsets * factor,
            unit="nats",
        )
        for part in region.subregions
    )
    return Region(region.model, tuple(parts), unit="nats")


def _allowed_gap(tolerance: float | None) -> float:
    check_tolerance(tolerance)
    return (tolerance or 0.0) + ACCURACY


def _why_curved(model: Model) -> str:
    name, budget = next((n, b) for n, b in model.budgets.items() if not b.is_linear)
    return (
        f"Proposition 1 does not apply: the budget {name!r} has norm = {budget.norm:g}, which "
        "stands for infinitely many linear budgets. Theorem 1 still gives the region, but C is "
        "then curved, has no finite V_c, and need not map to a polytope. `regionlab region` "
        "traces it between an inner and an outer bound."
    )
