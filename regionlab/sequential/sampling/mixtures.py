"""For the rules that go by each hypothesis's law of the next reading: the mixture of its states'
laws under the posterior. They go through all outcomes of all parts as one row."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints
from regionlab.sequential.loops import starts_of, step, vectorized_step
from regionlab.sequential.sampling.sampler import Situation
from regionlab.sequential.states import state_starts

# A reading that rules a law out counts as about this likelihood ratio, to keep the worth finite.
LARGEST_RATIO = 1e12


class Mixtures(NamedTuple):
    """A continuous law is put on a grid.

    Attributes:
        chances: By [state, outcome].
        offsets, starts: By part its first outcome, and by hypothesis its first state.
        log_chances: By [state, part], the mean log of a reading's chance, which is −entropy.
        tells: By part, 1 if it tells any two states apart, and else 0.
    """

    chances: np.ndarray
    offsets: Ints
    starts: Ints
    log_chances: Floats
    tells: Floats


def mixtures_of(model: Model, parts: Sequence[Group], precision: Any = float) -> Mixtures:
    grids = [part.law.outcome_grid for part in parts]
    chances = np.ascontiguousarray(np.hstack([np.zeros((len(model.states), 0)), *grids]), precision)
    tells = np.array([np.ptp(grid, axis=0).any() for grid in grids], dtype=float)
    offsets = starts_of(grid.shape[1] for grid in grids)
    log_chances = -np.add.reduceat(entr(chances), offsets[:-1], axis=1, dtype=float)
    return Mixtures(chances, offsets, state_starts(model), log_chances, tells)


class Sums(NamedTuple):
    """Scratch: `masses` by state, and the others by outcome."""

    masses: Floats
    own: Floats
    overall: Floats
    others: Floats


def sums_for(mixtures: Mixtures) -> Sums:
    states, outcomes = mixtures.chances.shape
    return Sums(np.zeros(states), *np.zeros((3, outcomes)))


@step
def best_rival(starts: Ints, state: Situation) -> float:
    """The highest score among the states of the hypotheses that do not lead."""
    second = -np.inf
    for m in range(len(starts) - 1):
        if not starts[m] <= state.leader < starts[m + 1]:
            for rival in range(starts[m], starts[m + 1]):
                second = max(second, state.scores[rival])
    return second


@step
def posteriors(starts: Ints, state: Situation, masses: Floats) -> float:
    """Fill in each state's posterior over the leader's, and give the sum over its rivals.

    A lead of hundreds of nats would round those all to 0, so it is cut to one that floats resolve.
    """
    scores, second = state.scores, best_rival(starts, state)
    top, rivals = min(scores[state.leader], second + 16), 0.0
    for m in range(len(starts) - 1):
        for own in range(starts[m], starts[m + 1]):
            if starts[m] <= state.leader < starts[m + 1]:
                masses[own] = math.exp(scores[own] - scores[state.leader])
            else:
                masses[own] = 0.0 if second == -np.inf else math.exp(scores[own] - top)
                rivals += masses[own]
    return rivals


@vectorized_step
def add_rows(table: Floats, masses: Floats, first: int, end: int, sums: Floats) -> float:
    """Add these states' rows to `sums`, weighted by their masses, and give the sum of those."""
    total = 0.0
    for own in range(first, end):
        mass, row = masses[own], table[own]
        total += mass
        for column in range(len(row) if mass else 0):
            sums[column] += mass * row[column]
    return total


@vectorized_step
def mix(mixtures: Mixtures, masses: Floats, first: int, end: int, joint: Floats) -> float:
    """Fill in the mixture of these states times their mass, and give that mass."""
    for outcome in range(len(joint)):
        joint[outcome] = 0.0
    return add_rows(mixtures.chances, masses, first, end, joint)


@step
def cross_entropy(mixtures: Mixtures, part: int, joint: Floats, law: Floats, mass: float) -> float:
    """−Σ joint · ln(law / mass), over the part's outcomes."""
    total = 0.0
    for outcome in range(mixtures.offsets[part], mixtures.offsets[part + 1]):
        weight = joint[outcome]
        if weight > 1e-200:
            total -= weight * math.log(max(law[outcome] / mass, weight / LARGEST_RATIO))
    return total
