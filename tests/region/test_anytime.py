"""Stopping early, curved regions, and the programs that users extend."""

import signal

import cvxpy as cp
import numpy as np
import pytest

import regionlab as rl
from regionlab.region import schedule, tracing
from tests.reference import EXPECTED, model_path, table_from_first


def assert_brackets(rough, exact):
    """The inner and outer polytopes enclose the region, and the gap is the true one."""
    for part, truth in zip(rough.values(), exact.values(), strict=True):
        assert all(map(truth.contains, part.pareto_vertices))
        assert all(map(part.outer.contains, truth.pareto_vertices))
        for around in (truth.polytope, part.outer):
            reach = max(map(part.polytope.gauge, around.pareto_vertices))
            assert reach - 1 == pytest.approx(part.gap, abs=1e-9)


@pytest.fixture(scope="module")
def model():
    return rl.load(model_path("ladder/m5"))


@pytest.fixture
def one_round_per_turn(monkeypatch):
    """A clock that moves on whenever it is read, so that no test depends on real time."""
    ticks = iter(np.arange(10**5) * 0.6 * schedule.SECONDS_PER_TURN)
    monkeypatch.setattr(schedule, "time", type("Clock", (), {"monotonic": lambda: next(ticks)}))
    monkeypatch.setattr(schedule, "LEAST_CLOSING_SECONDS", 1e3)


@pytest.mark.parametrize("tolerance", [0.1, 0.003])
def test_tolerance(model, tolerance):
    rough = rl.exponent_region(model, tolerance=tolerance)
    assert 0 < rough.gap <= tolerance
    assert_brackets(rough, rl.exponent_region(model))


def test_time_limit(model, one_round_per_turn):
    rough = rl.exponent_region(model, time_limit=1.5, cores=1)
    assert rl.Status.CUT_SHORT in {part.outcome.status for part in rough.values()}
    assert rough.gap > 0
    assert_brackets(rough, rl.exponent_region(model, cores=1))


def test_ctrl_c_keeps_what_was_found(model, one_round_per_turn):
    def interrupt(message):
        if message.startswith("Tracing"):
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(rl.Interrupted) as stop:
        rl.exponent_region(model, progress=interrupt, cores=1)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert stop.value.region.gap > 0
    assert_brackets(stop.value.region, rl.exponent_region(model, cores=1))


def test_too_many_facets_offers_the_remedies(monkeypatch):
    monkeypatch.setattr(schedule, "MAX_FACETS", 1000)
    monkeypatch.setattr("regionlab.region.search.HEAD_START", 6000)
    part = rl.exponent_region(rl.load(model_path("ladder/fleet-m5"))).subregions[0]
    with pytest.raises(rl.TooLargeError, match=r"past the limit.*tolerance=.*Projections, slices"):
        _ = part.pareto_vertices


def test_threads_change_no_number(model):
    one, two = (rl.exponent_region(model, cores=count) for count in (1, 2))
    assert all(np.array_equal(one[name].normals, two[name].normals) for name in one)


@pytest.mark.parametrize("rebuilds", [1, 2])
def test_a_rebuilt_hull_gives_the_same_region(model, monkeypatch, rebuilds):
    """The first rebuild keeps the facets whole, and the second splits them into simplices."""
    hulls = {}

    def is_stuck(tracer, _):
        seen = hulls.setdefault(tracer, [])
        if tracer.point_count > 20 and tracer._hull not in seen:
            seen.append(tracer._hull)
        return 0 < len(seen) <= rebuilds

    monkeypatch.setattr(tracing.Tracer, "_is_stuck", is_stuck)
    parts = rl.exponent_region(model).subregions
    assert {seen[-1].simplicial for seen in hulls.values()} == {rebuilds == 2}
    assert [len(p.pareto_vertices) for p in parts] == EXPECTED["ladder/m5"]["pareto_vertex_count"]
    assert [len(p.offsets) for p in parts] == EXPECTED["ladder/m5"]["facet_count"]


@pytest.mark.parametrize("norm", [2, 3.5])
def test_a_norm_budget_gives_that_norms_ball(norm):
    """Each source separates one rival by one nat, so the region is {e : ‖e‖ ≤ rate}."""
    tables = [table_from_first(1, 0), table_from_first(0, 1)]
    budget = rl.Budget({"s1": 1, "s2": 1}, 0.5, norm)
    model = rl.Model.from_divergences(tables, budgets={"ball": budget})
    part = rl.exponent_region(model, tolerance=1e-3)["H0"]
    assert 0 < part.gap <= 1e-3
    lengths = np.linalg.norm(part.pareto_vertices, norm, axis=1)
    assert lengths.max() <= 0.5 * (1 + 1e-12)
    assert lengths == pytest.approx(0.5, rel=1e-6)
    true_offsets = 0.5 * np.linalg.norm(part.normals, norm / (norm - 1), axis=1)
    assert (true_offsets <= part.outer_offsets * (1 + 1e-9)).all()


def test_the_maximum_norm_is_one_cap_for_each_source():
    model = rl.load("pipeline").replace(budgets={})
    peak = model.replace(budgets={"peak": rl.Budget({"switch": 1, "camera": 2}, 0.4, np.inf)})
    caps = model.with_budgets(individual={"switch": 0.4, "camera": 0.2})
    first, second = (rl.exponent_region(m)["ok"].pareto_vertices for m in (peak, caps))
    np.testing.assert_allclose(first, second)


def test_a_program_takes_new_rates_and_constraints():
    model = rl.load("pipeline")
    program = rl.RegionProgram(model, "ok")
    problem = program.weighted_sum([program.constraint_set.usage[0] <= 0.1])
    assert problem.is_dpp()
    program.weights.value = np.array([2.0, 1.0])
    program.constraint_set.rates.value = np.array([1.2, 0.5])
    problem.solve(solver=cp.HIGHS)
    changed = model.replace(
        budgets=model.budgets | {"energy": rl.Budget(model.budgets["energy"].cost, 1.2)}
    ).with_budgets(individual={"switch": 0.1})
    assert problem.value == pytest.approx(rl.exponent_region(changed)["ok"].support([2, 1]))
    reached = program.constraint_set.policy().exponents()[0, 1:]
    assert reached == pytest.approx(program.exponents.value)
