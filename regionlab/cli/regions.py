"""The one way for a command to get a region: trace a model's, or read an exported one."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regionlab.cli.console import note, working
from regionlab.support.errors import InputError, located
from regionlab.support.files import read_json

if TYPE_CHECKING:
    from regionlab.region.result import Region
    from regionlab.region.views import Hold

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
        "--notation", metavar="NAME", help="Axes in words, or as the paper's e_{m|θ}: paper."
    ),
]
Bare = Annotated[
    bool, typer.Option("--bare", help="Draw no headings or notes. Print them, for a caption.")
]
Labels = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="TEXT", help="What to call a model. Give one for each."),
]
Declared = Annotated[
    list[str] | None,
    typer.Option("--declared", metavar="A,B,...", help="Only these declared hypotheses."),
]
State = Annotated[
    str | None,
    typer.Option("--state", metavar="NAME", help="Only what can be had when this state is true."),
]
Axes = Annotated[
    list[str] | None,
    typer.Option("--axes", metavar="A,B,...", help="Project on these true hypotheses."),
]
Slice = Annotated[
    list[str] | None,
    typer.Option(
        "--slice",
        metavar="AT",
        help="Slice instead of projecting: hold the other exponents at a number, at max-min, "
        "or by name as TRUTH=VALUE (repeatable).",
    ),
]


def obtain_region(source: str, *, lists: bool = True, **options: Any) -> "Region":
    """The whole region. With `lists` False, a model's is not traced until a view is asked for.

    `options` are those of `obtain_view`.
    """
    if lists:
        return obtain_view(source, None, None, None, **options)
    return _opened(source, **{k: options[k] for k in options.keys() & {"bits", "oracle", "state"}})


def obtain_view(
    source: str,
    declared: list[str] | None,
    axes: list[str] | None,
    held: list[str] | None,
    *,
    tolerance: float | None = None,
    time_limit: float | None = None,
    bits: bool = False,
    oracle: str = "auto",
    state: str | None = None,
    keep_interrupted: bool = False,
) -> "Region":
    """What --declared, --axes and --slice ask for. Nothing else is traced.

    An exported region's own lists serve unless their gap is wider than `tolerance`. Ctrl-C ends
    the command, or with `keep_interrupted` gives what had been found, with its gap.
    """
    from regionlab.region.result import Interrupted

    whole = _opened(source, bits, oracle, state)
    hypotheses = whole.model.hypotheses
    view = names(declared, hypotheses), names(axes, hypotheses), hold(held)
    try:
        with working("Tracing"):
            region = whole.view(*view, tolerance=tolerance, time_limit=time_limit)
    except Interrupted as stop:
        if not keep_interrupted:
            raise
        note(f"Interrupted. This is the region found so far, with a gap of {stop.region.gap:.3g}.")
        return stop.region
    if region.gap > 0:
        note(f"{source}: the region is an inner bound, with a gap of {region.gap:.3g}.")
    return region


def names(given: list[str] | None, hypotheses: Sequence[str]) -> list[str] | None:
    """Commas separate names, except within the whole name of a hypothesis."""
    if not given:
        return None
    entries = ([entry] if entry in hypotheses else entry.split(",") for entry in given)
    return [name if name in hypotheses else name.strip() for entry in entries for name in entry]


def hold(given: list[str] | None) -> "Hold":
    """What the --slice options say."""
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


def _opened(
    source: str, bits: bool = False, oracle: str = "auto", state: str | None = None
) -> "Region":
    """An exported region with the lists that it holds, or a model's with none."""
    from regionlab.model.file import load
    from regionlab.region.compute import exponent_region
    from regionlab.region.document import is_region

    unit = "bits" if bits else "nats"
    if Path(source).suffix.lower() == ".json" and is_region(document := read_json(source)):
        from regionlab.formats.stored_region import region_from_json

        with located(source), working("Checking the stored region"):
            stored = region_from_json(document, unit=unit, oracle=oracle)
        if state in (None, stored.state):
            return stored
        model, added = stored.model, stored.constraints
    else:
        model, added = load(source), None
    return exponent_region(
        model, constraints=added, state=state, lists=False, unit=unit, oracle=oracle
    )
