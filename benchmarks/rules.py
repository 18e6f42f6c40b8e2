"""The default sampling rule against the greedy rules and the first release, and what its parts pay.

Run with `python benchmarks/rules.py`, or name some of its tables:
search, examples, shares, ablation, counting.
"""

import math
import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import regionlab as rl
from regionlab.sequential import horizon
from regionlab.sequential.actions import prices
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


def plain_pairs(part, examples, typical):
    """The textbook score: every reading counts for its whole divergence."""
    gains = WHOLE_GAINS(part, examples, typical)
    whole = gains[:, weighted_pairs.DIVERGENCE]
    return np.column_stack([whole, whole, 0 * whole, whole])


def leader_only(part, examples, typical):
    gains = WHOLE_GAINS(part, examples, typical)
    gains[:, weighted_pairs.TYPICAL] = 0
    return gains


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


def shares():
    heading("Guaranteed share of the max-min point of tradeoff", "Leader", "Default")
    for slots in (100, 1000):
        results = (rl.simulate(load("small/tradeoff"), slots, rule=r) for r in ("leader", None))
        row(f"T = {slots:,}", *(f"{result.guaranteed_share:.3f}" for result in results))


def ablation():
    dear = rl.load(MODELS / "faults" / "models" / "dear.toml")
    lattice = load("small/lattice")
    neglecting = [{"a": 0.97, "b": 0.03}, {"a": 1}, {"b": 1}]

    def share(model, slots, **options):
        return rl.simulate(model, slots, trials=1000, **options).guaranteed_share

    def mean_share():
        found = rl.simulate(rl.load("raters"), 100, trials=2000).guaranteed_shares
        return found.min(axis=1).mean()

    cases = [
        (
            "A reading counts for no more than is needed",
            "slots on lopsided-8",
            lambda: mean_time(load("search/lopsided-8"), 40_000).mean,
            patch.object(weighted_pairs, "_gains", plain_pairs),
        ),
        (
            "Hypotheses other than the leader have a say",
            "slots on bisection-64",
            lambda: mean_time(load("search/bisection-64")).mean,
            patch.object(weighted_pairs, "_gains", leader_only),
        ),
        (
            "Weights are softer far from the threshold",
            "share on fleet-m3 at T = 300",
            lambda: share(load("ladder/fleet-m3"), 300),
            patch.object(weighted_pairs, "NEAR", math.inf),
        ),
        (
            "A small price on spending",
            "cost on dear",
            lambda: rl.design(dear, 1e-2).simulation.average_spending("cost").mean,
            patch.object(prices, "THRIFT", 0),
        ),
        (
            "Each hypothesis has its own thresholds' scale",
            "mean of their shares on raters at T = 100",
            mean_share,
            patch.object(horizon, "SACRIFICE", -horizon.RUNGS),
        ),
        (
            "The leader rule explores a neglected rival",
            "share on lattice at T = 1,000",
            lambda: share(lattice, 1000, policies=neglecting),
            patch.object(horizon, "NEGLECT", 0),
        ),
    ]
    heading("Heuristic", "Measured by", "With", "Without")
    for name, what, measure, removed in cases:
        kept = measure()
        with removed:
            row(name, what, f"{kept:.3g}", f"{measure():.3g}")


def counting():
    heading("Total error at δ = 0.1", "Simulator", "Counted through LiveTest")
    random, runs = np.random.default_rng(0), 4000
    for name in ("search/bisection-16", "search/lopsided-8"):
        model = load(name)
        result, wrong = rl.design(model, 0.1, calibrate=True), 0
        chances = {model.sources[group.members[0]]: group.law.p[0] for group in model.groups}
        for _ in range(runs):
            live = rl.LiveTest(result)
            while not live.finished:
                live.observe({each: random.random() < chances[each] for each in live.select()})
            wrong += live.decision != model.hypotheses[0]
        share = wrong / runs
        width = 1.96 * math.sqrt(share * (1 - share) / runs)
        row(name, f"{result.simulation.total_errors[0].measured:.4f}", f"{share:.4f} ±{width:.4f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["search", "examples", "shares", "ablation", "counting"]:
        globals()[part]()
