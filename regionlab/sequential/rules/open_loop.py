"""One policy throughout, whatever the readings show. Only the stopping time adapts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.sequential.actions.listed import policy_sampler
from regionlab.sequential.compiling import step
from regionlab.sequential.pace import Pace
from regionlab.sequential.sampler import Sampler, Situation, Stage

if TYPE_CHECKING:
    from regionlab.sequential.procedure import SequentialTest

DESCRIPTION = "by one policy throughout"
FOLLOWS_POLICIES = True


def policies(model: Model, aim: Floats) -> list[Policy]:
    """The policy with the least time, as the errors vanish, under the slowest truth."""
    return [Pace(model, aim).shared_policy()] * len(aim)


def sampler(test: SequentialTest) -> Sampler:
    return policy_sampler(Stage(the_only_policy), test.policies[:1])


@step
def the_only_policy(tables: Any, scratch: Any, state: Situation) -> int:
    return 0
