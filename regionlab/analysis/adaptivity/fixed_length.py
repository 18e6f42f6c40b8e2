"""The best test of fixed length whose readings are scheduled in advance, for each available set.

Its exponent (see `schedules.py`) is concave in β and in s, but not in both, so the search takes
turns. Giving every reading its own best s bounds it above; a search that meets the bound is exact.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import cvxpy as cp
import numpy as np
from scipy import sparse

from regionlab.analysis.adaptivity.chernoff import chernoff_information, maximize_over_s
from regionlab.analysis.adaptivity.schedules import schedule_exponents
from regionlab.model.assumptions import usable_parts
from regionlab.model.coordinates import coordinate_count
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.observable import observable_availability
from regionlab.model.policy import Policy
from regionlab.model.surrogate import Tables, with_tables
from regionlab.model.values import Floats
from regionlab.programs.optima.achievable_set import achievable_set
from regionlab.programs.optima.goals import Goal
from regionlab.programs.optima.pareto import optimum
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.oracles.protocol import Pairs
from regionlab.programs.oracles.solving import solve
from regionlab.programs.parametric import ConstraintSet
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress

# A search that comes this near its upper bound is called exact.
EXACT = 1e-6
MAX_TURNS = 6
SMALLEST_GAIN = 1e-6
# Coordinates × pairs up to which the search itself allows for runs of outages.
MAX_CONIC_ENTRIES = 20_000
# Below this exponent, a conic solver's error would pass `EXACT`.
FAINTEST_CONIC = 2e-3
# In the search, a reading that settles a pair for good counts as this many times the best other.
DECISIVE = 1e3


@dataclass(frozen=True, eq=False)
class FixedLength:
    """`policy` reaches `exponents`[m, θ], in nats. If `exact`, no schedule has a better least."""

    exponents: Floats
    policy: Policy
    exact: bool


def best_fixed_length(model: Model) -> FixedLength | None:
    """None if a source is known by its divergences alone, which do not determine the answer."""
    laws = [part.law for part in usable_parts(model)]
    if not all(law.has_chernoff_exponents for law in laws):
        return None
    report_progress("Searching for the fixed-length test")
    count = len(model.hypotheses)
    information = chernoff_information(laws)

    def at_own_best(law: Law) -> Floats:
        return (information if law in information else chernoff_information([law]))[law]

    policy, bound = _best_policy(model, laws, at_own_best)
    first_s, best = _tuned(policy, bound)
    for s in (first_s, np.full((count, count), 0.5)):
        reached = -math.inf
        for _ in range(MAX_TURNS):
            if best.exact:
                return best
            report_progress(
                f"Searching for the fixed-length test: {_least(best.exponents):.3g} nats so far"
            )
            s, found = _tuned(_best_policy(model, laws, _tables_at(s))[0], bound)
            best = max(best, found, key=lambda result: _least(result.exponents))
            if _least(found.exponents) <= reached * (1 + SMALLEST_GAIN):
                break
            reached = _least(found.exponents)
    return best


def _least(exponents: Floats) -> float:
    return float(exponents[np.triu_indices(len(exponents), 1)].min())


def _tables_at(s: Floats) -> Tables:
    return cache(lambda law: law.chernoff_exponents(s))


def _tuned(policy: Policy, bound: float) -> tuple[Floats, FixedLength]:
    """Each pair's best s under this policy, and the result."""
    exponents, count = schedule_exponents(policy), len(policy.model.hypotheses)
    s, table = maximize_over_s(lambda s: exponents(_tables_at(s)), (count, count))
    return s, FixedLength(table, policy, _least(table) >= bound * (1 - EXACT))


def _best_policy(model: Model, laws: list[Law], c: Tables) -> tuple[Policy, float]:
    """A good β for these c, and an upper bound on the least exponent that any β has with them."""
    tables = np.array([c(law) for law in laws])
    cap = DECISIVE * (tables[np.isfinite(tables)].max(initial=0) or 1)

    def capped(law: Law) -> Floats:
        # A law without these exponents belongs to a source that can never be read.
        return np.minimum(c(law), cap) if law.has_chernoff_exponents else np.zeros(tables.shape[1:])

    tabled = with_tables(model, capped)
    pairs = [(m, theta) for theta in range(len(model.hypotheses)) for m in range(theta)]
    achievable = achievable_set(oracle_maker(tabled), pairs)
    best = optimum(achievable, Goal("ray", np.ones(len(pairs)), np.zeros(len(pairs))))
    policy, bound = achievable.policy(best.solution), best.value
    is_small = coordinate_count(model) * len(pairs) <= MAX_CONIC_ENTRIES
    if observable_availability(model).set_count > 1 and is_small and bound > FAINTEST_CONIC:
        # The policy for the mean still gives a true lower bound, should the conic solver fail.
        with suppress(SolverError):
            policy, bound = _against_outages(tabled, pairs, bound)
    return replace(policy, model=model), math.inf if np.isinf(tables).any() else bound


def _against_outages(tabled: Model, pairs: Pairs, bound: float) -> tuple[Policy, float]:
    """Maximize the least of −ln Σ_z α_z·exp(−x_z), which is at most `bound`."""
    region = ConstraintSet(tabled)
    coordinates, least = region.coordinates, cp.Variable()
    chances, sets = coordinates.availability.probabilities, coordinates.set_of
    constraints, shape = [*region.constraints], (len(chances), len(sets))
    for pair in pairs:
        gains = coordinates.divergences[coordinates.selection_of, *pair] / chances[sets]
        by_set = sparse.csr_array((gains, (sets, np.arange(len(sets)))), shape=shape)
        constraints.append(cp.log_sum_exp(np.log(chances) - by_set @ region.frequency) <= -least)
    problem = cp.Problem(cp.Maximize(least), constraints)
    if not solve(problem):
        raise SolverError("the solver found no schedule. Try less extreme numbers.")
    region.settle(curved=True)
    reached = float(np.asarray(least.value))
    return region.policy(), reached if problem.status == cp.OPTIMAL else bound
