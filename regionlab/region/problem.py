"""What a region is the answer to: a model, any added constraints, a unit, and the views wanted.

A *view* is a whole sub-region, a projection of it or a slice. Tracing knows it only by its oracle.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, cast

from regionlab.model.model import Model
from regionlab.model.premises import Premises
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints, premises_of
from regionlab.programs.oracles.choice import oracle_maker, owner_of
from regionlab.programs.oracles.protocol import FloorsTooHighError, Oracle, Pair
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.spelling import option

if TYPE_CHECKING:
    from regionlab.programs.oracles.linear_oracle import LinearOracle
    from regionlab.region.symmetry.relabelling import Symmetry

# Below this, a conic solver's own error would be most of the gap.
SMALLEST_CURVED_TOLERANCE = 1e-6
# Beside the largest, a dual below this may be a conic solver's noise.
SMALLEST_DUAL = 1e-5


class EmptySliceError(InputError):
    """No policy reaches the exponents at which a slice is held."""

    def __init__(self, name: str, factor: float) -> None:
        super().__init__(
            f"the slice misses the region of {name!r}: only {factor:.6g} times the held exponents "
            "can be reached. Hold them at lower values."
        )


class TooMuchWorkError(TooLargeError):
    """Tracing has taken more weighted sums than its `Effort` allows."""


class RegionProblem:
    """What all the views of one model share."""

    def __init__(
        self,
        model: Model,
        unit: str = "nats",
        oracle: str = "auto",
        constraints: Constraints = None,
        state: str | None = None,
    ) -> None:
        self.model, self.unit, self.per_nat = model, unit, per_nat(unit)
        self.maker = oracle_maker(model, oracle, constraints, state)
        # The hypotheses that have a sub-region.
        self.declared = model.hypotheses if state is None else (owner_of(model, state),)

    @cached_property
    def symmetry(self) -> Symmetry:
        from regionlab.region.symmetry.relabelling import Symmetry

        return Symmetry(self.model)

    @cached_property
    def premises(self) -> Premises:
        return premises_of(self.model, self.maker.constraints)

    @property
    def is_plain(self) -> bool:
        """Whether the model's own linear constraints are all that there is."""
        return self.maker.is_exact and self.maker.constraints is None

    def whole(self, declared: str) -> ViewProblem:
        """The sub-region of one declared hypothesis, on all of its exponents."""
        names = self.model.hypotheses
        pairs = self.maker.bounded_pairs[self.model.hypothesis_index(declared)]
        axes = tuple(names[truth] for _, truth in pairs)
        has_axis = {declared, *axes}
        unbounded = tuple(name for name in names if name not in has_axis)
        return ViewProblem(self, declared, axes, unbounded=unbounded)


@dataclass(frozen=True, eq=False)
class ViewProblem:
    """The exponents of `declared` against `axes`, while those against `held` keep these values.

    The values are in the region's unit. `unbounded` are the rivals that are wanted too, but have
    no axis. All other exponents are given up. `common_floors` are in nats, on the pairs of other
    declared hypotheses, for a policy that has to serve those too.

    It is the `Implicit` of a polytope that lacks a list, and answers in the region's unit.
    """

    region: RegionProblem
    declared: str
    axes: Sequence[str]
    held: Mapping[str, float] = field(default_factory=dict)
    common_floors: Mapping[Pair, float] = field(default_factory=dict)
    unbounded: tuple[str, ...] = ()

    @property
    def dimension(self) -> int:
        return len(self.axes)

    @property
    def is_plain(self) -> bool:
        """Whether only the model's own polytope C limits it: no floor, no added constraint."""
        return self.region.is_plain and not self.held and not self.common_floors

    @property
    def is_whole(self) -> bool:
        return self.is_plain and tuple(self.axes) == self.region.whole(self.declared).axes

    @property
    def given_up(self) -> tuple[str, ...]:
        whole, kept = self.region.whole(self.declared), {*self.axes, *self.unbounded, *self.held}
        return tuple(truth for truth in (*whole.axes, *whole.unbounded) if truth not in kept)

    @property
    def oracle_name(self) -> str:
        return self.region.maker.chosen_name(has_floors=bool(self.held or self.common_floors))

    def oracle(self, name: str | None = None) -> Oracle:
        """A new oracle on `axes`, in nats. By default it is the one that the maker chooses."""
        index = self.region.model.hypothesis_index
        declared = index(self.declared)
        floors = {(declared, index(t)): e / self.region.per_nat for t, e in self.held.items()}
        pairs = [(declared, index(truth)) for truth in self.axes]
        try:
            return self.region.maker(pairs, {**floors, **self.common_floors}, name)
        except FloorsTooHighError as error:
            raise EmptySliceError(self.declared, error.factor) from None

    def limiting_states(self, sums: Iterable[Floats | None]) -> Iterator[list[tuple[str, str]]]:
        """The state pairs that have a dual in each weighted sum, or for None in the max-min
        exponent. One program serves all, since building it takes longer than a solve."""
        names, oracle = self.region.model.states, cast("LinearOracle", self.oracle("linear"))
        for duals in map(oracle.pair_weights, sums):
            least = SMALLEST_DUAL * max(duals.values(), default=0)
            heaviest = sorted(duals, key=duals.__getitem__, reverse=True)
            yield [(names[u], names[s]) for u, s in heaviest if duals[u, s] > least]

    def best_points(self, weights: Floats) -> Floats:
        return self.oracle().maximize(weights).points * self.region.per_nat

    def gauge(self, point: Floats) -> float:
        from regionlab.region.outside import Rays

        return Rays(self.oracle()).gauge(point / self.region.per_nat) if point.any() else 0.0

    def scaled(self, factor: float) -> ViewProblem:
        """The same view, with every exponent that it is given or gives times this factor."""
        region = copy(self.region)
        region.per_nat *= factor
        return replace(self, region=region, held={t: e * factor for t, e in self.held.items()})

    def max_min_point(self) -> Floats:
        from regionlab.programs.optima import max_min_of_oracle, max_min_point

        region, index = self.region, self.region.model.hypothesis_index
        if self.held or set(self.axes) != set(region.whole(self.declared).axes):
            return max_min_of_oracle(self.oracle()) * region.per_nat
        by_truth = max_min_point(region.maker, index(self.declared))
        return by_truth[[*map(index, self.axes)]] * region.per_nat


@dataclass(frozen=True)
class Effort:
    """How closely and for how long views may be traced: these arguments of `exponent_region`.

    Past `most_sums` weighted sums in all, tracing raises `TooMuchWorkError`.
    """

    tolerance: float | None = None
    time_limit: float | None = None
    cores: int | None = None
    most_sums: float = math.inf

    def __post_init__(self) -> None:
        check_tolerance(self.tolerance)
        if self.time_limit is not None and not (
            isinstance(self.time_limit, Real) and self.time_limit > 0
        ):
            raise _not_allowed("time_limit", self.time_limit, "Give a positive number of seconds.")
        if self.cores is not None and not (isinstance(self.cores, Integral) and self.cores >= 1):
            raise _not_allowed("cores", self.cores, "Give 1 or more.")


def check_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
        raise _not_allowed("tolerance", tolerance, "Give 0 or more, such as 0.001.")


def tracing_tolerance(is_exact: bool, dimension: int, requested: float | None) -> float:
    """A curved region has no last vertex, and needs about tolerance^((1 − dimension)/2) points."""
    check_tolerance(requested)
    if is_exact:
        return requested or 0.0
    if requested is None:
        return 1e-4 if dimension <= 2 else {3: 2e-3, 4: 1e-2}.get(dimension, 5e-2)
    if requested < SMALLEST_CURVED_TOLERANCE:
        raise InputError(
            f"tolerance: a curved region cannot be traced to {requested:g}. "
            f"Give {SMALLEST_CURVED_TOLERANCE:g} or more."
        )
    return requested


def _not_allowed(keyword: str, value: object, remedy: str) -> InputError:
    return InputError(f"{option(keyword, value)} is not allowed. {remedy}")
