"""`simulate`: build a test for a target, run it, and measure it, at one horizon or several."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import Policy
from regionlab.model.values import checked_horizon, whole_seed
from regionlab.sequential.catalogue import DEFAULT_RULE, LEADER_RULE, PolicyLike, RuleLike
from regionlab.sequential.designing.calibration import forced_test, practical_test
from regionlab.sequential.designing.design import design
from regionlab.sequential.designing.paper import PaperTest
from regionlab.sequential.designing.targets import Target, aim_at
from regionlab.sequential.goals import Errors
from regionlab.sequential.reports import convergence_report
from regionlab.sequential.saving import the_test_of
from regionlab.sequential.simulator.batches import Simulator
from regionlab.sequential.simulator.kernel import require_same_shape
from regionlab.sequential.simulator.result import Simulation
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, TooLargeError, unknown
from regionlab.support.progress import Progress, stage
from regionlab.support.public import Kind, public
from regionlab.support.spelling import option
from regionlab.support.text import short_list

TESTS = ("practical", "paper", "forced")
DEFAULT_SHARE = 0.8
# The paper's guarantee is followed for this many powers of ten after it begins.
DECADES, POINTS = 4, 60
# The figure has a panel for each declared hypothesis up to this many. It needs no exact region.
MAX_PANELS, FIGURE_TOLERANCE = 6, 2e-3


@public(model=A_MODEL)
def simulate(
    model: Model,
    horizon: float | None = None,
    *,
    error: Errors | None = None,
    deadline: int | None = None,
    cap: Mapping[str, float] | None = None,
    target: Target | None = None,
    policies: Sequence[PolicyLike] | PolicyLike | None = None,
    rule: RuleLike | None = None,
    test: str = "practical",
    share: float = DEFAULT_SHARE,
    under: Model | None = None,
    trust_laws: bool = False,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Run a test under every truth, and estimate its errors, time and spending.

    Args:
        model: The model. With a horizon, each slot is a fresh case, so `readings` sets no limit.
        horizon: T, the bound on the mean stopping time, in slots.
        error, deadline, cap: Instead of a horizon, the errors to meet and any bounds on one run,
            as for `design`.
        target: A result of `optimize` or `check`, or exponents in nats by pair. One outside the
            region raises `UnreachableError`. The default is what `policies` give, or max-min.
        policies: One for each hypothesis or one for all, such as `{"a": 0.5, "b": 0.5}`.
        rule: The sampling rule, as for `design`. Given policies are followed by the leader rule.
        test: "practical" calibrates its thresholds to the horizon; "paper" is Section IV as
            printed; "forced" takes horizon × target as thresholds, even outside the region.
        share: How much of every target exponent must be guaranteed for `achieved`.
        under: A model with other laws, from which the readings are then drawn.
        trust_laws: With `error`, take the laws of a fitted model for known.
        trials: Runs under each truth. The default keeps the work to seconds.
        seed: One seed gives one result.
        client: A Dask client, to use instead of local cores. Neither changes the numbers.
        cores: How many local cores to use. The default is all.
        progress: Called with a line of text as the work goes on.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.simulate(rl.load("chernoff"), 200, trials=500)
        >>> result.achieved, bool(result.mean_stopping_time.max() <= 200)
        (True, True)
    """
    running: Any = {"trials": trials, "seed": whole_seed(seed), "client": client, "cores": cores}
    if (horizon is None) == (error is None):
        raise InputError(
            f"give either a horizon ({option('horizon', 1000)}) "
            f"or an error ({option('error', 0.001)})."
        )
    if error is not None:
        if target is not None or policies is not None or test != "practical":
            raise InputError("the errors decide the test. Drop the target, the policies and test.")
        choices: Any = {"rule": rule, "deadline": deadline, "cap": cap, "trust_laws": trust_laws}
        designed = design(model, error, under=under, **choices, **running)
        return designed.misspecified or designed.simulation
    if deadline is not None or cap:
        raise InputError(
            f"{option('cap' if cap else 'deadline')} bounds one run, and exponents need runs of "
            f"any length. Give {option('error')} in place of the horizon."
        )
    horizon = checked_horizon(horizon)
    share = values.number("share", share)
    values.require("share", share, 0 <= share <= 1, "Give a number from 0 to 1, such as 0.9.")
    require_same_shape(model, under)
    if test not in TESTS:
        raise unknown("test", test, TESTS)
    if test == "paper" and rule is not None:
        raise InputError(f"the paper's test has a rule of its own. Drop {option('rule')}.")
    if isinstance(rule, Policy | Mapping):
        if policies is not None:
            raise InputError("rule: a policy is given twice. Keep either the rule or the policies.")
        policies, rule = rule, LEADER_RULE
    if rule is None:
        rule = DEFAULT_RULE if policies is None else LEADER_RULE
    aim = aim_at(model, target, policies, force=test == "forced")
    if test == "paper":
        built = PaperTest(model, target=aim.exponents, policies=aim.policies).at(horizon)
    elif test == "forced":
        built = forced_test(aim.with_fresh_cases(), horizon, rule)
    else:
        built = practical_test(aim.with_fresh_cases(), horizon, rule, **running)
    return replace(
        run_test(built, horizon, under=under, **running),
        target=aim.exponents,
        required_share=share,
        least_threshold=math.log(len(model.hypotheses)),
        aim=aim,
    )


@public()
def run_test(
    test: Any,
    horizon: float | None = None,
    *,
    under: Model | None = None,
    trials: int | None = None,
    seed: int | np.random.Generator = 0,
    client: Any = None,
    cores: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Run a test exactly as given. Its target is its own thresholds over the horizon.

    Args:
        test: A `SequentialTest`, or a result of `design` or `simulate`.
        horizon: The bound on the mean stopping time to check, in slots. By default there is none.
        under: A model with other laws, from which the readings are then drawn. The test still
            weighs them by its own, so this shows what a wrong model costs.
        trials, seed, client, cores, progress: As for `simulate`.

    Examples:
        >>> import regionlab as rl
        >>> test = rl.design_test(rl.Model.chernoff([[0.2, 0.8]]), 0.01)
        >>> result = rl.run_test(test, under=rl.Model.chernoff([[0.4, 0.6]]))
        >>> round(result.total_errors[0].measured, 1)
        0.2
    """
    return Simulator(the_test_of(test), horizon, under, trials, seed, client, cores).measure()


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
        from regionlab.region.compute import exponent_region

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
    horizons = [horizons] if isinstance(horizons, str) else horizons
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
