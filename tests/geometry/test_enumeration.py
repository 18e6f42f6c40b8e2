from itertools import combinations

import pytest
from flint import fmpq
from hypothesis import assume, given, settings

import regionlab as rl
from regionlab.geometry import enumeration
from regionlab.geometry.enumeration import Allowance, CddlibTally, Inequalities, list_vertices
from tests.geometry.exact import WIDTH, by_brute_force, polytopes

# A cube with its far corner cut off through three vertices, which makes those degenerate.
CUT_CUBE = [[*map(fmpq, row)] for row in ([1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1])]
CUT_CUBE = Inequalities(CUT_CUBE, [*map(fmpq, [1, 1, 1, 2])])


def plenty():
    return Allowance(10_000, 60)


def as_rows(points, width=WIDTH):
    return sorted(tuple(point.get(k, fmpq(0)) for k in range(width)) for point in points)


@given(polytopes())
def test_the_walk_finds_every_vertex_of_degenerate_polytopes(polytope):
    expected = by_brute_force(*polytope)
    if not expected:
        with pytest.raises(rl.SolverError):
            list_vertices(Inequalities(*polytope), plenty(), asks_cddlib=False)
        return
    points, tally = list_vertices(Inequalities(*polytope), plenty(), asks_cddlib=False)
    assert (as_rows(points), tally) == (sorted(expected), None)


@settings(max_examples=50)
@given(polytopes())
def test_a_list_is_confirmed_only_if_it_is_every_vertex_once(polytope):
    assume(expected := by_brute_force(*polytope))
    system = Inequalities(*polytope)
    supports = list({frozenset(point) for _, point in system.bases(plenty())})
    assert as_rows(system.confirmed(supports, plenty())) == sorted(expected)
    for k, support in enumerate(supports):
        assert system.confirmed(supports[:k] + supports[k + 1 :], plenty()) is None
        assert system.confirmed([*supports, support, support], plenty()) is None


def test_no_other_support_passes_for_a_vertex_and_no_part_for_the_whole():
    true = list({frozenset(point) for _, point in CUT_CUBE.bases(plenty())})
    assert len(true) == 7
    every = {frozenset(some) for size in range(8) for some in combinations(range(-1, 8), size)}
    for false in every.difference(true):
        assert CUT_CUBE.confirmed([*true, false], plenty()) is None
    for part in (some for size in range(7) for some in combinations(true, size)):
        assert CUT_CUBE.confirmed(part, plenty()) is None


def test_cddlib_lists_them_with_no_walk_over_the_polytope(monkeypatch):
    monkeypatch.setattr(enumeration, "HEAD_START", 60)
    monkeypatch.setattr(Inequalities, "bases", lambda *_: map(pytest.fail, ["It walked."]))
    points, tally = list_vertices(CUT_CUBE, plenty())
    assert tally == CddlibTally(confirmed=7, missed=0, spurious=0)
    assert as_rows(points, 3) == sorted(by_brute_force(CUT_CUBE.matrix, CUT_CUBE.limits))


def test_a_wrong_list_from_cddlib_is_replaced_and_counted(monkeypatch):
    honest = enumeration._cddlib_supports
    monkeypatch.setattr(enumeration, "_cddlib_supports", lambda *a: [*honest(*a)[2:], frozenset()])
    points, tally = list_vertices(CUT_CUBE, plenty())
    assert (len(points), tally) == (7, CddlibTally(confirmed=5, missed=2, spurious=1))


@pytest.mark.parametrize("script", ["import time; time.sleep(60)", "raise RuntimeError"])
def test_cddlib_can_neither_hang_nor_crash_the_caller(monkeypatch, tmp_path, script):
    (tmp_path / "worker.py").write_text(script)
    monkeypatch.setattr(enumeration, "WORKER", tmp_path / "worker.py")
    monkeypatch.setattr(enumeration, "PATIENCE", 0.1)
    points, tally = list_vertices(CUT_CUBE, plenty())
    assert (len(points), tally) == (7, None)
