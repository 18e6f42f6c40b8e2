"""A model's availability and linear constraints, in rational numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq

from regionlab.model.availability import ListedAvailability
from regionlab.model.budget_rows import budget_rows
from regionlab.model.model import Model, Selection
from regionlab.model.observable import observable_availability
from regionlab.model.values import exact
from regionlab.programs.constraints import LinearRow

LARGEST_SHORT_DENOMINATOR = 10_000
# How far rounding may have moved a number, in units of the float's last place.
ROUNDING_STEPS = 4

# (the sources that are up, those sampled) → the share of all slots.
Frequencies = Mapping[tuple[Selection, Selection], fmpq]


def rational(value: float) -> fmpq:
    """The number that was meant: 1/3 for 0.3333333333333333, and 14/25 for 0.7 × 0.8."""
    short = Fraction(value).limit_denominator(LARGEST_SHORT_DENOMINATOR), Fraction(f"{value:.12g}")
    near = (each for each in short if abs(each - value) <= ROUNDING_STEPS * math.ulp(value))
    meant = next(near, exact(value))
    return fmpq(meant.numerator, meant.denominator)


@dataclass(frozen=True)
class RationalRow:
    """Σ weight × usage + Σ weight × frequency ≤ bound."""

    usage: Mapping[int, fmpq]
    frequencies: Frequencies
    bound: fmpq

    def load(self, usage: Mapping[int, fmpq], frequencies: Frequencies) -> fmpq:
        """The left side."""
        on_usage = (self.usage.get(source, 0) * rate for source, rate in usage.items())
        on_frequencies = (w * frequencies.get(choice, 0) for choice, w in self.frequencies.items())
        return sum(on_usage, fmpq()) + sum(on_frequencies, fmpq())


class RationalModel:
    """`rows` are the budgets and then the added constraints."""

    def __init__(self, model: Model, added: Sequence[LinearRow] = ()) -> None:
        self.model = model
        budgets = budget_rows(model)
        forbidden = dict.fromkeys(np.flatnonzero(~model.affordable).tolist(), fmpq(1))
        self.rows = [
            *map(_budget_row, budgets.costs, budgets.rates.tolist()),
            RationalRow(forbidden, {}, fmpq()),
            *map(self._added_row, added),
        ]

    @cached_property
    def set_chances(self) -> dict[Selection, fmpq]:
        """α_z: the chance that exactly these sources are up. Only for sets few enough to list."""
        law = observable_availability(self.model)
        if isinstance(law, ListedAvailability):
            chances = [*map(rational, law.probabilities.tolist())]
            total = sum(chances, fmpq())
            return {up: chance / total for up, chance in zip(law.members, chances, strict=True)}
        uncertain = np.flatnonzero((law.chances > 0) & (law.chances < 1)).tolist()
        up_chances = {source: self._source_chances[source] for source in uncertain}
        return {
            up: math.prod((p if j in up else 1 - p for j, p in up_chances.items()), start=fmpq(1))
            for up in law.listed().members
        }

    def priority_rates(self, order: Sequence[int]) -> dict[Selection, fmpq]:
        """How often "the first `max_sources` of `order` that are up" takes each source."""
        # The law of how many have been taken so far, over the counts that leave room.
        taken = [fmpq(1)] + [fmpq()] * (self.model.most_at_once - 1)
        rates: dict[Selection, fmpq] = {}
        for source in order:
            chance = self._source_chances[source]
            rates[source,] = chance * sum(taken, fmpq())
            one_fewer = [fmpq(), *taken[:-1]]
            taken = [
                same * (1 - chance) + fewer * chance
                for same, fewer in zip(taken, one_fewer, strict=True)
            ]
        return rates

    @cached_property
    def _source_chances(self) -> list[fmpq]:
        return [*map(rational, self.model.availability.chances.tolist())]

    def _added_row(self, row: LinearRow) -> RationalRow:
        index, selection = self.model.source_index, self.model.selection
        return RationalRow(
            {index(source): rational(weight) for source, weight in row.usage.items()},
            {
                (selection(t.available), selection(t.select)): rational(t.weight)
                for t in row.frequencies
            },
            rational(row.bound),
        )


def _budget_row(costs: np.ndarray, rate: float) -> RationalRow:
    charged = {source: rational(cost) for source, cost in enumerate(costs.tolist()) if cost}
    return RationalRow(charged, {}, rational(rate))
