"""Curved budgets on sources that fail, as whole commands in new processes.

    python benchmarks/curved.py [WORD]     only the models whose names hold WORD

It also compares the optimum with the expanded program in CVXPY, on models small enough for that.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import regionlab as rl

INF = np.inf
# By name: hypotheses, sources, the budgets' norms, and the share of a busy policy's spending.
MODELS = {
    "One budget, norm 2": (4, 30, [2], 0.6),
    "The same, barely binding": (4, 30, [2], 1.2),
    "Norm 3": (5, 30, [3], 0.6),
    "Norms 1.5, 2, 3 and inf": (3, 30, [1.5, 2, 3, INF], 0.6),
    "The same, five hypotheses": (5, 30, [1.5, 2, 3, INF], 0.6),
    "Five, barely binding": (5, 30, [1.5, 2, 3, INF], 2),
    "Norm inf, a polytope": (5, 30, [INF], 0.6),
    "2,000 budgets in three norms": (3, 30, ([1.5, 2, 3] * 667)[:2000], 0.6),
    "300 sources, norm 3": (3, 300, [3], 0.6),
}


def curved_model(hypotheses, sources, norms, share, seed=0):
    """Each rate is `share` of what it costs to spread three readings a slot over 12 sources."""
    rng = np.random.default_rng(seed)
    model = rl.Model.chernoff(rng.uniform(0.1, 0.9, (sources, hypotheses)))

    def by_source(least, most):
        return dict(zip(model.sources, rng.uniform(least, most, sources), strict=True))

    budgets = {
        f"b{k}": rl.Budget(by_source(1, 4), share * np.linalg.norm([2.5 / 4] * 12, norm), norm)
        for k, norm in enumerate(norms)
    }
    return model.replace(available=by_source(0.5, 0.95), max_sources=3, budgets=budgets)


def run(*arguments):
    """CPU seconds and peak MB of one command."""
    command = [sys.executable, "-m", "regionlab", *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), arguments
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def commands(folder):
    print("| Model | Hypotheses | `optimize` | `check` | `region` | `design` | Peak, MB |")
    print("|---|---|---|---|---|---|---|")
    for name, sizes in MODELS.items():
        if all(word in name for word in sys.argv[1:]):
            model, path = curved_model(*sizes), folder / "model.json"
            rl.save(model, path)
            design = ["design", "--error", 1e-3]
            run(design[0], path, *design[1:])  # Fills the cache of compiled loops.
            beyond = 1.05 * rl.optimize(model).values.min()
            jobs = [["optimize"], ["check", "--target", beyond], ["region"], design]
            costs = [run(command, path, *flags) for command, *flags in jobs]
            cells = " | ".join(f"{seconds:.1f}" for seconds, _ in costs)
            peak = max(megabytes for *_, megabytes in costs)
            print(f"| {name} | {sizes[0]} | {cells} | {peak:.0f} |", flush=True)


def against_the_expanded_program(count=20):
    largest = 0.0
    for seed in range(count):
        rng = np.random.default_rng(seed)
        norms = rng.choice([1.5, 2, 3, INF], rng.integers(1, 4))
        model = curved_model(rng.integers(3, 6), 7, [2, *norms], rng.uniform(0.3, 2), seed)
        weights = rng.random(len(model.hypotheses) - 1)
        ours, expanded = (
            rl.exponent_region(model, oracle=name, lists=False)["H0"].support(weights)
            for name in ("auto", "cvxpy")
        )
        largest = max(largest, abs(ours / expanded - 1))
    print(f"\nOn {count} models of 7 sources, the expanded program differs by {largest:.0e}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
    against_the_expanded_program()
