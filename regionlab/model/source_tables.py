"""Every source's own divergences, without a table by [source, declared, truth].

In a search of 256 cells that table would have 16 million entries, of which 512 say anything.
"""

from collections.abc import Sequence

import numpy as np

from regionlab.model.law import Law
from regionlab.model.values import Floats, Ints


class SourceTables:
    """The sources' `Law.variant_divergences`, laid end to end."""

    def __init__(self, laws: Sequence[Law]) -> None:
        tables = [law.variant_divergences for law in laws]
        sizes = np.array([len(table) for table in tables])
        self._entries = np.concatenate([table.ravel() for table in tables])
        # [source, hypothesis]: its column in the source's table, and where its row begins.
        self._columns = np.array([law.variants for law in laws])
        self._rows = (np.cumsum(sizes**2) - sizes**2)[:, None] + sizes[:, None] * self._columns

    def at(self, declared: Ints, truths: Ints) -> Floats:
        """[source, k]: D(P_declared[k] ‖ P_truths[k])."""
        return self._entries[self._rows[:, declared] + self._columns[:, truths]]
