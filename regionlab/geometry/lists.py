"""The lists that describe a down-closed polytope, any of which may be missing."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

from regionlab.model.values import Floats
from regionlab.support.errors import TooLargeError

Entry = TypeVar("Entry")


class Lists:
    """Reads the lists of a polytope, for that polytope and for whatever gives it names."""

    @cached_property
    def _given(self) -> dict[str, Any]:
        """The arguments of the `Polytope`."""
        raise NotImplementedError

    @property
    def lists_vertices(self) -> bool:
        """If False, asking for vertices or their policies raises `TooLargeError`."""
        return self._given["pareto_vertices"] is not None

    @property
    def lists_facets(self) -> bool:
        """If False, `normals` and `offsets` raise `TooLargeError`."""
        return self._given["normals"] is not None

    @property
    def has_both_lists(self) -> bool:
        return self.lists_vertices and self.lists_facets

    @property
    def pareto_vertices(self) -> Floats:
        """The vertices that no other point beats on every axis, one to a row."""
        return self._listed("pareto_vertices")

    @property
    def normals(self) -> Floats:
        """The facets are normals·x ≤ offsets, besides x ≥ 0. A flat axis j has x_j ≤ 0."""
        return self._listed("normals")

    @property
    def offsets(self) -> Floats:
        """The right-hand side of each facet. Its normal is non-negative and sums to 1."""
        return self._listed("offsets")

    @property
    def outer_offsets(self) -> Floats:
        """For each facet, a bound on normal·x over the true set."""
        given = self._given["outer_offsets"]
        return self.offsets if given is None else given

    @property
    def gap(self) -> float:
        """The true set lies within (1 + gap) × this one. At 0 each axis is exact to 1e-9."""
        return self._given["gap"]

    def _listed(self, name: str) -> Floats:
        if (found := self._given[name]) is None:
            raise TooLargeError(self._given["refusal"])
        return found


class LazyList(Sequence[Entry]):
    """`make(key)` for each of `keys`, worked out on request. It holds a polytope's witnesses:
    spelling out a policy takes far longer than finding its vertex did."""

    def __init__(self, make: Callable[[Any], Entry], keys: Sequence[Any]) -> None:
        self._make, self._keys = make, keys

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | Sequence[Entry]:
        if isinstance(index, slice):
            return LazyList(self._make, self._keys[index])
        return self._make(self._keys[index])
