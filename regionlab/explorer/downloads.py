"""The files that the page offers. Each is {"name", "text"} or {"name", "base64"}."""

from base64 import b64encode
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from regionlab.explorer import overlays
from regionlab.explorer.scene import MAX_AXES, REMEMBERED, Scene, Variant
from regionlab.formats.tables import csv_text, vertex_rows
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
    return csv_text(vertex_rows(region.subregions, region.model.hypotheses, pareto_only=False))


def figure_file(scene: Scene, compared: Collection[str]) -> dict[str, str]:
    """As from `regionlab plot`, with the axes in the reader's order, and what is `compared`."""
    # Imported here, because only this download needs matplotlib.
    from regionlab.figures.regions import panels, plot_region
    from regionlab.figures.saving import save_figure

    regions, captions = {}, []
    if "nonAdaptive" in compared:
        regions["non-adaptive"], statement = overlays.non_adaptive_view(scene)
        captions.append(statement)
    if "start" in compared and scene.start and not scene.start.is_empty:
        regions["starting model"] = scene.start.region
    if "states" in compared:
        regions |= {f"in state {state}": alone for state, alone in scene.outlines.items()}
    simulated = overlays.simulated(scene) if "simulated" in compared else None
    if simulated:
        horizons = ", ".join(f"{run['horizon']:g}" for run in simulated["runs"])
        captions.append(f"Squares: T = {horizons}, hollow if only guaranteed.")
        captions.append(simulated["statement"])
    names = {"starting model": "edited model", "non-adaptive": "adaptive"}
    own = next((names[k] for k in names if k in regions), "in every state" if regions else "")
    axes = [scene.model.hypotheses[truth] for truth in scene.state.axes] or scene.truths
    view: dict[str, Any] = {} if scene.is_rectangle else {"declared": scene.declared, "axes": axes}
    figure = plot_region({own: scene.region} | regions, caption=" ".join(captions), **view)
    if simulated:
        (panel,) = panels(figure).values()
        _mark_runs(panel, simulated["runs"], [*map(scene.truths.index, axes)])
    with TemporaryDirectory() as folder:
        path = Path(folder, "figure.pdf")
        save_figure(figure, path)
        return {"name": path.name, "base64": b64encode(path.read_bytes()).decode()}


def _mark_runs(panel: Any, runs: list[dict[str, Any]], columns: list[int]) -> None:
    places = np.array([run["place"] for run in runs], dtype=float)[:, columns]
    for axis, place in zip("xyz", places.T, strict=False):
        low, high = getattr(panel, f"get_{axis}lim")()
        high = max(high, 1.1 * np.nan_to_num(place).max())
        getattr(panel, f"set_{axis}lim")(low, high)
        place[np.isnan(place)] = high
    for run, place in zip(runs, places, strict=True):
        fill = "black" if all(run["measured"]) else "white"
        panel.plot(*place[:, None], "s", ms=3, color="black", mfc=fill, clip_on=False)
