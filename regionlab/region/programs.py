"""Theorem 1 as parametric (DPP) CVXPY programs, to take and extend.

Solvers have absolute tolerances, and divergences and costs range over many orders of magnitude.
So the variables and constraints are scaled to about 1, and the attributes that users combine are
expressions in the paper's units. Do not share one program between threads.
"""

import warnings
from collections.abc import Sequence
from typing import cast

import cvxpy as cp
import numpy as np
from scipy import sparse

from regionlab.model.assumptions import bounded_pairs
from regionlab.model.budget_rows import budget_rows
from regionlab.model.coordinates import expand
from regionlab.model.model import Model
from regionlab.model.policy import FrequencyPolicy, frequency_policy
from regionlab.model.values import Floats
from regionlab.region.oracles.protocol import Pairs
from regionlab.support.errors import InputError, SolverError

# HiGHS returns a vertex of a tied face; an interior-point solver would return its middle.
LINEAR_SOLVER = {
    "solver": cp.HIGHS,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}
CONIC_SOLVER = {"solver": cp.CLARABEL, "tol_gap_abs": 1e-9, "tol_gap_rel": 1e-9, "tol_feas": 1e-9}
# A share of its own limit below which a frequency is the solver's noise.
LINEAR_NOISE, CONIC_NOISE = 1e-13, 1e-9


def solve(problem: cp.Problem) -> bool:
    """Solve with the solver that suits the problem. False if it is infeasible."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            problem.solve(**(LINEAR_SOLVER if problem.is_lp() else CONIC_SOLVER))
    except (cp.SolverError, ValueError) as error:  # The latter when HiGHS ends with no verdict.
        raise SolverError(f"the solver failed ({error}). Try less extreme numbers.") from None
    if problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        return True
    if problem.status in (cp.INFEASIBLE, cp.INFEASIBLE_INACCURATE):
        return False
    raise SolverError(f"the solver ended as {problem.status!r}. Try less extreme numbers.")


class ConstraintSet:
    """C: the frequencies β ≥ 0 that meet the budgets (7) and the availability (8).

    frequency: β, with one entry per coordinate of `coordinates`.
    usage: how often each source is selected per slot.
    rates: a parameter, with one entry per budget. A budget whose rate is 0 in the model removes
        its sources for good.
    constraints: the list that defines C.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.coordinates = coordinates = expand(model)
        self.rows = rows = budget_rows(model)
        chances = coordinates.availability.probabilities[coordinates.set_of]
        # The most that each frequency can be while all others are 0.
        dearest = (coordinates.members @ (rows.costs.T / rows.rates)).max(axis=1, initial=1.0)
        allowed = (coordinates.affordable / dearest)[coordinates.selection_of]
        self._limits = np.minimum(chances, allowed)
        # CVXPY has no empty variables, so a model with no action gets one entry that does nothing.
        count, every = len(coordinates), np.arange(len(coordinates))
        self._shares = cp.Variable(max(count, 1), nonneg=True)

        def on_shares(weights: Floats, targets: np.ndarray, height: int) -> sparse.csr_array:
            return sparse.csr_array((weights, (targets, every)), shape=(height, max(count, 1)))

        self.frequency = cp.multiply(self._limits, self._shares[:count])
        self._by_selection = on_shares(
            self._limits, coordinates.selection_of, len(coordinates.selections)
        )
        self._by_source = sparse.csr_array(coordinates.members.T.astype(float)) @ self._by_selection
        self.usage = self._by_source @ self._shares
        self.rates = cp.Parameter(len(model.rates), nonneg=True, value=model.rates)

        busy = np.divide(self._limits, chances, out=np.zeros(count), where=chances > 0)
        self._by_set = on_shares(busy, coordinates.set_of, coordinates.availability.set_count)
        self._budgets = [
            self._spending(cost / rate, norm) <= self.rates[budget] / rate
            for cost, rate, norm, budget in zip(
                rows.costs, rows.rates, rows.norms, rows.budgets, strict=True
            )
        ]
        self.constraints: list[cp.Constraint] = [self._by_set @ self._shares <= 1, *self._budgets]

    def _spending(self, cost: Floats, norm: float) -> cp.Expression:
        if norm == 1:
            return (cost @ self._by_source) @ self._shares
        charges = (sparse.diags_array(cost) @ self._by_source)[np.flatnonzero(cost)] @ self._shares
        return cp.norm2(charges) if norm == 2 else cp.pnorm(charges, cast(int, norm), approx=False)

    def exponents(self, pairs: Pairs) -> tuple[cp.Expression, Floats]:
        """e*(β) for bounded pairs, as (scaled, scale): nats are scale × scaled.

        Each scaled exponent can reach at least 1, unless it is always 0.
        """
        declared, truths = [m for m, _ in pairs], [theta for _, theta in pairs]
        divergences = self.coordinates.divergences[:, declared, truths]
        divergences = np.where(self.coordinates.affordable[:, None], divergences, 0)
        if np.isinf(divergences).any():
            raise InputError("an unbounded exponent has no maximum. Leave that pair out.")
        gains = divergences.T @ self._by_selection
        scale = gains.max(axis=1)
        scale[scale == 0] = 1
        return (gains / scale[:, None]) @ self._shares, scale

    def settle(self) -> None:
        """Clear the solver's noise from the solution, and shrink it into C if it lies outside."""
        shares = np.array(self._shares.value)
        shares[shares < (LINEAR_NOISE if self.model.is_polyhedral else CONIC_NOISE)] = 0
        rates = np.asarray(self.rates.value)
        spent = self.model.spending(self._by_source @ shares)[rates > 0] / rates[rates > 0]
        self._shares.value = shares / max(1, *spent, (self._by_set @ shares).max())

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
        duals = [float(np.squeeze(budget.dual_value)) for budget in self._budgets]
        return np.maximum(duals, 0) / self.rows.rates


class RegionProgram:
    """The sub-region of one declared hypothesis: 0 ≤ e ≤ e*(β) for some β in C.

    exponents: e in nats, one entry for each truth in `axes`. Unbounded axes are left out.
    weights: the parameter of `weighted_sum`.
    constraints: the list that defines the sub-region, including those of `constraint_set`.
    """

    def __init__(self, model: Model, declared: str) -> None:
        pairs = bounded_pairs(model)[model.hypothesis_index(declared)]
        if not pairs:
            raise InputError(f"every exponent of {declared!r} is unbounded: it needs no program.")
        self.axes = tuple(model.hypotheses[theta] for _, theta in pairs)
        self.constraint_set = ConstraintSet(model)
        reached, scale = self.constraint_set.exponents(pairs)
        scaled = cp.Variable(len(pairs), nonneg=True)
        self.exponents = cp.multiply(scale, scaled)
        self.weights = cp.Parameter(len(pairs), nonneg=True, value=np.ones(len(pairs)))
        self.constraints = [*self.constraint_set.constraints, scaled <= reached]

    def weighted_sum(self, extra: Sequence[cp.Constraint] = ()) -> cp.Problem:
        """Maximize weights·exponents, under `extra` constraints too."""
        return cp.Problem(cp.Maximize(self.weights @ self.exponents), [*self.constraints, *extra])
