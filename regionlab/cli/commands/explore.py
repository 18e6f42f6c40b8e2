import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from regionlab.cli import options
from regionlab.cli.console import note, progress
from regionlab.support.paths import check_output_path


def command(
    model: options.ModelName,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write: .html.")],
    show: Annotated[bool, typer.Option("--open", help="Show the page in your browser.")] = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", help="For each part of the page. A slower one is left out."
        ),
    ] = 10,
    seed: options.Seed = 0,
) -> None:
    """Write an interactive page about a model.

    It is one file that works offline: the region with its policies, budget sliders, the
    non-adaptive region, simulated points and the verification verdict.
    """
    check_output_path(output, (".html", ".htm"), source=model)
    from regionlab.explorer.page import explore
    from regionlab.model.file import load

    with progress("Tracing") as report:
        page = explore(
            load(model),
            tolerance=tolerance,
            time_limit=time_limit,
            unit="bits" if bits else "nats",
            seed=seed,
            progress=report,
        )
    page.save(output)
    for reason in page.left_out:
        note(f"Left out. {reason}")
    note(f"Wrote {output}")
    if show and not webbrowser.open(output.resolve().as_uri()):
        note("No browser was found. Open the file yourself.")
