"""Tables drawn from known laws."""

from pathlib import Path

import numpy as np
import pandas as pd

import regionlab as rl

FAULTS = Path(__file__).parents[1] / "faults" / "tables"
KNOWN = rl.Model(
    ["a", "b", "c"],
    {
        "switch": rl.Bernoulli([0.5, 0.8, 0.55]),
        "camera": rl.Categorical([[0.6, 0.3, 0.1], [0.5, 0.35, 0.15], [0.2, 0.3, 0.5]]),
        "gauge": rl.Gaussian([0, -0.6, 0.3], 1),
    },
    available={"switch": 0.7},
)


def draw(model, rows_per_class, seed=0):
    rng = np.random.default_rng(seed)
    truths = np.repeat(range(len(model.hypotheses)), rows_per_class)
    table = {"label": np.array(model.hypotheses)[truths]}
    for name, group, up in zip(
        model.sources, model.groups, model.availability.chances, strict=True
    ):
        law = group.law
        if isinstance(law, rl.Gaussian):
            readings = rng.normal(law.mean[truths], law.sd[truths])
        else:
            readings = (rng.random((len(truths), 1)) > law.pmf.cumsum(axis=1)[truths]).sum(axis=1)
        table[name] = np.where(rng.random(len(truths)) < up, readings, np.nan)
    return pd.DataFrame(table)


def two_classes(rows_per_class, seed=0):
    """A gauge with D = ½ in both directions."""
    return draw(rl.Model(["a", "b"], {"gauge": rl.Gaussian([0, 1], 1)}), rows_per_class, seed)


def law_of(model, name):
    return next(group.law for group in model.groups if model.source_index(name) in group.members)
