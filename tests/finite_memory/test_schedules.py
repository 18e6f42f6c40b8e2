import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from regionlab import InputError, TooLargeError
from regionlab import finite_memory as fm
from tests.finite_memory.paper import MEANS


def errors(schedule, stages, *, sd=1, true_mean=1, means=MEANS):
    analysis = fm.analyze_schedule(means, schedule, sd=sd, true_mean=true_mean, stages=stages)
    return np.exp(analysis.log_error.max(axis=1))


def test_read_literally_the_procedure_ends_up_in_the_first_state():
    analysis = fm.analyze_schedule(MEANS, fm.literal_schedule(), sd=1, stages=[1, 3, 5, 10])
    right = [math.exp(row[1].log_law[1]) for row in analysis.stages]
    # This and the other three-digit values here come from high-precision arithmetic.
    assert_allclose(right, [0.303, 0.0365, 7.9e-5, 5.6e-19], rtol=0.01)
    assert_allclose(np.exp(analysis.log_error[-1]), [0, 1, 1], atol=1e-10)
    assert analysis.mixed_from is None
    assert analysis.log_error_sum is None


def test_polynomial_schedule():
    found = errors(fm.polynomial_schedule(1), [10, 1000, 10**6])
    assert_allclose(found, [0.303, 0.0161, 0.00176], rtol=0.005)


def test_summable_schedule_errs_as_three_over_n_squared():
    stages = np.array([100, 10**4, 10**6])
    assert_allclose(errors(fm.summable_schedule(1, MEANS), stages) * stages**2, 3, rtol=0.1)


def test_a_schedule_of_functions_equals_one_of_formulas():
    for schedule in (
        fm.Schedule(width=lambda n: n**0.4, steps=lambda n: 2**n),
        fm.Schedule(width="N^0.4", steps="2**n"),
    ):
        assert_allclose(errors(schedule, [20, 100]), [0.102, 0.00543], rtol=0.005)
        assert errors(schedule, [1000], sd=0.3) == pytest.approx(1)


@pytest.mark.parametrize("scale", [0.1, 1 / 3, 1, 3, 10])
@pytest.mark.parametrize("means", [MEANS, (2, -1), (0, 40, 41, -0.7, 1000)])
def test_the_default_converges_for_every_truth_and_scale(means, scale):
    stages = np.array([10**11, 10**12])
    found = errors(fm.default_schedule(scale), stages, true_mean=None, means=means)
    assert (found < 1 / stages.astype(float) ** 2).all()


def test_the_default_improves_at_every_stage_when_the_scale_is_right():
    found = errors(fm.default_schedule(1), 200, true_mean=None)
    assert (np.diff(found) < 0).all()
    assert found[19] < 0.04


def test_the_default_is_slow_when_the_scale_is_off_threefold():
    low = errors(fm.default_schedule(1 / 3), [20, 1000, 10**4], true_mean=None)
    high = errors(fm.default_schedule(3), [20, 1000, 2000], true_mean=None)
    assert low[0] > 0.3 > low[1] > 0.01 > low[2]
    assert high[1] > 0.99
    assert high[2] < 1e-15


@pytest.mark.parametrize("name", ["default", "polynomial", "summable"])
def test_named_schedules_do_not_depend_on_the_unit(name):
    def in_units(unit):
        means = [mean * unit for mean in MEANS]
        schedule = fm.named_schedule(name, scale=unit, means=means)
        return errors(schedule, 8, sd=unit, true_mean=unit, means=means)

    assert_allclose(in_units(1e-7), in_units(1), rtol=1e-9)


def test_partial_sums_and_the_cost_curve_have_closed_forms_for_single_experiments():
    schedule = fm.Schedule(width=1, steps=1)
    rejected = 1 - math.erf(2**0.5) / 2  # the first mean is 1 sd from the truth
    error = 1 - rejected * math.erf(0.5**0.5)
    analysis = fm.analyze_schedule([0, 1], schedule, sd=1, true_mean=1, stages=3)
    curve = fm.error_against_samples([0, 1], schedule, sd=1, true_mean=1, stages=3)
    assert_allclose(np.exp(analysis.log_error_sum[:, 0]), error * np.arange(1, 4))
    assert_allclose(10**curve.log10_error, error)
    assert_allclose(10**curve.log10_samples, (1 + rejected) * np.arange(1, 4))


def test_looking_ahead_catches_a_schedule_that_only_mixes_at_first():
    analysis = fm.analyze_schedule(MEANS, fm.Schedule(width="n/10", steps="1000*n"), sd=1)
    assert analysis.mixed_from == 1
    lengths = fm.look_ahead(analysis)
    assert list(lengths) == [100, 10**4, 10**6]
    assert max(lengths.values()) < 0


def test_steps_are_rounded_up_but_not_for_rounding_noise():
    assert fm.Schedule(width=1, steps="n/2").stage(3) == (1, 2)
    assert fm.Schedule(width=1, steps=math.sqrt).stage(5) == (1, 3)
    schedule = fm.Schedule(width=1, steps="exp(2*log(n))")
    assert [schedule.stage(n)[1] for n in range(1, 30)] == [n * n for n in range(1, 30)]


@pytest.mark.parametrize(
    ("width", "steps", "message"),
    [
        ("3-n", 5, "stage 3 of the schedule: width is 0"),
        (1, "3-n", "stage 3 of the schedule: steps is 0"),
        (1, -0.5, "steps is -0.5"),
        ("1/(n-1)", 1, "undefined"),
        ("2n", 1, "width: cannot read"),
        ("2 3", 1, "cannot read"),
        ("'2'", 1, "cannot read"),
        ("n.real", 1, "cannot read"),
        ("print(n)", 1, "cannot read"),
        ("log(n, 2)", 1, "cannot read"),
        (1, "9^9^9^9", "overflows"),
        (1, lambda n: math.exp(300 * n), "float overflowed"),
    ],
)
def test_bad_schedules(width, steps, message):
    with pytest.raises(InputError, match=message):
        errors(fm.Schedule(width=width, steps=steps), 3)


def test_too_many_stages_are_refused():
    with pytest.raises(TooLargeError, match="at most 100000"):
        errors(fm.default_schedule(1), 10**12)
