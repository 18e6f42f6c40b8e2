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
PEAK_MEMORY = """
import resource, sys, regionlab as rl
rl.exponent_region(rl.load(sys.argv[1]))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def our_seconds(path, cores):
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        rl.exponent_region(rl.load(path), cores=cores)
        seconds.append(time.perf_counter() - started)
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
            started = time.perf_counter()
            solution = benpy.solve(problem)
            seconds += time.perf_counter() - started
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


def fresh_process(path, cache=None):
    """Seconds and peak megabytes, from starting Python onward."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, path], env=environment)
    return time.perf_counter() - started, float(output)


def main():
    warnings.filterwarnings("ignore", r"\s*Pre image was not saved")
    paths = [LADDER / f"{rung}.toml" for rung in RUNGS]
    rl.exponent_region(rl.load(paths[0]))
    # Before Bensolve runs: a child's peak memory starts from its parent's.
    fresh = [fresh_process(path) for path in paths]
    with tempfile.TemporaryDirectory() as empty_cache:
        cold_seconds, cold_megabytes = fresh_process(paths[0], empty_cache)
    print(
        "| Model | Bensolve, s | regionlab, s | Ratio | Two cores, s | New process, s | Peak, MB "
        "| Vertices | Bensolve's points | Difference |\n" + "|---" * 10 + "|"
    )
    ratios = []
    for path, (fresh_seconds, megabytes) in zip(paths, fresh, strict=True):
        model = rl.load(path)
        region = rl.exponent_region(model)
        one_core, two_cores = our_seconds(path, 1), our_seconds(path, 2)
        their_points, their_seconds = bensolve(model)
        ratios.append(their_seconds / one_core)
        print(
            f"| {path.stem} | {their_seconds:.2f} | {one_core:.3f} | {ratios[-1]:.0f} "
            f"| {two_cores:.3f} | {fresh_seconds:.2f} | {megabytes:.0f} "
            f"| {sum(len(part.pareto_vertices) for part in region.values())} "
            f"| {sum(map(len, their_points))} | {largest_difference(region, their_points):.0e} |"
        )
    print(f"\nGeometric mean of the ratios: {geometric_mean(ratios):.0f}")
    print(f"First run, with nothing compiled: {cold_seconds:.1f} s, {cold_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
