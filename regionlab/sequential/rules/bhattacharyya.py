"""Read what most lowers Σ √(p_m p_θ) over the pairs of hypotheses, for posterior p, in the mean.

That sum is Bhattacharyya's bound on the error. After a reading x it has the mean
Σ_x Σ √(p_m P_m(x) · p_θ P_θ(x)), where P_m mixes m's states under the posterior. This takes no
logarithms, so it suits many states.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Floats
from regionlab.sequential.loops import vectorized_step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.greedy import greedy_sampler
from regionlab.sequential.sampling.mixtures import Mixtures, best_rival, mixtures_of
from regionlab.sequential.sampling.sampler import Situation, Stage

DESCRIPTION = "the sources that most lower Bhattacharyya's bound on the error"
FOLLOWS_POLICIES = False

# Sources may each tell nothing of the hypothesis, and much together. So any that tells some states
# apart is worth this share of the bound at least, and such sources take turns.
LEAST_WORTH = 1e-5
# In nats. A state this far behind the best of its hypothesis is left out of the mixture.
NEGLIGIBLE = 4.0
# A larger lead is cut to this, which single precision resolves.
LONGEST_LEAD = 30.0


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    mixtures = mixtures_of(test.model, parts, np.float32)
    scratch = np.zeros((3, mixtures.offsets[-1]), np.float32)
    return Stage(assess, mixtures, scratch), mixtures.chances.size / 4


@vectorized_step
def assess(mixtures: Mixtures, scratch: Floats, worth: Floats, state: Situation) -> int:
    scores, starts, second = state.scores, mixtures.starts, best_rival(mixtures.starts, state)
    joint, roots, pairs = scratch[0], scratch[1], scratch[2]
    top, all_roots, bound = min(scores[state.leader], second + LONGEST_LEAD), 0.0, 0.0
    for outcome in range(len(joint)):
        joint[outcome] = roots[outcome] = pairs[outcome] = 0
    for m in range(len(starts) - 1):
        best, mass = -np.inf, 0.0
        for own in range(starts[m], starts[m + 1]):
            best = max(best, scores[own])
        if best <= second - LONGEST_LEAD:
            continue
        for own in range(starts[m], starts[m + 1]):
            if scores[own] > best - NEGLIGIBLE:
                weight = np.float32(math.exp(scores[own] - best))
                mass, chances = mass + float(weight), mixtures.chances[own]
                for outcome in range(len(joint)):
                    joint[outcome] += weight * chances[outcome]
        level = np.float32(math.exp(min(best - top, 0.0) / 2))
        for outcome in range(len(joint)):
            root, joint[outcome] = level * np.sqrt(joint[outcome]), 0
            pairs[outcome] += root * roots[outcome]
            roots[outcome] += root
        bound += float(level) * math.sqrt(mass) * all_roots
        all_roots += float(level) * math.sqrt(mass)
    for part in range(len(worth)):
        after = np.float32(0)
        for outcome in range(mixtures.offsets[part], mixtures.offsets[part + 1]):
            after += pairs[outcome]
        turn = 1.0 + (state.slots + part) % len(worth)
        least = LEAST_WORTH * bound * (1 + 1 / turn)
        worth[part] = mixtures.tells[part] * max(bound - float(after), least)
    return 0


sampler = partial(greedy_sampler, appraise)
