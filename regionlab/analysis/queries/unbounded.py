"""Making a policy reach its unbounded exponents.

An exponent is unbounded when some reading rules the rival out. In the limit any positive share of
the slots spent on that source suffices, but a policy chosen for the bounded exponents may spend
none. A test has to wait for such a reading, so at a practical length the share matters.
"""

from dataclasses import replace

import numpy as np

from regionlab.model.law import Law
from regionlab.model.policy import Policy, mixture
from regionlab.model.values import Bools, Floats, Ints
from regionlab.programs.optima import achievable_set, ray_goal
from regionlab.programs.oracles.choice import OracleMaker, oracle_maker
from regionlab.programs.oracles.protocol import Pairs

# Too little to show in any bounded exponent.
SLIVER = 1e-11
# A test would wait a million slots for a reading that is taken more seldom than this.
SELDOM = 1e-6


def reaching_unbounded(
    policy: Policy, pairs: Pairs, maker: OracleMaker | None = None, share: float = SLIVER
) -> Policy:
    """Give `share` of the slots to the pairs that it reads for less often than that would.

    A policy that only idles gives up all of its slots.
    """
    if not pairs:
        return policy
    maker = maker or oracle_maker(policy.model)
    share = share if policy.selection_rates() else 1
    rates = _deciding_rates(policy, pairs)
    if rates.min() >= share:
        return policy
    wanting = [pair for pair, rate in zip(pairs, rates, strict=True) if rate < share]
    achievable = achievable_set(maker.settling, wanting)
    evenly = achievable.optimum(ray_goal(np.ones(len(wanting))))
    if rates.min() >= share * evenly.value:
        return policy
    deciding = replace(achievable.policy(evenly), model=policy.model)
    return mixture([policy, deciding], [1 - share, share])


def _deciding_rates(policy: Policy, pairs: Pairs) -> Floats:
    """For each pair, the readings per slot that can rule the rival out."""
    declared, truths = np.array(pairs).T
    rates = np.zeros(len(pairs))
    for selection, rate in policy.selection_rates().items():
        for part in policy.model.selection_laws(selection):
            rates += rate * _rules_out(part.law, declared, truths)
    return rates


def waits_for(policy: Policy, pairs: Pairs) -> dict[str, tuple[str, ...]]:
    """The rivals that the policy rules out only in the limit, each with the sources that can."""
    if not pairs:
        return {}
    model, rates = policy.model, _deciding_rates(policy, pairs)
    parts = {p.members: p.law for s in policy.selection_rates() for p in model.selection_laws(s)}
    return {
        model.hypotheses[pair[1]]: model.source_names(
            sorted({j for part, law in parts.items() if _rules_out(law, *pair) for j in part})
        )
        for pair, rate in zip(pairs, rates, strict=True)
        if rate < SELDOM
    }


def _rules_out(law: Law, declared: Ints | int, truths: Ints | int) -> Bools:
    return np.asarray(
        np.isinf(law.variant_divergences[law.variants[declared], law.variants[truths]])
    )
