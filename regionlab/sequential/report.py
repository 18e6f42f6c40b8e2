"""The printed reports of `simulate` and `design`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.model.model import Model
from regionlab.model.policy_text import policy_lines, sampling_summary, spelt_out
from regionlab.model.report import table_by_rival
from regionlab.support.text import from_log, number, table

if TYPE_CHECKING:
    from regionlab.sequential.convergence import Convergence
    from regionlab.sequential.design import Design
    from regionlab.sequential.estimates import ErrorEstimate, Estimate, TruthRuns
    from regionlab.sequential.paper import PaperTest
    from regionlab.sequential.procedure import Exploration, SequentialTest
    from regionlab.sequential.result import Simulation

# Past these, only the pairs and budgets nearest their limits are printed. The JSON has all.
MAX_PAIRS, MAX_BUDGETS, MAX_SENTENCES = 56, 6, 6
NO_ESTIMATE = "unreliable"
# Against a target near 0, a larger share says nothing more.
LARGEST_SHARE = 10


def simulation_report(simulation: Simulation) -> Iterator[RenderableType]:
    yield from _heading(simulation, f"Horizon T = {number(simulation.horizon)}")
    if not simulation.test.guesses:
        for m, name in enumerate(simulation.model.hypotheses):
            yield f"While {name} leads, sample {sampling_summary(simulation.test.policies[m])}"
        yield from _few([*_explorations(simulation, simulation.test.explorations)])
    errors, left_out = _shown_errors(simulation)
    yield ""
    yield table(
        ["error", "probability", "at most", "exponent", "guaranteed", "target", "share"],
        [
            [
                *(_label(e), _probability(e), _bound(e), _exponent(e)),
                *(_short(e.guaranteed_exponent), _short(e.target_exponent), _share(e)),
            ]
            for e in errors
        ],
    )
    yield from left_out
    yield from _unreliable(errors)
    yield ""
    yield table(
        ["truth", "constraint (3)", "mean", "limit"],
        [
            [runs.truth if name == "time" else "", name, _with_interval(estimate), limit]
            for runs in simulation.truths
            for name, estimate, limit in [
                ("time", runs.time, simulation.horizon),
                *(
                    (f"budget {name}", runs.spending[name], rate * simulation.horizon)
                    for name, rate in _shown_budgets(simulation.model, runs)
                ),
            ]
        ],
    )
    yield ""
    yield from _verdict(simulation)


def convergence_report(result: Convergence) -> Iterator[RenderableType]:
    yield from simulation_report(result.simulations[-1])
    yield ""
    yield table(
        ["horizon", "runs", "worst share", "guaranteed", "longest mean time", "achieved"],
        [
            [
                *(s.horizon, s.trials, round(s.share, 4), round(s.guaranteed_share, 4)),
                *(float(s.mean_stopping_time.max()), "yes" if s.achieved else "no"),
            ]
            for s in result.simulations
        ],
    )
    yield result.paper_note


def design_report(design: Design, *, full: bool = False) -> Iterator[RenderableType]:
    simulation, model = design.simulation, design.test.model
    yield from _heading(simulation, "The quickest test for these errors")
    for m, name in enumerate(model.hypotheses):
        yield ""
        yield Text(f"While {name} is the likeliest", "bold")
        yield from policy_lines(design.test.policies[m], full)
        own = [each for each in design.test.explorations if each.leader == m]
        yield from _explorations(simulation, own, full)
    errors, left_out = _shown_errors(simulation, full)
    yield ""
    yield "Declare a hypothesis once its log-likelihood leads every rival's by the threshold."
    yield table(
        ["error", "threshold (nats)", "at most", "measured"],
        [[_label(e), e.threshold, _bound(e), _probability(e)] for e in errors],
    )
    yield from left_out
    yield from _unreliable(errors)
    yield ""
    rows: list[list[str | float]] = []
    for runs, asymptotic in zip(simulation.truths, design.asymptotic_time.tolist(), strict=True):
        time = runs.time
        rows += [[runs.truth, "time", _with_interval(time), time.percentile_95, _short(asymptotic)]]
        for name, rate in _shown_budgets(model, runs, full):
            cost = runs.spending[name]
            per_slot = f"{cost.mean / time.mean:.3g} a slot, of {rate:.3g}"
            rows += [["", f"{name} spent", _with_interval(cost), cost.percentile_95, "", per_slot]]
    headers = ["truth", "", "mean", "95th percentile", "asymptotic", "rate"]
    width = max(map(len, rows))
    yield table(headers[:width], [[*row, ""][:width] for row in rows])
    yield ""
    yield from _outcome(simulation, "Every error is within its bound, and every budget holds.")
    yield from (f"\nNote: {note}" for note in design.notes)


def paper_report(paper: PaperTest, horizon: float) -> Iterator[RenderableType]:
    names, entries = paper.model.hypotheses, paper.table(horizon)
    yield Text(f"The paper's test at T = {number(horizon)} (Table I)", "bold")
    rows: list[list[str | float]] = [["L", paper.L], ["1/h", paper.exploration_rate]]
    if entries is not None:
        rows += [["ε(T)", entries.epsilon]]
        rows += [[name, getattr(entries, name)] for name in ("l", "I", "b", "B", "q")]
        rows += [["K", "undefined" if entries.K is None else entries.K]]
    yield table(["quantity", "value"], rows)
    columns = {"e*": paper.e_star, "Ã": paper.A_tilde}
    if entries is not None:
        by_row = np.ones(entries.A.shape)
        columns |= {"A": entries.A, "A max": entries.A_max[:, None] * by_row}
        if entries.offsets is not None and entries.thresholds is not None:
            columns |= {"ε_θ": entries.offsets[:, None] * by_row, "threshold": entries.thresholds}
    yield ""
    yield table(
        ["error", *columns],
        [
            [f"{names[m]}|{names[t]}", *(float(column[m, t]) for column in columns.values())]
            for m, t in np.argwhere(paper.A_tilde > 0)
        ],
    )
    first = paper.first_horizon
    start = "at every T up to 1e200"
    if first is not None:
        start = f"below T = {first:,}" if first < 10**14 else f"below T = {first:.6g}"
    yield ""
    if paper.thresholds(horizon) is None:
        yield f"It guesses at random {start}, and so it does here."
    else:
        share = paper.guaranteed_share(horizon)
        yield f"It guesses at random {start}. Here it guarantees {share:.1%} of the target."
    yield ""


def _heading(simulation: Simulation, subject: str) -> Iterator[RenderableType]:
    if simulation.model.title:
        yield Text(simulation.model.title, "bold")
    yield f"{subject}: {simulation.trials:,} fresh runs under each truth, seed {simulation.seed}."
    yield '"a|b" is the error "declare a when b is true". ± gives 95% intervals.'


def _explorations(
    simulation: Simulation, explorations: Sequence[Exploration], full: bool = False
) -> Iterator[str]:
    names = simulation.model.hypotheses
    for each in explorations:
        rival = names[each.rival]
        until = "is ruled out" if each.lead == math.inf else f"is {each.lead:.3g} nats behind"
        when = f"only {rival} is short of its threshold" if each.last else f"until {rival} {until}"
        what = sampling_summary(each.policy)
        yield f"While {names[each.leader]} leads and {when}, sample instead {what}"
        if full:
            yield from (f"  {line}" for line in spelt_out(each.policy).splitlines())


def _outcome(simulation: Simulation, unbroken: str) -> Iterator[RenderableType]:
    yield Text("Achieved." if simulation.achieved else "Not achieved.", "bold")
    yield from _few(simulation.violations) or [unbroken]


def _verdict(simulation: Simulation) -> Iterator[RenderableType]:
    yield from _outcome(simulation, "Constraint (3) holds, and no run was cut off.")
    aimed = [error for error in simulation.errors if error.share is not None]
    if simulation.test.guesses:
        yield "At this horizon the test only guesses. Use the practical test."
    elif weak := _few([*map(_label, simulation.weak_errors)]):
        yield f"The bound is no better than a guess for {', '.join(weak)}. Raise --horizon."
    elif aimed:
        worst = min(aimed, key=lambda error: error.guaranteed_share or 0)
        yield (
            f"Every pair reaches {_percent(simulation.share)} of its target exponent or more. "
            f"The least guaranteed is {_percent(simulation.guaranteed_share)}, for "
            f"{_label(worst)}; the verdict asks for {100 * simulation.required_share:g}%."
        )
        if not simulation.achieved and not simulation.violations:
            yield "This horizon is too short. Raise --horizon, or lower the target or --share."
    yield from (f"Note: {note}" for note in simulation.notes)


def _few(sentences: Sequence[str]) -> list[str]:
    if len(sentences) <= MAX_SENTENCES:
        return list(sentences)
    return [*sentences[: MAX_SENTENCES - 1], f"... and {len(sentences) - MAX_SENTENCES + 1} more."]


def _shown_errors(
    simulation: Simulation, full: bool = False
) -> tuple[Sequence[ErrorEstimate], list[str]]:
    errors = simulation.errors
    if full or len(errors) <= MAX_PAIRS:
        return errors, []
    worst = sorted(errors, key=lambda e: math.inf if e.share is None else e.share)[: MAX_PAIRS // 2]
    return worst, [f"These are the worst {len(worst)} of {len(errors):,} pairs; --json has all."]


def _shown_budgets(model: Model, runs: TruthRuns, full: bool = False) -> list[tuple[str, float]]:
    rates = {name: budget.rate for name, budget in model.budgets.items()}
    tightest = sorted(rates, key=lambda name: -runs.spending[name].mean / (rates[name] or 1))
    return [(name, rates[name]) for name in rates if full or name in tightest[:MAX_BUDGETS]]


def _unreliable(errors: Sequence[ErrorEstimate]) -> Iterator[str]:
    if any(_probability(error) == NO_ESTIMATE for error in errors):
        yield (
            f"{NO_ESTIMATE}: too few runs end near that threshold to measure the error. "
            "Its bound still holds."
        )


def _label(error: ErrorEstimate) -> str:
    return f"{error.declared}|{error.truth}"


def _short(value: float) -> str:
    return f"{value:.4g}" if math.isfinite(value) else "unbounded"


def _bound(error: ErrorEstimate) -> str:
    return "0" if error.threshold == math.inf else from_log(min(-error.threshold, 0))


def _probability(error: ErrorEstimate) -> str:
    if error.log_probability is None or error.log_interval is None:
        return "0" if error.threshold == math.inf else NO_ESTIMATE
    spread = error.log_interval[1] - error.log_probability
    return f"{from_log(error.log_probability)} ±{100 * spread:.2g}%"


def _exponent(error: ErrorEstimate) -> str:
    return "-" if error.exponent is None else _short(error.exponent)


def _share(error: ErrorEstimate) -> str:
    if error.share is None:
        return "-"
    is_bound = error.exponent is None and error.threshold < math.inf
    return "≥" * (is_bound and error.share <= LARGEST_SHARE) + _percent(error.share)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share <= LARGEST_SHARE else f">{LARGEST_SHARE:.0%}"


def _with_interval(estimate: Estimate) -> str:
    width = estimate.interval[1] - estimate.mean
    if width < 1e-9 * estimate.mean or not 1e-6 < width < 1e6:
        return number(estimate.mean) + (f" ±{width:.2g}" if width > 1e-9 * estimate.mean else "")
    decimals = max(1 - math.floor(math.log10(width)), 0)
    return f"{estimate.mean:.{decimals}f} ±{width:.{decimals}f}"


def procedure_report(test: SequentialTest) -> Iterator[RenderableType]:
    if test.guesses:
        yield "A test that guesses at random."
        return
    names = test.model.hypotheses
    for name, policy in zip(names, test.policies, strict=True):
        yield f"While {name} leads, sample {sampling_summary(policy)}"
    if test.explorations:
        yield f"Explorations that come before these policies: {len(test.explorations):,}."
    yield from ["", table_by_rival("threshold (nats)", test.model, names, test.thresholds.tolist())]
