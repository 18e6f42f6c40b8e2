"""Arguments and flags that several commands share, so that they agree."""

from pathlib import Path
from typing import Annotated, Any

import typer

from regionlab.figures.saving import FIGURE_SUFFIXES
from regionlab.support.files import check_output_path


def figure_flag(*names: str, help: str) -> Any:
    """A figure's file. A bad name is refused as it is parsed, before any work."""

    def checked(path: Path | None) -> Path | None:
        if path is not None:
            check_output_path(path, FIGURE_SUFFIXES)
        return path

    return typer.Option(
        *names, metavar="FILE", callback=checked, help=f"{help}: .png, .pdf or .svg."
    )


def passed_on(context: typer.Context, *kept: str) -> dict[str, Any]:
    """The flags that are keywords of the library as they stand: all but those `kept`."""
    own = {"output", "full", "as_json", *kept}
    return {name: value for name, value in context.params.items() if name not in own}


def split(text: str) -> Any:
    """A list of numbers, left as text: the library reads and checks them."""
    return [entry.strip() for entry in text.strip("[](), ").split("," if "," in text else None)]


ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or a packaged example's name.")
]
Json = Annotated[bool, typer.Option("--json", help="Print strict JSON instead of tables.")]
Bits = Annotated[bool, typer.Option("--bits", help="Exponents in bits instead of nats.")]
Seed = Annotated[int, typer.Option(min=0, help="One seed gives one result.")]
FigurePath = Annotated[Path | None, figure_flag("--output", "-o", help="Also draw a figure")]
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

# About tables, for `fit`, `design` and `replay`.
Data = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="Labelled cases. By default, a fitted model's own table."),
]
Label = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="The column of classes: a name, a position from 1, or last."
    ),
]
Labels = Annotated[
    Path | None, typer.Option(help="For a long table: a table of items and their classes.")
]
Unit = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN|row|'N rows'",
        help="Which cases are held out together and count as one. By default the table decides.",
    ),
]
Keep = Annotated[
    str | None,
    typer.Option(metavar="K,...", help="Choose K sources, and read no others. Or compare several."),
]
Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether columns have names.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")]
Separator = Annotated[
    str | None,
    typer.Option("--separator", "--sep", metavar="SIGN", help="Between cells: , ; | tab or space."),
]
Decimal = Annotated[str | None, typer.Option(metavar="MARK", help="The decimal mark: . or ,")]
