from pathlib import Path
from typing import Annotated

import typer

import regionlab as rl
from regionlab.cli import options
from regionlab.cli.console import note, show, show_json
from regionlab.support.errors import InputError, unknown
from regionlab.support.files import read_text, write_file
from regionlab.support.text import table


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Print this example's model file.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Copy it to a new .toml or .json file instead."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """List the packaged models, or copy one to start from."""
    from regionlab.model.document import model_to_json

    files = rl.example_files()
    if name is None:
        if output is not None:
            raise InputError(f"-o copies one example. Name one of {', '.join(files)}.")
        _list(files, as_json)
    elif name not in files:
        raise unknown("example", name, files)
    elif output is not None:
        if output.exists():
            raise InputError(f"{output}: it exists, and may hold your work. Use another name.")
        if output.suffix.lower() == ".toml":  # Copied as text, to keep its comments.
            write_file(output, read_text(files[name]))
        else:
            rl.save(rl.load(files[name]), output)
        note(f"Wrote {output}")
    elif as_json:
        show_json(model_to_json(rl.load(files[name])))
    else:
        print(read_text(files[name]), end="")


def _list(files: dict[str, Path], as_json: bool) -> None:
    headers = ["name", "hypotheses", "sources", "budgets", "title"]
    models = {name: rl.load(path) for name, path in files.items()}
    rows: list[list[str | float]] = [
        [name, len(model.hypotheses), len(model.sources), len(model.budgets), model.title]
        for name, model in models.items()
    ]
    if as_json:
        show_json({"examples": [dict(zip(headers, row, strict=True)) for row in rows]})
    else:
        show(
            table(["name", "title"], [[name, model.title] for name, model in models.items()]),
            "",
            "See one's region:  regionlab region NAME -o figure.png",
            "Start from one:    regionlab examples NAME -o model.toml",
        )
