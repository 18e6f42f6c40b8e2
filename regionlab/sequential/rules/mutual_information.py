"""Read what tells most about the hypothesis: Σ_m p_m · D(P_m ‖ Σ_θ p_θ P_θ), for posterior p.

Where m has states, P_m is their mixture under the posterior, so what tells only them apart is worth
next to nothing.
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
from regionlab.support.compiled import subroutine

DESCRIPTION = "the sources that share most information with the hypothesis"
FOLLOWS_POLICIES = False

# Sources may each tell nothing of the hypothesis, and much together. So one that tells some of its
# states apart is worth this share of the doubt at least, and such sources take turns.
LEAST_WORTH = 1e-6


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    count, outcomes = len(test.model.states), outcome_tables(test.model, parts)
    work = 10 * (count + len(outcomes.chances)) + int(np.count_nonzero(outcomes.kinds.of))
    return Stage(assess, outcomes, np.zeros((4, outcomes.sizes.max(initial=count)))), work


@step
def assess(outcomes: Outcomes, scratch: Floats, worth: Floats, state: Situation) -> int:
    kinds, masses = outcomes.kinds, scratch[0]
    doubt, total = posteriors(kinds, state.scores, state.leader, masses), 0.0
    for position in range(len(state.scores)):
        total += masses[position]
    for part in range(len(worth)):
        worth[part], first = 0.0, kinds.firsts[part]
        if kinds.counts[part] == 1:
            continue
        sum_by_kind(kinds, part, masses, total, scratch[1])
        worth[part] = _information(outcomes, part, scratch)
        for kind in range(first + 1, first + kinds.counts[part]):
            if kinds.blocks[kind] == kinds.blocks[kind - 1]:
                turn = 1.0 + (state.slots + part) % len(worth)
                worth[part] = max(worth[part], LEAST_WORTH * doubt / turn)
                break
    return 0


@partial(subroutine, _nrt=False)  # Not a step, since those are compiled without vectorizing.
def _information(outcomes: Outcomes, part: int, scratch: Floats) -> float:
    """The entropy of the reading, less its entropy given the block, times the total mass."""
    kind_masses, joint, mixed = scratch[1], scratch[2], scratch[3]
    kinds = outcomes.kinds
    blocks, first, count = kinds.blocks, kinds.firsts[part], kinds.counts[part]
    size, information, mass, total = outcomes.sizes[part], 0.0, 0.0, 0.0
    for outcome in range(size):
        joint[outcome] = mixed[outcome] = 0.0
    for kind in range(count):
        row, kind_mass = outcomes.starts[part] + kind * size, kind_masses[kind]
        mass += kind_mass
        for outcome in range(size):
            joint[outcome] += kind_mass * outcomes.chances[row + outcome]
        if mass and (kind + 1 == count or blocks[first + kind + 1] != blocks[first + kind]):
            for outcome in range(size):
                if joint[outcome] > 0:
                    information += joint[outcome] * math.log(joint[outcome] / mass)
                mixed[outcome], joint[outcome] = mixed[outcome] + joint[outcome], 0.0
            total, mass = total + mass, 0.0
    for outcome in range(size):
        if mixed[outcome] > 0:
            information -= mixed[outcome] * math.log(mixed[outcome] / total)
    return information


sampler = partial(greedy_sampler, appraise)
