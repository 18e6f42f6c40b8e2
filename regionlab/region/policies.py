"""Policies that are spelt out on request, which takes far longer than finding vertices does."""

from collections.abc import Callable, Sequence
from typing import Any, overload

from regionlab.model.policy import Policy
from regionlab.model.values import Ints
from regionlab.region.oracles.protocol import Oracle


class LazyPolicies(Sequence[Policy]):
    """`make(key)` for each of `keys`."""

    def __init__(self, make: Callable[[Any], Policy], keys: Sequence[Any]) -> None:
        self._make, self._keys = make, keys

    def __len__(self) -> int:
        return len(self._keys)

    @overload
    def __getitem__(self, index: int) -> Policy: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Policy]: ...
    def __getitem__(self, index: int | slice) -> Policy | Sequence[Policy]:
        if isinstance(index, slice):
            return LazyPolicies(self._make, self._keys[index])
        return self._make(self._keys[index])


def oracle_policies(oracle: Oracle, solution_ids: Ints) -> LazyPolicies:
    return LazyPolicies(oracle.policy, solution_ids.tolist())


def chosen_policies(policies: Sequence[Policy], positions: Ints) -> LazyPolicies:
    return LazyPolicies(policies.__getitem__, positions.tolist())
