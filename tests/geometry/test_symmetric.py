"""A symmetric polytope in its chamber, against the same polytope with every reordering listed."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regionlab import Polytope
from regionlab.geometry.symmetric import Classes
from tests.geometry.test_polytope import assert_same_rows

seeds = st.integers(0, 10**6)
partitions = st.sampled_from([[[0, 1, 2]], [[0, 1, 2, 3]], [[0, 2], [1, 3]], [[0, 1, 3], [2]]])


def reorderings(rows, members):
    found = set()
    for orders in itertools.product(*map(itertools.permutations, members)):
        moved = rows.copy()
        moved[:, np.concatenate(members)] = rows[:, np.concatenate(orders)]
        found |= set(map(tuple, moved.tolist()))
    return np.array(sorted(found))


def drawn(seed, members, count):
    """Small whole numbers, so that entries tie and some are 0."""
    rows = np.random.default_rng(seed).integers(0, 4, (count, sum(map(len, members))))
    return np.vstack([rows, np.ones(rows.shape[1])])


@given(seeds, partitions)
def test_an_orbit_is_every_distinct_reordering(seed, members):
    classes = Classes(members)
    for row in classes.falling(drawn(seed, members, 3)):
        expected = reorderings(row[None], members)
        assert_same_rows(row[classes.orbit(row)], expected)
        assert classes.orbit_size(row) == len(expected)


@given(seeds, partitions)
def test_partial_sums_give_the_best_reordering(seed, members):
    classes, point = Classes(members), drawn(seed, members, 1)[:1]
    steps = np.random.default_rng(seed).random(point.shape)
    best = (reorderings(point, members) @ classes.falling_weights(steps)[0]).max()
    assert classes.partial_sums(point)[0] @ steps[0] == pytest.approx(best)


@given(seeds, partitions)
def test_the_chamber_has_one_vertex_and_one_facet_of_each_orbit(seed, members):
    classes, points = Classes(members), drawn(seed, members, 4)
    whole = Polytope.from_points(reorderings(points, members))
    chamber = Polytope.from_points(classes.partial_sums(points))
    vertices = classes.falling(points[chamber.witnesses])
    assert_same_rows(reorderings(vertices, members), whole.pareto_vertices)
    normals = classes.levelled(classes.falling_weights(chamber.normals))
    kept = classes.are_facets(normals, chamber.offsets, vertices)
    facets = reorderings(normals[kept] / chamber.offsets[kept, None], members)
    assert_same_rows(facets, whole.normals / whole.offsets[:, None])


def test_entries_that_only_rounding_keeps_apart_are_levelled():
    classes, row = Classes([[0, 1, 2]]), np.array([1 + 1e-14, 1, 1 - 1e-6])
    assert classes.levelled(row[None]).tolist() == [[1, 1, 1 - 1e-6]]
    assert classes.orbit_size(row) == 3
