"""Whole regions: regionlab against Bensolve, in one run, on the same linear programs.

Needs benpy, which is no dependency of the package:

    apt-get install libglpk-dev
    uv run --with benpy python benchmarks/bensolve.py
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from statistics import geometric_mean, median

import benpy
import numpy as np
from scipy import sparse

import regionlab as rl
from regionlab.model.coordinates import expand

LADDER = Path(__file__).parent.parent / "tests" / "models" / "ladder"
RUNGS = ["m3-wide", "m4-wide", "m5", "m6", "m8", "m10-chernoff"]
REPEATS = 5
COMMAND = Path(sys.executable).with_name("regionlab")


def our_seconds(job):
    seconds = []
    for _ in range(REPEATS):
        started = time.process_time()
        job()
        seconds.append(time.process_time() - started)
    return median(seconds)


@contextmanager
def quiet_c_output():
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "w") as sink:
        os.dup2(sink.fileno(), 1)
        yield
        sys.stdout.flush()
    os.dup2(saved, 1)
    os.close(saved)


def bensolve(model):
    """Each sub-region's points, and the seconds inside `benpy.solve`."""
    coordinates = expand(model)
    count = len(coordinates)
    by_set = sparse.csr_matrix((np.ones(count), (coordinates.set_of, np.arange(count))))
    by_budget = (coordinates.members @ model.costs.T)[coordinates.selection_of].T
    points, seconds = [], 0
    for m in range(len(model.hypotheses)):
        problem = benpy.vlpProblem()
        problem.B = sparse.vstack([by_set, sparse.csr_matrix(by_budget)])
        problem.b = [*coordinates.availability.probabilities, *model.rates]
        problem.l = [0] * count
        problem.P = -np.delete(coordinates.divergences[coordinates.selection_of, m], m, axis=1).T
        problem.options = problem.default_options | {
            "bounded": True,
            "alg_phase2": "dual",
            "message_level": 0,
        }
        with quiet_c_output():
            started = time.process_time()
            solution = benpy.solve(problem)
            seconds += time.process_time() - started
        is_point = np.array(solution.Primal.vertex_type) == 1
        points.append(-np.array(solution.Primal.vertex_value)[is_point])
    return points, seconds


def largest_difference(region, their_points):
    """How far either answer reaches beyond the other, relative to its size."""
    worst = 0
    for part, points in zip(region.values(), their_points, strict=True):
        theirs = rl.Polytope.from_points(points)
        worst = max(
            worst, *map(part.polytope.gauge, points), *map(theirs.gauge, part.pareto_vertices)
        )
    return worst - 1


def whole_command(path, **environment):
    """The CPU seconds and the peak megabytes of `regionlab region`."""
    # An installed package has its bytecode.
    settings = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([COMMAND, "region", path], env=settings | environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def row(path, command_seconds, megabytes):
    model = rl.load(path)
    their_points, theirs = bensolve(model)
    region = rl.exponent_region(model)
    tracing = our_seconds(lambda: rl.exponent_region(model, cores=1))
    from_file = our_seconds(lambda: rl.exponent_region(rl.load(path), cores=1))
    print(
        f"| {path.stem} | {theirs:.2f} | {tracing:.3f} | {theirs / tracing:.0f} "
        f"| {theirs / from_file:.0f} | {command_seconds:.2f} | {theirs / command_seconds:.1f} "
        f"| {megabytes:.0f} | {sum(len(part.pareto_vertices) for part in region.values())} "
        f"| {sum(map(len, their_points))} | {largest_difference(region, their_points):.0e} |"
    )
    return theirs / tracing


def main():
    warnings.filterwarnings("ignore", r"\s*Pre image was not saved")
    paths = [LADDER / f"{rung}.toml" for rung in RUNGS]
    # Before Bensolve runs: a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as cache:
        first_seconds, first_megabytes = whole_command(paths[-1], NUMBA_CACHE_DIR=cache)
        commands = [
            np.median([whole_command(path, NUMBA_CACHE_DIR=cache) for _ in range(REPEATS)], axis=0)
            for path in paths
        ]
    rl.exponent_region(rl.load(LADDER / "m8.toml"))  # Large enough to load the compiled loops.
    print(
        "| Model | Bensolve, s | Tracing, s | Ratio | Ratio from the file | Command, s | Ratio "
        "| Peak, MB | Vertices | Bensolve's points | Difference |\n" + "|---" * 11 + "|"
    )
    ratios = [row(path, *command) for path, command in zip(paths, commands, strict=True)]
    print(f"\nGeometric mean of the ratios of tracing: {geometric_mean(ratios):.0f}")
    print(f"First run of {RUNGS[-1]}: {first_seconds:.1f} s, {first_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
