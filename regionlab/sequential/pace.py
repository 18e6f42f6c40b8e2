"""How fast a policy pulls one hypothesis ahead of another, and where it needs help.

A divergence can be huge because of a reading that is seldom had: one from a dear source, or one
that rules a rival out. What decides the time taken is the pace toward the lead that is wanted, so
a reading counts here as that lead and no more.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.surrogate import with_tables
from regionlab.model.values import Bools, Floats
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.protocol import Oracle, Pair
from regionlab.sequential.procedure import Exploration, own_exponents
from regionlab.sequential.readings import capped_divergences

# Stands for an infinite lead: only the reading that rules the rival out gets there.
RULED_OUT = 1e9
# Exploring may take at most this share of the time.
ALLOWANCE = 0.25
# A policy that gains this many times a lead in the time given never waits for it.
AMPLE = 8
# The last rival gets a policy of its own if that is this many times faster.
WORTH_SWITCHING = 1.1


@dataclass(frozen=True, eq=False)
class Plan:
    """By [leader, rival]: the lead that can be had in the time, and whether it comes early, by
    exploring or with time to spare."""

    leads: Floats
    early: Bools
    explorations: tuple[Exploration, ...]


class _Fastest:
    """For each rival of one leader, the policy of the highest pace. `paces` is in their order."""

    def __init__(
        self, model: Model, leader: int, make_oracle: Callable[[Sequence[Pair]], Oracle]
    ) -> None:
        self._model, self.rivals = model, np.delete(np.arange(len(model.hypotheses)), leader)
        self._oracle = make_oracle([(leader, rival) for rival in self.rivals.tolist()])
        self._best = self._oracle.maximize(np.eye(len(self.rivals)))
        self.paces = np.diagonal(self._best.points)

    def policies(self, chosen: Bools) -> Iterator[tuple[int, Policy]]:
        for k in np.flatnonzero(chosen):
            policy = self._oracle.policy(int(self._best.solution_ids[k]))
            yield int(self.rivals[k]), replace(policy, model=self._model)


class Pace:
    """For one table of wanted leads, in nats by [leader, rival]. Some may be infinite."""

    def __init__(self, model: Model, wanted: Floats) -> None:
        self.model, self.wanted = model, wanted
        self._goals = np.where(np.isinf(wanted), RULED_OUT, wanted)

    @cached_property
    def capped_model(self) -> Model:
        """The model whose exponents are paces. None of its axes is unbounded."""
        model, caps = self.model, np.maximum(self._goals, 1)
        if not any((group.law.divergences > caps).any() for group in model.groups):
            return model
        return with_tables(model, partial(capped_divergences, caps=caps))

    def of(self, policies: Sequence[Policy]) -> Floats:
        """[leader, rival]: nats per slot under the leader's own policy, when the leader is true."""
        return own_exponents([replace(policy, model=self.capped_model) for policy in policies])

    def plan(self, policies: Sequence[Policy], slots: Floats, unbounded: Bools) -> Plan:
        """Explore only where the leader's policy falls short, or would hold the run up.

        slots: the time that each leader has.
        """
        paces = self.of(policies)
        leads, early = np.zeros(paces.shape), np.zeros(paces.shape, dtype=bool)
        explorations = []
        for m, fastest in enumerate(self._fastest):
            time, rivals = slots[m], fastest.rivals
            goals, own = self._goals[m, rivals], time * paces[m, rivals]
            needy = _needy(goals, paces[m, rivals], fastest.paces, time, unbounded[m, rivals])
            reachable = fastest.paces * time * ALLOWANCE / max(needy.sum(), 1)
            # Under a nat is not worth having, and a rival cannot be partly ruled out.
            worthwhile = reachable >= np.where(unbounded[m, rivals], goals, np.minimum(goals, 1))
            explored = needy & worthwhile & (reachable > np.minimum(own, goals))
            early[m, rivals] = explored | (own >= AMPLE * goals)
            reached = np.minimum(goals, np.where(explored, reachable, own))
            in_time = early[m, rivals] & (reached == goals)
            leads[m, rivals] = np.where(in_time, self.wanted[m, rivals], reached)
            for rival, policy in fastest.policies(explored):
                explorations.append(Exploration(m, rival, float(leads[m, rival]), policy))
        return Plan(leads, early, tuple(explorations))

    def finishes(self, policies: Sequence[Policy]) -> Iterator[Exploration]:
        """Once only one rival is short of the wanted lead, samples spent on the rest are wasted.

        Chance leaves that rival about √lead short, so the switch must pay over that stretch too.
        """
        stretch = Pace(self.model, np.sqrt(self._goals))
        paces, short_paces = self.of(policies), stretch.of(policies)
        for m, fastest in enumerate(self._fastest):
            is_faster = fastest.paces > WORTH_SWITCHING * paces[m, fastest.rivals]
            for rival, policy in fastest.policies(is_faster & (self.wanted[m, fastest.rivals] > 0)):
                pace = replace(policy, model=stretch.capped_model).exponents()[m, rival]
                if pace > short_paces[m, rival]:
                    yield Exploration(m, rival, float(self.wanted[m, rival]), policy, last=True)

    @cached_property
    def _fastest(self) -> list[_Fastest]:
        make_oracle = oracle_maker(self.capped_model)
        return [_Fastest(self.model, m, make_oracle) for m in range(len(self.wanted))]


def _needy(goals: Floats, pace: Floats, fastest: Floats, time: float, unbounded: Bools) -> Bools:
    own = time * pace
    falls_short = goals > own * np.where(unbounded, 1 / AMPLE, 1 + 1e-6)
    with np.errstate(divide="ignore", invalid="ignore"):
        # A wrong leader takes about 1/pace slots to lose its place. The time to a lead that takes
        # most of the run varies by about √(time/pace), and the slowest rival decides.
        delay = np.where(goals > own / 2, np.sqrt(time / pace) / 2, 1 / pace)
        cheaper = (goals / fastest < delay) & (fastest > 2 * pace)
    return (falls_short | cheaper) & (goals > 0) & (fastest > 0)
