"""The policies of a certificate: short ones where they can be, and exact ones under added rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from regionlab.geometry.exact_simplex import minimize
from regionlab.geometry.polytope import Polytope
from regionlab.model.model import Model
from regionlab.model.policy import Policy, Priority, PriorityPolicy
from regionlab.proof.checker.model import ExactModel, Row, Sources
from regionlab.proof.checker.policies import order_rates
from regionlab.proof.checker.reading import number
from regionlab.proof.claims import unit_normals
from regionlab.region.result import SubRegion
from regionlab.support.tolerances import ACCURACY, NOISE

FEW_SETS = 16
# A policy that needs more of its slots shifted than this is wrong, and is left for the checker.
MOST_SHIFTED = fmpq(1, 10**8)

PolicyRows = list[dict[str, Any]]


def suits_orders(model: Model, part: SubRegion) -> bool:
    """With no budget one priority order reaches a vertex, where the region's own policy spells out
    a row for each of up to a thousand available sets."""
    is_free = not (model.budgets or part.constraints or part.held or model.has_states)
    return is_free and model.has_priority_policies and model.availability.set_count > FEW_SETS


def short_policies(model: Model, part: SubRegion, lists: Polytope) -> Iterator[Policy]:
    """For each vertex, one order that reaches it, or else its own policy.

    The sources are ranked by their gain along the sum of the facets that meet at the vertex.
    """
    if not lists.lists_facets or not part.axes or not suits_orders(model, part):
        yield from lists.witnesses
        return
    m, *axes = map(model.hypothesis_index, [part.declared, *part.axes])
    gains = model.pair_divergences([(m, theta) for theta in axes])
    gains = np.where(np.isfinite(gains), gains, 0)  # Such a source is never up.
    normals, rounding = unit_normals(lists), NOISE * lists.extent
    for k, vertex in enumerate(lists.pareto_vertices):
        gain = gains @ normals[normals @ vertex >= 1 - ACCURACY].sum(axis=0)
        order = np.argsort(-gain, kind="stable")
        reached = model.availability.priority_usage(order, model.max_sources or 0) @ gains
        policy = PriorityPolicy(model, (Priority(model.source_names(order.tolist()), 1),))
        yield policy if (vertex <= reached + rounding).all() else lists.witnesses[k]


@dataclass
class _Way:
    """One way to spend slots: a row of a policy, or idling. `loads` are per unit of `amount`."""

    entry: dict[str, Any] | None
    amount: fmpq
    loads: list[fmpq]


def exact_policy(model: ExactModel, policy: PolicyRows, others: list[PolicyRows]) -> PolicyRows:
    """A policy next to this one that meets any added rows exactly, or this one if there is none.

    The frequencies are read as fractions, and as little time as possible is shifted, within an
    available set or among the priority orders, until every row holds. Where its own rows are not
    enough for that, it may borrow those of the `others`.
    """
    for spare in ([], others) if model.added else ():
        mended = _mended(model, policy, [row for other in spare for row in other])
        if mended is not None:
            return mended
    return policy


def _mended(model: ExactModel, policy: PolicyRows, spare: PolicyRows) -> PolicyRows | None:
    rows = [*model.rows.values(), *model.added]
    # The ways of each available set. Priority orders make up one set, None, that is always up.
    by_set: dict[Sources | None, dict[tuple[str, ...], _Way]] = defaultdict(dict)
    for position, entry in enumerate([*policy, *spare]):
        up = frozenset(entry["available"]) if "available" in entry else None
        sources = tuple(entry["priority"] if up is None else entry["select"])
        if sources not in by_set[up]:
            by_set[up][sources] = _Way(entry, fmpq(0), _loads(model, rows, up, sources))
        if position < len(policy):
            by_set[up][sources].amount += number(entry[_share_key(entry)])
    every, shifts, shifted = list[_Way](), list[tuple[_Way, _Way]](), fmpq(0)
    for up, own in by_set.items():
        room = fmpq(1) if up is None else model.probability(up)
        free = room - sum(way.amount for way in own.values())
        ways = [*own.values(), _Way(None, max(free, fmpq(0)), [fmpq(0)] * len(rows))]
        # The most frequent way gives or takes whatever the set and the other ways need.
        main, excess = max(ways, key=lambda way: way.amount), max(-free, fmpq(0))
        main.amount, shifted = main.amount - excess, shifted + excess
        shifts += [(main, way) for way in ways if way is not main and main.amount > 0]
        every += ways
    slacks = [row.rate - sum(w.amount * w.loads[i] for w in every) for i, row in enumerate(rows)]
    # A way that is in use can give time too, up to all that it has.
    givers = [(way, main) for main, way in shifts if way.amount]
    shifts = givers + shifts
    matrix = [[to.loads[i] - source.loads[i] for source, to in shifts] for i in range(len(rows))]
    matrix += [[fmpq(int(k == j)) for k in range(len(shifts))] for j in range(len(givers))]
    # Time costs more where there is little of it, so that no rare set is emptied.
    costs = [1 / source.amount for source, _ in shifts]
    amounts = minimize(costs, matrix, [*slacks, *(way.amount for way, _ in givers)])
    if amounts is None or sum(amounts, shifted) > MOST_SHIFTED:
        return None
    for (source, to), amount in zip(shifts, amounts, strict=True):
        source.amount, to.amount = source.amount - amount, to.amount + amount
    if any(way.amount < 0 for way in every):
        return None
    return [w.entry | {_share_key(w.entry): str(w.amount)} for w in every if w.entry and w.amount]


def _loads(
    model: ExactModel, rows: list[Row], up: Sources | None, sources: tuple[str, ...]
) -> list[fmpq]:
    if up is None:
        rates = order_rates(model, sources, fmpq).items()
        return [sum((rate * row.charge(one) for one, rate in rates), fmpq(0)) for row in rows]
    selection = frozenset(sources)
    return [row.charge(selection) + row.weights.get((up, selection), 0) for row in rows]


def _share_key(entry: dict[str, Any]) -> str:
    return "probability" if "priority" in entry else "frequency"
