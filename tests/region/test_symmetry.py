"""Orbits and relabelled sub-regions, against plain tracing and closed forms."""

import itertools
import math

import numpy as np
import pytest

import regionlab as rl
from regionlab.model.searches import anomaly_search
from regionlab.region.problem import RegionProblem
from regionlab.region.tracing import Tracer
from tests.reference import model_path


def search(odd, normal=0.2, **options):
    """One Bernoulli source for each cell, which reads `odd[cell]` when that cell is the odd one."""
    count = len(odd)
    laws = {f"s{j}": rl.Bernoulli(np.where(np.eye(count)[j], odd[j], normal)) for j in range(count)}
    return rl.Model([f"c{j}" for j in range(count)], laws, **options)


def pairs_of(count):
    return [[f"s{a}", f"s{b}"] for a, b in itertools.combinations(range(count), 2)]


def correlated_pairs():
    """Each cell has a group of two sources, which agree more often when it is the odd one."""
    calm, odd = [[0.4, 0.1], [0.2, 0.3]], [[0.1, 0.05], [0.05, 0.8]]
    laws = {
        (f"a{j}", f"b{j}"): rl.JointCategorical([odd if j == m else calm for m in range(4)])
        for j in range(4)
    }
    return rl.Model(list("wxyz"), laws, max_sources=2)


SYMMETRIC = {
    "plain": lambda: search([0.99] * 5, 0.5, max_sources=2),
    "outages": lambda: search([0.7] * 5, 0.15, available=0.6, max_sources=2),
    "two classes": lambda: search([0.9, 0.99, 0.9, 0.99, 0.9], 0.5, max_sources=2, available=0.9),
    "caps": lambda: search([0.95] * 5, max_sources=3).with_budgets(individual=0.4, total=1.5),
    "action sets": lambda: search([0.97] * 4, 0.4, sets=pairs_of(4)),
    "available sets": lambda: search(
        [0.9] * 4, availability={tuple(up): 1 / 6 for up in pairs_of(4)}
    ),
    "groups": correlated_pairs,
    "two odd cells": lambda: anomaly_search(4, rl.Bernoulli([0.3, 0.9]), odd_cells=2),
    "flat class": lambda: rl.Model.chernoff([rl.Bernoulli([0.2, 0.2, 0.2, 0.7, 0.7])]),
    "unbounded": lambda: search([0.9, 0.9, 0.9, 1.0], max_sources=2),
}


def assert_policies_reach(model, declared, axes, vertices, policies):
    columns = [model.hypothesis_index(truth) for truth in axes]
    for vertex, policy in zip(vertices, policies, strict=True):
        policy.require_feasible()
        reached = policy.exponents()[model.hypothesis_index(declared), columns]
        np.testing.assert_allclose(reached, vertex, atol=1e-12)


@pytest.mark.parametrize("name", SYMMETRIC)
def test_lists_made_from_orbits_are_those_of_plain_tracing(name):
    model = SYMMETRIC[name]()
    region = rl.exponent_region(model)
    assert any(part.copy_of for part in region.values())
    assert name == "two odd cells" or region.subregions[0].orbits
    for part in region.values():
        if not part.axes:
            continue
        tracer = Tracer(RegionProblem(model).whole(part.declared).oracle())
        while tracer.step():
            pass
        plain = tracer.polytope()
        np.testing.assert_allclose(part.pareto_vertices, plain.pareto_vertices, atol=1e-10)
        np.testing.assert_allclose(part.normals, plain.normals, atol=1e-9)
        np.testing.assert_allclose(part.offsets, plain.offsets, atol=1e-10)
        assert_policies_reach(model, part.declared, part.axes, part.pareto_vertices, part.policies)
        if orbits := part.orbits:
            assert sum(orbits.vertex_counts) == len(plain.pareto_vertices)
            assert sum(orbits.facet_counts) == len(plain.offsets)
            vertices = orbits.pareto_vertices
            np.testing.assert_array_equal(orbits.columns.falling(vertices), vertices)
            assert_policies_reach(model, part.declared, part.axes, vertices, orbits.policies)


def test_the_order_of_sources_and_hypotheses_hides_no_symmetry():
    rng = np.random.default_rng(0)
    table = np.where(np.eye(6), np.repeat([0.9, 0.99], 3), 0.5)[:, rng.permutation(6)]
    model = rl.Model.chernoff([rl.Bernoulli(row) for row in rng.permutation(table)])
    region = rl.exponent_region(model.replace(max_sources=2, available=0.9))
    assert sum(part.copy_of is None for part in region.values()) == 2
    for part in region.values():
        assert sorted(map(len, part.orbits.classes)) == [2, 3]
        orbits = part.orbits
        assert_policies_reach(
            region.model, part.declared, part.axes, orbits.pareto_vertices, orbits.policies
        )


NEAR = math.nextafter(0.8, 1)
COSTS = dict.fromkeys(["s0", "s1", "s2", "s3"], 0.8)


@pytest.mark.parametrize(
    "model",
    [
        search([0.8, 0.8, 0.8, NEAR]),
        search([0.8] * 4, available=COSTS | {"s3": NEAR}),
        search([0.8] * 4, budgets={"b": rl.Budget(COSTS | {"s3": NEAR}, 0.5)}),
        search([0.8] * 4).with_budgets(individual=[0.8, 0.8, 0.8, NEAR]),
        search([0.8] * 4, sets=[["s0", "s1"], ["s0", "s2"], ["s3"]]),
    ],
)
def test_a_near_miss_is_not_symmetric(model):
    assert rl.exponent_region(model)["c0"].orbits.classes == (("c1", "c2"), ("c3",))


def test_added_constraints_are_not_taken_to_be_symmetric():
    region = rl.exponent_region(search([0.99] * 4, 0.5), constraints=lambda c: [c.usage[3] <= 0.1])
    assert region["c0"].orbits is None
    assert region["c0"].extent[2] < region["c0"].extent[1]


def test_a_hundred_cells_match_the_closed_form():
    part = rl.exponent_region(rl.load(model_path("wide/cells-100")))["cell37"]
    table = rl.Bernoulli([0.5, 0.999]).divergences
    own, other = table[1, 0], table[0, 1]
    assert part.max_min == pytest.approx(max(4 * other / 99, own + 3 * other / 99), rel=1e-12)
    assert sorted(part.orbits.vertex_counts) == [math.comb(99, 3), math.comb(99, 4)]
    assert not part.lists_vertices
    with pytest.raises(rl.TooLargeError, match=r"3,921,225 Pareto vertices.*orbits"):
        _ = part.pareto_vertices


def test_outages_give_one_orbit_and_quotable_inequalities():
    part = rl.exponent_region(rl.load(model_path("wide/outages-7")))["cell2"]
    assert (len(part.pareto_vertices), len(part.offsets)) == (720, 63)
    # The odd cell is read when it is up, and else one of k others if any of them is up.
    divergence = 0.6 * math.log(4)
    bound = divergence * (3 * 0.9 + 0.1 * (1 - 0.1**3))
    assert f"any 3 of these exponents sum to at most {bound:.6g}" in part.orbits.in_words()


def test_a_tolerance_brackets_a_symmetric_region():
    model = search([0.9, 0.99, 0.9, 0.99, 0.95], 0.5, max_sources=2, available=0.7)
    rough, exact = (rl.exponent_region(model, tolerance=t)["c4"] for t in (0.05, None))
    assert 0 < rough.gap <= 0.05
    assert all(map(exact.contains, rough.pareto_vertices))
    reach = max(map(rough.polytope.gauge, exact.pareto_vertices))
    assert reach - 1 == pytest.approx(rough.gap, abs=1e-9)
