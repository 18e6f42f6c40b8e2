"""The region from inside: how often a listed policy samples each selection, once it lies in C.

Where idling is allowed, a policy that misses C by rounding is scaled back in. Added rows may forbid
idling or pin a frequency, so under them a policy must lie in C exactly.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from flint import arb, fmpq

from regionlab.proof.checker.model import Coordinate, ExactModel, Row, Sources
from regionlab.proof.checker.reading import claim, fields, items, names, share, table

# How far a listed policy may lie outside C by rounding.
ROUNDING = fmpq(1, 10**9)

# Intervals (`arb`) are quicker, and rationals (`fmpq`) can show an equality.
Number = Any
Kind = Callable[..., Number]
Rates = dict[Sources, Number]


def feasible_rates(model: ExactModel, policy: Any) -> Rates:
    kind, rounding = (fmpq, fmpq(0)) if model.added else (arb, ROUNDING)
    rows = items(policy)
    frequencies: dict[Coordinate, fmpq] = defaultdict(fmpq)
    if rows and "priority" in table(rows[0]):
        rates = _mixture_rates(model, rows, kind, rounding)
    else:
        for row in rows:
            frequencies[_coordinate(model, row)] += share(row["frequency"])
        rates = _frequency_rates(model, frequencies, kind, rounding)
    usage: dict[str, Number] = defaultdict(kind)
    for selection, rate in rates.items():
        for source in selection:
            usage[source] += rate

    def load(row: Row) -> Number:
        by_usage = sum((usage[s] * row.cost[s] for s in row.cost.keys() & usage.keys()), kind(0))
        return sum((w * frequencies.get(c, 0) for c, w in row.weights.items()), by_usage)

    for index, row in enumerate(model.added):
        claim(load(row) <= row.rate, f"its policy breaks the added row {index}")
    overspent = arb(1)
    for (budget, _), row in model.rows.items():
        spent = load(row)
        claim(spent <= row.rate * (1 + rounding), f"its policy overspends the budget {budget!r}")
        if row.rate > 0 and rounding:
            overspent = max(overspent, (spent / row.rate).upper())
    return {selection: arb(rate) / overspent for selection, rate in rates.items()}


def order_rates(model: ExactModel, order: Sequence[str], kind: Kind) -> Rates:
    """How often each source is among the first `max_sources` of `order` that are up."""
    rates: dict[str, Number] = defaultdict(kind)
    if model.listed is not None:
        for up, probability in model.listed.items():
            for source in [s for s in order if s in up][: model.max_sources]:
                rates[source] += probability
    else:
        # taken[c] is the chance that exactly c of the earlier sources are up.
        taken = [kind(1)]
        for source in order:
            is_up, is_down = kind(model.chances[source]), kind(1 - model.chances[source])
            moving = [is_up * chance for chance in taken]
            rates[source] = sum(moving, kind(0))
            steps = zip([*taken, kind(0)], [kind(0), *moving], strict=True)
            taken = [is_down * stay + arrive for stay, arrive in steps][: model.max_sources]
    return {frozenset([source]): rate for source, rate in rates.items()}


def _coordinate(model: ExactModel, row: Any) -> Coordinate:
    fields(row, ["available", "select", "frequency"])
    up, selection = (frozenset(_sources(model, row[key])) for key in ("available", "select"))
    claim(not selection or model.allows(up, selection), "its policy takes no allowed action")
    return up, selection


def _frequency_rates(
    model: ExactModel, frequencies: dict[Coordinate, fmpq], kind: Kind, rounding: fmpq
) -> Rates:
    busy: dict[Sources, fmpq] = defaultdict(fmpq)
    for (up, _), frequency in frequencies.items():
        busy[up] += frequency
    rates: Rates = defaultdict(kind)
    for (up, selection), frequency in frequencies.items():
        room = model.probability(up)
        if busy[up] > room:
            claim(busy[up] <= room + rounding, "its policy samples a set more often than it is up")
            frequency = frequency * room / busy[up]
        if frequency:
            rates[selection] += frequency
    return rates


def _mixture_rates(model: ExactModel, rows: list[Any], kind: Kind, rounding: fmpq) -> Rates:
    claim(model.has_priority_policies, "priority orders need lone sources and max_sources")
    shares = [share(fields(row, ["priority", "probability"])["probability"]) for row in rows]
    total = max(sum(shares), fmpq(1))
    claim(total <= 1 + rounding, "its policy's probabilities sum to more than 1")
    rates: Rates = defaultdict(kind)
    for row, part in zip(rows, shares, strict=True):
        for selection, rate in order_rates(model, _sources(model, row["priority"]), kind).items():
            if part and not rate.is_zero():
                rates[selection] += rate * (part / total)
    return rates


def _sources(model: ExactModel, value: Any) -> list[str]:
    sources = names(value)
    claim(model.chances.keys() >= set(sources), "its policy names a source that the model lacks")
    return sources
