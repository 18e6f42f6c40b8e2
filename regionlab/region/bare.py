"""A polytope of the user's own, given names so that it can be drawn and exported."""

from collections.abc import Sequence
from dataclasses import dataclass

from regionlab.geometry.polytope import Polytope
from regionlab.model import values
from regionlab.region.named_polytope import NamedPolytope
from regionlab.support.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BarePolytope(NamedPolytope):
    """Its axes are plain names, not errors, and it has no unit."""

    heading: str

    @property
    def name(self) -> str:
        return "polytope"

    @property
    def title(self) -> str:
        return self.heading

    def label(self, truth: str) -> str:
        return truth

    def describe(self, truth: str) -> str:
        return truth


def named_polytope(
    polytope: Polytope, axes: Sequence[str] | None = None, title: str = ""
) -> BarePolytope:
    numbered = [f"x{k + 1}" for k in range(polytope.dimension)]
    names = values.ordered_names("names", numbered if axes is None else axes)
    if len(names) != polytope.dimension:
        raise InputError(f"names: {len(names)} for {polytope.dimension} axes. Give one for each.")
    return BarePolytope(
        heading=title or "Polytope",
        axes=names,
        unbounded=(),
        polytope=polytope,
        outer_offsets=polytope.offsets,
        gap=0.0,
        unit="",
    )
