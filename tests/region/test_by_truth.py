"""Remark 4's region, against its definition."""

import math

import numpy as np
import pytest

import regionlab as rl
from regionlab.analysis.queries.solve import check
from regionlab.region.compute import truth_region
from tests.reference import model_path


@pytest.mark.parametrize("name", ["small/tradeoff", "hard/faint", "hard/mixed-scales", "hard/flat"])
def test_each_vertex_is_on_the_boundary_of_the_definition(name):
    model = rl.load(model_path(name))
    part = truth_region(rl.exponent_region(model))
    for vertex in part.pareto_vertices:
        assert check(model, np.tile(vertex, (3, 1))).factor == pytest.approx(1, rel=1e-8)


def test_one_source_for_each_rival_gives_pairwise_sums():
    tables = (np.eye(3)[:, None] + 1e-20) * (1 - np.eye(3))
    part = truth_region(rl.exponent_region(rl.Model.from_divergences(list(tables))))
    corners = [[0, 0, 1], [0, 1, 0], [0.5, 0.5, 0.5], [1, 0, 0]]
    assert part.pareto_vertices == pytest.approx(np.array(corners))


def test_an_axis_is_unbounded_only_if_every_error_under_it_is():
    part = truth_region(rl.exponent_region(rl.load(model_path("hard/impossible-outcome"))))
    assert (part.axes, part.unbounded) == (("H0", "H1"), ("H2",))
    everything = rl.Model.from_divergences([[[0, math.inf], [math.inf, 0]]])
    assert truth_region(rl.exponent_region(everything)).unbounded == ("H0", "H1")


def test_a_gap_carries_over_as_a_true_bound():
    model = rl.load(model_path("ladder/fleet-m3"))
    exact = truth_region(rl.exponent_region(model))
    region = rl.exponent_region(model, tolerance=0.02)
    rough = truth_region(region)
    assert 0 < rough.gap <= region.gap * (1 + 1e-9)
    assert all(map(exact.contains, rough.pareto_vertices))
    assert all(map(rough.outer.contains, exact.pareto_vertices))
    assert all(map(rough.contains, rough.outer.pareto_vertices / (1 + rough.gap)))


def test_a_part_of_the_region_is_refused():
    region = rl.exponent_region(rl.load("machine-faults"))
    for_state = rl.exponent_region(rl.load("severities"), state="drip")
    for partial in (region.view("normal"), region.view(axes=["normal", "bearing"]), for_state):
        with pytest.raises(rl.InputError, match="every sub-region whole"):
            truth_region(partial)
    assert truth_region(region.view(np.array(list(region)[::-1]))) == truth_region(region)
