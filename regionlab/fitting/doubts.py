"""What a user should check about a fit, each with the option that settles it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from regionlab.fitting.classes import code_option
from regionlab.fitting.observations import Observations
from regionlab.fitting.presence import Presence
from regionlab.model.values import Floats, Ints
from regionlab.support.spelling import option
from regionlab.support.text import short_list
from regionlab.tables.cells import doubtful_words

# Neighbouring rows that are this alike, by this many standard errors, are not separate cases.
SERIAL_CORRELATION, SERIAL_SCORE = 0.5, 5


def column_doubts(name: str, column: pd.Series, data: Observations) -> Iterator[str]:
    """`column` is a source's cleaned readings, indexed by row."""
    is_text = isinstance(column.dtype, pd.CategoricalDtype)
    values = (column.cat.codes if is_text else column).to_numpy()
    if _fixes_the_class(values, data.truths[column.index], is_text):
        yield (
            f"{name} fixes the class in every row. If it is a copy of the label, or the label was "
            f"made from it, leave it out with {option('exclude', name)}."
        )
    recipe = data.table.recipe
    settled = {*recipe.literal, *recipe.spelling(name, None).missing}
    for word, count in doubtful_words(data.table.cells(name)).items() if is_text else ():
        if word not in settled:
            yield (
                f"{name}: {word!r} counts as an empty cell in {count:,} rows. If it is a category, "
                f"add {option('literal', word)}, and if not, {code_option(name, word)}."
            )


def _fixes_the_class(values: np.ndarray, truths: Ints, is_text: bool) -> bool:
    """No held-out row can tell a perfect source from the label under another name."""
    codes, distinct = pd.factorize(values)
    if is_text or len(distinct) <= len(values) / 5:
        class_of_value = np.zeros(len(distinct), dtype=truths.dtype)
        class_of_value[codes] = truths
        return bool((class_of_value[codes] == truths).all())
    lowest, highest = np.full(truths.max() + 1, np.inf), np.full(truths.max() + 1, -np.inf)
    np.minimum.at(lowest, truths, values)
    np.maximum.at(highest, truths, values)
    return bool((np.sort(highest)[:-1] < np.sort(lowest)[1:]).all())


def serial_doubts(names: Sequence[str], columns: Iterator[Floats], truths: Ints) -> Iterator[str]:
    """For a table whose rows are taken for cases. `columns` has NaN for an empty cell."""
    alike = [n for n, values in zip(names, columns, strict=True) if _follows_on(values, truths)]
    if 2 * len(alike) >= len(names):
        yield (
            f"Neighbouring rows have much the same {short_list(alike)}, yet each row is taken for "
            f"a separate case. If they are not separate, fit with {option('case')} or "
            f"{option('stream', True)}."
        )


def _follows_on(values: Floats, truths: Ints) -> bool:
    is_up = np.isfinite(values)
    values, truths = values[is_up], truths[is_up]
    residuals = values - (np.bincount(truths, values) / np.bincount(truths).clip(1))[truths]
    least = max(SERIAL_CORRELATION, SERIAL_SCORE / np.sqrt(max(len(values), 1)))
    return bool(residuals[:-1] @ residuals[1:] > least * (residuals @ residuals))


def availability_doubts(presence: Presence) -> Iterator[str]:
    if presence.share_ignored:
        yield (
            f"Availability lists the commonest of {presence.observed_set_count:,} observed sets, "
            f"to keep a model with groups small. It counts {presence.share_ignored:.1%} of the "
            "readings as unavailable, which understates the exponents."
        )
    elif presence.sets is None and presence.observed_set_count > 2:
        yield (
            f"{presence.observed_set_count:,} different sets of sources were observed, so each "
            "source is taken to be available independently. Held-out rows keep their own sets."
        )
    if names := presence.class_dependent:
        yield (
            f"The share of empty cells clearly depends on the class for {short_list(names)}. The "
            "model assumes that it does not; the held-out figures make no such assumption."
        )
