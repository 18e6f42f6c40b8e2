import math
from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from regionlab import InputError, TooLargeError
from regionlab.finite_memory import Chain, analyze_stage
from tests.finite_memory import paper
from tests.finite_memory.paper import MEANS

LN10 = math.log(10)
cases = st.fixed_dictionaries(
    {
        "means": st.lists(
            st.integers(-16, 16).map(lambda k: k / 4), min_size=2, max_size=5, unique=True
        ),
        "sd": st.floats(0.7, 3),
        "true_mean": st.integers(-8, 8).map(lambda k: k / 4),
        "width": st.floats(-3, 1.1).map(lambda power: 10**power),
    }
)


# The reference values in the next two tests come from high-precision arithmetic.
@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (1, [-0.5833414516645709, -0.2110543534174931, -0.9069663007296075]),
        (10, [-3.869618333355197, -5.933837024388224e-5, -5.793869774443202]),
        (50, [-21.20531363455716, -2.706890430490931e-22, -31.79569223151568]),
    ],
)
def test_stationary_law(width, expected):
    chain = Chain(MEANS, sd=1, true_mean=1, width=width)
    assert_allclose(chain.log_stationary / LN10, expected, rtol=1e-11)
    assert_allclose(chain.log_law("1e1000000000000") / LN10, expected, rtol=1e-11)


@pytest.mark.parametrize(
    ("width", "steps", "expected"),
    [
        (3, 10, [-0.0933352426672258, -0.915652788501346, -1.1429576024535]),
        (10, 1e19, [-0.367790065018392, -0.245140739499698, -2.58911205145911]),
        (50, "1e524", [-1.12941445782925, -0.0334973844762194, -12.0208230504434]),
    ],
)
def test_law_after_steps(width, steps, expected):
    law = Chain(MEANS, sd=1, true_mean=1, width=width).log_law(steps)
    assert_allclose(law / LN10, expected, rtol=1e-11)


@given(cases)
def test_subset_sum_and_determinant_formula(case):
    chain = Chain(**case)
    with mp.workdps(500):
        rejections = paper.rejection(**case)
        matrix = paper.transition(rejections)
        alphas = paper.determinants(matrix)
        assert min(alphas) > 0
        assert_allclose(chain.log_rejection, paper.logs(rejections), rtol=1e-11)
        assert_allclose(chain.log_transition.ravel(), paper.logs(matrix), rtol=1e-10)
        stationary = paper.logs(alpha / mp.fsum(alphas) for alpha in alphas)
    assert_allclose(chain.log_stationary, stationary, rtol=1e-10)


@given(cases, st.integers(0, 70), st.integers(1, 9))
def test_law_and_rejections_match_a_plain_matrix_power(case, digits, lead):
    steps, size = lead * 10**digits, len(case["means"])
    stage = analyze_stage(**case, steps=steps)
    with mp.workdps(250):
        rejections = paper.rejection(**case)
        # The last column of this block matrix's power adds up the rejections.
        block = mp.eye(size + 1)
        block[:size, :size] = paper.transition(rejections)
        block[:size, size] = mp.matrix(rejections)
        expected = paper.logs((block**steps)[0, :])
    assert_allclose([*stage.log_law, stage.log_rejections], expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("means", [(20, 0.01, 0), (0.01, 0, 70)])
def test_states_on_very_different_time_scales(means):
    chain = Chain(means, sd=1, true_mean=0, width=40)
    with mp.workdps(800):
        power = paper.transition(paper.rejection(means, 1, 0, 40))
        for before, digits in pairwise([0, 19, 20, 85, 348, 400]):
            power **= 10 ** (digits - before)
            assert_allclose(chain.log_law(10**digits), paper.logs(power[0, :]), rtol=0, atol=1e-10)


@given(cases)
def test_relaxation_time_is_one_over_the_spectral_gap(case):
    with mp.workdps(200):
        matrix = paper.transition(paper.rejection(**case))
        *_, second, _ = sorted(mp.re(value) for value in mp.eig(matrix, right=False))
        expected = float(-mp.log(1 - second))
    assert Chain(**case).log_relaxation_time == pytest.approx(expected, abs=1e-10)


def test_two_states_relax_at_the_sum_of_their_rates():
    chain = Chain([0, 1], sd=1, true_mean=1, width=50)
    with mp.workdps(50):
        first, second = paper.rejection([0, 1], 1, 1, 50)
        expected = float(-mp.log(first * (1 - second) + second * (1 - first)))
    assert chain.log_relaxation_time == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("width", [1e-12, 1e-3, 0.03, 0.9, 5])
@pytest.mark.parametrize("distance", [0, 1e-9, 1, 30, 1e4])
def test_narrow_and_distant_windows_keep_their_digits(distance, width):
    chain = Chain([distance, -1], sd=1, true_mean=0, width=width)
    with mp.workdps(60):
        inside = mp.ncdf(mp.mpf(width) - distance) - mp.ncdf(-mp.mpf(width) - distance)
        assert chain.log_acceptance[0] == pytest.approx(float(mp.log(inside)), rel=1e-13, abs=0)


def test_fifty_hypotheses_keep_their_stationary_law():
    chain = Chain(np.arange(50) / 7, sd=1, true_mean=3, width=2)
    stationary = np.exp(chain.log_stationary)
    assert_allclose(stationary @ np.exp(chain.log_transition), stationary, rtol=1e-12)
    wide = Chain(np.arange(50) / 7, sd=1, true_mean=3, width=50)
    assert_allclose(wide.log_law(10**600), wide.log_stationary, atol=1e-10)


def test_a_stuck_chain_is_not_mixed_although_it_starts_in_the_true_state():
    stage = analyze_stage(MEANS, sd=1, true_mean=0, width=10, steps=10)
    assert stage.log_error < -40
    assert not stage.mixed


def test_no_error_is_defined_when_no_hypothesis_is_true():
    assert analyze_stage(MEANS, sd=1, true_mean=0.4, width=2, steps=5).log_error is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"means": [0, 1, 1.0]}, "1 is repeated"),
        ({"means": [0.0, -0.0]}, "repeated"),
        ({"means": [1]}, "two hypotheses"),
        ({"means": "01"}, "list of numbers"),
        ({"means": [0, math.nan]}, "entry 2: nan"),
        ({"sd": 0}, "sd is 0"),
        ({"sd": -1}, "sd is -1"),
        ({"width": 0}, "width is 0"),
        ({"true_mean": math.inf}, "true mean: inf"),
        ({"steps": 0}, "steps is 0"),
        ({"steps": -(10**5000)}, "whole number"),
        ({"steps": 2.5}, "whole number"),
        ({"steps": math.inf}, r"write 10\*\*524"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        analyze_stage(**{"means": MEANS, "sd": 1, "true_mean": 1, "width": 1, "steps": 1} | change)


@pytest.mark.parametrize(
    "change",
    [
        {"means": range(501)},
        {"width": 1e7},
        {"true_mean": 1e7},
        {"means": [0, 1e60], "true_mean": 0, "sd": 1e-50, "width": 1e-50},
    ],
)
def test_limits(change):
    with pytest.raises(TooLargeError):
        Chain(**{"means": MEANS, "sd": 1, "true_mean": 1, "width": 1} | change)
