"""The model that a test runs on, and for each fold one that was learnt without its cases.

Whatever is chosen from the labels, the number of states and the sources to keep, is chosen again
without each fold. So a lucky choice does not flatter the cases that set the thresholds.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from regionlab.fitting.cases import Cases, at_most
from regionlab.fitting.estimators import FOLDS, Blocks, Laws, Source, complete_rows
from regionlab.fitting.promises.states import Shape, with_states
from regionlab.fitting.record import Encoded
from regionlab.fitting.units import Units
from regionlab.model import values
from regionlab.model.cells import law_of_all_raters
from regionlab.model.model import Group, Model
from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.designing.targets import UnreachableError
from regionlab.sequential.procedure import SequentialTest
from regionlab.support.parallel import run_tasks
from regionlab.support.progress import report_progress
from regionlab.support.spelling import option
from regionlab.tables.recipe import listed

FITTED_FAMILIES = ("categorical", "gaussian")
# The sizes of tree that are tried. Leaves can be compact only among so few sources.
LEAVES, FEW_SOURCES = (8, 32, 128), 10
# Shapes are tried on this share of the folds, and only so many go on to the rest.
SCREENED_SHARE, FINALISTS = 0.3, 2
# States must lower the held-out loss by this share, and beyond that by this many standard errors.
LEAST_GAIN, CLEAR_SCORE = 0.02, 2
# Laws are often too sure, which thresholds mend. So they are compared at the best of these powers.
POWERS = np.geomspace(1 / 64, 2, 15)
# No case costs more than one whose class was given this chance.
LEAST_CHANCE = 1e-3
# In place of the log of 0, so that logs can be subtracted.
LEAST_LOG = -1e4
# States are learnt from about this many cells at most. A table with more needs fewer folds too.
MOST_CELLS, FOLDS_OF_A_LARGE_TABLE = 1_000_000, 3
# Sources to keep are compared on this many rows.
COMPARED_ROWS = 2000


class Fold(NamedTuple):
    """A model, and by case whether it was learnt without it."""

    model: Model
    is_unseen: Bools


class Learner:
    """Learns models for tests like `test`. `encoded` has the readings of `cases.rows`."""

    def __init__(
        self,
        test: SequentialTest,
        cases: Cases,
        units: Units,
        encoded: Encoded,
        seed: int,
        may_split: bool,
    ) -> None:
        model = test.model
        self.model, self.cases, self.units, self.seed = model, cases, units, seed
        self._readings, self._truths = encoded.readings, cases.truths[cases.of_row]
        self._usable, count = _usable_sources(test), len(model.hypotheses)
        self._may_split, self._numbers = may_split, encoded.measurements() if may_split else {}
        self._prior = np.full(count, 1 / count) if test.prior is None else test.prior
        self._weights = (self._prior / np.bincount(cases.truths))[cases.truths]
        self._own = Fold(model, np.zeros(len(cases.first), dtype=bool))

    @property
    def cells_in_a_row(self) -> int:
        """A rater's test reads no more than an item's answers, however many raters there are."""
        filled = (~np.isnan(self._readings)).sum(axis=1).mean()
        return int(filled + 1) if has_raters(self.model) else len(self.model.sources)

    def folds(self, keep: int | None) -> list[Fold]:
        """With so many sources, or all. The last has seen every case, and is the test's own."""
        if keep is None:
            return self._whole if self.model.estimate else [self._own]
        report_progress(f"Choosing {keep} sources")
        kept = [self._best_sources(fold, keep) for fold in self._whole]
        pairs = zip(self._plain, kept, strict=True)
        return self._split([Fold(_only(model, names), unseen) for (model, unseen), names in pairs])

    def readings(self, model: Model, rows: Ints) -> Floats:
        """Some of the rows, as one of the learnt models reads them."""
        columns = [*map(self.model.source_index, model.sources)]
        if has_raters(model):  # The places for new raters follow.
            columns += range(len(columns), self._readings.shape[1])
        readings = self._readings[np.ix_(rows, np.array(columns))]
        for name, numbers in self._numbers.items() if model.has_states else ():
            if name in model.sources:
                column = readings[:, model.source_index(name)]
                is_known = np.isfinite(column)
                column[is_known] = model.part(name).law.encode(numbers[rows[is_known]])
        return readings

    @cached_property
    def _plain(self) -> list[Fold]:
        model, cases = self.model, self.cases
        most = FOLDS_OF_A_LARGE_TABLE if self._readings.size > MOST_CELLS else FOLDS
        blocks = Blocks.deal(cases, self.units, np.random.default_rng(self.seed), most)
        sources = _sources(model, self._readings)
        parts = [[sources[member] for member in group.members] for group in model.groups]
        rare = listed(model.estimate["raters"].get("rare")) if has_raters(model) else None
        if rare is None:
            pairs = zip(model.groups, parts, strict=True)
            parts = [part for group, part in pairs if self._was_fitted(group, part)]
        smoothing = values.number("estimate.smoothing", model.estimate.get("smoothing", 1))
        refitted = Laws(parts, blocks, smoothing, rare).without_folds(model)
        folds = [Fold(each, is_unseen[cases.first]) for each, is_unseen in refitted]
        folds.append(self._own)
        if len(self._usable) == len(model.sources) or rare is not None:
            return folds
        return [Fold(_only(each, self._usable), is_unseen) for each, is_unseen in folds]

    @cached_property
    def _whole(self) -> list[Fold]:
        return self._split(self._plain)

    def _was_fitted(self, group: Group, members: list[Source]) -> bool:
        """If it cannot have been, these rows are new to the law, which then needs no folds."""
        rows = complete_rows(members)
        return (
            bool(self.model.estimate)
            and group.law.family in FITTED_FAMILIES
            and np.bincount(self._truths[rows], minlength=len(self._prior)).min() >= 2
            and all(np.ptp(member.readings[rows]) for member in members)
        )

    def _split(self, plain: list[Fold]) -> list[Fold]:
        """With states, if they clearly pay whichever fold is left out. The folds that stand in for
        a test must be of its kind, or their thresholds would be on another scale."""
        if not self._may_split or self.units.counts(self.cases.truths).min() < 2:
            return plain
        *folds, own = plain
        candidates = dict(self._promising_states(folds))
        if not candidates:
            return plain
        without, *losses = map(self._losses, [folds, *candidates.values()])
        chosen = []
        for fold in plain:
            best = int(np.argmin(np.dot(losses, ~fold.is_unseen)))
            gains = ((1 - LEAST_GAIN) * without - losses[best]) * ~fold.is_unseen
            if gains.sum() <= CLEAR_SCORE * np.linalg.norm(np.bincount(self.units.of_case, gains)):
                return plain
            chosen.append(list(candidates)[best])
        split = [candidates[shape][k] for k, shape in enumerate(chosen[:-1])]
        return [*split, self._grow(own, chosen[-1])]

    def _promising_states(self, folds: list[Fold]) -> Iterator[tuple[Shape, list[Fold]]]:
        """The folds with states, in the shapes that do best on the first few folds."""

        def grown(some: list[Fold], shape: Shape) -> list[Fold]:
            report_progress(f"Trying states from {shape.leaves} leaves")
            finished = dict(run_tasks(partial(self._grow, shape=shape), some))
            return [finished[k] for k in range(len(some))]

        few = math.ceil(SCREENED_SHARE * len(folds))
        firsts, losses = {}, dict[Shape, float]()

        def best_with(shape: Shape) -> Shape:
            firsts[shape] = grown(folds[:few], shape)
            losses[shape] = self._losses(firsts[shape]).sum()
            return min(losses, key=losses.__getitem__)

        for leaves in LEAVES:
            if (best := best_with(Shape(leaves))).leaves < leaves:
                break  # Larger trees have stopped helping.
        best_with(best._replace(blur=0))  # For classes that sharp limits part.
        if len(folds[0].model.sources) <= FEW_SOURCES:  # For classes that lie side by side.
            best_with(Shape(max(best.leaves, LEAVES[1]), 0.025, quantiles=24, is_compact=True))
        without = self._losses(folds[:few]).sum()
        for shape in sorted(losses, key=losses.__getitem__)[:FINALISTS]:
            if losses[shape] < without:
                yield shape, firsts[shape] + grown(folds[few:], shape)

    def _grow(self, fold: Fold, shape: Shape) -> Fold:
        model, cases, numbers = fold.model, self.cases, self._numbers
        rows = self._seen_rows(fold, MOST_CELLS // len(model.sources))
        sources = _sources(model, self.readings(model, rows))
        for k, source in enumerate(sources):
            if source.name in numbers:
                measured = np.where(source.is_up, numbers[source.name][rows], np.nan)
                sources[k] = Source(source.name, measured, None)
        split = with_states(
            model, sources, cases.of_row[rows], self._truths[rows], self._prior, shape
        )
        return Fold(split, fold.is_unseen)

    def _seen_rows(self, fold: Fold, most: int) -> Ints:
        rows = np.flatnonzero(~fold.is_unseen[self.cases.of_row])
        return rows[at_most(most, self._truths[rows], self.seed)]

    def _losses(self, folds: Sequence[Fold]) -> Floats:
        """By case, its weighted log loss once every cell is read by the model that never saw it."""
        cases = self.cases
        logs = np.zeros((len(cases.first), len(self._prior)))
        for model, is_unseen in folds:
            rows = np.flatnonzero(is_unseen[cases.of_row])
            by_row = sum(_evidence(model, model.groups, self.readings(model, rows)))
            starts = np.flatnonzero(np.diff(cases.of_row[rows], prepend=-1))
            logs[is_unseen] = _by_hypothesis(model, np.add.reduceat(by_row, starts))
        weights = self._weights * np.any([fold.is_unseen for fold in folds], axis=0)
        by_power = [weights * self._loss(power * logs, cases.truths) for power in POWERS]
        return min(by_power, key=np.sum)

    def _loss(self, logs: Floats, truths: Ints) -> Floats:
        posterior = softmax(logs + np.log(self._prior), axis=1)
        return np.asarray(-np.log(posterior[np.arange(len(truths)), truths] + LEAST_CHANCE))

    def _best_sources(self, fold: Fold, count: int) -> list[str]:
        """The better of two sets, by the loss on cases that the model saw. One is built a source
        at a time. The other has those that would be missed most, which may tell only together."""
        model, rows = fold.model, self._seen_rows(fold, COMPARED_ROWS)
        truths = self._truths[rows]
        weights = self._prior[truths] / np.bincount(truths)[truths]
        parts = [*map(model.part, model.sources)]
        evidence = _evidence(model, parts, self.readings(model, rows))
        pairs = zip(model.sources, evidence, strict=True)
        by_source = {name: logs for name, logs in pairs if name in self._usable}

        def loss(logs: Any) -> float:
            return float(weights @ self._loss(_by_hypothesis(model, logs), truths))

        built, whole = list[str](), np.asarray(sum(by_source.values()))
        total = np.zeros_like(whole)
        for _ in range(min(count, len(by_source))):
            others = [name for name in by_source if name not in built]
            built.append(min(others, key=lambda name: loss(total + by_source[name])))
            total = total + by_source[built[-1]]
        missed = sorted(by_source, key=lambda name: -loss(whole - by_source[name]))[:count]
        return min(built, missed, key=lambda names: loss(sum(by_source[name] for name in names)))


def _usable_sources(test: SequentialTest) -> list[str]:
    """Those that some action reads, and of which the rates and the caps allow one reading."""
    model = test.model
    caps = np.array([test.cap.get(name, np.inf) for name in model.budgets])
    is_usable = (model.costs <= caps[:, None]).all(axis=0) & model.affordable & model.selectable
    if not is_usable.any():
        raise UnreachableError(
            "every source costs more than a cap or a rate of 0 allows, or is in no action. "
            f"Raise {option('cap')} or the rate."
        )
    return list(model.source_names(np.flatnonzero(is_usable)))


def has_raters(model: Model) -> bool:
    """Whether the model has a law of all raters, and was not edited to have other sources."""
    if "raters" not in model.estimate:
        return False
    outcomes = law_of_all_raters(model).outcomes
    return all(g.law.outcome_names() == outcomes and not g.law.is_joint for g in model.groups)


def _sources(model: Model, readings: Floats) -> list[Source]:
    """A reading that gives no evidence is taken for an empty cell."""
    sources = []
    for name, column in zip(model.sources, readings.T, strict=False):
        outcomes = model.part(name).law.outcome_names()
        known = np.where(np.isfinite(column), column, -1 if outcomes else np.nan)
        sources.append(Source(name, known.astype(np.int32) if outcomes else known, outcomes))
    return sources


def _evidence(model: Model, parts: Sequence[Group], readings: Floats) -> Iterator[np.ndarray]:
    """For each part, log-likelihoods by [row, state]. They are 0 unless all of it was read."""
    for part in parts:
        own = readings[:, part.members]
        is_known = np.isfinite(own).all(axis=1)
        logs = np.zeros((len(own), len(model.states)), np.float32)
        found = part.law.log_likelihoods(own[is_known] if part.law.is_joint else own[is_known, 0])
        logs[is_known] = np.maximum(found, LEAST_LOG)
        yield logs


def _by_hypothesis(model: Model, logs: Floats) -> Floats:
    """From log-likelihoods by [row, state] to those of the mixtures."""
    shares = model.shares[:, None] * np.eye(len(model.hypotheses))[model.hypothesis_of]
    return np.asarray(np.log(softmax(logs, axis=1) @ shares + values.SMALLEST_NORMAL))


def _only(model: Model, names: list[str]) -> Model:
    """The model without its other sources, whose columns a table then need not have."""
    estimate = {key: entry for key, entry in model.estimate.items() if key != "raters"}
    if estimate:
        dropped = [name for name in model.sources if name not in names]
        estimate["left_out"] = [*listed(estimate.get("left_out")), *dropped]
    arguments = model.arguments()

    def own(by_source: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in by_source.items() if name in names}

    sets = {tuple(own(dict.fromkeys(action))) for action in arguments.get("sets", ())} - {()}
    return model.replace(
        sources={model.source_names(p.members): p.law for p in model.selection_laws(names)},
        available=own(dict(zip(model.sources, model.availability.chances, strict=True))),
        readings=own(arguments["readings"]),
        budgets={name: replace(b, cost=own(b.cost)) for name, b in model.budgets.items()},
        estimate=estimate,
        **({"sets": sorted(sets)} if sets else {}),
    )
