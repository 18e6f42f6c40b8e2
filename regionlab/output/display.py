"""Which report each result shows for `print`, Jupyter and `repr`. See `regionlab.displayed`."""

from collections.abc import Iterable, Iterator

from rich.console import RenderableType
from rich.text import Text

from regionlab.finite_memory import ScheduleAnalysis, StageAnalysis
from regionlab.fitting.result import Fit
from regionlab.memory_cost import MemoryCost
from regionlab.model.model import Model
from regionlab.model.policy import Policy
from regionlab.output import rendering
from regionlab.output.finite_memory_report import schedule_report, stage_report
from regionlab.output.fit_report import fit_report
from regionlab.output.memory_cost_report import cost_setting, memory_cost_report
from regionlab.output.model_report import model_report
from regionlab.output.policy_text import sampling_summary, spelt_out
from regionlab.output.proof_report import random_report, verification_report
from regionlab.output.queries_report import (
    VALUE_NAMES,
    achievability_report,
    comparison_report,
    operating_point_report,
)
from regionlab.output.region_report import (
    assumption_lines,
    facet_lines,
    summary_lines,
    vertex_table,
)
from regionlab.output.sequential_report import convergence_report, design_report, simulation_report
from regionlab.output.sweep_report import sweep_report
from regionlab.output.text import cut_short, from_log, number, or_unbounded, table
from regionlab.proof.random_models import RandomVerification
from regionlab.proof.verification import Verification
from regionlab.region.adaptivity.comparison import Comparison
from regionlab.region.queries.answers import Achievability, HypothesisOptimum, OperatingPoint
from regionlab.region.result import NamedPolytope, Region
from regionlab.region.sweeps.sweep import Sweep
from regionlab.sequential.convergence import Convergence
from regionlab.sequential.design import Design
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.result import Simulation

# Past these, each hypothesis gets one row: policies and shadow prices take solver time.
MAX_HYPOTHESES_IN_FULL, MAX_BUDGETS_PRICED = 4, 8


def as_text(result: object) -> str:
    return rendering.to_text(report(result))


def as_html(result: object) -> str:
    return rendering.to_html(report(result))


def report(result: object) -> Iterable[RenderableType]:
    match result:
        case Model():
            return model_report(result)
        case Policy():
            return ["Policy, as shares of all slots:", *spelt_out(result).splitlines()]
        case Region():
            return _region(result)
        case NamedPolytope():
            return _polytope(result)
        case OperatingPoint() if _is_small(result.model):
            return operating_point_report(result)
        case OperatingPoint():
            return _optima(result)
        case HypothesisOptimum():
            return _optimum(result)
        case Achievability():
            return achievability_report(result)
        case Comparison():
            return comparison_report(result)
        case Sweep():
            return sweep_report(result)
        case Verification():
            return verification_report(result)
        case RandomVerification():
            return random_report(result)
        case SequentialTest():
            return _test(result)
        case Simulation():
            return simulation_report(result)
        case Design():
            return design_report(result)
        case Convergence():
            return convergence_report(result)
        case Fit():
            return fit_report(result)
        case StageAnalysis():
            return stage_report(result, None)
        case ScheduleAnalysis():
            return schedule_report(result, {}, None)
        case MemoryCost():
            return memory_cost_report(result)
    raise TypeError(f"{type(result).__name__} has no report")


def summary(result: object) -> str:
    """One line, for the results that have no `repr` of their own."""
    match result:
        case Policy():
            return sampling_summary(result)
        case OperatingPoint():
            return _listed([f"{part.declared}: {number(part.value)}" for part in result])
        case HypothesisOptimum():
            return f"declare {result.declared}, {result.objective} {number(result.value)}"
        case Achievability():
            return f"{'' if result else 'not '}achievable, factor {number(result.factor)}"
        case Comparison():
            least = result.adaptive.min(), result.non_adaptive.min()
            return "adaptive {}, non-adaptive {}".format(*map(number, least))
        case RandomVerification():
            return f"{result.count - len(result.failures):,} of {result.count:,} hold"
        case SequentialTest():
            return _listed(result.model.hypotheses)
        case Convergence():
            return _listed([f"{s.share:.1%} at T = {s.horizon:g}" for s in result.simulations])
        case StageAnalysis():
            return f"width {number(result.chain.width)}, {from_log(result.log_steps)} steps"
        case ScheduleAnalysis():
            error = from_log(result.log_error[-1].max())
            return f"{result.schedule.name} schedule, error {error} at stage {result.numbers[-1]}"
        case MemoryCost():
            return cost_setting(result)
    raise TypeError(f"{type(result).__name__} has no summary")


def _is_small(model: Model) -> bool:
    few_budgets = len(model.budgets) <= MAX_BUDGETS_PRICED
    return few_budgets and len(model.hypotheses) <= MAX_HYPOTHESES_IN_FULL


def _listed(entries: Iterable[str]) -> str:
    return ", ".join(cut_short(list(entries), full=False))


def _region(region: Region) -> Iterator[RenderableType]:
    yield Text(region.model.title or "Region", "bold")
    yield f'"a|b" is the exponent of the error "declare a when b is true", in {region.unit}.'
    yield from assumption_lines(region.assumptions, full=False)
    if len(region) <= MAX_HYPOTHESES_IN_FULL:
        for part in region.subregions:
            yield from ["", *_polytope(part)]
        return
    rows: list[list[str | float]] = [
        [p.declared, len(p.pareto_vertices), len(p.offsets), p.max_min, p.gap]
        for p in region.subregions
    ]
    yield ""
    yield table(["declare", "Pareto vertices", "facets", "max-min", "gap"], rows)
    yield ""
    yield f"region[{region.model.hypotheses[0]!r}] shows one hypothesis's vertices and facets."


def _polytope(part: NamedPolytope) -> Iterator[RenderableType]:
    yield Text(f"{part.title} ({part.unit} per slot)", "bold")
    yield from summary_lines(part)
    if part.axes:
        yield from ["", *vertex_table(part, False), "", *facet_lines(part, False)]


def _optima(point: OperatingPoint) -> Iterator[RenderableType]:
    yield table(
        ["declare", "objective", f"value ({point.unit})", "policy: share of slots"],
        [[p.declared, p.objective, p.value, sampling_summary(p.policy)] for p in point],
    )
    yield from ["", f"point[{point.parts[0].declared!r}] shows one hypothesis's exponents."]


def _optimum(part: HypothesisOptimum) -> Iterator[RenderableType]:
    yield Text(f"Declare {part.declared}", "bold")
    yield from [f"{VALUE_NAMES[part.objective]}: {number(part.value)}", ""]
    yield _by_rival("exponent", part.policy.model, [part.declared], [part.exponents.tolist()])
    yield from ["", *report(part.policy)]


def _test(test: SequentialTest) -> Iterator[RenderableType]:
    if test.guesses:
        yield "A test that guesses at random."
        return
    names = test.model.hypotheses
    for name, policy in zip(names, test.policies, strict=True):
        yield f"While {name} leads, sample {sampling_summary(policy)}"
    if test.explorations:
        yield f"Explorations that come before these policies: {len(test.explorations):,}."
    yield from ["", _by_rival("threshold (nats)", test.model, names, test.thresholds.tolist())]


def _by_rival(
    heading: str, model: Model, declared: Iterable[str], values: Iterable[list[float]]
) -> RenderableType:
    return table(
        ["error", heading],
        [
            [f"{name}|{truth}", or_unbounded(value)]
            for name, row in zip(declared, values, strict=True)
            for truth, value in zip(model.hypotheses, row, strict=True)
            if truth != name
        ],
    )
