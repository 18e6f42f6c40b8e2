"""The little of a sparse matrix that programs need. Importing SciPy's takes longer than a query."""

from dataclasses import dataclass

import numpy as np

from regionlab.model.values import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sparse:
    """`entries[k]` is at (`rows[k]`, `columns[k]`), in any order. No place is named twice."""

    rows: Ints
    columns: Ints
    entries: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, dense: Floats) -> "Sparse":
        rows, columns = np.nonzero(dense)
        return cls(rows, columns, dense[rows, columns], (dense.shape[0], dense.shape[1]))

    def __matmul__(self, vector: Floats) -> Floats:
        sums = np.bincount(self.rows, self.entries * vector[self.columns], self.shape[0])
        return sums.astype(float, copy=False)

    @property
    def T(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.entries, (self.shape[1], self.shape[0]))

    def beside(self, *others: "Sparse") -> "Sparse":
        blocks = self, *others
        *starts, width = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
        return Sparse(
            np.hstack([block.rows for block in blocks]),
            np.hstack([start + block.columns for start, block in zip(starts, blocks, strict=True)]),
            np.hstack([block.entries for block in blocks]),
            (self.shape[0], width),
        )

    def by_columns(self) -> tuple[Ints, Ints, Floats]:
        """In compressed sparse column form: where each column starts, the rows, the entries."""
        order = np.argsort(self.columns, kind="stable")
        starts = np.searchsorted(self.columns[order], np.arange(self.shape[1]))
        return starts, self.rows[order], self.entries[order]
