"""Which view is wanted: the axes to keep, and where the other exponents are held."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from regionlab.model import values
from regionlab.support.errors import InputError, unknown
from regionlab.support.spelling import option, spelt

if TYPE_CHECKING:
    from regionlab.region.named_polytope import NamedPolytope

# Where the exponents that are not axes are held: all at one value, or some by name.
Hold = float | Literal["max-min"] | Mapping[str, float] | None


class EmptySliceError(InputError):
    """No policy reaches the exponents at which a slice is held."""

    def __init__(self, name: str, factor: float) -> None:
        super().__init__(
            f"the slice misses the region of {name!r}: only {factor:.6g} times the held exponents "
            "can be reached. Hold them at lower values."
        )


@dataclass(frozen=True)
class ViewRequest:
    """A view's bounded and unbounded axes, and the exponents that it holds above 0."""

    axes: tuple[str, ...]
    unbounded: tuple[str, ...]
    held: dict[str, float]


def view_request(part: NamedPolytope, axes: Sequence[str] | None, hold: Hold) -> ViewRequest:
    """Check what a caller asked of `part`. With no `axes`, all that are not held by name stay."""
    rivals = (*part.axes, *part.unbounded)
    named = values.names(_hold_option(), list(hold)) if isinstance(hold, Mapping) else ()
    if axes is None and hold is not None and not isinstance(hold, Mapping):
        raise InputError(f"a slice at one value needs {option('axes')}: name those that stay free.")
    kept = [t for t in rivals if t not in named] if axes is None else values.names("axes", axes)
    for truth in (*kept, *named):
        if truth not in rivals:
            raise unknown("axis", truth, rivals)
        if truth in kept and truth in named:
            raise InputError(f"{truth!r} is both an axis and held. Make it one or the other.")
    others = [truth for truth in part.axes if truth not in kept]
    return ViewRequest(
        axes=tuple(truth for truth in kept if truth in part.axes),
        unbounded=tuple(truth for truth in kept if truth in part.unbounded),
        held={truth: e for truth, e in _levels(part, others, hold).items() if e > 0},
    )


def _levels(part: NamedPolytope, others: list[str], hold: Hold) -> dict[str, float]:
    if hold is None or not others:
        return {}
    if isinstance(hold, Mapping):
        return {truth: _level(hold[truth]) for truth in others if truth in hold}
    is_max_min = isinstance(hold, str) and hold == "max-min"
    return dict.fromkeys(others, part.max_min if is_max_min else _level(hold))


def _level(given: object) -> float:
    return float(values.non_negative(_hold_option(), given, dimensions=(0,)))


def _hold_option() -> str:
    return spelt(python="hold", flag="--slice")
