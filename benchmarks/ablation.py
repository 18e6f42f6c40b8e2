"""What each heuristic of the sequential test pays, its shares, and its errors against a count.

Run with `python benchmarks/ablation.py`.
"""

import math
from unittest.mock import patch

import numpy as np
from rules import MODELS, WHOLE_GAINS, heading, load, mean_time, plain_pairs, row

import regionlab as rl
from regionlab.sequential.designing import calibration
from regionlab.sequential.rules import weighted_pairs
from regionlab.sequential.sampling import greedy


def leader_only(*arguments):
    gains = WHOLE_GAINS(*arguments)
    gains[:, weighted_pairs.TYPICAL] = 0
    return gains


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
            patch.object(greedy, "THRIFT", 0),
        ),
        (
            "Each hypothesis has its own thresholds' scale",
            "mean of their shares on raters at T = 100",
            mean_share,
            patch.object(calibration, "SACRIFICE", -calibration.RUNGS),
        ),
        (
            "The leader rule explores a neglected rival",
            "share on lattice at T = 1,000",
            lambda: share(lattice, 1000, policies=neglecting),
            patch.object(calibration, "NEGLECT", 0),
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
    shares()
    ablation()
    counting()
