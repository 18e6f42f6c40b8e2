"""Regions of hypotheses that have many states. Each is traced in a process of its own."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import regionlab as rl

SOURCES = 20
# Hypotheses, the states of each, how far a state's chances lie from its hypothesis's, and outages.
CASES = [
    (4, 16, 0.05, False),
    (4, 16, 0.05, True),
    (4, 16, None, False),
    (4, 16, None, True),
    (4, 64, 0.05, False),
    (2, 128, 0.05, True),
]


def drawn_model(hypotheses, states, spread, has_outages):
    """Three sources at once, and one budget. With no `spread` the states are unrelated."""
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.15, 0.85, (SOURCES, hypotheses * states))
    if spread:
        chances = chances[:, :hypotheses].repeat(states, axis=1)
        chances += rng.uniform(-spread, spread, chances.shape)
    names = [f"s{k}" for k in range(SOURCES)]
    by_hypothesis = {f"H{m}": [f"H{m}.{k}" for k in range(states)] for m in range(hypotheses)}

    def drawn(low, high):
        return dict(zip(names, rng.uniform(low, high, SOURCES), strict=True))

    return rl.Model(
        list(by_hypothesis),
        dict(zip(names, chances.tolist(), strict=True)),
        states=by_hypothesis,
        max_sources=3,
        budgets={"energy": rl.Budget(drawn(0.5, 2), 2.5)},
        available=drawn(0.5, 0.95) if has_outages else None,
    )


def measured(case):
    model = drawn_model(*case)
    wall, processor = time.perf_counter(), time.process_time()
    # With 256 states in four hypotheses, the exact lists take minutes.
    region = rl.exponent_region(model, tolerance=0.01 if case[:2] == (4, 64) else None)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    vertices = sum(len(part.pareto_vertices) for part in region.values())
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{wall:.2f} | {processor:.2f} | {megabytes:.0f} | {vertices:,} | {region.gap:.2g}"


def main():
    print("| States | Spread | Outages | Seconds | CPU seconds | MB | Pareto vertices | Gap |")
    print("|---" * 8 + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case, figures in zip(CASES, pool.map(measured, CASES), strict=True):
            hypotheses, states, spread, has_outages = case
            model = (
                f"{hypotheses} × {states} | {spread or 'any'} | {'yes' if has_outages else 'no'}"
            )
            print(f"| {model} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
