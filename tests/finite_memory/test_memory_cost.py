import json
import math

import numpy as np
import pytest
from matplotlib import pyplot

import regionlab as rl
from regionlab import finite_memory as fm
from tests.figures.legibility import faults

MEANS = [0, 1, 2.5]


@pytest.fixture(scope="module")
def cost():
    return rl.compare_memory(MEANS, sd=1, stages=45)


def plain_test(means, sd, truth, error, runs=8000):
    """The mean samples and the error rate of the sequential test, written out with numpy."""
    samples = np.random.default_rng(1).normal(truth, sd, (runs, 100, 1))
    scores = np.cumsum(-(((samples - means) / sd) ** 2) / 2, axis=1)
    ranked = np.sort(scores, axis=2)
    sure = ranked[..., -1] - ranked[..., -2] >= math.log((len(means) - 1) / error)
    assert sure.any(axis=1).all()
    last = sure.argmax(axis=1)
    declared = np.array(means)[scores[np.arange(runs), last].argmax(axis=1)]
    return last.mean() + 1, (declared != truth).mean()


def test_the_sequential_curve_is_that_of_a_plain_simulation(cost):
    assert cost.sequential.log10_error.tolist() == [-1, -2, -3, -4, -5, -6]
    for k, error in enumerate([0.1, 0.01]):
        samples, errors = np.transpose([plain_test(MEANS, 1, truth, error) for truth in MEANS])
        assert 10 ** cost.sequential.log10_samples[k] == pytest.approx(samples.max(), rel=0.03)
        assert error / 10 < errors.max() < error


def test_a_decade_costs_the_sequential_test_its_log_over_the_least_divergence(cost):
    samples = 10**cost.sequential.log10_samples
    assert (samples[-1] - samples[-3]) / 2 == pytest.approx(math.log(10) / 0.5, rel=0.05)


def test_one_true_mean_on_another_scale():
    means = [10, 13, 17.5]
    cost = rl.compare_memory(means, sd=3, true_mean=17.5, scale=2, stages=5)
    samples, _ = plain_test(means, 3, 17.5, 0.1)
    assert 10 ** cost.sequential.log10_samples[0] == pytest.approx(samples, rel=0.03)
    width, steps = fm.summable_schedule(2, means).stage(5)
    stage = fm.analyze_stage(means, sd=3, true_mean=17.5, width=width, steps=steps)
    assert 10 ** cost.schedules["summable"].log10_error[-1] == pytest.approx(
        math.exp(stage.log_error)
    )


def test_the_table_of_the_manual(cost):
    row = next(line for line in str(cost).splitlines() if line.startswith("0.01 ")).split()
    assert [float(cell) for cell in row] == pytest.approx([0.01, 13.3, 4.4e12, 3.7e7], rel=0.02)
    assert "higher at stage 45" in str(cost)


def test_an_error_counts_only_once_it_stays_low():
    curve = fm.ErrorCurve(np.array([1.0, 2, 3, 4]), np.array([-1.0, -5, -2, -3]))
    assert [curve.log10_samples_for(level) for level in (-1, -2, -3, -4)] == [1, 2, 4, None]


def test_the_figure_holds_the_curves(cost):
    figure, ax = pyplot.subplots()
    assert cost.plot(ax) is ax
    for line, curve in zip(ax.lines, [*cost.schedules.values(), cost.sequential], strict=True):
        assert ([curve.log10_samples, curve.log10_error] == line.get_xydata().T).all()
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("means", "steps"), [([0, 4], "10^(20*n)"), ([0, 60], "n")], ids=["huge samples", "tiny errors"]
)
def test_numbers_past_the_floats(means, steps):
    others = {"$a$ " * 30: fm.Schedule(width="n", steps=steps)}
    cost = rl.compare_memory(means, sd=1, others=others)
    curves = cost.schedules.values()
    assert max(max(c.log10_samples.max(), -c.log10_error.min()) for c in curves) > 308
    json.dumps(cost.to_json(), allow_nan=False)
    figure = cost.plot().figure
    assert faults(figure) == []
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("means", "options", "message"),
    [
        ([0, 0], {}, "means"),
        ([0, 1], {"scale": 0}, "scale"),
        ([0, 1], {"true_mean": 2}, "not among the means"),
        ([0, 1], {"others": {"mine": "n"}}, "the mine schedule: schedule"),
        (range(65), {}, "takes 64"),
        ([0, 1e-4], {"stages": 2}, "so close"),
    ],
)
def test_refusals(means, options, message):
    with pytest.raises(rl.RegionlabError, match=message):
        rl.compare_memory(means, sd=1, **options)
