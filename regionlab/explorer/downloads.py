"""The files that the page offers. Each is {"name", "text"} or {"name", "base64"}."""

import math
from base64 import b64encode
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from regionlab.explorer import overlays
from regionlab.explorer.scene import MAX_AXES, REMEMBERED, Scene, Variant
from regionlab.figures import views
from regionlab.figures.saving import save_figure
from regionlab.formats.export import ExportRequest
from regionlab.formats.names import csv_text
from regionlab.formats.writers.csv_table import vertex_rows
from regionlab.model.file import model_to_toml
from regionlab.region.result import Region


@lru_cache(REMEMBERED)
def model_file(variant: Variant) -> dict[str, str]:
    return {"name": "model.toml", "text": model_to_toml(variant.model)}


def vertex_file(scene: Scene) -> dict[str, str]:
    """As from `regionlab export`: every hypothesis if each fits a picture, or else this view."""
    if len(scene.model.hypotheses) <= MAX_AXES + 1 and not scene.held and not scene.region.gap:
        return {"name": "vertices.csv", "text": _all_vertices(scene.variant)}
    return {"name": "vertices-shown.csv", "text": _csv(scene.region)}


@lru_cache(REMEMBERED)
def _all_vertices(variant: Variant) -> str:
    tolerance, seconds = variant.settings.tolerance, variant.settings.seconds_per_answer
    return _csv(variant.region.view(tolerance=tolerance, time_limit=seconds))


def _csv(region: Region) -> str:
    return csv_text(vertex_rows(ExportRequest(region)))


def figure_file(scene: Scene, compared: Collection[str]) -> dict[str, str]:
    """As from `regionlab plot`, with the axes in the reader's order, and what is `compared`."""
    # Imported here, because only this download needs matplotlib.
    from regionlab.figures.drawing import layers_of, outlines_of
    from regionlab.figures.layout import PageWords, panel_figure
    from regionlab.figures.panel import Panel, PanelOptions

    regions, words, marks = {}, PageWords(scene.model.title), None
    states = scene.outlined if "states" in compared else []
    own = "in every state" if states else ""
    if "nonAdaptive" in compared:
        regions["non-adaptive"], statement = overlays.non_adaptive_view(scene)
        own, words = "adaptive", words.saying(statement)
    if "start" in compared and scene.start and not scene.start.is_empty:
        own, regions["starting model"] = "edited model", scene.start.region
    parts = {
        label: views.rectangle(region) if scene.is_rectangle else region[scene.declared]
        for label, region in ({own: scene.region} | regions).items()
    }
    axes = [scene.model.hypotheses[truth] for truth in scene.state.axes] or scene.truths
    if "simulated" in compared:
        simulated = overlays.simulated(scene)
        marks = _marks(scene, parts[own], axes, simulated["runs"])
        words = words.saying(simulated["statement"])
    effort = views.SharedEffort(scene.drawn[0] or None)
    options = PanelOptions(annotate=not (own or marks), effort=effort)
    outlines = outlines_of(states, after=len(parts))
    panel = Panel(layers_of(parts), axes, options, marks=marks, outlines=outlines)
    with TemporaryDirectory() as folder:
        path = Path(folder, "figure.pdf")
        save_figure(panel_figure([panel], words, pairs=bool(states) or len(parts) > 2), path)
        return {"name": path.name, "base64": b64encode(path.read_bytes()).decode()}


def _marks(scene: Scene, part: Any, axes: list[str], runs: list[dict[str, Any]]) -> list[Any]:
    """The max-min point, and a square for each test that aims at it."""
    from regionlab.figures import style
    from regionlab.figures.drawing import MAX_MIN_MARKER, Marks

    look = MAX_MIN_MARKER | {"color": style.PALETTE[0]}
    marks = [Marks(views.max_min_mark(part, axes, {}), "max-min point", look)]
    for run, shade in zip(runs, style.shades(len(runs)), strict=True):
        place = [run["place"][scene.truths.index(truth)] for truth in axes]
        is_bound = not all(run["measured"])
        look = {"marker": "s", "ms": 3.5, "color": shade, "mfc": "white" if is_bound else shade}
        label = f"simulated, T = {run['horizon']:g}" + ", only guaranteed" * is_bound
        marks.append(Marks([[math.inf if e is None else e for e in place]], label, look))
    return marks
