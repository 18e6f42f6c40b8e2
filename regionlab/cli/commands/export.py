from pathlib import Path
from typing import Annotated, Any

import typer

from regionlab.cli import options, regions
from regionlab.cli.console import note, working
from regionlab.support.errors import InputError
from regionlab.support.paths import check_output_path


def command(
    model: regions.ModelOrRegion,
    outputs: Annotated[
        list[Path],
        typer.Option(
            "--output", "-o", help="A .csv, .json, .npz, .tex, .ine, .ext or .vlp. Repeatable."
        ),
    ],
    declared: regions.Declared = None,
    axes: regions.Axes = None,
    held: regions.Slice = None,
    state: regions.State = None,
    pareto_only: Annotated[
        bool, typer.Option("--pareto-only", help="No dominated vertices in .csv, .npz or .ext.")
    ] = False,
    policies: Annotated[
        bool, typer.Option("--policies", help="Add each Pareto vertex's policy to .csv.")
    ] = False,
    formulas: regions.Formulas = False,
    notation: regions.NotationName = "words",
    by_truth: regions.ByTruth = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = None,
    oracle: regions.OracleName = "auto",
) -> None:
    """Write the region, or a projection or slice of it, for other programs.

    .ine and .ext (cddlib, lrs) and .vlp (Bensolve) hold one polytope each, so -o out.ine writes
    out-<hypothesis>.ine for each hypothesis. An exported .json can be given as MODEL later.
    """
    from regionlab.figures.captions import check_notation
    from regionlab.formats.export import export, export_formats, formats_of, why_pareto_only
    from regionlab.region.compute import truth_region
    from regionlab.region.result import Region

    for path in outputs:
        check_output_path(path, list(export_formats()), source=model)
    check_notation(notation)
    kinds = formats_of(outputs, policies=policies, formulas=formulas)
    if by_truth and (declared or axes or held or state):
        raise InputError(
            "--by-truth needs the whole region. Drop --declared, --axes, --slice and --state."
        )
    tracing: dict[str, Any] = {"tolerance": tolerance, "time_limit": time_limit, "oracle": oracle}
    region = regions.obtain_view(model, declared, axes, held, bits=bits, state=state, **tracing)
    writing: dict[str, Any] = {"policies": policies, "formulas": formulas, "notation": notation}
    with working("Writing"):
        subject = truth_region(region) if by_truth else region
        written = export(subject, *outputs, pareto_only=pareto_only, **writing)
    for path in written:
        note(f"Wrote {path}")
    for line in region.premises.lines():
        note(line)
    parts = subject.subregions if isinstance(subject, Region) else [subject]
    has_dominated = not pareto_only and any(kind.has_dominated_vertices for kind in kinds.values())
    if has_dominated and (omission := why_pareto_only(parts)):
        note(omission)
    if by_truth:
        return
    for part in region.subregions:
        if not part.axes:
            note(f"{part.title}: no exponent is bounded, so it has no polytope to write.")
    if unlisted := [part for part in region.subregions if part.why_unlisted]:
        note(
            f"{len(unlisted)} of {len(region)} sub-regions lack a list. For {unlisted[0].name!r}: "
            f"{unlisted[0].why_unlisted}"
        )
