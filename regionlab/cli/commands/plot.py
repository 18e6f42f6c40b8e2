from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options, regions
from regionlab.cli.console import note, show, working
from regionlab.figures.saving import FIGURE_SUFFIXES
from regionlab.support.errors import InputError
from regionlab.support.files import check_output_path
from regionlab.support.progress import report_progress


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
    declared: regions.Declared = None,
    state: regions.State = None,
    each_state: Annotated[
        bool, typer.Option("--each-state", help="Outline what each state allows by itself.")
    ] = False,
    axes: regions.Axes = None,
    held: regions.Slice = None,
    pairs: Annotated[
        bool | None, typer.Option("--pairs/--solid", help="Three axes in pairs, or in 3-D.")
    ] = None,
    annotate: Annotated[
        bool | None,
        typer.Option("--policies/--no-policies", help="Label vertices with their policies."),
    ] = None,
    notation: regions.NotationName = "words",
    bare: regions.Bare = False,
    labels: regions.Labels = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Instead of the model's; '' for none.")
    ] = None,
    by_truth: regions.ByTruth = False,
    non_adaptive: Annotated[
        bool, typer.Option("--non-adaptive", help="Overlay a slice of the non-adaptive region.")
    ] = False,
    vary: Annotated[
        str | None,
        typer.Option(
            metavar="budgets.NAME.rate", help="Draw the solid of two exponents against this rate."
        ),
    ] = None,
    bits: options.Bits = False,
    tolerance: options.Tolerance = None,
    time_limit: options.TimeLimit = None,
    oracle: regions.OracleName = "auto",
) -> None:
    """Draw the region, one panel per declared hypothesis. Only what is drawn is traced.

    Three hypotheses give curves, four give solids, and five or six a matrix of projections. More
    give a map of the largest exponents beside the sharpest trade-offs; --declared A --axes B,C
    then draws any other.
    """
    from regionlab.figures.captions import file_labels
    from regionlab.figures.regions import shared_hypotheses
    from regionlab.model.values import names

    for path in outputs:
        check_output_path(path, FIGURE_SUFFIXES)
    if by_truth and declared:
        raise InputError("--by-truth draws one polytope. Drop --declared.")
    kinds = {"--state": state, "--each-state": each_state, "--by-truth": by_truth}
    kinds |= {"--non-adaptive": non_adaptive, "--vary": vary}
    if len(asked := [flag for flag, given in kinds.items() if given]) > 1:
        raise InputError(f"{asked[0]} and {asked[1]} draw different figures. Give one of them.")
    if non_adaptive and len(models) > 1:
        raise InputError("--non-adaptive compares two tests of one model. Give one model.")
    if labels and len(labels) != len(models):
        raise InputError(f"--label: {len(labels)} for {len(models)} models. Give one for each.")
    if vary and (len(models) > 1 or held or pairs or labels):
        raise InputError(
            "--vary draws the solids of one model. Give one, with no --slice, --pairs or --label."
        )
    if len(set(models)) < len(models):
        raise InputError("a model is given twice. Give each once.")
    legend = names("--label", labels) if labels else file_labels(models) if models[1:] else [""]
    effort: dict[str, Any] = {"tolerance": tolerance, "time_limit": time_limit}
    found = {}
    for label, model in zip(legend, models, strict=True):
        whole = regions.opened(model, bits, oracle, state)
        found[label] = regions.traced(model, whole, **effort) if by_truth else whole
    view = regions.view(shared_hypotheses(found), declared, axes, held)
    first = found[legend[0]]
    words: dict[str, Any] = {"notation": notation, "bare": bare, "title": title}
    if non_adaptive:
        if first.constraints is not None:
            raise InputError(
                "--non-adaptive cannot take a region's added constraints. Give its model."
            )
        limits = {name: value for name, value in effort.items() if value is not None}
        with working("Slicing the non-adaptive region"):
            slices, words["caption"] = rl.non_adaptive_slices(
                first.model, unit=first.unit, **limits
            )
        found = {"adaptive": first, "non-adaptive": slices}
    with working("Drawing"):
        figure: Any
        if vary:
            del view["hold"]
            view |= {"constraints": first.constraints, "unit": first.unit}
            figure = rl.plot_budget_solid(first.model, _budget_name(vary), **view, **words)
        elif by_truth:
            del view["declared"]
            parts = {label: rl.truth_region(each) for label, each in found.items()}
            figure = rl.plot_polytope(parts, pairs=pairs, annotate=annotate, **view, **words).figure
        else:
            view |= {"pairs": pairs, "annotate": annotate, "each_state": each_state}
            figure = rl.plot_region(found, **view, **words, **effort)
        for path in outputs:
            report_progress(f"Writing {path}")
            rl.save_figure(figure, path)
    for path in outputs:
        note(f"Wrote {path}")
    if bare:
        show(figure.get_label())


def _budget_name(path: str) -> str:
    if not (path.startswith("budgets.") and path.endswith(".rate")):
        raise InputError(
            f"--vary: {path!r} is not a budget's rate. Write budgets.NAME.rate, or vary anything "
            "else with `regionlab sweep`."
        )
    return path.removeprefix("budgets.").removesuffix(".rate")
