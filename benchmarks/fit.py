"""`fit`: time and memory on a large table, and how often its intervals cover the truth.

python benchmarks/fit.py size [ROWS]
python benchmarks/fit.py coverage [TABLES]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import regionlab as rl

CLASSES = ["a", "b", "c"]
COVERAGE_MODELS = {
    "three unlike sources": rl.Model(
        CLASSES,
        {
            "switch": rl.Bernoulli([0.5, 0.8, 0.55]),
            "camera": rl.Categorical([[0.6, 0.3, 0.1], [0.5, 0.35, 0.15], [0.2, 0.3, 0.5]]),
            "gauge": rl.Gaussian([0, -0.6, 0.3], 1),
        },
        available={"switch": 0.7},
    ),
    "a rater who is 90% right": rl.Model(CLASSES, {"r": rl.Categorical(0.05 + 0.85 * np.eye(3))}),
    "eight tied sources": rl.Model.chernoff([rl.Bernoulli([0.25, 0.5, 0.75])] * 8),
}


def draw(model, rows, rng):
    truths = np.arange(rows) % len(model.hypotheses)
    table = {"label": np.array(model.hypotheses)[truths]}
    for source, name in enumerate(model.sources):
        law = model.part(source).law
        if isinstance(law, rl.Gaussian):
            readings = rng.normal(law.mean[truths], law.sd[truths]).round(4)
        else:
            readings = (rng.random((rows, 1)) > law.pmf.cumsum(axis=1)[truths]).sum(axis=1)
        is_up = rng.random(rows) < model.availability.chances[source]
        table[name] = np.where(is_up, readings, np.nan)
    return pd.DataFrame(table)


def large_table(rows):
    """Ten columns each of measurements, numbered categories and words. A tenth is empty."""
    rng = np.random.default_rng(0)
    laws = {f"gauge{k}": rl.Gaussian(rng.normal(0, 0.4, 4), 1) for k in range(10)}
    for kind in ("grade", "word"):
        laws |= {f"{kind}{k}": rl.Categorical(rng.dirichlet([4] * 5, 4)) for k in range(10)}
    table = draw(rl.Model([*CLASSES, "d"], laws, available=dict.fromkeys(laws, 0.9)), rows, rng)
    for k in range(10):
        codes = table[f"word{k}"].fillna(-1).astype(int)
        table[f"word{k}"] = pd.Categorical.from_codes(codes, ["nil", "low", "mid", "high", "top"])
    return table


def measure(*arguments):
    """Seconds, CPU seconds and peak GB of one Python process."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def size(rows=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        # In a process of its own, since a child's peak starts from its parent's.
        subprocess.run([sys.executable, __file__, "write", str(rows), path], check=True)
        read = measure("-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", path)
        flags = ["--label", "label", "--max-sources", 3, "-o", Path(folder) / "model.toml"]
        fitted = measure("-m", "regionlab", "fit", path, *flags)
    print(f"| {rows:,} rows × 30 columns | Seconds | CPU seconds | Against reading | Peak GB |")
    print("|---|---|---|---|---|")
    for name, (seconds, cpu, peak) in (("`pandas.read_csv`", read), ("`regionlab fit`", fitted)):
        print(f"| {name} | {seconds:.1f} | {cpu:.1f} | {cpu / read[1]:.1f} | {peak:.2f} |")


def coverage(tables=20):
    print("| Model | Rows per class | Fitted / true | Delivered / true | 95% intervals cover |")
    print("|---|---|---|---|---|")
    for name, model in COVERAGE_MODELS.items():
        truths = rl.optimize(model).values
        for rows in (40, 400):
            rng, found = np.random.default_rng(rows), []
            for seed in range(tables):
                result = rl.fit(draw(model, 3 * rows, rng), "label", replicates=39, seed=seed)
                for e, truth in zip(result.assessment.max_min, truths, strict=True):
                    covers = e.interval[0] <= truth <= e.interval[1]
                    found.append([e.promised / truth, e.delivered / truth, covers])
            promised, delivered, share = np.mean(found, axis=0)
            print(f"| {name} | {rows} | {promised:.2f} | {delivered:.2f} | {share:.0%} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", rows, path]:
            large_table(int(rows)).to_csv(path, index=False)
        case ["coverage", *count]:
            coverage(*map(int, count))
        case [] | ["size", *_]:
            size(*map(int, sys.argv[2:]))
        case _:
            sys.exit(__doc__)
