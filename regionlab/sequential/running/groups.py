"""A correlated group with limited readings: a member counts given those that were read before it.

`limits.case_draws` says which groups these are, and which draw each reading belongs to.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Floats, Ints, number
from regionlab.sequential.limits import case_draws
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.slots import Runs
from regionlab.support.files import finite_or_none

# In place of a reading that was counted, but whose value was not kept. The rest of its draw can
# then give no evidence.
FORGOTTEN = np.inf


class GroupRecord:
    """What some cases have shown of one group.

    The methods take the `cases` that have just read members, and two arrays by [case, member]:
    `used`, how often each has now been read, and `values`, which is NaN where none has just come.

    Attributes:
        draws: How many draws of the group a case holds.
        seen: By draw, the readings so far by [case, member], with NaN where there is none.
        counted: By [case, member], how many readings `weigh` has been through.
    """

    def __init__(self, test: SequentialTest, group: Group, draws: int, case_count: int) -> None:
        self.members, self.draws = np.array(group.members), draws
        self._model, self._weight = test.model, test.weight_of(group)
        shape = case_count, len(self.members)
        self.seen: dict[int, Floats] = defaultdict(partial(np.full, shape, np.nan))
        self.counted = np.zeros(shape)

    def weigh(self, runs: Runs, cases: Ints, cells: Floats) -> Floats:
        """Score those of the `cells` that these runs have just read, and give their evidence.
        Cells that would rule out every hypothesis are ignored."""
        used = runs.used[np.ix_(cases, self.members)]
        values = np.where((used > self.counted[cases]) & np.isfinite(cells), cells, np.nan)
        evidence, self.counted[cases] = self.evidence(cases, used, values), used
        scores = runs.scores[cases] + evidence
        fits = scores.max(axis=1) > -np.inf
        runs.scores[cases[fits]] = relative_to_likeliest(scores[fits])
        self.keep(cases[fits], used[fits], values[fits])
        return evidence

    def evidence(self, cases: Ints, used: Floats, values: Floats) -> Floats:
        """[case, state]: the log-likelihood of the new values, given the earlier ones."""
        total = np.zeros((len(cases), len(self._model.states)))
        for _, rows, before, after in self._by_draw(cases, used, values):
            is_known = (before != FORGOTTEN).all(axis=1)
            earlier, joint = (self._log_likelihoods(each[is_known]) for each in (before, after))
            given = np.subtract(joint, earlier, out=joint, where=earlier > -np.inf)
            total[rows[is_known]] += self._weight * given
        return total

    def keep(self, cases: Ints, used: Floats, values: Floats) -> None:
        for draw, rows, _, after in self._by_draw(cases, used, values):
            if draw < self.draws:
                self.seen[draw][cases[rows]] = after

    def draw_numbers(self, used: Floats) -> Ints:
        """Of each member's latest reading. Those past the case's own share one that is fresh."""
        return np.minimum(used - 1, self.draws).astype(np.int64)

    def to_json(self) -> dict[str, list[Any]]:
        """The first case's reading of each member in each draw: "" if none, null if forgotten."""
        draws = [self.seen[k][0] for k in range(min(max(self.seen, default=-1) + 1, self.draws))]
        return {
            name: ["" if np.isnan(row[member]) else finite_or_none(row[member]) for row in draws]
            for member, name in enumerate(self._model.source_names(self.members))
        }

    def restore(self, by_name: Mapping[str, Sequence[Any]]) -> None:
        for member, name in enumerate(self._model.source_names(self.members)):
            for draw, value in enumerate(by_name.get(name, [])[: self.draws]):
                if value != "":
                    self.seen[draw][0, member] = FORGOTTEN if value is None else number(name, value)

    def _by_draw(
        self, cases: Ints, used: Floats, values: Floats
    ) -> Iterator[tuple[int, Ints, Floats, Floats]]:
        numbers = np.where(np.isnan(values), -1, self.draw_numbers(used))
        for draw in np.unique(numbers[numbers >= 0]).tolist():
            rows = np.flatnonzero((numbers == draw).any(axis=1))
            before = self.seen[draw][cases[rows]]
            yield draw, rows, before, np.where(numbers[rows] == draw, values[rows], before)

    def _log_likelihoods(self, readings: Floats) -> Floats:
        """Each row by the marginal law of the members that it has."""
        logs = np.zeros((len(readings), len(self._model.states)))
        is_read = ~np.isnan(readings)
        packed = np.packbits(is_read, axis=1)
        kinds = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        order = np.argsort(kinds, kind="stable")
        for rows in np.split(order, np.flatnonzero(kinds[order][1:] != kinds[order][:-1]) + 1):
            if len(rows) and (columns := is_read[rows[0]]).any():
                (part,) = self._model.selection_laws(np.compress(columns, self.members).tolist())
                logs[rows] = part.law.log_likelihoods(readings[rows][:, columns])
        return logs


def group_records(test: SequentialTest, readings: Floats, case_count: int) -> list[GroupRecord]:
    return [GroupRecord(test, *each, case_count) for each in case_draws(test.model, readings)]


def relative_to_likeliest(rows: Floats) -> Floats:
    """[reading, hypothesis]. A reading that no hypothesis allows is no evidence."""
    best = rows.max(axis=1, keepdims=True)
    return np.subtract(rows, best, out=np.zeros(rows.shape), where=np.isfinite(best))
