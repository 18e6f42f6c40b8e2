"""What a region can be compared with: a test that does not adapt, and simulated tests."""

import time
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.explorer.scene import REMEMBERED, Scene, Variant
from regionlab.explorer.shapes import region_shape
from regionlab.model.policy import Policy, PriorityPolicy
from regionlab.programs.units import per_nat
from regionlab.region.problem import RegionProblem
from regionlab.support.errors import InputError, TooLargeError

if TYPE_CHECKING:
    from regionlab.analysis.adaptivity.non_adaptive import Slicer, Slices
    from regionlab.sequential.simulator.result import Simulation

# Horizons are chosen to make −ln(error probability) about these, for the hardest pair.
SIMULATED_LOG_ERRORS = (5, 20, 100)
TRIALS, MAX_HORIZON = 1000, 100_000
# Up to this, one tracing of the whole non-adaptive region is quicker than one for each picture.
MAX_HYPOTHESES_TRACED_WHOLE = 5


def non_adaptive(scene: Scene) -> dict[str, Any]:
    region, statement = non_adaptive_view(scene)
    # Of a rectangle, the policy that serves the larger exponent serves the smaller one too.
    part = max(region.subregions, key=lambda part: part.extent.sum())
    return {
        "statement": statement,
        "shape": region_shape(region, scene.truths),
        "reads": [*map(reading_shares, part.policies)],
    }


def non_adaptive_view(scene: Scene) -> "Slices":
    if scene.held:
        raise InputError("it is a slice of its own. Leave the other exponents free to compare.")
    if len(scene.model.hypotheses) <= MAX_HYPOTHESES_TRACED_WHOLE:
        slices = _whole_slices(scene.variant)
        region = scene.view_of(slices.region, slices.region.gap or None)
        if scene.is_rectangle:  # One policy gives both exponents, so these are no slices.
            sides = tuple(replace(part, common_floor=0.0) for part in region.subregions)
            region = replace(region, subregions=sides)
        return slices._replace(region=region)
    problem, slicer = _slicer(scene.variant)
    drawn = replace(
        problem.whole(scene.declared), axes=scene.part.axes, unbounded=scene.part.unbounded
    )
    return slicer.slices([drawn], None, scene.variant.settings.seconds_per_answer / 2)


@lru_cache(REMEMBERED)
def _slicer(variant: Variant) -> tuple[RegionProblem, "Slicer"]:
    # Imported here, so that the first picture need not wait for it.
    from regionlab.analysis.adaptivity.non_adaptive import Slicer

    problem = RegionProblem(variant.model, variant.settings.unit)
    return problem, Slicer(problem)


@lru_cache(REMEMBERED)
def _whole_slices(variant: Variant) -> "Slices":
    problem, slicer = _slicer(variant)
    wholes = [*map(problem.whole, variant.model.hypotheses)]
    return slicer.slices(wholes, None, variant.settings.seconds_per_answer / 2)


def reading_shares(policy: Policy) -> dict[str, Any]:
    """The share of the slots in which each source is read, the largest first, and none is."""
    usage, model = policy.usage(), policy.model
    idle = policy.idle_share()
    if isinstance(policy, PriorityPolicy):
        down = dict(zip(model.sources, 1 - model.availability.chances, strict=True))
        all_down = (np.prod([down[name] for name in order.priority]) for order in policy.orders)
        idle = 1 - sum(
            o.probability * (1 - p) for o, p in zip(policy.orders, all_down, strict=True)
        )
    read = [int(source) for source in np.argsort(-usage, kind="stable") if usage[source] > 0]
    return {"reads": [[source, usage[source]] for source in read], "idle": idle}


def simulated(scene: Scene) -> dict[str, Any]:
    """A point for each horizon. `measured` is false where an exponent is only guaranteed.

    An axis on which the region is flat or unbounded has no scale, so there a point's `place` is
    the region's own: 0, or None for the far end.
    """
    if scene.held:
        raise InputError("its tests do not keep to a slice. Leave the other exponents free.")
    names, factor = scene.model.hypotheses, per_nat(scene.region.unit)
    parts, runs = scene.region.subregions, []
    ends: dict[str, float | None] = {truth: 0.0 for part in parts for truth in part.flat}
    ends |= {truth: None for part in parts for truth in part.unbounded if truth in scene.truths}
    for simulation in _simulations(scene.variant):
        errors = [simulation[names[m], names[truth]] for m, truth in scene.pairs]
        exponents = [factor * error.best_known_exponent for error in errors]
        point = [e if np.isfinite(e) else None for e in exponents]
        runs.append(
            {
                "horizon": simulation.horizon,
                "point": point,
                "place": [*map(ends.get, scene.truths, point)],
                "measured": [error.exponent is not None for error in errors],
                "violations": simulation.violations,
            }
        )
    statement = (
        f"Simulated: a real test aimed at the max-min point, run {TRIALS:,} times under each "
        f"truth with seed {scene.variant.settings.seed}. A point is −log(chance of the mistake) "
        "/ T. At a small T it can lie outside the region."
    )
    statement += " On an axis with no scale, it is drawn where the region ends." * bool(ends)
    return {"statement": statement, "runs": runs}


# By the name under which the page asks for them.
COMPARISONS = {"nonAdaptive": non_adaptive, "simulated": simulated}


@lru_cache(REMEMBERED)
def _simulations(variant: Variant) -> list["Simulation"]:
    """The practical test at a few horizons. A longer one is run only if it fits the time left."""
    # Imported here, because most pages need no simulator.
    from regionlab.analysis.queries.solve import optimize
    from regionlab.sequential.simulator.simulation import simulate

    target = optimize(variant.model)
    deadline = time.monotonic() + variant.settings.seconds_per_answer
    found: list[Simulation] = []
    seconds_per_slot = 0.0
    hardest = target.exponents[target.exponents > 0].min(initial=np.inf)
    for horizon in _horizons(hardest, variant.region.premises.longest_horizon):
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


def _horizons(hardest: float, longest: float) -> list[float]:
    if hardest == np.inf:
        raise InputError("no exponent is both positive and bounded.")
    horizons = sorted({max(float(f"{size / hardest:.1g}"), 5) for size in SIMULATED_LOG_ERRORS})
    if horizons[0] > MAX_HORIZON:
        raise TooLargeError(f"a useful test would take about {horizons[0]:.0e} slots.")
    if horizons[0] > longest:
        raise InputError(f"the readings do not last for a test of {horizons[0]:g} slots.")
    return [horizon for horizon in horizons if horizon <= min(longest, MAX_HORIZON)]
