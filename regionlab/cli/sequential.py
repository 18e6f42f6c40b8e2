"""What `simulate` and `design` share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regionlab.cli.console import note, progress, show, show_json
from regionlab.cli.pairs import parse_pair_values
from regionlab.support.errors import InputError, located

if TYPE_CHECKING:
    from regionlab.model.model import Model

Errors = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[PAIR=]P",
        help='The largest probability of every error, or of one: "ok|leak=1e-9". Repeatable.',
    ),
]
Trials = Annotated[
    float | None,
    typer.Option(metavar="N", help="Runs under each truth. The default takes seconds."),
]


def parse_horizons(texts: list[str]) -> list[float]:
    from regionlab.sequential.runs import checked_horizon

    for text in texts:
        if re.search(r",0\d\d|^\s*\d,\d{3}\b", text):  # As in 10,000 or 2,500.
            raise InputError(
                f"--horizon: commas separate horizons. Write {text!r} without them, "
                "or repeat --horizon for each."
            )
    return [checked_horizon(entry) for text in texts for entry in text.strip(", ").split(",")]


def show_design(
    model: "Model", texts: list[str], running: dict[str, Any], as_json: bool, *, full: bool = False
) -> bool:
    """Whether the errors are achieved."""
    from regionlab.sequential.design import design
    from regionlab.sequential.report import design_report

    errors = _parse_errors(model, texts)
    with progress("Finding the policy") as report:
        result = design(model, errors, progress=report, **running)
    if as_json:
        show_json(result.to_json())
    else:
        show(*design_report(result, full=full))
    return result.simulation.achieved


def _parse_errors(model: "Model", texts: list[str]) -> dict[Any, float]:
    from regionlab.model import values
    from regionlab.sequential.design import OTHER_PAIRS

    with located("--error"):
        errors: dict[Any, float] = {**parse_pair_values(model, [t for t in texts if "|" in t])}
        defaults = {values.number("value", text) for text in texts if "|" not in text}
        if len(defaults) > 1:
            raise InputError("there are two values for all pairs. Keep one.")
    return errors | ({OTHER_PAIRS: defaults.pop()} if defaults else {})


@contextmanager
def refusing_the_unreachable(as_json: bool) -> Iterator[None]:
    """Asking for what no test can do is no bad input: the answer is no."""
    from regionlab.sequential.targets import UnreachableError

    try:
        yield
    except UnreachableError as error:
        note(f"refused: {error}")
        if as_json:
            show_json({"achieved": False, "refused": str(error)})
        raise typer.Exit(1) from None
