"""What a region is the answer to: a model, any added constraints, and a unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from regionlab.model.model import Model
from regionlab.region.constraints import Constraints
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.protocol import FloorsTooHighError, Oracle
from regionlab.region.units import per_nat
from regionlab.region.views.request import EmptySliceError
from regionlab.support.errors import require_type


class RegionProblem:
    """Makes the oracle of any view of any sub-region. It traces nothing itself."""

    def __init__(
        self,
        model: Model,
        unit: str = "nats",
        oracle: str = "auto",
        constraints: Constraints = None,
    ) -> None:
        require_type("model", model, Model, "Give a Model, such as rl.load(FILE) returns.")
        self.model, self.unit, self.per_nat = model, unit, per_nat(unit)
        self.maker = oracle_maker(model, oracle, constraints)

    def whole(self, declared: str) -> "ViewProblem":
        """The sub-region of one declared hypothesis, on all of its bounded exponents."""
        pairs = self.maker.bounded_pairs[self.model.hypothesis_index(declared)]
        return ViewProblem(self, declared, [self.model.hypotheses[truth] for _, truth in pairs])


@dataclass(frozen=True, eq=False)
class ViewProblem:
    """The exponents of `declared` against `axes`, while those against `held` keep these values.

    The values are in the region's unit. All other exponents are given up.
    """

    region: RegionProblem
    declared: str
    axes: Sequence[str]
    held: Mapping[str, float] = field(default_factory=dict)

    def oracle(self) -> Oracle:
        """A new oracle on `axes`, in nats."""
        index = self.region.model.hypothesis_index
        declared = index(self.declared)
        floors = {(declared, index(t)): e / self.region.per_nat for t, e in self.held.items()}
        try:
            return self.region.maker([(declared, index(truth)) for truth in self.axes], floors)
        except FloorsTooHighError as error:
            raise EmptySliceError(self.declared, error.factor) from None
