"""Small jobs as whole commands, against a floor: a process that only imports their libraries.

Each figure is the least CPU time of several runs, taken in turn with the floor's. A *first* run has
an empty numba cache, as after installing. The drawn models have the examples' sizes.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import regionlab as rl

REPEATS = 5
COMMAND = Path(sys.executable).with_name("regionlab")
FLOOR = [sys.executable, "-c", "import numpy, typer, rich"]
PLOT_FLOOR = [*FLOOR[:2], f"{FLOOR[2]}, matplotlib.figure"]
# Hypotheses, sources, sources at once, and budgets.
DRAWN = [(3, 6, 2, 2), (4, 4, 2, 1), (4, 6, 3, 2), (5, 4, 2, 1), (5, 5, 2, 1), (6, 4, 1, 0)]


def cpu_seconds(arguments, **environment):
    # An installed package has its bytecode.
    settings = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    # Or the threads that NumPy starts would spin, and add the same time to both sides.
    settings["OPENBLAS_NUM_THREADS"] = "1"
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(arguments, env=settings | environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def first_run_seconds(arguments):
    with tempfile.TemporaryDirectory() as empty_cache:
        return cpu_seconds(arguments, NUMBA_CACHE_DIR=empty_cache)


def timed(arguments, floor=FLOOR, repeats=REPEATS):
    """The seconds of the floor, of a later run and of a first run."""
    command = [COMMAND, *arguments]
    runs = [
        (cpu_seconds(floor), cpu_seconds(command), first_run_seconds(command))
        for _ in range(repeats)
    ]
    return np.min(runs, axis=0)


def drawn_model(hypotheses, sources, at_once, budgets):
    random = np.random.default_rng([hypotheses, sources])
    model = rl.Model.chernoff(random.uniform(0.1, 0.9, (sources, hypotheses)))

    def by_source(low, high):
        return dict(zip(model.sources, random.uniform(low, high, sources), strict=True))

    return model.replace(
        available=by_source(0.5, 1),
        max_sources=at_once,
        budgets={f"b{k}": rl.Budget(by_source(0.3, 2), 0.7 * at_once) for k in range(budgets)},
    )


def jobs(source, folder):
    first, second, *_ = rl.load(source).hypotheses
    return {
        "region": ["region", source],
        "export": ["export", source, "-o", folder / "out.csv"],
        "optimize": ["optimize", source],
        "check": ["check", source, "--target", f"{first}|{second}=0.001"],
    }


def main(folder):
    sources = {name: name for name in rl.example_files()}
    for size in DRAWN:
        path = folder / f"{len(sources)}.toml"
        rl.save(drawn_model(*size), path)
        sources[f"drawn: {size[0]} hypotheses, {size[1]} sources"] = path
    print("| Times the floor: later run, first run | region | export | optimize | check |")
    print("|---" * 5 + "|")
    for name, source in sources.items():
        times = [timed(arguments) for arguments in jobs(source, folder).values()]
        cells = [f"{later / floor:.1f}, {first / floor:.1f}" for floor, later, first in times]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print("\n| Job | Floor, s | Later run, s | Ratio | First run, s | Ratio |\n" + "|---" * 6 + "|")
    for arguments, floor, repeats in [
        (["region", "pipeline"], FLOOR, REPEATS),
        (["plot", "pipeline", "-o", folder / "out.png"], PLOT_FLOOR, REPEATS),
        (["design", "pipeline", "--error", "1e-3"], FLOOR, 2),
    ]:
        least, later, first = timed(arguments, floor, repeats)
        print(
            f"| `{arguments[0]} pipeline` | {least:.2f} | {later:.2f} | {later / least:.1f} "
            f"| {first:.2f} | {first / least:.1f} |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
