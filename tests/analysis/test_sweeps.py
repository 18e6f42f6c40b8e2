import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regionlab as rl
from regionlab.analysis.sweeps import sweep as sweep_points
from regionlab.analysis.sweeps.sweep import even_grid

RATE = "budgets.total.rate"
# One source, up 80% of the time: every exponent is min(rate, 0.8) × 0.8·ln 9.
LONE = rl.Model(["a", "b"], {"s": rl.Bernoulli([0.1, 0.9])}, available={"s": 0.8}).with_budgets(
    total=1
)
DIVERGENCE = 0.8 * math.log(9)


@pytest.fixture
def computed(monkeypatch):
    """The values at which a point has been computed."""
    values, compute = [], sweep_points.SweepSettings.compute
    monkeypatch.setattr(
        sweep_points.SweepSettings,
        "compute",
        lambda settings, value: values.append(value) or compute(settings, value),
    )
    return values


@pytest.mark.parametrize("options", [{}, {"regions": True}, {"pairs": ["a|b", ("b", "a")]}])
def test_exponent_against_budget_has_its_closed_form(options):
    rates = [2, 0, 0.5]
    result = rl.sweep(LONE, RATE, rates, unit="bits", **options)
    expected = np.minimum(rates, 0.8) * DIVERGENCE / math.log(2)
    np.testing.assert_allclose(result.exponents, np.column_stack([expected] * 2), rtol=1e-9)
    assert [(row["value"], row["declared"]) for row in result.rows()][:3] == [
        (2, "a"),
        (2, "b"),
        (0, "a"),
    ]


def test_an_exponent_sweep_traces_nothing(monkeypatch):
    monkeypatch.setattr(sweep_points, "exponent_region", pytest.fail)
    result = rl.sweep(LONE, "sources.s.available", [0.25], cores=1)
    assert result.exponents[0, 0] == pytest.approx(0.25 * DIVERGENCE)
    with pytest.raises(rl.InputError, match="regions=True"):
        _ = result.regions


def test_regions_are_nested_and_agree_with_the_queries():
    arguments = rl.load("pipeline"), "budgets.energy.rate", [0.5, 1.8, 3]
    traced = rl.sweep(*arguments, regions=True)
    np.testing.assert_allclose(traced.exponents, rl.sweep(*arguments).exponents, rtol=1e-8)
    for small, large in pairwise(region["ok"] for region in traced.regions):
        assert all(map(large.contains, small.pareto_vertices))
        assert not all(map(small.contains, large.pareto_vertices))
    part = traced.regions[0]["ok"]
    reached = [policy.exponents()[0, 1:] for policy in part.policies]
    np.testing.assert_allclose(reached, part.pareto_vertices, rtol=1e-9)


@pytest.mark.parametrize("options", [{}, {"regions": True}, {"pairs": ["a|b"]}])
def test_an_axis_may_become_unbounded_on_the_way(options):
    result = rl.sweep(LONE, "sources.s.p.b", [0.9, 1], **options)
    assert result.exponents[:, 0] == pytest.approx([0.8 * DIVERGENCE, math.inf])
    assert result.to_json()["rows"][len(result.series)]["exponent"] is None


def test_an_interrupted_sweep_resumes_without_redoing_points(computed, tmp_path):
    def interrupt(message):
        if "2 of" in message:
            raise KeyboardInterrupt

    rates, options = [0.1, 0.2, 0.3, 0.4], {"regions": True, "cores": 1}
    with pytest.raises(KeyboardInterrupt):
        rl.sweep(LONE, RATE, rates, checkpoint=tmp_path, progress=interrupt, **options)
    resumed = rl.sweep(LONE, RATE, rates, checkpoint=tmp_path, **options)
    assert (computed, resumed.resumed) == (rates, 2)
    assert resumed.to_json() == rl.sweep(LONE, RATE, rates, **options).to_json()


@pytest.mark.parametrize(
    "change",
    [
        {"model": LONE.replace(available={"s": 0.3})},
        {"parameter": "sources.s.available"},
        {"values": [0.5 + 1e-16]},
        {"unit": "bits"},
        {"pairs": ["a|b"]},
        {"tolerance": 0.1},
        {"regions": False},
    ],
)
def test_a_point_of_another_sweep_is_never_reused(change, tmp_path):
    first = {"model": LONE, "parameter": RATE, "values": [0.5], "regions": True}
    rl.sweep(**first, checkpoint=tmp_path)
    assert rl.sweep(**(first | change), checkpoint=tmp_path).resumed == 0
    assert rl.sweep(**first, checkpoint=tmp_path).resumed == 1


@pytest.mark.parametrize(
    "damage", [lambda t: t[:40], lambda t: t.replace("[0.8", "[0.9"), lambda t: "[]"]
)
def test_a_damaged_point_is_computed_again(damage, tmp_path):
    rl.sweep(LONE, RATE, [0.5], checkpoint=tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_text(damage(path.read_text()))
    again = rl.sweep(LONE, RATE, [0.5], checkpoint=tmp_path)
    assert (again.resumed, again.exponents[0, 0]) == (0, pytest.approx(0.5 * DIVERGENCE))


def test_a_bad_grid_is_refused_before_any_work(computed):
    with pytest.raises(rl.InputError, match=r"at sources.s.available = 1.5: .*between 0 and 1"):
        rl.sweep(LONE, "sources.s.available", [0.5, 1.5])
    with pytest.raises(rl.TooLargeError):
        rl.sweep(LONE, RATE, range(10**12))
    assert not computed


@given(st.floats(1e-6, 1e6), st.floats(1e-6, 1e6), st.integers(2, 30), st.booleans())
def test_an_even_grid_keeps_its_ends(start, stop, count, log):
    grid = even_grid(start, stop, count, log=log)
    assert (grid[0], grid[-1]) == (start, stop)
    np.testing.assert_allclose(grid, (np.geomspace if log else np.linspace)(start, stop, count))


def test_an_even_grid_has_the_values_that_one_would_type():
    assert even_grid(0, 0.4, 5) == [0, 0.1, 0.2, 0.3, 0.4]
    assert even_grid(0.001, 1, 4, log=True) == [0.001, 0.01, 0.1, 1]
