"""Models and policies that several of these tests share."""

from pathlib import Path

import numpy as np

import regionlab as rl
from regionlab.model.coordinates import expand
from regionlab.model.policy import frequency_policy
from regionlab.model.policy_by_state import mixture
from tests.reference import model_path


def small(name):
    return rl.load(model_path(f"small/{name}"))


def split(model, *shares):
    """With every source up, sample them one at a time in these shares."""
    up = tuple(range(len(model.sources)))
    return frequency_policy(model, [(up, (j,), share) for j, share in enumerate(shares)])


def every_family():
    """Outages, two sources at once, both kinds of group, and a curved budget."""
    cov = [[[1, 0.5], [0.5, 1]], [[1, -0.2], [-0.2, 1.5]], [[2, 0.5], [0.5, 1]]]
    table = [[[0.25, 0.25], [0.25, 0.25]], [[0.35, 0.15], [0.15, 0.35]], [[0.1, 0.4], [0.3, 0.2]]]
    return rl.Model(
        ["a", "b", "c"],
        {
            "count": rl.Poisson([20, 23, 18]),
            "wait": rl.Exponential([1, 1.5, 0.6]),
            "level": rl.Gaussian([1e9, 1e9 + 0.5, 1e9], [1, 1, 1.5]),
            ("x", "y"): rl.JointGaussian([[0, 0], [0.3, 0], [0, 0.4]], cov),
            ("u", "v"): rl.JointCategorical(table),
        },
        available={"count": 0.6, "x": 0.8},
        max_sources=2,
        budgets={"heat": rl.Budget({"count": 2, "x": 1, "y": 1, "wait": 1}, 0.8, norm=2)},
    )


def even_policy(model):
    """Every selection of every available set equally often, thinned to meet the budgets."""
    coordinates = expand(model)
    listed, offers = coordinates.availability, np.bincount(coordinates.set_of)
    policy = frequency_policy(
        model,
        [
            (
                tuple(np.flatnonzero(listed.sets[z])),
                coordinates.selections[s],
                listed.probabilities[z] / offers[z],
            )
            for z, s in zip(coordinates.set_of, coordinates.selection_of, strict=True)
        ],
    )
    return mixture([policy], [1 / max([1, *policy.spending() / model.rates])])


def run_live(test, state, random):
    """One whole run on independent Bernoulli sources, with the model's outages."""
    live = rl.LiveTest(test, seed=random)
    model = live.model
    while not live.finished:
        up = np.flatnonzero(random.random(len(model.sources)) < model.availability.chances)
        selected = live.select(model.source_names(up))
        live.observe({name: random.random() < model.part(name).law.p[state] for name in selected})
    return live


def fault(name):
    return rl.load(Path(__file__).parents[1] / "faults" / "models" / name)
