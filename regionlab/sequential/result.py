"""What a simulation returns: the estimates, constraint (3), and the verdict."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.sequential.estimates import ErrorEstimate, TruthRuns, change_of_measure
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.report import simulation_report
from regionlab.support.displayed import Displayed, Report

# Spending that meets its limit exactly is measured above it half of the time. It breaks the limit
# once it is this many half-widths of its interval above.
SPENDING_DOUBT = 2.5
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class Simulation(Displayed):
    """Fresh runs of `test` under every truth. `simulation["leak|ok"]` is one error's estimate.

    target: exponents in nats per slot, by [declared, truth].
    required_share: how much of every target exponent must be guaranteed for `achieved`.
    least_threshold: below this, a pair's bound says too little for `achieved`.
    """

    test: SequentialTest
    horizon: float
    target: Floats
    required_share: float
    least_threshold: float = 0
    truths: tuple[TruthRuns, ...]
    seed: int

    @property
    def model(self) -> Model:
        return self.test.model

    @property
    def trials(self) -> int:
        return self.truths[0].trials

    @property
    def mean_stopping_time(self) -> Floats:
        return np.array([runs.time.mean for runs in self.truths])

    @cached_property
    def errors(self) -> tuple[ErrorEstimate, ...]:
        count = len(self.truths)
        return tuple(self._error(m, t) for m in range(count) for t in range(count) if t != m)

    def __getitem__(self, pair: str | tuple[str, str]) -> ErrorEstimate:
        return self._error(*self.model.pair_index(pair))

    @property
    def share(self) -> float:
        """The worst pair's share of its target: measured, or guaranteed where unreliable."""
        return min((e.share for e in self.errors if e.share is not None), default=1.0)

    @property
    def guaranteed_share(self) -> float:
        shares = (error.guaranteed_share for error in self.errors)
        return min((share for share in shares if share is not None), default=1.0)

    @cached_property
    def violations(self) -> tuple[str, ...]:
        """How the runs break constraint (3), one sentence each."""
        found = []
        for runs in self.truths:
            under = f"With {runs.truth!r} true,"
            if runs.capped:
                found.append(f"{under} {runs.capped:,} runs were cut off before they decided.")
            if runs.time.mean > self.horizon:
                found.append(
                    f"{under} the mean stopping time is {runs.time.mean:.6g}, "
                    f"above the horizon of {self.horizon:.6g}."
                )
            for name, spent in runs.spending.items():
                limit = self.model.budgets[name].rate * self.horizon
                doubt = SPENDING_DOUBT * (spent.interval[1] - spent.mean)
                if spent.mean - doubt > limit * (1 + ROUNDING):
                    found.append(
                        f"{under} budget {name!r} spends {spent.mean:.6g}, above {limit:.6g}."
                    )
        return tuple(found)

    @property
    def achieved(self) -> bool:
        """Constraint (3) holds, and the thresholds guarantee `required_share` of the target."""
        enough = self.guaranteed_share >= self.required_share - ROUNDING
        return enough and not self.violations and not self.weak_errors

    @property
    def weak_errors(self) -> tuple[ErrorEstimate, ...]:
        """Those with a target whose bound is no better than a guess: the horizon is too short."""
        aimed = (error for error in self.errors if error.target_exponent > 0)
        return tuple(error for error in aimed if error.threshold <= self.least_threshold)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        notes = []
        names = self.model.hypotheses
        twins = [(names[m], names[t]) for m, t in np.argwhere(~axis_kinds(self.model)[0]) if m < t]
        if twins:
            listed = ", ".join(f"{first!r} from {second!r}" for first, second in twins)
            notes.append(f"Nothing separates {listed}. The test declares the first of the two.")
        waiting = [e for e in self.errors if e.target_exponent == math.inf > e.threshold]
        if waiting:
            listed = ", ".join(f"{e.declared}|{e.truth}" for e in waiting)
            notes.append(
                f"The target for {listed} is unbounded, but the reading that rules the rival out "
                "is too rare to wait for. Raise the horizon, or give a finite target."
            )
        if self.model.estimate:
            notes.append(
                "This model was estimated from data. The error bounds assume fresh, independent "
                "readings from these laws; repeated or dependent readings can err far more often."
            )
        return tuple(notes)

    def _error(self, m: int, theta: int) -> ErrorEstimate:
        runs, threshold = self.truths[m], float(self.test.thresholds[m, theta])
        log_probability, relative_error, effective = change_of_measure(runs, theta, threshold)
        return ErrorEstimate(
            declared=self.model.hypotheses[m],
            truth=self.model.hypotheses[theta],
            horizon=self.horizon,
            target_exponent=float(self.target[m, theta]),
            threshold=threshold,
            log_probability=log_probability,
            relative_error=relative_error,
            effective_samples=effective,
            observed=int(self.truths[theta].declared[m]),
            information=float(runs.information[theta]),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "regionlab.simulation/1",
            "unit": "nats",
            "hypotheses": list(self.model.hypotheses),
            "achieved": self.achieved,
            "horizon": self.horizon,
            "trials": self.trials,
            "seed": self.seed,
            "share": self.share,
            "guaranteed_share": self.guaranteed_share,
            "required_share": self.required_share,
            "violations": list(self.violations),
            "weak_errors": [[error.declared, error.truth] for error in self.weak_errors],
            "mean_stopping_time": self.mean_stopping_time.tolist(),
            "errors": [error.to_json() for error in self.errors],
            "truths": [
                {
                    "truth": runs.truth,
                    "capped": runs.capped,
                    "stopping_time": runs.time.to_json(),
                    "budgets": [
                        {"name": name, "limit": budget.rate * self.horizon}
                        | runs.spending[name].to_json()
                        for name, budget in self.model.budgets.items()
                    ],
                }
                for runs in self.truths
            ],
            "test": self.test.to_json(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return (
            f"<Simulation at T = {self.horizon:.6g}: {'' if self.achieved else 'not '}achieved, "
            f"share {self.share:.4g}, guaranteed {self.guaranteed_share:.4g}>"
        )

    def _report(self) -> Report:
        return simulation_report(self)
