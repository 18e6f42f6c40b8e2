"""One target at several horizons: the measured exponents move out to the frontier."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from regionlab.model.model import A_MODEL, Model
from regionlab.region.compute import exponent_region
from regionlab.sequential.designing.paper import PaperTest
from regionlab.sequential.simulator.report import convergence_report
from regionlab.sequential.simulator.result import Simulation
from regionlab.sequential.simulator.runs import checked_horizon, whole_seed
from regionlab.sequential.simulator.simulation import simulate
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, TooLargeError
from regionlab.support.progress import Progress, stage
from regionlab.support.public import Kind, public
from regionlab.support.text import short_list

# The paper's guarantee is followed for this many powers of ten after it begins.
DECADES, POINTS = 4, 60
# The figure has a panel for each declared hypothesis up to this many. It needs no exact region.
MAX_PANELS, FIGURE_TOLERANCE = 6, 2e-3


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Convergence(Displayed):
    """Simulations by rising horizon, beside what the paper proves of its own test.

    Attributes:
        simulations: One for each horizon.
        paper_curve: (T, guaranteed share) from the first T at which that test does not guess.
        paper_note: Where that test stops guessing, or why it does not apply.
    """

    simulations: tuple[Simulation, ...]
    paper_curve: tuple[tuple[float, float], ...]
    paper_note: str

    @property
    def achieved(self) -> bool:
        """At the longest horizon."""
        return self.simulations[-1].achieved

    def plot(self, *, notation: Any = "words") -> Any:
        """A matplotlib figure: the points over each sub-region, and the share against T.

        Args:
            notation: "words", or "paper" for e_{m|θ} on the axes.
        """
        from regionlab.figures.convergence import plot_convergence

        model, region = self.simulations[0].premises.model, None
        if len(model.hypotheses) <= MAX_PANELS:
            region = exponent_region(model, tolerance=FIGURE_TOLERANCE)
        return plot_convergence(self, region, notation)

    def to_json(self) -> dict[str, Any]:
        """The longest horizon's simulation, with all of them under "horizons"."""
        documents = [simulation.to_json() for simulation in self.simulations]
        return documents[-1] | {
            "format": "regionlab.convergence/1",
            "horizons": documents,
            "paper_curve": [{"horizon": t, "guaranteed_share": s} for t, s in self.paper_curve],
            "paper_note": self.paper_note,
        }

    def _report(self, full: bool = False) -> Report:
        return convergence_report(self, full=full)

    def _summary(self) -> str:
        return short_list(f"{s.share:.1%} at T = {s.horizon:g}" for s in self.simulations)


@public(model=A_MODEL, horizons=Kind(Iterable, "Give a list, such as [100, 1000]."))
def convergence(
    model: Model,
    horizons: Iterable[float],
    *,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Convergence:
    """`simulate` at each horizon. Each result equals the lone one.

    Args:
        model: The model.
        horizons: The bounds on the mean stopping time, in slots.
        seed, progress, options: As for `simulate`: `target`, `rule`, `test`, `trials` and the rest.

    Examples:
        >>> import regionlab as rl
        >>> short, long = rl.convergence(rl.load("chernoff"), [30, 300], trials=300).simulations
        >>> short.guaranteed_share < long.guaranteed_share < 1
        True
    """
    listed = sorted(set(map(checked_horizon, horizons)))
    if not listed:
        raise InputError("horizons: the list is empty. Give some, such as [100, 1000, 10000].")
    seed = whole_seed(seed)

    def at(horizon: float) -> Simulation:
        with stage(f"T = {horizon:g}"):
            return simulate(model, horizon, seed=seed, **options)

    # The longest goes first, so that one past the limit of work is refused at once.
    simulations = tuple(reversed([at(horizon) for horizon in reversed(listed)]))
    curve, note = _paper_curve(model, simulations[0].aim)
    return Convergence(simulations=simulations, paper_curve=curve, paper_note=note)


def _paper_curve(model: Model, aim: Any) -> tuple[tuple[tuple[float, float], ...], str]:
    if model.has_states:
        return (), "The paper's test does not apply where hypotheses have states."
    try:
        paper = PaperTest(model, policies=aim.policies)
    except InputError:
        return (), "The paper's test does not apply: its assumptions fail, or cannot be checked."
    except TooLargeError:
        return (), "The paper's test explores every action, and this model has too many to list."
    if paper.first_horizon is None:
        return (), "The paper's test guesses at random at every horizon up to 1e200."
    # Rounded up, since a horizon just short of the first would guess.
    horizons = float(paper.first_horizon) * (1 + 1e-9) * np.logspace(0, DECADES, POINTS)
    curve = tuple((t, paper.guaranteed_share(t, aim.exponents)) for t in horizons.tolist())
    return curve, f"The paper's test guesses at random below T = {paper.first_horizon:.3g}."
