"""Writing a sweep in the format that the file's name asks for."""

import json
from pathlib import Path

from regionlab.analysis.sweeps.result import Sweep
from regionlab.figures.saving import FIGURE_SUFFIXES, save_figure
from regionlab.formats.names import csv_text
from regionlab.support.files import PathLike, as_path, check_output_path, write_file
from regionlab.support.public import Kind, public

SWEEP_SUFFIXES = (".csv", ".json", *FIGURE_SUFFIXES)


@public(sweep=Kind(Sweep, "Give the result of rl.sweep."))
def save_sweep(sweep: Sweep, path: PathLike) -> None:
    """Write a sweep to a file.

    Args:
        sweep: The result of `sweep`.
        path: A .csv or .json gets the table. A .png, .pdf or .svg gets a figure: of the regions if
            they were traced, and otherwise of exponent against value.
    """
    check_output_path(as_path(path), SWEEP_SUFFIXES)
    suffix = Path(path).suffix.lower()
    if suffix == ".csv":
        rows = sweep.rows()
        write_file(path, csv_text([list(rows[0]), *(list(row.values()) for row in rows)]))
    elif suffix == ".json":
        write_file(path, json.dumps(sweep.to_json(), allow_nan=False) + "\n")
    else:
        from regionlab.figures.sweep import plot_sweep, plot_sweep_regions

        save_figure(
            plot_sweep_regions(sweep) if sweep.settings.regions else plot_sweep(sweep), path
        )
