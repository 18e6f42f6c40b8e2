"""Bounds on the best test of fixed length whose choices see the outages but not the readings.

**A test.** Follow one schedule while the outages so far are typical, and otherwise fall back on one
that ignores the budgets. That happens with a vanishing chance, so the budgets still hold in the
mean. An error takes typical slots under the first schedule, and then any slots under the second. So
at each s its exponent is the lesser of the first one's mean Σ α_z·x_z and the second one's exponent
in `schedules.py`. That is concave in the schedules and in s, but not in both, so the search takes
turns.

**An upper bound.** Give every reading its own best s. No test beats the best mean, since outages
are typical nearly always. Nor, for any weights on the pairs, does it beat the exponent of taking
the readings of most weight in every slot, whatever they cost.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import sparse

from regionlab.analysis.adaptivity.schedules import (
    chernoff_information,
    maximize_over_s,
    schedule_exponents,
)
from regionlab.model.assumptions import usable_parts
from regionlab.model.coordinates import coordinate_count, expand
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.observable import observable_availability
from regionlab.model.policy import Policy, frequency_policy, priority_policy
from regionlab.model.surrogate import Tables, with_tables
from regionlab.model.values import Floats
from regionlab.programs.constraints import AddedConstraints
from regionlab.programs.optima import achievable_set, max_min_value, ray_goal
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Pairs
from regionlab.support.errors import SolverError
from regionlab.support.progress import report_progress

# Bounds that agree to this share have met, and a turn that gains less is the last.
MET = 1e-6
MAX_TURNS = 6
# Coordinates × pairs up to which the search itself allows for runs of outages.
MAX_CONIC_ENTRIES = 20_000
# Below this exponent, a conic solver's error would pass `MET`.
FAINTEST_CONIC = 2e-3
# In the search, a reading that settles a pair for good counts as this many times the best other.
DECISIVE = 1e3
# How many of the weakest pairs are each tried alone for the upper bound.
BOUNDING_PAIRS = 6


@dataclass(frozen=True, eq=False)
class FixedLength:
    """`policy` reaches `exponents`[m, θ], in nats, with `fallback` where outages are not typical.

    `s` has each pair's best s.
    """

    exponents: Floats
    s: Floats
    policy: Policy
    fallback: Policy | None

    @property
    def least(self) -> float:
        return float(self.exponents[np.triu_indices(len(self.exponents), 1)].min())


def best_fixed_length(maker: OracleMaker) -> tuple[FixedLength, float] | None:
    """The best test found, and an upper bound on any test's least exponent.

    None if a source is known by its divergences alone, which do not determine the answer.
    """
    laws = [part.law for part in usable_parts(maker.model)]
    if not all(law.has_chernoff_exponents for law in laws):
        return None
    report_progress("Searching for the fixed-length test")
    search, information = _Search(maker, laws), chernoff_information(laws)

    def at_own_best(law: Law) -> Floats:
        if not law.has_chernoff_exponents:  # Its source can never be read.
            return np.zeros(law.divergences.shape)
        return (information if law in information else chernoff_information([law]))[law]

    best = search.best_for(at_own_best)
    upper = search.upper_bound(at_own_best, best)
    for s in (best.s, np.full(best.s.shape, 0.5)):
        reached = -np.inf
        for _ in range(MAX_TURNS):
            if best.least >= upper * (1 - MET):
                break
            report_progress(f"Searching for the fixed-length test: {best.least:.3g} nats so far")
            found = search.best_for(_tables_at(s))
            best = max(best, found, key=lambda test: test.least)
            if found.least <= reached * (1 + MET):
                break
            s, reached = found.s, found.least
    return best, max(upper, best.least)


class _Search:
    def __init__(self, maker: OracleMaker, laws: list[Law]) -> None:
        self._model, self._added, self._laws = maker.model, maker.constraints, laws
        count = len(maker.model.hypotheses)
        self._pairs = [(m, theta) for theta in range(count) for m in range(theta)]
        self._has_outages = observable_availability(maker.model).set_count > 1
        # A rate of 0 allows no reading however seldom, so it stays.
        bans = {name: budget for name, budget in maker.model.budgets.items() if budget.rate == 0}
        self._unbudgeted = maker.model.replace(budgets=bans)

    def best_for(self, c: Tables) -> FixedLength:
        """The best test among those that suit readings with these exponents."""
        model, capped = self._model, self._capped(c)
        usual = replace(self._for_the_mean(model, capped)[0], model=model)
        best = _tuned(usual, None)
        if not self._has_outages:
            return best
        fallback, mean, _ = self._for_the_mean(self._unbudgeted, capped)
        is_small = coordinate_count(model) * len(self._pairs) <= MAX_CONIC_ENTRIES
        if is_small and mean > FAINTEST_CONIC and not (self._added and self._added.form):
            # The policy for the mean still gives a true lower bound, should the conic solver fail.
            with suppress(SolverError):
                fallback = _against_outages(fallback.model, self._added, self._pairs)
        if (model.spending(fallback.usage()) <= model.rates).all():
            other = _tuned(replace(fallback, model=model), None)
        else:
            other = _tuned(usual, replace(fallback, model=self._unbudgeted))
        return other if other.least > best.least * (1 + MET / 10) else best

    def upper_bound(self, information: Tables, found: FixedLength) -> float:
        maker = OracleMaker(with_tables(self._model, information), constraints=self._added)
        bounded = [pair for pair in self._pairs if pair in maker.bounded_pairs[pair[0]]]
        bounds = [max_min_value(maker, bounded)]
        if self._has_outages:
            places = tuple(np.transpose(self._pairs))
            for weights in self._bounding_weights(information, found.exponents[places]):

                def weighted(law: Law, weights: Floats = weights) -> float:
                    return float(information(law)[places][weights > 0] @ weights[weights > 0])

                bounds.append(_greedy_exponent(self._unbudgeted, weighted))
        return min(bounds)

    def _bounding_weights(self, information: Tables, reached: Floats) -> Iterator[Floats]:
        for pair in np.argsort(reached)[:BOUNDING_PAIRS].tolist():
            yield np.eye(1, len(reached), pair)[0]
        duals = self._for_the_mean(self._unbudgeted, self._capped(information))[2]
        if duals.any():
            yield duals / duals.sum()

    def _capped(self, c: Tables) -> Tables:
        tables = np.array([c(law) for law in self._laws])
        cap = DECISIVE * (tables[np.isfinite(tables)].max(initial=0) or 1)
        nothing = np.zeros((len(self._model.hypotheses),) * 2)
        return lambda law: np.minimum(c(law), cap) if law.has_chernoff_exponents else nothing

    def _for_the_mean(self, model: Model, c: Tables) -> tuple[Policy, float, Floats]:
        """The policy with the best least mean, that mean, and the pairs' duals."""
        maker = OracleMaker(with_tables(model, c), constraints=self._added)
        achievable = achievable_set(maker, self._pairs)
        best = achievable.optimum(ray_goal(np.ones(len(self._pairs))))
        return achievable.policy(best), best.value, best.duals


def _tables_at(s: Floats) -> Tables:
    return cache(lambda law: law.chernoff_exponents(s))


def _tuned(policy: Policy, fallback: Policy | None) -> FixedLength:
    """With each pair's best s."""
    model, in_any_slots = policy.model, schedule_exponents(fallback or policy)
    rates = policy.selection_rates().items()
    readings = [(rate, part.law) for taken, rate in rates for part in model.selection_laws(taken)]

    def exponents(s: Floats) -> Floats:
        c = _tables_at(s)
        if fallback is None:
            return in_any_slots(c)
        return np.minimum(in_any_slots(c), sum(rate * c(law) for rate, law in readings))

    s, table = maximize_over_s(exponents, (len(model.hypotheses),) * 2)
    return FixedLength(table, s, policy, fallback)


def _greedy_exponent(model: Model, gain: Callable[[Law], float]) -> float:
    """−ln Σ_z α_z·exp(−x_z), where x_z is the most that any selection gains while z is up."""
    if model.has_priority_policies:
        usable = sorted(usable_parts(model), key=lambda part: -gain(part.law))
        rule = priority_policy(model, [([part.members[0] for part in usable], 1)])
    else:
        listed = expand(model)
        gains = [
            sum(gain(part.law) for part in model.selection_laws(taken)) if is_allowed else -1
            for taken, is_allowed in zip(listed.selections, listed.affordable, strict=True)
        ]
        rising = np.argsort(np.array(gains)[listed.selection_of], kind="stable")
        best = dict(zip(listed.set_of[rising], listed.selection_of[rising], strict=True))
        ups, chances = listed.availability.members, listed.availability.probabilities.tolist()
        entries = [
            (ups[z], listed.selections[s], chances[z]) for z, s in best.items() if gains[s] > 0
        ]
        rule = frequency_policy(model, entries)
    shape = (len(model.hypotheses),) * 2
    return float(schedule_exponents(rule)(lambda law: np.full(shape, gain(law)))[0, 0])


def _against_outages(tabled: Model, added: AddedConstraints | None, pairs: Pairs) -> Policy:
    """Maximize the least of −ln Σ_z α_z·exp(−x_z), with the model's divergences for c."""
    # Imported here, since they are slow to load.
    import cvxpy as cp

    from regionlab.programs.parametric import ConstraintSet, solve

    policies = ConstraintSet(tabled)
    coordinates, least = policies.coordinates, cp.Variable()
    chances, sets = coordinates.availability.probabilities, coordinates.set_of
    constraints = [*policies.constraints, *map(policies.row, (added and added.rows) or ())]
    for pair in pairs:
        gains = coordinates.divergences[coordinates.selection_of, *pair] / chances[sets]
        by_set = sparse.csr_array((gains, (sets, np.arange(len(sets)))), (len(chances), len(sets)))
        constraints.append(cp.log_sum_exp(np.log(chances) - by_set @ policies.frequency) <= -least)
    if not solve(cp.Problem(cp.Maximize(least), constraints)):
        raise SolverError("the solver found no schedule. Try less extreme numbers.")
    policies.settle(curved=True)
    return policies.policy()
