"""`replay`: a saved test, run on each case of a table."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from regionlab.fitting.cases import NO_LABEL, Cases, gather_cases, match_classes
from regionlab.fitting.promises.promise import RISK, Promise
from regionlab.fitting.promises.result import CaseFigures, ignored_notes, replay_report
from regionlab.fitting.promises.runs import (
    Endings,
    Runs,
    Tally,
    cells_read,
    one_test_after_another,
    tallies,
    tally,
)
from regionlab.fitting.record import Encoded, is_recorded_file, read_for_model, with_places
from regionlab.fitting.result import counted
from regionlab.fitting.rows import Rows
from regionlab.fitting.units import Units, find_units
from regionlab.model.cells import NO_EVIDENCE
from regionlab.model.model import Model
from regionlab.model.values import whole_seed
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.saving import load_test, the_test_of
from regionlab.sequential.simulator.estimates import counted_interval
from regionlab.support.displayed import Report
from regionlab.support.errors import InputError
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.text import short_list
from regionlab.tables.reading import Data, located_in
from regionlab.tables.recipe import checked_layout


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Replay(CaseFigures):
    """What a test did on each case of a table.

    Attributes:
        decisions: One row for each case, in the table's order. Its columns name the case, and give
            the `decision` (empty if undecided), the count of `readings`, the `sources` in the order
            read, the spending of each budget, the `leader` and its `lead` in nats, and any `truth`.
            If the cases are the rows of a DataFrame, it has their index.
        overall: The share of all cases that is `undecided`, and their mean `readings` and `spent`.
        truths: The same by truth, with the share that is `wrong`. Empty without labels.
        promise: What the test promised, if anything.
        broken: The truths under which it is clearly wrong more often than that, at 95% confidence.
            If an average is broken, they are all the truths.
        read_shares: By source, the share of the cases in which it was read.
        ignored: By column, how many cells were read and gave no evidence, or belong to no source.
        new_raters: By name, how many answers took the law of all raters.
        notes: What was odd about the table, in sentences.
    """

    decisions: pd.DataFrame = field(repr=False)
    promise: Promise | None
    broken: tuple[str, ...]
    new_raters: dict[str, int]
    _test: SequentialTest = field(repr=False)

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """By truth, a 95% interval for the chance of a wrong decision."""
        return {str(each.truth): _interval(each, RISK / 2) for each in self.truths}

    def to_json(self) -> dict[str, Any]:
        """What `regionlab replay --json` prints: everything but the decisions."""
        promise, document = self.promise, self._figures(self._test, self.promise)
        for entry, ends in zip(document["total_errors"], self.intervals.values(), strict=True):
            entry["interval"] = list(ends)
        return {
            "format": "regionlab.replay/1",
            **document,
            "promise": promise and promise.bound,
            "broken": bool(self.broken) if promise and self.truths else None,
            "new_raters": self.new_raters,
        }

    def _summary(self) -> str:
        return f"{counted(self.overall.cases, 'case')}, {self.overall.undecided:.0%} undecided"

    def _report(self, full: bool = False) -> Report:
        return replay_report(self, full)


@public()
def replay(
    test: Any,
    data: Data,
    *,
    label: str | int | None = None,
    labels: Data | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
) -> Replay:
    """Run a test on each case of a table, using only the cells that it asks for.

    The table is read as the model's own was: with the same missing codes, merged classes and
    cases. It needs no labels. A cell that the model does not know, or that is far from all that it
    explains, is read and gives no evidence.

    Args:
        test: A result of `design`, a `SequentialTest`, or the path of a saved test.
        data: A DataFrame or a file, with a column for each source.
        label: The column of classes, if it is not the one that the model records.
        labels: For a long table, a table of items and their classes.
        header, sheet, separator, decimal: As for `fit`.
        seed: For a test that samples at random.
        progress: Is called with a line of text at each step.

    Returns:
        The decisions and, where there are labels, the errors.

    Examples:
        >>> import regionlab as rl
        >>> import pandas as pd
        >>> model = rl.Model(["well", "ill"], {"fever": rl.Gaussian([37, 39], 0.5)})
        >>> test = rl.SequentialTest(model, None, thresholds=3)
        >>> patients = pd.DataFrame({"fever": [36.8, 38, 39.4]})
        >>> rl.replay(test, patients).decisions["decision"].tolist()
        ['well', nan, 'ill']
    """
    if isinstance(test, str | os.PathLike) and Path(test).suffix.lower() == ".toml":
        raise InputError(f"{test}: this is a model, not a test. Design one from it, and save that.")
    test = load_test(test) if isinstance(test, str | os.PathLike) else the_test_of(test)
    model, seed, promise = test.model, whole_seed(seed), _promise_of(test)
    report_progress("Reading the table")
    layout = checked_layout(header, sheet, separator, decimal)
    usual_label = (test.promise or {}).get("label")
    table = read_for_model(model, data, labels, label, layout, usual_label=usual_label)
    with located_in(data):
        cases = gather_cases(table, match_classes(table, model.hypotheses), labelled_only=False)
        if not len(cases.first):
            raise InputError("there are no cases here. Give a table with rows.")
        encoded = Encoded(model, table, cases.rows)
        has_labels = (cases.truths != NO_LABEL).any()
        if table.recipe.stream and not has_labels:
            first = one_test_after_another(test, encoded.readings, seed)
            cases = Cases(cases.rows, first, np.full(len(first), NO_LABEL))
        units = Units(np.arange(len(cases.first)))
        if has_labels:
            units = find_units(table, cases, [*encoded.columns.values()])
        runs = Runs.of_cases(cases, table.recipe.has_runs)
        endings, columns, no_evidence = _run(test, runs, encoded, seed)
        encoded.require_columns(no_evidence)
    truths = tallies(model, endings, cases.truths, units) if has_labels else ()
    decisions = _decisions(model, table, cases, endings, columns)
    if isinstance(data, pd.DataFrame) and table.is_wide and not table.recipe.has_runs:
        decisions.index = data.index[cases.rows]
    return Replay(
        decisions=decisions,
        overall=tally(model, endings, cases.truths, units),
        truths=truths,
        promise=promise,
        broken=_broken(promise, truths) if promise and truths else (),
        read_shares=endings.read_shares(model.sources),
        ignored=dict(no_evidence + encoded.unused),
        new_raters=dict(encoded.placed),
        notes=(
            *ignored_notes(no_evidence, encoded.unused),
            *_notes(table, cases, units, encoded.placed, is_recorded_file(model, data)),
        ),
        _test=test,
    )


def _run(
    test: SequentialTest, runs: Runs, encoded: Encoded, seed: int
) -> tuple[Endings, pd.DataFrame, Counter[str]]:
    """Also by case the sources, the leader and its lead; and by source the cells that were read
    and gave no evidence."""
    known, model = len(test.model.sources), with_places(test.model, encoded.readings)
    if model is not test.model:
        test = test.replace(model=model, policies=None)
    endings, frames, done, no_evidence = [], [], 0, Counter[str]()
    report_progress("Starting the test")
    for some, recorded in runs.in_pieces(test, encoded.readings, seed=seed):
        endings.append(Endings.of(model, some, recorded, known))
        _, rows, sources = cells_read(some, recorded)
        names, is_new = np.array(model.sources, dtype=object)[sources], sources >= known
        names[is_new] = encoded.new_raters[rows[is_new], sources[is_new] - known]
        no_evidence.update(names[encoded.readings[rows, sources] == NO_EVIDENCE])
        ends, in_order = endings[-1].readings.cumsum().tolist(), names.tolist()
        listed = ["; ".join(in_order[start:end]) for start, end in pairwise([0, *ends])]
        frames.append(
            pd.DataFrame({"sources": listed, "leader": recorded.leader, "lead": recorded.lead})
        )
        done += len(some.first)
        report_progress(f"Replaying: {done:,} of {len(runs.first):,} cases")
    return Endings.joined(endings), pd.concat(frames, ignore_index=True), no_evidence


def _decisions(
    model: Model, table: Rows, cases: Cases, endings: Endings, columns: pd.DataFrame
) -> pd.DataFrame:
    def named(positions: Any) -> pd.Categorical:
        return pd.Categorical.from_codes(positions, list(model.hypotheses))

    own = {"decision": named(endings.decision), "readings": endings.readings}
    own["sources"] = columns["sources"]
    last = {"leader": named(columns["leader"].where(columns["lead"] > 0, -1))}
    last["lead"] = columns["lead"].round(4)
    if (cases.truths != NO_LABEL).any():
        last["truth"] = named(cases.truths)
    for name, spent in zip(model.budgets, endings.spent.T, strict=True):
        own[f"{name} spent" if name in own | last else name] = spent.round(10)
    names = table.case_names
    ids = table.ids if names is None else pd.Index(names, name=table.recipe.case)
    heading = f"{ids.name} of the case" if ids.name in own | last else ids.name
    return pd.DataFrame({heading: ids[cases.rows[cases.first]].to_numpy()} | own | last)


def _promise_of(test: SequentialTest) -> Promise | None:
    """The promise from held-out cases, or else what the thresholds prove if the laws are true."""
    names = test.model.hypotheses
    if test.promise is not None and "errors" in test.promise:
        return Promise.from_json(names, test.prior, test.promise)
    if test.prior is not None and test.odds is not None:
        return Promise(names, np.array([1 / (1 + np.exp(test.odds.min()))]), test.prior)
    bounds = np.minimum(np.exp(-np.maximum(test.thresholds, 0)).sum(axis=0) - 1, 1)
    return Promise(names, bounds, None) if (bounds < 1).any() else None


def _interval(each: Tally, tail: float) -> tuple[float, float]:
    if not each.cases:
        return 0.0, 1.0
    wrong_units = round(each.wrong * each.cases) * each.units / each.cases
    return counted_interval(wrong_units, each.units, tail)[::2]


def _broken(promise: Promise, truths: tuple[Tally, ...]) -> tuple[str, ...]:
    wrong, cases = np.array([(each.wrong, each.units) for each in truths]).T
    if promise.prior is None:
        tail = RISK / np.count_nonzero(cases)
        lows = [_interval(each, tail)[0] for each in truths]
        return tuple(np.array(promise.hypotheses, dtype=object)[lows > promise.errors])
    # The classes may come in other shares here. Weighting them is worth this many plain cases.
    effective = 1 / (promise.prior[cases > 0] ** 2 / cases[cases > 0]).sum()
    low, *_ = counted_interval(effective * (promise.prior @ wrong), effective, RISK)
    return promise.hypotheses if low > promise.errors[0] else ()


def _notes(
    table: Rows, cases: Cases, units: Units, new_raters: Counter[str], is_fitted: bool
) -> Iterator[str]:
    if is_fitted:
        yield "The model was fitted to this very table, so these cases flatter the test."
    yield from table.notes
    if units.are_grouped:
        yield f"The intervals are for {units.count:,} units of cases that {units.signs}."
    if new_raters:
        yield (
            f"{counted(len(new_raters), 'new rater')} gave {counted(new_raters.total(), 'answer')}"
            f", read by the law of all raters: {short_list(new_raters)}."
        )
    if table.labels is not None:
        others = table.labels.iloc[cases.rows[cases.first][cases.truths == NO_LABEL]].dropna()
        if len(others):
            yield (
                f"No error is counted for {counted(len(others), 'case')} of a class that the model "
                f"lacks: {short_list(others.unique())}."
            )
    if table.recipe.stream and (cases.truths == NO_LABEL).all():
        yield "The stream has no labels, so each test begins on the row after the last one ended."
