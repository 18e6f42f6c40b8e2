"""The exceptions that regionlab raises. Each message gives the cause and the remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from types import UnionType


class RegionlabError(Exception):
    """The root of every error that regionlab raises on purpose."""


class InputError(RegionlabError, ValueError):
    """A model, a file or an option is wrong."""


class DiskFullError(InputError):
    """An output found no room. The file that it would have replaced is unchanged."""


class TooLargeError(RegionlabError):
    """The job is past a stated limit of size."""


class SolverError(RegionlabError):
    """A numerical method did not reach an answer that can be trusted."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file's or a field's name in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest match if there is one."""
    choices = list(known)
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(str(name).casefold(), by_folded, n=1)
    if near:
        return InputError(f"unknown {kind} {name!r}. Did you mean {by_folded[near[0]]!r}?")
    if not choices:
        return InputError(f"unknown {kind} {name!r}. There are none to choose from.")
    listed = ", ".join(map(repr, choices[:12])) + (", ..." if len(choices) > 12 else "")
    return InputError(f"unknown {kind} {name!r}. Use one of {listed}.")


def require_type(role: str, value: object, kind: type | UnionType, remedy: str) -> None:
    """Refuse the wrong kind of object at an entry point, before it fails somewhere deep inside."""
    if not isinstance(value, kind):
        raise InputError(f"{role}: a {type(value).__name__} cannot be used here. {remedy}")
