from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options, regions
from regionlab.cli.console import answer, draw, note, working
from regionlab.support.errors import InputError, located
from regionlab.support.files import check_output_path, read_json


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
        Path | None, options.figure_flag(help="Draw the images of V_c and their hull")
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
    given = {"tolerance": tolerance, "max_vertices": max_vertices, "vertex_seconds": vertex_seconds}
    limits = {name: value for name, value in given.items() if value is not None}
    view = declared, axes, held, state
    if random is not None:
        if source or certificate or limits or any(view) or by_truth or figure:
            raise InputError("--random makes its own models. Give only --seed and -o with it.")
        with working("Verifying"):
            drawn = rl.verify_random(random, seed=seed, folder=output or Path())
        answer(drawn, as_json, full)
        raise typer.Exit(0 if drawn.verified else 1)
    if not source:
        raise InputError("nothing to verify. Give a model, a certificate, or --random N.")
    regions.check_by_truth(by_truth, *view)
    _check_outputs(source, certificate, output)
    with working("Verifying"):
        result = _verification(source, view, by_truth, limits)
    if certificate and result.proof:
        result.proof.save(certificate)
        note(f"Wrote {certificate}")
    elif certificate:
        note(f"{certificate}: not written, because there is no proof.")
    answer(result, as_json, full)
    if result.verified or result.enumeration:
        if output:
            rl.export_constraint_vertices(result, output)
            note(f"Wrote {output}")
        draw(result, figure)
    if not result.verified:
        raise typer.Exit(1)


def _check_outputs(source: str, certificate: Path | None, output: Path | None) -> None:
    from regionlab.formats.constraint_vertices import SUFFIXES

    if certificate:
        check_output_path(certificate, [".json"], source)
    if output:
        check_output_path(output, SUFFIXES, source)
    if certificate and output and certificate.resolve() == output.resolve():
        raise InputError(f"{output}: --certificate and -o name one file. Use two names.")


def _verification(source: str, view: Any, by_truth: bool, limits: Any) -> "rl.Verification":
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
    return rl.verify(subject, **regions.view(known, declared, axes, held), state=state, **limits)
