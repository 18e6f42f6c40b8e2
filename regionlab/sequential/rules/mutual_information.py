"""Read what tells most about the hypothesis: Σ_m p_m · D(P_m ‖ Σ_θ p_θ P_θ), for posterior p.

Where m has states, P_m is their mixture under the posterior, so what tells only them apart is worth
next to nothing.
"""

from collections.abc import Sequence
from functools import partial

from regionlab.model.model import Group
from regionlab.model.values import Floats
from regionlab.sequential.loops import step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.greedy import greedy_sampler
from regionlab.sequential.sampling.mixtures import (
    Mixtures,
    Sums,
    add_rows,
    cross_entropy,
    mix,
    mixtures_of,
    posteriors,
    sums_for,
)
from regionlab.sequential.sampling.sampler import Situation, Stage

DESCRIPTION = "the sources that share most information with the hypothesis"
FOLLOWS_POLICIES = False

# Sources may each tell nothing of the hypothesis, and much together. So any that tells some states
# apart is worth this share of the doubt at least, and such sources take turns.
LEAST_WORTH = 1e-6


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    laws = mixtures_of(test.model, parts)
    work = laws.chances.size / 2 + 10 * (len(laws.chances) + laws.offsets[-1])
    return Stage(assess, laws, sums_for(laws)), work


@step
def assess(laws: Mixtures, sums: Sums, worth: Floats, state: Situation) -> int:
    """The entropy of a reading, less its entropy given the hypothesis, times the total mass."""
    starts, masses, own, overall = laws.starts, sums.masses, sums.own, sums.overall
    doubt = posteriors(starts, state, masses)
    total = mix(laws, masses, 0, len(masses), overall)
    for part in range(len(worth)):
        worth[part] = cross_entropy(laws, part, overall, overall, total)
    for m in range(len(starts) - 1):
        if starts[m + 1] == starts[m] + 1:
            add_rows(laws.log_chances, masses, starts[m], starts[m + 1], worth)
            continue
        mass = mix(laws, masses, starts[m], starts[m + 1], own)
        for part in range(len(worth)):
            worth[part] -= cross_entropy(laws, part, own, own, mass)
    for part in range(len(worth)):
        turn = 1.0 + (state.slots + part) % len(worth)
        worth[part] = laws.tells[part] * max(worth[part], LEAST_WORTH * doubt / turn)
    return 0


sampler = partial(greedy_sampler, appraise)
