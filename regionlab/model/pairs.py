"""The one reader of pairs (declared, truth), and of numbers that are given by pair.

A pair is written "leak|ok" or ("leak", "ok"). A * on either side stands for every hypothesis, and
"*" alone for every pair, unless a hypothesis has that name.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.model import values
from regionlab.model.values import Floats
from regionlab.support.errors import InputError

if TYPE_CHECKING:
    from regionlab.model.model import Model

Pair = tuple[int, int]
# One number for every pair, numbers by pair, or a [declared, truth] table.
PairValues = float | Mapping[Any, Any] | Sequence[Sequence[float]] | Floats


def named_pairs(model: Model, key: Any, *, stars: bool = True) -> list[Pair]:
    """The pairs that a key stands for, in model order."""
    sides = _sides(model, key, stars)
    declared, truths = (range(len(model.hypotheses)) if at is None else [at] for at in sides)
    return [(m, theta) for m in declared for theta in truths if m != theta]


def pair_name(model: Model, pair: Sequence[int]) -> str:
    return "|".join(model.hypotheses[position] for position in pair)


def pair_table(model: Model, given: PairValues) -> Floats:
    """[declared, truth], with NaN on the diagonal and where nothing is given. It may hold inf."""
    count = len(model.hypotheses)
    if isinstance(given, Mapping):
        return table_of_entries(model, given.items())
    labels: Any = getattr(given, "axes", ())
    if len(labels) == 2 and all(set(names) == set(model.hypotheses) for names in labels):
        given = given.loc[list(model.hypotheses), list(model.hypotheses)]  # type: ignore[union-attr]
    table = values.numbers("the table", given, dimensions=(0, 2), infinite=True)
    if table.shape not in ((), (count, count)):
        raise InputError(f"give {count} rows of {count}, as [declared, truth].")
    return np.where(np.eye(count, dtype=bool), np.nan, table)


def table_of_entries(model: Model, entries: Iterable[tuple[Any, Any]]) -> Floats:
    """`pair_table` from (key, number). A key with fewer stars overrides one with more."""
    shape = (len(model.hypotheses),) * 2
    table, stars_of = np.full(shape, np.nan), np.full(shape, 3)
    starred = [(_sides(model, key).count(None), key, given) for key, given in entries]
    for stars, key, given in sorted(starred, key=lambda entry: entry[0]):
        value = float(values.numbers(repr(key), given, dimensions=(0,), infinite=True))
        for pair in named_pairs(model, key):
            if stars < stars_of[pair]:
                table[pair], stars_of[pair] = value, stars
            elif stars == stars_of[pair] and value != table[pair]:
                name = pair_name(model, pair)
                raise InputError(f"{name!r} is given twice, with a second value. Keep one.")
    return table


def _sides(model: Model, key: Any, stars: bool = True) -> tuple[int | None, int | None]:
    """The position of the declared hypothesis and of the truth, with None for a star."""
    star = ("*",) if stars and "*" not in model.hypotheses else ()
    if isinstance(key, str):
        # A name may hold "|" itself, so every cut is tried.
        text = "*|*" if key.strip() in star else key
        cuts = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "|"]
        if not cuts:
            example = "|".join(model.hypotheses[:2])
            raise InputError(f"{key!r} is not a pair. Write declared|truth, as {example!r}.")
        cuts += [(declared.strip(), truth.strip()) for declared, truth in cuts]
        key = next((cut for cut in cuts if set(cut) <= {*model.hypotheses, *star}), cuts[-1])
    if not isinstance(key, tuple | list) or len(key) != 2:
        raise InputError(f"{key!r:.60} is not a pair. Give (declared, truth), by name.")
    declared, truth = (None if name in star else model.hypothesis_index(name) for name in key)
    if declared == truth and truth is not None:
        raise InputError(f"{'|'.join(key)!r} is no error. Name two different hypotheses.")
    return declared, truth
