"""The incremental hull and its pruning, against Qhull, cddlib and plain sets."""

import itertools

import cdd
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from regionlab import Polytope, TooLargeError
from regionlab.geometry import hull as hulls
from regionlab.geometry import insertion
from regionlab.geometry.hull import Hull
from regionlab.geometry.polytope import finish
from regionlab.geometry.pruning import _maximal, prune, row_order
from tests.geometry.test_polytope import assert_same_rows

seeds = st.integers(0, 10**6)


def on_a_sphere(seed, count, d):
    """All are vertices, in general position. Each axis reaches 1."""
    points = np.abs(np.random.default_rng(seed).normal(size=(count, d))) + 0.05
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points / points.max(axis=0)


def on_a_lattice(seed, d):
    """Many lie on one facet, some twice."""
    points = np.random.default_rng(seed).multinomial(d + 2, np.ones(d) / d, 25).clip(0, 3)
    return np.vstack([points, 3 * np.eye(d)]) / 3


def with_shadows(points):
    masks = np.array(list(itertools.product([0, 1], repeat=points.shape[1])))
    return np.unique((points[:, None] * masks).reshape(-1, points.shape[1]), axis=0)


def distinct(rows):
    return rows[np.unique(rows.round(8) + 0.0, axis=0, return_index=True)[1]]


def qhull_facets(points):
    """Each h of h·x ≤ 1. Those of x ≥ 0 pass through the origin, and are left out."""
    planes = ConvexHull(with_shadows(points)).equations
    planes = planes[planes[:, -1] < -1e-9]
    return distinct(planes[:, :-1] / -planes[:, -1:])


def qhull_vertices(points):
    """Qhull also names some points within a face, where too few planes meet to fix them."""
    hull, d = ConvexHull(with_shadows(points)), points.shape[1]
    planes, named = hull.equations, hull.points[hull.vertices]
    meeting = np.abs(named @ planes[:, :-1].T + planes[:, -1]) < 1e-12
    return named[[np.linalg.matrix_rank(planes[row, :-1], tol=1e-9) == d for row in meeting]]


def unit_facets(polytope):
    return polytope.normals / polytope.offsets[:, None]


def hull_from(points, **options):
    hull = Hull(points.shape[1], **options)
    assert not len(hull.add(points, np.arange(len(points))))
    return hull


@given(seeds, st.integers(2, 5))
def test_points_in_general_position_against_qhull(seed, d):
    points = on_a_sphere(seed, 25 - 3 * d, d)
    polytope = Polytope.from_points(points)
    assert_same_rows(unit_facets(polytope), qhull_facets(points))
    assert_same_rows(polytope.vertices, qhull_vertices(points))
    np.testing.assert_array_equal(points[polytope.witnesses], polytope.pareto_vertices)


@given(seeds, st.integers(2, 4), st.booleans())
def test_degenerate_points_against_cddlib(seed, d, simplicial):
    points = on_a_lattice(seed, d)
    generators = [[1, *row] for row in with_shadows(3 * points).round()]
    matrix = cdd.matrix_from_array(generators, rep_type=cdd.RepType.GENERATOR)
    rows = np.array(cdd.copy_inequalities(cdd.polyhedron_from_matrix(matrix)).array)
    rows = rows[rows[:, 0] > 1e-9]
    polytope = finish(hull_from(points, simplicial=simplicial), np.ones(d), points)
    assert_same_rows(unit_facets(polytope), distinct(-3 * rows[:, 1:] / rows[:, :1]))


@given(seeds, st.integers(2, 5))
def test_the_order_of_the_points_changes_nothing(seed, d):
    points = on_a_lattice(seed, d)
    shuffled = np.random.default_rng(seed).permutation(points)
    first, second = (finish(hull_from(each), np.ones(d), each) for each in (points, shuffled))
    np.testing.assert_array_equal(first.pareto_vertices, second.pareto_vertices)
    np.testing.assert_allclose(first.normals, second.normals, atol=1e-12)


@given(seeds, st.integers(2, 5))
def test_after_each_insertion_the_links_and_the_bounds_are_true(seed, d):
    points, hull = on_a_lattice(seed, d), Hull(d)
    for label, point in enumerate(points):
        hull.add(point[None], np.array([label]))
        normals = hull.normals(hull.facets)
        heights = normals @ hull.points.T
        assert heights.max() <= 1 + 1e-12
        # Generators are the directions and then the points. Only vertices must keep every link.
        is_on = np.hstack([normals == 0, heights >= 1 - 1e-12])
        links = hull.links()
        facets = np.searchsorted(hull.facets, links[:, insertion.FACET])
        assert is_on[facets, links[:, insertion.GENERATOR]].all()
        assert (np.bincount(facets) >= d).all()
        assert (hull.bounds[hull.facets] >= (normals @ points.T).max(axis=1) - 1e-12).all()


def test_a_point_inside_is_not_taken_and_an_unclear_one_is_declined():
    hull = hull_from(np.array([[1, 0.2, 0.2], [0.2, 1, 0.2], [0.2, 0.2, 1]]))
    centre = np.full((1, 3), 1.4 / 3)
    outcomes = [hull.add(centre * (1 + beyond), np.array([7])) for beyond in (-0.1, 0, 1e-10)]
    assert [len(declined) for declined in outcomes] == [0, 0, 1]
    assert not len(hull.add(centre * 1.01, np.array([7]), margin=0.02))
    assert 7 not in hull.labels
    hull.add(centre * 1.01, np.array([7]))
    assert hull.labels[-1] == 7


def test_a_facet_of_more_generators_than_a_word_has_bits():
    angles = np.linspace(0.01, 1.56, 150)
    points = np.vstack([np.column_stack([np.cos(angles), np.sin(angles), [0.5] * 150]), [0, 0, 1]])
    points /= points.max(axis=0)
    polytope = finish(hull_from(points), np.ones(3), points)
    assert_same_rows(unit_facets(polytope), qhull_facets(points))


def test_a_hull_that_outgrows_its_arrays_many_times(monkeypatch):
    monkeypatch.setattr(hulls, "FIRST_CAPACITY", 8)
    points = on_a_sphere(0, 150, 4)
    assert_same_rows(unit_facets(Polytope.from_points(points)), qhull_facets(points))


def test_a_hull_past_its_limit_stays_whole(monkeypatch):
    monkeypatch.setattr(hulls, "FIRST_CAPACITY", 8)
    monkeypatch.setattr(hulls, "MOST_ROOM", 300)
    points, hull = np.vstack([np.eye(4), on_a_sphere(0, 150, 4)]), Hull(4)
    with pytest.raises(TooLargeError, match="too many facets"):
        hull.add(points, np.arange(len(points)))
    taken = points[hull.labels[1:]]
    assert_same_rows(unit_facets(finish(hull, np.ones(4), points)), qhull_facets(taken))


@given(seeds, st.integers(0, 200))
def test_listing_the_values_that_are_large_enough(seed, count):
    values, positions = np.random.default_rng(seed).integers(0, 4, count), np.empty(count, int)
    with np.errstate(over="ignore"):
        found = insertion._list_at_least(values, 2, positions)
    assert positions[:found].tolist() == np.flatnonzero(values >= 2).tolist()


def test_pruning_drops_repeats_inner_points_and_what_the_orthant_implies():
    points = np.array([[1, 0], [0.5, 0.5], [0, 1], [0.2, 0.2], [1, 0]])
    normals = np.array([[1, 1], [1, 1], [1, 0], [0, 1]], dtype=float)
    facets, vertices = prune(normals, points, None)
    assert facets.tolist() == [True, False, False, False]
    assert vertices.tolist() == [True, False, True, False, False]


@given(seeds)
def test_maximal_rows_against_sets(seed):
    pattern = np.random.default_rng(seed).random((12, 5)) < 0.5
    sets = [frozenset(np.flatnonzero(row)) for row in pattern]
    expected = [
        bool(own) and not any(own < other for other in sets) and own not in sets[:k]
        for k, own in enumerate(sets)
    ]
    assert _maximal(*np.nonzero(pattern), pattern.shape).tolist() == expected


@given(seeds)
def test_rows_sort_as_tuples_whatever_the_rounding(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(0, 3, (30, 4)) * [1, 256, 1e-9, 0]
    blurred = np.asfortranarray(rows * (1 + 1e-15 * random.normal(size=rows.shape)))
    assert rows[row_order(blurred)].tolist() == sorted(rows.tolist())
