"""Policies that meet added rows exactly, which one in floats does only up to rounding.

The frequencies are read as fractions. Time is then shifted, within an available set or among the
priority orders, until every row holds. The steps are the simplex method's, begun from that point.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from regionlab.proof.checker.model import ExactModel, Row
from regionlab.proof.checker.policies import order_rates
from regionlab.proof.checker.reading import number

# A policy that needs more of its slots shifted than this is wrong, and is left for the checker.
MOST_SHIFTED = fmpq(1, 10**8)

PolicyRows = list[dict[str, Any]]


@dataclass
class _Way:
    """One way to spend slots: a row of a policy, or idling. `loads` are per unit of `amount`."""

    entry: dict[str, Any] | None
    amount: fmpq
    loads: list[fmpq]


def exact_policy(model: ExactModel, policy: PolicyRows, others: list[PolicyRows]) -> PolicyRows:
    """A policy next to this one that lies in C exactly, or this one if there is none.

    Where its own rows are not enough for that, it may borrow those of the `others`.
    """
    for spare in [], others:
        mended = _mended(model, policy, [row for other in spare for row in other])
        if mended is not None:
            return mended
    return policy


def _mended(model: ExactModel, policy: PolicyRows, spare: PolicyRows) -> PolicyRows | None:
    rows = [*model.rows.values(), *model.added]
    by_set, shifted = _ways(model, rows, policy, spare)
    every = [way for ways in by_set for way in ways]
    slacks = [
        row.rate - sum((way.amount * way.loads[i] for way in every), fmpq(0))
        for i, row in enumerate(rows)
    ]
    # In each set, the most frequent way gives or takes whatever the others need.
    shifts = []
    for ways in by_set:
        main = max(ways, key=lambda way: way.amount)
        shifts += [(main, way) for way in ways if way is not main]
    shifts.sort(key=lambda shift: shift[0].amount, reverse=True)
    tableau = [[way.loads[i] - main.loads[i] for main, way in shifts] for i in range(len(rows))]
    amounts = _feasible_amounts(tableau, slacks, [way.amount for _, way in shifts])
    if amounts is None:
        return None
    for (main, way), amount in zip(shifts, amounts, strict=True):
        shifted += abs(amount - way.amount)
        main.amount, way.amount = main.amount + way.amount - amount, amount
    if shifted > MOST_SHIFTED or any(way.amount < 0 for way in every):
        return None
    return [
        way.entry | {_share_key(way.entry): str(way.amount)}
        for way in every
        if way.entry and way.amount
    ]


def _ways(
    model: ExactModel, rows: list[Row], policy: PolicyRows, spare: PolicyRows
) -> tuple[list[list[_Way]], fmpq]:
    """The ways of each available set, which fill it exactly, and the time cut to make them fit.

    Priority orders make up one set, None, that is always up.
    """
    by_set: dict[frozenset[str] | None, dict[tuple[str, ...], _Way]] = defaultdict(dict)
    for position, entry in enumerate([*policy, *spare]):
        up = frozenset(entry["available"]) if "available" in entry else None
        sources = tuple(entry["priority"] if up is None else entry["select"])
        if sources not in by_set[up]:
            by_set[up][sources] = _Way(entry, fmpq(0), _loads(model, rows, up, sources))
        if position < len(policy):
            by_set[up][sources].amount += number(entry[_share_key(entry)])
    filled, cut = [], fmpq(0)
    for up, ways in by_set.items():
        room = fmpq(1) if up is None else model.probability(up)
        busy = sum((way.amount for way in ways.values()), fmpq(0))
        if busy > room:
            cut += busy - room
            for way in ways.values():
                way.amount *= room / busy
        idling = _Way(None, max(room - busy, fmpq(0)), [fmpq(0)] * len(rows))
        filled.append([*ways.values(), idling])
    return filled, cut


def _loads(
    model: ExactModel, rows: list[Row], up: frozenset[str] | None, sources: tuple[str, ...]
) -> list[fmpq]:
    if up is None:
        rates = order_rates(model, sources, fmpq).items()
        return [sum((rate * row.charge(one) for one, rate in rates), fmpq(0)) for row in rows]
    selection = frozenset(sources)
    return [row.charge(selection) + row.weights.get((up, selection), 0) for row in rows]


def _share_key(entry: dict[str, Any]) -> str:
    return "probability" if "priority" in entry else "frequency"


def _feasible_amounts(
    tableau: list[list[fmpq]], slacks: list[fmpq], amounts: list[fmpq]
) -> list[fmpq] | None:
    """Amounts ≥ 0 that leave every slack ≥ 0. Raising amount j by 1 lowers slack i by [i][j].

    Each pivot sets a negative variable to 0. Amounts that are positive enter first, since they can
    move either way; after them, the rule of the least index keeps the pivots from cycling.
    """
    values = [*amounts, *slacks]
    outside, basic = list(range(len(amounts))), list(range(len(amounts), len(values)))
    while negative := [i for i, variable in enumerate(basic) if values[variable] < 0]:
        i = min(negative, key=basic.__getitem__)
        row = tableau[i]
        useful = [j for j, v in enumerate(outside) if row[j] < 0 or (row[j] and values[v])]
        if not useful:
            return None
        j = max(useful, key=lambda j: (abs(row[j]) * values[outside[j]], -outside[j]))
        step = values[basic[i]] / row[j]
        values[outside[j]] += step
        for variable, other in zip(basic, tableau, strict=True):
            values[variable] -= other[j] * step
        _pivot(tableau, i, j)
        basic[i], outside[j] = outside[j], basic[i]
    return values[: len(amounts)]


def _pivot(tableau: list[list[fmpq]], i: int, j: int) -> None:
    """Exchange the variable of row i with that of column j."""
    pivot, tableau[i][j] = tableau[i][j], fmpq(1)
    tableau[i] = [entry / pivot for entry in tableau[i]]
    for k, row in enumerate(tableau):
        if k != i and (factor := row[j]):
            row[j] = fmpq(0)
            tableau[k] = [entry - factor * x for entry, x in zip(row, tableau[i], strict=True)]
