"""The m-state test of a normal mean, by Tanaka, Isogai and Iwase (1973).

`Procedure` runs it on samples. `Chain`, `analyze_stage` and `analyze_schedule` give its exact law,
and `simulate` draws many runs. Every ``log_`` name holds a natural logarithm.
"""

from regionlab.finite_memory.analysis import (
    ErrorCurve,
    ScheduleAnalysis,
    analyze_schedule,
    error_against_samples,
    look_ahead,
)
from regionlab.finite_memory.procedure import Procedure, SimulatedStages, simulate
from regionlab.finite_memory.schedule import (
    Formula,
    Schedule,
    default_schedule,
    literal_schedule,
    named_schedule,
    polynomial_schedule,
    summable_schedule,
)
from regionlab.finite_memory.stage import Chain, StageAnalysis, analyze_stage

__all__ = [
    "Chain",
    "ErrorCurve",
    "Formula",
    "Procedure",
    "Schedule",
    "ScheduleAnalysis",
    "SimulatedStages",
    "StageAnalysis",
    "analyze_schedule",
    "analyze_stage",
    "default_schedule",
    "error_against_samples",
    "literal_schedule",
    "look_ahead",
    "named_schedule",
    "polynomial_schedule",
    "simulate",
    "summable_schedule",
]
