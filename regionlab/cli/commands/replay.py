from pathlib import Path
from typing import Annotated

import typer

import regionlab as rl
from regionlab.cli import options
from regionlab.cli.console import answer, note, working
from regionlab.support.files import check_output_path, write_file
from regionlab.support.progress import report_progress

ROWS_AT_ONCE = 50_000


def command(
    context: typer.Context,
    test: Annotated[Path, typer.Argument(metavar="TEST", help="A file from design -o test.json.")],
    data: Annotated[
        Path, typer.Argument(metavar="TABLE", help="The cases, with or without labels.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a decision for each case: .csv.")
    ] = None,
    label: options.Label = None,
    labels: options.Labels = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    seed: options.Seed = 0,
    full: options.Full = False,
    as_json: options.Json = False,
) -> None:
    """Run a saved test on each case of a table.

    It uses only the cells that the test asks for. Where there are labels it counts the errors, and
    the exit status is 1 if they break the test's promise.
    """
    if output is not None:
        check_output_path(output, [".csv"], data, labels)
    with working("Reading the table"):
        result = rl.replay(**options.passed_on(context))
        if output is not None:
            write_file(output, _csv(result))
    answer(result, as_json, full)
    note("No decisions were written: name a file with -o." if output is None else f"Wrote {output}")
    if result.broken:
        raise typer.Exit(1)


def _csv(result: "rl.Replay") -> bytes:
    """Names from a table stay text in a spreadsheet."""
    from regionlab.formats.names import cell

    decisions, starts = (
        result.decisions,
        [f"{n}; " for n in (*result.read_shares, *result.new_raters)],
    )
    # The lists of sources are many, and need no look if every name in them is harmless.
    harmless = ["sources"] if [*map(cell, starts)] == starts else []
    parts, headings = [], [*map(cell, decisions.columns)]
    for start in range(0, len(decisions), ROWS_AT_ONCE):
        report_progress(f"Writing decision {start + 1:,} of {len(decisions):,}")
        rows = decisions[start : start + ROWS_AT_ONCE].copy()
        for name, texts in rows.drop(columns=harmless).select_dtypes(exclude="number").items():
            rows[name] = texts.map(cell, na_action="ignore")
        header = headings if start == 0 else False
        parts.append(rows.to_csv(header=header, index=False, lineterminator="\n").encode())
    return b"".join(parts)
