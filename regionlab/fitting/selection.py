"""From columns to sources: the user's wishes first, and then what the cells suggest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.decisions import BINNED, CATEGORICAL, GAUSSIAN, LEFT_OUT, Decision, decide
from regionlab.fitting.doubts import column_doubts
from regionlab.fitting.estimators import Source
from regionlab.fitting.observations import Observations
from regionlab.fitting.recipe import option_name
from regionlab.fitting.sample import encode
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option, spelt
from regionlab.tables.numbers import FEW_VALUES

# Rows × sources kept.
MAX_CELLS = 200_000_000
MAX_FITTED_SOURCES = 2000


def group_option() -> str:
    return spelt(python="groups", flag="--group")


@dataclass(frozen=True)
class Wishes:
    """Columns by their own names. `chosen` is None if all may be used."""

    chosen: frozenset[str] | None
    excluded: frozenset[str]
    kinds: Mapping[str, str]
    groups: tuple[tuple[str, ...], ...]

    def allows(self, name: str) -> bool:
        return name not in self.excluded and (self.chosen is None or name in self.chosen)

    @staticmethod
    def resolve(
        data: Observations,
        columns: Sequence[Any],
        exclude: Sequence[Any],
        by_kind: Mapping[str, Sequence[Any]],
        groups: Sequence[Sequence[Any]],
    ) -> "Wishes":
        def own(keyword: str, names: Sequence[Any]) -> tuple[str, ...]:
            with located(keyword):
                return tuple(dict.fromkeys(map(data.table.resolve, names)))

        kinds: dict[str, str] = {}
        for kind, names in by_kind.items():
            for name in own(option_name(kind), names):
                if kinds.setdefault(name, kind) != kind:
                    raise InputError(f"{name!r} cannot be {kinds[name]} and {kind}. Choose one.")
        own_groups = tuple(own(group_option(), group) for group in groups)
        grouped = [name for group in own_groups for name in group]
        if any(len(group) < 2 for group in own_groups) or len(set(grouped)) < len(grouped):
            raise InputError(
                f"{group_option()}: give each two or more columns, and no column two groups."
            )
        chosen = (
            frozenset([*own(option_name("columns"), columns), *kinds, *grouped])
            if columns
            else None
        )
        return Wishes(chosen, frozenset(own(option_name("exclude"), exclude)), kinds, own_groups)


def choose_sources(
    data: Observations, wishes: Wishes, *, min_count: int
) -> tuple[list[Decision], dict[str, Source], list[str]]:
    """A decision for every column and the sources, both in the table's order; and any doubts."""
    _check_size_at_a_glance(data, wishes, min_count)
    doubts: list[str] = []
    group_of = {name: group for group in wishes.groups for name in group}
    decisions: dict[str, Decision] = {}
    sources: dict[str, Source] = {}
    for first in data.table.names:
        if first in decisions:
            continue
        report_progress(f"Fitting {first}")
        members = group_of.get(first, (first,))
        judged = [_judge(name, data, wishes, min_count) for name in members]
        is_mixed = len({decision.kind == GAUSSIAN for decision, _ in judged}) > 1
        for name, (decision, column) in zip(members, judged, strict=True):
            if decision.kind == LEFT_OUT and len(members) > 1:
                raise InputError(
                    f"{name!r} is left out ({decision.reason}). Take it out of its group."
                )
            if decision.kind == GAUSSIAN and is_mixed:
                decision = _binned_for_group(decision, wishes)
            decisions[name] = decision
            if decision.kind != LEFT_OUT:
                size = len(members)
                sources[name] = encode(name, column, decision.kind, data.truths, group_size=size)
                doubts += column_doubts(name, column, data)
        _check_size(len(sources), len(data.truths))
    ordered = [decisions[name] for name in data.table.names]
    if not sources:
        reasons = "".join(f"{d.column}: {d.reason}. " for d in ordered[:5])
        raise InputError(
            f"no column can serve as a source. {reasons}Add rows, lower {option('min_count')}, "
            f"or name a column in {option(CATEGORICAL)}, {option(GAUSSIAN)} or {option(BINNED)}."
        )
    return ordered, {name: sources[name] for name in data.table.names if name in sources}, doubts


def _judge(
    name: str, data: Observations, wishes: Wishes, min_count: int
) -> tuple[Decision, pd.Series]:
    if not wishes.allows(name):
        return Decision(name, LEFT_OUT, "as asked"), pd.Series()
    with located(f"{'column' if data.table.is_wide else 'source'} {name!r}"):
        column, wanted = data.readings(name), wishes.kinds.get(name)
        return decide(name, column, data, wanted=wanted, min_count=min_count), column


def _binned_for_group(decision: Decision, wishes: Wishes) -> Decision:
    if decision.column in wishes.kinds:
        raise InputError(
            f"{decision.column!r} is to be Gaussian, but others in its group are not. "
            f"Name them all in {option(GAUSSIAN)}, or none."
        )
    return replace(decision, kind=BINNED, reason="measurements in a group that is not Gaussian")


def _check_size_at_a_glance(data: Observations, wishes: Wishes, min_count: int) -> None:
    """Judging thousands of columns takes seconds, so plain numbers are counted beforehand."""
    names = [*filter(wishes.allows, data.table.names)]
    if not data.table.is_wide or len(names) <= MAX_FITTED_SOURCES:
        return
    sources = 0
    for name in names:
        cells = data.table.cells(name).to_numpy()[data.cases.rows]
        if cells.dtype.kind in "if":
            is_up = ~np.isnan(cells)
            counts = np.bincount(data.truths[is_up], minlength=len(data.hypotheses))
            distinct = np.unique(cells[is_up])
            # Many whole numbers may be an identifier.
            is_plain = 1 < len(distinct) <= FEW_VALUES or (distinct != distinct.round()).sum() > 1
            sources += int(is_plain and counts.min() >= min_count)
            _check_size(sources, len(data.truths))


def _check_size(sources: int, rows: int) -> None:
    if sources > MAX_FITTED_SOURCES or sources * rows > MAX_CELLS:
        raise TooLargeError(
            f"{sources:,} or more sources on {rows:,} rows are past the limit of "
            f"{MAX_FITTED_SOURCES:,} sources and {MAX_CELLS:,} cells. Choose some with "
            f"{option('columns')}, or raise {option('min_count')}."
        )
