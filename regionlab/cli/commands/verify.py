from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regionlab.cli import options, regions
from regionlab.cli.console import note, show, show_json, working
from regionlab.support.errors import InputError, located
from regionlab.support.files import read_json

if TYPE_CHECKING:
    from regionlab.proof.result import Verification

# What --declared, --axes and --slice were given.
View = tuple[list[str] | None, list[str] | None, list[str] | None]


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
    With --declared, --axes or --slice it proves that view alone, for any number of hypotheses.
    cddlib lists V_c, the vertices of the constraint set, whose images' hull must be the region
    (Proposition 1), and CVXPY solves Theorem 1's program along the facets. Exits with 1 if the
    claim is not verified.
    """
    given = {"tolerance": tolerance, "max_vertices": max_vertices, "vertex_seconds": vertex_seconds}
    limits = {name: value for name, value in given.items() if value is not None}
    view = declared, axes, held
    if random is not None:
        if source or certificate or limits or any(view) or by_truth or figure:
            raise InputError("--random makes its own models. Give only --seed and -o with it.")
        verified = _random(random, seed, output, as_json)
    elif source:
        if by_truth and any(view):
            raise InputError(
                "--by-truth needs every sub-region. Drop --declared, --axes and --slice."
            )
        _check_outputs(source, certificate, output, figure)
        with working("Verifying"):
            result = _verification(source, view, by_truth, limits)
        _deliver(result, certificate, output, full, as_json)
        if figure and (result.verified or result.enumeration):
            _draw(result, figure)
        verified = result.verified
    else:
        raise InputError("nothing to verify. Give a model, a certificate, or --random N.")
    if not verified:
        raise typer.Exit(1)


def _random(count: int, seed: int, folder: Path | None, as_json: bool) -> bool:
    from regionlab.proof.random_models import verify_random
    from regionlab.proof.report import random_report

    with working("Verifying"):
        result = verify_random(count, seed=seed, folder=folder or Path())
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


def _deliver(
    result: "Verification", certificate: Path | None, output: Path | None, full: bool, as_json: bool
) -> None:
    from regionlab.formats.constraint_vertices import export_constraint_vertices
    from regionlab.proof.report import verification_report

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
        export_constraint_vertices(result, output)
        note(f"Wrote {output}")


def _draw(result: "Verification", path: Path) -> None:
    from regionlab.figures.saving import save_figure

    with located(f"{path}: not written"), working("Drawing"):
        figure = result.plot()
    save_figure(figure, path)
    note(f"Wrote {path}")


def _verification(source: str, view: View, by_truth: bool, limits: Any) -> "Verification":
    from regionlab.formats.stored_region import subject_from_json
    from regionlab.model.file import load
    from regionlab.model.model import Model
    from regionlab.proof.claims import FalseClaimError
    from regionlab.proof.reach import Request
    from regionlab.proof.verification import false_claim, is_certificate, verify, verify_certificate
    from regionlab.region.compute import exponent_region, truth_region
    from regionlab.region.document import is_region
    from regionlab.region.result import Region, TruthRegion

    document = read_json(source) if Path(source).suffix.lower() == ".json" else None
    if is_certificate(document):
        if any(view) or by_truth:
            raise InputError(f"{source}: a certificate is checked whole. Give only the file.")
        with located(source):
            return verify_certificate(document, tolerance=limits.get("tolerance"))
    subject: Any
    if is_region(document):
        with located(source):
            try:
                subject = subject_from_json(document)
            except FalseClaimError as error:
                return false_claim(error)
        del document  # It can take as much memory as the certificate will.
    else:
        subject = load(source)
    if by_truth and isinstance(subject, Model) and subject.is_polyhedral:
        subject = exponent_region(subject, lists=False)
    if by_truth and isinstance(subject, Region):
        subject = truth_region(Request(subject, None, None, None, limits.get("tolerance")).region())
    if isinstance(subject, TruthRegion) and not any(view):
        return verify(subject, **limits)
    subject = subject.region if isinstance(subject, TruthRegion) else subject
    hypotheses = (subject if isinstance(subject, Model) else subject.model).hypotheses
    declared, axes, held = view
    return verify(
        subject,
        declared=regions.names(declared, hypotheses),
        axes=regions.names(axes, hypotheses),
        hold=regions.hold(held),
        **limits,
    )
