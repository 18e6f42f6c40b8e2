"""Bounds on the best test of fixed length whose choices see the outages but not the readings.

With states, each pair is a state and a state of another hypothesis.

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

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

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


class FixedLength(NamedTuple):
    """`policy` reaches `exponents`, in nats, with `fallback` where outages are not typical.

    The tables are by [state, state], and `s` has each pair's best s. Two states of one hypothesis
    need not be told apart, so their exponent is infinite.
    """

    exponents: Floats
    s: Floats
    policy: Policy
    fallback: Policy | None

    @property
    def least(self) -> float:
        return float(self.exponents.min())


def best_fixed_length(maker: OracleMaker) -> tuple[FixedLength, float] | None:
    """The best test found, and an upper bound on any test's least exponent.

    None if a source is known by its divergences alone, which do not determine the answer.
    """
    laws = [part.law for part in usable_parts(maker.model)]
    if not all(law.has_chernoff_exponents for law in laws):
        return None
    report_progress("Searching for the fixed-length test")
    search = _Search(maker, laws)
    best = search.best_for(search.information)
    upper = search.upper_bound(best)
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
        self._information, of = chernoff_information(laws), maker.model.hypothesis_of
        self._pairs = [(u, s) for s, u in np.argwhere(of[:, None] > of).tolist()]
        self._has_outages = observable_availability(maker.model).set_count > 1
        # A rate of 0 allows no reading however seldom, so it stays.
        bans = {name: budget for name, budget in maker.model.budgets.items() if budget.rate == 0}
        self._unbudgeted = maker.model.replace(budgets=bans)

    def information(self, law: Law) -> Floats:
        """Each pair at its own best s."""
        if not law.has_chernoff_exponents:  # Its source can never be read.
            return np.zeros(law.divergences.shape)
        return (self._information if law in self._information else chernoff_information([law]))[law]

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

    def upper_bound(self, found: FixedLength) -> float:
        maker = self._maker(self._model, self.information)
        bounds = [max_min_value(maker, [p for p in self._pairs if not maker.is_unbounded[p]])]
        if self._has_outages:
            places = tuple(np.transpose(self._pairs))
            duals = self._for_the_mean(self._unbudgeted, self._capped(self.information))[2]
            weakest = np.argsort(found.exponents[places])[:BOUNDING_PAIRS]
            tried = [*np.eye(len(duals))[weakest], duals]

            def gain(weights: Floats, law: Law) -> float:
                exponents = self.information(law)[places][weights > 0]
                return float(np.average(exponents, weights=weights[weights > 0]))

            bounds += [_greedy(self._unbudgeted, partial(gain, w)) for w in tried if w.any()]
        return min(bounds)

    def _maker(self, model: Model, c: Tables) -> OracleMaker:
        return OracleMaker(with_tables(model, c), constraints=self._added).by_state

    def _capped(self, c: Tables) -> Tables:
        tables = np.array([c(law) for law in self._laws])
        cap = DECISIVE * (tables[np.isfinite(tables)].max(initial=0) or 1)
        nothing = np.zeros((len(self._model.states),) * 2)
        return lambda law: np.minimum(c(law), cap) if law.has_chernoff_exponents else nothing

    def _for_the_mean(self, model: Model, c: Tables) -> tuple[Policy, float, Floats]:
        """The policy with the best least mean, that mean, and the pairs' duals."""
        achievable = achievable_set(self._maker(model, c), self._pairs)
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

    s, table = maximize_over_s(exponents, (len(model.states),) * 2)
    table[model.hypothesis_of[:, None] == model.hypothesis_of] = np.inf
    return FixedLength(table, s, policy, fallback)


def _greedy(model: Model, gain: Callable[[Law], float]) -> float:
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
    shape = (len(model.states),) * 2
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
