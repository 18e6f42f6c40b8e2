"""Every command, and its Python call, on a small and a large input that are drawn afresh.

    python benchmarks/jobs.py [SEED [HYPOTHESES STATES SOURCES]]     the large model's size

Times are CPU seconds. A command has a process of its own, and is timed on its second run, when
compiled loops are in the cache. The calls share a process, in which each was made once before.
"""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import regionlab as rl

# Hypotheses, the states of each, and sources.
SMALL_MODEL, LARGE_MODEL = (3, 1, 4), (4, 1, 60)
# Rows and sources.
SMALL_TABLE, LARGE_TABLE = (600, 5), (30_000, 20)
RATE, TARGET = "budgets.energy.rate", {"H0|H1": 0.3, "H0|H2": 0.3}


def drawn_model(random, hypotheses, states, sources):
    """Four families of laws, with outages, three sources at once, and two budgets."""
    count = hypotheses * states

    def near(low, high):
        by_hypothesis = random.uniform(low, high, hypotheses).repeat(states)
        return by_hypothesis + random.uniform(-0.03, 0.03, count) * (high - low)

    def categorical():
        weights = np.column_stack([near(0.2, 1) for _ in range(4)])
        return rl.Categorical(weights / weights.sum(axis=1, keepdims=True))

    families = [
        lambda: rl.Bernoulli(near(0.15, 0.85)),
        lambda: rl.Gaussian(near(-0.6, 0.6), 1),
        lambda: rl.Poisson(near(2, 4)),
        categorical,
    ]
    laws = {f"s{k}": families[k % len(families)]() for k in range(sources)}

    def by_source(low, high):
        return dict(zip(laws, random.uniform(low, high, sources), strict=True))

    names = [f"H{m}" for m in range(hypotheses)]
    return rl.Model(
        names,
        laws,
        states={name: [f"{name}.{k}" for k in range(states)] for name in names if states > 1},
        available=by_source(0.4, 1),
        max_sources=3,
        budgets={name: rl.Budget(by_source(0.2, 2), 2) for name in ("energy", "radio")},
    )


def drawn_table(random, rows, sources):
    """Three classes, whose sources share a nuisance. Every third is a word, and some are empty."""
    labels = random.integers(3, size=rows)
    means = random.normal(0, 0.9, (3, sources))[labels]
    nuisance = random.normal(size=(rows, 1)) * random.normal(0, 0.7, sources)
    cells = (means + nuisance + random.normal(size=means.shape)).round(3)
    table = pd.DataFrame(cells).add_prefix("s").mask(random.random(cells.shape) < 0.05)
    for name in table.columns[::3]:
        table[name] = pd.cut(table[name], 4, labels=["low", "mid", "high", "top"])
    return table.assign(label=np.array(["a", "b", "c"])[labels])


def write_inputs(folder, random, model_size, table_size):
    folder.mkdir()
    model = drawn_model(random, *model_size)
    rl.save(model, folder / "model.toml")
    rl.save(model.replace(max_sources=2), folder / "other.toml")
    drawn_table(random, *table_size).to_csv(folder / "table.csv", index=False)


def load():
    return rl.load("model.toml")


def region():
    return rl.exponent_region(load())


def finite_memory(means):
    schedule = rl.finite_memory.Schedule(width="2", steps="1000")
    return rl.finite_memory.analyze_schedule(means, schedule, sd=1, stages=20)


def jobs(size):
    """By name, the command and the call. Later jobs read what earlier ones wrote."""
    means, horizon = (range(3), 100) if size == "small" else (range(40), 10_000)
    target = " ".join(f"--target {pair}={exponent}" for pair, exponent in TARGET.items())
    return {
        "`examples`": ("examples", rl.example_files),
        "`region`": ("region model.toml", lambda: str(region())),
        "`plot`": ("plot model.toml -o a.png", lambda: rl.save_figure(region().plot(), "a.png")),
        "`export`": ("export model.toml -o a.json", lambda: rl.export(region(), "a.json")),
        "`verify`": ("verify model.toml", lambda: rl.verify(region())),
        "`explore`, offline": ("explore model.toml -o a.html", lambda: rl.explore(load()).html),
        "`optimize`": ("optimize model.toml", lambda: rl.optimize(load())),
        "`check`": (f"check model.toml {target}", lambda: rl.check(load(), TARGET)),
        "`compare`, adaptivity": ("compare model.toml", lambda: rl.compare_adaptivity(load())),
        "`compare`, two regions": (
            "compare model.toml other.toml",
            lambda: rl.compare_regions("model.toml", "other.toml"),
        ),
        "`sweep`, exact": (f"sweep model.toml --vary {RATE}", lambda: rl.sweep(load(), RATE)),
        "`design`, known laws": ("design model.toml --error 1e-4", lambda: rl.design(load(), 1e-4)),
        "`simulate`": (
            f"simulate model.toml --horizon {horizon}",
            lambda: rl.simulate(load(), horizon),
        ),
        "`fit`": (
            "fit table.csv --label label -o fitted.toml --force",
            lambda: rl.fit("table.csv", "label"),
        ),
        "`design`, a table": (
            "design fitted.toml --error 0.05 -o test.json",
            lambda: rl.design(rl.load("fitted.toml"), 0.05),
        ),
        "`replay`": (
            "replay test.json table.csv",
            lambda: rl.replay(rl.load_test("test.json"), "table.csv"),
        ),
        "`finite-memory`": (
            f"finite-memory --means {','.join(map(str, means))} --sd 1 --width 2 --steps 1000 "
            "--stages 20",
            lambda: finite_memory(means),
        ),
    }


def command_seconds(folder, command):
    arguments = [Path(sys.executable).with_name("regionlab"), *shlex.split(command)]
    # Or the threads that NumPy starts would spin, and count as work.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    silence = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(arguments, cwd=folder, env=environment, **silence) as job:
        _, status, usage = os.wait4(job.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), command
    return usage.ru_utime + usage.ru_stime


def call_seconds(folder, name):
    os.chdir(folder)
    children = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    started = time.process_time() + children
    jobs(folder.name)[name][1]()
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - started


def main(scratch, seed=0, *large_model):
    random, small, large = np.random.default_rng(seed), scratch / "small", scratch / "large"
    write_inputs(small, random, SMALL_MODEL, SMALL_TABLE)
    write_inputs(large, random, large_model or LARGE_MODEL, LARGE_TABLE)
    print("| Job | Small: command | Call | Large: command | Call |")
    print("|---" * 5 + "|")
    with ProcessPoolExecutor(1, get_context("spawn")) as caller:
        for name in jobs("small"):
            cells = []
            for folder in small, large:
                for _ in range(2):
                    seconds = command_seconds(folder, jobs(folder.name)[name][0])
                    call = caller.submit(call_seconds, folder, name).result()
                cells += [f"{seconds:.1f}", f"{call:.2f}"]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *map(int, sys.argv[1:]))
