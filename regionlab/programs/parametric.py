"""Theorem 1 as parametric (DPP) CVXPY programs, to take and extend.

`theorem1.py` states the program. Solvers have absolute tolerances, while divergences and costs
range over many orders of magnitude, so this file states it in units that bring every variable and
row to about 1. The attributes that users combine are in the paper's units. Do not share one
program between threads.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import cvxpy as cp
import numpy as np

from regionlab.geometry.cones import STEP_LENGTHS
from regionlab.geometry.highs import (
    PIVOTS_PER_LINE,
    PRIMAL_SIMPLEX,
    TOLERANCES,
    Failure,
    NoOptimumError,
)
from regionlab.model.budget import budget_rows
from regionlab.model.coordinates import expand
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import FrequencyPolicy, frequency_policy
from regionlab.model.values import Floats, Ints
from regionlab.programs import theorem1
from regionlab.programs.constraints import LinearRow
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.columns import OUT_OF_REACH
from regionlab.programs.oracles.items import finite_gains, frequency_weights, usage_weights
from regionlab.programs.oracles.policy_sets import STEEPEST
from regionlab.programs.oracles.protocol import Demand, Pairs
from regionlab.support.errors import InputError, require_type
from regionlab.support.tolerances import ACCURACY, NOISE

# HiGHS returns a vertex of a tied face. Idling is feasible and the program is scaled already, so
# its primal method is by far the quickest. Its defaults come next.
_HIGHS = {"solver": cp.HIGHS, "warm_start": False, **TOLERANCES}
_AS_IT_STANDS = {"simplex_strategy": PRIMAL_SIMPLEX, "presolve": "off", "simplex_scale_strategy": 0}
LINEAR_SETTINGS = [_HIGHS | _AS_IT_STANDS, _HIGHS]
_CLARABEL = {"solver": cp.CLARABEL} | dict.fromkeys(
    ["tol_gap_abs", "tol_gap_rel", "tol_feas"], ACCURACY
)
CONIC_SETTINGS = [_CLARABEL | {"max_step_fraction": length} for length in STEP_LENGTHS]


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
        relative = replace(rows, costs=rows.costs / rows.rates[:, None])
        self._budgets = theorem1.budgets(
            relative, self.usage, self.rates[rows.budgets] / rows.rates
        )
        busy, chances = theorem1.availability(coordinates, self.frequency).args
        self._busy = cp.multiply(1 / np.where(alpha > 0, chances.value, 1), busy)
        self.constraints: list[cp.Constraint] = [self._busy <= 1, *self._budgets]
        if not len(coordinates):
            self.constraints = [self._shares <= 1]

    def usage_of(self, source: str) -> cp.Expression:
        """The entry of `usage` for the source of this name."""
        return self.usage[self.model.source_index(source)]

    def row(self, row: LinearRow) -> cp.Constraint:
        """An added row, stated on this set's variables."""
        coordinates = self.coordinates
        by_selection = coordinates.members @ usage_weights(self.model, [row])[0]
        weights = by_selection[coordinates.selection_of] + frequency_weights(coordinates, [row])[0]
        unit = np.abs(weights * self._limits).max(initial=0) or 1
        return (weights / unit) @ self.frequency <= row.bound / unit

    def exponents(self, pairs: Pairs, *, closed: Pairs = ()) -> tuple[cp.Expression, Floats]:
        """e*(β) for bounded pairs of states, as (scaled, scale): nats are scale × scaled.

        Each scaled exponent can reach at least 1, unless it is always 0. The pairs in `closed`
        are bounded only because added constraints forbid the readings that would settle them.
        """
        coordinates = self.coordinates
        divergences = coordinates.divergences[:, *np.transpose(pairs)]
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
        noise = ACCURACY if curved or not self.model.is_polyhedral else NOISE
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
        """The value of `frequency` after a solve."""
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


def exponents_by_state(
    sets: Sequence[ConstraintSet], demands: Sequence[Demand], closed: Pairs = ()
) -> tuple[cp.Expression, Ints, Floats]:
    """Each state has its own copy of C. Gives e*(β) for every pair of states, the axis that each
    of those caps, and the unit in which they do so, by axis."""
    served = [(c, each) for c, each in zip(sets, demands, strict=True) if each.state_pairs]
    found = (c.exponents(demand.state_pairs, closed=closed) for c, demand in served)
    reached, units = zip(*found, strict=True)
    axes = np.hstack([demand.axes for demand in demands])
    scale = np.full(axes.max() + 1, np.inf)
    np.minimum.at(scale, axes, np.hstack(units))
    ratios = np.minimum(np.hstack(units) / scale[axes], OUT_OF_REACH)
    stacked = cp.hstack(reached)
    if (is_steep := ratios > STEEPEST).any():
        # A slack in the row's own unit, whose reduced cost is large enough for a solver to see.
        stacked -= cp.multiply(is_steep, cp.Variable(len(ratios), nonneg=True))
    return cp.multiply(ratios, stacked), axes, scale


class RegionProgram:
    """The sub-region of one declared hypothesis: 0 ≤ e ≤ e*(β) for some β in C.

    Args:
        model: The model.
        declared: The name of the declared hypothesis, m.

    Attributes:
        axes: The truths θ whose exponents are bounded. The others are left out.
        exponents: e in nats per slot, with one entry for each of `axes`.
        weights: The parameter of `weighted_sum`, with one entry for each of `axes`.
        constraint_sets: A copy of C for each state of the hypothesis, by the state's name.
        constraints: The list that defines the sub-region, including those of each copy of C.

    Examples:
        >>> import regionlab as rl
        >>> program = rl.RegionProgram(rl.load("pipeline"), "leak")
        >>> usage = program.constraint_set.usage
        >>> problem = program.weighted_sum([usage[0] <= usage[1]])
        >>> round(float(problem.solve(solver="HIGHS")), 4)
        0.7476
    """

    def __init__(self, model: Model, declared: str) -> None:
        require_type("model", model, *A_MODEL)
        maker, m = OracleMaker(model), model.hypothesis_index(declared)
        if not (pairs := maker.bounded_pairs[m]):
            raise InputError(f"every exponent of {declared!r} is unbounded: it needs no program.")
        self.axes = tuple(model.hypotheses[theta] for _, theta in pairs)
        self.constraint_sets = {model.states[u]: ConstraintSet(model) for u in model.states_of(m)}
        sets, scaled = list(self.constraint_sets.values()), cp.Variable(len(pairs))
        reached, axes, scale = exponents_by_state(sets, maker.items.demands(pairs))
        self.exponents = cp.multiply(scale, scaled)
        self.weights = cp.Parameter(len(pairs), nonneg=True, value=np.ones(len(pairs)))
        self.constraints = [constraint for c in sets for constraint in c.constraints]
        self.constraints += theorem1.sub_region(scaled[axes], reached)

    @property
    def constraint_set(self) -> ConstraintSet:
        """C, with its `usage`, `frequency` and `rates`, for a hypothesis that has one state."""
        first, *others = self.constraint_sets
        if others:
            raise InputError(f"each state has its own C. Take one, as constraint_sets[{first!r}].")
        return self.constraint_sets[first]

    def weighted_sum(self, extra: Sequence[cp.Constraint] = ()) -> cp.Problem:
        """Maximize weights·exponents, under `extra` constraints too."""
        return cp.Problem(cp.Maximize(self.weights @ self.exponents), [*self.constraints, *extra])


def solve(problem: cp.Problem) -> bool:
    """With the solver and the settings that suit it. False if the problem is infeasible."""
    nearly_solved = None
    lines = sum(v.size for v in problem.variables()) + sum(c.size for c in problem.constraints)
    no_cycling = {"simplex_iteration_limit": PIVOTS_PER_LINE * (lines + 50)}
    linear = [settings | no_cycling for settings in LINEAR_SETTINGS]
    for settings in linear if problem.is_lp() else CONIC_SETTINGS:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                problem.solve(**settings)
        except (cp.SolverError, ValueError):  # The latter when HiGHS ends with no verdict.
            continue
        if problem.status in (cp.OPTIMAL, cp.INFEASIBLE):
            return bool(problem.status == cp.OPTIMAL)
        if problem.status in (cp.OPTIMAL_INACCURATE, cp.INFEASIBLE_INACCURATE):
            nearly_solved = nearly_solved or problem.solution
    if nearly_solved is None:
        raise NoOptimumError(Failure.STALLED)
    problem.unpack(nearly_solved)
    return bool(problem.status == cp.OPTIMAL_INACCURATE)
