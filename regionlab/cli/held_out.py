"""The `design` command, when its thresholds come from held-out cases."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from regionlab.cli.console import note, progress, show, show_json
from regionlab.cli.sequential import parse_errors, parse_prior
from regionlab.support.errors import InputError

if TYPE_CHECKING:
    from regionlab.model.model import Model


def design_from_cases(
    model: "Model",
    *,
    errors: list[str],
    data: Path | None,
    labels: Path | None,
    prior: str | None,
    rules: list[str],
    minimize: str | None,
    output: Path | None,
    figure: Path | None,
    seed: int,
    full: bool,
    as_json: bool,
    label: str | None = None,
) -> None:
    """Prints the result and writes the files. The exit status is 1 if an error is refused."""
    from regionlab.figures.saving import save_figure
    from regionlab.fitting.promises.design import compare_errors
    from regionlab.fitting.promises.report import design_report, trade_off_report
    from regionlab.sequential.saving import save_test
    from regionlab.sequential.targets import UnreachableError

    levels = parse_errors(model, errors)
    if len(rules) > 1:
        raise InputError("--rule: held-out cases try one rule at a time. Keep one.")
    if output is not None and len(levels) > 1:
        raise InputError(f"{output}: a file holds one test. Choose one --error to save.")
    choices: dict[str, Any] = {"prior": parse_prior(prior), "rule": next(iter(rules), None)}
    choices |= {"minimize": minimize, "data": data, "label": label, "labels": labels, "seed": seed}
    try:
        with progress("Reading the table") as report:
            choice = compare_errors(model, levels, progress=report, **choices)
    except UnreachableError as refusal:
        note(f"refused: {refusal}")
        if as_json:
            show_json({"achieved": False, "refused": str(refusal)} | vars(refusal))
        raise typer.Exit(1) from None
    first = next(iter(choice.designs.values()))
    if output is not None:
        save_test(first, output)
    if figure is not None:
        save_figure(choice.plot(), figure)
    if as_json:
        show_json((choice if len(levels) > 1 else first).to_json())
    elif len(levels) > 1:
        show(*trade_off_report(choice, full=full))
    else:
        show(*design_report(first, full=full))
    for path in filter(None, (output, figure)):
        note(f"Wrote {path}")
    if choice.refused:
        raise typer.Exit(1)
