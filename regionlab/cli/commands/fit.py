import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from regionlab.cli import options
from regionlab.cli.console import note, progress, show, show_json
from regionlab.support.errors import InputError
from regionlab.support.paths import check_output_path

MODEL_SUFFIXES = (".toml", ".json")


def _names(help_text: str, metavar: str = "A,B,...") -> Any:
    return typer.Option(metavar=metavar, help=help_text)


def command(
    data: Annotated[Path, typer.Argument(metavar="TABLE", help="A CSV, TSV or xlsx file.")],
    label: Annotated[
        str | None, _names("The column of classes: a name, a position from 1, or last.", "COLUMN")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the model: .toml or .json.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing model.")] = False,
    figure: Annotated[
        Path | None, typer.Option(help="Draw the region with its band: .png, .pdf or .svg.")
    ] = None,
    long: Annotated[
        list[str] | None, _names("The table has one reading to a row.", "ITEM,SOURCE,READING")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="For a long table: a table of items and their classes.")
    ] = None,
    repeats: Annotated[
        str | None, _names("Which of a source's readings of one item to keep.", "first|last")
    ] = None,
    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether columns have names.")
    ] = None,
    sheet: Annotated[str | None, _names("The workbook's sheet.", "NAME")] = None,
    decimal: Annotated[str | None, _names("The decimal mark: . or ,", "MARK")] = None,
    missing: Annotated[list[str] | None, _names("More cells that mean unavailable.")] = None,
    keep_case: Annotated[
        bool, typer.Option("--keep-case", help="Aa and AA are different categories.")
    ] = False,
    classes: Annotated[list[str] | None, _names("Only these classes, in this order.")] = None,
    columns: Annotated[list[str] | None, _names("Only these sources.")] = None,
    exclude: Annotated[list[str] | None, _names("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, _names("Fit these as categories.")] = None,
    gaussian: Annotated[list[str] | None, _names("Fit these as Gaussian.")] = None,
    binned: Annotated[list[str] | None, _names("Cut these into bins.")] = None,
    group: Annotated[list[str] | None, _names("Fit these jointly. Repeat for more.")] = None,
    max_sources: Annotated[
        int | None, typer.Option(help="Sources per slot. The default is 1, or the largest group.")
    ] = None,
    cost: Annotated[list[str] | None, _names("Prices. Others are free.", "A=4,B=1,...")] = None,
    budget: Annotated[float | None, _names("Expected spending per slot.", "RATE")] = None,
    smoothing: Annotated[float, typer.Option(help="Added to every count.")] = 1.0,
    min_count: Annotated[int, typer.Option(help="Readings a source needs in every class.")] = 10,
    replicates: Annotated[int, typer.Option(help="Of the bootstrap; 0 for no intervals.")] = 200,
    level: Annotated[float, typer.Option(help="Of the intervals.")] = 0.95,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Estimate a model from a table of labelled data.

    Prints what each column became, and beside each exponent that the model promises, an interval
    and what held-out rows deliver.
    """
    from regionlab.figures.saving import check_figure_path, save_figure
    from regionlab.fitting.fit import fit
    from regionlab.fitting.report import fit_report
    from regionlab.model.file import save

    if output is not None:
        _check_output(output, force)
    if figure is not None:
        check_figure_path(figure)
    with progress("Reading the table") as report:
        result = fit(
            data,
            label,
            labels=labels,
            long=_split(long),
            repeats=repeats,
            header=header,
            sheet=sheet,
            decimal=decimal,
            missing=_split(missing),
            keep_case=keep_case,
            classes=_split(classes),
            columns=_split(columns),
            exclude=_split(exclude),
            categorical=_split(categorical),
            gaussian=_split(gaussian),
            binned=_split(binned),
            groups=[_split([members]) for members in group or ()],
            max_sources=max_sources,
            costs=_costs(_split(cost)),
            budget=budget,
            smoothing=smoothing,
            min_count=min_count,
            replicates=replicates,
            level=level,
            seed=seed,
            progress=report,
        )
        if figure is not None:
            save_figure(result.plot(progress=report), figure)
    if output is not None:
        save(result.model, output)
    if as_json:
        show_json(result.to_json())
    else:
        show(*fit_report(result))
    if figure is not None:
        note(f"Wrote {figure}")
    note("No model was written: name a file with -o." if output is None else f"Wrote {output}")


def _check_output(path: Path, force: bool) -> None:
    if path.suffix.lower() not in MODEL_SUFFIXES:
        raise InputError(
            f"{path}: -o names the model, a .toml or .json file. To draw, use --figure."
        )
    check_output_path(path, MODEL_SUFFIXES)
    if path.exists() and not force:
        raise InputError(f"{path}: this file exists. Choose another name, or add --force.")


def _split(given: list[str] | None) -> list[str]:
    """Lists are written as CSV, so a name that holds a comma goes in double quotes."""
    lines = (text.replace("\n", " ") for text in given or ())
    return [name for row in csv.reader(lines, skipinitialspace=True) for name in row if name]


def _costs(entries: list[str]) -> dict[str, str]:
    costs = {}
    for entry in entries:
        name, equals, price = entry.rpartition("=")
        if not equals or name in costs:
            raise InputError(f"--cost: cannot use {entry!r}. Give each source once, as camera=4.")
        costs[name] = price
    return costs
