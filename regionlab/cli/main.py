"""The `regionlab` command. Exit status: 0 done, 1 the answer is no, 2 bad input."""

import importlib
import sys
from typing import Annotated

import typer

from regionlab.cli.console import note
from regionlab.support.errors import RegionlabError
from regionlab.support.spelling import command_line

# In the order of --help.
COMMANDS = (
    *("examples", "explore", "region", "plot", "export", "verify"),
    *("optimize", "check", "compare", "sweep", "design", "simulate", "fit", "finite-memory"),
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"regionlab {version('regionlab')}")
        raise typer.Exit


@app.callback()
def regionlab(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Error exponent regions of active sequential hypothesis tests.

    Begin with: regionlab explore pipeline -o page.html --open
    """


for name in COMMANDS:
    module = importlib.import_module(f"regionlab.cli.commands.{name.replace('-', '_')}")
    # The first line whole: by default it is cut to fit.
    app.command(name, short_help=(module.command.__doc__ or "").partition("\n")[0])(module.command)


def main(arguments: list[str] | None = None) -> None:
    try:
        with command_line():
            app(arguments, prog_name="regionlab")
    except RegionlabError as error:
        note(f"error: {error}")
        sys.exit(2)
