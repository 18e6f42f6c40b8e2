"""Policies that reach wanted leads soon.

An exponent is the nats per slot by which a policy pulls a true hypothesis ahead of a rival. In a
*capped* exponent, one reading counts for no more than the lead that is wanted. So a source that is
decisive, but dear or seldom so, is not mistaken for a quick one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regionlab.analysis.queries.solve import optimize
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.surrogate import with_tables
from regionlab.model.values import Bools, Floats
from regionlab.programs.optima import achievable_set, ray_goal
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.sequential.states import states_as_hypotheses

# Stands for an infinite lead: only the reading that rules the rival out gets there.
RULED_OUT = 1e9
# How much later than the pairs that were solved for another may be, under a shared policy.
SLACK = 1.001


def own_exponents(policies: Sequence[Policy]) -> Floats:
    """e*[m, θ], by state, with each served by its own policy."""
    return np.array([policy.exponents_for(m) for m, policy in enumerate(policies)])


class CappedExponents:
    """For one table of wanted leads, in nats by [state, rival state]. Some may be infinite."""

    def __init__(self, model: Model, leads: Floats) -> None:
        self.model, self.leads = model, np.clip(leads, 0, RULED_OUT)

    def of(self, policies: Sequence[Policy]) -> Floats:
        """[leader, rival]: the capped exponent of the leader's own policy."""
        return own_exponents([replace(policy, model=self._capped_model) for policy in policies])

    def times(self, policies: Sequence[Policy]) -> Floats:
        """[leader, rival]: the slots that the leader's own policy takes to the lead."""
        return self._times_at(self.of(policies))

    def ray_policies(self) -> list[Policy]:
        """For each leader, the policy that is soonest at all of its leads."""
        point = optimize(self._capped_model, "ray", weights=self.leads)
        return [replace(policy, model=self.model) for policy in point.policies]

    def shared_policy(self) -> Policy:
        """The one policy that is soonest at every lead. Of the M² pairs, only those that turn out
        to be late are solved for."""
        make_oracle = oracle_maker(self._capped_model)
        is_solved_for = np.zeros(self.leads.shape, dtype=bool)
        lateness, rows = self.leads, np.arange(len(self.leads))
        while True:
            is_solved_for[rows, lateness.argmax(axis=1)] |= lateness.any(axis=1)
            pairs = [(m, rival) for m, rival in np.argwhere(is_solved_for).tolist()]
            achievable = achievable_set(make_oracle, pairs)
            goal = ray_goal(self.leads[is_solved_for])
            policy = achievable.policy(achievable.optimum(goal))
            times = self._times_at(policy.exponents())
            lateness = np.where(times > SLACK * times[is_solved_for].max(), times, 0)
            if not lateness.any():
                return replace(policy, model=self.model)

    def fastest_policies(self, pairs: Bools) -> Iterator[tuple[tuple[int, int], float, Policy]]:
        """For each of these pairs: the pair, its highest capped exponent, and its policy."""
        if not pairs.any():
            return
        make_oracle = oracle_maker(self._capped_model)
        for m in np.flatnonzero(pairs.any(axis=1)).tolist():
            own = [(m, rival) for rival in np.flatnonzero(pairs[m]).tolist()]
            oracle = make_oracle(own)
            best = oracle.maximize(np.eye(len(own)))
            for k, pair in enumerate(own):
                policy = oracle.policy(int(best.solution_ids[k]))
                yield pair, float(best.points[k, k]), replace(policy, model=self.model)

    def _times_at(self, rates: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.divide(self.leads, rates, out=np.zeros(rates.shape), where=self.leads > 0)

    @cached_property
    def _capped_model(self) -> Model:
        """The model whose exponents are the capped ones. None of its axes is unbounded."""
        caps = np.maximum(self.leads, 1)

        def capped(law: Law) -> Floats:
            table = law.divergences
            if np.isinf(table).any():
                chance, rest = law.ruling_out()
                table = np.where(
                    np.isinf(table), np.maximum(rest + chance * caps, chance / 2), table
                )
            return np.minimum(table, caps)

        model = states_as_hypotheses(self.model)
        is_capped = any(_passes(group.law, caps) for group in model.groups)
        return with_tables(model, capped) if is_capped else model


def _passes(law: Law, caps: Floats) -> bool:
    """The first test spares spelling out a table that is mostly repeats."""
    return bool(law.variant_divergences.max() > caps.min() and (law.divergences > caps).any())
