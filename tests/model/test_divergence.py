"""Divergences against 60-digit arithmetic on the numbers as typed."""

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import regionlab as rl

closeness = st.sampled_from([0.5, 1e-2, 1e-4, 1e-7, 1e-11])
chance = st.floats(1e-6, 0.6)


@pytest.fixture(autouse=True)
def high_precision():
    with mpmath.workdps(60):
        yield


def typed(*values):
    return [mpmath.mpf(repr(float(value))) for value in values]


def summed(p, q):
    p, q = [x / sum(p) for x in p], [x / sum(q) for x in q]
    return sum(a * mpmath.log(a / b) for a, b in zip(p, q, strict=True))


def assert_divergence(law, expected):
    assert law.divergences[0, 1] == pytest.approx(float(expected), rel=1e-11, abs=0)


@given(chance, closeness, st.booleans())
def test_bernoulli(p, step, near_one):
    pair = [1 - p, 1 - p * (1 + step)] if near_one else [p, p * (1 + step)]
    a, b = typed(*pair)
    assert_divergence(rl.Bernoulli(pair), summed([a, 1 - a], [b, 1 - b]))


@given(st.lists(chance, min_size=2, max_size=6), closeness)
def test_categorical(weights, step):
    pmf = np.array([weights, np.array(weights) * (1 + step * np.arange(len(weights)))])
    law = rl.Categorical(pmf / pmf.sum(axis=1, keepdims=True))
    assert_divergence(law, summed(typed(*law.pmf[0]), typed(*law.pmf[1])))


@given(st.floats(1e-8, 1e8), closeness)
def test_poisson_and_exponential(rate, step):
    rates = [rate, rate * (1 + step)]
    a, b = typed(*rates)
    assert_divergence(rl.Poisson(rates), a * mpmath.log(a / b) - a + b)
    assert_divergence(rl.Exponential(rates), mpmath.log(a / b) + b / a - 1)


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e6), closeness, closeness)
def test_gaussian(mean, sd, mean_step, sd_step):
    means, sds = [mean, mean + sd * mean_step], [sd, sd * (1 + sd_step)]
    m, n, s, t = typed(*means, *sds)
    expected = mpmath.log(t / s) + (s**2 + (m - n) ** 2) / (2 * t**2) - mpmath.mpf(1) / 2
    assert_divergence(rl.Gaussian(means, sds), expected)


@pytest.mark.parametrize("step", [1, 1e-2, 1e-5, 1e-9])
def test_joint_gaussian(step):
    rng = np.random.default_rng(0)
    root = rng.normal(size=(3, 3)) + 2 * np.eye(3)
    roots = np.array([root, root + step * rng.normal(size=(3, 3))]) * [[1e-3], [1], [1e4]]
    law = rl.JointGaussian([[0, 1, 2], [step * 1e-3, 1, 2]], roots @ roots.mT)
    first, second = (mpmath.matrix([typed(*row) for row in cov]) for cov in law.cov)
    shift = mpmath.matrix(typed(*law.mean[0])) - mpmath.matrix(typed(*law.mean[1]))
    ratio = second**-1 * first
    trace = sum(ratio[k, k] for k in range(3))
    mahalanobis = (shift.T * second**-1 * shift)[0]
    assert_divergence(law, (trace - 3 - mpmath.log(mpmath.det(ratio)) + mahalanobis) / 2)


def test_the_declared_hypothesis_comes_first():
    p, q = stats.expon(scale=1), stats.expon(scale=0.25)
    integral, _ = integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), 0, 60)
    assert rl.Model.chernoff([[p, q]]).divergences([0])[0, 1] == pytest.approx(integral)


def test_impossible_outcomes_are_infinite_one_way():
    table = rl.Bernoulli([0.5, 0]).divergences
    assert table[0, 1] == np.inf
    assert table[1, 0] == pytest.approx(np.log(2))
    assert rl.Poisson([2, 0]).divergences.tolist() == [[0, np.inf], [2, 0]]


@pytest.mark.parametrize(
    "pmf",
    [
        [[[0.1, 0.2], [0.3, 0.4]], [[0.15, 0.15], [0.25, 0.45]]],
        [np.outer([0.3, 0.7], [0.1, 0.9]), np.outer([0.3, 0.7], [1 / 3, 2 / 3])],
    ],
)
def test_equal_marginals_tell_nothing(pmf):
    assert not rl.JointCategorical(pmf).marginal([0]).divergences.any()
