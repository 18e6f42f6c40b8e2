"""How long work reports on itself: it calls a function with one line of text."""

from collections.abc import Callable

from regionlab.support.errors import InputError

Progress = Callable[[str], None]


def silent(message: str) -> None:
    """The default `Progress`."""


def require_progress(progress: object) -> None:
    if not callable(progress):
        raise InputError("progress: give a function of a line of text, such as print, or omit it.")
