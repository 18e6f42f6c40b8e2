"""Between tables by hypothesis and tables by state. A plain hypothesis has one state.

Errors and thresholds are by hypothesis. Likelihoods, policies and simulated runs are by state.
"""

import numpy as np

from regionlab.model.model import Model
from regionlab.model.values import Bools, Floats, Ints


def state_starts(model: Model) -> Ints:
    """Hypothesis m has the states from `starts[m]` up to `starts[m + 1]`."""
    return np.searchsorted(model.hypothesis_of, np.arange(len(model.hypotheses) + 1))


def are_rivals(model: Model) -> Bools:
    """[state, state]: whether they belong to different hypotheses."""
    return model.hypothesis_of[:, None] != model.hypothesis_of


def by_state(model: Model, table: np.ndarray) -> np.ndarray:
    """A table by [declared, truth], with each entry repeated for the pairs of their states."""
    return table[np.ix_(model.hypothesis_of, model.hypothesis_of)]


def over_states(model: Model, how: np.ufunc, table: np.ndarray, *axes: int) -> np.ndarray:
    """Reduce each hypothesis's states to one entry, along these axes or else the last."""
    for axis in axes or (-1,):
        table = how.reduceat(table, state_starts(model)[:-1], axis=axis)
    return table


def mixed(model: Model, scores: Floats) -> Floats:
    """Each hypothesis's score, from those of its states along the last axis."""
    return over_states(model, np.logaddexp, scores) if model.has_states else scores


def states_as_hypotheses(model: Model) -> Model:
    """For programs over pairs of states, which give no weight to the pairs that are no rivals."""
    return model.replace(hypotheses=model.states, states=None) if model.has_states else model
