"""What a simulation returns: the estimates, constraint (3), and the verdict."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model.model import Model
from regionlab.model.premises import Premises
from regionlab.model.values import Floats, Ints
from regionlab.sequential.designing.targets import Aim
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.reports import simulation_report
from regionlab.sequential.simulator.estimates import ErrorEstimate, Sample, TotalError
from regionlab.sequential.simulator.means import MeanEstimate, TruthRuns, average, worst_of
from regionlab.sequential.words import chance, duration
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import unknown
from regionlab.support.files import attributes_as_json, finite_or_none
from regionlab.support.text import short_list
from regionlab.support.tolerances import ACCURACY

# Spending that meets its limit exactly is measured above it half of the time. It breaks the limit
# once it is this many half-widths of its interval above.
SPENDING_DOUBT = 2.5
# The keys of the JSON whose values are chances of errors.
CHANCES = "log_probability log_interval interval bound measured log_bound log_measured"


@dataclass(frozen=True, eq=False, kw_only=True)
class Simulation(Displayed):
    """Fresh runs of `test` under every truth. `simulation["leak|ok"]` is one error's estimate.

    Where a hypothesis has several states, a figure by truth is that of its worst state.

    Attributes:
        test: The test that was run.
        horizon: The bound on the mean stopping time, in slots. Without `has_horizon` it is the
            longest mean stopping time that was measured.
        target: Exponents in nats per slot, by [declared, truth].
        required_share: How much of every target exponent must be guaranteed for `achieved`.
        least_threshold: Below this, a pair's bound says too little for `achieved`.
        states: What the runs under each state did: their time, spending and decisions.
        under: The model that the readings were drawn from, if it is not the test's own.
        aim: The exponents and policies that were aimed at, if any were. The test is for a copy of
            their model with no limits on readings, since exponents take each slot for a fresh case.
    """

    test: SequentialTest
    horizon: float
    has_horizon: bool
    target: Floats
    required_share: float = 1
    least_threshold: float = -math.inf
    states: tuple[TruthRuns, ...]
    seed: int
    under: Model | None = None
    aim: Aim | None = None

    @property
    def model(self) -> Model:
        """The model that the test was built for."""
        return self.test.model

    @cached_property
    def truths(self) -> tuple[TruthRuns, ...]:
        """`states` by hypothesis."""
        return tuple(
            worst_of(name, m, [self.states[s] for s in self.model.states_of(m)])
            for m, name in enumerate(self.model.hypotheses)
        )

    @property
    def trials(self) -> int:
        """Runs under each truth."""
        return self.truths[0].trials

    @property
    def mean_stopping_time(self) -> Floats:
        """By truth, in slots."""
        return np.array([runs.time.mean for runs in self.truths])

    @property
    def average_time(self) -> MeanEstimate:
        """The mean stopping time over the states, weighted by their shares and by any prior."""
        return average([runs.time for runs in self.states], self.test.state_prior)

    @property
    def slowest_time(self) -> MeanEstimate:
        """The mean stopping time under the slowest truth."""
        return max((runs.time for runs in self.truths), key=lambda time: time.mean)

    def average_spending(self, budget: str) -> MeanEstimate:
        """What one test spends of this budget, averaged as `average_time` is."""
        if budget not in self.model.budgets:
            raise unknown("budget", budget, self.model.budgets)
        return average([runs.spending[budget] for runs in self.states], self.test.state_prior)

    @cached_property
    def premises(self) -> Premises:
        """What the result rests on."""
        return Premises(self.aim.policies[0].model if self.aim else self.model)

    @property
    def shows_chances(self) -> bool:
        """False if no test could last as long as these runs, whose limits on readings were lifted.
        Only exponents are then reported."""
        return self.aim is None or self.horizon <= self.premises.longest_horizon

    @property
    def is_cut_off(self) -> bool:
        """Whether some runs were cut off. Times are then lower bounds, and errors not measured."""
        return any(runs.capped for runs in self.truths)

    @property
    def undecided(self) -> Floats:
        """By truth, the share of the runs that ran out of readings, slots or money."""
        return np.array([runs.undecided / runs.trials for runs in self.truths])

    @property
    def average_undecided(self) -> float:
        """The share of all cases, with the states weighted as for `average_time`."""
        return float(self.test.state_prior @ [runs.undecided / runs.trials for runs in self.states])

    @property
    def wrong_if_decided(self) -> float | None:
        """The share of all decisions that are wrong, weighted likewise. None if not measured."""
        totals, decided = self.state_errors, 1 - self.average_undecided
        wrong = [e.observed / self.trials if e.measured is None else e.measured for e in totals]
        is_measured = self.shows_chances and any(e.measured is not None for e in totals)
        if self.is_cut_off or decided < ACCURACY or not is_measured:
            return None
        return min(float(self.test.state_prior @ wrong / decided), 1.0)

    @cached_property
    def errors(self) -> tuple[ErrorEstimate, ...]:
        """Every pair's error, by declared hypothesis and then by truth."""
        count = len(self.truths)
        return tuple(self.error_at(m, t) for m in range(count) for t in range(count) if t != m)

    def __getitem__(self, pair: str | tuple[str, str]) -> ErrorEstimate:
        return self.error_at(*self.model.pair_index(pair))

    @cached_property
    def state_errors(self) -> tuple[TotalError, ...]:
        """By state, the chance of any wrong decision."""
        wrong = np.arange(len(self.truths)) != self.model.hypothesis_of[:, None]
        return tuple(
            self.sample_of(np.flatnonzero(wrong[state]), state).total_error(name)
            for state, name in enumerate(self.model.states)
        )

    @cached_property
    def total_errors(self) -> tuple[TotalError, ...]:
        """By truth, the chance of any wrong decision."""
        errors = zip(self.model.hypotheses, self._worst_states, strict=True)
        return tuple(replace(self.state_errors[state], truth=name) for name, state in errors)

    @cached_property
    def average_error(self) -> TotalError | None:
        """The chance of a wrong decision under the test's prior, or None if it has none."""
        return None if self.test.prior is None else self.average_sample().total_error(None)

    def sample_of(self, declared: Ints, state: int) -> Sample:
        """For the error of declaring any of these hypotheses, by position, under this state."""
        model, runs = self.model, self.states[state]
        rows = np.flatnonzero((model.hypothesis_of[:, None] == declared).any(axis=1))
        log_weights = self._log_weights[rows, state] if self._weighs_rightly else None
        log_bounds = np.log(model.shares[rows]) - self._proved[model.hypothesis_of[rows], state]
        wrong = int(runs.declared[declared].sum())
        return Sample(log_weights, log_bounds, wrong, runs.capped, runs.trials)

    def average_sample(self) -> Sample:
        """For the error under the prior, with each truth in its worst state."""
        prior, worst, owners = self.test.prior, self._worst_states, self.model.hypothesis_of
        assert prior is not None
        log_bound = np.logaddexp.reduce(np.log(prior) + [e.log_bound for e in self.total_errors])
        terms = self._log_weights[:, worst] + np.log(prior)[:, None] * [1, 2]
        terms[np.arange(len(owners)), owners] = -np.inf
        # A run's sum over the worst states is at most its odds. Minkowski bounds its squares too.
        squares = self._log_weights[:, -1, 1] + 2 * np.log(prior)[owners]
        with np.errstate(invalid="ignore"):
            sums, roots = np.logaddexp.reduce(terms / [1, 2], axis=1).T
        log_weights = np.column_stack([sums, np.minimum(squares, 2 * roots)])
        return Sample(
            log_weights if self._weighs_rightly else None,
            np.array([min(log_bound, self.test.log_average_bound)]),
            float(prior @ [error.observed for error in self.total_errors]),
            float(prior @ [runs.capped for runs in self.truths]),
            self.trials,
        )

    @property
    def share(self) -> float:
        """The worst pair's share of its target: measured, or guaranteed where unreliable."""
        return 1.0 if self.worst_error is None else self.worst_error.share or 0.0

    @property
    def worst_error(self) -> ErrorEstimate | None:
        """The pair with the least `share`. None if no pair has a target."""
        aimed = (error for error in self.errors if error.share is not None)
        return min(aimed, key=lambda error: error.share or 0, default=None)

    @cached_property
    def guaranteed_shares(self) -> Floats:
        """By [declared, truth], the share of the target that the threshold proves, or infinity
        where the target is 0."""
        exponents = np.maximum(self.test.thresholds, 0) / self.horizon
        shares = np.where(self.target > 0, 1.0, np.inf)
        divided = (self.target > 0) & np.isfinite(exponents)
        return np.divide(exponents, self.target, out=shares, where=divided)

    @property
    def guaranteed_share(self) -> float:
        """The least of `guaranteed_shares`."""
        least = float(self.guaranteed_shares.min())
        return least if least < math.inf else 1.0

    @cached_property
    def breaches(self) -> tuple[str, ...]:
        """How the runs break constraint (3), on time and spending, one sentence each."""
        found, budgets = [], self.model.budgets
        for runs in self.states:
            under = f"With {runs.truth!r} true,"
            if runs.capped:
                found.append(f"{under} {runs.capped:,} runs were cut off before they decided.")
            if runs.time.mean > self.horizon:
                mean = f"{'more than ' * bool(runs.capped)}{runs.time.mean:.6g}"
                horizon = f"the horizon of {self.horizon:.6g}"
                found.append(f"{under} the mean stopping time is {mean}, above {horizon}.")
            for name, estimate in runs.spending.items():
                (spent, width), limit, unit = runs.rates[name], budgets[name].rate, " a slot"
                if self.has_horizon:  # Otherwise the test's own time under this truth serves.
                    spent, width, unit = estimate.mean, estimate.half_width, ""
                    limit *= self.horizon
                if spent - SPENDING_DOUBT * width > limit * (1 + ACCURACY):
                    found.append(
                        f"{under} budget {name!r} spends {spent:.4g}{unit}, above {limit:.4g}."
                    )
        return tuple(found)

    @cached_property
    def violations(self) -> tuple[str, ...]:
        """The `breaches`, and under other laws each total error that is clearly past its bound."""
        broken = [
            f"With {e.truth!r} true, {e.measured:.2g} of the runs err, where the test's own laws "
            f"allow {chance(e.log_bound)}."
            for e in (self.state_errors if self.under is not None else ())
            if e.measured and e.log_interval[0] > e.log_bound
        ]
        return (*self.breaches, *broken)

    @property
    def achieved(self) -> bool:
        """Constraint (3) holds, and the thresholds guarantee `required_share` of the target."""
        enough = self.guaranteed_share >= self.required_share - ACCURACY
        return enough and not self.violations and not self.weak_errors

    @property
    def weak_errors(self) -> tuple[ErrorEstimate, ...]:
        """Those with a target whose bound is no better than a guess: the horizon is too short."""
        is_weak = (self.target > 0) & (self.test.thresholds <= self.least_threshold)
        return tuple(self.error_at(m, truth) for m, truth in np.argwhere(is_weak).tolist())

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Cautions about the result, one sentence each."""
        notes, names = [], self.model.hypotheses
        waiting = np.argwhere(np.isinf(self.target) & np.isfinite(self.test.thresholds))
        if len(waiting):
            listed = short_list(f"{names[m]}|{names[t]}" for m, t in waiting)
            notes.append(
                f"The target for {listed} is unbounded, but the reading that rules the rival out "
                "is too rare to wait for. Raise the horizon, or give a finite target."
            )
        return (*notes, *self._caveats)

    @property
    def _caveats(self) -> list[str]:
        caveats = self.premises.caveats if self.aim else self.premises.caveats_of_a_test
        return [caveat.text for caveat in caveats]

    def error_at(self, m: int, theta: int) -> ErrorEstimate:
        """The error of declaring hypothesis m when θ is true, by their positions."""
        each = (self._error_under(m, theta, state) for state in self.model.states_of(theta))
        return max(each, key=lambda e: -np.inf if e.log_probability is None else e.log_probability)

    def _error_under(self, m: int, theta: int, state: int) -> ErrorEstimate:
        sample = self.sample_of(np.array([m]), state)
        log_probability, relative_error, effective = sample.change_of_measure()
        if log_probability is None and sample.is_counted:
            share = sample.wrong / sample.trials
            log_probability, relative_error = math.log(share), math.sqrt((1 - share) / sample.wrong)
        information = min(self.states[u].information[state] for u in self.model.states_of(m))
        return ErrorEstimate(
            declared=self.model.hypotheses[m],
            truth=self.model.hypotheses[theta],
            horizon=self.horizon,
            target_exponent=float(self.target[m, theta]),
            threshold=float(self._proved[m, state]),
            log_probability=log_probability,
            relative_error=finite_or_none(relative_error),
            effective_samples=effective,
            observed=int(sample.wrong),
            information=float(information),
        )

    @property
    def _weighs_rightly(self) -> bool:
        """Whether the scores are the true log-likelihoods, as a change of measure needs."""
        return self.under is None and not self.test.weights

    @cached_property
    def _proved(self) -> Floats:
        """By [declared, true state], the threshold that bounds the error. A likelihood ratio raised
        to a power w ≤ 1 is still a supermartingale."""
        test, model = self.test, self.model
        pooled = test.pools_states * np.log(model.shares)
        return (test.thresholds[:, model.hypothesis_of] + pooled) / max([1, *test.weights.values()])

    @cached_property
    def _log_weights(self) -> Floats:
        """By [state of the runs, rival state]."""
        return np.array([runs.log_weights.T for runs in self.states])

    @cached_property
    def _worst_states(self) -> list[int]:
        spans = map(self.model.states_of, range(len(self.truths)))
        return [max(span, key=lambda state: self.state_errors[state].seriousness) for span in spans]

    def to_json(self) -> dict[str, Any]:
        """Every figure, for every pair and truth."""

        def shown(error: ErrorEstimate | TotalError) -> dict[str, Any]:
            row = error.to_json()
            return row if self.shows_chances else row | dict.fromkeys(row.keys() & CHANCES.split())

        verdict = "achieved", "violations", "share", "guaranteed_share", "required_share"
        figures = "horizon", "trials", "seed", "mean_stopping_time", "undecided", "average_error"
        return attributes_as_json(self, *verdict, *figures, "test", "notes") | {
            "format": "regionlab.simulation/1",
            "unit": "nats",
            "hypotheses": list(self.model.hypotheses),
            "weak_errors": [[error.declared, error.truth] for error in self.weak_errors],
            "average_stopping_time": self.average_time.to_json(),
            "total_errors": [*map(shown, self.total_errors)],
            "wrong_if_decided": self.wrong_if_decided,
            "errors": [*map(shown, self.errors)],
            "truths": [
                {
                    "truth": runs.truth,
                    "capped": runs.capped,
                    "stopping_time": runs.time.to_json(),
                    "budgets": [
                        {"name": name, "limit": budget.rate * self.horizon}
                        | {"per_slot": runs.rates[name][0]}
                        | runs.spending[name].to_json()
                        for name, budget in self.model.budgets.items()
                    ],
                }
                for runs in self.truths
            ],
            "states": [
                {"name": runs.truth, "hypothesis": self.model.hypotheses[m]}
                | {"mean_stopping_time": runs.time.mean, "undecided": runs.undecided / runs.trials}
                | {key: value for key, value in shown(error).items() if key != "truth"}
                for runs, m, error in zip(
                    self.states, self.model.hypothesis_of, self.state_errors, strict=True
                )
            ],
            "premises": self.premises.to_json() | {"caveats": self._caveats},
        }

    def __repr__(self) -> str:
        if self.is_cut_off:
            return f"<Simulation that is not achieved: it takes {duration(self.average_time)}>"
        return (
            f"<Simulation at T = {self.horizon:.6g}: {'' if self.achieved else 'not '}achieved, "
            f"share {self.share:.4g}, guaranteed {self.guaranteed_share:.4g}>"
        )

    def _report(self, full: bool = False) -> Report:
        return simulation_report(self, full=full)
