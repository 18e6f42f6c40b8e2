from pathlib import Path
from typing import Annotated, Any

import typer

from regionlab.cli import options, regions
from regionlab.cli.console import note, show, show_json, working
from regionlab.figures.saving import check_figure_path, save_figure
from regionlab.support.errors import InputError


def command(
    first: regions.ModelOrRegion,
    second: Annotated[
        str | None, typer.Argument(metavar="[SECOND]", help="Another, to compare the regions.")
    ] = None,
    declared: regions.Declared = None,
    axes: regions.Axes = None,
    held: regions.Slice = None,
    by_truth: regions.ByTruth = False,
    figure: Annotated[
        Path | None,
        typer.Option("--figure", "--output", "-o", help="Also draw the two: .png, .pdf or .svg."),
    ] = None,
    labels: regions.Labels = None,
    notation: regions.NotationName = "words",
    bare: regions.Bare = False,
    as_json: options.Json = False,
    bits: options.Bits = False,
    full: options.Full = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = None,
) -> None:
    """Say whether one region lies inside another, or what adaptivity buys.

    Given two, for each declared hypothesis: the least factor by which each must grow to hold the
    other, and a point that needs it.

    Given one model: the max-min exponent of the adaptive test, of a sequential test with one policy
    for all hypotheses, and of the best test of fixed length. `plot --non-adaptive` draws it.
    """
    unit = "bits" if bits else "nats"
    effort: dict[str, Any] = {"tolerance": tolerance, "time_limit": time_limit}
    if second is None:
        if any([declared, axes, held, by_truth, figure, labels, bare, *effort.values()]):
            raise InputError(
                "one model takes only --json, --bits and --full. Give a second to compare two "
                "regions, or draw what adaptivity buys with `regionlab plot MODEL --non-adaptive`."
            )
        _show_adaptivity(first, unit, as_json, full)
        return
    from regionlab.comparing import compare_regions
    from regionlab.figures.captions import check_notation, file_labels
    from regionlab.region.compute import truth_region

    check_notation(notation)
    if figure is not None:
        check_figure_path(figure)
    if by_truth and (declared or axes or held):
        raise InputError("--by-truth needs every sub-region. Drop --declared, --axes and --slice.")
    one, other = (
        regions.obtain_region(source, lists=by_truth, bits=bits, **effort)
        for source in (first, second)
    )
    with working("Comparing"):
        comparison = compare_regions(
            truth_region(one) if by_truth else one,
            other,
            declared=regions.names(declared, one.model.hypotheses),
            axes=regions.names(axes, one.model.hypotheses),
            hold=regions.hold(held),
            labels=labels or file_labels([first, second]),
            **effort,
        )
    if as_json:
        show_json(comparison.to_json())
    else:
        show(*comparison.report(full=full))
    if figure is not None:
        with working("Drawing"):
            drawn = comparison.plot(notation=notation, bare=bare)  # type: ignore[arg-type]
            save_figure(drawn, figure)
        note(f"Wrote {figure}" + f". For its caption: {drawn.get_label()}" * bare)


def _show_adaptivity(source: str, unit: str, as_json: bool, full: bool) -> None:
    from regionlab.analysis.adaptivity.comparison import compare_adaptivity, comparison_report
    from regionlab.model.file import load

    model = load(source)
    with working("Comparing"):
        comparison = compare_adaptivity(model, unit=unit)
    if as_json:
        show_json(comparison.to_json())
    else:
        show(*comparison_report(comparison, full=full))
