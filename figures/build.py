"""Rebuild the gallery: python figures/build.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import regionlab as rl


def region(example):
    return rl.exponent_region(rl.load(example))


def budget_sweep():
    return rl.sweep(rl.load("pipeline"), "budgets.energy.rate").plot()


def nested_regions():
    rates = [0.5, 1, 1.5, 2, 2.5]
    sweep = rl.sweep(rl.load("pipeline"), "budgets.energy.rate", rates, regions=True, cores=1)
    return rl.plot_sweep_regions(sweep)


def fairness():
    model = rl.load("pipeline")
    switch, _, vibration = range(3)
    fair = rl.exponent_region(model, constraints=lambda c: [c.usage[switch] == c.usage[vibration]])
    return rl.plot_region({"the model alone": region("pipeline"), "fair": fair}, notation="paper")


def many_hypotheses():
    """Twelve invented faults, which each of ten invented sensors sees with its own chances."""
    chances = np.random.default_rng(0).uniform(0.1, 0.9, (10, 12)).round(2)
    sources = {f"sensor {j}": rl.Bernoulli(p) for j, p in enumerate(chances, start=1)}
    faults = [f"fault {letter}" for letter in "ABCDEFGHIJKL"]
    model = rl.Model(faults, sources, available=0.8, max_sources=2)
    return rl.exponent_region(model, lists=False).plot(title="Twelve faults, ten sensors")


def symmetric_search():
    """Clearing a normal cell tells more than probing the odd one."""
    search = rl.anomaly_search(8, [0.5, 0.01]).replace(max_sources=2)
    return rl.exponent_region(search, lists=False).plot(title="One odd cell of eight, two probes")


def two_regions():
    model = rl.load("pipeline")
    frugal = rl.with_value(model, "budgets.energy.rate", 1.65).replace(available={})
    return rl.compare_regions(model, frugal, labels=["flaky", "frugal"]).plot()


def adaptivity():
    slices, statement = rl.non_adaptive_slices(rl.load("chernoff"), share=0.8)
    regions = {"adaptive": region("chernoff"), "non-adaptive": slices}
    return rl.plot_region(regions, caption=statement)


def convergence():
    return rl.convergence(rl.load("chernoff"), [30, 100, 300, 1000, 3000], trials=2000).plot()


def sampling_rules():
    search = rl.bisection_search(16, [0.2, 0.8])
    rules, errors = ["default", "leader", "open-loop"], [1e-1, 1e-2, 1e-4, 1e-8]
    return rl.compare_rules(search, errors, rules, trials=100).plot()


GALLERY = {
    "region-m3": lambda: region("pipeline").plot(),
    "region-m4": lambda: region("machine-faults").plot(),
    "region-m5": lambda: region("raters").plot(declared=["wren", "thrush"]),
    "many-hypotheses": many_hypotheses,
    "symmetric": symmetric_search,
    "states": lambda: region("severities").plot(each_state=True),
    "two-regions": two_regions,
    "slice": lambda: rl.plot_region(
        region("raters"), declared="wren", axes=["robin", "thrush"], hold="max-min", bare=True
    ),
    "added-constraints": fairness,
    "budget-sweep": budget_sweep,
    "budget-regions": nested_regions,
    "budget-solid": lambda: rl.plot_budget_solid(rl.load("pipeline"), "energy"),
    "adaptivity": adaptivity,
    "convergence": convergence,
    "sampling-rules": sampling_rules,
    "finite-memory": lambda: rl.compare_memory([0, 1, 2.5], sd=1, stages=45).plot(),
}


def build(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw in GALLERY.items():
        path = folder / f"{name}.png"
        rl.save_figure(draw(), path)
        # A palette takes a third of the bytes, and these figures have few colours.
        Image.open(path).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(
            path, optimize=True
        )
        print(f"Wrote {path}")


if __name__ == "__main__":
    build(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
