"""The part of the page's state that decides the region. The page sends it with every question."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from regionlab.model import values
from regionlab.support.errors import InputError


class Edit(NamedTuple):
    """`path` names a number, a whole law or a source. `text` is the value as it was typed."""

    change: Literal["set", "drag", "off", "on"]
    path: str
    text: str


class Refusal(InputError):
    """`culprit` tells the page what to take back: the position of an `edit`, or a `held` truth."""

    def __init__(self, cause: Exception, **culprit: int) -> None:
        super().__init__(str(cause))
        self.culprit = culprit


@dataclass(frozen=True)
class State:
    """Hypotheses are given by their positions in the model.

    Attributes:
        declared: The hypothesis whose sub-region is shown.
        axes: Two or three true hypotheses, or none for the default.
        hold: For a slice, "max-min" or (truth, exponent) pairs. None for a projection.
        edits: Changes to the model, in the order in which they were made.
        tolerance: The least at which to trace. That of a view gives its very picture again.
    """

    declared: int = 0
    axes: tuple[int, ...] = ()
    hold: Literal["max-min"] | tuple[tuple[int, float], ...] | None = None
    edits: tuple[Edit, ...] = ()
    tolerance: float | None = None


def state_from_json(document: Any, hypothesis_count: int) -> State:
    position = {k: k for k in range(hypothesis_count)}
    try:
        hold = document["hold"]
        if hold not in (None, "max-min"):
            hold = tuple((position[truth], _level(truth, text)) for truth, text in hold)
        axes = tuple(position[truth] for truth in document["axes"])
        edits = (Edit(how, str(path), str(text)) for how, path, text in document["edits"])
        tolerance = float(document["tolerance"]) if "tolerance" in document else None
        state = State(position[document["declared"]], axes, hold, tuple(edits), tolerance)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError("the request is not one that this page makes. Reload the page.") from None
    rivals = set(axes) - {state.declared}
    if len(rivals) != len(axes) or len(rivals) not in (0, 2, 3):
        raise InputError("axes: choose two or three hypotheses other than the declared one.")
    return state


def _level(truth: int, text: str) -> float:
    try:
        return float(values.non_negative("exponent", text, dimensions=(0,)))
    except InputError as error:
        raise Refusal(error, held=truth) from None
