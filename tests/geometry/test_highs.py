"""The wrapper of HiGHS, and the program of normals on it."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

from regionlab.geometry import highs
from regionlab.geometry.highs import Failure, HighsProgram, NoOptimumError, Sparse
from regionlab.geometry.mixtures import NormalProgram
from regionlab.support.progress import reporting_to

# Met in queries on drawn models. Each is solved by just one of the later attempts.
HARD_PROGRAMS = json.loads(Path(__file__).with_name("hard_programs.json").read_text())


def maximize(objective, matrix, limits, lower=0.0, upper=np.inf):
    """Solve a dense program once. Write an equality as two rows."""
    program = HighsProgram()
    columns = program.add_variables(np.zeros(len(objective)))
    program.set_bounds(columns, lower, upper)
    program.add_rows(Sparse.of(matrix), columns, limits)
    program.set_objective(columns, objective)
    return program.solve()


def packing(size):
    rng = np.random.default_rng(0)
    return rng.uniform(0.9, 1, size), rng.random((size, size)), np.ones(size)


def test_a_textbook_program_has_its_duals():
    matrix = np.array([[1.0, 0, 1], [0, 2, 1], [3, 2, 3]])
    vertex = maximize(np.array([3.0, 5, 1]), matrix, np.array([4.0, 12, 18]))
    assert (vertex.value, *vertex.x) == pytest.approx([36, 2, 6, 0])
    assert vertex.activities == pytest.approx([2, 12, 18])
    assert vertex.duals == pytest.approx([0, 1.5, 1])


@pytest.mark.parametrize(("row", "failure"), [(1, Failure.INFEASIBLE), (-1, Failure.UNBOUNDED)])
def test_a_program_with_no_optimum_says_why(row, failure):
    with pytest.raises(NoOptimumError) as refusal:
        maximize(np.ones(1), np.full((1, 1), float(row)), -np.ones(1))
    assert refusal.value.failure is failure


@pytest.mark.parametrize("name", HARD_PROGRAMS)
def test_a_later_attempt_solves_what_the_first_cannot(name):
    program = {key: np.array(value) for key, value in HARD_PROGRAMS[name].items()}
    vertex = maximize(**program)
    assert (program["matrix"] @ vertex.x <= program["limits"] + 1e-9).all()
    # By duality, these prices bound the optimum. The rows hold every variable below 3.
    reduced = program["objective"] - vertex.duals @ program["matrix"]
    at_bounds = reduced * np.where(reduced > 0, program["upper"].clip(max=3), program["lower"])
    bound = vertex.duals @ program["limits"] + at_bounds.sum()
    assert vertex.value == pytest.approx(bound, rel=1e-5)


@pytest.mark.parametrize("attempt", highs.ATTEMPTS)
def test_every_attempt_ends_however_short_its_turns(attempt, monkeypatch):
    objective, matrix, limits = packing(150)
    monkeypatch.setattr(highs, "ATTEMPTS", [attempt])
    monkeypatch.setattr(highs, "SECONDS_PER_TURN", 1e-6)
    lines = []
    with reporting_to(lines.append):
        value = maximize(objective, matrix, limits).value
    assert value == pytest.approx(-linprog(-objective, matrix, limits).fun, rel=1e-7)
    assert len(lines) > 1


def test_an_interrupt_is_heard_between_turns(monkeypatch):
    def interrupt(line):
        raise KeyboardInterrupt

    monkeypatch.setattr(highs, "SECONDS_PER_TURN", 1e-6)
    with reporting_to(interrupt), pytest.raises(KeyboardInterrupt):
        maximize(*packing(150))


def test_gauges_and_mixtures_agree_with_the_primal_program():
    rng = np.random.default_rng(0)
    points = np.abs(rng.normal(size=(200, 3)))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    hull = NormalProgram(3)
    hull.set_aside(points)

    def least_sum(target, corners):
        return linprog(np.ones(len(corners)), -corners.T, -target).fun

    for index, target in enumerate(2 * rng.random((40, 3))):
        shares = hull.mixture(target)
        assert (shares @ points >= target - 1e-12).all()
        assert [hull.gauge(target)[0], shares.sum()] == pytest.approx(
            [least_sum(target, points)] * 2
        )
        with hull.without(index):
            others = np.delete(points, index, axis=0)
            assert hull.gauge(points[index])[0] == pytest.approx(least_sum(points[index], others))
    assert hull.gauge(np.zeros(3))[0] == 0
