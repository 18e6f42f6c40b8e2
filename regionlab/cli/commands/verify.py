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
    Where V_c, the vertices of the constraint set, is small enough, the hull of its images is
    compared with the region too. Exits with 1 if the claim is not verified.
    """
    given = {"tolerance": tolerance, "max_vertices": max_vertices, "vertex_seconds": vertex_seconds}
    limits = {name: value for name, value in given.items() if value is not None}
    view = declared, axes, held
    if random is not None:
        if source or certificate or limits or any(view):
            raise InputError("--random makes its own models. Give only --seed and -o with it.")
        verified = _random(random, seed, output, as_json)
    elif source:
        _check_outputs(source, certificate, output)
        with working("Verifying"):
            result = _verification(source, view, limits)
        _deliver(result, certificate, output, full, as_json)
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


def _check_outputs(source: str, certificate: Path | None, output: Path | None) -> None:
    from regionlab.formats.constraint_vertices import SUFFIXES
    from regionlab.support.paths import check_output_path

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


def _verification(source: str, view: View, limits: Any) -> "Verification":
    from regionlab.formats.stored_region import region_from_json
    from regionlab.model.file import load
    from regionlab.model.model import Model
    from regionlab.proof.claims import FalseClaimError
    from regionlab.proof.result import Verification
    from regionlab.proof.verification import is_certificate, verify, verify_certificate
    from regionlab.region.document import is_region

    document = read_json(source) if Path(source).suffix.lower() == ".json" else None
    if is_certificate(document):
        if any(view):
            raise InputError(f"{source}: a certificate is checked whole. Give only the file.")
        with located(source):
            return verify_certificate(document, tolerance=limits.get("tolerance"))
    subject: Any
    if is_region(document):
        with located(source):
            try:
                subject = region_from_json(document)
            except FalseClaimError as error:
                return Verification(reasons=(f"The region makes a false claim: {error.reason}.",))
        del document  # It can take as much memory as the certificate will.
    else:
        subject = load(source)
    hypotheses = (subject if isinstance(subject, Model) else subject.model).hypotheses
    declared, axes, held = view
    return verify(
        subject,
        declared=regions.names(declared, hypotheses),
        axes=regions.names(axes, hypotheses),
        hold=regions.hold(held),
        **limits,
    )
