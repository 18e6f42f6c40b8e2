import subprocess
from fractions import Fraction
from itertools import combinations

import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st

import regionlab as rl
from regionlab.geometry import enumeration as module
from regionlab.geometry.edge_walk import walk
from regionlab.geometry.enumeration import CddlibTally
from regionlab.proof.constraint_vertices import constraint_vertices
from tests.reference import model_path


def by_brute_force(matrix, limits):
    """Solve every square subsystem of the inequalities, and keep the feasible solutions."""
    width = len(matrix[0])
    rows = [*zip(matrix, limits, strict=True)]
    rows += [([-int(j == k) for j in range(width)], 0) for k in range(width)]
    found = set()
    for tight in combinations(rows, width):
        square = fmpq_mat([a for a, _ in tight])
        if square.det():
            x = square.solve(fmpq_mat([[b] for _, b in tight])).entries()
            if all(sum(c * v for c, v in zip(a, x, strict=True)) <= b for a, b in rows):
                found.add(tuple(x))
    return found


@given(st.lists(st.lists(st.integers(0, 2), min_size=5, max_size=5), max_size=5))
def test_the_walk_finds_every_vertex_of_degenerate_polytopes(rows):
    matrix = [[*map(fmpq, row[:4])] for row in [[1] * 5, *rows]]
    limits = [fmpq(max(row[4], 1)) for row in [[1] * 5, *rows]]
    walked = {tuple(x.get(k, fmpq(0)) for k in range(4)) for _, x, _ in walk(matrix, limits)}
    assert walked == by_brute_force(matrix, limits)


def test_vertices_are_exact():
    model = rl.Model.chernoff([rl.Bernoulli([0.1, 0.9])] * 2)
    listed = constraint_vertices(model.replace(budgets={"b": rl.Budget({"s1": 3}, 0.1)}))
    third = Fraction(1, 30)
    assert listed.vertices == ({}, {0: third}, {1: 1}, {0: third, 1: 1 - third})
    assert listed.cddlib == CddlibTally(confirmed=4, missed=0, spurious=0)


def test_a_wrong_list_from_cddlib_is_mended_and_reported(monkeypatch):
    honest = module._cddlib_supports
    monkeypatch.setattr(module, "_cddlib_supports", lambda *a: [*honest(*a)[2:], frozenset()])
    listed = constraint_vertices(rl.load(model_path("small/binary")))
    assert len(listed) == 20
    assert listed.cddlib == CddlibTally(confirmed=18, missed=2, spurious=1)


@pytest.mark.parametrize("script", ["import time; time.sleep(60)", "raise RuntimeError"])
def test_cddlib_can_neither_hang_nor_crash_the_caller(monkeypatch, tmp_path, script):
    (tmp_path / "worker.py").write_text(script)
    monkeypatch.setattr(module, "WORKER", tmp_path / "worker.py")
    monkeypatch.setattr(module, "LONGEST_WAIT", 0.5)
    listed = constraint_vertices(rl.load(model_path("small/binary")))
    assert (len(listed), listed.cddlib) == (20, None)


@pytest.mark.parametrize(
    ("name", "limits", "why"),
    [
        ("ladder/fleet-m3", {}, "2,000 coordinates"),
        ("ladder/m6", {}, "20,000 entries"),
        ("ladder/m8", {}, "50,000 vertices"),
        ("small/families", {"max_vertices": 490}, "490 vertices"),
        ("small/families", {"seconds": 0}, "0 seconds"),
    ],
)
def test_limits_stop_it_before_cddlib_starts(monkeypatch, name, limits, why):
    monkeypatch.setattr(subprocess, "run", pytest.fail)
    with pytest.raises(rl.TooLargeError, match=why):
        constraint_vertices(rl.load(model_path(name)), **limits)
