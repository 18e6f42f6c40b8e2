"""The printed account of a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import RenderableType

from regionlab.model.availability import ListedAvailability
from regionlab.model.budget import Budget
from regionlab.support.text import cut_short, number, or_unbounded, short_list, table, title_lines

if TYPE_CHECKING:
    from regionlab.model.model import Group, Model

MAX_ROWS = 12
# A parameter with more numbers than this is given by their range.
MAX_NUMBERS = 24


def model_report(model: Model) -> Iterator[RenderableType]:
    yield from title_lines(model.title)
    names = model.hypotheses
    yield f"Hypotheses: {', '.join(cut_short(names, full=len(names) <= MAX_ROWS))}."
    stated = [
        f"States of {hypothesis}: {short_list(states)}."
        for hypothesis, states in model.arguments()["states"].items()
    ]
    yield from cut_short(stated, False, "And {} more hypotheses have states.")
    yield _actions(model)
    if isinstance(model.availability, ListedAvailability):
        yield f"Sets of sources that can be up together: {model.availability.set_count:,}."
    sources = [_source_row(model, group) for group in model.groups[:MAX_ROWS]]
    laws = "by state" if model.has_states else "by hypothesis"
    headers = ["source", "up", *["readings"] * model.limits_readings, "family", laws]
    yield from _section(headers, sources, len(model.groups))
    budgets = [[name, b.rate, _costs(b)] for name, b in [*model.budgets.items()][:MAX_ROWS]]
    yield from _section(["budget", "rate", "cost of a selection"], budgets, len(model.budgets))


def _actions(model: Model) -> str:
    if model.action_sets is None:
        return f"Sources a slot: at most {model.max_sources}."
    sets = [" + ".join(model.source_names(action)) for action in model.action_sets]
    return f"Actions: {', '.join(cut_short(sets, full=False)) or 'none'}."


def _section(
    headers: Sequence[str], rows: Sequence[Sequence[Any]], count: int
) -> Iterator[RenderableType]:
    if rows:
        yield ""
        yield table(headers, rows)
    if count > len(rows):
        yield f"... and {count - len(rows):,} more."


def _source_row(model: Model, group: Group) -> list[str]:
    law, chances = group.law, model.availability.chances[list(group.members)]
    limits = [f"{most:g}" if most < np.inf else "any" for most in model.readings[[*group.members]]]
    return [
        " & ".join(model.source_names(group.members)),
        " & ".join(f"{chance:.3g}" for chance in chances),
        *[" & ".join(limits)] * model.limits_readings,
        law.family,
        "; ".join(
            f"{key} = {_numbers(np.asarray(value))}" for key, value in law.parameters.items()
        ),
    ]


def _numbers(array: np.ndarray) -> str:
    if array.size > MAX_NUMBERS:
        return f"{array.size:,} numbers from {array.min():.4g} to {array.max():.4g}"
    return f"[{', '.join(map(_numbers, array))}]" if array.ndim else f"{array:.4g}"


def _costs(budget: Budget) -> str:
    costs = [f"{source}: {number(cost)}" for source, cost in budget.cost.items()]
    norm = "" if budget.norm == 1 else f" (in the {number(budget.norm)}-norm)"
    return ", ".join(cut_short(costs, full=False)) + norm


def table_by_rival(
    heading: str, model: Model, declared: Iterable[str], values: Iterable[list[float]]
) -> RenderableType:
    return table(
        ["error", heading],
        [
            [f"{name}|{truth}", or_unbounded(value)]
            for name, row in zip(declared, values, strict=True)
            for truth, value in zip(model.hypotheses, row, strict=True)
            if truth != name
        ],
    )
