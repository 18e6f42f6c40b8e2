"""`verify`: write a certificate, have it checked, and compare with V_c where that is small."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, TypeGuard

from regionlab.geometry.enumeration import Allowance
from regionlab.model.document import is_storable
from regionlab.model.model import Model
from regionlab.programs.constraints import AddedConstraints, Constraints, added_constraints
from regionlab.programs.exact_set import constraint_vertices
from regionlab.proof import claims
from regionlab.proof.checker import check
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import FalseProof
from regionlab.proof.comparison import compare, relabelled
from regionlab.proof.evidence.certificate import CertificateWriter
from regionlab.proof.evidence.policies import suits_orders
from regionlab.proof.result import Enumeration, Proof, Verification
from regionlab.region.compute import exponent_region
from regionlab.region.problem import check_tolerance
from regionlab.region.report import views_that_work
from regionlab.region.result import Region, SubRegion
from regionlab.region.views import Hold
from regionlab.support.errors import InputError, SolverError, TooLargeError, require_type
from regionlab.support.files import PathLike, read_json
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option, spelt
from regionlab.support.text import short_list
from regionlab.support.tolerances import ACCURACY

MAX_VERTICES, SECONDS = 50_000, 30.0
ESTIMATED = "The laws are estimates. The proof takes them as exact."
NON_ADAPTIVE = (
    "These are non-adaptive slices, which are smaller than the region that Theorem 1 defines, and "
    "a certificate cannot hold them. Verify their model instead."
)


@public(max_vertices=Kind(Real, "Give a number."), vertex_seconds=Kind(Real, "Give a number."))
def verify(
    model: Model | Region | SubRegion,
    *,
    declared: Sequence[str] | None = None,
    axes: Sequence[str] | None = None,
    hold: Hold = None,
    constraints: Constraints = None,
    tolerance: float | None = None,
    max_vertices: int = MAX_VERTICES,
    vertex_seconds: float = SECONDS,
    progress: Progress | None = None,
) -> Verification:
    """Prove that a model's region is the polytope that regionlab lists, to a relative 1e-9.

    A false claim is a result, with its `reasons`, and raises nothing.

    Args:
        model: The model whose region to trace and prove. Give a `Region` or a `SubRegion` to check
            that very one instead, with its policies, gap and added constraints.
        declared: Prove only these hypotheses' sub-regions.
        axes: Prove only the projection on these true hypotheses.
        hold: Prove a slice, with the other exponents held at a number, at "max-min", or as a dict
            by true hypothesis.
        constraints: Linear constraints to add to a model's own, as for `exponent_region`.
        tolerance: Trace and prove only to this wider gap, for a region with too many facets.
        max_vertices: The size past which V_c, the vertices of the constraint set, is not listed
            for the second check. The certificate then decides alone.
        vertex_seconds: The same limit, in seconds.
        progress: Called now and then with one line of text.

    Raises:
        TooLargeError: If the region or its certificate is past a limit. Projections still work.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.verify(rl.load("chernoff"))
        >>> result.verified, result.gap < 1e-9
        (True, True)
        >>> faults = rl.load("machine-faults")
        >>> rl.verify(faults, declared=["bearing"], axes=["normal", "misfeed"]).is_whole
        False
    """
    remedy = "Give a Model, such as rl.load(FILE), or a Region. A certificate has its own function."
    require_type("model", model, Model | Region | SubRegion, remedy)
    allowed = _allowed_gap(tolerance)
    if not vertex_seconds >= 0:
        raise InputError(f"vertex seconds: {vertex_seconds} is not allowed. Give 0 or more.")
    if isinstance(model, Model):
        given, bare, added = None, model, added_constraints(model, constraints)
    else:
        given = _as_region(model, constraints)
        bare, added = given.model, given.constraints
    if obstacle := _obstacle(bare, added):
        return Verification(reasons=(obstacle,))
    if given and any(part.common_floor for part in given.values()):
        return Verification(reasons=(NON_ADAPTIVE,))
    region = given or exponent_region(bare, constraints=added, lists=False)
    if (declared, axes, hold) != (None, None, None) or not any(map(_has_lists, region.values())):
        region = region.view(declared, axes, hold, tolerance=tolerance)
    if reasons := _false_claim(claims.check_form, region):
        return Verification(reasons=reasons)

    walk_limits = max(max_vertices, MAX_VERTICES), max(vertex_seconds, SECONDS)
    # The facets of a given region are claims, which must not pass unproved.
    writer = CertificateWriter(region, *walk_limits, may_omit_facets=given is None)
    certificate = _written(writer, region)
    proof, reasons = _checked(certificate, allowed)
    if proof:
        reasons = _false_claim(_check_beyond, region, proof, given is not None)
    result = Verification(reasons=reasons, proof=proof, caveats=_caveats(region))
    try:
        enumeration = _enumerated(region, proof, writer.exact, max_vertices, vertex_seconds)
    except (TooLargeError, SolverError) as error:
        return replace(result, skipped=str(error))
    if not enumeration.difference <= allowed:
        reasons += (
            f"The hull of V_c's images and the traced region differ by a relative "
            f"{enumeration.difference:.3g}, where {allowed:.3g} is allowed.",
        )
    return replace(result, reasons=reasons, enumeration=enumeration)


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
        proof, reasons = _checked(certificate, allowed)
    except InputError as error:
        again = spelt(
            python="rl.verify(model).proof.save(FILE)",
            flag="regionlab verify MODEL --certificate FILE",
        )
        raise InputError(
            f"{place}not a certificate that this version reads: {error} Write it again with "
            f"`{again}`, or upgrade regionlab."
        ) from None
    return Verification(
        reasons=reasons,
        proof=proof,
        skipped="a certificate does not need it.",
        caveats=(ESTIMATED,) if certificate["model"].get("estimate") else (),
    )


def is_certificate(document: Any) -> TypeGuard[dict[str, Any]]:
    """Whether parsed JSON says that it is a certificate, of whatever version."""
    kind = check.FORMAT.rpartition("/")[0]
    return isinstance(document, dict) and str(document.get("format")).startswith(kind)


def _as_region(subject: Region | SubRegion, constraints: Constraints) -> Region:
    if constraints is not None:
        raise InputError("constraints: a region brings its own. Give them with a model instead.")
    if isinstance(subject, Region):
        return subject
    if subject.problem is None:
        raise InputError("this sub-region does not know its model. Give its whole Region.")
    return Region(subject.problem.model, (subject,), unit=subject.unit)


def _has_lists(part: SubRegion) -> bool:
    return part.lists_vertices or part.orbits is not None


def _written(writer: CertificateWriter, region: Region) -> dict[str, Any]:
    part = next((part for part in region.values() if not _has_lists(part)), None)
    try:
        if part is not None:
            raise TooLargeError(f"{part.declared!r}: {part.why_unlisted}")
        return writer.certificate()
    except TooLargeError as error:
        part = part or max(region.values(), key=lambda part: len(part.axes))
        raise TooLargeError(
            f"{error} {views_that_work(part.declared, part.axes)} A wider gap, such as "
            f"{option('tolerance', 0.01)}, may also do."
        ) from None


def _checked(certificate: Any, allowed: float) -> tuple[Proof | None, tuple[str, ...]]:
    try:
        return Proof(certificate, check.check(certificate, allowed, report_progress)), ()
    except FalseProof as flaw:
        return None, (f"The certificate fails: {flaw}.",)


def _false_claim(check_claims: Callable[..., None], *arguments: Any) -> tuple[str, ...]:
    try:
        check_claims(*arguments)
    except claims.FalseClaimError as error:
        return (f"The region makes a false claim: {error.reason}.",)
    return ()


def _check_beyond(region: Region, proof: Proof, is_given: bool) -> None:
    """What a certificate does not hold. A region that `is_given` may have been edited, so its other
    policies and its counts are checked too."""
    for part, entry in zip(region.subregions, proof.certificate["regions"], strict=True):
        report_progress(f"Checking the lists: {part.title}")
        with claims.claims_about(part.declared):
            claims.check_by_certificate(part, proof.proved[part.declared])
            if is_given and "copy_of" not in entry:
                claims.check_nothing_needless(part)
            is_left_out = entry.keys() & {"copy_of", "symmetry"} or suits_orders(region.model, part)
            if is_given and is_left_out:
                claims.check_policies(part, region.model, {})


def _enumerated(
    region: Region, proof: Proof | None, exact: ExactModel, max_vertices: int, seconds: float
) -> Enumeration:
    if region.constraints or any(part.held for part in region.values()):
        raise TooLargeError("it is not used for slices, or under added constraints.")
    if not all(part.lists_vertices for part in region.values()):
        raise TooLargeError("the region's own vertices are too many to compare with it.")
    listed = constraint_vertices(region.model, (), Allowance(max_vertices, seconds))
    entries = proof.certificate["regions"] if proof else []
    copies = {entry["declared"]: entry["copy_of"] for entry in entries if "copy_of" in entry}
    found = {m: compare(exact, listed, part) for m, part in region.items() if m not in copies}
    for declared, copy in copies.items():
        report_progress(f"Relabelling V_c for {declared}")
        found[declared] = relabelled(found[copy["declared"]], listed, copy["sources"])
    return Enumeration(listed, {declared: found[declared] for declared in region})


def _allowed_gap(tolerance: float | None) -> float:
    check_tolerance(tolerance)
    return (tolerance or 0.0) + ACCURACY


def _obstacle(model: Model, added: AddedConstraints | None) -> str:
    """Why no certificate can hold this problem. Empty if one can."""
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


def _caveats(region: Region) -> tuple[str, ...]:
    model, assumptions = region.model, region.assumptions
    groups = (group for group in model.groups if not is_storable(group.law))
    own = [name for group in groups for name in model.source_names(group.members)]
    failing = [
        name
        for name, holds in (("1", assumptions.bounded_ratios), ("2", assumptions.separable))
        if holds is False
    ]
    caveats = []
    if own:
        caveats.append(
            f"The checker has no formula for your own law of {short_list(own)}. It takes the "
            "divergences that the law reports as given."
        )
    if model.estimate:
        caveats.append(ESTIMATED)
    if failing:
        caveats.append(
            f"The model breaks Assumption {' and '.join(failing)}. What is proved is Theorem 1's "
            "formula; the paper does not show that tests attain it here."
        )
    return tuple(caveats)
