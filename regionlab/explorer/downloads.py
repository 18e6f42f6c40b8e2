"""The files that the page offers. Each is {"name", "text"} or {"name", "base64"}."""

from base64 import b64encode
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from regionlab.explorer.scene import MAX_AXES, Scene
from regionlab.explorer.variant import Variant
from regionlab.formats.tables import csv_text, vertex_rows
from regionlab.model.file import model_to_toml
from regionlab.region.result import Region


def model_file(scene: Scene) -> dict[str, str]:
    return {"name": "model.toml", "text": _toml(scene.variant)}


def vertex_file(scene: Scene) -> dict[str, str]:
    """As from `regionlab export`: every hypothesis if each fits a picture, or else this view."""
    if len(scene.model.hypotheses) <= MAX_AXES + 1 and not scene.hold and not scene.region.gap:
        return {"name": "vertices.csv", "text": _all_vertices(scene.variant)}
    return {"name": "vertices-shown.csv", "text": _csv(scene.region)}


def figure_file(scene: Scene) -> dict[str, str]:
    """As from `regionlab plot`, with the axes in the reader's order."""
    # Imported here, because only this download needs matplotlib.
    from regionlab.figures.regions import plot_region
    from regionlab.figures.saving import save_figure

    axes = [scene.model.hypotheses[truth] for truth in scene.state.axes]
    if scene.is_rectangle:
        figure = plot_region(scene.region)
    else:
        figure = plot_region(
            scene.variant.region, declared=scene.declared, axes=axes, hold=scene.hold
        )
    with TemporaryDirectory() as folder:
        path = Path(folder, "figure.pdf")
        save_figure(figure, path)
        return {"name": path.name, "base64": b64encode(path.read_bytes()).decode()}


@lru_cache(1)
def _toml(variant: Variant) -> str:
    return model_to_toml(variant.model)


@lru_cache(1)
def _all_vertices(variant: Variant) -> str:
    settings = variant.settings
    return _csv(variant.region.view(tolerance=settings.tolerance, time_limit=settings.time_limit))


def _csv(region: Region) -> str:
    return csv_text(vertex_rows(region.subregions, region.model.hypotheses, pareto_only=False))
