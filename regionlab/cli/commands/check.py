from typing import Annotated

import typer

from regionlab.cli import options, pairs
from regionlab.cli.console import show, show_json, working


def command(
    model: options.ModelName,
    target: Annotated[
        list[str],
        typer.Option(
            metavar="PAIR=E", help='A wanted exponent, as "leak|ok=0.2". Repeat it; the rest are 0.'
        ),
    ],
    full: options.Full = False,
    as_json: options.Json = False,
    bits: options.Bits = False,
) -> None:
    """Say whether some exponents can be had together.

    If so, prints the policy and the margin. If not, exits with 1 and prints the inequality that
    they break, the factor by which they must shrink, and the rate of each budget that would reach
    them. "leak|ok" is the error "declare leak when ok is true", and a * stands for every
    hypothesis.
    """
    from regionlab.analysis.queries.report import achievability_report
    from regionlab.analysis.queries.solve import check
    from regionlab.model.file import load

    loaded = load(model)
    wanted = pairs.parse_pair_values(loaded, target)
    with working("Checking"):
        answer = check(loaded, wanted, unit="bits" if bits else "nats", every_budget=full)
    if as_json:
        show_json(answer.to_json())
    else:
        show(*achievability_report(answer, full=full))
    if not answer.achievable:
        raise typer.Exit(1)
