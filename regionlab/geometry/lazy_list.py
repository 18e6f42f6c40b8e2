"""A list whose entries are worked out on request."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

Entry = TypeVar("Entry")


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
