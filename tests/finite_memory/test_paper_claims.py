"""The paper's Section 3. As there, the first hypothesis is true and the rest are nearest first."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from regionlab.finite_memory import Chain

ordered_means = st.lists(
    st.integers(-12, 12).filter(bool), min_size=1, max_size=5, unique=True
).map(lambda quarters: [0, *(k / 4 for k in sorted(quarters, key=abs))])
widths = st.floats(0.2, 40)
ROUNDING = 1e-11


def chain(means, width):
    return Chain(means, sd=1, true_mean=0, width=width)


def rises_strictly_at_first(values):
    steps = np.diff(values)
    return (steps[:1] > 0).all() and (steps >= -ROUNDING).all()


@given(ordered_means, widths)
def test_lemma_1_farther_means_are_rejected_more(means, width):
    assert rises_strictly_at_first(chain(means, width).log_rejection)


@given(ordered_means, st.floats(0.2, 5))
def test_lemma_2_nearer_means_are_entered_more(means, width):
    first, *others = -chain(means, width).log_transition
    assert (np.diff(first[1:]) >= -ROUNDING).all()
    for state, row in enumerate(others, start=1):
        assert rises_strictly_at_first(np.delete(row, state))


@given(ordered_means)
def test_lemma_3_the_ratio_of_moves_tends_to_the_ratio_of_rejections(means):
    def log_ratio(width):
        stage = chain(means, width)
        moves, rejection = stage.log_transition, stage.log_rejection
        return np.abs(moves[0, 1] - moves[1:, 0] - rejection[0] + rejection[1:]).max()

    assert log_ratio(3) > log_ratio(6) > log_ratio(12)
    assert log_ratio(12) < ROUNDING


@given(ordered_means)
def test_lemma_4_and_the_theorem_terms_lie_under_a_geometric_series(means):
    gaps = np.abs(means[1:])
    for n in range(1, 60):
        stage = chain(means, n)
        # The proof's asymptote is a true bound, since Q(x)·exp(x²/2) decreases.
        log_bound = math.log(2) + gaps**2 / 2 - gaps * n
        assert (stage.log_rejection[0] - stage.log_rejection[1:] <= log_bound).all()
        assert (stage.log_stationary[1:] <= log_bound).all()
        # So the true state's chances, which never fall under 1/m, have an infinite sum.
        assert stage.log_stationary[0] > -math.log(len(means))


def test_lemma_4_the_asymptote_is_sharp():
    rejection = chain([0, 1, -2], 1000).log_rejection
    gaps = np.array([1, 2])
    asymptote = math.log(2) + gaps**2 / 2 - gaps * 1000
    assert_allclose(rejection[0] - rejection[1:], asymptote, rtol=0, atol=0.003)
