"""The prices that show each facet to hold. They are the oracles' duals."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from regionlab.model.budget import budget_rows
from regionlab.model.surrogate import with_tables
from regionlab.model.values import Floats
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Demand, Optima, Pairs
from regionlab.proof.checker.intervals import precision
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import number
from regionlab.proof.checker.states import DualBounds
from regionlab.proof.claims import solved
from regionlab.region.problem import ViewProblem
from regionlab.support.tolerances import ROUNDING

# Where one selection is charged many times the bound, gain and charge nearly cancel, and a price
# that rounding left too low spoils the bound. Raising all prices by a share s costs at most s.
MARKUPS = (0, 1e-14, 1e-12, 1e-10)
HARMLESS_CHARGE = 10
# The ratios between the prices that shut a source out come from the rows' own short numbers.
LARGEST_DENOMINATOR = 10**6

Prices = list[dict[str, Any]]


def cap_weights(view: ViewProblem, normals: Floats) -> list[tuple[Demand, Floats]]:
    """For each state, its caps and their weights by [normal, cap]. Together they split each normal
    as the duals do, and a held exponent's caps have its price."""
    if not view.axes:
        return []
    maker, index = view.region.maker, view.region.model.hypothesis_index
    truths = *view.axes, *view.held
    demands = maker.items.demands([(index(view.declared), index(truth)) for truth in truths])
    if maker.sides.are_single and not view.held:
        return [(demands[0], normals)]
    pairs = [pair for demand in demands for pair in demand.state_pairs]
    axes = np.hstack([demand.axes for demand in demands])
    batches = solved(view.oracle(), np.vstack([np.eye(len(view.axes)), normals]))
    duals = (row for optima in batches for row in optima.pair_weights or ())
    found = np.array([[row.get(pair, 0) for pair in pairs] for row in duals]).clip(0)
    along_axes, weights = np.split(found, [len(view.axes)])
    for axis, wanted in enumerate(normals.T):
        shares = weights[:, axes == axis]
        # What the solver lost of a tiny weight goes to the caps that limit the axis itself.
        shares += np.outer((wanted - shares.sum(axis=1)).clip(0), along_axes[axis, axes == axis])
        # Dropping a share costs no more than itself, while keeping noise would spoil a bound of 0.
        shares[shares < ROUNDING * wanted[:, None]] = 0
        scale = np.divide(wanted, shares.sum(axis=1), where=wanted > 0, out=0 * wanted)
        weights[:, axes == axis] = shares * scale[:, None]
    ends = np.cumsum([len(demand.axes) for demand in demands])
    by_state = zip(demands, np.split(weights, ends[:-1], axis=1), strict=True)
    return [(demand, own) for demand, own in by_state if demand.state_pairs]


class Pricer:
    def __init__(self, maker: OracleMaker, exact: ExactModel) -> None:
        self._maker, self._exact = maker, exact
        model = maker.model
        rows, budgets = budget_rows(model), list(model.budgets.items())
        self._costs = rows.costs
        self._labels: Prices = []
        for owner, cost in zip(rows.budgets, rows.costs, strict=True):
            name, budget = budgets[owner]
            source = {"source": model.sources[cost.argmax()]} if budget.norm == np.inf else {}
            self._labels.append({"budget": name} | source)
        self._labels += [{"row": index} for index in range(len(exact.added))]

    def of_facets(
        self, view: ViewProblem, normals: Floats, offsets: Floats, *, by_state: bool
    ) -> list[Any]:
        """A table by state for each facet. Unless `by_state`, the one state's list."""
        states, found = self._exact.states, [dict[str, Prices]() for _ in normals]
        for demand, weights in cap_weights(view, normals):
            pairs, rows = demand.state_pairs, np.flatnonzero(weights.any(axis=1))
            key, first = ("rival", 0) if by_state else ("held", len(view.axes))
            caps = [{key: states[rival]} for _, rival in pairs[first:]]
            on_rows = self._of_sums(pairs, weights[rows], offsets[rows]) if len(rows) else ()
            for row, prices in zip(rows, on_rows, strict=True):
                found[row][states[pairs[0][0]]] = prices + _named(caps, weights[row, first:])
        return found if by_state else [table.popitem()[1] for table in found]

    def _of_sums(self, pairs: Pairs, weights: Floats, offsets: Floats) -> Iterator[Prices]:
        """For weighted sums of one state's pairs. Without floors, the oracle is more accurate."""
        bounds = cache(partial(DualBounds, self._exact, pairs[0][0], [s for _, s in pairs]))
        batches = map(_all_prices, solved(self._maker.by_state(pairs), weights))
        for prices, row, offset in zip(np.vstack([*batches]), weights, offsets, strict=True):
            charge = (prices[: len(self._costs)] @ self._costs).max()
            if charge <= HARMLESS_CHARGE * offset and not prices[len(self._costs) :].any():
                yield _named(self._labels, prices)
                continue
            choices = [_named(self._labels, prices * (1 + markup)) for markup in MARKUPS]
            if offset == 0 and self._exact.added:
                choices.append(self._of_flat([pairs[k] for k in np.flatnonzero(row).tolist()]))
            exact = [*map(number, row.tolist())]
            with precision():
                best = min(choices, key=lambda choice: float(bounds().bound(exact, choice)))
            yield best

    def of_bounded(self, pairs: Pairs) -> Prices:
        """Prices which show that the added rows forbid every reading that settles these pairs."""
        return self._shutting_out(self._maker.settling, pairs, 1)

    def _of_flat(self, pairs: Pairs) -> Prices:
        """Prices which show that the added rows forbid every reading that tells these pairs apart.

        Counting such readings is far better conditioned than adding up their divergences.
        """
        with precision():
            gains = [
                float(self._exact.divergence(s, *p)) for s in self._exact.usable for p in pairs
            ]
        return self._shutting_out(self._counting, pairs, max(filter(np.isfinite, gains), default=0))

    @cached_property
    def _counting(self) -> OracleMaker:
        counting = with_tables(self._maker.model, lambda law: (law.divergences > 0).astype(float))
        return self._maker.for_model(counting).by_state

    def _shutting_out(self, counting: OracleMaker, pairs: Pairs, gain: float) -> Prices:
        """For a bound of exactly 0. Doubling such prices is free, and leaves room to round."""
        [prices] = gain * _all_prices(counting(pairs).maximize(np.ones((1, len(pairs)))))
        top = Fraction(prices.max(initial=0)) or 1
        ratios = (
            (Fraction(price) / top).limit_denominator(LARGEST_DENOMINATOR) for price in prices
        )
        labelled = zip(self._labels, ratios, strict=True)
        return [label | {"price": str(2 * top * ratio)} for label, ratio in labelled if ratio > 0]


def _all_prices(optima: Optima) -> Floats:
    return np.hstack([each for each in (optima.prices, optima.row_prices) if each is not None])


def _named(labels: Prices, prices: Floats) -> Prices:
    return [labels[i] | {"price": float(prices[i])} for i in np.flatnonzero(prices > 0)]
