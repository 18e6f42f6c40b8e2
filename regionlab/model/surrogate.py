"""A model with other tables in place of its divergences, so that the oracles serve those."""

from collections.abc import Callable, Sequence

from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.values import Floats

# A table by [declared, truth] for the law of any independent part of a selection.
Tables = Callable[[Law], Floats]


class _SurrogateLaw(Law):
    family = "surrogate"

    def __init__(self, law: Law, tables: Tables) -> None:
        self._law, self._tables, self.width = law, tables, law.width

    @property
    def hypothesis_count(self) -> int:
        return self._law.hypothesis_count

    def divergence_table(self) -> Floats:
        return self._tables(self._law)

    def marginal(self, members: Sequence[int]) -> Law:
        return _SurrogateLaw(self._law.marginal(members), self._tables)


def with_tables(model: Model, tables: Tables) -> Model:
    return model.replace(
        sources={model.source_names(g.members): _SurrogateLaw(g.law, tables) for g in model.groups}
    )
