"""The prices that show each facet to hold. They are the oracle's duals."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np
from flint import arb

from regionlab.model.budget_rows import budget_rows
from regionlab.model.surrogate import with_tables
from regionlab.model.values import Floats
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Optima, Pair, Pairs
from regionlab.proof.checker.bounds import DualBounds
from regionlab.proof.checker.intervals import precision
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import number

# Where one selection is charged many times the bound, gain and charge nearly cancel, and a price
# that rounding left too low spoils the bound. Raising all prices by a share s costs at most s.
MARKUPS = (0, 1e-14, 1e-12, 1e-10)
HARMLESS_CHARGE = 10
# The ratios between the prices that shut a source out come from the rows' own short numbers.
LARGEST_DENOMINATOR = 10**6

Prices = list[dict[str, Any]]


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
        self,
        m: int,
        axes: list[int],
        held: Mapping[int, float],
        normals: Floats,
        offsets: Floats,
    ) -> Iterator[Prices]:
        """`held` are a slice's levels in nats, by truth."""
        oracle = self._maker([(m, t) for t in axes], {(m, t): e for t, e in held.items()})
        labels = [*self._labels, *({"held": self._exact.hypotheses[t]} for t in held)]

        @cache
        def bounds() -> DualBounds:
            levels = {theta: arb(number(level)) for theta, level in held.items()}
            return DualBounds(self._exact, m, axes, levels)

        for start in range(0, len(normals), oracle.batch_limit):
            batch = slice(start, start + oracle.batch_limit)
            optima = oracle.maximize(normals[batch])
            if held and not self._exact.added:
                optima = self._repriced(m, [*axes, *held], normals[batch], optima)
            rows = normals[batch], offsets[batch], _all_prices(optima), optima.bounds
            for normal, offset, prices, bound in zip(*rows, strict=True):
                charge = (prices[: len(self._costs)] @ self._costs).max()
                if charge <= HARMLESS_CHARGE * bound and not prices[len(self._costs) :].any():
                    yield _named(labels, prices)
                    continue
                choices = [_named(labels, prices * (1 + markup)) for markup in MARKUPS]
                if offset == 0 and self._exact.added:
                    choices.append(self._of_flat((m, axes[normal.argmax()])))
                weights = [*map(number, normal.tolist())]
                with precision():
                    proved = [float(bounds().bound(weights, choice)) for choice in choices]
                yield choices[np.argmin(proved)]

    def _repriced(self, m: int, truths: list[int], normals: Floats, optima: Optima) -> Optima:
        """With their prices as weights, the held exponents need no floors. The oracle without
        floors then prices the budgets, which it does far more accurately."""
        oracle = self._maker([(m, theta) for theta in truths])
        assert optima.floor_prices is not None
        weights = np.hstack([normals, optima.floor_prices])
        return replace(optima, prices=oracle.maximize(weights).prices)

    def of_bounded(self, pairs: Pairs) -> Prices:
        """Prices which show that the added rows forbid every reading that settles these pairs."""
        optima = self._maker.settling(pairs).maximize(np.ones((1, len(pairs))))
        return _shutting_out(self._labels, _all_prices(optima)[0])

    def _of_flat(self, pair: Pair) -> Prices:
        """Prices which show that the added rows forbid every reading that tells this pair apart.

        Counting such readings is far better conditioned than adding up their divergences.
        """
        optima = self._counting([pair]).maximize(np.ones((1, 1)))
        with precision():
            gains = [float(self._exact.divergence(s, *pair)) for s in self._exact.usable]
        largest = max(filter(np.isfinite, gains), default=0)
        return _shutting_out(self._labels, largest * _all_prices(optima)[0])

    @cached_property
    def _counting(self) -> OracleMaker:
        counting = with_tables(self._maker.model, lambda law: (law.divergences > 0).astype(float))
        return OracleMaker(counting, constraints=self._maker.constraints)


def _all_prices(optima: Optima) -> Floats:
    kinds = optima.prices, optima.row_prices, optima.floor_prices
    return np.hstack([prices for prices in kinds if prices is not None])


def _named(labels: Prices, prices: Floats) -> Prices:
    return [labels[i] | {"price": float(prices[i])} for i in np.flatnonzero(prices > 0)]


def _shutting_out(labels: Prices, prices: Floats) -> Prices:
    """For a bound of exactly 0. Doubling such prices costs nothing, and leaves room to round."""
    top = Fraction(prices.max(initial=0))
    ratios = {
        int(i): (Fraction(prices[i]) / top).limit_denominator(LARGEST_DENOMINATOR)
        for i in np.flatnonzero(prices > 0)
    }
    return [labels[i] | {"price": str(2 * top * ratio)} for i, ratio in ratios.items() if ratio]
