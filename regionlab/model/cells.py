"""A table's cell, or a value given to a running test, as a reading of one of a model's sources.

A fitted model's `estimate` says how: `reading` has the fit's own codes for an empty cell,
`measured_in` and `ranges` describe its measurements, and `raters` has the law of all raters.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.families.categorical import Categorical
from regionlab.model.finite_law import FiniteLaw
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.values import LARGEST_NUMBER, Floats
from regionlab.support.errors import InputError, located
from regionlab.tables.recipe import Recipe, listed
from regionlab.tables.text import Measure, Spelling, category_key, name_key, tidy

# An empty cell is a source that is down. Any other cell that is no reading, such as an outcome
# that was never seen, is read and paid for.
EMPTY, NO_EVIDENCE = math.nan, math.inf
# A hypothesis does not explain a reading that is this remote: a little over seven deviations of a
# normal law. Ignoring such readings raises a proved error by a factor of under 1 + 2e-11 a reading.
UNEXPLAINED = 25
# Readings × hypotheses whose remoteness is worked out at once.
NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class SourceCells:
    """Reads one source, which is a `member` of a law.

    Attributes:
        unit: What the fit saw beside every number, or "" if nothing. None if that is not known.
        bounds: A number outside these is far from all that the fit saw.
    """

    law: Law
    member: int
    spelling: Spelling
    unit: str | None
    bounds: tuple[float, float]

    def read(self, cell: Any, *, strict: bool = False) -> float:
        """A reading for `Law.log_likelihoods`, or else `EMPTY` or `NO_EVIDENCE`.

        With `strict`, a cell that the law calls impossible raises an `InputError`.
        """
        reading, number = self._parse(cell, strict)
        if not math.isfinite(reading):
            return reading
        remoteness = self.law.remoteness(np.array([reading]), self.member).min()
        if strict and remoteness == math.inf:
            raise InputError(f"no hypothesis allows {cell!r}. Correct it, or mend the model.")
        return NO_EVIDENCE if remoteness > UNEXPLAINED or self._is_far(number) else reading

    def read_each(self, cells: Sequence[Any]) -> Floats:
        """`read`, for many cells."""
        return self._if_usual(*np.reshape([self._parse(cell, False) for cell in cells], (-1, 2)).T)

    def read_numbers(self, numbers: Floats) -> Floats:
        """`read`, for a column of numbers."""
        is_filled = ~(np.isnan(numbers) | np.isin(numbers, self.spelling.missing_numbers))
        filled, readings = numbers[is_filled], np.full(len(numbers), EMPTY)
        encoded = self.law.encode(filled, self.member)
        encoded[~(np.abs(encoded) <= LARGEST_NUMBER)] = NO_EVIDENCE
        readings[is_filled] = self._if_usual(encoded, filled)
        return readings

    def _parse(self, cell: Any, strict: bool) -> tuple[float, float]:
        """The reading, however unusual, and the number that the cell gives or else NaN."""
        text = self.spelling.text(cell, among_numbers=self._takes_numbers)
        if not text:
            return EMPTY, math.nan
        outcome = self._outcomes.get(text) or self._outcomes.get(self._key(text))
        measure, number = Measure.of(text), math.nan
        if isinstance(cell, Real | np.bool_):
            number = float(text) if type(cell) is int else float(cell)  # A huge int would overflow.
        elif outcome is None and self._accepts_unit(text, measure):
            number = self.spelling.number(measure.digits)
        if measure.limit and not math.isnan(number):
            outcome, number = self._outer_bin(measure, number), math.nan
        if number in self.spelling.missing_numbers:
            return EMPTY, math.nan
        try:
            meant = outcome or (cell if math.isnan(number) else number)
            return float(self.law.encode_one(meant, self.member)), number
        except InputError:
            if strict:
                raise
            return NO_EVIDENCE, number

    def _if_usual(self, readings: Floats, numbers: Floats) -> Floats:
        """Changes to `NO_EVIDENCE` whatever is out of bounds, or explained by no hypothesis."""
        readings[self._is_far(numbers)] = NO_EVIDENCE
        known = np.flatnonzero(np.isfinite(readings))
        step = NUMBERS_AT_ONCE // self.law.hypothesis_count
        for start in range(0, len(known), step):
            some = known[start : start + step]
            # numpy is far quicker at the least of each short row if the columns are contiguous.
            remoteness = np.asfortranarray(self.law.remoteness(readings[some], self.member))
            readings[some[remoteness.min(axis=1) > UNEXPLAINED]] = NO_EVIDENCE
        return readings

    def _is_far(self, numbers: Any) -> Any:
        return (numbers < self.bounds[0]) | (numbers > self.bounds[1])

    def _accepts_unit(self, text: str, measure: Measure) -> bool:
        """Another unit than the fit's is another scale. Where it had none, "5k" is a slip."""
        if not measure.unit or self.unit is None:
            return not measure.unit or self._takes_numbers
        if self.unit:
            return measure.unit.casefold() == self.unit.casefold()
        is_set_apart = not measure.unit.isalpha() or text.endswith(f" {measure.unit}")
        return self._takes_numbers and is_set_apart

    def _outer_bin(self, measure: Measure, number: float) -> str | None:
        """A cell such as "<0.1" is a reading only if one bin holds all that it may mean."""
        bins = self.law.bins(self.member) if isinstance(self.law, FiniteLaw) else None
        if bins is None:
            return None
        outermost = 0 if measure.side < 0 else len(bins.edges)
        is_held = np.searchsorted(bins.edges, measure.nearest(number), side="right") == outermost
        return self._names[outermost] if is_held else None

    def _key(self, text: str) -> str:
        return category_key(text, self.spelling.keep_case)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return self.law.outcome_names(self.member) or ()

    @cached_property
    def _outcomes(self) -> dict[str, str]:
        """Each outcome, by its own name and by its key."""
        return {self._key(tidy(n)): n for n in self._names} | {n: n for n in self._names}

    @cached_property
    def _takes_numbers(self) -> bool:
        has_bins = isinstance(self.law, FiniteLaw) and self.law.bins(self.member) is not None
        return has_bins or all(name.lstrip("-")[:1].isdigit() for name in self._names)


class ModelCells:
    """How a model's cells are read. `decimal` is their decimal mark, if that is known."""

    def __init__(self, model: Model, decimal: str | None = None) -> None:
        self.model, self._decimal = model, decimal
        self._recipe = Recipe.from_json(model.estimate.get("reading", {}))
        self._readers: dict[str, SourceCells] = {}

    def source_named(self, name: Any) -> str | None:
        """Names match whatever their case, and with spaces for underscores."""
        return self._sources.get(name) or self._sources.get(name_key(name))

    def was_left_out(self, name: Any) -> bool:
        return name_key(name) in self._left_out

    def is_new_rater(self, name: Any) -> bool:
        if "raters" not in self.model.estimate or not name_key(name):
            return False
        # A whole row may be given, with its item and its label.
        is_other = name_key(name) in map(name_key, (self._recipe.label, *self._recipe.long[:1]))
        return not (is_other or self.source_named(name) or self.was_left_out(name))

    def of(self, source: str) -> SourceCells:
        if source not in self._readers:
            position = self.model.source_index(source)
            group = next(group for group in self.model.groups if position in group.members)
            self._readers[source] = self._reader(source, group.law, group.members.index(position))
        return self._readers[source]

    @cached_property
    def of_new_raters(self) -> SourceCells:
        return self._reader("", law_of_all_raters(self.model), 0)

    def _reader(self, source: str, law: Law, member: int) -> SourceCells:
        spelling = self._recipe.spelling(source, self._decimal)
        # An outcome is no mark of an empty cell, even if it is called "NA".
        outcomes = law.outcome_names(member) or ()
        spelling = replace(spelling, literal=(*spelling.literal, *outcomes))
        units, ranges = (_section(self.model, key) for key in ("measured_in", "ranges"))
        given = ranges.get(source, (-LARGEST_NUMBER, LARGEST_NUMBER))
        bounds = values.numbers(f"estimate.ranges.{source}", given, dimensions=(1,))
        unit = str(units.get(source, "")) if ranges else None
        return SourceCells(law, member, spelling, unit, (bounds.min(), bounds.max()))

    @cached_property
    def _sources(self) -> dict[str, str]:
        return {name_key(s): s for s in self.model.sources} | {s: s for s in self.model.sources}

    @cached_property
    def _left_out(self) -> set[str]:
        return {*map(name_key, listed(self.model.estimate.get("left_out")))}


def law_of_all_raters(model: Model) -> Categorical:
    raters = _section(model, "raters")
    with located("estimate.raters"):
        return Categorical(raters.get("pmf"), raters.get("outcomes"))


def with_new_raters(model: Model, names: Sequence[str]) -> Model:
    """The model with more sources, which have the law of all raters and their mean price."""
    if not names:
        return model
    arguments = model.arguments()
    budgets = {
        name: replace(budget, cost={**budget.cost, **dict.fromkeys(names, prices.mean())})
        for (name, budget), prices in zip(model.budgets.items(), model.costs, strict=True)
    }
    return model.replace(
        sources=arguments["sources"] | dict.fromkeys(names, law_of_all_raters(model)),
        readings=arguments["readings"] | dict.fromkeys(names, 1),
        available=dict(zip(model.sources, model.availability.chances, strict=True)),
        budgets=budgets,
    )


def _section(model: Model, key: str) -> Mapping[str, Any]:
    section = model.estimate.get(key)
    return section if isinstance(section, Mapping) else {}
