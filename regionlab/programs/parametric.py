"""Theorem 1 as parametric (DPP) CVXPY programs, to take and extend.

`theorem1.py` states the program. Solvers have absolute tolerances, while divergences and costs
range over many orders of magnitude, so this file states it in units that bring every variable and
row to about 1. The attributes that users combine are in the paper's units. Do not share one
program between threads.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from regionlab.model.assumptions import bounded_pairs
from regionlab.model.budget_rows import budget_rows
from regionlab.model.coordinates import expand
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import FrequencyPolicy, frequency_policy
from regionlab.model.values import Floats
from regionlab.programs import theorem1
from regionlab.programs.constraints import AddedConstraints, ConstraintFunction, LinearRow
from regionlab.programs.oracles.items import finite_gains, frequency_weights, usage_weights
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import InputError, RegionlabError, require_type

# A share of its own limit below which a frequency is the solver's noise.
LINEAR_NOISE, CONIC_NOISE = 1e-13, 1e-9


class ConstraintSet:
    """C: the frequencies β ≥ 0 that meet the budgets (7) and the availability (8).

    It is also the `c` of `constraints=lambda c: [...]`, which `exponent_region`, `optimize` and
    `check` take.

    Args:
        model: The model whose policies C holds.

    Attributes:
        usage: How often each source is selected per slot, in the order of `model.sources`.
        frequency: β, the share of all slots in which a set is up and a selection is sampled. It
            has one entry for each coordinate of `coordinates`.
        rates: A parameter with one entry for each budget. A budget whose rate is 0 in the model
            removes its sources for good.
        constraints: The list that defines C.

    Examples:
        >>> import regionlab as rl
        >>> import cvxpy as cp
        >>> c = rl.ConstraintSet(rl.load("pipeline"))
        >>> most = cp.Problem(cp.Maximize(c.usage_of("switch")), c.constraints)
        >>> round(float(most.solve(solver=cp.HIGHS)), 6)
        0.7
    """

    def __init__(self, model: Model) -> None:
        require_type("model", model, *A_MODEL)
        self.model = model
        self.coordinates = coordinates = expand(model)
        self.rows = rows = budget_rows(model)
        self.rates = cp.Parameter(len(model.rates), nonneg=True, value=model.rates)

        # Each frequency is measured against the most that it can be while all others are 0.
        alpha = coordinates.availability.probabilities
        dearest = (coordinates.members @ (rows.costs.T / rows.rates)).max(axis=1, initial=1.0)
        allowed = (coordinates.affordable / dearest)[coordinates.selection_of]
        self._limits = np.minimum(alpha[coordinates.set_of], allowed)
        # CVXPY has no empty variables, so a model with no action gets one entry that does nothing.
        self._shares = cp.Variable(max(len(coordinates), 1), nonneg=True)
        self.frequency = cp.multiply(self._limits, self._shares[: len(coordinates)])
        self.usage = theorem1.usage(coordinates, self.frequency)

        # Each budget is measured against its rate in the model, and each set against its chance.
        self._budgets = self._relative_budgets(self.rates[rows.budgets] / rows.rates)
        busy, chances = theorem1.availability(coordinates, self.frequency).args
        self._busy = cp.multiply(1 / np.where(alpha > 0, chances.value, 1), busy)
        self.constraints: list[cp.Constraint] = [self._busy <= 1, *self._budgets]
        if not len(coordinates):
            self.constraints = [self._shares <= 1]

    def _relative_budgets(self, multiples: cp.Expression) -> list[cp.Constraint]:
        relative = replace(self.rows, costs=self.rows.costs / self.rows.rates[:, None])
        return theorem1.budgets(relative, self.usage, multiples)

    def with_rate(self, budget: int, multiple: cp.Expression) -> list[cp.Constraint]:
        """`constraints`, with the rate of the budget at this position multiplied by a variable."""
        chosen = (self.rows.budgets == budget).astype(float)
        return [self._busy <= 1, *self._relative_budgets(1 - chosen + chosen * multiple)]

    def usage_of(self, source: str) -> cp.Expression:
        """The entry of `usage` for the source of this name."""
        return self.usage[self.model.source_index(source)]

    def added(self, added: AddedConstraints | None) -> list[cp.Constraint]:
        """Added constraints, stated on this set's variables."""
        if added is None:
            return []
        if added.rows is not None:
            return [self._row(row) for row in added.rows]
        if added.function is None:
            raise InputError(
                "constraints: a file does not keep constraints that are not plain rows. "
                "Give their function again."
            )
        return stated_constraints(added.function, self)

    def _row(self, row: LinearRow) -> cp.Constraint:
        coordinates = self.coordinates
        by_selection = coordinates.members @ usage_weights(self.model, [row])[0]
        weights = by_selection[coordinates.selection_of] + frequency_weights(coordinates, [row])[0]
        unit = np.abs(weights * self._limits).max(initial=0) or 1
        return (weights / unit) @ self.frequency <= row.bound / unit

    def exponents(self, pairs: Pairs, *, closed: Pairs = ()) -> tuple[cp.Expression, Floats]:
        """e*(β) for bounded pairs, as (scaled, scale): nats are scale × scaled.

        Each scaled exponent can reach at least 1, unless it is always 0. The pairs in `closed`
        are bounded only because added constraints forbid the readings that would settle them.
        """
        coordinates = self.coordinates
        divergences = coordinates.divergences[:, [m for m, _ in pairs], [t for _, t in pairs]]
        divergences = np.where(coordinates.affordable[:, None], divergences, 0)
        divergences = finite_gains(divergences, pairs, closed)
        most_often = np.zeros(len(divergences))
        np.maximum.at(most_often, coordinates.selection_of, self._limits)
        scale = (divergences * most_often[:, None]).max(axis=0, initial=0)
        scale[scale == 0] = 1
        if not len(coordinates):
            return np.zeros((len(pairs), 1)) @ self._shares, scale
        return theorem1.best_exponents(coordinates, divergences / scale, self.frequency), scale

    def settle(self, *, curved: bool = False) -> None:
        """Clear the solver's noise from the solution, and shrink it into C if it lies outside."""
        shares = np.array(self._shares.value)
        noise = CONIC_NOISE if curved or not self.model.is_polyhedral else LINEAR_NOISE
        self._shares.value = shares = np.where(shares < noise, 0, shares)
        if len(self.coordinates):
            rates = np.asarray(self.rates.value)
            spent = self.model.spending(np.asarray(self.usage.value))[rates > 0] / rates[rates > 0]
            self._shares.value = shares / max(1, *spent, np.asarray(self._busy.value).max())

    def policy(self, frequency: Floats | None = None) -> FrequencyPolicy:
        """These frequencies, or else the solved ones, in the user's names."""
        coordinates = self.coordinates
        beta = self.solved_frequency() if frequency is None else frequency
        selections = [coordinates.selections[s] for s in coordinates.selection_of[beta > 0]]
        ups = [coordinates.availability.members[z] for z in coordinates.set_of[beta > 0]]
        return frequency_policy(self.model, zip(ups, selections, beta[beta > 0], strict=True))

    def solved_frequency(self) -> Floats:
        if self._shares.value is None:
            raise InputError("the program has no solution yet. Solve it first.")
        return self._limits * np.asarray(self._shares.value)[: len(self._limits)]

    def prices(self) -> Floats:
        """How fast the solved objective grows with the rate of each row of `rows`."""
        duals = np.zeros(len(self.rows.rates))
        if len(duals) and len(self.coordinates):
            linear_first = np.argsort(self.rows.norms != 1, kind="stable")
            duals[linear_first] = np.hstack([np.ravel(row.dual_value) for row in self._budgets])
        return np.maximum(duals, 0) / self.rows.rates


def stated_constraints(function: ConstraintFunction, c: ConstraintSet) -> list[cp.Constraint]:
    """Call a user's function, and make sure that it gave convex constraints."""
    example = "such as lambda c: [c.usage[0] <= c.usage[1]]"
    try:
        given = function(c)
        constraints = _flattened(given)
    except RegionlabError:
        raise
    except Exception as error:  # CVXPY raises a bare Exception for a chain such as a <= b <= c.
        raise InputError(
            f"constraints: the function failed ({str(error).rstrip('.')}). It gets one argument, "
            f"whose .usage has an entry for each of the {len(c.model.sources)} sources and whose "
            f".usage_of takes a name. Return constraints that use <=, >= or ==, {example}."
        ) from error
    for position, constraint in enumerate(constraints, start=1):
        require_type("constraints", constraint, cp.Constraint, f"Return CVXPY's, {example}.")
        is_discrete = any(
            variable.attributes["boolean"] or variable.attributes["integer"]
            for variable in constraint.variables()
        )
        if is_discrete or not constraint.is_dcp():
            raise InputError(
                f"constraints: number {position} is not convex by CVXPY's rules. Write it as "
                "convex <= concave, or as affine == affine, in continuous variables."
            )
        if any(parameter.value is None for parameter in constraint.parameters()):
            raise InputError(
                f"constraints: number {position} has a parameter with no value. Set it."
            )
    return constraints


def _flattened(given: Any) -> list[Any]:
    if isinstance(given, cp.Expression | str) or not isinstance(given, Iterable):
        return [given]
    return [constraint for entry in given for constraint in _flattened(entry)]


class RegionProgram:
    """The sub-region of one declared hypothesis: 0 ≤ e ≤ e*(β) for some β in C.

    Args:
        model: The model.
        declared: The name of the declared hypothesis, m.

    Attributes:
        axes: The truths θ whose exponents are bounded. The others are left out.
        exponents: e in nats per slot, with one entry for each of `axes`.
        weights: The parameter of `weighted_sum`, with one entry for each of `axes`.
        constraint_set: C, with its `usage`, `frequency` and `rates`.
        constraints: The list that defines the sub-region, including those of `constraint_set`.

    Examples:
        >>> import regionlab as rl
        >>> program = rl.RegionProgram(rl.load("pipeline"), "leak")
        >>> usage = program.constraint_set.usage
        >>> problem = program.weighted_sum([usage[0] <= usage[1]])
        >>> round(float(problem.solve(solver="HIGHS")), 4)
        0.7476
    """

    def __init__(self, model: Model, declared: str) -> None:
        self.constraint_set = ConstraintSet(model)
        pairs = bounded_pairs(model)[model.hypothesis_index(declared)]
        if not pairs:
            raise InputError(f"every exponent of {declared!r} is unbounded: it needs no program.")
        self.axes = tuple(model.hypotheses[theta] for _, theta in pairs)
        reached, scale = self.constraint_set.exponents(pairs)
        scaled = cp.Variable(len(pairs))
        self.exponents = cp.multiply(scale, scaled)
        self.weights = cp.Parameter(len(pairs), nonneg=True, value=np.ones(len(pairs)))
        self.constraints = [*self.constraint_set.constraints, *theorem1.sub_region(scaled, reached)]

    def weighted_sum(self, extra: Sequence[cp.Constraint] = ()) -> cp.Problem:
        """Maximize weights·exponents, under `extra` constraints too."""
        return cp.Problem(cp.Maximize(self.weights @ self.exponents), [*self.constraints, *extra])
