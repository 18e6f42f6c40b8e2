"""Writing a figure to a file, whole or not at all."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from regionlab.support.files import PathLike, write_file
from regionlab.support.paths import check_output_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DOTS_PER_INCH = 300
# Without a date, one figure always gives the same bytes.
METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".pdf": {"CreationDate": None},
    ".svg": {"Date": None},
}
FIGURE_SUFFIXES = tuple(METADATA)


def check_figure_path(path: PathLike) -> None:
    """Refuse a path that `save_figure` would refuse. It is instant: call it before long work."""
    check_output_path(Path(path), FIGURE_SUFFIXES)


def save_figure(figure: "Figure | Axes", path: PathLike) -> None:
    """Save a figure, or the one that some Axes are in, as PNG, PDF or SVG, and close it."""
    check_figure_path(path)
    from matplotlib import pyplot, rc_context

    whole = figure.get_figure(root=True)
    assert whole is not None
    suffix, content = Path(path).suffix.lower(), io.BytesIO()
    # Journals refuse the Type 3 fonts that matplotlib embeds by default.
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "regionlab"}):
        whole.savefig(content, format=suffix[1:], dpi=DOTS_PER_INCH, metadata=METADATA[suffix])
    write_file(path, content.getvalue())
    pyplot.close(whole)
