"""What adaptivity buys: three kinds of test, each tuned for its least exponent.

In the non-adaptive test one β serves every hypothesis and state, so its region is no product.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from regionlab.analysis.queries.answers import Answer
from regionlab.analysis.queries.report import Lines, caveats, short_table
from regionlab.analysis.queries.unbounded import reaching_unbounded
from regionlab.analysis.sweeps.curves import limiting_states, series_optima
from regionlab.model import values
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import Policy, spelt_out
from regionlab.model.values import Floats
from regionlab.programs.constraints import Constraints
from regionlab.programs.optima import SMALLEST_DUAL, Goal, Objective, achievable_set, ray_goal
from regionlab.programs.oracles.linear_program import Solution
from regionlab.region.problem import Effort, RegionProblem, ViewProblem
from regionlab.region.result import Region
from regionlab.region.schedule import trace
from regionlab.support.displayed import Report
from regionlab.support.errors import SolverError, TooLargeError
from regionlab.support.files import attributes_as_json
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import public
from regionlab.support.spelling import spelt
from regionlab.support.text import number, or_unbounded, title_lines
from regionlab.support.tolerances import ROUNDING

MAX_ROWS = 10
# A smaller factor would be printed as 1.
VISIBLE_GAIN = 1.005
# One program holds all M(M−1) exponents.
MAX_HYPOTHESES = 24
# The default for a slice, by its axes: each of its points costs a program, and it is for a figure.
TOLERANCES, COARSE_TOLERANCE = {0: 1e-4, 1: 1e-4, 2: 1e-4, 3: 2e-3}, 2e-2


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Comparison(Answer):
    """Three kinds of test, by each declared hypothesis's least exponent over its rivals.

    The arrays follow the hypotheses of `model`, in `unit` per slot, and hold under every state.
    The tests that do not adapt follow `non_adaptive_policy` and `fixed_length_policy`.

    Attributes:
        adaptive: The policy follows the likeliest hypothesis, and the test stops when it is sure.
            These are the max-min exponents of Corollary 2.
        non_adaptive: The test stops when it is sure, but has one policy: the best for the worst
            hypothesis, then for the next worst, and so on.
        fixed_length: What the best test found reaches with a fixed number of slots, choosing its
            readings by the outages alone. None if some source's Chernoff exponent is unknown, as
            when it has only its divergences.
        fixed_length_upper: No such test has a least exponent above this. It is None likewise.
        fixed_length_exact: Whether the least of `fixed_length` meets that, to a relative 1e-6.
        fixed_length_fallback: If not None, that test goes over to this schedule, which ignores the
            budgets, once the outages so far are not typical. That grows rare as tests grow long.
        held_down_by: With states, a state and a rival's state that hold each of `adaptive` down.
    """

    adaptive: Floats
    non_adaptive: Floats
    fixed_length: Floats | None
    fixed_length_upper: float | None
    fixed_length_exact: bool
    non_adaptive_policy: Policy = field(repr=False)
    fixed_length_policy: Policy | None = field(repr=False)
    fixed_length_fallback: Policy | None = field(repr=False)
    held_down_by: dict[str, tuple[str, ...]]

    def to_json(self) -> dict[str, Any]:
        keys = [f.name for f in fields(self) if "adaptive" in f.name or "fixed_length" in f.name]
        document = self._document("regionlab.comparison/1") | attributes_as_json(self, *keys)
        return document | ({"held_down_by": self.held_down_by} if self.held_down_by else {})

    def _report(self, full: bool = False) -> Report:
        yield from title_lines(self.model.title)
        yield from [_answer(self), ""]
        yield f"Each hypothesis's least exponent over its rivals, in {self.unit} per slot:"
        yield from _table(self, full)
        limits = [(0, [m, " against ".join(pair)]) for m, pair in self.held_down_by.items()]
        yield from short_table(["declare", "adaptive test held down by"], limits, full, "first")
        leader = "state" if self.model.has_states else "hypothesis"
        yield from ["", f"Adaptive: reads what suits the likeliest {leader}, and stops when sure."]
        yield "Non-adaptive: one policy, the best for the least exponent; stops when sure."
        yield from _policy(self.non_adaptive_policy, full)
        yield from _fixed_length(self, full)
        yield from caveats(self.premises, full=full)

    def _summary(self) -> str:
        least = self.adaptive.min(), self.non_adaptive.min()
        return "adaptive {}, non-adaptive {}".format(*map(number, least))


@public(model=A_MODEL)
def compare_adaptivity(
    model: Model,
    *,
    constraints: Constraints = None,
    unit: str = "nats",
    progress: Progress | None = None,
) -> Comparison:
    """Compare the adaptive test with one that does not adapt, and with one of fixed length.

    Args:
        model: A model of up to 24 hypotheses.
        constraints, unit, progress: As for `exponent_region`.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.compare_adaptivity(rl.anomaly_search(3, [0.1, 0.9]))
        >>> (result.adaptive / result.non_adaptive).round(3).tolist()
        [1.5, 1.5, 1.5]
    """
    from regionlab.analysis.adaptivity.fixed_length import MET, best_fixed_length  # Loads SciPy.

    problem = RegionProblem(model, unit, constraints=constraints)
    maker, scale, of = problem.maker, problem.per_nat, model.hypothesis_of
    solution = (common := CommonPolicies(problem)).fairest()
    unbounded = [(u, s) for u, s in np.argwhere(maker.is_unbounded).tolist() if of[u] != of[s]]
    policy = reaching_unbounded(common.achievable.policy(solution), unbounded, maker)
    fixed, upper = best_fixed_length(maker) or (None, np.inf)

    def least(declared: Any, nats: Floats) -> Floats:
        by_hypothesis = np.full(len(model.hypotheses), np.inf)
        np.minimum.at(by_hypothesis, np.array(declared, dtype=int), nats)
        return scale * by_hypothesis

    report_progress("Solving for the adaptive test")
    optima = series_optima(maker, [(name, None) for name in model.hypotheses])
    limits = zip(model.hypotheses, (limiting_states(model, best) for best in optima), strict=True)
    return Comparison(
        model=model,
        unit=unit,
        adaptive=scale * np.array([best.value for best in optima]),
        held_down_by={name: states for name, states in limits if states},
        non_adaptive=least([m for m, _ in common.pairs], solution.point),
        fixed_length=None if fixed is None else least(of, fixed.exponents.min(axis=1)),
        fixed_length_upper=fixed and scale * upper,
        fixed_length_exact=bool(fixed and fixed.least >= upper * (1 - MET)),
        non_adaptive_policy=policy,
        fixed_length_policy=fixed and fixed.policy,
        fixed_length_fallback=fixed and fixed.fallback,
        constraints=maker.constraints,
    )


def _fixed_length(comparison: Comparison, full: bool) -> Lines:
    schedule, upper = comparison.fixed_length_policy, comparison.fixed_length_upper
    if schedule is None or upper is None or comparison.fixed_length is None:
        yield "Fixed-length: unknown, since a source's divergences do not determine it."
        return
    yield "Fixed-length: one schedule and a fixed number of slots (Chernoff information)."
    yield from _policy(schedule, full)
    if fallback := comparison.fixed_length_fallback:
        yield "  In the rare runs whose outages are not typical, it then ignores the budgets."
        yield from _policy(fallback, full) if full else ()
    least = number(comparison.fixed_length.min())
    if comparison.fixed_length_exact:
        yield "  No such test has a higher least exponent."
    elif np.isfinite(upper):
        yield f"  The best such test has a least exponent between {least} and {number(upper)}."
    else:
        yield f"  The best such test has a least exponent of {least} or more."


def _answer(comparison: Comparison) -> str:
    adaptive, common = comparison.adaptive, comparison.non_adaptive
    comparable = np.isfinite(adaptive) & (common > 0)
    gains = np.divide(adaptive, common, out=np.ones(len(common)), where=comparable)
    if gains.max() < VISIBLE_GAIN:
        return "Adapting raises no hypothesis's least exponent by as much as 0.5%."
    if adaptive.min() >= VISIBLE_GAIN * common.min() > 0:
        return (
            f"Adapting raises the least exponent of all from {common.min():.3g} to "
            f"{adaptive.min():.3g} {comparison.unit} per slot, a factor of "
            f"{adaptive.min() / common.min():.3g}."
        )
    name = comparison.model.hypotheses[int(gains.argmax())]
    return (
        f"Adapting does little or nothing for the least exponent of all, but raises that of "
        f"{name} by a factor of {gains.max():.3g}."
    )


def _table(comparison: Comparison, full: bool) -> Lines:
    columns = {"adaptive": comparison.adaptive, "non-adaptive": comparison.non_adaptive}
    if comparison.fixed_length is not None:
        label = "" if comparison.fixed_length_exact else " (lower bound)"
        columns[f"fixed-length{label}"] = comparison.fixed_length
    rows = [
        (comparison.adaptive[m], [name, *(or_unbounded(e[m]) for e in columns.values())])
        for m, name in enumerate(comparison.model.hypotheses)
    ]
    least = ["(the least)", *(or_unbounded(e.min()) for e in columns.values())]
    yield from short_table(["declare", *columns], rows, full, "weakest", MAX_ROWS, [least])


def _policy(policy: Policy, full: bool) -> Lines:
    if full:
        yield from (f"  {line}" for line in spelt_out(policy).splitlines())
    else:
        yield f"  Share of slots: {policy._summary()}"


class Slices(NamedTuple):
    """The non-adaptive region, cut once for each declared hypothesis. `region` has the slices for
    its sub-regions, and `statement` says where the cuts were made."""

    region: Region
    statement: str


class CommonPolicies:
    """What one policy can reach on every bounded pair at once.

    Those `pairs` are the axes of every `Solution`, and `separable` marks those that are not flat.
    """

    def __init__(self, problem: RegionProblem) -> None:
        if (count := len(problem.model.hypotheses)) > MAX_HYPOTHESES:
            adaptive = spelt(python="`optimize`", flag="`regionlab optimize`")
            raise TooLargeError(
                f"hypotheses: {count} is past the limit of {MAX_HYPOTHESES} for the non-adaptive "
                f"test. Use fewer, or get the adaptive exponents alone from {adaptive}."
            )
        report_progress("Solving for the non-adaptive test")
        self._problem = copy(problem)
        self._problem.maker = maker = problem.maker.with_one_policy
        self.pairs = [pair for pairs in maker.bounded_pairs for pair in pairs]
        self.achievable = achievable_set(maker, self.pairs)
        self.separable = self.achievable.rough_extent > 0
        if problem.model.has_states:  # It only breaks ties, and takes a solve for each axis.
            self.achievable.extent = self.achievable.rough_extent

    @cached_property
    def max_min(self) -> Solution:
        return self.achievable.optimum(ray_goal(self.separable.astype(float)))

    def fairest(self) -> Solution:
        """Max-min; then the same for the hypotheses that did not hold it down, and so on."""
        declared = np.array([m for m, _ in self.pairs], dtype=np.int64)
        solution, free = self.max_min, self.separable.copy()
        while free.any():
            duals = np.where(free, solution.duals, 0)
            free &= ~np.isin(declared, declared[duals >= SMALLEST_DUAL * duals.max()])
            if free.any():
                goal = Goal(Objective.RAY, free.astype(float), solution.needs)
                # Near ties can leave the solver no room. The last policy then stands.
                with suppress(SolverError):
                    solution = self.achievable.maximize(goal, solution)
        return self.achievable.undominated(solution)

    def sliced(self, view: ViewProblem, floor: float) -> ViewProblem:
        """While the other hypotheses keep `floor` on each exponent that can be positive."""
        own, nats = self._problem.model.hypothesis_index(view.declared), floor / view.region.per_nat
        others = [pair for pair in compress(self.pairs, self.separable) if nats and pair[0] != own]
        return replace(view, region=self._problem, common_floors=dict.fromkeys(others, nats))

    def slices(
        self, views: Sequence[ViewProblem], share: float, tolerance: float | None, seconds: Any
    ) -> Slices:
        """At `share` of the max-min. A projection is far quicker to trace than a whole view."""
        problem, reached = self._problem, self.max_min.point[self.separable]
        # With states even a share of 0 is not the adaptive region, and the floor is what says so.
        share = max(share, ROUNDING * problem.model.has_states)
        floor = float(share * reached.min() * problem.per_nat) if len(reached) else 0.0
        if tolerance is None:
            tolerance = TOLERANCES.get(max(len(view.axes) for view in views), COARSE_TOLERANCE)
        traced, interrupted = trace(
            [self.sliced(v, floor) for v in views], Effort(tolerance, seconds)
        )
        if interrupted:
            raise KeyboardInterrupt
        # Views traced from the problem would be those of the adaptive region.
        parts = [replace(part, common_floor=floor, problem=None) for part in traced]
        which = "exponents" if self.separable.all() else "exponents that can be positive"
        statement = (
            "Non-adaptive test (one policy for every hypothesis), sliced where the other "
            f"hypotheses' {which} are all at least {floor:.6g} {problem.unit}."
        )
        return Slices(Region(problem.model, tuple(parts), unit=problem.unit), statement)


@public(model=A_MODEL)
def non_adaptive_slices(
    model: Model,
    *,
    share: float = 1.0,
    constraints: Constraints = None,
    tolerance: float | None = None,
    time_limit: float | None = 30,
    unit: str = "nats",
    progress: Progress | None = None,
) -> Slices:
    """What each hypothesis's exponents can be, if one policy has to serve all hypotheses.

    Under one policy the hypotheses compete, so each is shown while all the others keep a floor.

    Args:
        share: The floor, as a share of the best exponent that one policy gives to all pairs. At 0,
            the slices are the adaptive sub-regions, unless a hypothesis has states.
        tolerance: The relative gap at which tracing stops. By default it is fine enough to draw.
        time_limit: The most seconds to trace for, or None.
        constraints, unit, progress: As for `exponent_region`.

    Examples:
        >>> import regionlab as rl
        >>> slices, statement = rl.non_adaptive_slices(rl.anomaly_search(3, [0.1, 0.9]))
        >>> slices["cell1"].pareto_vertices.round(3).tolist()
        [[1.172, 1.172]]
    """
    share = values.number("share", share)
    values.require("share", share, 0 <= share <= 1, "Give a number from 0 to 1.")
    problem = RegionProblem(model, unit, constraints=constraints)
    views = [problem.whole(name) for name in model.hypotheses]
    return CommonPolicies(problem).slices(views, share, tolerance, time_limit)
