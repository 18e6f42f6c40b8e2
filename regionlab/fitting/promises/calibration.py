"""A test whose thresholds come from held-out cases, or a refusal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from regionlab.fitting.cases import gather_cases, match_classes
from regionlab.fitting.promises.held_out_cases import HeldOutCases, Trace
from regionlab.fitting.promises.learning import Learner
from regionlab.fitting.promises.promise import Promise, beats_chance
from regionlab.fitting.promises.result import (
    ErrorTradeOff,
    HeldOutDesign,
    ignored_notes,
    never_declared_sentence,
    weighs_sources,
)
from regionlab.fitting.promises.runs import NEW_RATERS, Endings, tallies, tally
from regionlab.fitting.record import Encoded, find_table, read_for_model
from regionlab.fitting.result import Fit, counted
from regionlab.fitting.rows import Rows
from regionlab.fitting.units import find_units
from regionlab.model import values
from regionlab.model.cells import NO_EVIDENCE
from regionlab.model.model import Model
from regionlab.model.values import Ints, whole_seed
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.goals import Errors, error_goal, prior_shares
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.stopping import UNDECIDED
from regionlab.support.errors import InputError
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.tables.reading import Data
from regionlab.tables.recipe import Layout, option_name
from regionlab.tables.text import tidy

# These read for the class, where other rules set state against state. The first is quicker.
RULES_FOR_STATES = ("bhattacharyya", "mutual-information")


def labelled_table(
    model: Model | Fit, data: Data | None, label: Any, labels: Data | None, layout: Layout
) -> Rows:
    """The cases for a design: the given table, or else the fit's, or the one that is recorded."""
    report_progress("Reading the table")
    if isinstance(model, Fit):
        own = model._sample.data.table
        if data is None and labels is None and tidy(label) in ("", own.recipe.label):
            return own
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

    def __init__(self, model: Model, table: Rows, prior: Any, seed: Any, **choices: Any) -> None:
        if model.estimate and model.has_states:
            raise InputError(
                "states: `fit` gives a class one law, so these cannot be fitted again without "
                "each case. Use the model that `fit` made, or drop `estimate` and give new cases."
            )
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
        encoded = Encoded(model, table, cases.rows)
        encoded.require_columns(model.sources)
        units = find_units(table, cases, [*encoded.columns.values()])
        self._recipe, self._unused = table.recipe, encoded.unused
        names = np.array([*model.sources, *[NEW_RATERS] * encoded.new_raters.shape[1]], object)
        self._no_evidence = Counter(names[np.nonzero(encoded.readings == NO_EVIDENCE)[1]])
        if not table.recipe.has_runs:
            model = _for_single_rows(model)
        is_from_data = isinstance(prior, str) and prior == "data"
        self._prior = counts / counts.sum() if is_from_data else prior_shares(model, prior)
        self._choices = choices
        endless = self._test(model)  # So that a wrong choice is refused before any work.
        if choices["minimize"] is None and weighs_sources(endless):
            choices["minimize"] = next(iter(model.budgets), None)
        # New raters have no states to take their laws from.
        is_fitted = bool(model.estimate) and "raters" not in model.estimate
        may_split = is_fitted and choices["rule"] in (None, "default", *RULES_FOR_STATES)
        self._learner = Learner(endless, cases, units, encoded, whole_seed(seed), may_split)

    def trade_off(self, errors: Sequence[Errors], keep: Any) -> ErrorTradeOff:
        """Raises `UnreachableError` if the cases support none of the designs."""
        model, designs, refusals = self._learner.model, {}, {}
        promises = [
            Promise.of_goal(model.hypotheses, error_goal(model, e, self._prior)) for e in errors
        ]
        if len({each.level for each in promises}) < len({(*each.errors,) for each in promises}):
            raise InputError(
                "errors: each test goes by its largest, and two share one. Design them apart."
            )
        counts = _counts_to_keep(keep, len(model.sources), len(promises))
        for count in counts:
            cases = HeldOutCases(self._learner, count, self._test, self._recipe.has_runs)
            for promise in sorted(promises, key=lambda each: -each.level):
                key = count if count and len(counts) > 1 else promise.level
                try:
                    designs[key] = self._design(cases, promise, is_kept=count is not None)
                except UnreachableError as refusal:
                    refusals[key] = refusal
        if not designs:
            raise next(iter(refusals.values()))
        refused = {key: str(reason) for key, reason in refusals.items()}
        varied = "keep" if len(counts) > 1 else "error"
        return ErrorTradeOff(designs=designs, refused=refused, varied=varied)

    def _test(self, model: Model, thresholds: Any = np.inf) -> SequentialTest:
        """Its sampling does not depend on the thresholds: one for each truth, or one for all."""
        choices = dict[str, Any](self._choices, aim=0, prior=self._prior, pools_states=True)
        if model.has_states and choices["rule"] in (None, "default"):
            choices["rule"] = RULES_FOR_STATES[0]
        if self._prior is not None and np.ndim(thresholds):
            return SequentialTest(model, None, -np.inf, odds=thresholds[0], **choices)
        table = np.broadcast_to(thresholds, (len(model.hypotheses),) * 2)
        return SequentialTest(model, None, table, **choices)

    def _design(self, cases: HeldOutCases, promise: Promise, *, is_kept: bool) -> HeldOutDesign:
        """Raises `UnreachableError` if the cases do not support the promise."""
        truths, units = self._learner.cases.truths, self._learner.units
        (thresholds, trace), model = cases.lowest_thresholds(promise), cases.model
        endings, own = cases.stopped_as(partial(self._test, thresholds=thresholds))
        _require_some_use(promise, truths, endings, trace)
        declared = set(np.unique(endings.decision).tolist())
        never = tuple(name for k, name in enumerate(model.hypotheses) if k not in declared)
        stored = promise.to_json() | {"label": self._recipe.label}
        if never:
            stored["words"] = f"{promise.sentence} {never_declared_sentence(never)}"
        return HeldOutDesign(
            test=self._test(model, thresholds).replace(promise=stored),
            promise=promise,
            never_declared=never,
            kept=model.sources if is_kept else None,
            truths=tallies(model, endings, truths, units),
            overall=tally(model, endings, truths, units),
            every_source=tally(model, trace.endings, truths, units),
            read_shares=own.read_shares(model.sources),
            ignored=dict(self._no_evidence + self._unused),
            notes=(*units.notes, *ignored_notes(self._no_evidence, self._unused)),
            _recipe=self._recipe,
            _units=units,
        )


def _counts_to_keep(keep: Any, sources: int, errors: int) -> Sequence[int | None]:
    if keep is None:
        return [None]
    name = option_name("keep")
    counts = sorted({values.count(name, each) for each in np.ravel(keep).tolist()})
    if not counts or counts[-1] > sources:
        raise InputError(
            f"{name}: the model has {counted(sources, 'source')}. Keep 1 to {sources}."
        )
    if len(counts) > 1 and errors > 1:
        raise InputError(f"{name}: several counts are compared at one error. Give only one.")
    return counts


def _require_some_use(promise: Promise, truths: Ints, endings: Endings, trace: Trace) -> None:
    """Noise keeps any promise, by guessing seldom enough. Such a test is no answer."""
    decisions = np.full(len(truths), UNDECIDED)
    decisions[endings.case[endings.is_first]] = endings.decision[endings.is_first]
    if not any(
        beats_chance(truths[guesses != UNDECIDED], guesses[guesses != UNDECIDED])
        for guesses in (decisions, trace.likeliest)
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
        name: replace(budget, rate=budget.rate and max(budget.rate, sum(budget.cost.values())))
        for name, budget in model.budgets.items()
    }
    readings = dict(zip(model.sources, np.minimum(model.readings, 1), strict=True))
    return model.replace(readings=readings, budgets=budgets)
