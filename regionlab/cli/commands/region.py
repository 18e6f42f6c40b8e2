from regionlab.cli import options, regions
from regionlab.cli.console import note, progress, show, show_json
from regionlab.figures.saving import check_figure_path, save_figure


def command(
    model: regions.ModelOrRegion,
    declared: regions.Declared = None,
    axes: regions.Axes = None,
    held: regions.Slice = None,
    as_json: options.Json = False,
    output: options.FigurePath = None,
    full: options.Full = False,
    by_truth: regions.ByTruth = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = None,
    oracle: regions.OracleName = "auto",
) -> None:
    """Compute the error exponent region.

    For each declared hypothesis: its Pareto vertices with their policies, its facets and its
    max-min exponent. Ctrl-C prints what has been found so far, with its gap.
    """
    from regionlab.formats.region_json import to_json
    from regionlab.region.by_truth import truth_region
    from regionlab.region.report import region_report

    if output is not None:
        check_figure_path(output)
    region = regions.obtain_view(
        model,
        declared,
        axes,
        held,
        tolerance=tolerance,
        time_limit=time_limit,
        bits=bits,
        oracle=oracle,
        keep_interrupted=True,
    )
    with progress("Stacking the facets") as report:
        polytope = truth_region(region, progress=report) if by_truth else None
    subject = polytope or region
    if as_json:
        show_json(to_json(subject))
    else:
        show(*region_report(region, [polytope] if polytope else region.subregions, full=full))
    if output is not None:
        save_figure(subject.plot(), output)
        note(f"Wrote {output}")
