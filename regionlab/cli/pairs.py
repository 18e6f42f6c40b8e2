"""Repeated options of the form "leak|ok=0.2"."""

from collections.abc import Iterable

import regionlab as rl
from regionlab.support.errors import InputError, located


def parse_pair_values(
    model: "rl.Model", texts: Iterable[str] | None
) -> dict[tuple[str, str], float]:
    """By (declared, truth). A bare number is for every pair."""
    from regionlab.model import values
    from regionlab.model.pairs import named_pairs, table_of_entries

    entries, names = [], model.hypotheses
    for text in texts or ():
        key, equals, typed = text.rpartition("=")
        if not equals and ("|" in text or text in names):
            example = "|".join(names[:2])
            raise InputError(
                f'{text!r} has no value. Write it as "{example}=0.2", with the quotes.'
            )
        with located(repr(text)):
            named_pairs(model, key or "*")
            value = values.number("value", typed.strip())
            values.require("value", value, value >= 0, "Use 0 or more.")
        entries.append((key or "*", value))
    rows = enumerate(table_of_entries(model, entries).tolist())
    return {(names[m], names[t]): e for m, row in rows for t, e in enumerate(row) if e >= 0}
