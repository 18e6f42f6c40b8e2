from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options, regions
from regionlab.cli.console import answer, draw, working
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
        Path | None, options.figure_flag("--figure", "--output", "-o", help="Also draw the two")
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
    effort: dict[str, Any] = {"tolerance": tolerance, "time_limit": time_limit}
    if second is None:
        if any([declared, axes, held, by_truth, figure, labels, bare, *effort.values()]):
            raise InputError(
                "one model takes only --json, --bits and --full. Give a second to compare two "
                "regions, or draw what adaptivity buys with `regionlab plot MODEL --non-adaptive`."
            )
        with working("Comparing"):
            gains = rl.compare_adaptivity(rl.load(first), unit="bits" if bits else "nats")
        answer(gains, as_json, full)
        return
    from regionlab.figures.captions import file_labels

    regions.check_by_truth(by_truth, declared, axes, held)
    one, other = regions.opened(first, bits), regions.opened(second, bits)
    view = regions.view(one.model.hypotheses, declared, axes, held)
    if by_truth:
        one, other = regions.traced(first, one, **effort), regions.traced(second, other, **effort)
    with working("Comparing"):
        comparison = rl.compare_regions(
            rl.truth_region(one) if by_truth else one,
            other,
            labels=labels or file_labels([first, second]),
            **view,
            **effort,
        )
    answer(comparison, as_json, full)
    draw(comparison, figure, notation=notation, bare=bare)
