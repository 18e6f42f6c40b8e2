from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options, sequential
from regionlab.cli.console import draw, show, show_json, working
from regionlab.cli.pairs import parse_pair_values
from regionlab.support.errors import InputError


def command(
    model_name: options.ModelName,
    horizon: Annotated[
        list[str] | None,
        typer.Option(
            metavar="T",
            help="The bound on the mean stopping time. Repeat it, or write 100,1e3,1e4, to see "
            "convergence.",
        ),
    ] = None,
    error: sequential.Errors = None,
    deadline: sequential.Deadline = None,
    cap: sequential.Caps = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PAIR=E|FILE",
            help='Exponents in nats such as "leak|ok=0.2", repeated; or a file from optimize '
            "--json or check --json. The default is the max-min point.",
        ),
    ] = None,
    rule: Annotated[str | None, typer.Option(metavar="NAME", help=sequential.RULE_HELP)] = None,
    test: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="practical; paper (Section IV as printed); or forced (thresholds T × target).",
        ),
    ] = "practical",
    table_only: Annotated[
        bool, typer.Option("--table-only", help="Print the paper's Table I, and run nothing.")
    ] = False,
    share: Annotated[
        float | None,
        typer.Option(help="The share of each target that must be guaranteed. The default is 0.8."),
    ] = None,
    under: sequential.Under = None,
    trust_laws: sequential.TrustLaws = False,
    trials: sequential.Trials = None,
    seed: options.Seed = 0,
    cores: options.Cores = None,
    scheduler: options.Scheduler = None,
    output: options.FigurePath = None,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Run the sequential test, and measure how much of a target it achieves.

    The exit status is 1 if the target is outside the region, or is not achieved.
    """
    from regionlab.cli.scheduler import connect
    from regionlab.sequential.designing.design import design
    from regionlab.sequential.designing.paper import paper_report

    horizons = sequential.parse_horizons(horizon or [])
    if bool(horizons) == bool(error):
        raise InputError("give either a horizon (--horizon 1000) or an error (--error 1e-3).")
    if error and (target or output or table_only or share is not None or test != "practical"):
        raise InputError("--error decides the test. Drop --target, --test, --share and -o.")
    if table_only and (output or len(horizons) > 1):
        raise InputError("--table-only prints one table. Give one horizon, and drop -o.")
    model, rules = rl.load(model_name), sequential.parse_rules([rule] if rule else [])
    if len(rules) > 1:
        raise InputError("--rule: give one. To compare rules, use `regionlab design`.")
    errors = sequential.parse_errors(model, error or [])
    if len(errors) > 1:
        raise InputError("--error: there are several levels. Keep one, or use `regionlab design`.")
    result: Any
    aim, paper = _aim(model, target or []), None
    asked: Any = {"rule": next(iter(rules), None), "under": under and rl.load(under)}
    asked |= {"deadline": deadline, "cap": sequential.parse_caps(cap or [])}
    with (
        sequential.refusing_the_unreachable(as_json),
        connect(scheduler) as client,
        working("Building the test"),
    ):
        asked |= {"trials": trials, "seed": seed, "cores": cores, "client": client}
        timed = asked | aim | {"test": test} | ({} if share is None else {"share": share})
        if error:
            result = design(model, errors[0], trust_laws=trust_laws, **asked)
        elif len(horizons) > 1 or output is not None:
            result = rl.convergence(model, horizons, **timed)
        else:
            paper = rl.PaperTest(model, **aim) if table_only or test == "paper" else None
            result = None if table_only else rl.simulate(model, horizons[0], **timed)
    if as_json:
        of_paper = {"paper": paper.to_json(horizons[0])} if paper else {}
        show_json((result.to_json() if result else {}) | of_paper)
    else:
        of_result = [*result._report(full), *[""] * bool(paper)] if result else []
        show(*of_result, *(paper_report(paper, horizons[0]) if paper else ()))
    draw(result, output)
    if result and not result.achieved:
        raise typer.Exit(1)


def _aim(model: "rl.Model", texts: list[str]) -> dict[str, Any]:
    from regionlab.sequential.designing.targets import read_target

    files = [text for text in texts if "|" not in text and ("=" not in text or Path(text).exists())]
    if not files:
        return {"target": parse_pair_values(model, texts) or None}
    if len(texts) > 1:
        raise InputError(f'--target: give one file or pairs such as "a|b=0.2", not {texts}.')
    exponents, policies = read_target(model, files[0])
    return {"target": exponents, "policies": policies}
