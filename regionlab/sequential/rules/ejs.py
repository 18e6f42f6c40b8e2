"""Naghshvar and Javidi's extrinsic Jensen–Shannon divergence.

With posterior p, a part is worth Σ_m p_m · D(P_m ‖ Σ_(θ≠m) p_θ P_θ / (1 − p_m)): the mutual
information, with m left out of the mixture. With states, m runs over them, and its whole hypothesis
is left out.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Floats
from regionlab.sequential.loops import step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.greedy import greedy_sampler
from regionlab.sequential.sampling.kinds import Outcomes, outcome_tables, posteriors, sum_by_kind
from regionlab.sequential.sampling.sampler import Situation, Stage

DESCRIPTION = "the sources of the highest extrinsic Jensen–Shannon divergence"
FOLLOWS_POLICIES = False

# A hypothesis with less than this share of the leader's posterior adds no term of its own.
NEGLIGIBLE = 1e-5
# A reading that rules every rival out counts as this likelihood ratio, to keep the worth finite.
LARGEST_RATIO = 1e12


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    count, outcomes = len(test.model.states), outcome_tables(test.model, parts)
    return Stage(assess, outcomes, np.zeros((4, count))), 8.0 * count * (1 + outcomes.sizes.sum())


@step
def assess(outcomes: Outcomes, scratch: Floats, worth: Floats, state: Situation) -> int:
    masses, rival_masses, kind_masses, totals = scratch[0], scratch[1], scratch[2], scratch[3]
    kinds, chances, starts = outcomes.kinds, outcomes.chances, outcomes.kinds.starts
    rivals = posteriors(kinds, state.scores, state.leader, masses)
    count, leading = len(starts) - 1, kinds.hypothesis_of[state.leader]
    for m in range(count):
        totals[m] = 0.0
        for own in range(starts[m], starts[m + 1]):
            totals[m] += masses[own]
            rival_masses[own] = 0.0 if m == leading else masses[own]
    for part in range(len(worth)):
        worth[part], size, kind_of = 0.0, outcomes.sizes[part], kinds.of[part]
        if kinds.counts[part] == 1 or rivals == 0:
            continue
        sum_by_kind(kinds, part, rival_masses, rivals, kind_masses)
        for first in range(outcomes.starts[part], outcomes.starts[part] + size):
            by_rivals, by_all = 0.0, 0.0
            for kind in range(kinds.counts[part]):
                by_rivals += kind_masses[kind] * chances[first + kind * size]
            for turn in range(count):  # The leader's hypothesis goes first.
                m = turn - (turn <= leading) if turn else leading
                if not totals[m] > NEGLIGIBLE:
                    continue
                joint = 0.0
                for own in range(starts[m], starts[m + 1]):
                    joint += masses[own] * chances[first + kind_of[own] * size]
                if turn:
                    others = (by_all - joint) / (totals[leading] + rivals - totals[m])
                else:
                    others, by_all = by_rivals / rivals, joint + by_rivals
                for own in range(starts[m], starts[m + 1]):
                    worth[part] += masses[own] * _term(chances[first + kind_of[own] * size], others)
    return 0


@step
def _term(own: float, others: float) -> float:
    return own * math.log(own / max(others, own / LARGEST_RATIO)) if own > 1e-200 else 0.0


sampler = partial(greedy_sampler, appraise)
