"""`explore`: the offline page, which carries its answers with it."""

import html
from dataclasses import dataclass, field

from regionlab.explorer.document import page_html
from regionlab.explorer.editing import Scenes
from regionlab.explorer.gathering import Gathering
from regionlab.explorer.scene import Settings, State
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import whole_seed
from regionlab.support.files import PathLike, write_file
from regionlab.support.progress import Progress
from regionlab.support.public import public
from regionlab.support.spelling import option


@dataclass(frozen=True, eq=False)
class Page:
    """An interactive page that works offline. In Jupyter it shows itself in a frame.

    Attributes:
        html: The whole page, as text.
        left_out: A sentence for each part that the page lacks, with the reason. The page itself
            lists them too.
    """

    html: str = field(repr=False)
    left_out: tuple[str, ...]

    def save(self, path: PathLike) -> None:
        """Write the page to an .html file."""
        write_file(path, self.html)

    def _repr_html_(self) -> str:
        look = "width: 100%; height: 800px; border: 0"
        return f'<iframe srcdoc="{html.escape(self.html)}" style="{look}"></iframe>'


@public(model=A_MODEL)
def explore(
    model: Model,
    *,
    tolerance: float | None = None,
    time_limit: float | None = None,
    unit: str = "nats",
    simulate: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Page:
    """Make one self-contained page about a model.

    It holds the region with its policies and its verdict, a slider for each budget, and the
    non-adaptive region for comparison.

    Args:
        model: The model to show.
        tolerance: Trace only to this relative gap. A picture with too many vertices for a browser
            is traced more coarsely, and says so.
        time_limit: Seconds of computing for the page, by default a few. What does not fit is left
            out. Simulated tests get as long again, by default 10 seconds.
        unit: "nats" or "bits".
        simulate: Also show the exponents that simulated tests reach.
        seed: The seed of those simulations.
        progress: Called with a line of text at each step.

    Returns:
        The page, to save or to show in a notebook.

    Examples:
        >>> import regionlab as rl
        >>> page = rl.explore(rl.load("chernoff"))
        >>> page.html.startswith("<!doctype html>")
        True
    """
    scenes = Scenes(model, Settings(tolerance, time_limit, unit, whole_seed(seed)))
    return offline_page(scenes, State(), ["simulated"] if simulate else [])


def offline_page(scenes: Scenes, state: State, compared: list[str], address: str = "") -> Page:
    """Its own model has the edits of `state`. It opens on `address`, which spells that state."""
    gathering = Gathering(scenes, state, compared)
    stored, unit = gathering.gather(), scenes.start.settings.unit
    stored["toSimulate"] = "" if "simulated" in compared else option("simulate", True)
    text = page_html(gathering.model, unit, is_live=False, opening=address, **stored)
    return Page(text, tuple(stored["leftOut"]))
