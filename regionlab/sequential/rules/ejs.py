"""Naghshvar and Javidi's extrinsic Jensen–Shannon divergence.

With posterior p, a part is worth Σ_m p_m · D(P_m ‖ Σ_(θ≠m) p_θ P_θ / (1 − p_m)): the mutual
information, with m left out of the mixture. With states, m runs over them, and its whole hypothesis
is left out.
"""

from collections.abc import Sequence
from functools import partial

from regionlab.model.model import Group
from regionlab.model.values import Floats
from regionlab.sequential.loops import step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.greedy import greedy_sampler
from regionlab.sequential.sampling.mixtures import (
    Mixtures,
    Sums,
    add_rows,
    cross_entropy,
    mix,
    mixtures_of,
    posteriors,
    sums_for,
)
from regionlab.sequential.sampling.sampler import Situation, Stage

DESCRIPTION = "the sources of the highest extrinsic Jensen–Shannon divergence"
FOLLOWS_POLICIES = False

# A hypothesis with less than this share of the leader's posterior adds no term of its own.
NEGLIGIBLE = 1e-5


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    laws = mixtures_of(test.model, parts)
    work = laws.chances.size / 2 + 8 * len(test.model.hypotheses) * laws.offsets[-1]
    return Stage(assess, laws, sums_for(laws)), work


@step
def assess(laws: Mixtures, sums: Sums, worth: Floats, state: Situation) -> int:
    starts, masses, own, others = laws.starts, sums.masses, sums.own, sums.others
    posteriors(starts, state, masses)
    total = mix(laws, masses, 0, len(masses), sums.overall)
    for part in range(len(worth)):
        worth[part] = 0.0
    for m in range(len(starts) - 1):
        mass = mix(laws, masses, starts[m], starts[m + 1], own)
        if NEGLIGIBLE < mass < total:
            for outcome in range(len(own)):
                others[outcome] = sums.overall[outcome] - own[outcome]
            add_rows(laws.log_chances, masses, starts[m], starts[m + 1], worth)
            for part in range(len(worth)):
                worth[part] += cross_entropy(laws, part, own, others, total - mass)
                worth[part] *= laws.tells[part]
    return 0


sampler = partial(greedy_sampler, appraise)
