"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from regionlab.support.progress import Progress

SECONDS_BETWEEN_LOGGED_LINES = 5
# Wide enough that a table sent to a file or a pipe is never folded.
PIPE_WIDTH = 200


def show(*parts: RenderableType) -> None:
    # Markup is off, so that a name such as "[red]" stays text.
    width = None if sys.stdout.isatty() else PIPE_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    for part in parts:
        console.print(part)


def show_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def note(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress(first_message: str) -> Iterator[Progress]:
    """A live status line on a terminal; an occasional plain line anywhere else."""
    if sys.stderr.isatty():
        with Console(stderr=True).status(Text(first_message)) as status:
            yield lambda message: status.update(Text(message))
        return
    last_logged = time.monotonic()

    def log(message: str) -> None:
        nonlocal last_logged
        if time.monotonic() - last_logged > SECONDS_BETWEEN_LOGGED_LINES:
            last_logged = time.monotonic()
            note(message)

    yield log
