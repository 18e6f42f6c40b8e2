"""Whether figures of drawn models are legible, and large ones are as quick as the last release's.

    python benchmarks/legibility.py [--count N] [--folder FOLDER] [--release PROGRAM]

A figure fails if two texts overlap, if one leaves the page, or if a policy's label is missing or
lies on an edge. With a folder, every figure is saved there, to be looked at. With the `regionlab`
program of another release, large plots are timed beside it, in CPU seconds of whole commands.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from matplotlib import pyplot

import regionlab as rl

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.figures.drawn import drawn_figure
from tests.figures.legibility import faults
from tests.reference import model_path

LARGE = ["ladder/m4-wide", "ladder/m6", "ladder/fleet-m3", "wide/chernoff-24", "wide/cells-100"]
REPEATS = 3


def illegible(count, folder):
    failures = 0
    for seed in range(count):
        figure = drawn_figure(seed)
        if found := faults(figure):
            failures += 1
            print(f"Seed {seed}: {found}", flush=True)
        if folder:
            rl.save_figure(figure, folder / f"{seed}.png")
        pyplot.close(figure)
    return failures


def seconds(program, model, folder):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [*program, "plot", model, "-o", "figure.png"]
    before = os.times()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def time_beside(release):
    print("| Model | Last release, s | Now, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in LARGE:
            before, now = (
                min(seconds(program, model_path(name), folder) for _ in range(REPEATS))
                for program in ([release], [sys.executable, "-m", "regionlab"])
            )
            print(f"| {name} | {before:.1f} | {now:.1f} | {now / before:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--release", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    failures = illegible(arguments.count, arguments.folder)
    print(f"{failures} of {arguments.count} figures have a fault.")
    if arguments.release:
        time_beside(arguments.release)
    sys.exit(bool(failures))
