"""Writing a figure to a file, whole or not at all."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regionlab.support.errors import require_type
from regionlab.support.files import PathLike, as_path, check_output_path, write_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DOTS_PER_INCH = 300
# Without a date, one figure always gives the same bytes.
METADATA = {".png": {}, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
FIGURE_SUFFIXES = tuple(METADATA)


def save_figure(figure: "Figure | Axes", path: PathLike) -> None:
    """Save a figure, whole or not at all, and close it.

    Args:
        figure: A matplotlib figure, or any Axes in it.
        path: A .png (300 dots per inch), .pdf or .svg file.
    """
    check_output_path(as_path(path), FIGURE_SUFFIXES)
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    from regionlab.figures.fonts import fit_fonts, is_truetype

    require_type("figure", figure, FigureBase | Axes, "Give what a result's .plot() returns.")
    whole: Any = figure.get_figure(root=True)
    suffix, content = Path(path).suffix.lower(), io.BytesIO()
    # Journals refuse Type 3 fonts, but matplotlib has no other valid way to embed PostScript ones.
    font_type = 42 if all(map(is_truetype, fit_fonts(whole))) else 3
    with rc_context({"pdf.fonttype": font_type, "svg.hashsalt": "regionlab"}):
        whole.savefig(content, format=suffix[1:], dpi=DOTS_PER_INCH, metadata=METADATA[suffix])
    write_file(path, content.getvalue())
    if whole.canvas.manager is not None:
        from matplotlib import pyplot

        pyplot.close(whole)
