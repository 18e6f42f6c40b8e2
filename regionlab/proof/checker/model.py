"""A model file's structure, read into exact numbers."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import combinations, product
from typing import Any

from flint import arb, fmpq

from regionlab.proof.checker.laws import ExactLaw, Members, normalized, read_law
from regionlab.proof.checker.reading import (
    amount,
    chance,
    expect,
    fields,
    items,
    names,
    number,
    table,
)
from regionlab.support.errors import TooLargeError, located

FORMATS = "regionlab.model/1", "regionlab.model/2"
MAX_COORDINATES = 500_000
MAX_LISTED_SETS = 1024
SECTIONS = "title", "states", "shares", "estimate", "sources", "joint", "availability", "budgets"

Sources = frozenset[str]
# An available set, and a selection from it. C has one frequency β for each.
Coordinate = tuple[Sources, Sources]
# A budget's name, and for a budget in the maximum norm the one source that the row is about.
RowName = tuple[str, str | None]


@dataclass(frozen=True)
class Row:
    """Σ cost × usage + Σ weight × β ≤ rate. Only an added row has weights, or negative numbers."""

    cost: dict[str, fmpq]
    rate: fmpq
    weights: dict[Coordinate, fmpq] = field(default_factory=dict)

    def charge(self, selection: Sources) -> fmpq:
        return sum((self.cost[source] for source in selection if source in self.cost), fmpq(0))


class ExactModel:
    """Hypotheses, laws, availability, actions and linear budgets.

    Laws and divergences go by a position in `states`, and `states_of` has each hypothesis's.
    `listed` is the law of Z set by set, or None if each source is up with its own `chances`.
    `actions` are the allowed sets, or None for any set of at most `max_sources`.
    `rows` are the budgets. `added` are the rows that `constraints` adds to C.
    """

    def __init__(self, document: Any, constraints: Any = None) -> None:
        fields(document, ["format", "hypotheses", "actions"], SECTIONS)
        expect(document["format"] in FORMATS, "its format is not supported.")
        self.hypotheses = names(document["hypotheses"])
        expect(len(self.hypotheses) >= 2, "it has fewer than two hypotheses.")
        with located("states"):
            self._read_states(fields(document.get("states", {}), [], self.hypotheses))
        self.chances: dict[str, fmpq] = {}
        self._laws: list[ExactLaw] = []
        self._places: dict[str, tuple[int, int]] = {}  # source → (group, position within it)
        for source, entry in table(document.get("sources", {})).items():
            with located(f"sources.{source}"):
                self._add_group([source], dict(table(entry)), None)
        for entry in items(document.get("joint", [])):
            with located("joint"):
                entry = dict(table(entry))
                members = names(entry.pop("sources", None))
                self._add_group(members, entry, len(members))
        with located("availability"):
            self.listed = self._read_availability(document.get("availability"))
        with located("actions"):
            self.max_sources, self.actions = self._read_actions(document["actions"])
        uncertain = sum(0 < p < 1 for p in self.chances.values())
        if self.actions is not None and 2**uncertain > MAX_LISTED_SETS:
            # No a∩z depends on a source that is in no action, so it may as well be down.
            self.chances |= dict.fromkeys(set(self.chances).difference(*self.actions), fmpq(0))
        self.rows: dict[RowName, Row] = {}
        for budget, entry in table(document.get("budgets", {})).items():
            with located(f"budgets.{budget}"):
                self._add_budget(budget, entry)
        # No feasible policy selects a source that a budget of rate 0 charges for.
        self.forbidden = {s for row in self.rows.values() if row.rate == 0 for s in row.cost}
        with located("constraints"):
            self.added = [] if constraints is None else [*map(self._read_row, items(constraints))]
        # Divergences add up over a selection, unless it can hold two members of one group.
        self.adds_up = self.max_sources == 1 or len(self._laws) == len(self.chances)
        is_by_usage = not any(row.weights for row in self.added)
        self.has_priority_policies = self.actions is None and self.adds_up and is_by_usage
        self.divergence = cache(self._divergence)
        self.probability = cache(self._probability)
        self.groups = cache(self._groups)

    def allows(self, up: Sources, selection: Sources) -> bool:
        """Whether `selection` is a∩z for some action a, with z = `up`."""
        if self.actions is None:
            return selection <= up and len(selection) <= self.max_sources
        return any(action & up == selection for action in self.actions)

    @cached_property
    def available_sets(self) -> dict[Sources, fmpq]:
        """Every set that has a positive probability."""
        if self.listed is not None:
            return self.listed
        states = [[{s}] * (p > 0) + [set()] * (p < 1) for s, p in self.chances.items()]
        _limit(math.prod(map(len, states)))
        sets = (frozenset[str]().union(*state) for state in product(*states))
        return {up: self.probability(up) for up in sets}

    @cached_property
    def offers(self) -> dict[Sources, list[Sources]]:
        """For each available set, its distinct non-empty a∩z that hold no forbidden source."""
        offers, total = {}, 0
        known: dict[Sources, Sources] = {}  # Equal selections share one object, to save memory.
        for up in self.available_sets:
            if self.actions is None:
                sizes = range(1, min(self.max_sources, len(up)) + 1)
                _limit(total + sum(math.comb(len(up), size) for size in sizes))
                met = [frozenset(s) for size in sizes for s in combinations(sorted(up), size)]
            else:
                met = list(dict.fromkeys(action & up for action in self.actions))
            offers[up] = [known.setdefault(s, s) for s in met if s and not s & self.forbidden]
            _limit(total := total + len(offers[up]))
        return offers

    @cached_property
    def usable(self) -> list[Sources]:
        """What a feasible policy can sample: single sources if priority orders are optimal."""
        if not self.has_priority_policies:
            return list(dict.fromkeys(s for offered in self.offers.values() for s in offered))
        ever_up = self.chances.keys() if self.listed is None else set().union(*self.listed)
        return [frozenset([s]) for s in sorted(ever_up - self.forbidden) if self.chances[s] > 0]

    def rules_out(self, selection: Sources, u: int, s: int) -> bool:
        """Whether the divergence is infinite: under u, a reading can be impossible under s."""
        return not self.divergence(selection, u, s).is_finite()

    def kinds(self, selection: Sources, m: int) -> tuple[int, ...]:
        """Equal for two hypotheses only if they give the selection the same law."""
        return tuple(law.kinds[m] for law, _ in self.groups(selection))

    def _probability(self, up: Sources) -> fmpq:
        if self.listed is not None:
            return self.listed.get(up, fmpq(0))
        return math.prod((p if s in up else 1 - p for s, p in self.chances.items()), start=fmpq(1))

    def _groups(self, selection: Sources) -> list[tuple[ExactLaw, Members]]:
        """Each independent group that the selection meets, with the members that it holds."""
        members = defaultdict(list)
        for group, position in sorted(self._places[source] for source in selection):
            members[group].append(position)
        return [(self._laws[group], tuple(kept)) for group, kept in members.items()]

    def _divergence(self, selection: Sources, m: int, theta: int) -> arb:
        parts = (law.divergence(members, m, theta) for law, members in self.groups(selection))
        return sum((part.enclosure for part in parts), arb(0))

    def _read_states(self, given: dict[str, Any]) -> None:
        """A hypothesis that is left out has one, of its own name. Their shares play no part."""
        self.states: list[str] = []
        self.states_of: dict[str, range] = {}
        for hypothesis in self.hypotheses:
            own = items(given.get(hypothesis, [hypothesis]))
            expect(own, "a hypothesis has none.")
            self.states_of[hypothesis] = range(len(self.states), len(self.states) + len(own))
            self.states += own
        self.state_index = {state: u for u, state in enumerate(names(self.states))}
        self.is_plain = len(self.states) == len(self.hypotheses)

    def _add_group(self, members: list[str], entry: dict[str, Any], width: int | None) -> None:
        expect(members and not self.chances.keys() & members, "its sources are missing or taken.")
        # It limits the readings of one case. In the region, each slot is a fresh case.
        entry.pop("readings", None)
        chances = [1] * len(members)
        if "available" in entry:
            chances = items(entry.pop("available"), width) if width else [entry.pop("available")]
        self.chances.update(zip(members, map(chance, chances), strict=True))
        self._places |= {source: (len(self._laws), k) for k, source in enumerate(members)}
        self._laws.append(read_law(entry, len(self.states), width))

    def _read_availability(self, entries: Any) -> dict[Sources, fmpq] | None:
        if entries is None:
            return None
        expect(all(p == 1 for p in self.chances.values()), "it is also given by source.")
        law: dict[Sources, fmpq] = defaultdict(fmpq)
        for entry in items(entries):
            fields(entry, ["sources", "probability"])
            law[self._known(names(entry["sources"]))] += chance(entry["probability"])
        return {up: p for up, p in normalized(law).items() if p > 0}

    def _read_actions(self, entry: Any) -> tuple[int, list[Sources] | None]:
        if "sets" in table(entry):
            return 0, [self._known(names(a)) for a in items(fields(entry, ["sets"])["sets"])]
        most = fields(entry, ["max_sources"])["max_sources"]
        expect(type(most) is int and most >= 1, "max_sources is not a whole number from 1 up.")
        return min(most, len(self.chances)), None

    def _add_budget(self, budget: str, entry: Any) -> None:
        fields(entry, ["cost", "rate"], ["norm"])
        self._known(table(entry["cost"]))
        cost = {source: amount(c) for source, c in entry["cost"].items() if amount(c) > 0}
        rate, norm = amount(entry["rate"]), entry.get("norm", 1)
        if norm == "inf":
            self.rows |= {(budget, source): Row({source: c}, rate) for source, c in cost.items()}
            return
        # Every norm of a single charge is that charge, and every norm of 0 forbids the same.
        is_linear = amount(norm) == 1 or (norm > 1 and (len(cost) <= 1 or rate == 0))
        expect(is_linear, "it is not linear, so no certificate can hold it.")
        self.rows[budget, None] = Row(cost, rate)

    def _read_row(self, entry: Any) -> Row:
        fields(entry, ["bound"], ["usage", "frequencies"])
        usage = table(entry.get("usage", {}))
        self._known(usage)
        weights: dict[Coordinate, fmpq] = defaultdict(fmpq)
        for term in items(entry.get("frequencies", [])):
            fields(term, ["available", "select", "weight"])
            up, selection = (self._known(names(term[key])) for key in ("available", "select"))
            expect(selection and self.allows(up, selection), "a row weighs no allowed action.")
            weights[up, selection] += number(term["weight"])
        cost = {source: number(c) for source, c in usage.items()}
        return Row(cost, number(entry["bound"]), dict(weights))

    def _known(self, sources: Iterable[str]) -> Sources:
        for source in sources:
            expect(source in self.chances, f"the source {source!r} is unknown.")
        return frozenset(sources)


def _limit(count: int) -> None:
    if count > MAX_COORDINATES:
        raise TooLargeError(
            f"the model has more than the limit of {MAX_COORDINATES:,} pairs of an available set "
            "and a selection. Use fewer sources that can fail or fewer actions."
        )
