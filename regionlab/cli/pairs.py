"""Repeated options of the form "leak|ok=0.2"."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from regionlab.support.errors import InputError, located

if TYPE_CHECKING:
    from regionlab.model.model import Model


def parse_pair_values(model: "Model", texts: Iterable[str] | None) -> dict[tuple[str, str], float]:
    """By (declared, truth). A * stands for every hypothesis, and yields to a pair that is named."""
    from regionlab.model import values

    found: dict[tuple[str, str], float] = {}
    ranks: dict[tuple[str, str], int] = {}
    for text in texts or ():
        label, equals, typed = text.rpartition("=")
        if not equals:
            example = "|".join(model.hypotheses[:2])
            raise InputError(
                f'{text!r} has no value. Write it as "{example}=0.2", with the quotes.'
            )
        with located(repr(text)):
            pairs, stars = _pairs(model, label)
            value = values.number("value", typed.strip())
            values.require("value", value, value >= 0, "Use 0 or more.")
            for pair in pairs:
                if ranks.get(pair) == stars and found[pair] != value:
                    raise InputError(f"{'|'.join(pair)!r} already has another value. Keep one.")
                if stars <= ranks.get(pair, stars):
                    found[pair], ranks[pair] = value, stars
    return found


def _pairs(model: "Model", label: str) -> tuple[list[tuple[str, str]], int]:
    """The pairs that a label names, and how many of its two sides are a *."""
    names, label = model.hypotheses, label.strip()
    declared, truth = label.rpartition("|")[0].strip(), label.partition("|")[2].strip()
    any_declared = label.partition("|")[0].strip() == "*" and "*" not in names and bool(truth)
    any_truth = label.rpartition("|")[2].strip() == "*" and "*" not in names and bool(declared)
    if not any_declared and not any_truth:
        m, theta = model.pair_index(label)
        return [(names[m], names[theta])], 0
    if any_declared and any_truth:
        return [(m, theta) for m in names for theta in names if m != theta], 2
    named = names[model.hypothesis_index(truth if any_declared else declared)]
    others = [name for name in names if name != named]
    return [(other, named) if any_declared else (named, other) for other in others], 1
