"""The default sampling rule against the greedy rules, and against the first release.

python benchmarks/rules.py [search | examples | states | live]
"""

import math
import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import regionlab as rl
from regionlab.sequential.rules import weighted_pairs

MODELS = Path(__file__).parents[1] / "tests"
EACH_PAIR = {"*|*": 1e-3}
# Mean slots by truth with the leader rule of the first release, for each pair at 1e-3.
FIRST_RELEASE = {
    "chernoff": [29.0, 31.1, 23.6],
    "pipeline": [24.2, 22.7, 16.2],
    "raters": [19.7, 24.6, 18.5, 24.7, 23.1],
    "machine-faults": [30.5, 26.3, 18.2, 15.0],
    "microphones": [47.2, 27.2, 39.4],
    "anomaly-search": [10.4, 10.8, 11.0, 11.2],
}
WHOLE_GAINS = weighted_pairs._gains


def load(name):
    return rl.load(MODELS / "models" / f"{name}.toml")


def heading(*columns):
    print("\n| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def odd_cell(cells, normal, odd, probes=1):
    laws = np.where(np.eye(cells), odd, normal)
    return rl.Model.chernoff(laws.tolist()).replace(max_sources=probes)


def mean_time(model, runs=4500, **options):
    trials = runs // len(model.hypotheses)
    return rl.design(model, EACH_PAIR, trials=trials, **options).simulation.average_time


def plain_pairs(*arguments):
    """The textbook score: every reading counts for its whole divergence."""
    gains = WHOLE_GAINS(*arguments)
    whole = gains[:, weighted_pairs.DIVERGENCE]
    return np.column_stack([whole, whole, 0 * whole, whole])


def search():
    names = ["bisection-16", "bisection-64", "anomaly-20", "lopsided-8"]
    models = {name: load(f"search/{name}") for name in names}
    models["12 cells, 0.5 and 0.99"] = odd_cell(12, 0.5, 0.99)
    models["8 cells, 0.02 and 0.5"] = odd_cell(8, 0.02, 0.5)
    models["6 cells, 0.4 and 0.995, two probes"] = odd_cell(6, 0.4, 0.995, 2)
    laws = np.random.default_rng(1).uniform(0.05, 0.95, (12, 9))
    models["9 hypotheses, 12 random sources"] = rl.Model.chernoff(laws.tolist())
    heading(
        *("Mean slots, each pair at 1e-3", "Leader", "Mutual information", "EJS"),
        *("Plain weighted pairs", "Default", "Over the best of the three"),
    )
    for name, model in models.items():
        runs = 30_000 if len(model.hypotheses) < 16 else 4500
        leader = mean_time(model, rule="leader").mean
        greedy = [mean_time(model, runs, rule=rule).mean for rule in ("mutual-information", "ejs")]
        with patch.multiple(weighted_pairs, _gains=plain_pairs, NEAR=math.inf):
            greedy.append(mean_time(model, runs).mean)
        default = mean_time(model, runs)
        noise = math.sqrt(2) * (default.interval[1] / default.mean - 1)
        times = (f"{each:.1f}" for each in (leader, *greedy, default.mean))
        row(name, *times, f"{default.mean / min(greedy) - 1:+.1%} ±{noise:.1%}")
    started = time.process_time()
    rl.design(models["bisection-64"], 1e-3)
    print(f"\nThe default design on bisection-64 takes {time.process_time() - started:.0f} CPU s.")


def examples():
    heading("Example", "Mean slots", "Against the first release", "Worst truth", "Most of a rate")
    for name, before in FIRST_RELEASE.items():
        model = rl.load(name)
        simulation = rl.design(model, EACH_PAIR, trials=20_000).simulation
        times = simulation.mean_stopping_time
        spent = [
            np.array(runs.rates[budget]) / model.budgets[budget].rate
            for runs in simulation.truths
            for budget in model.budgets
        ]
        most = "{:.3f} ±{:.3f}".format(*max(spent, key=lambda each: each[0])) if spent else ""
        change = times.mean() / np.mean(before) - 1, (times / before).max() - 1
        row(name, f"{times.mean():.1f}", *(f"{each:+.1%}" for each in change), most)


def counted_live(test, state, runs, random):
    """The share of wrong decisions, on Bernoulli sources that are always up."""
    model, wrong = test.model, 0
    chances = {name: model.part(name).law.p[state] for name in model.sources}
    for _ in range(runs):
        live = rl.LiveTest(test, seed=random)
        while not live.finished:
            live.observe({name: random.random() < chances[name] for name in live.select()})
        wrong += live.decision != model.hypotheses[model.hypothesis_of[state]]
    return wrong / runs


def states():
    heading("Mean slots over the states, at 1e-3", "With states", "Each state a hypothesis")
    for name in ("any-odd-cell", "best-arm", "drifting"):
        model = load(f"states/{name}")
        designs = (
            rl.design(each, 1e-3, trials=4000)
            for each in (model, model.replace(hypotheses=model.states, states=None))
        )
        times = [np.mean([runs.time.mean for runs in d.simulation.states]) for d in designs]
        row(name, *(f"{each:.1f}" for each in times))


def live():
    heading("Error of drifting at δ = 0.2", "Simulator", "Counted through LiveTest")
    result, random = rl.design(load("states/drifting"), 0.2), np.random.default_rng(0)
    for state, error in enumerate(result.simulation.state_errors):
        share, runs = counted_live(result.test, state, 400, random), 400
        width = 1.96 * math.sqrt(share * (1 - share) / runs)
        row(error.truth, f"{error.measured or 0:.3f}", f"{share:.3f} ±{width:.3f}")


if __name__ == "__main__":
    for part in search, examples, states, live:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
