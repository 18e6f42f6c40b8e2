"""The flags about tables that `fit`, `design` and `replay` share."""

from pathlib import Path
from typing import Annotated

import typer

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
