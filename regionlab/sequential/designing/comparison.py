"""Several rules at several errors, beside the least time that any test could take."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import rel_entr

from regionlab.analysis.queries.solve import optimize
from regionlab.model.assumptions import axis_kinds
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import Floats, whole_seed
from regionlab.sequential.catalogue import DEFAULT_RULE, RuleLike, resolve_rule
from regionlab.sequential.designing.design import Design, design
from regionlab.sequential.goals import ErrorGoal, Errors, error_goal
from regionlab.sequential.reports import comparison_report
from regionlab.sequential.states import are_rivals, by_state, states_as_hypotheses
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.files import attributes_as_json
from regionlab.support.progress import Progress, stage
from regionlab.support.public import public
from regionlab.support.text import short_list


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RuleComparison(Displayed):
    """A design for each rule and each error. Times are means over the truths, under the prior.

    Attributes:
        errors: The error of each column, from the largest down.
        designs: By the rule's name, one design for each error.
    """

    errors: tuple[float, ...]
    designs: Mapping[str, tuple[Design, ...]]

    @cached_property
    def lower_bounds(self) -> tuple[float, ...] | None:
        """By error, the least mean time of any test that always decides, in slots. It is None if
        readings, slots or spending are limited, since a test may then end undecided."""
        if self.first.test.is_limited:
            return None
        designs, weights = next(iter(self.designs.values())), self.first.test.state_prior
        return tuple(float(weights @ least_times(self.model, each.goal)) for each in designs)

    @property
    def model(self) -> Model:
        """The model that the tests are for."""
        return self.first.test.model

    @property
    def first(self) -> Design:
        """The first rule's design for the largest error."""
        return next(iter(self.designs.values()))[0]

    @property
    def achieved(self) -> bool:
        """Whether every design is."""
        return all(each.achieved for row in self.designs.values() for each in row)

    def plot(self) -> Any:
        """A matplotlib figure of mean stopping time against ln(1/δ), with the lower bound."""
        from regionlab.figures.convergence import plot_stopping_times

        return plot_stopping_times(self)

    def to_json(self) -> dict[str, Any]:
        """Each design's own JSON is under "designs", with its "rule" and "error"."""
        return attributes_as_json(self, "achieved", "lower_bounds") | {
            "format": "regionlab.rule-comparison/1",
            "rules": list(self.designs),
            "error_levels": list(self.errors),
            "designs": [
                each.to_json() | {"rule": rule, "error": error}
                for rule, row in self.designs.items()
                for error, each in zip(self.errors, row, strict=True)
            ],
        }

    def _report(self, full: bool = False) -> Report:
        return comparison_report(self, full=full)

    def _summary(self) -> str:
        return f"{short_list(self.designs)} at {short_list(f'{e:g}' for e in self.errors)}"


@public(model=A_MODEL)
def compare_rules(
    model: Model,
    errors: Iterable[Errors],
    rules: Iterable[RuleLike] = (DEFAULT_RULE,),
    *,
    prior: Any = None,
    seed: int | np.random.Generator = 0,
    progress: Progress | None = None,
    **options: Any,
) -> RuleComparison:
    """`design` for each rule at each error. Each result equals the lone one.

    Args:
        model: The model, whose laws are taken for known.
        errors: Several errors, each as `design` takes it.
        rules: Several rules, each as `design` takes it.
        prior, seed, progress, options: As for `design`.

    Examples:
        >>> import regionlab as rl
        >>> result = rl.compare_rules(rl.load("chernoff"), [1e-2, 1e-4], trials=200)
        >>> [round(slots) for slots in result.lower_bounds]
        [16, 33]
    """
    listed = _as_list("errors", errors)
    goals = [error_goal(model, error, prior) for error in listed]
    order = sorted(range(len(goals)), key=lambda k: -goals[k].level)
    named: dict[str, RuleLike] = {}
    for rule in _as_list("rules", rules):
        resolved, policies = resolve_rule(model, rule)
        name = resolved if isinstance(resolved, str) else getattr(resolved, "__name__", "own rule")
        name = "given policy" if policies else name
        is_taken = name in named and not isinstance(rule, str)
        named[f"{name} {len(named) + 1}" if is_taken else name] = rule
    seed = whole_seed(seed)

    def one(name: str, k: int) -> Design:
        with stage(f"{name} at {goals[k].level:g}"):
            return design(model, listed[k], rule=named[name], prior=prior, seed=seed, **options)

    designs = {name: tuple(one(name, k) for k in order) for name in named}
    return RuleComparison(errors=tuple(goals[k].level for k in order), designs=designs)


def least_times(model: Model, goal: ErrorGoal) -> Floats:
    """By state, a bound on the mean time of any test that meets the goal and always decides.

    This is the converse: under m, the expected information against θ is at least
    d(P_m(declare m) ‖ P_θ(declare m)), and no policy gathers it faster than the region allows.
    """
    pairs = np.where(np.eye(len(goal.pairs), dtype=bool), 0, goal.pairs)
    totals = pairs.sum(axis=0)
    if goal.overall is not None:
        counted = np.full(len(pairs), goal.overall) / (1 if goal.prior is None else goal.prior)
        pairs = np.where(goal.counted, np.minimum(pairs, counted), pairs)
        totals = np.minimum(totals, counted + goal.waived.sum(axis=0))
    right = np.broadcast_to(np.maximum(1 - totals, 0)[:, None], pairs.shape)
    right, pairs = by_state(model, right), by_state(model, pairs)
    rivals, model = are_rivals(model), states_as_hypotheses(model)
    separated, unbounded = axis_kinds(model)
    binds = rivals & (right > pairs) & separated & ~unbounded
    needed = np.where(binds, rel_entr(right, pairs) + rel_entr(1 - right, 1 - pairs), 0)
    if not binds.any():
        return np.ones(len(pairs))
    exponents = optimize(model, "ray", weights=needed).exponents
    times = np.divide(needed, exponents, out=np.zeros(pairs.shape), where=binds)
    return np.asarray(np.maximum(times.max(axis=1), 1))


def _as_list(field: str, given: Any) -> list[Any]:
    is_lone = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    listed = [given] if is_lone else list(given)
    if not listed:
        raise InputError(f"{field}: the list is empty. Give at least one.")
    return listed
