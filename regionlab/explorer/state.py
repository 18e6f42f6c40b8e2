"""What the reader has chosen. The page sends it with every question."""

from dataclasses import dataclass
from typing import Any

from regionlab.model import values
from regionlab.model.model import Model
from regionlab.support.errors import InputError

# A parameter's path, as for `with_value`, and its new value as it was typed.
Edit = tuple[str, str]


class FieldError(InputError):
    """A bad value in the field at `path`, beside which the page puts the message."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(message)
        self.path = path


@dataclass(frozen=True)
class State:
    """Hypotheses are given by their positions in the model.

    Attributes:
        declared: The hypothesis whose sub-region is shown.
        axes: Two or three true hypotheses, or none for the default.
        hold: For a slice, "max-min" or (hypothesis, exponent) pairs. Empty for a projection.
        edits: Changes to the model's numbers, in the order in which they were made.
        off: The sources that are switched off.
    """

    declared: int = 0
    axes: tuple[int, ...] = ()
    hold: str | tuple[tuple[int, float], ...] = ()
    edits: tuple[Edit, ...] = ()
    off: tuple[int, ...] = ()


def state_from_json(document: Any, model: Model) -> State:
    count = len(model.hypotheses)
    try:
        hold = document["hold"]
        if hold != "max-min":
            hold = tuple((_position(truth, count), _level(truth, text)) for truth, text in hold)
        state = State(
            declared=_position(document["declared"], count),
            axes=tuple(_position(truth, count) for truth in document["axes"]),
            hold=hold,
            edits=tuple((str(path), str(text)) for path, text in document["edits"]),
            off=tuple(_position(source, len(model.sources)) for source in document["off"]),
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError("the request is not one that this page makes. Reload the page.") from None
    rivals = set(state.axes) - {state.declared}
    if len(rivals) != len(state.axes) or len(rivals) not in (0, 2, 3):
        raise InputError("axes: choose two or three hypotheses other than the declared one.")
    return state


def _position(given: Any, count: int) -> int:
    if type(given) is not int or not 0 <= given < count:
        raise InputError(f"{given!r} is not a position from 0 to {count - 1}. Reload the page.")
    return given


def _level(truth: int, text: str) -> float:
    try:
        level = values.number("exponent", text)
        values.require("exponent", level, level >= 0, "Use 0 or more.")
    except InputError as error:
        raise FieldError(f"hold.{truth}", str(error)) from None
    return level
