"""Making a policy reach its unbounded exponents.

An exponent is unbounded when some reading rules the rival out. Any positive share of the slots
spent on that source suffices, but a policy chosen for the bounded exponents may spend none.
"""

import numpy as np

from regionlab.model.coordinates import expand
from regionlab.model.model import Model
from regionlab.model.policy import Policy, frequency_policy, mixture, priority_policy
from regionlab.region.oracles.protocol import Pair, Pairs

# Too little to show in any bounded exponent.
SLIVER = 1e-11


def reaching_unbounded(policy: Policy, pairs: Pairs) -> Policy:
    """Give a sliver of the slots to the pairs it misses, or all of them if it only idles."""
    if not pairs:
        return policy
    reached = policy.exponents()
    missing = [_ruling_out(policy.model, pair) for pair in pairs if np.isfinite(reached[pair])]
    if not missing:
        return policy
    share = SLIVER if policy.selection_rates() else 1
    return mixture([policy, *missing], [1 - share] + [share / len(missing)] * len(missing))


def _ruling_out(model: Model, pair: Pair) -> Policy:
    """Sample, as often as the budgets allow, what can rule this rival out."""
    policy: Policy
    if model.has_priority_policies and model.is_polyhedral:
        useful = np.isinf(model.source_divergences[:, *pair]) & model.affordable
        source = int((useful * model.availability.chances).argmax())
        policy = priority_policy(model, [([source], 1)])
    else:
        coordinates = expand(model)
        listed = coordinates.availability
        useful = np.isinf(coordinates.divergences[:, *pair]) & coordinates.affordable
        usable = np.flatnonzero(useful[coordinates.selection_of])
        chosen = {int(coordinates.set_of[c]): coordinates.selection_of[c] for c in usable}
        entries = [
            (listed.members[z], coordinates.selections[s], float(listed.probabilities[z]))
            for z, s in chosen.items()
        ]
        policy = frequency_policy(model, entries)
    paid = model.rates > 0
    return mixture([policy], [1 / (policy.spending()[paid] / model.rates[paid]).max(initial=1)])
