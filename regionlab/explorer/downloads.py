"""The files that the page offers. Each is {"name", "text"} or {"name", "base64"}."""

from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

from regionlab.explorer.scene import MAX_AXES, Scene
from regionlab.explorer.variant import vertex_csv


def model_file(scene: Scene) -> dict[str, str]:
    return {"name": "model.toml", "text": scene.variant.toml}


def vertex_file(scene: Scene) -> dict[str, str]:
    """As from `regionlab export`: every hypothesis if each fits a picture, or else this view."""
    if len(scene.model.hypotheses) <= MAX_AXES + 1 and not scene.hold and not scene.region.gap:
        return {"name": "vertices.csv", "text": scene.variant.vertex_csv}
    return {"name": "vertices-shown.csv", "text": vertex_csv(scene.region)}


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
