from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regionlab.cli import options, regions
from regionlab.cli.console import note, progress
from regionlab.figures.saving import check_figure_path, save_figure
from regionlab.support.errors import InputError, located

if TYPE_CHECKING:
    from regionlab.figures.views import Hold
    from regionlab.region.result import Region


def command(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help="Model files, examples' names or exported regions. Several are overlaid.",
        ),
    ],
    outputs: Annotated[
        list[Path], typer.Option("--output", "-o", help="A .png, .pdf or .svg. Repeatable.")
    ],
    declared: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="Only these hypotheses' panels.")
    ] = None,
    axes: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="The true hypotheses to use as axes."),
    ] = None,
    held: Annotated[
        list[str] | None,
        typer.Option(
            "--slice",
            metavar="AT",
            help="Slice instead of projecting: hold the other exponents at a number, at max-min, "
            "or by name as TRUTH=VALUE (repeatable).",
        ),
    ] = None,
    pairs: Annotated[
        bool | None, typer.Option("--pairs/--solid", help="Three axes in pairs, or in 3-D.")
    ] = None,
    annotate: Annotated[
        bool | None,
        typer.Option("--policies/--no-policies", help="Label vertices with their policies."),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="TEXT", help="A legend entry. Give one for each model."),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Instead of the model's; '' for none.")
    ] = None,
    by_truth: regions.ByTruth = False,
    non_adaptive: Annotated[
        bool, typer.Option("--non-adaptive", help="Overlay a slice of the non-adaptive region.")
    ] = False,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = None,
    oracle: regions.OracleName = "auto",
) -> None:
    """Draw the region, one panel per declared hypothesis.

    Three hypotheses give curves, four give solids, and more give a matrix of projections. From
    seven on, each panel shows its sharpest trade-off; --declared NAME gives that one's matrix.
    """
    from regionlab.figures.regions import plot_polytope, plot_region, shared_hypotheses
    from regionlab.model.values import names
    from regionlab.region.by_truth import truth_region

    for path in outputs:
        check_figure_path(path)
    if by_truth and (declared or non_adaptive):
        raise InputError("--by-truth draws one polytope. Drop --declared and --non-adaptive.")
    if non_adaptive and len(models) > 1:
        raise InputError("--non-adaptive compares two tests of one model. Give one model.")
    if labels and len(labels) != len(models):
        raise InputError(f"--label: {len(labels)} for {len(models)} models. Give one for each.")
    hold = _hold(held)
    legend = names("--label", labels) if labels else _legend_entries(models)
    found = {
        label: regions.obtain_region(
            model, tolerance=tolerance, time_limit=time_limit, bits=bits, oracle=oracle
        )
        for label, model in zip(legend, models, strict=True)
    }
    hypotheses = shared_hypotheses(found)
    view: dict[str, Any] = {"hold": hold, "pairs": pairs, "annotate": annotate, "title": title}
    view["axes"] = _names(axes, hypotheses)
    if by_truth:
        figure: Any = plot_polytope({label: truth_region(r) for label, r in found.items()}, **view)
    else:
        if non_adaptive:
            found, view["caption"] = _with_non_adaptive(found[legend[0]], tolerance, time_limit)
        figure = plot_region(found, declared=_names(declared, hypotheses), **view)
    for path in outputs:
        save_figure(figure, path)
        note(f"Wrote {path}")


def _with_non_adaptive(
    region: "Region", tolerance: float | None, time_limit: float | None
) -> tuple[dict[str, "Region"], str]:
    from regionlab.region.adaptivity.comparison import non_adaptive_slices

    limit: dict[str, Any] = {} if time_limit is None else {"time_limit": time_limit}
    with progress("Slicing the non-adaptive region") as report:
        slices = non_adaptive_slices(
            region.model, tolerance=tolerance, unit=region.unit, progress=report, **limit
        )
    return {"adaptive": region, "non-adaptive": slices.region}, slices.statement


def _legend_entries(models: Sequence[str]) -> Sequence[str]:
    """The files' stems, or their paths if two stems are alike. A lone model needs none."""
    if len(set(models)) < len(models):
        raise InputError("a model is given twice. Give each once.")
    stems = [Path(model).stem for model in models]
    return [""] if len(models) == 1 else stems if len(set(stems)) == len(stems) else models


def _names(given: list[str] | None, hypotheses: Sequence[str]) -> list[str] | None:
    """Commas separate names, except within the whole name of a hypothesis."""
    if not given:
        return None
    entries = ([entry] if entry in hypotheses else entry.split(",") for entry in given)
    return [name if name in hypotheses else name.strip() for entry in entries for name in entry]


def _hold(given: list[str] | None) -> "Hold":
    from regionlab.model.values import number

    if not given:
        return None
    with located("--slice"):
        if all("=" in entry for entry in given):
            parts = [entry.rpartition("=") for entry in given]
            held = {name.strip(): number(name, value.strip()) for name, _, value in parts}
            if len(held) == len(given):
                return held
        elif len(given) == 1:
            return "max-min" if given[0].lower() == "max-min" else number("value", given[0])
        raise InputError("give one number, or max-min, or one --slice TRUTH=VALUE for each truth.")
