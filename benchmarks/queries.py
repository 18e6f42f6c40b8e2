"""`optimize`, `check` and exact curves at the limits: many budgets, and many hypotheses."""

import time
from pathlib import Path

import numpy as np

import regionlab as rl
from regionlab.model.searches import anomaly_search, bisection_search

LADDER = Path(__file__).parent.parent / "tests" / "models" / "ladder"


def random_model(sources, hypotheses, **options):
    laws = np.random.default_rng(0).uniform(0.1, 0.9, (sources, hypotheses))
    return rl.Model.chernoff(laws).replace(**options)


def capped(sources, cap, **options):
    caps = cap * np.random.default_rng(1).uniform(0.5, 1.5, sources)
    return random_model(sources, 3, **options).with_budgets(individual=caps)


def many_budgets(sources, budgets, **options):
    model, rng = random_model(sources, 3, **options), np.random.default_rng(1)
    costs = (
        dict(zip(model.sources, row, strict=True))
        for row in rng.uniform(0.5, 2, (budgets, sources)).tolist()
    )
    return model.replace(budgets={f"b{k}": rl.Budget(cost, 0.9) for k, cost in enumerate(costs)})


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def queries():
    cells = {"cells": 256, "laws": [0.15, 0.7], "max_sources": 4}
    cases = {
        "2,000 sources, each with a cap": lambda: capped(2000, 1 / 400, max_sources=5),
        "2,000 capped sources with outages": lambda: capped(
            2000, 1 / 400, max_sources=5, available=0.8
        ),
        "2,000 equal caps that just fill the slots": lambda: random_model(
            2000, 3, max_sources=5
        ).with_budgets(individual=5 / 2000),
        "2,000 budgets on 20 sources": lambda: many_budgets(20, 2000),
        "2,000 budgets on 100 sources with outages": lambda: many_budgets(
            100, 2000, available=0.7, max_sources=3
        ),
        "One odd cell of 256": lambda: anomaly_search(**cells),
        "The same, with outages": lambda: anomaly_search(**cells, available=0.8),
        "The same, with a budget too": lambda: anomaly_search(**cells, available=0.8).with_budgets(
            total=2.5
        ),
        "Bisection of 256 cells": lambda: bisection_search(256, [0.2, 0.8]),
        "256 hypotheses, 40 random sources": lambda: random_model(40, 256),
    }
    print("| Model | `optimize`, CPU s | `check` 1% beyond, CPU s | Lines in the report |")
    print("|---|---|---|---|")
    for name, make_model in cases.items():
        model = make_model()
        point, seconds = timed(rl.optimize, model)
        answer, checking = timed(rl.check, model, 1.01 * point.exponents)
        assert abs(answer.factor * 1.01 - 1) < 1e-9
        lines = len(str(point).splitlines())
        print(f"| {name} | {seconds:.1f} | {checking:.1f} | {lines} |", flush=True)


def curves():
    print("\n| Curves in every budget | Budgets | Kinks | CPU s | Error against `optimize` |")
    print("|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for name in ("m5", "m8", "fleet-m3"):
        model = rl.load(LADDER / f"{name}.toml")
        kinks, seconds, error = 0, 0.0, 0.0
        for path in (f"budgets.{budget}.rate" for budget in model.budgets):
            result, taken = timed(rl.sweep, model, path)
            kinks, seconds = kinks + sum(len(c.slopes) for c in result.curves), seconds + taken
            rate = rng.uniform(0, result.values[-1])
            solved = rl.optimize(rl.with_value(model, path, rate)).values
            read = np.array([curve.exponent(rate) for curve in result.curves])
            error = max(error, np.abs(read / solved - 1).max())
        print(
            f"| {name} | {len(model.budgets)} | {kinks:,} | {seconds:.1f} | {error:.0e} |",
            flush=True,
        )


if __name__ == "__main__":
    rl.exponent_region(rl.load(LADDER / "m8.toml"))  # Large enough to load the compiled loops.
    queries()
    curves()
