"""Read what tells most about the hypothesis: Σ_m p_m · D(P_m ‖ Σ_θ p_θ P_θ), for posterior p."""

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

DESCRIPTION = "the sources that share most information with the hypothesis"
FOLLOWS_POLICIES = False


def sampler(test: SequentialTest) -> Sampler:
    return greedy_sampler(test, appraise)


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    count = len(test.model.hypotheses)
    outcomes = outcome_tables(parts, count)
    work = 10 * (count + len(outcomes.chances)) + int(np.count_nonzero(outcomes.kinds.of))
    return Stage(assess, outcomes, np.zeros((2, count))), work


@step
def assess(outcomes: Outcomes, scratch: Floats, worth: Floats, state: Situation) -> int:
    masses, kind_masses = scratch[0], scratch[1]
    kinds, chances = outcomes.kinds, outcomes.chances
    rivals = rival_masses(state.scores, state.leader, masses)
    for part in range(len(worth)):
        sum_by_kind(kinds, part, masses, rivals, kind_masses)
        kind_masses[kinds.of[part, state.leader]] += 1
        size, information = outcomes.sizes[part], 0.0
        for first in range(outcomes.starts[part], outcomes.starts[part] + size):
            mixed = 0.0
            for kind in range(kinds.counts[part]):
                mixed += kind_masses[kind] * chances[first + kind * size] / (1 + rivals)
            for kind in range(kinds.counts[part]):
                joint = kind_masses[kind] * chances[first + kind * size]
                if joint > 0 and mixed > 0:
                    information += joint * math.log(chances[first + kind * size] / mixed)
        worth[part] = information if kinds.counts[part] > 1 else 0.0
    return 0
