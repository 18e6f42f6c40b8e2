"""Making a policy reach its unbounded exponents. Pairs here are pairs of states.

An exponent is unbounded when some reading rules the rival out. In the limit any positive share of
the slots spent on that source suffices, but a policy chosen for the bounded exponents may spend
none. A test has to wait for such a reading, so at a practical length the share matters.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import mixture
from regionlab.model.values import Floats
from regionlab.programs.optima import achievable_set
from regionlab.programs.oracles.choice import OracleMaker
from regionlab.programs.oracles.protocol import Pairs

# Too little to show in any bounded exponent.
SLIVER = 1e-11
# A test would wait a million slots for a reading that is taken more seldom than this.
SELDOM = 1e-6


def reaching_unbounded(
    policy: Policy, pairs: Pairs, maker: OracleMaker, share: float = SLIVER
) -> Policy:
    """Give `share` of the slots to the pairs that it reads for less often than that would.

    A policy that only idles gives up all of its slots.
    """
    share = share if not pairs or policy.selection_rates() else 1
    rates = _deciding_rates(policy, pairs, maker)
    wanting = [*compress(pairs, rates < share)]
    if not wanting:
        return policy
    achievable = achievable_set(maker.settling, wanting)
    evenly = achievable.max_min()
    if rates.min() >= share * evenly.value:
        return policy
    deciding = replace(achievable.policy(evenly), model=policy.model)
    return mixture([policy, deciding], [1 - share, share])


def awaited_sources(policy: Policy, pairs: Pairs, maker: OracleMaker) -> set[tuple[int, int]]:
    """(rival hypothesis, source), for the pairs that are ruled out only in the limit."""
    seldom = [*compress(pairs, _deciding_rates(policy, pairs, maker) < SELDOM)]
    model, selections = policy.model, policy.selection_rates() if seldom else ()
    return {
        (model.hypothesis_of[rival], source)
        for part in (part for each in selections for part in model.selection_laws(each))
        for _, rival in compress(seldom, np.isinf(part.law.divergences[*np.transpose(seldom)]))
        for source in part.members
    }


def _deciding_rates(policy: Policy, pairs: Pairs, maker: OracleMaker) -> Floats:
    """For each pair, the readings per slot that can rule the rival out."""
    counted = {
        state: replace(policy, model=maker.settling.model).exponents_for(state)
        for state in {state for state, _ in pairs}
    }
    return np.array([counted[state][rival] for state, rival in pairs])
