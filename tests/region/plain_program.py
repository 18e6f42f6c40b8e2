"""Theorem 1 as one dense linear program for SciPy, written apart from the package's own."""

from itertools import combinations, product

import numpy as np
from scipy.optimize import linprog

import regionlab as rl


def small_model(seed, hypotheses=3, sources=4, **changes):
    """Outages, two sources at once and two budgets, unless `changes` say otherwise."""
    rng = np.random.default_rng(seed)
    model = rl.Model.chernoff(rng.uniform(0.1, 0.9, (sources, hypotheses)))
    costs = {
        name: dict(zip(model.sources, rng.uniform(0.3, 2, sources), strict=True)) for name in "ab"
    }
    arguments = {
        "available": dict(zip(model.sources, rng.uniform(0.4, 1, sources), strict=True)),
        "max_sources": 2,
        "budgets": {name: rl.Budget(cost, rng.uniform(0.8, 2)) for name, cost in costs.items()},
    }
    return model.replace(**arguments | changes)


def plain_optimum(model, m, weights=None, *, rows=(), floors=None):
    """The most of weights·e, or of the least e, by rival. `rows` are (weights on usage, bound).
    For independent sources with `max_sources`. None if nothing is feasible."""
    count, chances = len(model.sources), model.availability.chances
    rivals = [theta for theta in range(len(model.hypotheses)) if theta != m]
    usage, set_of, alpha = [], [], []
    for up in product([False, True], repeat=count):
        alpha.append(np.where(up, chances, 1 - chances).prod())
        for size in range(1, model.max_sources + 1):
            for taken in combinations(np.flatnonzero(up), size):
                usage.append(np.isin(range(count), taken))
                set_of.append(len(alpha) - 1)
    usage = np.array(usage, dtype=float).T
    gains = model.source_divergences[:, m, rivals].T @ usage
    blocks = [
        (np.equal.outer(range(len(alpha)), set_of), alpha),
        (model.costs @ usage, model.rates),
    ]
    blocks += [([np.array(row) @ usage], [bound]) for row, bound in rows]
    blocks += [(-gains, -np.array(floors or [0] * len(rivals)))]
    matrix = np.pad(np.vstack([block for block, _ in blocks]), [(0, 0), (0, 1)])
    matrix = np.vstack([matrix, np.column_stack([-gains, np.ones(len(rivals))])])
    limits = np.hstack([*(limit for _, limit in blocks), np.zeros(len(rivals))])
    objective = np.eye(matrix.shape[1])[-1] if weights is None else np.append(weights @ gains, 0)
    tolerances = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    result = linprog(-objective, matrix, limits, options=tolerances)
    return -result.fun if result.success else None
