"""`verify`: write a certificate and have it checked, and then do as the paper does."""

import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, TypeGuard

from regionlab.geometry.enumeration import Allowance
from regionlab.model.document import model_from_json
from regionlab.model.model import Model
from regionlab.model.premises import Premises
from regionlab.programs.constraints import AddedConstraints, Constraints
from regionlab.proof import claims
from regionlab.proof.checker import check
from regionlab.proof.checker.reading import FalseProof
from regionlab.proof.comparison import compare_with_images
from regionlab.proof.cvxpy_check import check_program
from regionlab.proof.evidence.certificate import CertificateWriter
from regionlab.proof.evidence.policies import suits_orders
from regionlab.proof.reach import Request
from regionlab.proof.result import Proof, Verification
from regionlab.region.compute import exponent_region
from regionlab.region.problem import check_tolerance
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.region.views import Hold
from regionlab.support.errors import (
    InputError,
    RegionlabError,
    SolverError,
    TooLargeError,
    require_type,
)
from regionlab.support.files import PathLike, read_json
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import spelt
from regionlab.support.tolerances import ACCURACY

MAX_VERTICES, SECONDS = 50_000, 30.0
# What HiGHS's optimum of the expanded program may be off by, relatively.
SOLVER_ERROR = 1e-7
NOT_NEEDED = "a certificate does not need it."
NON_ADAPTIVE = (
    "These are non-adaptive slices, which are smaller than the region that Theorem 1 defines, and "
    "a certificate cannot hold them. Verify their model instead."
)


@public(max_vertices=Kind(Real, "Give a number."), vertex_seconds=Kind(Real, "Give a number."))
def verify(
    model: Model | Region | SubRegion | TruthRegion,
    *,
    declared: str | Sequence[str] | None = None,
    axes: str | Sequence[str] | None = None,
    hold: Hold = None,
    constraints: Constraints = None,
    tolerance: float | None = None,
    max_vertices: int = MAX_VERTICES,
    vertex_seconds: float = SECONDS,
    progress: Progress | None = None,
) -> Verification:
    """Prove that a model's region is the polytope that regionlab lists, to a relative 1e-9.

    A certificate proves it. Two checks then do what the paper does: cddlib lists V_c, whose images'
    hull must be the region (Proposition 1), and CVXPY solves Theorem 1's program along its facets.
    A false claim is a result, with its `reasons`, and raises nothing.

    Args:
        model: The model whose region to trace and prove. Give a `Region`, a `SubRegion` or a
            `TruthRegion` to check that very one, with its policies, gap and added constraints.
        declared: Prove only this hypothesis's sub-region, or these hypotheses'.
        axes: Prove only the projection on these true hypotheses.
        hold: Prove a slice, with the other exponents held at a number, at "max-min", or as a dict
            by true hypothesis.
        constraints: Linear constraints to add to a model's own, as for `exponent_region`.
        tolerance: Trace and prove only to this wider gap, for a region with too many facets.
            With 0, an exact region is traced however long that takes.
        max_vertices: The size past which V_c, the vertices of the constraint set, is not listed.
        vertex_seconds: The same limit, in seconds.
        progress: Called now and then with one line of text.

    Raises:
        TooLargeError: If the region or its certificate is past a limit. The message names a
            tolerance or a projection that can be proved.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.verify(rl.load("chernoff"))
        >>> result.verified, result.gap < 1e-9
        (True, True)
        >>> result.to_json()["proposition_1"]
        {'holds': True, 'listed_by': 'cddlib', 'vertex_count': 3}
        >>> faults = rl.load("machine-faults")
        >>> rl.verify(faults, declared="bearing", axes=["normal", "misfeed"]).is_whole
        False
    """
    remedy = "Give a Model, such as rl.load(FILE), or a Region. A certificate has its own function."
    require_type("model", model, Model | Region | SubRegion | TruthRegion, remedy)
    if not vertex_seconds >= 0:
        raise InputError(f"vertex seconds: {vertex_seconds} is not allowed. Give 0 or more.")
    check_tolerance(tolerance)
    by_truth = model if isinstance(model, TruthRegion) else None
    if by_truth and not (by_truth.region.is_whole and (declared, axes, hold) == (None,) * 3):
        raise InputError("Remark 4's region needs every sub-region whole. Give no view with it.")
    if isinstance(model, Model):
        whole, is_given = exponent_region(model, constraints=constraints, lists=False), False
    else:
        whole, is_given = _as_region(model, constraints), True
    if obstacle := _obstacle(whole):
        return Verification(reasons=(obstacle,))
    request = Request(whole, declared, axes, hold, tolerance)
    limits = max_vertices, vertex_seconds
    try:
        result = certify(request.region(), tolerance, limits, by_truth, is_given=is_given)
    except TooLargeError as error:
        raise TooLargeError(f"{error} {request.advice()}".strip()) from None
    return with_program(with_constraint_vertices(result, tolerance, limits), tolerance)


def certify(
    region: Region,
    tolerance: float | None,
    limits: tuple[int, float] = (MAX_VERTICES, SECONDS),
    by_truth: TruthRegion | None = None,
    *,
    is_given: bool,
) -> Verification:
    """The certificate alone. A region that `is_given` may have been edited, so all that it says is
    checked. `limits` on V_c can only raise those of a proof that needs it."""
    if obstacle := _obstacle(region):
        return Verification(reasons=(obstacle,))
    try:
        claims.check_form(region)
        if by_truth:
            claims.check_stacked(by_truth)
    except claims.FalseClaimError as error:
        return false_claim(error)
    walk_limits = max(limits[0], MAX_VERTICES), max(limits[1], SECONDS)
    # The facets of a given region are claims, which must not pass unproved.
    writer = CertificateWriter(region, *walk_limits, may_omit_facets=not is_given)
    result = _checked(writer.certificate(by_truth), _allowed_gap(tolerance))
    result = replace(result, region=region, premises=region.premises)
    try:
        if result.proof:
            _check_beyond(region, result.proof, is_given)
    except claims.FalseClaimError as error:
        return replace(result, reasons=false_claim(error).reasons)
    return result


def with_constraint_vertices(
    result: Verification, tolerance: float | None, limits: tuple[int, float]
) -> Verification:
    """Proposition 1: the hull of V_c's images must be the region."""
    if result.region is None:
        return result
    entries = result.proof.certificate["regions"] if result.proof else []
    copies = {entry["declared"]: entry["copy_of"] for entry in entries if "copy_of" in entry}
    allowed = _allowed_gap(tolerance)
    try:
        enumeration = compare_with_images(result.region, copies, Allowance(*limits), allowed)
    except (TooLargeError, SolverError) as error:
        return replace(result, skipped=str(error))
    result = replace(result, enumeration=enumeration)
    if enumeration.holds:
        return result
    return _differing(result, "The hull of V_c's images", enumeration.difference, allowed)


def with_program(result: Verification, tolerance: float | None) -> Verification:
    """Theorem 1: its program must reach each facet, and go no further."""
    if result.region is None:
        return result
    try:
        program = check_program(result.region)
    except TooLargeError:
        return replace(result, program_skipped="the model is too large to expand into C.")
    except RegionlabError as error:
        reason = f"CVXPY found no optimum of Theorem 1's program: {error}"
        return replace(result, reasons=(*result.reasons, reason))
    result, allowed = replace(result, program=program), (tolerance or 0) + SOLVER_ERROR
    if program.largest_difference <= allowed:
        return result
    return _differing(result, "Theorem 1's program in CVXPY", program.largest_difference, allowed)


def false_claim(error: claims.FalseClaimError) -> Verification:
    return Verification(reasons=(f"The region makes a false claim: {error.reason}.",))


@public(source=Kind(str | os.PathLike | dict, "Give a certificate's path, or its JSON."))
def verify_certificate(
    source: PathLike | dict[str, Any],
    *,
    tolerance: float | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Re-check a certificate with the checker alone. Nothing is traced or solved.

    The certificate holds its own model, and says nothing of any other. See the result's `is_whole`
    and `added_rows` for what it covers.

    Args:
        source: A certificate's file, or its parsed JSON.
        tolerance: Accept this gap beyond 1e-9, as when the certificate was written.
        progress: Called now and then with one line of text.

    Raises:
        InputError: If it is no certificate. A false proof is a result, with its `reasons`.

    Examples:
        >>> import regionlab as rl
        >>> certificate = rl.verify(rl.load("chernoff")).proof.certificate
        >>> rl.verify_certificate(certificate).verified
        True
    """
    allowed = _allowed_gap(tolerance)
    certificate = source if isinstance(source, dict) else read_json(source)
    place = "" if isinstance(source, dict) else f"{source}: "
    try:
        result = _checked(certificate, allowed)
        premises = _premises_of(certificate) if result.proof else None
    except InputError as error:
        again = spelt(
            python="rl.verify(model).proof.save(FILE)",
            flag="regionlab verify MODEL --certificate FILE",
        )
        raise InputError(
            f"{place}not a certificate that this version reads: {error} Write it again with "
            f"`{again}`, or upgrade regionlab."
        ) from None
    return replace(result, premises=premises, skipped=NOT_NEEDED, program_skipped=NOT_NEEDED)


def is_certificate(document: Any) -> TypeGuard[dict[str, Any]]:
    """Whether parsed JSON says that it is a certificate, of whatever version."""
    kind = check.FORMAT.rpartition("/")[0]
    return isinstance(document, dict) and str(document.get("format")).startswith(kind)


def _as_region(subject: Region | SubRegion | TruthRegion, constraints: Constraints) -> Region:
    if constraints is not None:
        raise InputError("constraints: a region brings its own. Give them with a model instead.")
    if isinstance(subject, Region):
        return subject
    if isinstance(subject, TruthRegion):
        return subject.region
    if subject.problem is None:
        raise InputError("this sub-region does not know its model. Give its whole Region.")
    return Region(subject.problem.model, (subject,), unit=subject.unit)


def _checked(certificate: Any, allowed: float) -> Verification:
    try:
        proved = check.check(certificate, allowed, report_progress)
    except FalseProof as flaw:
        return Verification(reasons=(f"The certificate fails: {flaw}.",))
    return Verification(reasons=(), proof=Proof(certificate, *proved))


def _premises_of(certificate: dict[str, Any]) -> Premises:
    model, rows = model_from_json(certificate["model"]), certificate.get("constraints") or []
    rows = [{"usage": {}, "frequencies": []} | row for row in rows]
    return Premises(model, AddedConstraints.from_json(model, {"rows": rows}).descriptions)


def _differing(result: Verification, what: str, difference: float, allowed: float) -> Verification:
    reason = (
        f"{what} and the traced region differ by a relative {difference:.3g}, where {allowed:.3g} "
        "is allowed."
    )
    return replace(result, reasons=(*result.reasons, reason))


def _check_beyond(region: Region, proof: Proof, is_given: bool) -> None:
    """What a certificate does not hold. Policies and counts are in doubt only if it `is_given`."""
    for part, entry in zip(region.subregions, proof.certificate["regions"], strict=True):
        report_progress(f"Checking the lists: {part.title}")
        with claims.claims_about(part.declared):
            claims.check_by_certificate(part, proof.proved[part.declared])
            if is_given and "copy_of" not in entry:
                claims.check_nothing_needless(part)
            is_left_out = entry.keys() & {"copy_of", "symmetry"} or suits_orders(region.model, part)
            if is_given and is_left_out:
                claims.check_policies(part, region.model, {})


def _allowed_gap(tolerance: float | None) -> float:
    check_tolerance(tolerance)
    return (tolerance or 0.0) + ACCURACY


def _obstacle(region: Region) -> str:
    """Why no certificate can hold it. Empty if one can."""
    if any(part.common_floor for part in region.values()):
        return NON_ADAPTIVE
    model, added = region.model, region.constraints
    tracing = spelt(python="`exponent_region`", flag="`regionlab region`")
    for name, budget in model.budgets.items():
        if not budget.is_linear:
            return (
                f"Proposition 1 does not apply: the budget {name!r} has norm = {budget.norm:g}, "
                "which stands for infinitely many linear budgets. Theorem 1 still gives the "
                "region, but C is then curved, has no finite V_c, and need not map to a polytope. "
                f"{tracing} traces it between an inner and an outer bound."
            )
    if added is None or added.rows is not None:
        return ""
    if added.is_linear:
        return (
            "A certificate holds only rows on the usage and the frequencies, and the added "
            "constraints cannot be turned into such rows and confirmed. Write them as plain rows."
        )
    return (
        "Proposition 1 does not apply: an added constraint is curved, so the region need not be a "
        f"polytope. {tracing} traces it between an inner and an outer bound."
    )
