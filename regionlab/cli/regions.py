"""The one way for a command to get a region: trace a model's, or read an exported one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import regionlab as rl
from regionlab.cli.console import note, working
from regionlab.support.errors import InputError, located
from regionlab.support.files import read_json

if TYPE_CHECKING:
    from regionlab.region.views import Hold

Texts = list[str] | None


def _notation(name: str) -> str:
    from regionlab.figures.captions import check_notation

    check_notation(name)
    return name


ModelOrRegion = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A model file, a packaged example's name, or an exported region."
    ),
]
OracleName = Annotated[
    str,
    typer.Option(
        "--oracle", metavar="NAME", help="What solves the sums: auto, fast, linear or cvxpy."
    ),
]
ByTruth = Annotated[
    bool,
    typer.Option("--by-truth", help="One exponent per true hypothesis, over all its errors."),
]
Formulas = Annotated[
    bool,
    typer.Option(
        "--formulas",
        help="Each Pareto vertex as exact fractions of divergences, with its exact policy.",
    ),
]
NotationName = Annotated[
    str,
    typer.Option(
        "--notation",
        metavar="NAME",
        callback=_notation,
        help="Axes in words, or as the paper's e_{m|θ}: paper.",
    ),
]
Bare = Annotated[
    bool, typer.Option("--bare", help="Draw no headings or notes. Print them, for a caption.")
]
Labels = Annotated[
    Texts,
    typer.Option("--label", metavar="TEXT", help="What to call a model. Give one for each."),
]
Declared = Annotated[
    Texts,
    typer.Option("--declared", metavar="A,B,...", help="Only these declared hypotheses."),
]
State = Annotated[
    str | None,
    typer.Option("--state", metavar="NAME", help="Only what can be had when this state is true."),
]
Axes = Annotated[
    Texts,
    typer.Option("--axes", metavar="A,B,...", help="Project on these true hypotheses."),
]
Slice = Annotated[
    Texts,
    typer.Option(
        "--slice",
        metavar="AT",
        help="Slice instead of projecting: hold the other exponents at a number, at max-min, "
        "or by name as TRUTH=VALUE (repeatable).",
    ),
]


def opened(source: str, bits: bool, oracle: str = "auto", state: str | None = None) -> "rl.Region":
    """An exported region with the lists that it holds, or a model's with none."""
    from regionlab.region.document import is_region

    reading: dict[str, Any] = {"unit": "bits" if bits else "nats", "oracle": oracle}
    if Path(source).suffix.lower() == ".json" and is_region(document := read_json(source)):
        from regionlab.formats.stored_region import region_from_json

        with located(source), working("Checking the stored region"):
            stored = region_from_json(document, **reading)
        if state in (None, stored.state):
            return stored
        model, added = stored.model, stored.constraints
    else:
        model, added = rl.load(source), None
    return rl.exponent_region(model, constraints=added, state=state, lists=False, **reading)


def traced(source: str, whole: "rl.Region", **view_and_effort: Any) -> "rl.Region":
    """An exported region's own lists serve, unless their gap is wider than the tolerance."""
    with working("Tracing"):
        region = whole.view(**view_and_effort)
    if region.gap > 0:
        note(f"{source}: the region is an inner bound, with a gap of {region.gap:.3g}.")
    return region


def view(hypotheses: Sequence[str], declared: Texts, axes: Texts, held: Texts) -> dict[str, Any]:
    """What --declared, --axes and --slice ask for, as the library's keywords."""
    return {
        "declared": names(declared, hypotheses),
        "axes": names(axes, hypotheses),
        "hold": _hold(held),
    }


def check_by_truth(by_truth: bool, *view: object) -> None:
    if by_truth and any(view):
        raise InputError(
            "--by-truth needs every sub-region whole. Drop --declared, --axes, --slice and --state."
        )


def names(given: Texts, hypotheses: Sequence[str]) -> list[str] | None:
    """Commas separate names, except within the whole name of a hypothesis."""
    if not given:
        return None
    entries = ([entry] if entry in hypotheses else entry.split(",") for entry in given)
    return [name if name in hypotheses else name.strip() for entry in entries for name in entry]


def _hold(given: Texts) -> "Hold":
    from regionlab.model.values import number

    if not given:
        return None
    with located("--slice"):
        if all("=" in entry for entry in given):
            parts = [entry.rpartition("=") for entry in given]
            held = {name.strip(): number(name, value.strip()) for name, _, value in parts}
            if len(held) == len(given):
                return held
        elif len(given) == 1:
            return "max-min" if given[0].lower() == "max-min" else number("value", given[0])
        raise InputError("give one number, or max-min, or one --slice TRUTH=VALUE for each truth.")
