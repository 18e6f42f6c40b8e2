"""The region from outside: what prices rule out, by weak duality.

For prices ≥ 0 and β in C, gain(β) ≤ gain(β) + Σ price × (rate − spending). The right side is then
maximized with the budgets and added rows dropped, which serves each available set on its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from flint import arb, arb_mat, fmpq

from regionlab.proof.checker.model import Coordinate, ExactModel, Row, RowName
from regionlab.proof.checker.policies import Kind, Number, Rates, order_rates
from regionlab.proof.checker.reading import claim, fields, items, name, position, share, table


class DualBounds:
    """Upper bounds on weighted sums of the exponents of declaring m against `axes`.

    `levels` are the least values of the exponents that a slice holds, by truth. The selections in
    `ruling_out` make one of these exponents infinite. They are left out of every bound, so it must
    be shown, by `never_samples`, that no policy in C takes them.
    """

    def __init__(
        self, model: ExactModel, m: int, axes: Sequence[int], levels: Mapping[int, arb]
    ) -> None:
        self._model, self._levels = model, levels
        truths = [*axes, *levels]
        self.ruling_out = {s for s in model.usable if any(model.rules_out(s, m, t) for t in truths)}
        self._selections = [s for s in model.usable if s not in self.ruling_out]
        gains = [model.divergence(s, m, theta) for s in self._selections for theta in truths]
        self._gains = arb_mat(len(self._selections), len(truths), gains)

    def bound(self, normal: Sequence[fmpq], prices: Any) -> arb:
        """An upper bound on normal·e. A held exponent's price adds price × (e − level) ≥ 0."""
        held = {self._model.hypotheses[theta]: fmpq(0) for theta in self._levels}
        on_rows = []
        for entry in items(prices):
            if "held" in table(entry):
                fields(entry, ["held", "price"])
                claim(name(entry["held"]) in held, "it prices an exponent that is not held")
                held[entry["held"]] += share(entry["price"])
            else:
                on_rows.append(entry)
        weights = [*normal, *held.values()]
        gains = (self._gains * arb_mat(len(weights), 1, weights)).entries()
        most = _priced_optimum(
            self._model, dict(zip(self._selections, gains, strict=True)), on_rows, arb
        )
        owed = (p * level for p, level in zip(held.values(), self._levels.values(), strict=True))
        return arb(most - sum(owed, arb(0)))

    def never_samples(self, prices: Any) -> bool:
        """Whether the prices show, in rationals, that `ruling_out` is sampled at the rate 0."""
        gains = {s: fmpq(int(s in self.ruling_out)) for s in self._model.usable}
        return bool(_priced_optimum(self._model, gains, items(prices), fmpq) <= 0)


def _priced_optimum(model: ExactModel, gains: Rates, prices: list[Any], kind: Kind) -> Number:
    """An upper bound on Σ β·gain over the policies in C that take only selections in `gains`."""
    income = kind(0)
    charge: dict[str, Number] = defaultdict(kind)
    surcharge: dict[Coordinate, Number] = defaultdict(kind)
    for entry in prices:
        row, price = _priced_row(model, entry), kind(share(entry["price"]))
        income += price * row.rate
        for source, cost in row.cost.items():
            charge[source] += price * cost
        for coordinate, weight in row.weights.items():
            surcharge[coordinate] += price * weight
    worth = {s: _rounded_up(gain - sum(charge[one] for one in s)) for s, gain in gains.items()}
    if model.has_priority_policies:
        # Worths add, so in every available set the best choice is the top `max_sources`.
        ranked = sorted(worth, key=worth.__getitem__, reverse=True)
        order = [source for one in ranked if worth[one] > 0 for source in one]
        return sum((rate * worth[s] for s, rate in order_rates(model, order, kind).items()), income)
    for up, offered in model.offers.items():
        net = [
            _rounded_up(worth[s] - surcharge[up, s]) if (up, s) in surcharge else worth[s]
            for s in offered
            if s in worth
        ]
        income += model.probability(up) * max([kind(0), *net])
    return income


def _priced_row(model: ExactModel, entry: Any) -> Row:
    if "row" in table(entry):
        return model.added[position(fields(entry, ["row", "price"])["row"], len(model.added))]
    fields(entry, ["budget", "price"], ["source"])
    key: RowName = name(entry["budget"]), name(entry["source"]) if "source" in entry else None
    claim(key in model.rows, f"it prices {key[0]!r}, which is no budget of the model")
    return model.rows[key]


def _rounded_up(worth: Number) -> Number:
    """Exact numbers can be sorted, which intervals cannot. The optimum only grows with them."""
    return worth.upper() if isinstance(worth, arb) else worth
