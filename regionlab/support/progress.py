"""How long work reports on itself: it calls a function with one line of text."""

from collections.abc import Callable

Progress = Callable[[str], None]


def silent(message: str) -> None:
    """The default `Progress`."""
