"""Results go to standard output; notes and progress go to standard error."""

import io
import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from regionlab.support.progress import Progress
from regionlab.support.text import as_text, printable

SECONDS_BEFORE_PROGRESS, SECONDS_BETWEEN_LOGGED_LINES = 2.0, 5.0
# Wide enough that a table sent to a file or a pipe is never folded.
PIPED_TABLE_WIDTH = 200


def accept_any_encoding() -> None:
    """A character that the terminal lacks is printed as its escape, so names stay distinct."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def show(*parts: RenderableType) -> None:
    width = shutil.get_terminal_size().columns
    is_terminal = sys.stdout.isatty()
    console = Console(highlight=False, width=width if is_terminal else PIPED_TABLE_WIDTH)
    for part in parts:
        if not isinstance(part, str | Text):
            console.print(part)
            continue
        for line in as_text(part).wrap(console, width):
            line.rstrip()
            console.print(line, soft_wrap=True)


def show_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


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
def progress(first_message: str) -> Iterator[Progress]:
    """A live status line on a terminal; an occasional plain line anywhere else."""
    if sys.stderr.isatty():
        spinner = "dots" if sys.stderr.encoding.lower() == "utf-8" else "line"
        with Console(stderr=True).status(as_text(first_message), spinner=spinner) as status:
            yield lambda message: status.update(as_text(message))
        return
    latest, finished = first_message, threading.Event()

    def remember(message: str) -> None:
        nonlocal latest
        latest = message

    def log() -> None:
        pause = SECONDS_BEFORE_PROGRESS
        while not finished.wait(pause):
            note(latest)
            pause = SECONDS_BETWEEN_LOGGED_LINES

    # A thread, so that one long call into a solver is not taken for a hang.
    logger = threading.Thread(target=log, daemon=True)
    logger.start()
    try:
        yield remember
    finally:
        finished.set()
        logger.join()
