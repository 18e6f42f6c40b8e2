"""Many hypotheses: `regionlab region --json` and `regionlab plot`, each in a new process.

Whatever the JSON lists, and a projection and a slice, are checked against Theorem 1 as one linear
program in random directions. Times are CPU seconds. With --variants, other models of the same
kinds are run instead of those in tests/models/wide.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cvxpy as cp
import numpy as np
from scipy.optimize import linprog

import regionlab as rl
from regionlab.model.coordinates import coordinate_count

WIDE = Path(__file__).parent.parent / "tests" / "models" / "wide"
DIRECTIONS = 8
MAX_COORDINATES = 50_000
TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
# A child's peak memory starts from its parent's, so a small process starts the command.
MEASURE = """
import resource, subprocess, sys
with open(sys.argv[1], "w") as output:
    subprocess.run(sys.argv[2:], stdout=output, stderr=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def unlike_cells(odd, normal, **options):
    table = np.where(np.eye(len(odd)), odd, normal).T
    return rl.Model.chernoff([rl.Bernoulli(row) for row in table]).replace(**options)


def variants():
    random = np.random.default_rng(1)

    def drawn(count):
        return random.uniform(0.7, 0.9, count).round(3), random.uniform(0.1, 0.3, count).round(3)

    laws = [rl.Categorical(pmf) for pmf in random.dirichlet([5] * 4, (30, 20))]
    capped = rl.anomaly_search(12, [0.5, 0.99], max_sources=3)
    return {
        "two odd cells of 12": rl.anomaly_search(12, [0.2, 0.9], odd_cells=2),
        "two classes of 15": unlike_cells([0.99] * 15 + [0.9] * 15, 0.5, max_sources=3),
        "two classes, outages": unlike_cells([0.8] * 4 + [0.7] * 4, 0.2, available=0.9),
        "12 cells, budgets": capped.with_budgets(individual=0.5, total=2.5),
        "12 cells, a near miss": unlike_cells([0.8] * 11 + [0.8001], 0.2, available=0.8),
        "40 unlike cells": unlike_cells(*drawn(40)),
        "7 unlike cells, outages": unlike_cells(*drawn(7), available=0.85),
        "20 hypotheses, a budget": rl.Model.chernoff(laws).with_budgets(total=0.5),
    }


def measured(output, *arguments):
    """CPU seconds and peak megabytes of one command, on one core."""
    command = [sys.executable, "-m", "regionlab", *map(str, arguments)]
    one_core = {min(os.sched_getaffinity(0))}
    printed = subprocess.check_output(
        [sys.executable, "-c", MEASURE, output, *command],
        preexec_fn=lambda: os.sched_setaffinity(0, one_core),
    )
    return map(float, printed.split())


def theorem_1(model, declared):
    """The function from weights and floors, by true hypothesis, to the largest weighted sum."""
    if coordinate_count(model) > MAX_COORDINATES:
        return lambda weights, floors: (
            None if floors else by_available_set(model, declared, weights)
        )
    program = rl.RegionProgram(model, declared)
    least = cp.Parameter(len(program.axes), nonneg=True)
    problem = program.weighted_sum([program.exponents >= least])

    def solve(weights, floors):
        program.weights.value = np.array([weights.get(truth, 0) for truth in program.axes])
        least.value = np.array([floors.get(truth, 0) for truth in program.axes])
        return problem.solve(solver=cp.HIGHS, **TIGHT)

    return solve


def by_available_set(model, declared, weights):
    """With no budget the program splits, and each set takes its best sources. So a source is read
    when it is up and fewer than `max_sources` better ones are."""
    assert not model.budgets
    row = model.hypothesis_index(declared)
    columns = [*map(model.hypothesis_index, weights)]
    worth = model.source_divergences[:, row, columns] @ [*weights.values()]
    better_up, total = np.ones(1), 0.0
    for source in np.argsort(-worth):
        chance = model.availability.chances[source]
        total += worth[source] * chance * better_up[: model.max_sources].sum()
        better_up = np.convolve(better_up, [1 - chance, chance])
    return total


def by_facets(facets, weights):
    normals, offsets = [f["normal"] for f in facets], [f["offset"] for f in facets]
    return -linprog(-weights, A_ub=normals, b_ub=offsets, options=TIGHT).fun


def claimed_values(part, weights):
    """The largest weighted sum, by each list of the JSON entry."""
    if part["pareto_vertices"] is not None:
        yield (part["pareto_vertices"] @ weights).max()
    if part["facets"] is not None:
        yield by_facets(part["facets"], weights)
    if orbits := part.get("orbits"):
        vertices, total = np.array(orbits["pareto_vertices"]), 0
        for names in orbits["classes"]:
            columns = [*map(part["axes"].index, names)]
            total += np.sort(vertices[:, columns]) @ np.sort(weights[columns])
        yield total.max()


def largest_error(model, document):
    random, errors = np.random.default_rng(0), []
    unlisted = rl.exponent_region(model, lists=False)
    for part in (document["regions"][0], document["regions"][-1]):
        solve, axes = theorem_1(model, part["declared"]), part["axes"]
        for weights in random.exponential(size=(DIRECTIONS, len(axes))) ** 3:
            true = solve(dict(zip(axes, weights, strict=True)), {})
            errors += [abs(value / true - 1) for value in claimed_values(part, weights)]
        for hold in (None, part["max_min"] / 2):
            view = unlisted[part["declared"]].view(axes[:2], hold)
            for weights in random.exponential(size=(DIRECTIONS // 2, 2)):
                if true := solve(dict(zip(view.axes, weights, strict=True)), view.held):
                    errors += [abs(view.support(weights) / true - 1)]
    return max(errors)


def counts(entries, key):
    lengths = [len(entry[key]) for entry in entries if entry and entry[key] is not None]
    if not lengths:
        return "-"
    span = f"{min(lengths):,}" + (f" to {max(lengths):,}" if max(lengths) > min(lengths) else "")
    return span if len(lengths) == len(entries) else f"{span} in {len(lengths)} of {len(entries)}"


def row(name, path, folder):
    seconds, megabytes = measured(folder / "region.json", "region", path, "--json")
    plot_seconds, plot_megabytes = measured(os.devnull, "plot", path, "-o", folder / "plot.png")
    document = json.loads((folder / "region.json").read_text())
    parts = document["regions"]
    return (
        f"| {name} | {counts(parts, 'pareto_vertices')} | {counts(parts, 'facets')} "
        f"| {counts([part.get('orbits') for part in parts], 'pareto_vertices')} "
        f"| {seconds:.1f} | {megabytes:.0f} | {plot_seconds:.1f} | {plot_megabytes:.0f} "
        f"| {largest_error(rl.load(path), document):.0e} |"
    )


def main():
    rl.exponent_region(rl.load(WIDE / "unlike-16.toml"))  # Compiles, if this is the first run.
    print(
        "| Model | Pareto vertices | Facets | Orbits of vertices | region, s | Peak, MB | plot, s "
        "| Peak, MB | Largest error |\n" + "|---" * 9 + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        folder, paths = Path(name), {path.stem: path for path in sorted(WIDE.glob("*.toml"))}
        if "--variants" in sys.argv:
            paths = {}
            for k, (title, model) in enumerate(variants().items()):
                paths[title] = folder / f"{k}.json"
                rl.save(model, paths[title])
        for title, path in paths.items():
            print(row(title, path, folder), flush=True)


if __name__ == "__main__":
    main()
