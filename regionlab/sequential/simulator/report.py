"""The printed reports of `simulate`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.sequential.report import sampling_lines
from regionlab.sequential.simulator import words
from regionlab.support.spelling import option
from regionlab.support.text import number, short_list, table, title_lines

if TYPE_CHECKING:
    from regionlab.sequential.simulator.convergence import Convergence
    from regionlab.sequential.simulator.estimates import ErrorEstimate
    from regionlab.sequential.simulator.result import Simulation

# Against a target near 0, a larger share says nothing more.
LARGEST_SHARE = 10


def simulation_report(simulation: Simulation, *, full: bool = False) -> Iterator[RenderableType]:
    yield from title_lines(simulation.model.title)
    yield from _verdict(simulation, full)
    yield ""
    yield from words.truth_table(simulation, full)
    yield from _pair_table(simulation, full)
    yield from words.budget_table(simulation, full)
    yield ""
    if not simulation.test.guesses:
        yield from sampling_lines(simulation.test, full)
    yield words.runs_line(simulation)
    yield from (f"Note: {note}" for note in simulation.notes)


def convergence_report(result: Convergence, *, full: bool = False) -> Iterator[RenderableType]:
    last = result.simulations[-1]
    yield from title_lines(last.model.title)
    yield from _verdict(last, full)
    yield ""
    yield table(
        ["horizon", "runs", "worst share", "guaranteed", "longest mean time", "achieved"],
        [
            [
                *(s.horizon, s.trials, _worst_share(s), _percent(s.guaranteed_share)),
                *(words.amount(s.slowest_time), "yes" if s.achieved else "no"),
            ]
            for s in result.simulations
        ],
    )
    yield result.paper_note
    yield ""
    yield f"At T = {number(last.horizon)}:"
    yield from words.truth_table(last, full)
    if full:
        yield from _pair_table(last, full)
        yield from words.budget_table(last, full)
    yield words.runs_line(last)
    yield from (f"Note: {note}" for note in last.notes)


def _verdict(simulation: Simulation, full: bool) -> Iterator[RenderableType]:
    outcome = "Achieved." if simulation.achieved else "Not achieved."
    horizon, aimed = number(simulation.horizon), simulation.target > 0
    if simulation.test.guesses:
        yield Text(f"{outcome} At T = {horizon} the test only guesses.", "bold")
        yield "Use the practical test."
        return
    is_timed = simulation.has_horizon and not simulation.is_cut_off
    if simulation.under is not None or not aimed.any() or not is_timed:
        where = " under the other laws" * (simulation.under is not None)
        time = words.duration(simulation.average_time)
        yield Text(f"{outcome} The test takes {time} on average{where}.", "bold")
        yield from words.few(simulation.violations, full)
        return
    guaranteed = _percent(simulation.guaranteed_share)
    yield Text(f"{outcome} At T = {horizon}, {guaranteed} of the target is guaranteed.", "bold")
    worst = simulation.error_at(*_worst_pairs(simulation)[0])
    asked = f"the verdict asks for {100 * simulation.required_share:g}%"
    yield f"That is for {words.label(worst)}; {asked}. {_as_measured(simulation)}"
    yield from words.few(simulation.violations, full)
    if weak := short_list(map(words.label, simulation.weak_errors)):
        yield f"The bound is no better than a guess for {weak}. Raise the horizon."
    elif not simulation.achieved and not simulation.violations:
        yield f"The horizon is too short. Raise it, or lower the target or {option('share')}."


def _as_measured(simulation: Simulation) -> str:
    aimed = [error for error in simulation.errors if error.share is not None]
    shares = [error.share or 0 for error in aimed if not error.is_bound]
    if not shares:
        return "The exponents were not measured."
    reach = f"reaches {_percent(min(shares))} of its target exponent or more."
    if len(shares) == len(aimed):
        return f"As measured, every pair {reach}"
    left = f"{len(aimed) - len(shares):,} of {len(aimed):,}"
    return f"Each measured pair {reach} Pairs not measured: {left}."


def _worst_share(simulation: Simulation) -> str:
    worst = simulation.worst_error
    return _percent(simulation.share) if worst is None else _share(worst)


def _worst_pairs(simulation: Simulation) -> list[tuple[int, int]]:
    """Every pair, from the least guaranteed share up."""
    pairs = np.argwhere(~np.eye(len(simulation.truths), dtype=bool))
    order = np.argsort(simulation.guaranteed_shares[*pairs.T], kind="stable")
    return [(m, truth) for m, truth in pairs[order].tolist()]


def _pair_table(simulation: Simulation, full: bool) -> Iterator[RenderableType]:
    if simulation.under is not None or simulation.is_cut_off:  # Exponents need the mean time.
        return
    pairs = _worst_pairs(simulation)
    errors = [simulation.error_at(*p) for p in sorted(pairs if full else pairs[: words.MAX_PAIRS])]
    columns = {
        "error": map(words.label, errors),
        "probability": map(words.pair_probability, errors),
        "exponent": map(_exponent, errors),
        "guaranteed": (words.short(error.guaranteed_exponent) for error in errors),
        "target": (words.short(error.target_exponent) for error in errors),
        "share": map(_share, errors),
    }
    if not simulation.shows_chances:
        del columns["probability"]
    yield ""
    yield table(list(columns), zip(*columns.values(), strict=True))
    yield f"{words.PAIR_KEY} Exponents are nats a slot."
    if len(errors) < len(pairs):
        yield f"These are the worst {len(errors)} of {len(pairs):,} pairs; {words.the_rest()}."
    if any(error.is_bound for error in errors):
        yield words.no_estimate_key(simulation, "too few runs end near that threshold")


def _exponent(error: ErrorEstimate) -> str:
    return words.NO_ESTIMATE if error.exponent is None else words.short(error.exponent)


def _share(error: ErrorEstimate) -> str:
    if error.share is None:
        return ""
    return "≥" * (error.is_bound and error.share <= LARGEST_SHARE) + _percent(error.share)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share <= LARGEST_SHARE else f">{LARGEST_SHARE:.0%}"
