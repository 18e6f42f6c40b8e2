import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from regionlab.fitting.promises import promise
from regionlab.sequential.simulator.estimates import counted_interval

ERRORS = st.sampled_from([0.01, 0.05, 0.1, 0.3])


def exact_tail(count, cases, error):
    p = Fraction(str(error))
    return sum(math.comb(cases, k) * p**k * (1 - p) ** (cases - k) for k in range(count + 1))


@given(st.integers(1, 300), ERRORS)
def test_the_most_errors_are_those_of_the_exact_tail(cases, error):
    count = promise.most_errors(cases, error, 0.05)
    assert exact_tail(count, cases, error) <= 0.05 < exact_tail(count + 1, cases, error)
    assert (count >= 0) == (cases >= promise.cases_needed(error))
    assert (count >= 0) == (error >= promise.least_error(cases))


@given(st.integers(300, 3000), ERRORS, st.sampled_from([1, 0.7, 0.4]))
def test_the_limit_on_partial_losses_holds_for_losses_of_any_size(cases, error, size):
    limit = promise.most_loss(cases, error, 0.05)
    assert stats.binom.cdf(limit // size, cases, error / size) <= 0.05
    assert limit >= promise.most_errors(cases, error, 0.005)


@given(st.lists(st.integers(120, 5000), min_size=2, max_size=8), st.sampled_from([0.05, 0.2]))
def test_shared_risks_add_up_to_the_whole(cases, error):
    risks = promise.shared_risks(np.array(cases), np.full(len(cases), error))
    assert risks.sum() == pytest.approx(0.05)
    assert all(promise.most_errors(n, error, r) >= 0 for n, r in zip(cases, risks, strict=True))


def test_the_risk_cannot_be_shared_among_classes_that_each_need_it_all():
    assert promise.shared_risks(np.array([59, 59]), np.array([0.05, 0.05])) is None


@pytest.mark.parametrize("wrong", [0, 3, 40])
def test_intervals_are_scipys_exact_ones(wrong):
    exact = stats.binomtest(wrong, 40).proportion_ci()
    assert counted_interval(wrong, 40, promise.RISK / 2)[::2] == pytest.approx(exact)


def test_guessing_beats_chance_one_time_in_twenty():
    rng = np.random.default_rng(0)
    drawn = rng.choice(3, (1000, 2, 300), p=[0.7, 0.2, 0.1])
    assert 0.03 < np.mean([promise.beats_chance(*pair) for pair in drawn]) < 0.08
