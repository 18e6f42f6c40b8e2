"""What a region can be compared with: a test that does not adapt, and simulated tests."""

import time
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.analysis.queries.solve import optimize
from regionlab.explorer.policies import reading_shares
from regionlab.explorer.scene import Scene
from regionlab.explorer.shapes import box_shape, region_shape
from regionlab.explorer.variant import Variant
from regionlab.programs.units import per_nat
from regionlab.support.errors import InputError, TooLargeError

if TYPE_CHECKING:
    from regionlab.sequential.simulator.result import Simulation

# Horizons are chosen to make −ln(error probability) about these, for the hardest pair.
SIMULATED_LOG_ERRORS = (5, 20, 100)
TRIALS, MAX_HORIZON = 1000, 100_000


def non_adaptive(scene: Scene) -> dict[str, Any]:
    if scene.is_rectangle:
        # Imported here, because it loads CVXPY.
        from regionlab.analysis.adaptivity.comparison import compare_adaptivity

        comparison = compare_adaptivity(scene.model, unit=scene.region.unit)
        return {
            "statement": "Non-adaptive test (one policy for both), tuned for its smaller exponent.",
            "shape": box_shape(comparison.non_adaptive.tolist()),
            "reads": [reading_shares(comparison.non_adaptive_policy)],
        }
    if scene.hold:
        raise InputError("it is a slice of its own. Leave the other exponents free to compare.")
    slices = scene.variant.non_adaptive
    view = scene.view_of(slices.region, slices.region.gap or None)
    return {
        "statement": slices.statement,
        "shape": region_shape(view, scene.truths),
        "reads": [*map(reading_shares, view[scene.declared].policies)],
    }


def simulated(scene: Scene) -> dict[str, Any]:
    """A point for each horizon. `measured` is false where an exponent is only guaranteed."""
    if scene.hold:
        raise InputError("its tests do not keep to a slice. Leave the other exponents free.")
    names, factor = scene.model.hypotheses, per_nat(scene.region.unit)
    runs = []
    for simulation in _simulations(scene.variant):
        errors = [simulation[names[m], names[truth]] for m, truth in scene.pairs]
        exponents = [factor * error.best_known_exponent for error in errors]
        runs.append(
            {
                "horizon": simulation.horizon,
                "point": [e if np.isfinite(e) else None for e in exponents],
                "measured": [error.exponent is not None for error in errors],
                "violations": simulation.violations,
            }
        )
    statement = (
        f"Simulated: a real test aimed at the max-min point, run {TRIALS:,} times under each "
        f"truth with seed {scene.variant.settings.seed}. A point is −log(chance of the mistake) "
        "/ T. At a small T it can lie outside the region."
    )
    return {"statement": statement, "runs": runs}


@lru_cache(1)
def _simulations(variant: Variant) -> list["Simulation"]:
    """The practical test at a few horizons. A longer one is run only if it fits the time left."""
    # Imported here, because most pages need no simulator.
    from regionlab.sequential.simulator.simulation import simulate

    target = optimize(variant.model)
    deadline = time.monotonic() + variant.settings.time_limit
    found: list[Simulation] = []
    seconds_per_slot = 0.0
    for horizon in _horizons(target.exponents[target.exponents > 0].min(initial=np.inf)):
        started = time.monotonic()
        if found and started + seconds_per_slot * horizon > deadline:
            break
        found.append(
            simulate(
                variant.model, horizon, target=target, trials=TRIALS, seed=variant.settings.seed
            )
        )
        if len(found) == 1:  # The first run may have compiled the simulator, so it is not timed.
            deadline += time.monotonic() - started
        else:
            seconds_per_slot = (time.monotonic() - started) / horizon
    return found


def _horizons(hardest: float) -> list[float]:
    if hardest == np.inf:
        raise InputError("no exponent is both positive and bounded.")
    horizons = sorted({max(float(f"{size / hardest:.1g}"), 5) for size in SIMULATED_LOG_ERRORS})
    if horizons[0] > MAX_HORIZON:
        raise TooLargeError(f"a useful test would take about {horizons[0]:.0e} slots.")
    return [horizon for horizon in horizons if horizon <= MAX_HORIZON]
