"""How long work reports on itself: a line of text at a time, to whoever is listening.

The listener belongs to the calling thread. So work on other threads is silent, and the thread that
waits for it reports for all.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Progress = Callable[[str], None]

_listener: ContextVar[Progress] = ContextVar("listener", default=lambda line: None)


def report_progress(line: str) -> None:
    _listener.get()(line)


@contextmanager
def reporting_to(listener: Progress) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def stage(heading: str) -> AbstractContextManager[None]:
    """Report `heading`, and put it in front of every line that is reported inside."""
    outer = _listener.get()
    outer(heading)
    return reporting_to(lambda line: outer(f"{heading}. {line}"))
