"""The constraint set C in rational numbers, and V_c, its vertices."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

import numpy as np
from flint import fmpq
from scipy.sparse import csr_array

from regionlab.geometry.enumeration import (
    Allowance,
    CddlibTally,
    Inequalities,
    Lister,
    Point,
    list_vertices,
)
from regionlab.model.availability import ListedAvailability
from regionlab.model.budget import budget_rows
from regionlab.model.coordinates import coordinate_count, expand, observable_availability
from regionlab.model.model import Model, Selection
from regionlab.model.values import Floats, exact
from regionlab.programs.constraints import LinearRow
from regionlab.support.errors import TooLargeError

MAX_COORDINATES = 2_000
MAX_MATRIX_ENTRIES = 20_000
LARGEST_SHORT_DENOMINATOR = 10_000
# How far rounding may have moved a number, in units of the float's last place.
ROUNDING_STEPS = 4

# The sources that are up, and those that are sampled.
Choice = tuple[Selection, Selection]
# The share of all slots in which each choice is made.
Frequencies = Mapping[Choice, fmpq]


def decimal(value: float) -> fmpq:
    """The number as it is typed, which is how a certificate reads it: 0.1 is 1/10."""
    return fmpq(*exact(value).as_integer_ratio())


def rational(value: float) -> fmpq:
    """The number that was meant: 1/3 for 0.3333333333333333, and 14/25 for 0.7 × 0.8."""
    short = Fraction(value).limit_denominator(LARGEST_SHORT_DENOMINATOR), Fraction(f"{value:.12g}")
    near = (each for each in short if abs(each - value) <= ROUNDING_STEPS * math.ulp(value))
    return fmpq(*next(near, exact(value)).as_integer_ratio())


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
    """`rows` are the budgets and then the added constraints. `read` makes each number exact."""

    def __init__(
        self, model: Model, added: Sequence[LinearRow], read: Callable[[float], fmpq]
    ) -> None:
        self.model, self._read = model, read
        budgets = budget_rows(model)
        forbidden = dict.fromkeys(np.flatnonzero(~model.affordable).tolist(), fmpq(1))
        self.rows = [
            *map(self._budget_row, budgets.costs.tolist(), budgets.rates.tolist()),
            RationalRow(forbidden, {}, fmpq()),
            *map(self._added_row, added),
        ]

    @cached_property
    def set_chances(self) -> dict[Selection, fmpq]:
        """α_z: the chance that exactly these sources are up. Only for sets few enough to list."""
        law = observable_availability(self.model)
        if isinstance(law, ListedAvailability):
            chances = [*map(self._read, law.probabilities.tolist())]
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
        return [*map(self._read, self.model.availability.chances.tolist())]

    def _added_row(self, row: LinearRow) -> RationalRow:
        index, selection = self.model.source_index, self.model.selection
        return RationalRow(
            {index(source): self._read(weight) for source, weight in row.usage.items()},
            {
                (selection(t.available), selection(t.select)): self._read(t.weight)
                for t in row.frequencies
            },
            self._read(row.bound),
        )

    def _budget_row(self, costs: list[float], rate: float) -> RationalRow:
        charged = {source: self._read(cost) for source, cost in enumerate(costs) if cost}
        return RationalRow(charged, {}, self._read(rate))


@dataclass(frozen=True)
class Coordinate:
    """β_{a,z}: how often `available` is up and `select` is sampled."""

    available: tuple[str, ...]
    select: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ConstraintVertices:
    """Vertices of C. `vertices[i]` maps positions in `coordinates` to its non-zero frequencies.

    Coordinates that a budget of rate 0 holds at 0 are left out. `cddlib` is None if cddlib gave no
    list.
    """

    coordinates: tuple[Coordinate, ...]
    vertices: tuple[dict[int, Fraction], ...]
    cddlib: CddlibTally | None

    @property
    def listed_by(self) -> Lister:
        return Lister.CDDLIB if self.cddlib and self.cddlib.is_right else Lister.WALK

    @cached_property
    def frequencies(self) -> csr_array:
        """In floats, with one row per vertex."""
        values = np.array([value for v in self.vertices for value in v.values()], dtype=float)
        columns = np.array([column for v in self.vertices for column in v], dtype=np.int64)
        starts = np.cumsum([0, *map(len, self.vertices)])
        return csr_array((values, columns, starts), shape=(len(self), len(self.coordinates)))

    def images(self, model: Model, state: int | str, axes: Sequence[str]) -> Floats:
        """e*(β) in nats under this state, against the worst state of each rival in `axes`. It has
        a row for each vertex β."""
        selections = [coordinate.select for coordinate in self.coordinates]
        by_selection = {s: model.divergences_from(state, s) for s in set(selections)}
        gains = np.reshape([by_selection[s] for s in selections], (-1, len(model.states)))
        rivals = (model.states_of(model.hypothesis_index(truth)) for truth in axes)
        worst = [(self.frequencies @ gains[:, states]).min(axis=1) for states in rivals]
        return np.reshape(worst, (len(axes), len(self))).T

    def position(self, vertex: dict[int, Fraction]) -> int:
        """Its place in `vertices`."""
        return self._positions[frozenset(vertex.items())]

    @cached_property
    def _positions(self) -> dict[frozenset[tuple[int, Fraction]], int]:
        return {frozenset(vertex.items()): k for k, vertex in enumerate(self.vertices)}

    def __len__(self) -> int:
        return len(self.vertices)

    def __repr__(self) -> str:
        return f"<V_c: {len(self):,} vertices, {len(self.coordinates):,} coordinates>"


def constraint_vertices(
    model: Model, added: Sequence[LinearRow], allowance: Allowance, *, for_tracing: bool = False
) -> ConstraintVertices:
    """V_c of a model with linear budgets. Raises `TooLargeError` once a limit will be passed.

    A list `for_tracing` need only reach every Pareto vertex. It takes no time for cddlib, and
    where nothing is rationed it leaves out the vertices that idle.
    """
    numbers = RationalModel(model, added, decimal)
    is_product = for_tracing and not added and not len(budget_rows(model).rates)
    choices = _choices(numbers, 2 * allowance.vertices if is_product else MAX_COORDINATES)
    points: Iterable[Point]
    if is_product:
        points, tally = _always_sampling(numbers, choices, allowance.vertices), None
    else:
        polytope = _inequalities(numbers, choices)
        _refuse_many_pure_vertices(polytope, len({up for up, _ in choices}), allowance.vertices)
        points, tally = list_vertices(polytope, allowance, asks_cddlib=not for_tracing)
    vertices = [{k: Fraction(int(x.p), int(x.q)) for k, x in point.items()} for point in points]
    vertices.sort(key=lambda vertex: (len(vertex), *vertex, *vertex.values()))
    coordinates = tuple(Coordinate(*map(model.source_names, choice)) for choice in choices)
    return ConstraintVertices(coordinates, tuple(vertices), tally)


def _choices(numbers: RationalModel, most: int) -> list[Choice]:
    """The coordinates of C that can be positive, set by set."""
    model = numbers.model
    if max(coordinate_count(model), observable_availability(model).set_count) > most:
        raise TooLargeError(f"C has more than the limit of {most:,} coordinates.")
    expanded = expand(model)
    pairs = zip(expanded.set_of, expanded.selection_of, strict=True)
    ups, selections = expanded.availability.members, expanded.selections
    choices = [(ups[z], selections[s]) for z, s in pairs if expanded.affordable[s]]
    return [choice for choice in choices if numbers.set_chances[choice[0]]]


def _inequalities(numbers: RationalModel, choices: list[Choice]) -> Inequalities:
    """(8) for each available set, and then each budget or added row that weighs some choice."""
    sets = list(dict.fromkeys(up for up, _ in choices))
    if (height := len(sets) + len(numbers.rows) - 1) * len(choices) > MAX_MATRIX_ENTRIES:
        raise TooLargeError(
            f"C's {len(choices):,} coordinates and {height:,} inequalities make more than the "
            f"limit of {MAX_MATRIX_ENTRIES:,} entries."
        )
    matrix = [[fmpq(int(z == up)) for z, _ in choices] for up in sets]
    limits, one = [numbers.set_chances[up] for up in sets], fmpq(1)
    for row in numbers.rows:
        loads = [row.load(dict.fromkeys(choice[1], one), {choice: one}) for choice in choices]
        if any(loads):
            matrix.append(loads)
            limits.append(row.bound)
    return Inequalities(matrix, limits)


def _always_sampling(numbers: RationalModel, choices: list[Choice], most: int) -> list[Point]:
    """With no budget C is a product of simplices: a vertex gives each set one selection."""
    by_set: dict[Selection, list[tuple[int, fmpq]]] = {}
    for k, (up, _) in enumerate(choices):
        by_set.setdefault(up, []).append((k, numbers.set_chances[up]))
    if math.prod(map(len, by_set.values())) > most:
        raise _too_many(most)
    return [*map(dict, product(*by_set.values()))]


def _refuse_many_pure_vertices(polytope: Inequalities, set_count: int, most: int) -> None:
    """A quick sign of a hopeless V_c: "in each set, idle or always take one selection" is a vertex
    whenever the other rows allow it."""
    matrix, limits = np.array(polytope.matrix, float), np.array(polytope.limits, float)
    if (limits < 0).any():
        return
    loads = np.zeros((1, len(limits) - set_count))
    for is_offered, chance in zip(matrix[:set_count] > 0, limits, strict=False):
        grown = [loads]
        for added in chance * matrix[set_count:, is_offered].T:
            grown.append((loads + added)[(loads + added <= limits[set_count:]).all(axis=1)])
            if sum(map(len, grown)) > most:
                raise _too_many(most)
        loads = np.concatenate(grown)


def _too_many(most: int) -> TooLargeError:
    return TooLargeError(f"C has more than the limit of {most:,} vertices.")
