"""Which oracle serves a model. Each is imported when chosen: numba and CVXPY are slow to load.

A file NAME_oracle.py in this package is the oracle of that name. It defines
`make(maker, pairs, floors) -> Oracle`, and needs no entry here.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from regionlab.model.assumptions import axis_kinds, bounded_pairs
from regionlab.model.model import Model
from regionlab.model.surrogate import with_tables
from regionlab.model.values import Bools
from regionlab.programs import oracles
from regionlab.programs.constraints import Constraints, added_constraints
from regionlab.programs.oracles.items import Items, Sides
from regionlab.programs.oracles.protocol import Oracle, Pair, Pairs
from regionlab.support.errors import InputError, unknown

if TYPE_CHECKING:
    from regionlab.programs.parametric import ConstraintSet

# The fast oracle factors a dense matrix of this many rows at each step.
MAX_FAST_ROWS = 150
# Readings that constraints allow in a smaller share of the slots than this count as forbidden.
LINEAR_RARITY, CONIC_RARITY = 1e-12, 1e-7


def oracle_names() -> list[str]:
    files = (module.name for module in pkgutil.iter_modules(oracles.__path__))
    return ["auto", "fast", *(f.removesuffix("_oracle") for f in files if f.endswith("_oracle"))]


class OracleMaker:
    """Makes oracles for one model. They share what is costly to build.

    Attributes:
        state: If given, its hypothesis's oracles are for when this state is true. Otherwise they
            hold under every state, with a policy for each.
        constraints: What was added to the model's constraint set, if anything.
        is_exact: Whether every constraint is linear, so that the oracles are exact.
        allows_threads: Whether two of its oracles can run at once. CVXPY's share their variables.
    """

    def __init__(
        self,
        model: Model,
        name: str = "auto",
        constraints: Constraints = None,
        state: str | None = None,
    ) -> None:
        if name != "auto" and name not in oracle_names():
            raise unknown("oracle", name, oracle_names())
        self.model, self.state = model, state
        self.sides = Sides.of(model, None if state is None else model.state_index(state))
        self.constraints = added = added_constraints(model, constraints)
        self.is_exact = model.is_polyhedral and (added is None or added.is_linear)
        has_rows = added is None or added.rows is not None
        if added and not has_rows and added.form is None:
            raise InputError(
                "constraints: a file does not keep constraints that are not plain rows. "
                "Give their function again."
            )
        if name in ("fast", "linear") and not self.is_exact:
            raise InputError(
                f'the {name} oracle needs linear budgets and constraints. Use the oracle "auto".'
            )
        # CVXPY has compiled any other constraints already, for the program of `conic_oracle.py`.
        self._name = "auto" if name == "conic" or (name == "cvxpy" and not has_rows) else name
        self.allows_threads = self._name != "cvxpy"

    def __call__(
        self, pairs: Pairs, floors: Mapping[Pair, float] | None = None, name: str | None = None
    ) -> Oracle:
        """An oracle on bounded `pairs`, among the policies whose exponents meet `floors`, in nats.

        Raises:
            FloorsTooHighError: No policy meets the floors.
        """
        floors = {p: e for p, e in (floors or {}).items() if p in self.bounded_pairs[p[0]]}
        name = name or self.chosen_name(has_floors=bool(floors))
        if name == "fast":
            from regionlab.programs.oracles.fast import FastOracle

            return FastOracle(self.items, pairs)
        module = import_module(f"{oracles.__name__}.{name}_oracle")
        oracle: Oracle = module.make(self, pairs, floors)
        return oracle

    def chosen_name(self, *, has_floors: bool) -> str:
        """The oracle that was asked for, unless that is "auto", or "fast" where it cannot serve."""
        if self._name not in ("auto", "fast"):
            return self._name
        if not self.is_exact:
            return "conic"
        return "fast" if not has_floors and self.suits_fast_oracle else "linear"

    @property
    def suits_fast_oracle(self) -> bool:
        is_plain = self.is_exact and self.constraints is None and self.sides.are_single
        return is_plain and len(self.items.rows.rates) <= MAX_FAST_ROWS

    @cached_property
    def items(self) -> Items:
        return Items(self.model, self.constraints, self.closed_pairs, self.sides)

    @cached_property
    def constraint_set(self) -> ConstraintSet:
        from regionlab.programs.parametric import ConstraintSet

        return ConstraintSet(self.model)

    def for_model(self, model: Model) -> OracleMaker:
        """The same for a model with other numbers."""
        return OracleMaker(model, self._name, self.constraints, self.state)

    @cached_property
    def by_state(self) -> OracleMaker:
        """Oracles on state pairs, with one policy: each state is taken for a hypothesis."""
        if self.sides.are_single:
            return self
        maker, singles = self.for_model(self.model), [[u] for u in range(len(self.model.states))]
        maker.sides, maker.closed_pairs = Sides(singles, singles), self.closed_pairs
        return maker

    @cached_property
    def with_one_policy(self) -> OracleMaker:
        """Oracles on the same pairs, with one policy that has to serve under every state."""
        maker = copy(self)
        maker.items = copy(self.items)
        maker.items.has_one_policy = True
        return maker

    @cached_property
    def bounded_pairs(self) -> list[list[Pair]]:
        """For each declared hypothesis, the axes of its sub-region under the constraints."""
        unbounded, count = self.is_unbounded.copy(), len(self.model.states)
        if len(self.sides.rival) == count:
            rows = (np.flatnonzero(~row).tolist() for row in unbounded)
            return [[(u, s) for s in row if s != u] for u, row in enumerate(rows)]
        unbounded[~np.isin(range(count), np.concatenate(self.sides.declared))] = True
        return bounded_pairs(self.model, unbounded)

    @cached_property
    def is_unbounded(self) -> Bools:
        """By [state, rival state], under the constraints."""
        unbounded = self._unbounded_in_model.copy()
        for pair in self.closed_pairs:
            unbounded[pair] = False
        return unbounded

    @cached_property
    def _unbounded_in_model(self) -> Bools:
        return axis_kinds(self.model)[1]

    @cached_property
    def closed_pairs(self) -> list[Pair]:
        """State pairs that are unbounded in the model, but for which the constraints forbid every
        reading that settles them."""
        if self.constraints is None:
            return []
        closed, rarity = [], LINEAR_RARITY if self.is_exact else CONIC_RARITY
        for u, unbounded in enumerate(self._unbounded_in_model):
            if pairs := [(u, s) for s in np.flatnonzero(unbounded).tolist()]:
                most = self.settling(pairs).maximize(np.eye(len(pairs))).points.diagonal()
                closed += [pair for pair, rate in zip(pairs, most, strict=True) if rate < rarity]
        return closed

    @cached_property
    def settling(self) -> OracleMaker:
        """Oracles on state pairs, whose "exponents" are the readings per slot that can rule the
        rival state out."""
        counting = with_tables(self.model, lambda law: np.isinf(law.divergences).astype(float))
        return self.for_model(counting).by_state


def owner_of(model: Model, state: str, declared: Iterable[str] = ()) -> str:
    """The hypothesis that has this state. No other may be among the `declared`."""
    owner = model.hypotheses[model.hypothesis_of[model.state_index(state)]]
    if set(declared) - {owner}:
        raise InputError(f"{state!r} is a state of {owner!r}. Declare that hypothesis alone.")
    return owner


def oracle_maker(
    model: Model, name: str = "auto", constraints: Constraints = None, state: str | None = None
) -> OracleMaker:
    """`name` is one of `oracle_names()`.

    Raises:
        InputError: The constraints are not convex, or no policy meets them.
    """
    maker = OracleMaker(model, name, constraints, state)
    if maker.constraints is not None:
        maker.by_state([(0, 0)]).maximize(np.ones((1, 1)))
    return maker
