import math
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options
from regionlab.cli.console import draw, show, show_json, working
from regionlab.support.errors import InputError, located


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
    from regionlab.finite_memory.logspace import positive
    from regionlab.finite_memory.report import schedule_report, stage_report

    if (width is None) != (steps is None):
        raise InputError("--width and --steps go together. Give both, or neither.")
    if width is not None and (schedule is not None or scale is not None):
        raise InputError("--width and --steps are a whole schedule. Drop --schedule and --scale.")
    if stages is not None and at is not None:
        raise InputError("--stages and --at both choose the stages. Give one of them.")
    hypotheses, far, cost = options.split(means), None, None
    analysis: Any
    with working("Analysing"):
        if stages is None and at is None and (stage := _constants(width=width, steps=steps)):
            if true_mean is None:
                raise InputError("one stage's law depends on the samples' mean. Give --true-mean.")
            analysis = fm.analyze_stage(hypotheses, sd=sd, true_mean=true_mean, **stage)
        else:
            if width is not None and steps is not None:
                plan = fm.Schedule(width=width, steps=steps)
            else:
                guess = positive("sd", sd) if scale is None else positive("scale", scale)
                plan = fm.named_schedule(schedule or "default", scale=guess, means=hypotheses)
            shown: Any = (20 if stages is None else stages) if at is None else options.split(at)
            analysis = fm.analyze_schedule(
                hypotheses, plan, sd=sd, true_mean=true_mean, stages=shown
            )
            far = fm.look_ahead(analysis)
        if output is not None:
            if far is None or analysis.log_total_samples is None:
                raise InputError("-o follows a schedule from stage 1. Give --stages N, not --at.")
            cost = rl.compare_memory(
                analysis.means,
                sd=analysis.sd,
                true_mean=true_mean,
                scale=scale,
                others={plan.name: plan},
                stages=analysis.numbers[-1],
                seed=seed,
            )
        simulation = None if runs is None else fm.simulate(analysis, runs=runs, seed=seed)
    if as_json:
        show_json(_document(analysis, far, simulation=simulation, memory_cost=cost))
    elif far is None:
        show(*stage_report(analysis, simulation, full=full))
    else:
        show(*schedule_report(analysis, far, simulation, full=full))
        if cost is not None:
            show("", *cost._report())
    draw(cost, output)


def _constants(**formulas: str | None) -> dict[str, Any] | None:
    """Their values. None if one is missing, or mentions n, which makes them a schedule."""
    values = {}
    for name, text in formulas.items():
        with located(f"--{name}"):
            if text is None or (formula := rl.finite_memory.Formula(text)).varies:
                return None
            values[name] = formula(1)
    return values


def _document(analysis: Any, far: dict[int, float] | None, **extras: Any) -> dict[str, Any]:
    document = analysis.to_json()
    if far is not None:
        document["look_ahead"] = [
            {"stage": stage, "log10_relaxation_times": log_length / math.log(10)}
            for stage, log_length in far.items()
        ]
    return document | {key: each.to_json() for key, each in extras.items() if each is not None}
