import typer

from regionlab.cli import options, sequential
from regionlab.support.errors import InputError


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
    from regionlab.support.parallel import connect

    if not error:
        raise InputError("say how often the test may err, such as --error 1e-3.")
    model = load(model_name)
    with sequential.refusing_the_unreachable(as_json), connect(scheduler) as client:
        running = {"trials": trials, "seed": seed, "cores": cores, "client": client}
        achieved = sequential.show_design(model, error, running, as_json, full=full)
    if not achieved:
        raise typer.Exit(1)
