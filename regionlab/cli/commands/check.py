from typing import Annotated

import typer

import regionlab as rl
from regionlab.cli import options, pairs
from regionlab.cli.console import answer, working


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
    loaded = rl.load(model)
    wanted = pairs.parse_pair_values(loaded, target)
    with working("Checking"):
        result = rl.check(loaded, wanted, unit="bits" if bits else "nats", every_budget=full)
    answer(result, as_json, full)
    if not result.achievable:
        raise typer.Exit(1)
