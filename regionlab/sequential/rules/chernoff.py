"""Chernoff's procedure A: the likeliest hypothesis plays its max-min policy against all rivals.

It is the leader rule with every rival weighted alike, whatever the errors that are asked for.
"""

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.sequential.rules import leader
from regionlab.sequential.sampling.policies import CappedExponents

DESCRIPTION = "by the max-min policy of the likeliest hypothesis"
FOLLOWS_POLICIES = True


def policies(model: Model, aim: Floats) -> list[Policy]:
    typical = np.median(aim[aim > 0])
    return CappedExponents(model, np.where(aim > 0, typical, 0)).ray_policies()


sampler = leader.sampler
