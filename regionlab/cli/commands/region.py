import regionlab as rl
from regionlab.cli import options, regions
from regionlab.cli.console import draw, note, show, show_json, working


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
    from regionlab.region.document import to_json
    from regionlab.region.report import region_report

    regions.check_by_truth(by_truth, declared, axes, held, state)
    whole = regions.opened(model, bits, oracle, state)
    view = regions.view(whole.model.hypotheses, declared, axes, held)
    try:
        region = regions.traced(model, whole, **view, tolerance=tolerance, time_limit=time_limit)
    except rl.Interrupted as stop:
        region = stop.region
        note(f"Interrupted. This is the region found so far, with a gap of {region.gap:.3g}.")
    with working("Stacking the facets"):
        polytope = rl.truth_region(region) if by_truth else None
    subject = polytope or region
    if as_json:
        with working("Spelling out the policies"):
            document = to_json(subject, rl.vertex_formulas if formulas else None)
        show_json(document)
    elif formulas:
        from regionlab.analysis.formulas.result import formulas_report

        with working("Confirming the formulas"):
            found = [*map(rl.vertex_formulas, [polytope] if polytope else region.subregions)]
        show(*formulas_report(found, full=full), *region.premises.lines(full=full))
    else:
        show(*region_report(region, polytope, full=full))
    draw(subject, output)
