"""What must hold for any model, tried on seeded random ones."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import regionlab as rl
from regionlab.model.coordinates import coordinate_count
from regionlab.proof.random_models import random_model
from tests.reference import SMALL_AND_HARD, model_path

models = st.integers(0, 10**6).map(random_model)
quick_to_expand = models.filter(lambda model: coordinate_count(model) < 100)


def assert_inside(inner, outer):
    for vertex in inner.pareto_vertices:
        assert outer.contains(dict(zip(inner.axes, vertex, strict=True)))


def assert_same(first, second):
    for declared, part in first.items():
        assert set(part.axes) == set(second[declared].axes)
        assert_inside(part, second[declared])
        assert_inside(second[declared], part)


def assert_policies_reach(region):
    for m, part in enumerate(region.values()):
        axes = [*map(region.model.hypothesis_index, part.axes)]
        for vertex, policy in zip(part.pareto_vertices, part.policies, strict=True):
            policy.require_feasible()
            error = np.abs(policy.exponents()[m, axes] - vertex)
            assert (error <= 1e-11 * part.polytope.extent).all()


@given(models)
def test_each_policy_is_feasible_and_reaches_its_vertex(model):
    assert_policies_reach(rl.exponent_region(model))


@settings(max_examples=10)
@given(quick_to_expand)
@example(random_model(499))  # On these two, HiGHS stalls from a warm start.
@example(random_model(468670))
def test_the_two_oracles_agree(model):
    stated = rl.exponent_region(model, oracle="cvxpy")
    assert_same(rl.exponent_region(model), stated)
    assert_policies_reach(stated)


@pytest.mark.parametrize("name", [name for name in SMALL_AND_HARD if "m7" not in name])
def test_the_two_oracles_list_the_same_vertices_and_facets(name):
    model = rl.load(model_path(name))
    fast, stated = rl.exponent_region(model), rl.exponent_region(model, oracle="cvxpy")
    for ours, theirs in zip(fast.values(), stated.values(), strict=True):
        np.testing.assert_allclose(ours.pareto_vertices, theirs.pareto_vertices, rtol=1e-9)
        np.testing.assert_allclose(ours.offsets, theirs.offsets, rtol=1e-9)


@given(models, st.randoms())
def test_renaming_and_reordering_change_nothing(model, random):
    order = random.sample(range(len(model.hypotheses)), len(model.hypotheses))

    def reordered(law):
        given = law.arguments()
        moved = {key: v if key == "outcomes" else v[order] for key, v in given.items()}
        return type(law)(**{key: v[:, order] if key == "table" else v for key, v in moved.items()})

    def renamed(names):
        return tuple(f"new {name}" for name in names)

    def by_new_name(table):
        return dict(zip(renamed(table), table.values(), strict=True))

    old = model.arguments()
    new = old | {
        "hypotheses": [model.hypotheses[m] for m in order],
        "sources": {renamed(k): reordered(law) for k, law in reversed(old["sources"].items())},
        "budgets": {
            name: rl.Budget(by_new_name(budget.cost), budget.rate, budget.norm)
            for name, budget in reversed(model.budgets.items())
        },
    }
    if "sets" in old:
        new["sets"] = [renamed(action) for action in reversed(old["sets"])]
    if "available" in old:
        new["available"] = by_new_name(old["available"])
    else:
        new["availability"] = {renamed(up): p for up, p in reversed(old["availability"].items())}
    assert_same(rl.exponent_region(model), rl.exponent_region(rl.Model(**new)))


@given(st.integers(0, 10**6), st.integers(2, 7))
def test_a_twin_source_changes_nothing_in_chernoffs_setting(seed, hypotheses):
    chances = np.random.default_rng(seed).integers(1, 10, (5, hypotheses)) / 10
    alone, twinned = (
        rl.exponent_region(rl.Model.chernoff(p)) for p in (chances, [*chances, chances[0]])
    )
    for part, other in zip(alone.values(), twinned.values(), strict=True):
        np.testing.assert_allclose(part.pareto_vertices, other.pareto_vertices, rtol=1e-12)


@given(models, st.floats(1, 3))
def test_a_larger_budget_never_shrinks_the_region(model, factor):
    larger = {name: rl.Budget(b.cost, b.rate * factor, b.norm) for name, b in model.budgets.items()}
    grown = rl.exponent_region(model.replace(budgets=larger))
    for declared, part in rl.exponent_region(model).items():
        assert_inside(part, grown[declared])


def test_priority_orders_reach_what_the_expanded_program_does():
    rng = np.random.default_rng(3)
    model = rl.Model.chernoff(rng.uniform(0.1, 0.9, (7, 3)))
    model = model.replace(
        available=dict(zip(model.sources, rng.uniform(0.2, 0.9, 7), strict=True)),
        max_sources=3,
        budgets={k: rl.Budget({s: rng.uniform(0.5, 2) for s in model.sources}, 2) for k in "abc"},
    )
    assert_same(rl.exponent_region(model), rl.exponent_region(model, oracle="cvxpy"))
