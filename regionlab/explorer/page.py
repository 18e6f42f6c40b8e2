"""`explore`: the offline page, which carries its answers with it."""

import html
from dataclasses import dataclass, field

from regionlab.explorer.document import page_html
from regionlab.explorer.gathering import Gathering
from regionlab.explorer.variant import Settings, Variant, compile_tracer
from regionlab.model.model import A_MODEL, Model
from regionlab.sequential.simulator.runs import whole_seed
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
    time_limit: float = 10,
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
        time_limit: Seconds for each of: the declared hypotheses, the sliders, the other choices of
            axes, the verification, the non-adaptive region and the simulated points. What does not
            fit is left out.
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
    start = Variant(model, Settings(tolerance, time_limit, unit, whole_seed(seed)))
    compile_tracer()
    gathering = Gathering(start)
    gathering.add_hypotheses()
    gathering.add_sliders()
    gathering.add_other_axes()
    gathering.add_verdicts()
    gathering.add_non_adaptive()
    if simulate:
        gathering.add_simulated()
    text = page_html(
        model,
        unit,
        is_live=False,
        groups=[{"title": "", "fields": gathering.sliders}],
        stored=gathering.store.to_json(gathering.scenes),
        leftOut=gathering.left_out,
        toSimulate="" if simulate else option("simulate", True),
    )
    return Page(text, tuple(gathering.left_out))
