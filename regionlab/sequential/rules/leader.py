"""The rule of Hsu and Wang: follow the policy of the likeliest hypothesis.

A fixed policy may do little or nothing against some rival. An `Exploration` then takes its place
until that rival is far enough behind.
"""

from typing import NamedTuple

import numpy as np

from regionlab.model.values import Bools, Floats, Ints
from regionlab.sequential.loops import step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.policies import policy_sampler
from regionlab.sequential.sampling.sampler import Sampler, Situation, Stage
from regionlab.sequential.states import by_state
from regionlab.sequential.stopping import TIE

DESCRIPTION = "by the policy of the likeliest hypothesis"
FOLLOWS_POLICIES = True


class Explorations(NamedTuple):
    """By [leader, rival]: the test's threshold, the lead up to which to explore, the position of
    the policy to do it with, and whether to wait until no other rival is short of its threshold."""

    thresholds: Floats
    leads: Floats
    policies: Ints
    lasts: Bools


def sampler(test: SequentialTest) -> Sampler:
    policies, explorations = test.policies, test.explorations
    thresholds = by_state(test.model, test.score_thresholds)
    shape = thresholds.shape if explorations else (0, 0)
    leads, positions = np.full(shape, -np.inf), np.zeros(shape, dtype=np.int64)
    lasts = np.zeros(shape, dtype=bool)
    for position, each in enumerate(explorations, start=len(policies)):
        pair = each.leader, each.rival
        leads[pair], positions[pair], lasts[pair] = each.lead, position, each.last
    tables = Explorations(np.ascontiguousarray(thresholds), leads, positions, lasts)
    listed = [*policies, *(each.policy for each in explorations)]
    return policy_sampler(Stage(leader_or_exploration, tables), listed)


@step
def leader_or_exploration(
    explorations: Explorations, scratch: None, worth: Floats, state: Situation
) -> int:
    """The nearest rival's exploration goes first."""
    scores, leader, short = state.scores, state.leader, 0
    if not len(explorations.leads):
        return leader
    for rival in range(len(scores)):
        short += scores[leader] - scores[rival] < explorations.thresholds[leader, rival] - TIE
    policy, nearest = leader, -np.inf
    for rival in range(len(scores)):
        if explorations.lasts[leader, rival] and short > 1:
            continue
        is_close = scores[leader] - scores[rival] < explorations.leads[leader, rival] - TIE
        if is_close and scores[rival] > nearest:
            policy, nearest = explorations.policies[leader, rival], scores[rival] + TIE
    return policy
