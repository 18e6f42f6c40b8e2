from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options, regions
from regionlab.cli.console import note, show, show_json, working
from regionlab.support.errors import InputError, located
from regionlab.support.files import read_json

if TYPE_CHECKING:
    from regionlab.proof.result import Verification


def command(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODEL | FILE]",
            help="A model file, a packaged example's name, an exported region or a certificate.",
        ),
    ] = None,
    declared: regions.Declared = None,
    axes: regions.Axes = None,
    held: regions.Slice = None,
    state: regions.State = None,
    by_truth: regions.ByTruth = False,
    figure: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Draw the images of V_c and their hull: .png, .pdf or .svg."
        ),
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the certificate here, as .json.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Save V_c here, as .csv or .json. With --random: the folder for failing models.",
        ),
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="REL", help="Accept this relative gap, beyond 1e-9.")
    ] = None,
    max_vertices: Annotated[
        int | None, typer.Option(min=0, help="Skip V_c past this size. The default is 50000.")
    ] = None,
    vertex_seconds: Annotated[
        float | None, typer.Option(min=0, help="Skip V_c past this time. The default is 30.")
    ] = None,
    random: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Verify N seeded random models instead.")
    ] = None,
    seed: options.Seed = 0,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Prove that the region is the listed polytope, or re-check a certificate.

    A certificate, checked in exact and interval arithmetic, proves the region to a relative 1e-9.
    With --declared, --axes, --slice or --state it proves that view alone.
    cddlib lists V_c, the vertices of the constraint set, whose images' hull must be the region
    (Proposition 1), and CVXPY solves Theorem 1's program along the facets. Exits with 1 if the
    claim is not verified.
    """
    from regionlab.proof.report import verification_report

    given = {"tolerance": tolerance, "max_vertices": max_vertices, "vertex_seconds": vertex_seconds}
    limits = {name: value for name, value in given.items() if value is not None}
    view = declared, axes, held, state
    if random is not None:
        if source or certificate or limits or any(view) or by_truth or figure:
            raise InputError("--random makes its own models. Give only --seed and -o with it.")
        raise typer.Exit(0 if _random(random, seed, output, as_json) else 1)
    if not source:
        raise InputError("nothing to verify. Give a model, a certificate, or --random N.")
    if by_truth and any(view):
        raise InputError("--by-truth needs every sub-region whole. Give no view or state with it.")
    _check_outputs(source, certificate, output, figure)
    with working("Verifying"):
        result = _verification(source, view, by_truth, limits)
    if certificate and result.proof:
        result.proof.save(certificate)
        note(f"Wrote {certificate}")
    elif certificate:
        note(f"{certificate}: not written, because there is no proof.")
    if as_json:
        show_json(result.to_json())
    else:
        show(*verification_report(result, full=full))
    if output and (result.verified or result.enumeration):
        rl.export_constraint_vertices(result, output)
        note(f"Wrote {output}")
    if figure and (result.verified or result.enumeration):
        with located(f"{figure}: not written"), working("Drawing"):
            drawn = result.plot()
        rl.save_figure(drawn, figure)
        note(f"Wrote {figure}")
    if not result.verified:
        raise typer.Exit(1)


def _random(count: int, seed: int, folder: Path | None, as_json: bool) -> bool:
    from regionlab.proof.report import random_report

    with working("Verifying"):
        result = rl.verify_random(count, seed=seed, folder=folder or Path())
    if as_json:
        show_json(result.to_json())
    else:
        show(*random_report(result))
    return result.verified


def _check_outputs(
    source: str, certificate: Path | None, output: Path | None, figure: Path | None
) -> None:
    from regionlab.figures.saving import check_figure_path
    from regionlab.formats.constraint_vertices import SUFFIXES
    from regionlab.support.paths import check_output_path

    if figure:
        check_figure_path(figure)
    if certificate:
        check_output_path(certificate, [".json"], source=source)
    if output:
        check_output_path(output, SUFFIXES, source=source)
    if certificate and output and certificate.resolve() == output.resolve():
        raise InputError(f"{output}: --certificate and -o name one file. Use two names.")


def _verification(source: str, view: Any, by_truth: bool, limits: Any) -> "Verification":
    from regionlab.formats.stored_region import subject_from_json
    from regionlab.proof.claims import FalseClaimError
    from regionlab.proof.reach import Request
    from regionlab.proof.verification import false_claim, is_certificate
    from regionlab.region.document import is_region

    document = read_json(source) if Path(source).suffix.lower() == ".json" else None
    if is_certificate(document):
        if any(view) or by_truth:
            raise InputError(f"{source}: a certificate is checked whole. Give only the file.")
        with located(source):
            return rl.verify_certificate(document, tolerance=limits.get("tolerance"))
    subject: Any
    if is_region(document):
        with located(source):
            try:
                subject = subject_from_json(document)
            except FalseClaimError as error:
                return false_claim(error)
        del document  # It can take as much memory as the certificate will.
        subject = subject.region if isinstance(subject, rl.TruthRegion) and any(view) else subject
    else:
        subject = rl.load(source)
        if by_truth and subject.is_polyhedral:
            subject = rl.exponent_region(subject, lists=False)
    if by_truth and isinstance(subject, rl.Region):
        subject = rl.truth_region(Request(subject, tolerance=limits.get("tolerance")).region())
    declared, axes, held, state = view
    known = getattr(subject, "model", subject).hypotheses if any(view) else ()
    declared, axes = regions.names(declared, known), regions.names(axes, known)
    hold = regions.hold(held)
    return rl.verify(subject, declared=declared, axes=axes, hold=hold, state=state, **limits)
