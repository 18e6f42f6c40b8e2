import csv
from pathlib import Path
from typing import Annotated, Any

import typer

import regionlab as rl
from regionlab.cli import options
from regionlab.cli.console import answer, draw, note, working
from regionlab.support.errors import InputError
from regionlab.support.files import check_output_path

MODEL_SUFFIXES = (".toml", ".json")


def _split(given: list[str] | None) -> list[str]:
    """Lists are written as CSV, so a name that holds a comma goes in double quotes."""
    lines = (text.replace("\n", " ") for text in given or ())
    return [name for row in csv.reader(lines, skipinitialspace=True) for name in row if name]


def _names(help_text: str, metavar: str = "A,B,...") -> Any:
    return typer.Option(metavar=metavar, help=help_text, callback=_split)


def _text(help_text: str, metavar: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text)


def command(
    context: typer.Context,
    data: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE", help="A CSV, TSV, workbook, ARFF, Parquet or JSON Lines file."
        ),
    ],
    label: options.Label = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the model: .toml or .json.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing model.")] = False,
    figure: Annotated[
        Path | None, options.figure_flag(help="Draw the region with its band")
    ] = None,
    case: Annotated[
        str | None, _text("Rows that share this column's value are one case.", "COLUMN")
    ] = None,
    stream: Annotated[
        bool,
        typer.Option("--stream", help="Rows are in time order; a stretch of one label is a case."),
    ] = False,
    unit: options.Unit = None,
    long: Annotated[
        list[str] | None, _names("The table has one reading to a row.", "ITEM,SOURCE,READING")
    ] = None,
    labels: options.Labels = None,
    repeats: Annotated[
        str | None, _text("Which of a source's readings of one item to keep.", "first|last")
    ] = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    missing: Annotated[
        list[str] | None, _text("More cells that mean no reading.", "[COLUMN=]CODE,...")
    ] = None,
    literal: Annotated[list[str] | None, _names("Cells such as NA that are categories.")] = None,
    keep_case: Annotated[
        bool, typer.Option("--keep-case", help="Aa and AA are different categories.")
    ] = False,
    classes: Annotated[list[str] | None, _names("Only these classes, in this order.")] = None,
    merge: Annotated[
        list[str] | None, _text("Join classes into one. Repeat for more.", "NAME=A,B,...")
    ] = None,
    columns: Annotated[list[str] | None, _names("Only these sources.")] = None,
    exclude: Annotated[list[str] | None, _names("Leave these out.")] = None,
    categorical: Annotated[list[str] | None, _names("Fit these as categories.")] = None,
    gaussian: Annotated[list[str] | None, _names("Fit these as Gaussian.")] = None,
    binned: Annotated[list[str] | None, _names("Cut these into bins.")] = None,
    group: Annotated[
        list[str] | None, _text("Fit these jointly. Repeat for more.", "A,B,...")
    ] = None,
    max_sources: Annotated[
        int | None, typer.Option(help="Sources per slot. The default is 1, or the largest group.")
    ] = None,
    cost: Annotated[list[str] | None, _names("Prices. Others are free.", "A=4,B=1,...")] = None,
    budget: Annotated[
        float | None, _text("Expected spending per slot. By default, enough.", "RATE")
    ] = None,
    smoothing: Annotated[float, typer.Option(help="Added to every count.")] = 1.0,
    min_count: Annotated[int, typer.Option(help="Readings a source needs in every class.")] = 10,
    replicates: Annotated[
        int | None, typer.Option(help="Of the bootstrap, usually 200; 0 for no intervals.")
    ] = None,
    level: Annotated[float, typer.Option(help="Of the intervals.")] = 0.95,
    seed: options.Seed = 0,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Estimate a model from a table of labelled data.

    Prints what each column became, and beside each exponent that the model promises, an interval
    and what held-out cases deliver.
    """
    from regionlab.fitting.record import for_folder

    if output is not None:
        _check_output(output, force, data, labels)
    with working("Reading the table"):
        result = rl.fit(
            **options.passed_on(context, "force", "figure", "missing", "merge", "group", "cost"),
            missing=[code for text in missing or () for code in _codes(text)],
            merge=_merges(merge or []),
            groups=[_split([members]) for members in group or ()],
            costs=_costs(cost or []),
        )
    draw(result, figure)
    if output is not None:
        rl.save(for_folder(result.model, output.parent), output)
    answer(result, as_json, full)
    note("No model was written: name a file with -o." if output is None else f"Wrote {output}")


def _check_output(path: Path, force: bool, *tables: Path | None) -> None:
    if path.suffix.lower() not in MODEL_SUFFIXES:
        raise InputError(
            f"{path}: -o names the model, a .toml or .json file. To draw, use --figure."
        )
    check_output_path(path, MODEL_SUFFIXES, *tables)
    if path.exists() and not force:
        raise InputError(f"{path}: this file exists. Choose another name, or add --force.")


def _costs(entries: list[str]) -> dict[str, str]:
    costs = {}
    for entry in entries:
        name, equals, price = entry.rpartition("=")
        if not equals or name in costs:
            raise InputError(f"--cost: cannot use {entry!r}. Give each source once, as camera=4.")
        costs[name] = price
    return costs


def _codes(text: str) -> list[str]:
    """In "insulin=0,999" both codes are insulin's, and in "999,insulin=0" the first is for all."""
    column, codes = "", []
    for entry in _split([text]):
        named, equals, code = entry.rpartition("=")
        column = named + equals if named else column
        codes.append(column + (code if named else entry))
    return codes


def _merges(texts: list[str]) -> dict[str, list[str]]:
    """Without a name, the joined class is called "A+B"."""
    merges: dict[str, list[str]] = {}
    for text in texts:
        name, equals, rest = text.partition("=")
        members = _split([rest if equals else text])
        if not members or not name.strip():
            raise InputError(f"--merge: cannot use {text!r}. Write it as disease=1,2,3.")
        merges.setdefault(name if equals else "+".join(members), []).extend(members)
    return merges
