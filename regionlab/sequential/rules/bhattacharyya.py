"""Read what most lowers Σ √(p_m p_θ) over the pairs of hypotheses, for posterior p, in the mean.

That sum is Bhattacharyya's bound on the error. After a reading x it has the mean
Σ_x Σ √(p_m P_m(x) · p_θ P_θ(x)), where P_m mixes m's states under the posterior. This takes no
logarithms, and goes through all outcomes of all sources as one row, so it suits many states.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regionlab.model.model import Group
from regionlab.model.values import Floats, Ints
from regionlab.sequential.loops import starts_of
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.greedy import greedy_sampler
from regionlab.sequential.sampling.sampler import Situation, Stage
from regionlab.sequential.states import state_starts
from regionlab.support.compiled import subroutine

DESCRIPTION = "the sources that most lower Bhattacharyya's bound on the error"
FOLLOWS_POLICIES = False

# Sources may each tell nothing of the hypothesis, and much together. So any that tells some states
# apart is worth this share of the bound at least, and such sources take turns.
LEAST_WORTH = 1e-5
# In nats. A state this far behind the best of its hypothesis is left out of the mixture.
NEGLIGIBLE = 4.0
# A larger lead is cut to this, which single precision resolves.
LONGEST_LEAD = 30.0


class Mixtures(NamedTuple):
    """`chances` is by [state, outcome]. A part's outcomes begin at its `offsets`, and a
    hypothesis's states at its `starts`. `tells` is by part, whether any two states differ."""

    chances: np.ndarray
    offsets: Ints
    starts: Ints
    tells: Floats


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    grids, count = [part.law.outcome_grid for part in parts], len(test.model.states)
    chances = np.hstack([np.zeros((count, 0)), *grids]).astype(np.float32, order="C")
    offsets = starts_of(grid.shape[1] for grid in grids)
    tells = np.array([np.ptp(grid, axis=0).any() for grid in grids], dtype=float)
    mixtures = Mixtures(chances, offsets, state_starts(test.model), tells)
    return Stage(assess, mixtures, np.zeros((3, offsets[-1]), np.float32)), chances.size / 4


@partial(subroutine, _nrt=False)  # Not a step, since those are compiled without vectorizing.
def assess(mixtures: Mixtures, scratch: Floats, worth: Floats, state: Situation) -> int:
    scores, starts, second = state.scores, mixtures.starts, -np.inf
    joint, roots, pairs = scratch[0], scratch[1], scratch[2]
    for m in range(len(starts) - 1):
        if not starts[m] <= state.leader < starts[m + 1]:
            for rival in range(starts[m], starts[m + 1]):
                second = max(second, scores[rival])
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
