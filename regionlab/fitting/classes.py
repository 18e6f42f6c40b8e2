"""From a column of labels to hypotheses."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from regionlab.fitting.recipe import Recipe, option_name
from regionlab.model.limits import MAX_HYPOTHESES
from regionlab.model.values import Ints
from regionlab.support.errors import InputError, TooLargeError, located
from regionlab.support.spelling import option, spelt
from regionlab.tables import cells
from regionlab.tables.names import find_name, tidy

NO_LABEL = -1
# A word such as "null" is a class if it is this common, and else a stray mark of an empty cell.
FEWEST_ROWS_OF_A_WORD = 5


def class_words(recipe: Recipe) -> tuple[str, ...]:
    """Cells that the user has named as categories or classes, which are never empty."""
    merged = (member for members in recipe.merge.values() for member in members)
    return (*recipe.literal, *recipe.classes, *merged)


def read_labels(
    column: pd.Series, name: str, recipe: Recipe, decimal: str | None
) -> tuple[pd.Series, list[str]]:
    """The labels as categories, and a note for each doubt."""
    own_codes = recipe.missing_by_column.get(name, ())
    spelling = cells.Spelling(decimal, own_codes, class_words(recipe), recipe.keep_case)
    notes = []
    with located(f"column {name!r}"):
        plain = cells.clean(column, spelling)
        if isinstance(plain.dtype, pd.CategoricalDtype):
            for word, count in cells.doubtful_words(column).items():
                if count >= FEWEST_ROWS_OF_A_WORD and word not in (*own_codes, *recipe.missing):
                    spelling = replace(spelling, literal=(*spelling.literal, word))
                    notes.append(
                        f"{word!r} is taken for a class. If it means no label, "
                        f"add {code_option(name, word)}."
                    )
        # Classes are often numbered from 0 or 1, and a code for empty cells must not erase one.
        numbered = {str(k) for k in range(plain.nunique() + 1)} & {*map(tidy, plain.unique())}
        for code in recipe.missing:
            if code in numbered or code in recipe.classes:
                notes.append(
                    f"{code} stays a class, and counts as empty in every other column. To choose "
                    f"the columns, write {code_option('COLUMN', code)}."
                )
            else:
                spelling = replace(spelling, missing=(*spelling.missing, code))
        return cells.as_categories(cells.clean(column, spelling)), notes


def code_option(column: str, code: str) -> str:
    """How to say that a cell of one column means "empty"."""
    entry = f"{column}={code}"
    typed = entry if entry.replace("=", "").replace("_", "").isalnum() else repr(entry)
    return spelt(python=f"missing={{{column!r}: {code!r}}}", flag=f"--missing {typed}")


def find_classes(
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


def match_classes(labels: pd.Series, recipe: Recipe, hypotheses: Sequence[str]) -> Ints:
    """Each row's position among a model's hypotheses. Any other class gets `NO_LABEL`."""

    def key(name: str) -> str:
        return cells.category_key(tidy(name), recipe.keep_case).replace("_", " ")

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
