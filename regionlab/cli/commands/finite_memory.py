import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regionlab.cli import options
from regionlab.cli.console import note, show, show_json, working
from regionlab.figures.saving import check_figure_path, save_figure
from regionlab.support.errors import InputError, located

if TYPE_CHECKING:
    from regionlab.finite_memory import Schedule, ScheduleAnalysis, SimulatedStages, StageAnalysis
    from regionlab.finite_memory.memory_cost import MemoryCost


def command(
    means: Annotated[
        str, typer.Option(metavar="A,B,...", help="The mean under each hypothesis: -1,0,2.5.")
    ],
    sd: Annotated[float, typer.Option(help="The samples' true standard deviation.")],
    true_mean: Annotated[
        float | None,
        typer.Option(help="The samples' true mean. For a schedule the default is each in turn."),
    ] = None,
    width: Annotated[
        str | None,
        typer.Option(metavar="L", help="A number, or a formula in n such as '2*log(n+1)'."),
    ] = None,
    steps: Annotated[
        str | None,
        typer.Option(metavar="D", help="Experiments per stage: 100, 1e524, or a formula in n."),
    ] = None,
    schedule: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="default, polynomial, summable or literal."),
    ] = None,
    scale: Annotated[
        float | None,
        typer.Option(help="The schedule's rough guess of the noise. The default is --sd."),
    ] = None,
    stages: Annotated[
        str | None, typer.Option(metavar="N", help="Report stages 1 to N. The default is 20.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="N,N,...", help="Report only these stages: 10,1e3,1e6.")
    ] = None,
    runs: Annotated[
        str | None,
        typer.Option("--trials", metavar="N", help="Also simulate this many runs."),
    ] = None,
    output: options.FigurePath = None,
    seed: options.Seed = 0,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Analyse the finite-memory test of a normal mean.

    With numbers for --width and --steps, give the exact law of one stage. Otherwise report on a
    schedule stage by stage: a named one, or your own as formulas in n.

    -o draws error against samples, beside the sequential test that knows the noise.
    """
    from regionlab import finite_memory as fm
    from regionlab.finite_memory.report import schedule_report, stage_report

    _check_flags(width, steps, schedule, scale, stages, at)
    if output is not None:
        check_figure_path(output)
    hypotheses = _split(means)
    analysis: fm.StageAnalysis | fm.ScheduleAnalysis | None = None
    with working("Analysing"):
        if width is not None and steps is not None and stages is None and at is None:
            analysis = _one_stage(hypotheses, sd, true_mean, width, steps)
        if analysis is None:
            analysis = fm.analyze_schedule(
                hypotheses,
                _schedule(schedule, hypotheses, sd, scale, width, steps),
                sd=sd,
                true_mean=true_mean,
                stages=(20 if stages is None else stages) if at is None else _split(at),
            )
        cost = None if output is None else _cost(analysis, true_mean, scale, seed)
        simulation = None
        if runs is not None:
            simulation = fm.simulate(analysis, runs=runs, seed=seed)
        far = fm.look_ahead(analysis) if isinstance(analysis, fm.ScheduleAnalysis) else None
    if as_json:
        show_json(_document(analysis, far, simulation, cost))
    elif isinstance(analysis, fm.StageAnalysis):
        show(*stage_report(analysis, simulation, full=full))
    else:
        show(*schedule_report(analysis, far or {}, simulation, full=full))
    if cost is not None and output is not None:
        if not as_json:
            show("", *cost._report())
        save_figure(cost.plot(), output)
        note(f"Wrote {output}")


def _check_flags(
    width: str | None,
    steps: str | None,
    schedule: str | None,
    scale: float | None,
    stages: str | None,
    at: str | None,
) -> None:
    if (width is None) != (steps is None):
        raise InputError("--width and --steps go together. Give both, or neither.")
    if width is not None and (schedule is not None or scale is not None):
        raise InputError("--width and --steps are a whole schedule. Drop --schedule and --scale.")
    if stages is not None and at is not None:
        raise InputError("--stages and --at both choose the stages. Give one of them.")


def _one_stage(
    means: list[float], sd: float, true_mean: float | None, width: str, steps: str
) -> "StageAnalysis | None":
    """None if either formula mentions n, which makes them a schedule."""
    from regionlab.finite_memory import Formula, analyze_stage

    values: list[Any] = []
    for flag, text in (("--width", width), ("--steps", steps)):
        with located(flag):
            formula = Formula(text)
            if formula.varies:
                return None
            values.append(formula(1))
    if true_mean is None:
        raise InputError("the law of one stage depends on the samples' mean. Give --true-mean.")
    return analyze_stage(means, sd=sd, true_mean=true_mean, width=values[0], steps=values[1])


def _schedule(
    name: str | None,
    means: list[float],
    sd: float,
    scale: float | None,
    width: str | None,
    steps: str | None,
) -> "Schedule":
    from regionlab.finite_memory import Schedule, named_schedule
    from regionlab.finite_memory.logspace import positive

    if width is not None and steps is not None:
        return Schedule(width=width, steps=steps)
    guess = positive("sd", sd) if scale is None else positive("scale", scale)
    return named_schedule(name or "default", scale=guess, means=means)


def _cost(
    analysis: "StageAnalysis | ScheduleAnalysis",
    true_mean: float | None,
    scale: float | None,
    seed: int,
) -> "MemoryCost":
    from regionlab.finite_memory import StageAnalysis
    from regionlab.finite_memory.memory_cost import compare_memory

    if isinstance(analysis, StageAnalysis) or analysis.log_total_samples is None:
        raise InputError("-o follows a schedule from stage 1. Give --stages N, without --at.")
    return compare_memory(
        analysis.means,
        sd=analysis.sd,
        true_mean=true_mean,
        scale=scale,
        others={analysis.schedule.name: analysis.schedule},
        stages=analysis.numbers[-1],
        seed=seed,
    )


def _document(
    analysis: "StageAnalysis | ScheduleAnalysis",
    far: dict[int, float] | None,
    simulation: "SimulatedStages | None",
    cost: "MemoryCost | None",
) -> dict[str, Any]:
    document = analysis.to_json()
    if far is not None:
        document["look_ahead"] = [
            {"stage": stage, "log10_relaxation_times": log_length / math.log(10)}
            for stage, log_length in far.items()
        ]
    if simulation is not None:
        document["simulation"] = simulation.to_json()
    if cost is not None:
        document["memory_cost"] = cost.to_json()
    return document


def _split(text: str) -> Any:
    """A list's entries, left as text: the library reads and checks them."""
    return [entry.strip() for entry in text.strip("[](), ").split("," if "," in text else None)]
