"""What `simulate` and `design` share."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli.console import note, show_json
from regionlab.support.errors import InputError, located

SHARE = re.compile(r"\s*(.+?)\s*=([^=,]*)(?:,|$)")

Errors = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[PAIR=]P",
        help="The most that the chance of any wrong decision may be, under each truth. Or of one "
        'error, as "ok|leak=1e-9", or of each, as "*|*=1e-3". Repeatable.',
    ),
]
RULE_HELP = (
    "What to sample: weighted-pairs (the default), leader, chernoff, ejs, mutual-information, "
    'bhattacharyya or open-loop; or one policy, as "a=0.5,b=0.5".'
)
Deadline = Annotated[
    float | None,
    typer.Option(metavar="SLOTS", help="End a run undecided rather than take more slots."),
]
Caps = Annotated[
    list[str] | None,
    typer.Option(
        metavar="BUDGET=AMOUNT",
        help="End a run undecided rather than spend more of this budget. Repeatable.",
    ),
]
Under = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="Draw the readings from this other model's laws."),
]
TrustLaws = Annotated[
    bool, typer.Option("--trust-laws", help="Take a fitted model's laws for known.")
]
Trials = Annotated[
    float | None,
    typer.Option(metavar="N", help="Runs under each truth. The default takes seconds."),
]


def parse_horizons(texts: list[str]) -> list[float]:
    from regionlab.model.values import checked_horizon

    for text in texts:
        if re.search(r",0\d\d|^\s*\d,\d{3}\b", text):  # As in 10,000 or 2,500.
            raise InputError(
                f"--horizon: commas separate horizons. Write {text!r} without them, "
                "or repeat --horizon for each."
            )
    return [checked_horizon(entry) for text in texts for entry in text.strip(", ").split(",")]


def parse_errors(model: "rl.Model", texts: list[str]) -> list[dict[Any, float]]:
    """One goal for each level, as `design` takes it. Only one kind of error may have several."""
    from regionlab.model import values
    from regionlab.sequential.goals import ANY_ERROR

    levels: dict[str, dict[float, None]] = {}
    with located("--error"):
        for text in texts:
            pair, equals, typed = text.rpartition("=")
            if "|" in text and not equals:
                raise InputError(f'{text!r} has no value. Write it as "{text}=1e-3".')
            if re.search(r"(^|,)\s*0,\d", typed):
                raise InputError(f"{text!r}: commas separate errors. Write decimals with a point.")
            numbers = (
                values.number("value", each.strip()) for each in typed.strip(", ").split(",")
            )
            levels.setdefault(pair.strip() or ANY_ERROR, {}).update(dict.fromkeys(numbers))
        varying = [key for key in levels if len(levels[key]) > 1]
        if len(varying) > 1:
            raise InputError(
                f"{' and '.join(map(repr, varying))} each have several values. Keep one."
            )
    fixed = {key: next(iter(numbers)) for key, numbers in levels.items()}
    return [fixed | {key: number} for key in varying for number in levels[key]] or [fixed]


def parse_prior(text: str | None) -> str | dict[str, float] | None:
    return _parse_shares("--prior", text) if text and "=" in text else text


def parse_caps(texts: list[str]) -> dict[str, float]:
    for text in texts:
        if "=" not in text:
            raise InputError(f'--cap: {text!r} needs a budget and an amount, as in "fees=20".')
    return _parse_shares("--cap", ",".join(texts)) if texts else {}


def parse_rules(texts: list[str]) -> list[Any]:
    """Names, which commas may separate, and policies."""
    rules: list[Any] = []
    for text in texts:
        if "=" in text or text.lstrip().startswith("{"):
            rules.append(_parse_shares("--rule", text))
        else:
            rules += [name.strip() for name in text.split(",") if name.strip()]
    return rules


def _parse_shares(flag: str, text: str) -> dict[str, float]:
    """From "a=0.5,b=0.5", or the same in JSON. A name may hold commas."""
    from regionlab.model import values

    with located(flag):
        if text.lstrip().startswith("{"):
            try:
                entries = json.loads(text, object_pairs_hook=list)
            except ValueError as error:
                raise InputError(f'not valid JSON ({error}). Or write "a=0.5,b=0.5".') from None
        else:
            entries = SHARE.findall(text)
            if SHARE.sub("", text):
                raise InputError(f'{text!r} is not a list such as "a=0.5,b=0.5". Write it so.')
        values.names("names", [name for name, _ in entries])
        return {name: values.number(name, share) for name, share in entries}


@contextmanager
def refusing_the_unreachable(as_json: bool) -> Iterator[None]:
    """Asking for what no test can do is no bad input: the answer is no."""
    try:
        yield
    except rl.UnreachableError as error:
        note(f"refused: {error}")
        if as_json:
            show_json({"achieved": False, "refused": str(error)} | vars(error))
        raise typer.Exit(1) from None
