import typer

from regionlab.cli import options, sequential
from regionlab.cli.console import progress, show, show_json
from regionlab.errors import InputError


def command(
    model_name: options.ModelName,
    error: sequential.Errors = None,
    trials: sequential.Trials = None,
    seed: options.Seed = 0,
    cores: options.Cores = None,
    scheduler: options.Scheduler = None,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Find the quickest test that meets error probabilities, and simulate its time and cost.

    The exit status is 1 if no test can meet them.
    """
    from regionlab.model.file import load
    from regionlab.output.sequential_report import design_report
    from regionlab.parallel import connect
    from regionlab.sequential.design import design

    if not error:
        raise InputError("say how often the test may err, such as --error 1e-3.")
    model = load(model_name)
    errors = sequential.parse_errors(model, error)
    with (
        sequential.refusing_the_unreachable(as_json),
        connect(scheduler) as client,
        progress("Finding the policy") as report,
    ):
        running = sequential.running(trials, seed, cores, client)
        result = design(model, errors, progress=report, **running)
    if as_json:
        show_json(result.to_json())
    else:
        show(*design_report(result, full=full))
    if not result.simulation.achieved:
        raise typer.Exit(1)
