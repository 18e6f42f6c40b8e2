import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from regionlab.cli import options, tables
from regionlab.cli.console import note, progress, show, show_json
from regionlab.support.paths import check_output_path
from regionlab.support.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

ROWS_AT_ONCE = 50_000


def command(
    test: Annotated[Path, typer.Argument(metavar="TEST", help="A file from design -o test.json.")],
    data: Annotated[
        Path, typer.Argument(metavar="TABLE", help="The cases, with or without labels.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a decision for each case: .csv.")
    ] = None,
    label: tables.Label = None,
    labels: tables.Labels = None,
    header: tables.Header = None,
    sheet: tables.Sheet = None,
    separator: tables.Separator = None,
    decimal: tables.Decimal = None,
    seed: options.Seed = 0,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Run a saved test on each case of a table.

    It uses only the cells that the test asks for. Where there are labels it counts the errors, and
    the exit status is 1 if they break the test's promise.
    """
    from regionlab.fitting.promises.replay import replay
    from regionlab.fitting.promises.report import replay_report
    from regionlab.support.files import write_file

    if output is not None:
        for source in filter(None, (data, labels)):
            check_output_path(output, [".csv"], source=str(source))
    with progress("Reading the table") as report:
        result = replay(
            test,
            data,
            label=label,
            labels=labels,
            header=header,
            sheet=sheet,
            separator=separator,
            decimal=decimal,
            seed=seed,
            progress=report,
        )
        if output is not None:
            write_file(output, _csv(result.decisions, report))
    if as_json:
        show_json(result.to_json())
    else:
        show(*replay_report(result, full=full))
    note("No decisions were written: name a file with -o." if output is None else f"Wrote {output}")
    if result.broken:
        raise typer.Exit(1)


def _csv(decisions: "pd.DataFrame", progress: Progress) -> bytes:
    """Names from a table stay text in a spreadsheet."""
    from regionlab.formats.names import cell

    parts = [_lines([map(cell, decisions.columns)])]
    for start in range(0, len(decisions), ROWS_AT_ONCE):
        progress(f"Writing decision {start + 1:,} of {len(decisions):,}")
        columns = []
        for _, column in decisions[start : start + ROWS_AT_ONCE].items():
            values = column.to_numpy(object, na_value=None).tolist()
            safe = {value: cell(value) for value in set(values) if isinstance(value, str)}
            columns.append([*map(safe.get, values)] if safe else values)
        parts.append(_lines(zip(*columns, strict=True)))
    return b"".join(parts)


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
