"""The test of Section IV of Hsu and Wang, as printed, with every quantity of their Table I.

Tables are by [declared, truth], which is the paper's order for A and S.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.model.assumptions import check_assumptions, usable_parts
from regionlab.model.coordinates import Coordinates, expand
from regionlab.model.model import A_MODEL, Model
from regionlab.model.policy import Policy, frequency_policy
from regionlab.model.policy_by_state import mixture
from regionlab.model.values import Floats, checked_horizon
from regionlab.sequential.designing.targets import Target, aim_at
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.sampling.actions import action_count
from regionlab.sequential.sampling.policies import own_exponents
from regionlab.support.errors import InputError, require_type
from regionlab.support.files import attributes_as_json
from regionlab.support.text import number, table

# The search for the first horizon with no guessing ends here.
LAST_HORIZON = 10**200


@dataclass(frozen=True, eq=False, kw_only=True)
class TableOne:
    """Table I at one horizon T, under the paper's names where they are letters.

    K, offsets (ε_θ) and thresholds (T·A − ε_θ) are None while T < q.
    """

    horizon: float
    epsilon: float
    l: float  # noqa: E741
    I: float  # noqa: E741
    b: float
    B: float
    q: float
    A: Floats
    K: float | None

    @property
    def A_max(self) -> Floats:
        return self.A.max(axis=1)

    @property
    def offsets(self) -> Floats | None:
        return None if self.K is None else self.A_max * (1 - self.K / self.b)

    @property
    def thresholds(self) -> Floats | None:
        if self.offsets is None:
            return None
        return np.where(self.A > 0, self.horizon * self.A - self.offsets[:, None], 0)

    def to_json(self) -> dict[str, Any]:
        return attributes_as_json(self, *vars(self), "A_max", "offsets", "thresholds")


class PaperTest:
    """The paper's test for a target or for given policies; by default for the max-min point.

    L: the bound of Assumption 1.
    exploration_rate: 1/h, at its upper bound.
    A_tilde: the exponents of exploring alone. e_star: those of the policies.
    """

    def __init__(
        self,
        model: Model,
        *,
        target: Target | None = None,
        policies: Sequence[Policy] | None = None,
    ) -> None:
        require_type("model", model, *A_MODEL)
        if model.has_states:
            raise InputError(
                "the paper's test sets one known law against another, so it has no meaning where "
                "hypotheses have states. Use the practical test."
            )
        aim = aim_at(model, target, policies).with_fresh_cases()
        model = aim.policies[0].model
        _require_assumptions(model)
        self.model, self.target, self.policies = model, aim.exponents, aim.policies
        self.e_star = own_exponents(self.policies)
        self._coordinates = coordinates = expand(model)
        # Actions that a budget of rate 0 forbids are left out: the paper has no such budgets.
        is_affordable = coordinates.affordable[coordinates.selection_of]
        self._actions = _action_counts(coordinates) * is_affordable
        by_selection = np.bincount(coordinates.selection_of, self._actions).astype(float)
        used = np.flatnonzero(by_selection)
        spent = model.spending(by_selection @ coordinates.members)
        least_chance = coordinates.availability.probabilities.min()
        actions = action_count(model) + 1  # With the empty one.
        self.exploration_rate = float(
            min([least_chance / actions, *(model.rates[spent > 0] / spent[spent > 0])])
        )
        divergences = np.tensordot(by_selection[used], coordinates.divergences[used], 1)
        self.A_tilde = self.exploration_rate * divergences
        self.L = _largest_ratio(model, [coordinates.selections[s] for s in used])

    def table(self, horizon: float) -> TableOne | None:
        """None for T ≤ e, where ε(T) is no probability."""
        if not isinstance(horizon, Real) or not abs(horizon) < sys.float_info.max:
            raise InputError(f"horizon: {horizon!r:.60} cannot be used. Give a finite number.")
        horizon = float(horizon)
        if horizon <= math.e:
            return None
        pairs = ~np.eye(len(self.policies), dtype=bool)
        epsilon = math.log(horizon) ** -0.25
        drift = (1 - epsilon) * self.e_star + epsilon * self.A_tilde
        with np.errstate(all="ignore"):
            # The table defines l through A and A through l. Iterating the two would oscillate.
            least = self.A_tilde[pairs].min()
            slack = _cubic_root(horizon ** (-1 / 6) * (drift[pairs].min() / least) ** 2)
            information = epsilon * least
            b = (slack / (1 + slack)) ** 3 / 4 * (information / (4 * self.L)) ** 2
            big_b = 2 + 2 * ((1 + slack) / slack * 4 * self.L / information) ** 2
            q = 1 + (1 + np.log(len(pairs) * big_b * (1 + b))) / b
        k = None
        if horizon >= q:
            ex = -math.exp(b * (q - horizon))  # e times K's argument, by the definition of q.
            k = ex / (math.sqrt(1 + ex) + 1)
        return TableOne(
            horizon=horizon,
            epsilon=epsilon,
            l=slack,
            I=float(information),
            b=float(b),
            B=float(big_b),
            q=float(q),
            A=drift / (1 + slack),
            K=k,
        )

    def thresholds(self, horizon: float) -> Floats | None:
        """None where the test guesses."""
        table = self.table(horizon)
        return None if table is None else table.thresholds

    @cached_property
    def first_horizon(self) -> int | None:
        """The smallest whole T at which the test stops guessing. None if that is past 1e200."""
        low, high = 2, 4
        while self.thresholds(high) is None:
            low, high = high, 2 * high
            if high > LAST_HORIZON:
                return None
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.thresholds(middle) is None else (low, middle)
        return high

    def guaranteed_share(self, horizon: float, target: Floats | None = None) -> float:
        """The worst pair's share of its target that the paper proves. It is 0 while guessing."""
        target = self.target if target is None else target
        thresholds, aimed = self.thresholds(horizon), target > 0
        if thresholds is None:
            return 0.0
        shares = thresholds[aimed] / float(horizon) / target[aimed]
        return max(float(shares.min()), 0.0) if aimed.any() else 1.0

    def at(self, horizon: float) -> SequentialTest:
        """The test itself, to simulate or to use live."""
        model, table = self.model, self.table(checked_horizon(horizon))
        if table is None or table.thresholds is None:
            idle = [frequency_policy(model, [])] * len(self.policies)
            return SequentialTest(model, idle, math.log(len(idle)), guesses=True)
        coordinates = self._coordinates
        sets = coordinates.availability.members
        entries = zip(coordinates.set_of, coordinates.selection_of, self._actions, strict=True)
        rate = self.exploration_rate
        choices = ((sets[z], coordinates.selections[s], n * rate) for z, s, n in entries)
        uniform = frequency_policy(model, choices)
        shares = 1 - table.epsilon, table.epsilon
        policies = [mixture([policy, uniform], shares) for policy in self.policies]
        return SequentialTest(model, policies, table.thresholds)

    def to_json(self, horizon: float) -> dict[str, Any]:
        table = self.table(horizon)
        keys = "L", "exploration_rate", "A_tilde", "e_star", "first_horizon"
        return attributes_as_json(self, *keys) | {
            "guesses": self.thresholds(horizon) is None,
            "guaranteed_share": self.guaranteed_share(horizon),
            "table": table and table.to_json(),
        }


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


def _require_assumptions(model: Model) -> None:
    assumptions = check_assumptions(model)
    if assumptions.unbounded_ratios:
        first = assumptions.unbounded_ratios[0]
        raise InputError(
            f"the paper's test needs Assumption 1, which {list(first.sources)} breaks: "
            f"{first.reason}. Use the practical test."
        )
    for part in usable_parts(model):
        if not np.isfinite(part.law.largest_log_ratios()).all():
            raise InputError(
                "the paper's test needs the bound of Assumption 1, which is unknown for "
                f"{list(model.source_names(part.members))}. Add largest_log_ratios to the law "
                f"{type(part.law).__name__}, or use the practical test."
            )
    if assumptions.inseparable:
        one, other = assumptions.inseparable[0]
        raise InputError(
            f"the paper's test needs Assumption 2, but nothing separates {one!r} from {other!r}. "
            "Use the practical test."
        )


def _action_counts(coordinates: Coordinates) -> Floats:
    """For each coordinate, how many actions a have that a∩z. The paper explores each of them."""
    model, sets = coordinates.model, coordinates.availability.sets
    selections = [coordinates.selections[s] for s in coordinates.selection_of]
    if model.max_sources is None:
        met = [
            Counter(tuple(j for j in a if up[j]) for a in model.action_sets or ()) for up in sets
        ]
        counts = [met[z][s] for z, s in zip(coordinates.set_of, selections, strict=True)]
    else:
        down = (~sets).sum(axis=1)[coordinates.set_of].tolist()
        counts = [
            sum(math.comb(idle, extra) for extra in range(model.max_sources - len(selection) + 1))
            for idle, selection in zip(down, selections, strict=True)
        ]
    return np.array(counts, dtype=float)


def _largest_ratio(model: Model, selections: Sequence[tuple[int, ...]]) -> float:
    parts = [model.selection_laws(selection) for selection in selections]
    distinct = {part.members: part.law for each in parts for part in each}
    ratios = {members: law.largest_log_ratios() for members, law in distinct.items()}
    return max(float(np.sum([ratios[p.members] for p in each], axis=0).max()) for each in parts)


def _cubic_root(value: float) -> float:
    """The l > 0 with l(1 + l)² = value."""
    from scipy.optimize import brentq  # Slow to import.

    highest = 2 * min(value, value ** (1 / 3))
    return float(brentq(lambda x: x * (1 + x) ** 2 - value, 0, highest, xtol=1e-300, rtol=1e-15))
