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
from regionlab.proof.evidence.certificate import CertificateWriter
from regionlab.proof.paper_checks import check_program, compare_with_images
from regionlab.proof.reach import Request
from regionlab.proof.result import Proof, Verification
from regionlab.region.compute import exponent_region, truth_region
from regionlab.region.problem import check_tolerance
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.region.views import Hold
from regionlab.support.errors import InputError, RegionlabError, SolverError, TooLargeError
from regionlab.support.files import PathLike, read_json
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import spelt
from regionlab.support.tolerances import ACCURACY

MAX_VERTICES, SECONDS = 50_000, 30.0
# What HiGHS's optimum of the expanded program may be off by, relatively.
SOLVER_ERROR = 1e-7
A_NUMBER = Kind(Real, "Give a number.")
Subject = Model | Region | SubRegion | TruthRegion
A_SUBJECT = Kind(Subject, "Give a Model or a Region. A certificate has its own function.")


@public(model=A_SUBJECT, max_vertices=A_NUMBER, vertex_seconds=A_NUMBER)
def verify(
    model: Subject,
    *,
    declared: str | Sequence[str] | None = None,
    axes: str | Sequence[str] | None = None,
    hold: Hold = None,
    state: str | None = None,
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
        state: Prove only the sub-region for when this state is true.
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
    """
    if not vertex_seconds >= 0:
        raise InputError(f"vertex seconds: {vertex_seconds} is not allowed. Give 0 or more.")
    allowed, limits = _allowed_gap(tolerance), (max_vertices, vertex_seconds)
    whole = _as_region(model, constraints, state)
    by_truth = model if isinstance(model, TruthRegion) else None
    if by_truth and not (whole.is_whole and (declared, axes, hold) == (None,) * 3):
        raise InputError("Remark 4's region needs every sub-region whole. Give no view with it.")
    if obstacle := _obstacle(whole):
        return Verification(reasons=(obstacle,))
    request = Request(whole, declared, axes, hold, tolerance)
    try:
        region = request.region()
        result = certify(region, allowed, limits, by_truth, is_given=not isinstance(model, Model))
    except claims.FalseClaimError as error:
        return false_claim(error)
    except TooLargeError as error:
        raise TooLargeError(f"{error} {request.advice()}".strip()) from None
    return with_paper_checks(result, region, allowed, limits)


def certify(
    region: Region,
    allowed: float = ACCURACY,
    limits: tuple[int, float] = (MAX_VERTICES, SECONDS),
    by_truth: TruthRegion | None = None,
    *,
    is_given: bool = False,
) -> Verification:
    """The certificate alone. A region that `is_given` may have been edited, so all else that it
    says is checked too. `limits` on V_c can only raise those of a proof that needs it."""
    claims.check_form(region)
    if by_truth:
        claims.check_stacked(by_truth, truth_region(region))
    walk_limits = max(limits[0], MAX_VERTICES), max(limits[1], SECONDS)
    writer = CertificateWriter(region, walk_limits, may_omit_facets=not is_given)
    result = _checked(writer.certificate(by_truth), allowed)
    if is_given and result.proof:
        claims.check_by_tracing(region, claims.views_of(region))
    return replace(result, region=region, premises=region.premises)


def with_paper_checks(
    result: Verification, region: Region, allowed: float, limits: tuple[int, float]
) -> Verification:
    """The hull of V_c's images must be the region, and Theorem 1's program must meet each facet."""
    entries = result.proof.certificate["regions"] if result.proof else []
    copies = {entry["declared"]: entry["copy_of"] for entry in entries if "copy_of" in entry}
    reasons, skipped, listed, program = result.reasons, "", None, None
    try:
        listed = compare_with_images(region, copies, Allowance(*limits), allowed)
        reasons += _disagreement("The hull of V_c's images", listed.difference, allowed)
    except (TooLargeError, SolverError) as error:
        skipped = str(error)
    try:
        if program := check_program(region):
            difference, room = program.largest_difference, allowed - ACCURACY + SOLVER_ERROR
            reasons += _disagreement("Theorem 1's program in CVXPY", difference, room)
    except RegionlabError as error:
        reasons += (f"CVXPY found no optimum of Theorem 1's program: {error}",)
    return replace(result, reasons=reasons, skipped=skipped, enumeration=listed, program=program)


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
    return replace(result, premises=premises, skipped="a certificate does not need it.")


def is_certificate(document: Any) -> TypeGuard[dict[str, Any]]:
    """Whether parsed JSON says that it is a certificate, of whatever version."""
    kind = check.FORMAT.rpartition("/")[0]
    return isinstance(document, dict) and str(document.get("format")).startswith(kind)


def _as_region(subject: Subject, constraints: Constraints, state: str | None) -> Region:
    """A model's has no lists yet. Nor has that of a region which is asked for another state."""
    if isinstance(subject, Model):
        return exponent_region(subject, constraints=constraints, state=state, lists=False)
    if constraints is not None:
        raise InputError("constraints: a region brings its own. Give them with a model instead.")
    if isinstance(subject, SubRegion):
        if subject.problem is None:
            raise InputError("this sub-region does not know its model. Give its whole Region.")
        subject = Region(subject.problem.model, (subject,), unit=subject.unit)
    region = subject.region if isinstance(subject, TruthRegion) else subject
    if state in (None, region.state):
        return region
    return _as_region(region.model, region.constraints, state)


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


def _disagreement(what: str, difference: float, allowed: float) -> tuple[str, ...]:
    amounts = f"a relative {difference:.3g}, where {allowed:.3g} is allowed"
    return () if difference <= allowed else (f"{what} and the traced region differ by {amounts}.",)


def _allowed_gap(tolerance: float | None) -> float:
    check_tolerance(tolerance)
    return (tolerance or 0.0) + ACCURACY


def _obstacle(region: Region) -> str:
    """Why no certificate can hold it. Empty if one can."""
    if any(part.common_floor for part in region.values()):
        return (
            "These are non-adaptive slices, which are smaller than the region that Theorem 1 "
            "defines, and a certificate cannot hold them. Verify their model instead."
        )
    budgets, added = region.model.budgets.items(), region.constraints
    curves = [
        f"the budget {name!r} has norm = {b.norm:g}" for name, b in budgets if not b.is_linear
    ]
    curves += ["an added constraint is curved"] * bool(added and not added.is_linear)
    if curves:
        tracing = spelt(python="`exponent_region`", flag="`regionlab region`")
        return (
            f"Proposition 1 does not apply: {curves[0]}. Theorem 1 still gives the region, but C "
            f"is then curved, has no finite V_c, and need not map to a polytope. {tracing} traces "
            "it between an inner and an outer bound."
        )
    if added and added.rows is None:
        return (
            "A certificate holds only rows on the usage and the frequencies, and the added "
            "constraints cannot be turned into such rows and confirmed. Write them as plain rows."
        )
    return ""
