"""Results go to standard output; notes and progress go to standard error."""

import io
import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

import regionlab as rl
from regionlab.support.errors import located
from regionlab.support.progress import Progress, reporting_to
from regionlab.support.text import as_text, printable

SECONDS_BEFORE_PROGRESS, SECONDS_BETWEEN_LOGGED_LINES = 2.0, 5.0
# Wide enough that a table sent to a file or a pipe is never folded.
PIPED_TABLE_WIDTH = 200

# What the command is doing, with the innermost step last. An empty entry is not logged.
_steps = ["Working"]


def accept_any_encoding() -> None:
    """A character that the terminal lacks is printed as its escape, so names stay distinct."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def show(*parts: RenderableType) -> None:
    width = shutil.get_terminal_size().columns
    is_terminal = sys.stdout.isatty()
    console = Console(highlight=False, width=width if is_terminal else PIPED_TABLE_WIDTH)
    with quiet():
        for part in parts:
            if not isinstance(part, str | Text):
                console.print(part)
                continue
            for line in as_text(part).split(allow_blank=True):
                for piece in _wrapped(line, console, width):
                    console.print(piece, soft_wrap=True)


def _wrapped(line: Text, console: Console, width: int) -> Iterator[Text]:
    """An indented line is an entry of a list, so what it runs over is indented further."""
    indent = len(line) - len(line.plain.lstrip(" "))
    hanging = indent + 2 if indent and line.cell_len > width else 0
    for count, piece in enumerate(line.wrap(console, max(width - hanging, 1))):
        piece.rstrip()
        piece.pad_left(hanging if count else 0)
        yield piece


def show_json(document: Any) -> None:
    text = json.dumps(document, allow_nan=False)
    with quiet():
        print(text)


def answer(result: Any, as_json: bool, full: bool) -> None:
    if as_json:
        show_json(result.to_json())
    else:
        show(*result._report(full=full))


def draw(result: Any, path: Path | None, **options: Any) -> None:
    """Write the result's figure, if a file is named for it."""
    if path is not None:
        with working("Drawing"):
            with located(f"{path}: not written"):
                figure = result.plot(**options)
            rl.save_figure(figure, path)
        caption = f". For its caption: {figure.get_label()}" if options.get("bare") else ""
        note(f"Wrote {path}{caption}")


def note(message: str) -> None:
    # A lost note is no reason to lose the result or its exit status.
    try:
        print(printable(message, keep="\n"), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: Any) -> None:
    """Give up a broken stream. Python would flush it again on exit, and change the status."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def working(first_message: str) -> Iterator[None]:
    """Show progress: as a live line on a terminal, and as an occasional plain line elsewhere."""
    if not sys.stderr.isatty():
        with _step(first_message) as rename, reporting_to(rename):
            yield
        return
    spinner = "dots" if sys.stderr.encoding.lower() == "utf-8" else "line"
    status = Console(stderr=True).status(as_text(first_message), spinner=spinner)
    with quiet(), status, reporting_to(lambda message: status.update(as_text(message))):
        yield


def quiet() -> AbstractContextManager[Progress]:
    """No progress is logged inside, as while printing or while waiting for the user."""
    return _step("")


@contextmanager
def logging_progress() -> Iterator[None]:
    """Around a whole command: now and then, print what it is doing.

    A thread does so, since one long call into a solver or a parser reports nothing itself.
    """
    finished = threading.Event()

    def log() -> None:
        pause = SECONDS_BEFORE_PROGRESS
        while not finished.wait(pause):
            if message := _steps[-1]:
                note(message)
                pause = SECONDS_BETWEEN_LOGGED_LINES

    logger = threading.Thread(target=log, daemon=True)
    logger.start()
    try:
        yield
    finally:
        finished.set()
        logger.join()


@contextmanager
def _step(message: str) -> Iterator[Progress]:
    depth = len(_steps)

    def rename(latest: str) -> None:
        _steps[depth : depth + 1] = [latest]

    rename(message)
    try:
        yield rename
    finally:
        del _steps[depth:]
