from typing import Annotated

import typer

import regionlab as rl
from regionlab.cli import options, pairs, regions
from regionlab.cli.console import show, show_json, working


def command(
    model: options.ModelName,
    objective: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="max-min (the default), weighted (the default with --weight), fair, or ray.",
        ),
    ] = None,
    weight: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PAIR=W",
            help='A weight, or a ray\'s direction, as "leak|ok=2". Repeat it; the rest are 0.',
        ),
    ] = None,
    floor: Annotated[
        list[str] | None,
        typer.Option(metavar="PAIR=E", help='A least exponent, as "leak|ok=0.2". Repeat it.'),
    ] = None,
    declared: regions.Declared = None,
    state: regions.State = None,
    full: options.Full = False,
    as_json: options.Json = False,
    bits: options.Bits = False,
) -> None:
    """Find the best operating point and its policy.

    Shows each budget's use and shadow price, and the rivals that bind. "leak|ok" is the error
    "declare leak when ok is true", and a * stands for every hypothesis. Exits with 1 if the
    floors cannot be met.
    """
    from regionlab.analysis.queries.report import achievability_report, operating_point_report

    loaded = rl.load(model)
    chosen = regions.names(declared, loaded.hypotheses) or ()
    try:
        with working("Optimizing"):
            point = rl.optimize(
                loaded,
                objective or ("weighted" if weight else "max-min"),
                weights=pairs.parse_pair_values(loaded, weight),
                floors=pairs.parse_pair_values(loaded, floor),
                declared=chosen or None,
                state=state,
                unit="bits" if bits else "nats",
            )
    except rl.NotAchievableError as refusal:
        if as_json:
            show_json(refusal.answer.to_json())
        else:
            show(*achievability_report(refusal.answer, subject="floors", full=full))
        raise typer.Exit(1) from None
    if as_json:
        show_json(point.to_json())
    else:
        show(*operating_point_report(point, declared=chosen, full=full))
