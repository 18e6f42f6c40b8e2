"""The parts that one panel overlays, each with its own look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.colors import is_color_like

from regionlab.figures import style, views
from regionlab.region.named_polytope import NamedPolytope
from regionlab.support.errors import InputError


@dataclass(frozen=True)
class Layer:
    part: NamedPolytope
    label: str
    color: str
    dashes: Any


def layers_of(
    parts: Mapping[str, NamedPolytope],
    ordered: bool = False,
    color: str | None = None,
    earlier: Sequence[NamedPolytope] = (),
) -> list[Layer]:
    """`earlier` are the parts that the Axes show already, whose looks are taken."""
    if color and not is_color_like(color):
        raise InputError(f"color: {color!r} is no colour. Give one such as 'teal' or '#0072b2'.")
    require_comparable([*earlier, *parts.values()])
    looks: list[tuple[str, Any]]
    if ordered or len(parts) > len(style.PALETTE):
        looks = [(shade, "-") for shade in style.shades(len(parts))]
    else:
        looks = list(zip(style.PALETTE, style.LINE_STYLES, strict=True))
        looks = [looks[(len(earlier) + step) % len(looks)] for step in range(len(parts))]
    # Where all have added constraints, the panel's note says so.
    has_bare = any(part.constraints is None for part in (*earlier, *parts.values()))
    return [
        Layer(part, _label(str(label), part, has_bare), color or own_color, dashes)
        for (label, part), (own_color, dashes) in zip(parts.items(), looks, strict=True)
    ]


def require_comparable(parts: Sequence[NamedPolytope]) -> None:
    if not parts:
        raise InputError("there is nothing to draw. Give at least one region.")
    if len({part.unit for part in parts} - {""}) > 1:
        raise InputError("some regions are in nats and some in bits. Compute them in one unit.")
    if len({frozenset(views.rivals([part])) for part in parts}) > 1:
        raise InputError("these parts have different axes. Give each hypothesis its own Axes.")


def _label(given: str, part: NamedPolytope, has_bare: bool) -> str:
    if part.constraints is None or not has_bare:
        return given
    return f"{given} (added constraints)" if given else "with added constraints"
