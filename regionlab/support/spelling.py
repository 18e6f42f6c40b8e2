"""A message names an option as its reader would type it: `min_count=5` or `--min-count 5`."""

from collections.abc import Iterator
from contextlib import contextmanager

# One value for the whole process, since messages are also worded in worker threads.
_on_command_line = False


@contextmanager
def command_line(active: bool = True) -> Iterator[None]:
    """Inside, messages name flags instead of keywords."""
    global _on_command_line
    before, _on_command_line = _on_command_line, active
    try:
        yield
    finally:
        _on_command_line = before


def is_command_line() -> bool:
    return _on_command_line


def spelt(*, python: str, flag: str) -> str:
    """For advice whose two spellings differ by more than `option` can derive."""
    return flag if _on_command_line else python


def option(keyword: str, value: object = None) -> str:
    """A keyword and the flag of the same name. A `value` of True is a flag with no argument."""
    flag = "--" + keyword.replace("_", "-")
    if value is None:
        return spelt(python=f"{keyword}=", flag=flag)
    return spelt(python=f"{keyword}={value!r}", flag=flag if value is True else f"{flag} {value}")
