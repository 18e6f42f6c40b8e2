from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options, sequential
from regionlab.cli.console import draw, note, show, show_json, working
from regionlab.support.errors import InputError
from regionlab.support.files import check_output_path


def command(
    model_name: options.ModelName,
    error: sequential.Errors = None,
    prior: Annotated[
        str | None,
        typer.Option(
            metavar="uniform|data|A=P,B=Q",
            help="How likely each hypothesis is. A bare --error then bounds the average error.",
        ),
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"{sequential.RULE_HELP} Repeat it to compare rules."),
    ] = None,
    minimize: Annotated[
        str | None,
        typer.Option(metavar="time|BUDGET", help="Spend least of this budget, and not of time."),
    ] = None,
    deadline: sequential.Deadline = None,
    cap: sequential.Caps = None,
    calibrate: Annotated[
        bool,
        typer.Option(
            "--calibrate",
            help="Lower the thresholds until the measured errors just meet the targets, at 95% "
            "confidence. By default the errors are proved.",
        ),
    ] = False,
    under: sequential.Under = None,
    keep: options.Keep = None,
    data: options.Data = None,
    label: options.Label = None,
    labels: options.Labels = None,
    unit: options.Unit = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    trust_laws: sequential.TrustLaws = False,
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            help="Save the test (.json), draw time against error (.png, .pdf, .svg), or both.",
        ),
    ] = None,
    trials: sequential.Trials = None,
    seed: options.Seed = 0,
    cores: options.Cores = None,
    scheduler: options.Scheduler = None,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Build a test that meets error probabilities, and find how long it takes and what it costs.

    Several errors, as in --error 1e-2,1e-4, or several rules, are compared. For a fitted model
    the thresholds come from held-out cases of its table. The exit status is 1 if no test can meet
    the errors, or the cases are too few to show it.
    """
    from regionlab.cli.scheduler import connect
    from regionlab.designing import design_each

    if not error:
        raise InputError("say how often the test may err, such as --error 1e-3.")
    test_path, figure_path = _outputs(output or [], model_name, under, data, labels)
    model = rl.load(model_name)
    errors, rules = sequential.parse_errors(model, error), sequential.parse_rules(rule or [])
    counts = None if keep is None else sorted(set(keep.split(",")))
    are_several = max(len(errors), len(rules), len(counts or ())) > 1
    if test_path is not None and are_several:
        raise InputError(f"{test_path}: a file holds one test. Give one error, rule and --keep.")
    table = {"data": data, "label": label, "labels": labels, "unit": unit, "keep": counts}
    layout = {"header": header, "sheet": sheet, "separator": separator, "decimal": decimal}
    choices = {"prior": sequential.parse_prior(prior), "minimize": minimize, "seed": seed}
    bounds = {"deadline": deadline, "cap": sequential.parse_caps(cap or [])}
    other_laws = None if under is None else rl.load(under)
    with (
        sequential.refusing_the_unreachable(as_json),
        connect(scheduler) as client,
        working("Designing the test"),
    ):
        running = {"trials": trials, "client": client, "cores": cores}
        result = design_each(
            model,
            errors,
            rules or ["default"],
            trust_laws=trust_laws,
            choices=choices | bounds,
            cases=table | layout,
            simulation={"calibrate": calibrate, "under": other_laws, **running},
        )
        shown: Any = result if are_several else result.first
        content = shown.to_json() if as_json else [*shown._report(full)]
    # A test that fails only under the other laws is still worth keeping.
    is_sound = not isinstance(result.first, rl.Design) or result.first.simulation.achieved
    if test_path is not None and is_sound:
        result.first.save(test_path)
        note(f"Wrote {test_path}")
    elif test_path is not None:
        note(f"{test_path}: not written, because the test did not achieve what was asked.")
    draw(result, figure_path)
    if as_json:
        show_json(content)
    else:
        show(*content)
    if not result.achieved:
        raise typer.Exit(1)


def _outputs(paths: list[Path], *inputs: Any) -> tuple[Path | None, Path | None]:
    """Where the test and the figure go."""
    for path in paths:
        check_output_path(path, [".json", ".png", ".pdf", ".svg"], *inputs)
    tests = [path for path in paths if path.suffix.lower() == ".json"]
    figures = [path for path in paths if path not in tests]
    if len(tests) > 1 or len(figures) > 1:
        raise InputError("-o: give at most one test (.json) and one figure.")
    return next(iter(tests), None), next(iter(figures), None)
