"""The true set R, as an intersection over the states under which it must hold.

State u allows the points e ≥ 0 for which some β in C has e_θ ≤ Σ β·D(u ‖ s), for every rival θ and
every state s of θ. Each such s is a *cap* on e_θ, unless a policy in C can take a reading that
rules s out, since any share of the slots then serves it. A sub-region is the intersection over the
states of its hypothesis, of which a plain one has one. Remark 4's region is that over all states.

So a point lies in R if every state has a policy that meets its caps. And e_θ is at most any mean of
its caps, which turns a weighted sum over R into sums over C, one for each state that is priced.

Weak duality bounds those. For prices ≥ 0 and β in C, gain(β) ≤ gain(β) + Σ price × (rate − spent).
The right side is maximized without the budgets and added rows, so for each available set alone.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from flint import arb, arb_mat, fmpq

from regionlab.proof.checker.model import Coordinate, ExactModel, Row, RowName, Sources
from regionlab.proof.checker.policies import Kind, Number, Rates, feasible_rates, order_rates
from regionlab.proof.checker.reading import at, claim, fields, items, name, position, share, table


class Intersection:
    """Its columns are an entry's axes, and then its held exponents.

    Making it proves that each of those is bounded, and that each listed as unbounded is so.
    """

    def __init__(self, model: ExactModel, states: Sequence[int], entry: dict[str, Any]) -> None:
        self._model, self._states = model, {model.states[u]: u for u in states}
        sampled = set(model.usable)
        if model.added:
            with at("unbounded_by"):
                policies = items(entry.get("unbounded_by", []))
                sampled = {s for policy in policies for s in feasible_rates(model, policy)}

        def caps(u: int, truth: str) -> list[int]:
            rivals = () if u in model.states_of[truth] else model.states_of[truth]
            return [s for s in rivals if not any(model.rules_out(one, u, s) for one in sampled)]

        for truth in entry["unbounded"]:
            is_unbounded = not any(caps(u, truth) for u in states)
            claim(is_unbounded, f"the exponent against {truth} is not shown to be unbounded")
        truths = [*entry["axes"], *entry.get("held", {})]
        self._width = len(truths)
        # For each state, the column that each rival state caps.
        self._caps = {u: {s: j for j, t in enumerate(truths) for s in caps(u, t)} for u in states}
        self._bounds = {u: DualBounds(model, u, list(self._caps[u])) for u in states}
        capped = {j for columns in self._caps.values() for j in columns.values()}
        ruling_out = set().union(*(bounds.ruling_out for bounds in self._bounds.values()))
        is_bounded = not ruling_out or never_samples(model, ruling_out, entry.get("bounded_by", []))
        is_bounded &= len(capped) == self._width
        claim(is_bounded, "an exponent that it lists as bounded is not shown to be so")

    def reached(self, policy: Any) -> list[arb]:
        """A point of R, from a policy for every state."""
        policies, point = self._by_state(policy), [arb.pos_inf()] * self._width
        for state, u in self._states.items():
            claim(u in policies, f"it has no policy for the state {state}")
            rates = feasible_rates(self._model, policies[u]).items()
            for s, j in self._caps[u].items():
                exponent = sum((r * self._model.divergence(one, u, s) for one, r in rates), arb(0))
                claim(exponent.is_finite(), "its policy takes a reading that should be forbidden")
                point[j] = min(point[j], exponent.lower())
        return point

    def bound(self, normal: Sequence[fmpq], prices: Any, levels: Sequence[arb]) -> arb:
        """An upper bound on normal·e, where the held exponents are at least `levels`.

        An axis's weight is split among its caps in the ratio of their prices, or equally if the
        prices are not given by state. That of a held one's cap adds price × (cap − level) ≥ 0.
        """
        equal = [fmpq(int(isinstance(prices, list)))] * len(normal) + [fmpq(0)] * len(levels)
        priced = {u: self._split(u, own, equal) for u, own in self._by_state(prices).items()}
        totals = [fmpq(0)] * self._width
        for u, (on_caps, _) in priced.items():
            for s, price in on_caps.items():
                totals[self._caps[u][s]] += price
        on_axes = list(zip(normal, totals, strict=False))
        claim(all(total for w, total in on_axes if w), "it prices no cap of an axis that it weighs")
        scales = [w and w / total for w, total in on_axes] + [fmpq(1)] * len(levels)
        on_held = zip(totals[len(normal) :], levels, strict=True)
        most = -sum((price * level for price, level in on_held), arb(0))
        for u, (on_caps, on_rows) in priced.items():
            weights = [scales[j] * on_caps[s] for s, j in self._caps[u].items()]
            most += self._bounds[u].bound(weights, on_rows)
        return most

    def _split(self, u: int, prices: Any, base: list[fmpq]) -> tuple[dict[int, fmpq], list[Any]]:
        """The price of each of u's caps, on top of `base` by column, and those of C's rows."""
        on_caps, on_rows = {s: base[j] for s, j in self._caps[u].items()}, []
        for entry in items(prices):
            if keys := table(entry).keys() & {"rival", "held"}:
                rival = name(fields(entry, [min(keys), "price"])[min(keys)])
                s = self._model.state_index.get(rival, -1)
                claim(s in on_caps, f"it prices {rival}, which caps no axis and is not held")
                on_caps[s] += share(entry["price"])
            else:
                on_rows.append(entry)
        return on_caps, on_rows

    def _by_state(self, evidence: Any) -> dict[int, Any]:
        """A table by state. Where there is just one, its list may stand alone."""
        if isinstance(evidence, list) and len(self._states) == 1:
            return dict.fromkeys(self._states.values(), evidence)
        claim(not isinstance(evidence, list), "its evidence is not given state by state")
        claim(table(evidence).keys() <= self._states.keys(), "it names a state that is not its own")
        return {self._states[state]: own for state, own in evidence.items()}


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
