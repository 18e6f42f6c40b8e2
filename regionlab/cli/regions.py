"""The one way for a command to get a region: trace a model's, or read an exported one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regionlab.cli.console import note, progress
from regionlab.support.errors import located
from regionlab.support.files import read_json

if TYPE_CHECKING:
    from regionlab.region.result import Region

ModelOrRegion = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A model file, a packaged example's name, or an exported region."
    ),
]
OracleName = Annotated[
    str, typer.Option("--oracle", metavar="NAME", help="What solves the sums: auto, fast or cvxpy.")
]
ByTruth = Annotated[
    bool,
    typer.Option("--by-truth", help="One exponent per true hypothesis, over all its errors."),
]


def obtain_region(
    source: str,
    *,
    tolerance: float | None = None,
    time_limit: float | None = None,
    bits: bool = False,
    oracle: str = "auto",
    keep_interrupted: bool = False,
) -> "Region":
    """An exported region is traced again only if its gap is wider than `tolerance`.

    Ctrl-C ends the command, or with `keep_interrupted` gives what had been found, with its gap.
    """
    from regionlab.model.file import load
    from regionlab.region.compute import Interrupted, exponent_region

    unit = "bits" if bits else "nats"
    stored = _stored_region(source, unit)
    if stored is not None and (tolerance is None or stored.gap <= tolerance):
        return stored
    model = load(source) if stored is None else stored.model
    try:
        with progress("Tracing") as report:
            region = exponent_region(
                model,
                tolerance=tolerance,
                time_limit=time_limit,
                unit=unit,
                oracle=oracle,
                progress=report,
            )
    except Interrupted as stop:
        if not keep_interrupted:
            raise
        note(f"Interrupted. This is the region found so far, with a gap of {stop.region.gap:.3g}.")
        return stop.region
    if region.gap > 0:
        note(f"{source}: the region is an inner bound, with a gap of {region.gap:.3g}.")
    return region


def _stored_region(source: str, unit: str) -> "Region | None":
    from regionlab.formats.region_json import is_region, region_from_json

    if Path(source).suffix.lower() != ".json" or not is_region(document := read_json(source)):
        return None
    with located(source):
        return region_from_json(document, unit=unit)
