"""Writing a figure to a file, whole or not at all."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regionlab.support.errors import require_type
from regionlab.support.files import PathLike, as_path, write_file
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
    check_output_path(as_path(path), FIGURE_SUFFIXES)


def save_figure(figure: "Figure | Axes", path: PathLike) -> None:
    """Save a figure, whole or not at all, and close it.

    Args:
        figure: A matplotlib figure, or any Axes in it.
        path: A .png (300 dots per inch), .pdf or .svg file.
    """
    check_figure_path(path)
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    from regionlab.figures.fonts import fit_fonts, has_only_truetype

    require_type("figure", figure, FigureBase | Axes, "Give what a result's .plot() returns.")
    whole = figure.get_figure(root=True)
    assert whole is not None
    suffix, content = Path(path).suffix.lower(), io.BytesIO()
    fit_fonts(whole)
    # Journals refuse Type 3 fonts, but matplotlib has no other valid way to embed PostScript ones.
    font_type = 42 if has_only_truetype(whole) else 3
    # Given a layout engine, savefig would draw the figure once for the layout and again to save it.
    engine = whole.get_layout_engine()
    if engine is not None:
        engine.execute(whole)
    settings: Any = {"pdf.fonttype": font_type, "svg.hashsalt": "regionlab"}
    with rc_context(
        settings | {"figure.autolayout": False, "figure.constrained_layout.use": False}
    ):
        whole.set_layout_engine(None)
        try:
            whole.savefig(content, format=suffix[1:], dpi=DOTS_PER_INCH, metadata=METADATA[suffix])
        finally:
            whole.set_layout_engine(engine)
    write_file(path, content.getvalue())
    if whole.canvas.manager is not None:
        from matplotlib import pyplot

        pyplot.close(whole)
