"""`explore`: gather what is known about a model into one page."""

import html
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs

from regionlab.explorer import extras
from regionlab.explorer.allowance import small_region, within
from regionlab.explorer.shapes import Choices, axis_choices, region_shapes, vertex_file
from regionlab.figures.style import PALETTE
from regionlab.model.file import model_to_toml
from regionlab.model.model import Model
from regionlab.region.report import assumption_lines
from regionlab.region.result import Region
from regionlab.sequential.runs import whole_seed
from regionlab.support.errors import InputError, RegionlabError, TooLargeError
from regionlab.support.files import PathLike, write_file
from regionlab.support.progress import Progress, silent

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("words.js", "traces.js", "page.js")
SECONDS = 10.0
MAX_VERTICES = 4000
# Every choice of axes is worked out beforehand, and there are about M⁴/6 choices of three.
MAX_HYPOTHESES, MAX_HYPOTHESES_FOR_SOLIDS = 20, 12
MAX_SLIDERS = 8


@dataclass(frozen=True, eq=False)
class Page:
    """`left_out` says what the page lacks and why, as the page itself does."""

    html: str = field(repr=False)
    left_out: tuple[str, ...]

    def save(self, path: PathLike) -> None:
        write_file(path, self.html)

    def _repr_html_(self) -> str:
        look = "width: 100%; height: 800px; border: 0"
        return f'<iframe srcdoc="{html.escape(self.html)}" style="{look}"></iframe>'


def explore(
    model: Model,
    *,
    tolerance: float | None = None,
    time_limit: float = SECONDS,
    unit: str = "nats",
    seed: int = 0,
    progress: Progress = silent,
) -> Page:
    """One self-contained page: the region, budget sliders, the non-adaptive region, simulated
    points and the verification verdict.

    tolerance: as for `exponent_region`. A region too large for a page is traced more coarsely.
    time_limit: seconds for each of those five parts. One that needs more is left out.
    """
    count, seed = len(model.hypotheses), whole_seed(seed)
    if not 0 < time_limit < math.inf:
        raise InputError(f"time limit: {time_limit} is not allowed. Give a positive number.")
    if count > MAX_HYPOTHESES:
        raise TooLargeError(
            f"hypotheses: {count} is past the page's limit of {MAX_HYPOTHESES}. "
            "Use `regionlab plot` with --declared and --axes."
        )
    region = small_region(
        model,
        MAX_VERTICES,
        tolerance=tolerance,
        seconds=time_limit / 4,
        unit=unit,
        progress=progress,
    )
    left_out = []
    if model.is_polyhedral and region.gap > (tolerance or 0):
        left_out.append(
            f"The exact region: it is too large for a page, or for the time limit. This is an "
            f"inner bound with a gap of {region.gap:.2g}. `regionlab export` gives all of it."
        )
    if count > MAX_HYPOTHESES_FOR_SOLIDS:
        left_out.append(f"Three axes at once: the limit is {MAX_HYPOTHESES_FOR_SOLIDS} hypotheses.")
    choices = axis_choices(region, 3 if count <= MAX_HYPOTHESES_FOR_SOLIDS else 2)
    data = _description(region)
    data |= {"shapes": region_shapes(region, choices, progress), "file": vertex_file(region)}
    data["sliders"] = _sliders(region, choices, time_limit, progress, left_out)
    with _optional("The non-adaptive region", left_out):
        data["nonAdaptive"] = extras.non_adaptive(region, choices, time_limit, progress)
    with _optional("Simulated points", left_out):
        data["simulated"] = extras.simulated(region, seed, time_limit, progress)
    with _optional("Verification", left_out):
        data["verdict"] = extras.verdict(region, time_limit, progress)
    return Page(_render(data | {"leftOut": left_out}), tuple(left_out))


@contextmanager
def _optional(part: str, left_out: list[str]) -> Iterator[None]:
    try:
        yield
    except RegionlabError as error:
        left_out.append(f"{part}: {error}")


def _description(region: Region) -> dict[str, Any]:
    model = region.model
    return {
        "format": "regionlab.explorer/1",
        "title": model.title or "Error exponent region",
        "unit": region.unit,
        "hypotheses": model.hypotheses,
        "palette": PALETTE,
        "model": model_to_toml(model),
        "assumptions": assumption_lines(region.assumptions, full=False),
    }


def _sliders(
    region: Region, choices: Choices, seconds: float, progress: Progress, left_out: list[str]
) -> list[dict[str, Any]]:
    """Budgets on many sources come first. A slider that runs out of time keeps its stops."""
    budgets, report = region.model.budgets, within(seconds, progress)
    sliders: list[dict[str, Any]] = []
    waiting = sorted(budgets, key=lambda name: -sum(map(bool, budgets[name].cost.values())))
    reason = f"the limit is {MAX_SLIDERS} sliders. Use `regionlab sweep`."
    while waiting and len(sliders) < MAX_SLIDERS:
        name = waiting.pop(0)
        stops: list[dict[str, Any]] = [{"rate": budgets[name].rate}]
        is_late = False
        try:
            stops.extend(extras.slider_stops(region, name, choices, seconds / 4, report))
        except RegionlabError as error:
            left_out.append(f"{'Part of the' if stops[1:] else 'The'} slider for {name}: {error}")
            is_late = isinstance(error, TooLargeError)
        if stops[1:]:
            sliders.append({"name": name, "stops": sorted(stops, key=lambda stop: stop["rate"])})
        if is_late:
            reason = "no time was left for them."
            break
    if waiting:
        left_out.append(f"Sliders for the other budgets ({len(waiting)}): {reason}")
    return sliders


def _render(data: dict[str, Any]) -> str:
    def asset(name: str) -> str:
        return (ASSETS / name).read_text(encoding="utf-8")

    return Template(asset("page.html")).substitute(
        title=html.escape(data["title"]),
        style=asset("page.css"),
        # With no "<" in it, no name can end the script element that holds the data.
        data=json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
        script="\n".join(map(asset, SCRIPTS)),
    )
