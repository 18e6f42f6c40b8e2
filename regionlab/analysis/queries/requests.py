"""Checking what `optimize` and `check` are asked: values by pair, and the objective's weights."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.assumptions import bounded_pairs
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.oracles.protocol import Pair
from regionlab.support.errors import InputError, located, unknown

OBJECTIVES = ("max-min", "weighted", "fair", "ray")

# By "declared|truth" or (declared, truth), with 0 for pairs left out; or a [declared, truth] table.
PairValues = Mapping[Any, Any] | Sequence[Sequence[float]] | Floats


def pair_table(
    model: Model, role: str, given: PairValues, bounded: list[list[Pair]] | None = None
) -> Floats:
    """Checked values as a [declared, truth] table. A `bounded` pair may not be given inf."""
    with located(role):
        table = _by_pair(model, given) if isinstance(given, Mapping) else _whole(model, given)
        for m, theta in np.argwhere(table < 0)[:1].tolist():
            values.require(_label(model, (m, theta)), table[m, theta], False, "Use 0 or more.")
        if np.isinf(table).any():
            for pair in (pair for pairs in bounded or bounded_pairs(model) for pair in pairs):
                if table[pair] == math.inf:
                    label = _label(model, pair)
                    raise InputError(f"{label} is bounded, so it cannot be inf. Give a number.")
    return table


def objective_weights(
    model: Model, objective: str, given: PairValues | None, only: str | None
) -> Floats:
    """[declared, truth]. The rows of hypotheses other than `only`, if it is given, are 0."""
    if not isinstance(objective, str) or objective not in OBJECTIVES:
        raise unknown("objective", objective, OBJECTIVES)
    count = len(model.hypotheses)
    served = (
        np.full(count, True) if only is None else np.arange(count) == model.hypothesis_index(only)
    )
    if given is None or (isinstance(given, Mapping) and not given):
        if objective == "ray":
            raise InputError("weights: a ray needs a direction. Give a weight for some pairs.")
        return (1 - np.eye(count)) * served[:, None]
    if objective == "max-min":
        raise InputError('weights: max-min takes none. Use the objective "weighted" or "ray".')
    weights = pair_table(model, "weights", given)
    if not weights.any():
        raise InputError("weights: all are 0. Make at least one positive.")
    if weights[~served].any():
        raise InputError(f"weights: only {only!r} is optimized. Give weights for its pairs alone.")
    return weights


def _whole(model: Model, given: Any) -> Floats:
    count = len(model.hypotheses)
    table = np.array(values.numbers("the table", given, dimensions=(2,), infinite=True))
    if table.shape != (count, count):
        raise InputError(f"give {count} rows of {count}, as [declared, truth].")
    np.fill_diagonal(table, 0)
    return table


def _by_pair(model: Model, given: Mapping[Any, Any]) -> Floats:
    table, seen = np.zeros((len(model.hypotheses),) * 2), set()
    for key, value in given.items():
        if not isinstance(key, str) and not (isinstance(key, tuple) and len(key) == 2):
            raise InputError(f'{key!r} is not a pair. Write "declared|truth".')
        pair = model.pair_index(key)
        if pair in seen:
            raise InputError(f"{_label(model, pair)} is given twice. Keep one.")
        seen.add(pair)
        table[pair] = values.numbers(_label(model, pair), value, dimensions=(0,), infinite=True)
    return table


def _label(model: Model, pair: Pair) -> str:
    return repr("|".join(model.hypotheses[position] for position in pair))
