"""Small seeded models, and the plain program that they are compared with."""

import numpy as np

import regionlab as rl
from tests.reference import plain_optimum as plain_optimum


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


def model_with_states(seed, counts=(2, 1, 3), sources=4, **changes):
    """`small_model`, in which the hypotheses have these numbers of states."""
    model = small_model(seed, sum(counts), sources, **changes)
    states = {f"H{m}": [f"H{m}.{k}" for k in range(count)] for m, count in enumerate(counts)}
    return model.replace(hypotheses=list(states), states=states)
