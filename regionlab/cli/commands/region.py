from regionlab.cli import options, regions
from regionlab.cli.console import note, show, show_json, working
from regionlab.figures.saving import check_figure_path, save_figure
from regionlab.support.errors import InputError


def command(
    model: regions.ModelOrRegion,
    declared: regions.Declared = None,
    axes: regions.Axes = None,
    held: regions.Slice = None,
    state: regions.State = None,
    as_json: options.Json = False,
    output: options.FigurePath = None,
    full: options.Full = False,
    by_truth: regions.ByTruth = False,
    formulas: regions.Formulas = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = None,
    oracle: regions.OracleName = "auto",
) -> None:
    """Compute the error exponent region.

    For each declared hypothesis: its Pareto vertices with their policies, its facets and its
    max-min exponent. With --axes or --slice only that view is traced, which works for any number
    of hypotheses. Ctrl-C prints what has been found so far, with its gap.
    """
    from regionlab.region.compute import truth_region
    from regionlab.region.document import to_json
    from regionlab.region.report import region_report

    if output is not None:
        check_figure_path(output)
    if by_truth and (declared or axes or held or state):
        raise InputError(
            "--by-truth needs every sub-region. Drop --declared, --axes, --slice and --state."
        )
    region = regions.obtain_view(
        model,
        declared,
        axes,
        held,
        tolerance=tolerance,
        time_limit=time_limit,
        bits=bits,
        oracle=oracle,
        state=state,
        keep_interrupted=True,
    )
    with working("Stacking the facets"):
        polytope = truth_region(region) if by_truth else None
    subject = polytope or region
    if formulas:
        from regionlab.analysis.formulas.formulas import vertex_formulas
        from regionlab.analysis.formulas.result import formulas_report
    if as_json:
        with working("Spelling out the policies"):
            document = to_json(subject, vertex_formulas if formulas else None)
        show_json(document)
    elif formulas:
        with working("Confirming the formulas"):
            found = [
                vertex_formulas(part) for part in ([polytope] if polytope else region.subregions)
            ]
        show(*formulas_report(found, full=full), *region.premises.lines(full=full))
    else:
        show(*region_report(region, polytope, full=full))
    if output is not None:
        save_figure(subject.plot(), output)
        note(f"Wrote {output}")
