"""The labelled rows of a table: their classes, and the cases into which they are gathered.

A case is what one test decides: a row, the rows that share a name, or a stretch of one label.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from regionlab.fitting.rows import Rows
from regionlab.model.limits import MAX_HYPOTHESES
from regionlab.model.values import Ints
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.spelling import option
from regionlab.tables.recipe import Recipe, option_name
from regionlab.tables.text import category_key, find_name, tidy

NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class Cases:
    """Some rows of a table, in an order that keeps each case together.

    Attributes:
        rows: Positions in the table.
        first: By case, where its rows begin in `rows`.
        truths: By case, its hypothesis or `NO_LABEL`.
    """

    rows: Ints
    first: Ints
    truths: Ints

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.first, append=len(self.rows))

    @property
    def last(self) -> Ints:
        """By case, where its rows end, exclusively."""
        return self.first + self.lengths

    @cached_property
    def of_row(self) -> Ints:
        return np.repeat(np.arange(len(self.first)), self.lengths)


def gather_cases(table: Rows, truths: Ints, *, labelled_only: bool) -> Cases:
    """`truths` is by row. Cases come in the table's order, and so do the rows of each."""
    if table.case_names is not None:
        numbers, truths = _named_cases(table, truths)
    else:
        numbers = np.arange(len(truths))
    # Among labelled rows, one with no cell at all is only spacing.
    is_spacing = table.is_blank & (table.labels is not None)
    is_kept = (truths != NO_LABEL) if labelled_only else ~is_spacing
    rows = np.flatnonzero(is_kept & (numbers >= 0))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    changing = truths[rows] if table.recipe.stream else numbers[rows]
    first = np.flatnonzero(np.diff(changing, prepend=-2))
    return Cases(rows, first, truths[rows[first]])


def at_most(count: int, truths: Ints, seed: int) -> Ints:
    """Positions drawn at random, in their order. The common classes give up theirs first."""
    shuffled = np.random.default_rng(seed).permutation(len(truths))
    ranks = pd.Series(shuffled).groupby(truths).rank().to_numpy()
    return np.sort(np.argsort(ranks, kind="stable")[:count])


def _named_cases(table: Rows, truths: Ints) -> tuple[Ints, Ints]:
    """By row, its case or −1, and its case's label, which need not be on every row."""
    numbers, names = pd.factorize(table.case_names)
    is_labelled = truths != NO_LABEL
    if (nameless := is_labelled & (numbers < 0)).any():
        raise InputError(
            f"row {table.ids[nameless.argmax()]} has a label, but no case in column "
            f"{table.recipe.case!r}. Fill in that cell on every row."
        )
    by_case = np.full(len(names) + 1, NO_LABEL)
    by_case[numbers[is_labelled]] = truths[is_labelled]
    if (differing := is_labelled & (by_case[numbers] != truths)).any():
        raise InputError(
            f"column {table.recipe.case!r}: the case {names[numbers[differing.argmax()]]!r} has "
            "more than one label. Give each case its own name, or take stretches of one label "
            f"with {option('stream', True)}."
        )
    return numbers, by_case[numbers]


@dataclass(frozen=True, eq=False)
class Observations:
    """What a model is fitted to. Rows are numbered as in `cases.rows`.

    `row_worth` is the share of an independent case that a row counts as, in choosing a law's form.
    """

    table: Rows
    hypotheses: tuple[str, ...]
    cases: Cases
    notes: tuple[str, ...]
    min_count: int
    row_worth: float = 1

    @cached_property
    def truths(self) -> Ints:
        """By row."""
        return self.cases.truths[self.cases.of_row]

    def shortage(self, rows: np.ndarray) -> str | None:
        """Such as "5 of 10 rows under ill", if some class has too few of these rows."""
        counts = np.bincount(self.truths[rows], minlength=len(self.hypotheses))
        if counts.min() >= self.min_count:
            return None
        return f"{counts.min()} of {self.min_count} rows under {self.hypotheses[counts.argmin()]}"


def observe(table: Rows, min_count: int) -> Observations:
    assert table.labels is not None and table.recipe.label is not None
    hypotheses, truths = _find_classes(table.labels, table.recipe.label, table.recipe, min_count)
    cases = gather_cases(table, truths, labelled_only=True)
    if not table.is_wide:  # The order of a long table's lines must not change the folds.
        order = np.argsort(table.ids[cases.rows].to_numpy())
        cases = Cases(cases.rows[order], cases.first, cases.truths[order])
    counts = np.bincount(cases.truths)
    if counts.min() < 2:
        raise InputError(
            f"all rows of {hypotheses[counts.argmin()]!r} are one case, so none can be held out. "
            "Give at least two cases of each class."
        )
    is_unlabelled = table.labels.isna().to_numpy() & ~table.is_blank
    is_unlabelled[cases.rows] = False
    notes = list(table.notes)
    if is_unlabelled.any():
        notes.append(
            f"{'Rows' if table.is_wide else 'Items'} without a label are left out: "
            f"{is_unlabelled.sum():,}."
        )
    return Observations(table, hypotheses, cases, tuple(notes), min_count)


def _find_classes(
    labels: pd.Series, name: str, recipe: Recipe, min_count: int
) -> tuple[tuple[str, ...], Ints]:
    """The hypotheses, and each row's position among them, or `NO_LABEL`."""
    labels = labels.cat.remove_unused_categories()
    known = list(labels.cat.categories)
    with located(option_name("merge")):
        merged = _merged_into(recipe, lambda member: find_name("class", member, known))
    hypotheses = list(dict.fromkeys(merged.get(label, label) for label in known))
    if recipe.classes:
        with located(option_name("classes")):
            hypotheses = [*dict.fromkeys(find_name("class", c, hypotheses) for c in recipe.classes)]
    if len(hypotheses) > MAX_HYPOTHESES:
        raise TooLargeError(
            f"column {name!r} holds {len(hypotheses):,} classes, past the limit of "
            f"{MAX_HYPOTHESES}. Check {option('label')}, or choose some with {option('classes')}."
        )
    if len(hypotheses) < 2:
        raise InputError(
            f"column {name!r} holds {'one class' if hypotheses else 'no labels'}. "
            "Give labelled rows of at least two classes."
        )
    truths = _positions(labels, [merged.get(label, label) for label in known], hypotheses)
    counts = np.bincount(truths[truths != NO_LABEL], minlength=len(hypotheses))
    if counts.min() < min_count:
        raise InputError(
            f"column {name!r}: the class {hypotheses[counts.argmin()]!r} has {counts.min()} "
            f"row(s), and each needs {min_count}. Mend its spelling, choose or join classes with "
            f"{option('classes')} or {option('merge')}, or lower {option('min_count')}."
        )
    return tuple(hypotheses), truths


def match_classes(table: Rows, hypotheses: Sequence[str]) -> Ints:
    """Each row's position among a model's hypotheses. Any other class gets `NO_LABEL`."""
    labels, recipe = table.labels, table.recipe
    if labels is None:
        return np.full(len(table.ids), NO_LABEL)

    def key(name: str) -> str:
        return category_key(tidy(name), recipe.keep_case).replace("_", " ")

    merged = _merged_into(recipe, key)
    keys = [key(merged.get(key(label), label)) for label in labels.cat.categories]
    return _positions(labels, keys, [*map(key, hypotheses)])


def _merged_into(recipe: Recipe, spell: Callable[[str], str]) -> dict[str, str]:
    """By label, as `spell` writes it, the class that it joins."""
    merged: dict[str, str] = {}
    for name, members in recipe.merge.items():
        for member in map(spell, members):
            if merged.setdefault(member, name) != name:
                raise InputError(f"{member!r} is in {merged[member]!r} and {name!r}. Keep one.")
    return merged


def _positions(labels: pd.Series, classes: Sequence[str], hypotheses: Sequence[str]) -> Ints:
    """`classes` has one entry for each category of `labels`."""
    numbers = {name: position for position, name in enumerate(hypotheses)}
    by_code = np.array([*(numbers.get(name, NO_LABEL) for name in classes), NO_LABEL])
    return by_code[labels.cat.codes.to_numpy()]
