"""Naghshvar and Javidi's extrinsic Jensen–Shannon divergence.

With posterior p, a part is worth Σ_m p_m · D(P_m ‖ Σ_(θ≠m) p_θ P_θ / (1 − p_m)): the mutual
information, with m left out of the mixture.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Floats
from regionlab.sequential.loops import step
from regionlab.sequential.sampling.greedy import greedy_sampler
from regionlab.sequential.sampling.kinds import Outcomes, outcome_tables, rival_masses, sum_by_kind
from regionlab.sequential.sampling.sampler import Sampler, Situation, Stage

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

DESCRIPTION = "the sources of the highest extrinsic Jensen–Shannon divergence"
FOLLOWS_POLICIES = False

# A hypothesis with less than this share of the leader's posterior adds no term of its own.
NEGLIGIBLE = 1e-5
# A reading that rules every rival out counts as this likelihood ratio, to keep the worth finite.
LARGEST_RATIO = 1e12


def sampler(test: SequentialTest) -> Sampler:
    return greedy_sampler(test, appraise)


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    count = len(test.model.hypotheses)
    outcomes = outcome_tables(parts, count)
    return Stage(assess, outcomes, np.zeros((2, count))), 8.0 * count * (1 + outcomes.sizes.sum())


@step
def assess(outcomes: Outcomes, scratch: Floats, worth: Floats, state: Situation) -> int:
    masses, kind_masses = scratch[0], scratch[1]
    kinds, chances, leader = outcomes.kinds, outcomes.chances, state.leader
    rivals = rival_masses(state.scores, leader, masses)
    for part in range(len(worth)):
        worth[part] = 0.0
        if kinds.counts[part] == 1 or rivals == 0:
            continue
        sum_by_kind(kinds, part, masses, rivals, kind_masses)
        size = outcomes.sizes[part]
        for first in range(outcomes.starts[part], outcomes.starts[part] + size):
            by_leader, by_rivals = chances[first + kinds.of[part, leader] * size], 0.0
            for kind in range(kinds.counts[part]):
                by_rivals += kind_masses[kind] * chances[first + kind * size]
            worth[part] += _term(by_leader, by_rivals / rivals)
            for m in range(len(masses)):
                if masses[m] > NEGLIGIBLE:
                    own = chances[first + kinds.of[part, m] * size]
                    others = (by_leader + by_rivals - masses[m] * own) / (1 + rivals - masses[m])
                    worth[part] += masses[m] * _term(own, others)
    return 0


@step
def _term(own: float, others: float) -> float:
    return own * math.log(own / max(others, own / LARGEST_RATIO)) if own > 1e-200 else 0.0
