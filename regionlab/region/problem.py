"""What a region is the answer to: a model, any added constraints, and a unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints
from regionlab.programs.optima.max_min import max_min_of_oracle, max_min_point
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.protocol import FloorsTooHighError, Oracle, Pair
from regionlab.programs.units import per_nat
from regionlab.region.symmetry.finding import Symmetry
from regionlab.region.views.request import EmptySliceError


class RegionProblem:
    """Makes the oracle of any view of any sub-region. It traces nothing itself."""

    def __init__(
        self,
        model: Model,
        unit: str = "nats",
        oracle: str = "auto",
        constraints: Constraints = None,
    ) -> None:
        self.model, self.unit, self.per_nat = model, unit, per_nat(unit)
        self.maker = oracle_maker(model, oracle, constraints)
        self.symmetry = Symmetry(model)

    @property
    def is_plain(self) -> bool:
        """Whether the model's own linear constraints are all that there is."""
        return self.maker.is_exact and self.maker.constraints is None

    def whole(self, declared: str) -> "ViewProblem":
        """The sub-region of one declared hypothesis, on all of its bounded exponents."""
        pairs = self.maker.bounded_pairs[self.model.hypothesis_index(declared)]
        return ViewProblem(self, declared, [self.model.hypotheses[truth] for _, truth in pairs])


@dataclass(frozen=True, eq=False)
class ViewProblem:
    """The exponents of `declared` against `axes`, while those against `held` keep these values.

    The values are in the region's unit. All other exponents are given up. `common_floors` are in
    nats, on the pairs of other declared hypotheses, for a policy that has to serve those too.
    """

    region: RegionProblem
    declared: str
    axes: Sequence[str]
    held: Mapping[str, float] = field(default_factory=dict)
    common_floors: Mapping[Pair, float] = field(default_factory=dict)

    @property
    def is_plain(self) -> bool:
        """Whether it is the image of the model's own polytope C: no floor, no added constraint."""
        return self.region.is_plain and not self.held and not self.common_floors

    @property
    def is_whole(self) -> bool:
        return self.is_plain and list(self.axes) == self.region.whole(self.declared).axes

    def oracle(self) -> Oracle:
        """A new oracle on `axes`, in nats."""
        index = self.region.model.hypothesis_index
        declared = index(self.declared)
        floors = {(declared, index(t)): e / self.region.per_nat for t, e in self.held.items()}
        floors |= self.common_floors
        try:
            return self.region.maker([(declared, index(truth)) for truth in self.axes], floors)
        except FloorsTooHighError as error:
            raise EmptySliceError(self.declared, error.factor) from None

    def max_min_point(self) -> Floats:
        """In the region's unit."""
        region, index = self.region, self.region.model.hypothesis_index
        if self.held or set(self.axes) != set(region.whole(self.declared).axes):
            return max_min_of_oracle(self.oracle()) * region.per_nat
        by_truth = max_min_point(region.model, index(self.declared), region.maker.constraints)
        return by_truth[[*map(index, self.axes)]] * region.per_nat
