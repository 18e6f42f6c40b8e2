"""Printed tables for the finite-memory test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from regionlab.support.spelling import spelt
from regionlab.support.text import cut_short, evenly_spread, from_log, number, table

if TYPE_CHECKING:
    from regionlab.finite_memory import ScheduleAnalysis, SimulatedStages, StageAnalysis

MAX_ROWS = 10
MAX_MATRIX_STATES = 6


def stage_report(
    stage: StageAnalysis, simulation: SimulatedStages | None, *, full: bool = False
) -> list[RenderableType]:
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
    states = list(zip(*columns.values(), strict=True))
    shown = sorted(np.argsort(-stage.log_law)[: None if full else MAX_ROWS])
    parts: list[RenderableType] = [
        f"One stage from the first state: width {number(chain.width)}, steps {_steps(stage)}, "
        f"true mean {_mean(chain.true_mean)}, sd {number(chain.sd)}\n",
        *_stage_summary(stage),
        "",
        table(list(columns), [states[state] for state in shown]),
    ]
    if len(shown) < len(names):
        parts += [f"These are the likeliest of {len(names)} states; {_for_everything()} lists all."]
    if len(names) <= MAX_MATRIX_STATES:
        rows = [
            [name, *_cells(row, 3)] for name, row in zip(names, chain.log_transition, strict=True)
        ]
        parts += ["", table(["from", *(f"to {name}" for name in names)], rows)]
    return parts


def _for_everything() -> str:
    return spelt(python="to_json()", flag="--full")


def _stage_summary(stage: StageAnalysis) -> list[str]:
    if stage.log_error is None or stage.log_stationary_error is None:
        error = "Error: undefined, since the true mean is not among the means"
    else:
        error = (
            f"Error: {from_log(stage.log_error, 6)} "
            f"(stationary: {from_log(stage.log_stationary_error, 6)})"
        )
    return [
        error,
        f"Expected samples: {from_log(stage.log_samples, 6)}",
        f"Relaxation time: {from_log(stage.chain.log_relaxation_time, 6)} experiments",
        f"The stage is {'long enough' if stage.mixed else 'too short'} to mix: it lasts "
        f"{_relaxations([stage])} relaxation times.",
    ]


def schedule_report(
    analysis: ScheduleAnalysis,
    far_lengths: Mapping[int, float],
    simulation: SimulatedStages | None,
    *,
    full: bool = False,
) -> list[RenderableType]:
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
    notes = []
    if len(analysis.true_means) > 1:
        notes.append("The table takes the worst true mean at each stage.")
    if len(shown) < count:
        notes.append(f"{len(shown)} of {count} stages are shown; {_for_everything()} lists all.")
    return [
        f"Error at stage {analysis.numbers[-1]}: {', '.join(cut_short(each, full))}.",
        _mixing_verdict(analysis),
        "",
        table(list(columns), zip(*columns.values(), strict=True)),
        "",
        f"Schedule {analysis.schedule}\nTrue sd {number(analysis.sd)}",
        *notes,
        *_outlook(far_lengths),
    ]


def _mixing_verdict(analysis: ScheduleAnalysis) -> str:
    last, length = analysis.numbers[-1], _relaxations(analysis.stages[-1])
    if analysis.mixed_from is not None:
        return (
            f"The stages analysed are long enough to mix from stage {analysis.mixed_from} on.\n"
            f"Stage {last} lasts {length} relaxation times."
        )
    return (
        f"Stage {last} is too short to mix: it lasts {length} relaxation times.\n"
        "Until stages mix, the decision leans to the first mean. Lengthen them or narrow the width."
    )


def _outlook(far_lengths: Mapping[int, float]) -> list[str]:
    return [
        f"Further on, stage {stage} lasts {from_log(log_length)} relaxation times"
        + (": too short to mix." if log_length < 0 else ".")
        for stage, log_length in far_lengths.items()
    ]


def _relaxations(stages: Sequence[StageAnalysis]) -> str:
    return from_log(min(stage.log_steps - stage.chain.log_relaxation_time for stage in stages))


def _steps(stage: StageAnalysis) -> str:
    return str(stage.steps) if stage.steps < 10**7 else from_log(stage.log_steps)


def _mean(mean: float) -> str:
    return f"{mean:.15g}"


def _cells(logs: np.ndarray, digits: int = 6) -> list[str]:
    return [from_log(value, digits) for value in logs]
