"""Curved budgets on sources that fail, with no set listed, against the expanded program."""

import numpy as np
import pytest

import regionlab as rl
from regionlab.programs.oracles.choice import oracle_maker
from regionlab.programs.parametric import solve


def fleet(seed, share, states, sources=7):
    """From a share of about 3 on, limits on sets of sources bind and the budgets do not."""
    rng = np.random.default_rng(seed)
    model = rl.Model.chernoff(rng.uniform(0.1, 0.9, (sources, 3 + bool(states))))
    named = {"hypotheses": ["a", "b", "c"], "states": states}

    def drawn(least, most):
        return dict(zip(model.sources, rng.uniform(least, most, sources), strict=True))

    budgets = {f"b{k}": rl.Budget(drawn(1, 3), share, p) for k, p in enumerate([2, 1.5, 3])}
    return model.replace(**named, available=drawn(0.4, 0.9), max_sources=2, budgets=budgets)


@pytest.mark.parametrize(
    ("seed", "share", "states"), [(0, 0.8, {}), (1, 2.2, {}), (2, 9, {}), (3, 3, {"a": [1, 2]})]
)
def test_sums_and_policies_agree_with_the_expanded_program(seed, share, states):
    model, weights = fleet(seed, share, states), np.array([[1, 0], [1, 0.3], [1, 1], [0.1, 1]])
    oracle, program = oracle_maker(model)([(0, 1), (0, 2)]), rl.RegionProgram(model, "a")
    optima, problem = oracle.maximize(weights), program.weighted_sum()
    assert oracle.program.solver.has_cuts or share < 1
    for k, program.weights.value in enumerate(weights):
        assert solve(problem)
        expected = problem.value
        assert optima.points[k] @ weights[k] == pytest.approx(expected, rel=1e-6)
        assert optima.bounds[k] == pytest.approx(expected, rel=1e-6)
        policy = oracle.policy(optima.solution_ids[k])
        policy.require_feasible()
        reached = policy.exponents()[: 1 + bool(states), -2:].min(axis=0)
        assert reached == pytest.approx(optima.points[k], rel=1e-7)


@pytest.mark.parametrize("objective", ["max-min", "fair"])
def test_budgets_that_do_not_bind_change_no_optimum_among_thirty_sources(objective):
    model = fleet(0, 9, {}, sources=30)
    point, free = (rl.optimize(each, objective) for each in (model, model.replace(budgets={})))
    assert point.values == pytest.approx(free.values, rel=1e-6)
    assert not any(price for part in point for price in part.shadow_prices.values())
