"""The region from outside: what prices rule out, by weak duality.

For prices ≥ 0 and β in C, gain(β) ≤ gain(β) + Σ price × (rate − spending). The right side is then
maximized with the budgets and added rows dropped, which serves each available set on its own.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from flint import arb, arb_mat, fmpq

from regionlab.proof.checker.model import Coordinate, ExactModel, Row, RowName, Sources
from regionlab.proof.checker.policies import Kind, Number, Rates, order_rates
from regionlab.proof.checker.reading import claim, fields, items, name, position, share, table


class DualBounds:
    """Upper bounds on weighted sums of the exponents of state u against these rival states.

    The selections in `ruling_out` make one of them infinite. They are left out of every bound, so
    it must be shown, by `never_samples`, that no policy in C takes them.
    """

    def __init__(self, model: ExactModel, u: int, rivals: Sequence[int]) -> None:
        self._model = model
        self.ruling_out = {s for s in model.usable if any(model.rules_out(s, u, r) for r in rivals)}
        self._selections = [s for s in model.usable if s not in self.ruling_out]
        gains = [model.divergence(s, u, rival) for s in self._selections for rival in rivals]
        self._gains = arb_mat(len(self._selections), len(rivals), gains)

    def bound(self, weights: Sequence[fmpq], prices: list[Any]) -> arb:
        gains = (self._gains * arb_mat(len(weights), 1, weights)).entries()
        by_selection = dict(zip(self._selections, gains, strict=True))
        return arb(_priced_optimum(self._model, by_selection, prices, arb))


def never_samples(model: ExactModel, selections: set[Sources], prices: Any) -> bool:
    """Whether the prices show, in rationals, that every policy takes these at the rate 0."""
    gains = {s: fmpq(int(s in selections)) for s in model.usable}
    return bool(_priced_optimum(model, gains, items(prices), fmpq) <= 0)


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
