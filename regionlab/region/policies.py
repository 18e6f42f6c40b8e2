"""Lists whose entries are worked out on request: spelling out a policy takes far longer than
finding its vertex did."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from regionlab.model.policy import Policy
from regionlab.model.values import Ints
from regionlab.programs.oracles.protocol import Oracle

Entry = TypeVar("Entry")


class LazyList(Sequence[Entry]):
    """`make(key)` for each of `keys`."""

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


def oracle_policies(oracle: Oracle, solution_ids: Ints) -> Sequence[Policy]:
    return LazyList(oracle.policy, solution_ids.tolist())


def chosen_policies(policies: Sequence[Policy], positions: Ints) -> Sequence[Policy]:
    return LazyList(policies.__getitem__, positions.tolist())
