"""The printed reports of `design` and `simulate`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.sequential import words
from regionlab.support.spelling import option
from regionlab.support.text import cut_short, number, short_list, table, title_lines

if TYPE_CHECKING:
    from regionlab.sequential.designing.comparison import RuleComparison
    from regionlab.sequential.designing.design import Design
    from regionlab.sequential.goals import ErrorGoal
    from regionlab.sequential.simulator.estimates import ErrorEstimate
    from regionlab.sequential.simulator.result import Simulation
    from regionlab.sequential.simulator.simulation import Convergence

# Against a target near 0, a larger share says nothing more.
LARGEST_SHARE = 10


def promise_of(goal: ErrorGoal, confidence: float | None) -> dict[str, Any]:
    """What a test for known laws promises, in words and figures."""
    named = goal.pairs[goal.pairs < 1]
    if goal.overall is None:
        each = f"{named.min():.3g}" + f" to {named.max():.3g}" * bool(np.ptp(named))
        claim = f"Each single error has a chance of at most {each}"
    else:
        where = "Under each truth" if goal.prior is None else "On average under the prior"
        claim = f"{where}, the chance of a wrong decision is at most {goal.overall:.3g}"
        claim += ", and each named pair is within its own bound" * bool(named.size)
    claim += ", apart from the waived pairs" * bool(goal.waived.any())
    claim += ", in whichever state" * goal.has_states
    basis = "proved" if confidence is None else f"measured, at {confidence:.0%} confidence"
    return {
        "words": f"{claim} ({basis}).",
        "basis": "laws",
        "error": goal.overall,
        "is_average": goal.bounds_average,
        "largest_pair_error": float(named.max()) if goal.overall is None else None,
        "waived": np.argwhere(goal.waived).tolist(),
        "confidence": confidence,
    }


def design_report(design: Design, *, full: bool = False) -> Iterator[RenderableType]:
    simulation, test = design.simulation, design.test
    yield from title_lines(test.model.title)
    yield Text(_time_sentence(simulation), "bold")
    yield str((test.promise or {}).get("words", ""))
    if (average := simulation.average_error) and average.measured is not None:
        yield f"The measured average is {words.total_probability(average)}."
    yield from words.bounds_lines(test)
    if test.is_limited:
        share, wrong = words.percent(simulation.average_undecided), simulation.wrong_if_decided
        among = "too few to measure" if wrong is None else f"about {100 * wrong:.2g}%"
        yield f"It ends undecided in {share} of cases. Of the decided cases, {among} are wrong."
    yield ""
    yield from words.truth_table(simulation, full, bounds=design.confidence is None)
    yield from _allowed_errors(design, full)
    yield from words.budget_table(simulation, full)
    if design.misspecified is not None:
        yield ""
        yield Text(f"Under the other laws: {_time_sentence(design.misspecified)}", "bold")
        yield from words.truth_table(design.misspecified, full)
    yield ""
    yield from words.sampling_lines(test, full)
    yield words.stopping_line(test)
    yield words.runs_line(simulation)
    yield Text("Achieved." if design.achieved else "Not achieved.", "bold")
    yield from cut_short(design.violations, full, "... and {} more.")
    yield from (f"Note: {note}" for note in design.notes)


def _time_sentence(simulation: Simulation) -> str:
    budget, time = simulation.test.minimize, f"takes {words.duration(simulation.average_time)}"
    if budget is not None:
        cost = words.amount(simulation.average_spending(budget))
        return f"The test spends {cost} of {budget} and {time}, on average."
    longest = words.amount(simulation.slowest_time)
    return f"The test {time} on average, and {longest} under its slowest truth."


def _allowed_errors(design: Design, full: bool) -> Iterator[RenderableType]:
    """By default, only the pairs that were bounded on their own, from the tightest."""
    simulation, asked = design.simulation, design.goal.pairs
    pairs = np.argwhere(~np.eye(len(asked), dtype=bool) if full else asked < 1)
    if not len(pairs):
        return
    shown = pairs if full else pairs[np.argsort(asked[*pairs.T], kind="stable")[: words.MAX_PAIRS]]
    allowed, errors = design.errors, [simulation.error_at(m, t) for m, t in shown.tolist()]
    yield ""
    columns = {
        "error": map(words.label, errors),
        "allowed": (f"{chance:.3g}" for chance in allowed[*shown.T]),
        "measured": map(words.pair_probability, errors),
        "threshold (nats)": (words.short(error.threshold) for error in errors),
    }
    yield words.table_of(columns)
    rest = f" These are {len(shown)} of {len(pairs):,}; {words.the_rest()}."
    yield words.PAIR_KEY + rest * (len(shown) < len(pairs))


def comparison_report(result: RuleComparison, *, full: bool = False) -> Iterator[RenderableType]:
    first = result.first
    budget = first.test.minimize
    yield from title_lines(result.model.title)
    if len(result.designs) > 1:
        yield Text(_best_rule(result, budget), "bold")
    what = "Mean slots" if budget is None else f"Mean {budget} spent"
    yield f"{what}, over the truths, for {error_words(first.goal)} of at most δ:"
    yield ""
    rows: list[list[str | float]] = []
    for k, error in enumerate(result.errors):
        for position, (name, row) in enumerate(result.designs.items()):
            rows.append(["" if position else f"{error:.3g}", name, *_figures(row[k], budget)])
        if result.lower_bounds and budget is None:
            rows.append(["", "any test", f"≥ {words.slots(result.lower_bounds[k])}", "", "", ""])
    last = "undecided" if first.test.is_limited else "wrong, other laws"
    beside = "slowest truth" if budget is None else "slots"
    headers = ["δ", "rule", "mean", beside, "most wrong", last]
    width = len(headers) - (not first.test.is_limited and first.misspecified is None)
    yield table(headers[:width], [row[:width] for row in rows])
    yield ""
    basis = "proved" if first.confidence is None else f"met at {first.confidence:.0%} confidence"
    yield f'The errors are {basis}. "Most wrong" is the measured total under the worst truth.'
    yield f"Seed {first.simulation.seed}. ± gives 95% intervals."
    yield Text("Achieved." if result.achieved else "Not achieved.", "bold")
    violations = [
        f"{name} at {error:g}: {sentence}"
        for name, row in result.designs.items()
        for error, each in zip(result.errors, row, strict=True)
        for sentence in each.violations
    ]
    yield from cut_short(violations, full, "... and {} more.")
    yield from (f"Note: {note}" for note in first.notes)
    for row in result.designs.values() if full else ():
        for each in row:
            yield ""
            yield from design_report(each, full=True)


def error_words(goal: ErrorGoal) -> str:
    if goal.overall is None:
        return "each single error"
    return "a total error under each truth" if goal.prior is None else "an average error"


def _figures(design: Design, budget: str | None) -> list[str]:
    simulation = design.simulation
    mean, beside = simulation.average_time, simulation.slowest_time
    if budget is not None:
        mean, beside = simulation.average_spending(budget), simulation.average_time
    last = words.percent(simulation.average_undecided)
    if design.misspecified is not None and not design.test.is_limited:
        last = _worst_total(design.misspecified)
    return [words.with_interval(mean), words.amount(beside), _worst_total(simulation), last]


def _worst_total(simulation: Simulation) -> str:
    return words.total_probability(max(simulation.total_errors, key=lambda e: e.seriousness))


def _best_rule(result: RuleComparison, budget: str | None) -> str:
    """At the smallest error, with every rule that the runs cannot tell from the best."""
    means = {
        name: last.average_time if budget is None else last.average_spending(budget)
        for name, row in result.designs.items()
        for last in [row[-1].simulation]
    }
    best = min(means.values(), key=lambda estimate: estimate.interval[1])
    level = [name for name, each in means.items() if each.interval[0] <= best.interval[1]]
    quality = "quickest" if budget is None else "cheapest"
    verb = f"is the {quality}" if len(level) == 1 else f"are the {quality}, and too close to rank"
    names = " and ".join([", ".join(level[:-1]), level[-1]] if len(level) > 1 else level)
    ending = ", counting the runs that end undecided" * result.first.test.is_limited
    return f"Of these rules at δ = {result.errors[-1]:g}, {names} {verb}{ending}."


def simulation_report(simulation: Simulation, *, full: bool = False) -> Iterator[RenderableType]:
    yield from title_lines(simulation.model.title)
    yield from _verdict(simulation, full)
    yield ""
    yield from words.truth_table(simulation, full)
    yield from _pair_table(simulation, full)
    yield from words.budget_table(simulation, full)
    yield ""
    if not simulation.test.guesses:
        yield from words.sampling_lines(simulation.test, full)
    yield words.runs_line(simulation)
    yield from (f"Note: {note}" for note in simulation.notes)


def convergence_report(result: Convergence, *, full: bool = False) -> Iterator[RenderableType]:
    last = result.simulations[-1]
    yield from title_lines(last.model.title)
    yield from _verdict(last, full)
    yield ""
    runs = result.simulations
    columns = {
        "horizon": [each.horizon for each in runs],
        "runs": [each.trials for each in runs],
        "worst share": [_share(each.worst_error) if each.worst_error else "" for each in runs],
        "guaranteed": [_percent(each.guaranteed_share) for each in runs],
        "longest mean time": [words.amount(each.slowest_time) for each in runs],
        "achieved": ["yes" if each.achieved else "no" for each in runs],
    }
    yield words.table_of(columns)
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
        yield from cut_short(simulation.violations, full, "... and {} more.")
        return
    guaranteed = _percent(simulation.guaranteed_share)
    yield Text(f"{outcome} At T = {horizon}, {guaranteed} of the target is guaranteed.", "bold")
    worst = simulation.error_at(*_worst_pairs(simulation)[0])
    asked = f"the verdict asks for {100 * simulation.required_share:g}%"
    yield f"That is for {words.label(worst)}; {asked}. {_as_measured(simulation)}"
    yield from cut_short(simulation.violations, full, "... and {} more.")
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
        "exponent": (words.short(error.exponent) for error in errors),
        "guaranteed": (words.short(error.guaranteed_exponent) for error in errors),
        "target": (words.short(error.target_exponent) for error in errors),
        "share": map(_share, errors),
    }
    if not simulation.shows_chances:
        del columns["probability"]
    yield ""
    yield words.table_of(columns)
    yield f"{words.PAIR_KEY} Exponents are nats a slot."
    if len(errors) < len(pairs):
        yield f"These are the worst {len(errors)} of {len(pairs):,} pairs; {words.the_rest()}."
    if any(error.is_bound for error in errors):
        yield words.no_estimate_key(simulation, "too few runs end near that threshold")


def _share(error: ErrorEstimate) -> str:
    if error.share is None:
        return ""
    return "≥" * (error.is_bound and error.share <= LARGEST_SHARE) + _percent(error.share)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share <= LARGEST_SHARE else f">{LARGEST_SHARE:.0%}"
