"""One policy throughout, whatever the readings show. Only the stopping time adapts."""

from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.rules import leader
from regionlab.sequential.sampling.policies import CappedExponents
from regionlab.sequential.sampling.sampler import Sampler

DESCRIPTION = "by one policy throughout"
FOLLOWS_POLICIES = True


def policies(model: Model, aim: Floats) -> list[Policy]:
    """The policy with the least time, as the errors vanish, under the slowest truth."""
    return [CappedExponents(model, aim).shared_policy()] * len(aim)


def sampler(test: SequentialTest) -> Sampler:
    """The leader rule, with the same policy for every leader."""
    return leader.sampler(test.replace(rule="leader", policies=test.policies[0], explorations=()))
