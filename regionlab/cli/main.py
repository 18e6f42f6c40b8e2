"""The `regionlab` command. `status.py` says how it can end."""

import gc
import importlib
import pkgutil
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from regionlab.cli import commands
from regionlab.cli.console import accept_any_encoding, logging_progress
from regionlab.cli.status import explain
from regionlab.support.spelling import command_line

# Every module in `commands` is a command. --help lists these first, in this order.
ORDER = (
    *("examples", "explore", "region", "plot", "export", "verify"),
    *("optimize", "check", "compare", "sweep", "design", "simulate"),
    *("fit", "replay", "finite-memory"),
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


def _never_aborted(command: Callable[..., None]) -> Callable[..., None]:
    """typer takes an `EOFError`, as from a truncated cache, for a closed prompt: status 1."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except EOFError as error:
            raise RuntimeError(f"some data ended early ({error})") from error

    return run


_found = [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]
for name in dict.fromkeys([*ORDER, *_found]):
    module = importlib.import_module(f"regionlab.cli.commands.{name.replace('-', '_')}")
    # The first line whole: by default it is cut to fit.
    summary = (module.command.__doc__ or "").partition("\n")[0]
    app.command(name, short_help=summary)(_never_aborted(module.command))


def main(arguments: list[str] | None = None) -> None:
    accept_any_encoding()
    # Large results hold millions of small lists and no cycles, so collecting often is a waste.
    gc.set_threshold(200_000)
    try:
        with command_line(), logging_progress():
            status = _run(arguments)
        # Here a full disk or a closed pipe can still be reported; on exit it could not.
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as failure:
        status = explain(failure)
    sys.exit(status)


def _run(arguments: list[str] | None) -> int | str | None:
    try:
        app(arguments, prog_name="regionlab")
    except SystemExit as stop:
        # typer and rich turn a closed pipe into status 1, which here means "the answer is no".
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        return stop.code
    return 0
