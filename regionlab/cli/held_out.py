"""The `design` command, when its thresholds come from held-out cases."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regionlab.cli.console import note, show, show_json, working
from regionlab.support.errors import InputError

if TYPE_CHECKING:
    from regionlab.model.model import Model


Data = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="Labelled cases. By default, a fitted model's own table."),
]


def show_design(
    model: "Model",
    errors: list[dict[Any, float]],
    rules: list[Any],
    chosen: dict[str, Any],
    output: Path | None,
    figure: Path | None,
    full: bool,
    as_json: bool,
) -> None:
    """Prints the result and writes the files. The exit status is 1 if an error is refused."""
    from regionlab.figures.saving import save_figure
    from regionlab.fitting.promises.design import compare_errors
    from regionlab.fitting.promises.report import design_report, trade_off_report
    from regionlab.sequential.designing.targets import UnreachableError

    if len(rules) > 1:
        raise InputError("--rule: held-out cases try one rule at a time. Keep one.")
    try:
        with working("Reading the table"):
            choice = compare_errors(model, errors, rule=next(iter(rules), None), **chosen)
    except UnreachableError as refusal:
        note(f"refused: {refusal}")
        if as_json:
            show_json({"achieved": False, "refused": str(refusal)} | vars(refusal))
        raise typer.Exit(1) from None
    first = next(iter(choice.designs.values()))
    if output is not None:
        first.save(output)
    if figure is not None:
        save_figure(choice.plot(), figure)
    if as_json:
        show_json((choice if len(errors) > 1 else first).to_json())
    elif len(errors) > 1:
        show(*trade_off_report(choice, full=full))
    else:
        show(*design_report(first, full=full))
    for path in filter(None, (output, figure)):
        note(f"Wrote {path}")
    if choice.refused:
        raise typer.Exit(1)
