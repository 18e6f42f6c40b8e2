"""Printed tables for the finite-memory test."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from regionlab.support.displayed import Report
from regionlab.support.spelling import spelt
from regionlab.support.text import cut_short, evenly_spread, from_log, number, table

if TYPE_CHECKING:
    from regionlab.finite_memory import ScheduleAnalysis, SimulatedStages, StageAnalysis

MAX_ROWS = 10
MAX_MATRIX_STATES = 6


def stage_report(
    stage: StageAnalysis, simulation: SimulatedStages | None, *, full: bool = False
) -> Report:
    chain = stage.chain
    names = [_mean(mean) for mean in chain.means]
    columns = {
        "mean": names,
        "rejection A": _cells(chain.log_rejection),
        "stationary law": _cells(chain.log_stationary),
        "law at the end": _cells(stage.log_law),
    }
    if simulation is not None:
        columns[f"in {simulation.runs} runs"] = [number(f) for f in simulation.frequencies]
    yield (
        f"One stage from the first state: width {number(chain.width)}, steps {_steps(stage)}, "
        f"true mean {_mean(chain.true_mean)}, sd {number(chain.sd)}\n"
    )
    if stage.log_error is None:
        yield "Error: undefined, since the true mean is not among the means"
    else:
        error, stationary = _cells([stage.log_error, stage.log_stationary_error])
        yield f"Error: {error} (stationary: {stationary})"
    yield f"Expected samples: {from_log(stage.log_samples, 6)}"
    yield f"Relaxation time: {from_log(chain.log_relaxation_time, 6)} experiments"
    verdict = "long enough" if stage.mixed else "too short"
    yield f"The stage is {verdict} to mix: it lasts {_relaxations([stage])}.\n"
    shown = sorted(np.argsort(-stage.log_law)[: None if full else MAX_ROWS])
    yield table(list(columns), ([cells[k] for cells in columns.values()] for k in shown))
    if len(shown) < len(names):
        yield f"These are the likeliest of {len(names)} states; {_lists_all()}"
    if len(names) <= MAX_MATRIX_STATES:
        rows = [[names[k], *_cells(row, 3)] for k, row in enumerate(chain.log_transition)]
        yield from ("", table(["from", *(f"to {name}" for name in names)], rows))


def _lists_all() -> str:
    return f"{spelt(python='to_json()', flag='--full')} lists all."


def schedule_report(
    analysis: ScheduleAnalysis,
    far_lengths: Mapping[int, float],
    simulation: SimulatedStages | None,
    *,
    full: bool = False,
) -> Report:
    count = len(analysis.numbers)
    shown = evenly_spread(count, count if full else MAX_ROWS)
    rows = [analysis.stages[k] for k in shown]
    errors = analysis.log_error[shown]
    columns = {
        "n": [str(analysis.numbers[k]) for k in shown],
        "width": [f"{row[0].chain.width:.4g}" for row in rows],
        "steps": [_steps(row[0]) for row in rows],
        "mixes": ["yes" if mixed else "no" for mixed in np.array(analysis.mixed)[shown]],
        "error": _cells(errors.max(axis=1), 3),
    }
    if simulation is not None and simulation.error is not None:
        observed = simulation.error[shown, errors.argmax(axis=1)]
        columns["simulated"] = [f"{error:.3g}" for error in observed]
    totals = {"error sum": analysis.log_error_sum, "samples": analysis.log_total_samples}
    for name, logs in totals.items():
        if logs is not None:
            columns[name] = _cells(logs[shown].max(axis=1), 3)
    last = zip(analysis.true_means, _cells(errors[-1], 3), strict=True)
    each = [f"{error} if the mean is {_mean(mean)}" for mean, error in last]
    stage, length = analysis.numbers[-1], _relaxations(analysis.stages[-1])
    yield f"Error at stage {stage}: {', '.join(cut_short(each, full))}."
    if analysis.mixed_from is None:
        yield f"Stage {stage} is too short to mix: it lasts {length}."
        remedy = "Lengthen them or narrow the width."
        yield f"Until stages mix, the decision leans to the first mean. {remedy}\n"
    else:
        yield f"The stages analysed are long enough to mix from stage {analysis.mixed_from} on."
        yield f"Stage {stage} lasts {length}.\n"
    yield table(list(columns), zip(*columns.values(), strict=True))
    yield f"\nSchedule {analysis.schedule}\nTrue sd {number(analysis.sd)}"
    if len(analysis.true_means) > 1:
        yield "The table takes the worst true mean at each stage."
    if len(shown) < count:
        yield f"{len(shown)} of {count} stages are shown; {_lists_all()}"
    for stage, log_length in far_lengths.items():
        verdict = ": too short to mix" * (log_length < 0)
        yield f"Further on, stage {stage} lasts {from_log(log_length)} relaxation times{verdict}."


def _relaxations(stages: Sequence[StageAnalysis]) -> str:
    shortest = min(stage.log_steps - stage.chain.log_relaxation_time for stage in stages)
    return f"{from_log(shortest)} relaxation times"


def _steps(stage: StageAnalysis) -> str:
    return str(stage.steps) if stage.steps < 10**7 else from_log(stage.log_steps)


def _mean(mean: float) -> str:
    return f"{mean:.15g}"


def _cells(logs: Iterable[Any], digits: int = 6) -> list[str]:
    return [from_log(value, digits) for value in logs]
