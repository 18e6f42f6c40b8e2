"""The region from inside and from outside: what a policy reaches, and what prices rule out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from flint import arb, fmpq

from regionlab.proof.checker.model import ExactModel, RowName, Sources
from regionlab.proof.checker.reading import claim, fields, items, name, names, number, table

# How far a listed policy may lie outside C by rounding. It is scaled back in before it counts.
ROUNDING = fmpq(1, 10**9)

Rates = dict[Sources, arb]


def reached(model: ExactModel, policy: Any, m: int, axes: Sequence[int]) -> list[arb]:
    """The exponents Σ β·D of a policy, once it is scaled into C."""
    rows = items(policy)
    is_priority = rows and "priority" in table(rows[0])
    rates = _mixture_rates(model, rows) if is_priority else _frequency_rates(model, rows)
    usage: dict[str, arb] = defaultdict(arb)
    for selection, rate in rates.items():
        for source in selection:
            usage[source] += rate
    overspent = arb(1)
    for (budget, _), row in model.rows.items():
        spent = sum((usage[s] * row.cost[s] for s in row.cost.keys() & usage.keys()), arb(0))
        claim(spent <= row.rate * (1 + ROUNDING), f"its policy overspends the budget {budget!r}")
        if row.rate > 0:
            overspent = max(overspent, (spent / row.rate).upper())
    return [
        sum((rate * model.divergence(s, m, theta) for s, rate in rates.items()), arb(0)) / overspent
        for theta in axes
    ]


def dual_bound(
    model: ExactModel, normal: Sequence[fmpq], prices: Any, m: int, axes: Sequence[int]
) -> arb:
    """An upper bound on normal·e over the region, by weak duality.

    For prices ≥ 0 and β in C, normal·e(β) ≤ normal·e(β) + Σ price × (rate − spending). The right
    side is then maximized with the budgets dropped, which serves each available set on its own.
    """
    income = arb(0)
    charge: dict[str, arb] = defaultdict(arb)
    for entry in items(prices):
        fields(entry, ["budget", "price"], ["source"])
        key: RowName = name(entry["budget"]), name(entry["source"]) if "source" in entry else None
        price = arb(number(entry["price"]))
        claim(key in model.rows, f"it prices {key[0]!r}, which is no budget of the model")
        claim(price >= 0, "a price is negative")
        income += price * model.rows[key].rate
        for source, cost in model.rows[key].cost.items():
            charge[source] += price * cost
    weights = [(arb(weight), theta) for weight, theta in zip(normal, axes, strict=True) if weight]
    # Rounded up to exact numbers, which can be sorted. The optimum only grows with them.
    worth = {}
    for selection in model.usable:
        gain = sum((w * model.divergence(selection, m, theta) for w, theta in weights), arb(0))
        worth[selection] = max(arb(0), (gain - sum(charge[s] for s in selection)).upper())
    if model.has_priority_policies:
        # Worths add, so in every available set the best choice is the top `max_sources`.
        order = [
            s for one in sorted(worth, key=worth.__getitem__)[::-1] if worth[one] > 0 for s in one
        ]
        return sum((rate * worth[s] for s, rate in _order_rates(model, order).items()), income)
    for up, offered in model.offers.items():
        income += model.probability(up) * max((worth[s] for s in offered), default=arb(0))
    return income


def _frequency_rates(model: ExactModel, rows: list[Any]) -> Rates:
    by_set: dict[Sources, dict[Sources, fmpq]] = defaultdict(lambda: defaultdict(fmpq))
    for row in rows:
        fields(row, ["available", "select", "frequency"])
        up, selection = (frozenset(_sources(model, row[key])) for key in ("available", "select"))
        claim(not selection or model.allows(up, selection), "its policy takes no allowed action")
        by_set[up][selection] += _share(row["frequency"])
    rates: Rates = defaultdict(arb)
    for up, frequencies in by_set.items():
        busy, room = sum(frequencies.values()), model.probability(up)
        claim(busy <= room + ROUNDING, "its policy samples a set more often than it is up")
        for selection, frequency in frequencies.items():
            if frequency and room:
                rates[selection] += arb(frequency) * (room / max(busy, room))
    return rates


def _mixture_rates(model: ExactModel, rows: list[Any]) -> Rates:
    claim(model.has_priority_policies, "priority orders need lone sources and max_sources")
    shares = [_share(fields(row, ["priority", "probability"])["probability"]) for row in rows]
    total = max(sum(shares), fmpq(1))
    claim(total <= 1 + ROUNDING, "its policy's probabilities sum to more than 1")
    rates: Rates = defaultdict(arb)
    for row, share in zip(rows, shares, strict=True):
        for selection, rate in _order_rates(model, _sources(model, row["priority"])).items():
            if not (part := rate * (share / total)).is_zero():
                rates[selection] += part
    return rates


def _order_rates(model: ExactModel, order: list[str]) -> Rates:
    """How often each source is among the first `max_sources` of `order` that are up."""
    rates: dict[str, arb] = defaultdict(arb)
    if model.listed is not None:
        for up, probability in model.listed.items():
            for source in [s for s in order if s in up][: model.max_sources]:
                rates[source] += probability
    else:
        # taken[c] is the chance that exactly c of the earlier sources are up.
        taken = [arb(1)]
        for source in order:
            is_up, is_down = arb(model.chances[source]), arb(1 - model.chances[source])
            moving = [is_up * chance for chance in taken]
            rates[source] = sum(moving, arb(0))
            steps = zip([*taken, arb(0)], [arb(0), *moving], strict=True)
            taken = [is_down * stay + arrive for stay, arrive in steps][: model.max_sources]
    return {frozenset([source]): rate for source, rate in rates.items()}


def _sources(model: ExactModel, value: Any) -> list[str]:
    sources = names(value)
    claim(model.chances.keys() >= set(sources), "its policy names a source that the model lacks")
    return sources


def _share(value: Any) -> fmpq:
    share = number(value)
    claim(share >= 0, "its policy has a negative share")
    return share
