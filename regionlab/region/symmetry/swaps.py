"""The relabellings that reorder interchangeable rivals, made of swaps of neighbours."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from regionlab.geometry.symmetric import Classes
from regionlab.model.values import Ints
from regionlab.region.policies import LazyList
from regionlab.region.symmetry.finding import Symmetry
from regionlab.region.symmetry.relabelling import Relabelling
from regionlab.support.errors import SolverError


class Swaps(LazyList[Relabelling]):
    """For each two neighbours in a class, in order, the relabelling that swaps them."""

    def __init__(
        self,
        symmetry: Symmetry,
        declared: str,
        axes: Sequence[str],
        classes: Sequence[Sequence[str]],
    ) -> None:
        super().__init__(self._swap, [pair for names in classes for pair in pairwise(names)])
        self._symmetry, self._declared, self._axes = symmetry, declared, axes
        self.classes = tuple(map(tuple, classes))
        self.columns = Classes.by_name(axes, classes)

    def reordering(self, order: Ints) -> Relabelling:
        """The relabelling that turns the exponents e into e[order]. It is an insertion sort."""
        result, targets = self._symmetry.identity, np.argsort(order).tolist()
        for columns in self.columns.members:
            for end in range(1, len(columns)):
                for left, right in reversed(list(pairwise(columns[: end + 1].tolist()))):
                    if targets[left] < targets[right]:
                        break
                    targets[left], targets[right] = targets[right], targets[left]
                    result = result.then(self._swap((self._axes[left], self._axes[right])))
        return result

    def _swap(self, rivals: tuple[str, str]) -> Relabelling:
        found = self._symmetry.swap(self._declared, *rivals)
        if found is None:
            raise SolverError(
                f"no relabelling that swaps {rivals[0]!r} and {rivals[1]!r} was found."
            )
        return found
