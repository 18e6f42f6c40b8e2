from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options, regions
from regionlab.cli.console import note, working
from regionlab.support.files import check_output_path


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
    from regionlab.formats.export import export, export_formats, formats_of, why_pareto_only

    for path in outputs:
        check_output_path(path, list(export_formats()), model)
    kinds = formats_of(outputs, policies=policies, formulas=formulas)
    regions.check_by_truth(by_truth, declared, axes, held, state)
    whole = regions.opened(model, bits, oracle, state)
    view = regions.view(whole.model.hypotheses, declared, axes, held)
    region = regions.traced(model, whole, **view, tolerance=tolerance, time_limit=time_limit)
    writing: dict[str, Any] = {"policies": policies, "formulas": formulas, "notation": notation}
    with working("Writing"):
        subject = rl.truth_region(region) if by_truth else region
        written = export(subject, *outputs, pareto_only=pareto_only, **writing)
    for path in written:
        note(f"Wrote {path}")
    for line in region.premises.lines():
        note(line)
    parts = subject.subregions if isinstance(subject, rl.Region) else [subject]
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
