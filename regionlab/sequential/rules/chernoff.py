"""Chernoff's procedure A: the likeliest hypothesis plays its max-min policy against all rivals.

It is the leader rule with every rival weighted alike, whatever the errors that are asked for.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.sequential.rules import leader
from regionlab.sequential.sampling.capped_exponents import CappedExponents
from regionlab.sequential.sampling.sampler import Sampler

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

DESCRIPTION = "by the max-min policy of the likeliest hypothesis"
FOLLOWS_POLICIES = True


def policies(model: Model, aim: Floats) -> list[Policy]:
    typical = np.median(aim[aim > 0])
    return CappedExponents(model, np.where(aim > 0, typical, 0)).ray_policies()


def sampler(test: SequentialTest) -> Sampler:
    return leader.sampler(test)
