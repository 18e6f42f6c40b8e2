from fractions import Fraction

import pytest

import regionlab as rl
from regionlab.geometry.enumeration import Allowance
from regionlab.programs.constraints import LinearRow
from regionlab.programs.exact_set import constraint_vertices
from tests.reference import model_path

TWO_SOURCES = rl.Model.chernoff([rl.Bernoulli([0.1, 0.9])] * 2)


def test_vertices_are_exact():
    model = TWO_SOURCES.replace(budgets={"b": rl.Budget({"s1": 3}, 0.1)})
    listed, third = constraint_vertices(model, (), Allowance(100, 60)), Fraction(1, 30)
    assert listed.vertices == ({}, {0: third}, {1: 1}, {0: third, 1: 1 - third})
    assert listed.listed_by == "cddlib"


def test_added_rows_may_be_equalities_and_forbid_idling():
    rows = [({"s1": 1, "s2": -3}, 0), ({"s1": -1, "s2": 3}, 0), ({"s2": -1}, -0.1)]
    added = [LinearRow(usage, (), bound) for usage, bound in rows]
    listed = constraint_vertices(TWO_SOURCES, added, Allowance(100, 60))
    assert sorted(vertex[1] for vertex in listed.vertices) == [Fraction(1, 10), Fraction(1, 4)]
    assert all(vertex[0] == 3 * vertex[1] for vertex in listed.vertices)


def test_tracing_gets_just_the_vertices_that_never_idle():
    model = TWO_SOURCES.replace(available={"s1": 0.3})
    every = constraint_vertices(model, (), Allowance(100, 60)).vertices
    busy = constraint_vertices(model, (), Allowance(100, 60), for_tracing=True).vertices
    assert list(busy) == [vertex for vertex in every if sum(vertex.values()) == 1] != []


@pytest.mark.parametrize(
    ("name", "vertices", "seconds", "why"),
    [
        ("ladder/fleet-m3", 50_000, 30, "2,000 coordinates"),
        ("ladder/m6", 50_000, 30, "20,000 entries"),
        ("ladder/m8", 50_000, 30, "50,000 vertices"),
        ("small/families", 490, 30, "490 vertices"),
        ("small/families", 50_000, 0, "0 seconds"),
    ],
)
def test_limits(name, vertices, seconds, why):
    with pytest.raises(rl.TooLargeError, match=why):
        constraint_vertices(rl.load(model_path(name)), (), Allowance(vertices, seconds))
