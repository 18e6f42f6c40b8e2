"""What the page shows besides the region. One that raises a `RegionlabError` is left out."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from regionlab.explorer.allowance import small_region, vertex_count, within
from regionlab.explorer.shapes import Choices, region_shapes, vertex_file
from regionlab.model.budget import Budget
from regionlab.model.model import Model
from regionlab.proof.verification import verify
from regionlab.region.adaptivity.comparison import non_adaptive_slices
from regionlab.region.queries.solve import optimize
from regionlab.region.result import Region
from regionlab.region.units import per_nat
from regionlab.sequential.simulation import simulate
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.progress import Progress

# Shares of a slider's range, the most telling first, in case time runs out.
SLIDER_SHARES = (0.25, 1, 0.125, 0.75, 0.375, 0.5, 0, 0.625, 0.875)
MAX_STOP_VERTICES = 600
# A region this large is shown at other rates with a gap too small to see.
ROUGH_TOLERANCE = 0.01
# Horizons are chosen to make −ln(error probability) about these, for the hardest pair.
SIMULATED_LOG_ERRORS = (5, 20, 100)
TRIALS, MAX_HORIZON = 1000, 100_000


def slider_rates(model: Model, name: str) -> list[float]:
    """Other rates: up to twice the budget's own, or to the most that any action costs."""
    budget = model.budgets[name]
    dearest = sum(sorted(budget.cost.values(), reverse=True)[: model.most_at_once])
    top = min(2 * budget.rate, dearest) or dearest
    rates = dict.fromkeys(float(f"{share * top:.3g}") for share in SLIDER_SHARES)
    return [rate for rate in rates if not math.isclose(rate, budget.rate, rel_tol=0.01)]


def slider_stops(
    region: Region, name: str, choices: Choices, seconds: float, progress: Progress
) -> Iterator[dict[str, Any]]:
    model, budget = region.model, region.model.budgets[name]
    is_rough = vertex_count(region) > MAX_STOP_VERTICES / 2 or not model.is_polyhedral
    for rate in slider_rates(model, name):
        progress(f"Tracing with {name} at {rate:g}")
        changed = small_region(
            model.replace(budgets=model.budgets | {name: Budget(budget.cost, rate, budget.norm)}),
            MAX_STOP_VERTICES,
            tolerance=max(ROUGH_TOLERANCE, region.gap) if is_rough else region.gap,
            seconds=seconds,
            unit=region.unit,
            progress=progress,
        )
        if any(set(part.axes) & set(changed[m].unbounded) for m, part in region.items()):
            raise InputError("any rate above 0 makes an exponent unbounded.")
        shapes = region_shapes(changed, choices, progress)
        yield {"rate": rate, "shapes": shapes, "file": vertex_file(changed)}


def non_adaptive(
    region: Region, choices: Choices, seconds: float, progress: Progress
) -> dict[str, Any]:
    slices = non_adaptive_slices(
        region.model, time_limit=seconds / 2, unit=region.unit, progress=within(seconds, progress)
    )
    shapes = region_shapes(slices.region, choices, within(seconds, progress))
    return {"statement": slices.statement, "shapes": shapes}


def simulated(region: Region, seed: int, seconds: float, progress: Progress) -> dict[str, Any]:
    """The practical test, aimed at the max-min point, at a few horizons."""
    model, factor = region.model, per_nat(region.unit)
    target = optimize(model)
    hardest = target.exponents[target.exponents > 0].min(initial=np.inf)
    if hardest == np.inf:
        raise InputError("no exponent is both positive and bounded.")
    horizons = sorted({max(float(f"{size / hardest:.1g}"), 5) for size in SIMULATED_LOG_ERRORS})
    if horizons[0] > MAX_HORIZON:
        raise TooLargeError(f"a useful test would take about {horizons[0]:.0e} slots.")
    report = within(seconds, progress)
    runs: list[dict[str, Any]] = []
    for horizon in (horizon for horizon in horizons if horizon <= MAX_HORIZON):
        try:
            run = simulate(model, horizon, target=target, trials=TRIALS, seed=seed, progress=report)
        except TooLargeError:
            if runs:
                break
            raise
        points: list[dict[int, Any]] = [{} for _ in model.hypotheses]
        for error in run.errors:
            m, theta = model.pair_index((error.declared, error.truth))
            if theta in map(model.hypothesis_index, region.subregions[m].axes):
                points[m][theta] = [factor * error.best_known_exponent, error.exponent is not None]
        runs.append({"horizon": horizon, "points": points, "violations": run.violations})
    statement = (
        f"Simulated: the practical test aimed at each max-min point, {TRIALS:,} runs under each "
        f"truth, seed {seed}. A point is −log(error probability) / T, for T = "
        f"{', '.join(format(run['horizon'], ',g') for run in runs)}. "
        "At a finite T it can lie outside the region."
    )
    return {"statement": statement, "runs": runs}


def verdict(region: Region, seconds: float, progress: Progress) -> dict[str, Any]:
    result = verify(
        region,
        tolerance=1.01 * region.gap or None,
        vertex_seconds=seconds / 5,
        progress=within(seconds, progress),
    )
    if not result.verified:
        heading = "Not verified" if region.model.is_polyhedral else "Curved region"
        return {"verified": False, "heading": heading, "lines": result.reasons}
    count = result.constraint_vertex_count
    return {
        "verified": True,
        "heading": f"Verified to a gap of {result.gap:.2g}" if region.gap else "Verified",
        "lines": [
            "For the model as given, a checked certificate proves that the true region and the "
            f"polytope shown each lie within 1 + {result.gap:.2g} times the other.",
            f"The constraint set has {count:,} vertices, and the hull of their images agrees."
            if count
            else "The constraint set's vertices were too many to list here; the proof needs none.",
        ],
    }
