"""The `regionlab` command. Each kind of failure has one line and an exit status of its own."""

import atexit
import gc
import importlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable
from enum import IntEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from regionlab.cli import commands
from regionlab.cli.console import accept_any_encoding, discard, logging_progress, note
from regionlab.support.errors import DiskFullError, RegionlabError
from regionlab.support.files import NO_ROOM
from regionlab.support.spelling import command_line

# Every module in `commands` is a command. --help lists these first, in this order.
ORDER = (
    *("examples", "explore", "region", "plot", "export", "verify"),
    *("optimize", "check", "compare", "sweep", "design", "simulate"),
    *("fit", "replay", "finite-memory"),
)


class Status(IntEnum):
    """Commands themselves end with 0, or with 1 when the answer is no.

    70, 71 and 74 follow BSD's sysexits.h. 130 and 141 are what shells give for the two signals.
    """

    BAD_INPUT = 2
    INTERNAL_ERROR = 70
    OUT_OF_MEMORY = 71
    OUTPUT_FAILED = 74
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"regionlab {version('regionlab')}")
        raise typer.Exit


def regionlab(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Error exponent regions of active sequential hypothesis tests.

    Begin with: regionlab explore pipeline -o page.html --open
    """


def _never_aborted(command: Callable[..., None]) -> Callable[..., None]:
    """typer takes an `EOFError`, as from a truncated file, for a closed prompt: status 1."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except EOFError as error:
            raise RuntimeError(f"some data ended early ({error})") from error

    return run


def _app(first_argument: str) -> typer.Typer:
    """With just the command that is called, or else with all, for the help or for a correction."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(regionlab)
    found = [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]
    for name in [first_argument] if first_argument in found else dict.fromkeys([*ORDER, *found]):
        module = importlib.import_module(f"regionlab.cli.commands.{name.replace('-', '_')}")
        # The first line whole: by default it is cut to fit.
        summary = (module.command.__doc__ or "").partition("\n")[0]
        app.command(name, short_help=summary)(_never_aborted(module.command))
    return app


def main(arguments: list[str] | None = None) -> None:
    accept_any_encoding()
    # Large results hold millions of small lists and no cycles, so collecting often is a waste.
    gc.set_threshold(200_000)
    # On exit Python would search every module's objects for cycles, which outlasts a small job.
    atexit.register(gc.freeze)
    try:
        with command_line(), logging_progress():
            status = _run(sys.argv[1:] if arguments is None else arguments)
        # Here a full disk or a closed pipe can still be reported; on exit it could not.
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as failure:
        status = _explain(failure)
    sys.exit(status)


def _run(arguments: list[str]) -> int | str | None:
    try:
        _app(arguments[0] if arguments else "")(arguments, prog_name="regionlab")
    except SystemExit as stop:
        # typer and rich turn a closed pipe into status 1, which here means "the answer is no".
        if isinstance(stop.__context__, BrokenPipeError):
            raise stop.__context__ from None
        return stop.code
    return 0


def _explain(failure: BaseException) -> Status:
    """Print the failure's one line, and return its status."""
    status, message = _diagnosis(failure)
    if os.environ.get("REGIONLAB_TRACEBACK"):
        traceback.print_exception(failure)
    note(message)
    try:
        sys.stdout.flush()
    except OSError:
        discard(sys.stdout)
    return status


def _diagnosis(failure: BaseException) -> tuple[Status, str]:
    match failure:
        case KeyboardInterrupt():
            return Status.INTERRUPTED, "Stopped."
        case DiskFullError():
            return Status.OUTPUT_FAILED, f"error: {failure}"
        case RegionlabError():
            return Status.BAD_INPUT, f"error: {failure}"
        case BrokenPipeError():
            return Status.CLOSED_PIPE, "stopped: the output's reader closed the pipe."
        case OSError() if failure.errno in NO_ROOM:
            cause = f"the output cannot be written ({failure.strerror})"
            return Status.OUTPUT_FAILED, f"error: {cause}. Make room, or write elsewhere."
        case OSError() if failure.filename is not None:
            cause = f"{failure.filename}: cannot be used ({failure.strerror})"
            return Status.BAD_INPUT, f"error: {cause}. Check the path."
        case MemoryError():
            return Status.OUT_OF_MEMORY, "error: out of memory. Free some, or try a smaller job."
    frame = traceback.extract_tb(failure.__traceback__)[-1]
    what = " ".join(f"{type(failure).__name__}: {failure}".split())[:300]
    return Status.INTERNAL_ERROR, (
        f"internal error: {what} (at {Path(frame.filename).name}:{frame.lineno}). This is a fault "
        "in regionlab. Please report it, with what REGIONLAB_TRACEBACK=1 prints."
    )
