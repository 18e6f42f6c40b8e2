"""A test whose thresholds come from held-out cases, or a refusal."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from regionlab.fitting.cases import gather_cases, match_classes
from regionlab.fitting.promises.binomial import beats_chance
from regionlab.fitting.promises.encoding import absent_columns, encode_rows
from regionlab.fitting.promises.held_out_cases import HeldOutCases, Readout
from regionlab.fitting.promises.promise import Promise, TooFewCasesError
from regionlab.fitting.promises.report import ignored_notes, never_declared_sentence, weighs_sources
from regionlab.fitting.promises.result import ErrorTradeOff, HeldOutDesign
from regionlab.fitting.promises.runs import NEW_RATERS, Endings, tallies, tally
from regionlab.fitting.promises.thresholds import lowest_thresholds
from regionlab.fitting.record import find_table, read_for_model
from regionlab.fitting.result import Fit
from regionlab.fitting.rows import Rows
from regionlab.fitting.units import find_units
from regionlab.model.budget import Budget
from regionlab.model.cells import NO_EVIDENCE
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import Errors, error_goal, prior_shares
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.simulator.runs import whole_seed
from regionlab.sequential.stopping import UNDECIDED
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.tables.reading import Data
from regionlab.tables.recipe import Layout


def labelled_table(
    model: Model | Fit, data: Data | None, label: Any, labels: Data | None, layout: Layout
) -> Rows:
    """The cases for a design: the given table, or else the fit's, or the one that is recorded."""
    report_progress("Reading the table")
    if isinstance(model, Fit):
        if data is None:
            return model._sample.data.table
        model = model.model
    data = find_table(model, "data") if data is None else data
    if data is None:
        raise InputError(
            "a promise about new cases needs labelled ones, and this model does not say where its "
            f"table is. Give it with {option('data')}, or use {option('trust_laws', True)} if the "
            "laws are known to be right."
        )
    labels = find_table(model, "labels") if labels is None else labels
    return read_for_model(model, data, labels, label, layout)


class Calibration:
    """One table's cases, ready to set a test's thresholds for any error.

    The arguments are those of `design`, and `table` has been read for the model.
    """

    def __init__(
        self,
        model: Model,
        table: Rows,
        *,
        prior: Any,
        rule: Any,
        minimize: str | None,
        seed: Any,
        **bounds: Any,
    ) -> None:
        if table.labels is None:
            raise InputError(
                "there are no labels, so no error can be counted. Name their column with "
                f"{option('label')}, or their table with {option('labels')}."
            )
        cases = gather_cases(table, match_classes(table, model.hypotheses), labelled_only=True)
        counts = np.bincount(cases.truths, minlength=len(model.hypotheses))
        if counts.min() < 2:
            raise InputError(
                f"there are {counts.min()} cases of {model.hypotheses[counts.argmin()]!r}. "
                "Give a table with labelled cases of every hypothesis."
            )
        self._recipe = table.recipe
        encoded = encode_rows(model, table, cases.rows)
        if encoded.absent:
            raise absent_columns(encoded.absent, table)
        units = find_units(table, cases, [*encoded.columns.values()])
        useless = (encoded.readings == NO_EVIDENCE).sum(axis=0).tolist()
        names = [*model.sources, *[NEW_RATERS] * encoded.new_raters.shape[1]]
        self._no_evidence, self._unused = Counter[str](), encoded.unused
        for name, count in zip(names, useless, strict=True):
            self._no_evidence += {name: count}
        if not table.recipe.has_runs:
            model = _for_single_rows(model)
        is_from_data = isinstance(prior, str) and prior == "data"
        if minimize is None and weighs_sources(rule):
            minimize = next(iter(model.budgets), None)
        endless = SequentialTest(
            model,
            None,
            np.inf,
            rule=rule,
            aim=0,
            prior=counts / counts.sum() if is_from_data else prior_shares(model, prior),
            minimize=minimize,
            **bounds,
        )
        self._cases = HeldOutCases(
            endless, cases, units, encoded.readings, table.recipe.has_runs, whole_seed(seed)
        )
        self._readouts: dict[bool, Readout] = {}

    def trade_off(self, errors: Sequence[Errors]) -> ErrorTradeOff:
        """Raises `UnreachableError` if the cases support none of the errors."""
        model, prior = self._cases.test.model, self._cases.test.prior
        promises = [Promise.of_goal(model.hypotheses, error_goal(model, e, prior)) for e in errors]
        designs, refusals = {}, {}
        for promise in sorted(promises, key=lambda each: -each.level):
            try:
                designs[promise.level] = self._design(promise)
            except UnreachableError as refusal:
                refusals[promise.level] = refusal
        if not designs:
            raise next(iter(refusals.values()))
        return ErrorTradeOff(designs=designs, refused={e: str(why) for e, why in refusals.items()})

    def _design(self, promise: Promise) -> HeldOutDesign:
        """Raises `UnreachableError` if the cases do not support the promise."""
        cases, model = self._cases, self._cases.test.model
        try:
            limits = cases.limits(promise)
        except TooFewCasesError as refusal:
            refusal.args = (f"{refusal} {cases.units.sentence()}".rstrip(),)
            raise
        if limits.separate not in self._readouts:
            self._readouts[limits.separate] = cases.read_to_the_end(limits.separate)
        readout = self._readouts[limits.separate]
        report_progress("Lowering the thresholds")
        thresholds = lowest_thresholds(readout.traces, limits)
        if thresholds is None:
            raise UnreachableError(
                "too many cases have readings that the model calls impossible under their own "
                "class. Mend its laws, or fit them to this table."
            )
        test = _with_thresholds(cases.test, thresholds)
        endings, truths, units = cases.stopped_as(test), cases.truths, cases.units
        _require_some_use(promise, truths, endings, readout)
        declared = set(np.unique(endings.decision).tolist())
        never = tuple(name for k, name in enumerate(model.hypotheses) if k not in declared)
        stored = promise.to_json() | {"label": self._recipe.label}
        if never:
            stored["words"] = f"{promise.sentence} {never_declared_sentence(never)}"
        return HeldOutDesign(
            test=test.replace(promise=stored),
            promise=promise,
            never_declared=never,
            truths=tallies(model, endings, truths, units),
            overall=tally(model, endings, truths, units),
            every_source=tally(model, readout.endings, truths, units),
            read_shares=endings.read_shares(model.sources),
            ignored=dict(self._no_evidence + self._unused),
            notes=(
                *filter(None, [units.sentence()]),
                *ignored_notes(self._no_evidence, self._unused),
            ),
            _recipe=self._recipe,
            _units=units,
        )


def _require_some_use(promise: Promise, truths: Ints, endings: Endings, readout: Readout) -> None:
    """Noise keeps any promise, by guessing seldom enough. Such a test is no answer."""
    decisions = np.full(len(truths), UNDECIDED)
    decisions[endings.case[endings.is_first]] = endings.decision[endings.is_first]
    if not any(
        beats_chance(truths[guesses != UNDECIDED], guesses[guesses != UNDECIDED])
        for guesses in (decisions, readout.likeliest)
    ):
        raise UnreachableError(
            "on held-out cases, these sources do no better than chance. "
            "Add sources that tell the classes apart, or more cases."
        )
    if not (decisions == truths).any():
        raise UnreachableError(
            f"a test that is wrong {promise.bound} decides no held-out case rightly. "
            "Allow a larger error, or add sources or cases."
        )


def _for_single_rows(model: Model) -> Model:
    """A row has one reading of each source, and no time that a rate could save by idling."""
    budgets = {
        name: Budget(
            budget.cost, budget.rate and max(budget.rate, sum(budget.cost.values())), budget.norm
        )
        for name, budget in model.budgets.items()
    }
    readings = dict(zip(model.sources, np.minimum(model.readings, 1), strict=True))
    return model.replace(readings=readings, budgets=budgets)


def _with_thresholds(test: SequentialTest, thresholds: Floats) -> SequentialTest:
    if test.prior is not None:
        return test.replace(thresholds=-np.inf, odds=thresholds[0])
    return test.replace(thresholds=np.broadcast_to(thresholds, test.thresholds.shape))
