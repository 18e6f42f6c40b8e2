"""Hypotheses whose programs are relabellings of each other, so that one solve serves them all."""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, TypeVar

from regionlab.programs.oracles.choice import OracleMaker

if TYPE_CHECKING:
    from regionlab.region.symmetry.relabelling import Relabelling

# Finding a relabelling takes longer than a solve unless hypotheses and available sets are many.
MANY_HYPOTHESES, MANY_SETS = 20, 64
# The most answers that a new hypothesis is compared with.
MAX_KEPT = 4

Answer = TypeVar("Answer")


class Twins(Generic[Answer]):
    """Keeps a few answers by declared hypothesis, and finds one that another can take over."""

    def __init__(self, maker: OracleMaker) -> None:
        self._model = model = maker.model
        self._answers: dict[int, Answer] = {}
        self._symmetry = None
        is_costly = not maker.is_exact or model.availability.set_count > MANY_SETS
        if is_costly and len(model.hypotheses) > MANY_HYPOTHESES and not maker.constraints:
            from regionlab.region.symmetry.relabelling import Symmetry

            self._symmetry = Symmetry(model)

    def keep(self, m: int, answer: Answer) -> None:
        if self._symmetry and len(self._answers) < MAX_KEPT:
            self._answers[m] = answer

    def find(self, m: int) -> tuple[Answer, Relabelling] | None:
        """An answer, and the relabelling to m's program. It leaves every budget as it is."""
        names, costs = self._model.hypotheses, self._model.costs
        for original, answer in self._answers.items():
            found = self._symmetry and self._symmetry.relabelling(names[original], names[m])
            if found and (costs[:, found.sources] == costs).all():
                return answer, found
        return None
