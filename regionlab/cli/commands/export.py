from pathlib import Path
from typing import Annotated

import typer

from regionlab.cli import options, regions
from regionlab.cli.console import note, progress
from regionlab.support.paths import check_output_path


def command(
    model: regions.ModelOrRegion,
    outputs: Annotated[
        list[Path],
        typer.Option(
            "--output", "-o", help="A .csv, .json, .npz, .tex, .ine, .ext or .vlp. Repeatable."
        ),
    ],
    pareto_only: Annotated[
        bool, typer.Option("--pareto-only", help="No dominated vertices in .csv, .npz or .ext.")
    ] = False,
    by_truth: regions.ByTruth = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = None,
    oracle: regions.OracleName = "auto",
) -> None:
    """Write the region for other programs.

    .ine and .ext (cddlib, lrs) and .vlp (Bensolve) hold one polytope each, so -o out.ine writes
    out-<hypothesis>.ine for each hypothesis. An exported .json can be given as MODEL later.
    """
    from regionlab.formats.export import EXPORT_SUFFIXES, export
    from regionlab.region.by_truth import truth_region

    for path in outputs:
        check_output_path(path, EXPORT_SUFFIXES, source=model)
    region = regions.obtain_region(
        model, tolerance=tolerance, time_limit=time_limit, bits=bits, oracle=oracle
    )
    with progress("Writing") as report:
        subject = truth_region(region, progress=report) if by_truth else region
        written = export(subject, *outputs, pareto_only=pareto_only, progress=report)
    for path in written:
        note(f"Wrote {path}")
    if not by_truth:
        for part in region.subregions:
            if not part.axes:
                note(f"{part.title}: no exponent is bounded, so it has no polytope to write.")
