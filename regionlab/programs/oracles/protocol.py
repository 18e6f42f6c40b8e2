"""The seam between frontier tracing and whatever solves the weighted sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from regionlab.model.policy import Policy
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError

# (declared, truth), as positions in `Model.hypotheses`. A *state pair* is (state, rival state),
# as positions in `Model.states`. In a model without states the two are the same.
Pair = tuple[int, int]
Pairs = Sequence[Pair]


class Demand(NamedTuple):
    """What one policy has to supply: each of these state pairs caps the axis beside it."""

    state_pairs: Pairs
    axes: Ints
    # The state under which the policy is followed.
    state: int = 0


@dataclass(frozen=True, eq=False)
class Optima:
    """One row for each row of weights w.

    points: e*(β) of a feasible β that maximizes w·e*.
    bounds: an upper bound on w·e* over C. It meets w·point to the solver's accuracy.
    prices: how fast the optimum grows with the rate of each row of `budget_rows`.
    solution_ids: what to hand to `Oracle.policy` for β.
    row_prices: how fast it grows as each added row is loosened. None for an oracle that is not a
        linear program.
    pair_weights: w, shared out among the state pairs that hold the sum down. None likewise.
    """

    points: Floats
    bounds: Floats
    prices: Floats
    solution_ids: Ints
    row_prices: Floats | None = None
    pair_weights: Sequence[dict[Pair, float]] | None = None


class FloorsTooHighError(InputError):
    """No policy meets some floors. `factor` is the largest multiple of them that one does."""

    def __init__(self, factor: float) -> None:
        super().__init__(factor)
        self.factor = factor

    def __str__(self) -> str:
        return f"no policy meets the floors. Lower them to {self.factor:.10g} times their size."


class Oracle(Protocol):
    """Maximizes weighted sums of some bounded exponents over C. One thread may use it at a time."""

    dimension: int
    # How many sums to ask for at once, so that one call stays short.
    batch_limit: int

    def maximize(self, weights: Floats, starts: Ints | None = None) -> Optima:
        """`weights` ≥ 0. `starts` are solution ids of nearly optimal points, or −1: hints only."""
        ...

    def policy(self, solution_id: int) -> Policy:
        """A `PolicyByState` if the declared hypothesis has several states."""
        ...
