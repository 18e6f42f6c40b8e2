"""Theorem 1: the error exponent region of a model."""

from regionlab.model.model import A_MODEL, Model
from regionlab.programs.constraints import Constraints
from regionlab.region.problem import RegionProblem
from regionlab.region.result import Region
from regionlab.region.views.unlisted import unlisted_part
from regionlab.support.progress import Progress
from regionlab.support.public import public


@public(model=A_MODEL)
def exponent_region(
    model: Model,
    *,
    constraints: Constraints = None,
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
    problem = RegionProblem(model, unit, oracle, constraints)
    parts = tuple(unlisted_part(problem, declared) for declared in model.hypotheses)
    region = Region(model, parts, unit=unit)
    if not lists:
        return region
    return region.view(tolerance=tolerance, time_limit=time_limit, cores=cores)
