"""One run at each limit of size that the manual states, and one just past it.

    python benchmarks/limits.py [WORD]     only the limits whose names hold WORD

Each run has a process of its own, whose peak memory includes the input. Each function below makes
its input for a size, and returns the job that is timed.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import regionlab as rl

RANDOM = np.random.default_rng(0)
MODELS = Path(__file__).resolve().parent.parent / "tests" / "models"


def names(count):
    return [f"h{k}" for k in range(count)]


def coins(sources, hypotheses=3):
    return rl.Model.chernoff(RANDOM.uniform(0.1, 0.9, (sources, hypotheses)))


def search(cells):
    return rl.anomaly_search(cells, [0.15, 0.7], max_sources=4)


def sources(count):
    def job():
        rl.save(coins(count).replace(available=0.8, max_sources=5), "model.toml")
        rl.optimize(rl.load("model.toml"))

    return job


def budgets(count):
    model = coins(count).replace(max_sources=5)
    return lambda: rl.optimize(model.with_budgets(individual=5 / count))


def outcomes(count):
    pmf = RANDOM.dirichlet(np.ones(count), 64)
    return lambda: rl.optimize(rl.Model(names(64), {"s": pmf}))


def gaussian_group(members):
    roots, means = RANDOM.normal(size=(64, members, 2 * members)), RANDOM.random((64, members))
    return lambda: rl.JointGaussian(means, roots @ roots.mT).divergences


def expansion(count):
    """`count` sources that can fail, one at a time, make count × 2^(count − 1) pairs."""
    model = coins(count).replace(available=0.8)
    return lambda: rl.exponent_region(model.replace(sets=[[name] for name in model.sources]))


def model_file(megabytes):
    Path("model.toml").write_text(rl.example_files()["pipeline"].read_text())
    with open("model.toml", "a") as stream:
        stream.writelines(f"#{' ' * 998}\n" for _ in range(1000 * megabytes - 1))
    return lambda: rl.load("model.toml")


def sweep_values(count):
    rates = np.linspace(0, 3, count)
    return lambda: rl.sweep(rl.load("pipeline"), "budgets.energy.rate", rates, declared="jam")


def dominated_vertices(axes):
    return lambda: rl.Polytope.from_points(1 + np.eye(2, axes)).vertices


def panels(count):
    region = rl.exponent_region(search(count + 2), lists=False)
    axes, declared = region.model.hypotheses[:2], region.model.hypotheses[2:]
    return lambda: rl.save_figure(region.plot(declared=declared, axes=axes), "panels.png")


def fitted(classes, columns, rows):
    labels = np.arange(rows) % classes
    cells = RANDOM.normal(size=(classes, columns))[labels] + RANDOM.normal(size=(rows, columns))
    table = pd.DataFrame(cells, columns=names(columns)).assign(label=[f"c{k}" for k in labels])
    return lambda: rl.fit(table, "label", replicates=0)


def finite_memory(means, stages):
    schedule = rl.finite_memory.Schedule(width="2", steps="1000")
    return lambda: rl.finite_memory.analyze_schedule(
        range(means), schedule, sd=1, true_mean=0, stages=stages
    )


# By name: the largest size allowed, and the job of a given size.
LIMITS = {
    "Hypotheses: `region`, by orbits": (256, lambda n: lambda: rl.exponent_region(search(n))),
    "Hypotheses: `optimize`": (256, lambda n: lambda: rl.optimize(search(n))),
    "Hypotheses: `design`": (256, lambda n: lambda: rl.design(search(n), 1e-3)),
    "Hypotheses: `compare`": (24, lambda n: lambda: rl.compare_adaptivity(coins(24, n))),
    "Sources: save, load, `optimize`": (10_000, sources),
    "Unlike sources, 256 hypotheses": (640, lambda n: lambda: rl.check_assumptions(coins(n, 256))),
    "Budgets: `optimize`": (2000, budgets),
    "Outcomes, 64 hypotheses: `optimize`": (32_768, outcomes),
    "Members of a Gaussian group, 64 hypotheses": (32, gaussian_group),
    "Sources that fail, with listed actions: `region`": (15, expansion),
    "Model file, MB": (100, model_file),
    "Values of a `sweep`": (10_000, sweep_values),
    "Axes, with every vertex listed": (16, dominated_vertices),
    "Panels of a figure": (64, panels),
    "Classes: `fit`": (256, lambda n: fitted(n, 10, 40 * n)),
    "Columns: `fit`": (2000, lambda n: fitted(3, n, 300)),
    "Finite-memory means": (500, lambda n: finite_memory(n, 1)),
    "Finite-memory stages": (100_000, lambda n: finite_memory(3, n)),
}


def measure(name, size):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        job = LIMITS[name][1](size)
        started, refused = time.perf_counter(), False
        try:
            job()
        except rl.RegionlabError:
            refused = True
        seconds = time.perf_counter() - started
    return refused, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def cells(name, size, *, should_refuse):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        refused, seconds, megabytes = pool.submit(measure, name, size).result()
    surprise = "" if refused == should_refuse else " (refused)" if refused else " (not refused)"
    return f"{seconds:.1f}{surprise} | {megabytes:.0f}"


if __name__ == "__main__":
    print("| Limit | Size | At it, s | Peak, MB | Refusing one more, s | Peak, MB |")
    print("|---|---|---|---|---|---|")
    for name, (size, _) in LIMITS.items():
        if all(word in name for word in sys.argv[1:]):
            at = cells(name, size, should_refuse=False)
            past = cells(name, size + 1, should_refuse=True)
            print(f"| {name} | {size:,} | {at} | {past} |", flush=True)
