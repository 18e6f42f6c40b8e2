"""Whether the outages that a live test meets are still those of its model."""

import numpy as np

from regionlab.model.availability import Availability, IndependentAvailability
from regionlab.model.values import Bools

# A set that stays up for longer than this chance allows was not drawn afresh in each slot.
IMPLAUSIBLE = 1e-6


def is_as_modelled(outages: Availability, up: Bools, repeats: int) -> bool:
    """Whether these sources can be the ones that are up, now and in the `repeats` slots before."""
    chance = outages.probability(up)
    is_possible = chance > 0
    if isinstance(outages, IndependentAvailability):  # In a large fleet the product underflows.
        is_possible = bool(np.where(up, outages.chances > 0, outages.chances < 1).all())
    return is_possible and chance**repeats >= IMPLAUSIBLE


def drawn_set(outages: Availability, random: np.random.Generator) -> Bools:
    if isinstance(outages, IndependentAvailability):
        return random.random(len(outages.chances)) < outages.chances
    return np.array(random.choice(outages.sets, p=outages.probabilities))
