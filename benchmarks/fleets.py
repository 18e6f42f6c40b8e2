"""Sources that fail independently, whose 2^n available sets are never listed."""

import time
from pathlib import Path

import numpy as np

import regionlab as rl

LADDER = Path(__file__).parent.parent / "tests" / "models" / "ladder"


def random_fleet(sources, budgets):
    rng = np.random.default_rng(0)
    model = rl.Model.chernoff(rng.uniform(0.1, 0.9, (sources, 3)))

    def drawn(low, high):
        return dict(zip(model.sources, rng.uniform(low, high, sources), strict=True))

    return model.replace(
        available=drawn(0.2, 0.9),
        max_sources=5,
        budgets={f"b{k}": rl.Budget(drawn(0.5, 2), 5) for k in range(budgets)},
    )


def timed(make_model, tolerance=None):
    started = time.perf_counter()
    region = rl.exponent_region(make_model(), tolerance=tolerance, cores=1)
    return region, time.perf_counter() - started


def main():
    cases = {
        "fleet-m3": (lambda: rl.load(LADDER / "fleet-m3.toml"), None),
        "fleet-m5, tolerance 1e-3": (lambda: rl.load(LADDER / "fleet-m5.toml"), 1e-3),
    }
    for size in [(100, 1), (300, 1), (1000, 1), (3000, 1), (1000, 5)]:
        name = "M = 3, {:,} sources, {} budget(s)".format(*size)
        cases[name] = (lambda size=size: random_fleet(*size), None)
    timed(*cases["fleet-m5, tolerance 1e-3"])  # Large enough to load the compiled loops.
    _, reference = timed(*cases["fleet-m3"])
    print("| Model | Seconds | Over fleet-m3 | Pareto vertices | Gap |\n" + "|---" * 5 + "|")
    for name, case in cases.items():
        region, seconds = timed(*case)
        vertices = sum(len(part.pareto_vertices) for part in region.values())
        ratio = seconds / reference
        print(f"| {name} | {seconds:.3f} | {ratio:.1f} | {vertices:,} | {region.gap:.2g} |")


if __name__ == "__main__":
    main()
