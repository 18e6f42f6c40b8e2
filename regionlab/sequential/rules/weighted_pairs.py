"""The default rule: read what does most against the rivals that are furthest from being beaten.

With posterior p, a part is worth Σ_m p_m Σ_θ w_mθ · D(P_m ‖ P_θ), where each w_m sums to 1. This
is a weighted sum of exponents, so it adds up over parts, and an oracle's response maximizes it.
Where hypotheses have states, m and θ run over the pairs of states of different hypotheses.

For the other hypotheses, w_mθ ∝ p_θ. The leader's weights keep its leads in proportion to its
thresholds, where a fixed policy lets them drift apart by about √T: a rival's weight falls by a
factor of e for each nat that it is ahead of that schedule. Far from the threshold it falls more
softly, over √(nats still needed), since there is time to catch up, and swinging between extreme
actions is slower than a steady mix.

Evidence past a threshold is wasted. So a reading counts for at most the nats that are still
needed, plus `OVERSHOOT`: D is replaced by E[min(log-likelihood ratio, that)].

States that a part cannot tell apart are of one *kind*. In a search each source has only two, so
with many states a sum over kinds does far less work than one over pairs.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regionlab.model.law import FEW_HYPOTHESES
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.loops import Ragged, starts_of, step, vectorized_step
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.greedy import greedy_sampler
from regionlab.sequential.sampling.policies import RULED_OUT
from regionlab.sequential.sampling.sampler import Situation, Stage
from regionlab.sequential.states import over_states, state_starts

DESCRIPTION = "the sources that do most against the rivals not yet beaten"
FOLLOWS_POLICIES = False

# From 1 up, E[min(ratio, OVERSHOOT)] is never negative, since min(x, 1) ≥ 1 − exp(−x).
OVERSHOOT = 1.0
# What a reading counts for at most against a rival that no lead is aimed at.
AMPLE = 20.0
# Within this many nats of its threshold, a rival's weight is not softened.
NEAR = 8.0
# A hypothesis this many nats behind the leader has no say in the choice.
NEGLIGIBLE = 12.0
# Past this many pairs of kinds, a few of a hypothesis's states stand for all but the leader.
MANY_PAIRS, STAND_INS = 10_000, 4
# A table of every pair is quicker than sums over kinds with few states; or with states that are
# nearly all of different kinds, up to this many entries.
MOST_STATES_BY_PAIR, MOST_ENTRIES = 12, 3e6
DIVERGENCE, SMALL_STEPS, CHANCE_OF_JUMP, TYPICAL = range(4)
GOLDEN = (math.sqrt(5) - 1) / 2


class PairGains(NamedTuple):
    """What each part does for each pair of kinds. In each part, kind 0 is the commonest.

    Attributes:
        aim: By [leader, rival], the lead that is wanted.
        hypothesis_starts: By hypothesis, its first state.
        kind_of: By [part, state].
        firsts: By part, the position of its kind 0 among the kinds of all parts.
        members: By that position, the states of the kind. They are unsigned, which spares the
            loops a test for negative indices.
        starts: By part, where its [kind, rival's kind] table begins in `gains`.
        gains: With x the log-likelihood ratio, four numbers for each pair: E[x];
            E[x; x ≤ OVERSHOOT]; P(x > OVERSHOOT); and what it counts for from a standing start.
            For `assess_by_pair` they are by [m, θ, number, part], to sum over many parts at once.
        near, stand_ins: See the constants.
    """

    aim: Floats
    hypothesis_starts: Ints
    kind_of: Ints
    firsts: Ints
    members: Ragged
    starts: Ints
    gains: Floats
    near: float
    stand_ins: int


class Sums(NamedTuple):
    """Scratch: four arrays by state, two by kind, and a list of the states that have a say."""

    counted: Floats
    weights: Floats
    masses: Floats
    says: Floats
    kind_masses: Floats
    kind_says: Floats
    speakers: Ints


def appraise(test: SequentialTest, parts: Sequence[Group]) -> tuple[Stage, float]:
    model, count, aim = test.model, len(test.state_aim), np.minimum(test.state_aim, RULED_OUT)
    aimed = aim[(aim > 0) & (aim < RULED_OUT)]
    typical = float(np.median(aimed)) + OVERSHOOT if aimed.size else AMPLE
    kind_of, gains = np.zeros((len(parts), count), np.int64), []
    for row, part in zip(kind_of, parts, strict=True):
        row[:], examples, blocks = _kinds(model, part)
        gains.append(test.weight_of(part) * _gains(part, examples, blocks, typical))
    table, starts = np.vstack([np.zeros((0, 4)), *gains]), starts_of(map(len, gains))
    kind_counts = kind_of.max(axis=1) + 1
    members = Ragged(
        starts_of(size for row in kind_of for size in np.bincount(row)).astype(np.uint64),
        np.argsort(kind_of, axis=1, kind="stable").ravel().astype(np.uint16),
    )
    is_thinned = model.has_states and len(table) > MANY_PAIRS
    pairs = PairGains(
        aim, state_starts(model), kind_of, starts_of(kind_counts), members, starts, table, NEAR,
        stand_ins=STAND_INS if is_thinned else count,
    )  # fmt: skip
    sums = Sums(*np.zeros((6, count)), np.zeros(count, np.int64))  # type: ignore[call-arg]
    share = min(STAND_INS * len(model.hypotheses) / count, 1) if is_thinned else 1
    work = 15 * count + 2 * np.count_nonzero(kind_of) + 5 * len(parts) + share * len(table) / 2
    is_dense = is_thinned and count**2 * len(parts) <= min(4 * len(table), MOST_ENTRIES)
    if count > MOST_STATES_BY_PAIR and not is_dense:
        return Stage(assess, pairs, sums), work
    rows = starts[:-1] + kind_of.T[:, None] * kind_counts + kind_of.T
    by_pair = pairs._replace(gains=np.ascontiguousarray(table[rows].swapaxes(2, 3)))
    return Stage(assess_by_pair, by_pair, sums), work


def _kinds(model: Model, part: Group) -> tuple[Ints, Ints, Ints]:
    """By state its kind; and by kind one of its states, and its *block*.

    If the part tells the states of one hypothesis apart, their kinds hold no others and share a
    block. Every other kind is a block by itself. Nothing is gained within a block.
    """
    count, owners, alike = len(model.states), model.hypothesis_of, part.law.variants
    if count <= FEW_HYPOTHESES or not part.law.parameter_keys:  # Equal laws were not sought.
        alike = (part.law.variant_divergences == 0).argmax(axis=1)[alike]
    is_split = over_states(model, np.minimum, alike) < over_states(model, np.maximum, alike)
    block = np.where(is_split[owners], count + owners, alike)
    _, examples, kind, sizes = np.unique_all(block * count + alike)
    order = np.argsort(-sizes, kind="stable")
    return np.argsort(order)[kind], examples[order], block[examples[order]]


def _gains(part: Group, examples: Ints, blocks: Ints, typical: float) -> Floats:
    divergences = part.law.variant_divergences[np.ix_(*[part.law.variants[examples]] * 2)]
    grid = part.law.outcome_grid[examples]
    small, chance = np.zeros((2, *divergences.shape))
    for kind, chances in enumerate(grid):
        possible = chances > 0
        with np.errstate(divide="ignore"):
            ratios = np.log(chances[possible]) - np.log(grid[:, possible])
        small[kind] = np.where(ratios > OVERSHOOT, 0, ratios) @ chances[possible]
        chance[kind] = (ratios > OVERSHOOT) @ chances[possible]
    if np.isinf(divergences).any():  # A grid can miss a rare reading that rules a rival out.
        chance = np.maximum(chance, part.law.ruling_out()[0][np.ix_(examples, examples)])
    # Where nothing is cut off, the law's own divergence is more accurate than the grid's.
    small = np.where((chance < 1e-12) & np.isfinite(divergences), divergences, small)
    from_start = np.minimum(divergences, small + chance * typical) * (blocks[:, None] != blocks)
    return np.stack([divergences, small, chance, from_start], axis=2).reshape(-1, 4)


@step
def assess(pairs: PairGains, sums: Sums, worths: Floats, state: Situation) -> int:
    """One pass over each part's kinds serves both the leader and the others."""
    starts, members, gains = pairs.members.starts, pairs.members.entries, pairs.gains
    counted, weights, masses, says = sums.counted, sums.weights, sums.masses, sums.says
    kind_masses, kind_says = sums.kind_masses, sums.kind_says
    scores, leader = state.scores, state.leader
    scale = _weigh_rivals(pairs.aim[leader], pairs.near, scores, leader, weights, counted)
    total_mass, total_say = _weigh_others(pairs, state, masses, says)
    for part in range(len(worths)):
        first, table = pairs.firsts[part], pairs.starts[part]
        count, own_kind, worth = pairs.firsts[part + 1] - first, pairs.kind_of[part, leader], 0.0
        mass_left, say_left = total_mass, total_say
        # Mostly the leader gains nothing on the commonest kind, whose sums are then what is left.
        gains_on_all = own_kind > 0 and gains[table + own_kind * count, DIVERGENCE] > 0
        for kind in range(0 if gains_on_all else 1, count):
            pair, mass, say = table + own_kind * count + kind, 0.0, 0.0
            whole, small = gains[pair, DIVERGENCE], gains[pair, SMALL_STEPS]
            jump = gains[pair, CHANCE_OF_JUMP]
            for entry in range(starts[first + kind], starts[first + kind + 1]):
                m = members[entry]
                worth += weights[m] * min(whole, small + jump * counted[m])
                mass, say = mass + masses[m], say + says[m]
            kind_masses[kind], kind_says[kind] = mass, say
            mass_left, say_left = mass_left - mass, say_left - say
        if not gains_on_all:
            kind_masses[0], kind_says[0] = max(mass_left, 0.0), say_left
        worth *= scale
        for kind in range(count if total_say else 0):
            if kind_says[kind] > 0:
                row, gain = table + kind * count, 0.0
                for other in range(count):
                    gain += kind_masses[other] * gains[row + other, TYPICAL]
                worth += kind_says[kind] * gain
        worths[part] = worth
    return 0


@step
def assess_by_pair(pairs: PairGains, sums: Sums, worths: Floats, state: Situation) -> int:
    scores, leader = state.scores, state.leader
    scale = _weigh_rivals(pairs.aim[leader], pairs.near, scores, leader, sums.weights, sums.counted)
    _weigh_others(pairs, state, sums.masses, sums.says)
    _sum_by_pair(pairs.gains, sums, leader, scale, worths)
    return 0


@vectorized_step
def _sum_by_pair(gains: Floats, sums: Sums, leader: int, scale: float, worth: Floats) -> None:
    for part in range(len(worth)):
        worth[part] = 0.0
    speaking = 0
    for m in range(len(gains)):
        sums.speakers[speaking] = m
        speaking += sums.says[m] > 0
    for rival in range(len(gains)):
        weight, counted = sums.weights[rival] * scale, sums.counted[rival]
        for part in range(len(worth) if weight else 0):
            jump = gains[leader, rival, CHANCE_OF_JUMP, part] * counted
            cut = gains[leader, rival, SMALL_STEPS, part] + jump
            worth[part] += weight * min(gains[leader, rival, DIVERGENCE, part], cut)
        for position in range(speaking if sums.masses[rival] else 0):
            m = sums.speakers[position]
            weight = sums.says[m] * sums.masses[rival] if m != rival else 0.0
            for part in range(len(worth) if weight else 0):
                worth[part] += weight * gains[m, rival, TYPICAL, part]


@step
def _weigh_rivals(
    aim: Floats, near: float, scores: Floats, leader: int, weights: Floats, counted: Floats
) -> float:
    """Fill in the leader's weights and what a reading can count for. Gives 1 over their sum."""
    progress, most_needed = np.inf, 0.0
    for rival in range(len(scores)):
        if aim[rival] > 0:
            lead = scores[leader] - scores[rival]
            progress = min(progress, lead / aim[rival])
            most_needed = max(most_needed, aim[rival] - lead)
    highest = -np.inf
    for rival in range(len(scores)):
        lead = scores[leader] - scores[rival]
        if aim[rival] == -np.inf or lead == np.inf:
            weights[rival], counted[rival] = -np.inf, 0.0
        elif aim[rival] > 0:
            needed = max(aim[rival] - lead, 0.0)
            softness = math.sqrt(1 + needed - near) if needed > near else 1.0
            weights[rival] = (progress * aim[rival] - lead) / softness
            counted[rival] = needed + OVERSHOOT
        else:
            weights[rival], counted[rival] = aim[rival] - lead - most_needed, AMPLE
        highest = max(highest, weights[rival])
    total = 0.0
    for rival in range(len(scores)):
        below = weights[rival] - highest if counted[rival] else -np.inf
        weights[rival] = 0.0 if below < -700 else 1.0 if below == 0 else math.exp(below)
        total += weights[rival]
    return 1 / total if total else 0.0


@step
def _weigh_others(
    pairs: PairGains, slot: Situation, masses: Floats, says: Floats
) -> tuple[float, float]:
    """Fill in the masses and the says, and give their sums. Masses are posteriors over the
    leader's. A state's say is its mass over its rivals'."""
    starts, scores, leader = pairs.hypothesis_starts, slot.scores, slot.leader
    total_mass, total_say = 1.0, 0.0
    for state in range(len(scores)):
        masses[state] = 1.0 if state == leader else 0.0
        if state != leader and scores[state] > scores[leader] - NEGLIGIBLE:
            masses[state] = math.exp(scores[state] - scores[leader])
            total_mass += masses[state]
    for m in range(len(starts) - 1):
        rivals = total_mass
        for state in range(starts[m], starts[m + 1]):
            rivals -= masses[state]
        # Systematic resampling keeps each mass in the mean over slots, and their sum in each.
        unit = (total_mass - rivals - (starts[m] <= leader < starts[m + 1])) / pairs.stand_ins
        is_thinned, level = starts[m + 1] - starts[m] > pairs.stand_ins, slot.slots * GOLDEN % 1
        for state in range(starts[m], starts[m + 1]):
            if is_thinned and state != leader and unit > 0:
                level += masses[state] / unit
                masses[state], level = unit * int(level), level - int(level)
            says[state] = masses[state] / rivals if state != leader and rivals > 1e-9 else 0.0
            total_say += says[state]
    return total_mass, total_say


sampler = partial(greedy_sampler, appraise)
