"""Theorem 1: the error exponent region of a model. It goes from problem to trace to result.

`problem.py` says what is asked, and gives each sub-region an oracle of weighted sums.
`schedule.py` shares the time and the memory among searches, each of which runs `tracing.py` on one
oracle. `result.py` gives what they found the user's names.
"""

import numpy as np

from regionlab.geometry.polytope import Polytope
from regionlab.model.model import A_MODEL, Model
from regionlab.programs.constraints import Constraints
from regionlab.region.problem import Effort, RegionProblem
from regionlab.region.result import Interrupted, Region, SubRegion, TruthRegion
from regionlab.region.schedule import trace
from regionlab.support.errors import InputError
from regionlab.support.progress import Progress
from regionlab.support.public import Kind, public


@public(model=A_MODEL)
def exponent_region(
    model: Model,
    *,
    constraints: Constraints = None,
    state: str | None = None,
    lists: bool = True,
    tolerance: float | None = None,
    time_limit: float | None = None,
    unit: str = "nats",
    oracle: str = "auto",
    cores: int | None = None,
    progress: Progress | None = None,
) -> Region:
    """Theorem 1: for each declared hypothesis, the error exponents that can be had together.

    A sub-region whose vertices or facets are too many comes back without that list. It still has
    its projections, slices, figures and max-min exponent.

    Args:
        model: The hypotheses, sources and budgets.
        constraints: A function from the `ConstraintSet` to a list of convex CVXPY constraints
            that every policy must meet too.
        state: Give only the sub-region for when this state is true. By default each sub-region
            holds under every state of its hypothesis.
        lists: Whether to list the Pareto vertices, policies and facets now. With False nothing is
            traced until a view is asked for, which is far quicker with many hypotheses. Give
            `tolerance`, `time_limit` and `cores` to the view then.
        tolerance: Stop once the true region lies within (1 + tolerance) × the one found. By
            default the result is exact unless a budget or a constraint is curved.
        time_limit: Stop tracing after this many seconds, with whatever gap is left.
        unit: "nats" or "bits".
        oracle: What maximizes the weighted sums: "auto", "fast", "linear" or "cvxpy".
        cores: How many threads to use, by default one for each core. It changes no number.
        progress: Called now and then with one line of text.

    Raises:
        Interrupted: On Ctrl-C. Its `region` is what had been found.

    Examples:
        >>> import regionlab as rl
        >>> part = rl.exponent_region(rl.load("chernoff"))["healthy"]
        >>> part.axes, part.has_tradeoff
        (('viral', 'bacterial'), True)
    """
    problem = RegionProblem(model, unit, oracle, constraints, state)
    if not lists:
        untraced = tuple(SubRegion.untraced(problem, name) for name in problem.declared)
        return Region(model, untraced, unit=unit)
    views = [problem.whole(declared) for declared in problem.declared]
    parts, was_interrupted = trace(views, Effort(tolerance, time_limit, cores))
    region = Region(model, tuple(parts), unit=unit)
    if was_interrupted:
        raise Interrupted(region)
    return region


@public(region=Kind(Region, "Give the result of rl.exponent_region."))
def truth_region(region: Region, *, progress: Progress | None = None) -> TruthRegion:
    """Remark 4: the exponents of the error probability under each true hypothesis.

    It is {g : g_θ ≤ e_{m|θ} for all m ≠ θ, for some e in the region}.

    Sub-regions are down-closed, so this says that g, less its own axis m, lies in each of them:
    their facets are stacked.
    """
    parts, names = region.subregions, region.model.hypotheses
    if len(parts) < len(names) or any(part.is_view for part in parts):
        raise InputError(
            "the error under each truth needs every sub-region whole. Give a region that is no "
            "projection or slice, and is not for one state or some hypotheses."
        )
    axes = tuple(truth for truth in names if any(truth in part.axes for part in parts))
    identity = np.eye(len(axes))
    normals = np.vstack([p.normals @ identity[[*map(axes.index, p.axes)]] for p in parts])
    offsets = np.concatenate([part.offsets for part in parts])
    polytope = Polytope.from_inequalities(normals, offsets)
    if region.gap > 0:
        bounds = np.concatenate([part.outer_offsets for part in parts])
        polytope = polytope.within(Polytope.from_inequalities(normals, bounds))
    return TruthRegion(
        axes=axes,
        unbounded=tuple(truth for truth in names if truth not in axes),
        polytope=polytope,
        region=region,
        unit=region.unit,
        constraints=region.constraints,
        premises=region.premises,
    )
