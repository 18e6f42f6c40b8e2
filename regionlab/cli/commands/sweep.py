import os
from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options
from regionlab.cli.console import answer, note, working
from regionlab.cli.regions import Declared, names
from regionlab.support.errors import InputError
from regionlab.support.files import check_output_path


def command(
    model: options.ModelName,
    vary: Annotated[
        str,
        typer.Option(
            metavar="PATH",
            help="What to vary, by its path in the model file: budgets.energy.rate, "
            "sources.camera.available, sources.switch.p.leak.",
        ),
    ],
    values: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The values, such as 0.5,1,2.")
    ] = None,
    start: Annotated[
        float | None, typer.Option("--from", help="Instead of --values: an even grid's first.")
    ] = None,
    stop: Annotated[float | None, typer.Option("--to", help="The grid's last value.")] = None,
    points: Annotated[
        int | None, typer.Option(min=2, help="How many values the grid has. The default is 11.")
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="Equal ratios between them.")] = False,
    pairs: Annotated[
        list[str] | None,
        typer.Option(
            "--pair", metavar="DECLARED|TRUTH", help="Follow this exponent's largest. Repeatable."
        ),
    ] = None,
    declared: Declared = None,
    regions: Annotated[
        bool, typer.Option("--regions", help="Trace each region; a figure then nests them.")
    ] = False,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="A .csv, .json, .png, .pdf or .svg. Repeatable."),
    ] = None,
    full: options.Full = False,
    as_json: options.Json = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keep the finished points here, also after the end."),
    ] = None,
    cores: options.Cores = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Vary one number of a model, and follow the exponents.

    By default these are each hypothesis's max-min exponent. For a budget's rate, leave out the
    grid to get the exact curve, with every kink. If a sweep is interrupted, run the same command
    again: it resumes.
    """
    from regionlab.cli.scheduler import connect
    from regionlab.formats.sweep_files import SWEEP_SUFFIXES, save_sweep

    for path in outputs or []:
        check_output_path(path, SWEEP_SUFFIXES, model)
    grid, loaded = _grid(values, start, stop, points, log), rl.load(model)
    folder = checkpoint or _cache_folder()
    try:
        with connect(scheduler) as client, working("Sweeping"):
            result = rl.sweep(
                loaded,
                vary,
                grid,
                pairs=pairs or (),
                declared=names(declared, loaded.hypotheses),
                regions=regions,
                tolerance=tolerance,
                unit="bits" if bits else "nats",
                checkpoint=folder,
                client=client,
                cores=cores,
            )
    except KeyboardInterrupt:
        if folder and (grid or regions):
            note("Interrupted. The finished points are kept: run the same command again to resume.")
        raise
    if result.resumed:
        note(f"Resumed: {result.resumed} of {len(result.values)} points were already finished.")
    answer(result, as_json, full)
    for path in outputs or []:
        save_sweep(result, path)
        note(f"Wrote {path}")
    if folder and checkpoint is None:
        result.discard_checkpoint(folder)


def _cache_folder() -> Path | None:
    """None if it cannot be written to. The sweep then runs all the same, but cannot resume."""
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = cache / "regionlab" / "sweeps"
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):  # The latter if there is no home.
        return None
    return folder if os.access(folder, os.W_OK) else None


def _grid(
    values: str | None, start: float | None, stop: float | None, points: int | None, log: bool
) -> Any:
    from regionlab.analysis.sweeps.sweep import even_grid

    if values is not None:
        if log or (start, stop, points) != (None, None, None):
            raise InputError("--values is a whole grid. Drop --from, --to, --points and --log.")
        if ":" in values:
            raise InputError("--values is a list. For a range, give --from, --to and --points.")
        return options.split(values)
    if not log and (start, stop, points) == (None, None, None):
        return None
    if start is None or stop is None:
        raise InputError("the grid is missing an end. Give both --from and --to.")
    return even_grid(start, stop, points or 11, log=log)
