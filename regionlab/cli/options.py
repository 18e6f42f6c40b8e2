"""Arguments and flags that several commands share, so that they agree."""

from pathlib import Path
from typing import Annotated

import typer

ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or a packaged example's name.")
]
Json = Annotated[bool, typer.Option("--json", help="Print strict JSON instead of tables.")]
Bits = Annotated[bool, typer.Option("--bits", help="Exponents in bits instead of nats.")]
Seed = Annotated[int, typer.Option(min=0, help="One seed gives one result.")]
FigurePath = Annotated[
    Path | None, typer.Option("--output", "-o", help="Also draw a figure: .png, .pdf or .svg.")
]
Tolerance = Annotated[
    float | None,
    typer.Option(metavar="REL", help="Stop once the region is known to this relative gap."),
]
TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Stop tracing after this long, and report the gap."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler instead of local cores."),
]
Full = Annotated[bool, typer.Option("--full", help="Print everything, however long.")]
Cores = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Local cores to use. The default is all.")
]
