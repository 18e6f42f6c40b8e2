"""The flags that `fit` and `replay` share, which settle how a file is laid out."""

from typing import Annotated

import typer

Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether columns have names.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")]
Separator = Annotated[
    str | None,
    typer.Option("--separator", "--sep", metavar="SIGN", help="Between cells: , ; | tab or space."),
]
Decimal = Annotated[str | None, typer.Option(metavar="MARK", help="The decimal mark: . or ,")]
