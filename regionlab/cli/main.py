"""The `regionlab` command. Exit status: 0 done, 1 the answer is no, 2 bad input."""

import importlib
import pkgutil
import sys

import typer

from regionlab.cli import commands
from regionlab.cli.console import note
from regionlab.errors import RegionlabError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def regionlab() -> None:
    """Error exponent regions of active sequential hypothesis tests."""


for module in pkgutil.iter_modules(commands.__path__):
    command = importlib.import_module(f"{commands.__name__}.{module.name}").command
    app.command(module.name.replace("_", "-"))(command)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="regionlab")
    except RegionlabError as error:
        note(f"error: {error}")
        sys.exit(2)
