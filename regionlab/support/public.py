"""The boundary between a user's program and the library, where arguments are checked once."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from types import UnionType
from typing import Any, NamedTuple, ParamSpec, TypeVar

from regionlab.support.errors import InputError, require_type
from regionlab.support.progress import reporting_to

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Kind(NamedTuple):
    """What an argument must be, and what to tell a caller who gives something else."""

    classes: type | UnionType
    remedy: str


def public(
    **kinds: Kind,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Check these arguments' kinds, and let a `progress` argument listen while the call lasts."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        parameters = signature(function).parameters.values()
        names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]

        @wraps(function)
        def checked(*positional: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            given: dict[str, Any] = dict(zip(names, positional, strict=False)) | keywords
            for name, kind in kinds.items():
                if name in given:
                    require_type(name, given[name], *kind)
            listener = given.get("progress")
            if listener is None:
                return function(*positional, **keywords)
            if not callable(listener):
                raise InputError(
                    "progress: give a function of a line of text, such as print, or omit it."
                )
            with reporting_to(listener):
                return function(*positional, **keywords)

        return checked

    return decorate
