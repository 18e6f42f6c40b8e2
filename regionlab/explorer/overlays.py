"""What a region can be compared with: a test that does not adapt, and simulated tests."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, cast

import numpy as np

from regionlab.analysis.adaptivity.comparison import CommonPolicies, Slices
from regionlab.analysis.queries.solve import optimize
from regionlab.explorer.scene import REMEMBERED, Scene, Variant, timed
from regionlab.explorer.shapes import region_shape
from regionlab.model.policy import Policy, PriorityPolicy
from regionlab.programs.units import per_nat
from regionlab.region.problem import RegionProblem
from regionlab.support.errors import InputError, TooLargeError

# Horizons are chosen to make −ln(error probability) about these, for the hardest pair.
SIMULATED_LOG_ERRORS = (5, 20, 100)
TRIALS, MAX_HORIZON, MAX_STATES = 1000, 100_000, 32

_common = lru_cache(REMEMBERED)(CommonPolicies)


def non_adaptive(scene: Scene) -> dict[str, Any]:
    region, statement = non_adaptive_view(scene)
    # Of a rectangle, the policy that serves the larger exponent serves the smaller one too.
    part = max(region.subregions, key=lambda part: part.extent.sum())
    return {
        "statement": statement,
        "shape": region_shape(region, scene.truths),
        "reads": [*map(reading_shares, part.policies)],
    }


def non_adaptive_view(scene: Scene) -> Slices:
    if scene.held:
        raise InputError("it is a slice of its own. Leave the other exponents free to compare.")
    problem = cast("RegionProblem", scene.whole.problem)
    drawn = [
        replace(problem.whole(part.declared), axes=part.axes, unbounded=part.unbounded)
        for part in scene.region.subregions
    ]
    slices = _common(problem).slices(drawn, 1, None, scene.variant.settings.seconds_per_answer / 2)
    if not scene.is_rectangle:
        return slices
    # One policy gives both exponents, so these are no slices.
    sides = tuple(replace(part, common_floor=0.0) for part in slices.region.subregions)
    return slices._replace(region=replace(slices.region, subregions=sides))


def reading_shares(policy: Policy) -> dict[str, Any]:
    """The share of the slots in which each source is read, the largest first, and none is."""
    usage, idle = policy.usage(), policy.idle_share()
    if isinstance(policy, PriorityPolicy):
        down = dict(zip(policy.model.sources, 1 - policy.model.availability.chances, strict=True))
        is_up = [1 - np.prod([down[name] for name in order.priority]) for order in policy.orders]
        idle = 1 - np.dot([order.probability for order in policy.orders], is_up)
    read = [int(source) for source in np.argsort(-usage, kind="stable") if usage[source] > 0]
    return {"reads": [[source, usage[source]] for source in read], "idle": idle}


def simulated(scene: Scene) -> dict[str, Any]:
    """A point for each horizon. `measured` is false where an exponent is only guaranteed.

    An axis on which the region is flat or unbounded has no scale, so there a point's `place` is
    the region's own: 0, or None for the far end.
    """
    if scene.held:
        raise InputError("its tests do not keep to a slice. Leave the other exponents free.")
    if scene.model.has_states and len(scene.model.states) > MAX_STATES:
        raise TooLargeError(f"the limit is {MAX_STATES} states. Use `regionlab simulate`.")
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
def _simulations(variant: Variant) -> list[Any]:
    """The practical test at a few horizons. A longer one is run only if it fits the time."""
    # Imported here, because most pages need no simulator.
    from regionlab.sequential.simulator.simulation import simulate

    model, settings, target = variant.model, variant.settings, optimize(variant.model)
    hardest = target.exponents[target.exponents > 0].min(initial=np.inf)
    found, seconds_per_slot = [], 0.0
    for horizon in _horizons(hardest, variant.region.premises.longest_horizon):
        if seconds_per_slot * horizon > settings.seconds_per_answer:
            break
        run = partial(simulate, model, horizon, target=target, trials=TRIALS, seed=settings.seed)
        simulation, seconds = timed(run)
        found.append(simulation)
        seconds_per_slot = seconds / horizon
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
