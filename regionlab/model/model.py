"""The model of Section II of Hsu and Wang. It describes its actions and availability, and
expands neither: `coordinates.py` does that on request."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.model import arguments as checked
from regionlab.model import conversion, values
from regionlab.model.arguments import Selection as Selection
from regionlab.model.availability import ListedAvailability
from regionlab.model.budget import Budget, spending
from regionlab.model.law import Law, SourceTables
from regionlab.model.limits import require_few, require_few_divergences
from regionlab.model.pairs import named_pairs
from regionlab.model.report import model_report
from regionlab.model.values import Bools, Floats
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, located, require_type, unknown
from regionlab.support.public import Kind


@dataclass(frozen=True)
class Group:
    """Sources that share one law. Most groups are one source; groups are independent."""

    members: tuple[int, ...]
    law: Law


class Model(Displayed):
    """A testing problem: hypotheses, sources, availability, actions and budgets.

    Time runs in slots. In each, some sources are up, and the test selects which of them to read.
    Treat a model as immutable, and use `replace` to change it.

    Args:
        hypotheses: The hypotheses' names. Every law has one entry for each, in this order, or
            for each of their `states`.
        sources: Each source's law, by name: a `Law`, a list of frozen scipy.stats laws, a list of
            chances (Bernoulli) or a table of them (categorical). A tuple of names is a correlated
            group.
        states: By hypothesis, the forms that it can take, each with laws of its own: a list of
            names, or a dict of name → share. A test need only name the hypothesis. One that is
            left out has one state, of its own name.
        available: The chance that a source is up in a slot, independently of the others: a dict
            by name, or one number for all. Sources left out are always up.
        availability: In place of `available`, the probability of each set of sources that are up.
        max_sources: The most sources that can be read in a slot. The default is 1.
        sets: In place of `max_sources`, the sets of sources that can be read together.
        budgets: Limits on the mean spending per slot, by name.
        readings: The most readings of a source within one test: a dict by name, or one number for
            all. Sources left out have no limit. Exponents take each slot for a fresh case.
        title: A heading for reports and figures.
        estimate: A free table that says how the laws were estimated. It is saved with the model.
        origin: The file that the model was read from. It is neither saved nor compared.

    Attributes:
        states: The names of all states, by hypothesis. Laws and divergences are in this order.
        hypothesis_of: By state, the position of its hypothesis.
        shares: By state, its weight within its hypothesis.
        sources: The sources' names, lone ones first. Arrays by source are in this order.
        groups: The independent parts of `sources`, each with its law.
        action_sets: `sets` as positions in `sources`. It is None unless `max_sources` is.
        readings: By source, the most readings in one test, or inf.
        costs: [budget, source]: the charge for one selection.
        rates: By budget, the most that may be spent per slot.

    Examples:
        >>> import regionlab as rl
        >>> model = rl.Model(["ok", "leak"], {"switch": [0.1, 0.6], "flow": rl.Gaussian([0, 1], 2)})
        >>> model.divergences(["flow"]).tolist()
        [[0.0, 0.125], [0.125, 0.0]]
    """

    def __init__(
        self,
        hypotheses: Sequence[str],
        sources: Mapping[Any, Any],
        *,
        states: Mapping[str, Sequence[str] | Mapping[str, Any]] | None = None,
        available: Mapping[str, Any] | float | None = None,
        availability: Mapping[Any, Any] | Iterable[tuple[Iterable[str], Any]] | None = None,
        max_sources: int | None = None,
        sets: Iterable[Iterable[str]] | None = None,
        budgets: Mapping[str, Budget] | None = None,
        readings: Mapping[str, Any] | int | None = None,
        title: str = "",
        estimate: Mapping[str, Any] | None = None,
        origin: Path | None = None,
    ) -> None:
        self.title, self.origin = values.text("title", title), origin
        require_type("estimate", estimate, Mapping | None, "Give a dict.")
        self.estimate: dict[str, Any] = checked.estimate(estimate or {})
        self.hypotheses = values.ordered_names("hypotheses", hypotheses)
        if len(self.hypotheses) < 2:
            raise InputError("hypotheses: name at least two.")
        require_type("sources", sources, Mapping, "Give a dict of name → law.")
        if not sources:
            raise InputError("sources: there are none. Give at least one, with its name and law.")
        require_type(
            "budgets", budgets, Mapping | None, "Give a dict of name → Budget(cost, rate)."
        )
        budgets = budgets or {}
        require_few("hypotheses", len(self.hypotheses))
        require_few("sources", len(sources))
        require_few("budgets", len(budgets))

        self._shares = checked.shares_by_hypothesis(self.hypotheses, states)
        self.states = tuple(state for shares in self._shares.values() for state in shares)
        require_few("states", len(self.states))
        counts = [len(shares) for shares in self._shares.values()]
        self.hypothesis_of = np.repeat(np.arange(len(counts)), counts)
        self.shares = np.concatenate([[*shares.values()] for shares in self._shares.values()])

        named = checked.named_laws(sources, self.states, self.has_states)
        self.sources = values.names("sources", [name for names, _ in named for name in names])
        require_few("sources", len(self.sources))
        require_few_divergences([law for _, law in named], len(self.states))
        self._index = index = checked.SourceIndex(self.sources)
        self.groups = tuple(Group(tuple(map(index.position, names)), law) for names, law in named)
        self.availability = checked.availability(index, available, availability)
        self.readings = checked.reading_limits(index, readings)
        self.max_sources, self.action_sets = checked.actions(index, max_sources, sets)
        self.budgets = dict(zip(values.names("budgets", [*budgets]), budgets.values(), strict=True))
        self.costs = checked.costs(index, self.budgets)
        self.rates = np.array([budget.rate for budget in self.budgets.values()])
        self.norms = np.array([budget.norm for budget in self.budgets.values()])
        self._marginals: dict[Selection, Law] = {}

    @classmethod
    def chernoff(
        cls, laws: Any, *, hypotheses: Sequence[str] | None = None, **options: Any
    ) -> "Model":
        """Chernoff's problem (Corollary 1): one source in a slot, all always up, no budgets.

        Args:
            laws: The sources' laws, as a dict by name, or as a list for "s1", "s2", ...
            hypotheses: Their names. By default a pandas table's labels, or "H0", "H1", ...
            **options: Those of `Model`, to depart from that problem.
        """
        return cls(*conversion.hypotheses_and_laws(laws, hypotheses, conversion.as_law), **options)

    @classmethod
    def from_divergences(
        cls,
        tables: Any,
        *,
        hypotheses: Sequence[str] | None = None,
        unit: str = "nats",
        **options: Any,
    ) -> "Model":
        """A model whose sources are known only by their divergences. It cannot be simulated.

        Args:
            tables: tables[source][m][θ] = D(P_m ‖ P_θ), as a dict by source, a list, or one table.
                A pandas table is read by its labels.
            hypotheses: Their names. By default a pandas table's labels, or "H0", "H1", ...
            unit: The unit of the tables, "nats" or "bits".
            **options: Those of `Model`.
        """
        listed = [tables] if conversion.is_one_table(tables) else tables
        convert = partial(conversion.as_divergences, unit=unit)
        return cls(*conversion.hypotheses_and_laws(listed, hypotheses, convert), **options)

    def replace(self, **changes: Any) -> "Model":
        """A copy in which some of the constructor's arguments are changed."""
        for name in changes.keys() - signature(Model).parameters.keys():
            raise unknown("argument", name, signature(Model).parameters)
        arguments = self.arguments()
        for rivals in ({"available", "availability"}, {"max_sources", "sets"}):
            if rivals & changes.keys():
                arguments = {key: value for key, value in arguments.items() if key not in rivals}
        return Model(**(arguments | changes))

    def with_budgets(self, *, individual: Any = None, total: float | None = None) -> "Model":
        """Example 1: add a limit on each source's selections per slot, and one on their sum.

        Args:
            individual: The most selections of each source per slot: one rate for all sources, a
                list in their order, or a dict by name. The budgets are named "cap_SOURCE".
            total: The most selections per slot in all. The budget is named "total".
        """
        if conversion.first_labels([individual]):
            individual = dict(individual)
        if individual is not None and not isinstance(individual, Mapping):
            rates = values.numbers("individual", individual, dimensions=(0, 1))
            if rates.ndim and len(rates) != len(self.sources):
                raise InputError("individual: give one rate, or one for each source.")
            individual = dict(zip(self.sources, np.resize(rates, len(self.sources)), strict=True))
        added = {f"cap_{name}": Budget({name: 1}, cap) for name, cap in (individual or {}).items()}
        if total is not None:
            added["total"] = Budget(dict.fromkeys(self.sources, 1), total)
        return self.replace(budgets=self.budgets | added)

    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments that rebuild this model."""
        arguments: dict[str, Any] = {
            "hypotheses": self.hypotheses,
            "states": checked.as_stated(self._shares),
            "sources": {self.source_names(group.members): group.law for group in self.groups},
            "budgets": self.budgets,
            "readings": {
                name: int(limit)
                for name, limit in zip(self.sources, self.readings, strict=True)
                if limit < np.inf
            },
            "title": self.title,
            "estimate": self.estimate,
            "origin": self.origin,
        }
        law = self.availability
        if isinstance(law, ListedAvailability):
            sets = [*map(self.source_names, law.members)]
            arguments["availability"] = dict(zip(sets, law.probabilities.tolist(), strict=True))
        else:
            chances = zip(self.sources, law.chances.tolist(), strict=True)
            arguments["available"] = {name: chance for name, chance in chances if chance < 1}
        if self.action_sets is None:
            return arguments | {"max_sources": self.max_sources}
        return arguments | {"sets": [self.source_names(action) for action in self.action_sets]}

    def hypothesis_index(self, name: str) -> int:
        """The position of a hypothesis in `hypotheses`."""
        if not isinstance(name, str) or name not in self.hypotheses:
            raise unknown("hypothesis", name, self.hypotheses)
        return self.hypotheses.index(name)

    def state_index(self, name: str) -> int:
        """The position of a state in `states`."""
        if not isinstance(name, str) or name not in self.states:
            raise unknown("state", name, self.states)
        return self.states.index(name)

    def states_of(self, hypothesis: int) -> range:
        """The positions in `states` of one hypothesis's, which are next to each other."""
        return range(*np.searchsorted(self.hypothesis_of, [hypothesis, hypothesis + 1]))

    def pair_index(self, pair: str | tuple[str, str]) -> tuple[int, int]:
        """(declared, truth) from "leak|ok" or ("leak", "ok"). Names may hold "|" themselves."""
        return named_pairs(self, pair, stars=False)[0]

    def source_index(self, name: str) -> int:
        """The position of a source in `sources`."""
        return self._index.position(name)

    def selection(self, names: Iterable[str]) -> Selection:
        """The positions of these sources, in ascending order."""
        return self._index.selection(names)

    def source_names(self, positions: Iterable[Any]) -> tuple[str, ...]:
        """The names of the sources at these positions."""
        return self._index.names_at(positions)

    @property
    def has_states(self) -> bool:
        """Whether some hypothesis has states other than the one of its own name."""
        return self.states != self.hypotheses

    @property
    def most_at_once(self) -> int:
        """The size of the largest action."""
        return self.max_sources or max(map(len, self.action_sets or ()), default=0)

    @property
    def limits_readings(self) -> bool:
        """Whether some source can be read only so often in one test."""
        return bool(np.isfinite(self.readings).any())

    @property
    def is_polyhedral(self) -> bool:
        """Whether Proposition 1 applies: the budgets are finitely many linear inequalities."""
        return all(budget.is_linear for budget in self.budgets.values())

    @property
    def has_priority_policies(self) -> bool:
        """Whether some priority order is optimal for any weights on the exponents.

        That needs "at most k at once" and divergences that add up over the selected sources.
        They do if the sources are independent, or if no two can be read together.
        """
        are_independent = len(self.groups) == len(self.sources)
        return self.max_sources == 1 or (self.max_sources is not None and are_independent)

    @cached_property
    def selectable(self) -> Bools:
        """Sources that are in some action."""
        if self.action_sets is None:
            return np.ones(len(self.sources), dtype=bool)
        return np.isin(np.arange(len(self.sources)), list(set[int]().union(*self.action_sets)))

    @cached_property
    def affordable(self) -> Bools:
        """Sources that no budget of rate 0 forbids."""
        return ~self.costs[self.rates == 0].any(axis=0)

    def selection_laws(self, selection: Iterable[int | str]) -> list[Group]:
        """The independent parts of a selection, each with the marginal law of its members."""
        touched: dict[int, list[int]] = {}
        for source in sorted(self._index.positions_of(selection)):
            touched.setdefault(self._group_of[source], []).append(source)
        parts = []
        for index, sources in touched.items():
            group, members = self.groups[index], tuple(sources)
            if members not in self._marginals:
                self._marginals[members] = group.law.marginal([*map(group.members.index, members)])
            parts.append(Group(members, self._marginals[members]))
        return parts

    def part(self, source: int | str) -> Group:
        """One source by itself, with its marginal law if it belongs to a correlated group."""
        return self.selection_laws([source])[0]

    def divergences(self, selection: Iterable[int | str]) -> Floats:
        """D[m, θ] = D(P_m ‖ P_θ) for one joint sample of these sources, in nats, by state.

        The sources are given by their names or their positions.
        """
        parts = self.selection_laws(selection)
        nothing = np.zeros((len(self.states),) * 2)
        return sum((part.law.divergences for part in parts), nothing)

    def divergences_from(self, declared: int | str, selection: Iterable[int | str]) -> Floats:
        """Row `declared` of `divergences`, without the work for the other rows."""
        state = declared if isinstance(declared, int | np.integer) else self.state_index(declared)
        laws = (part.law for part in self.selection_laws(selection))
        rows = (law.variant_divergences[law.variants[state], law.variants] for law in laws)
        return sum(rows, np.zeros(len(self.states)))

    def pair_divergences(self, pairs: Sequence[tuple[int, int]]) -> Floats:
        """[source, pair]: each source's own divergence for these (declared, truth), in nats."""
        return self._source_tables.at(*np.array(pairs, dtype=np.int64).reshape(-1, 2).T)

    @cached_property
    def source_divergences(self) -> Floats:
        """[source, m, θ]: `divergences` of each source alone. For many hypotheses this is large,
        and `pair_divergences` gives just the part that is needed."""
        return np.array([self.part(source).law.divergences for source in self.sources])

    def require_readings(self) -> None:
        """Raise an `InputError` unless every source's readings can be drawn and weighed."""
        for group in self.groups:
            if not group.law.has_readings:
                with located(f"sources.{self.sources[group.members[0]]}"):
                    raise group.law.lack_of_readings()

    def log_likelihoods(self, part: Group, raw_values: Sequence[Any]) -> Floats:
        """By state, of one raw value from each member of `part`, up to a shared term."""
        reading = []
        for member, (source, raw) in enumerate(zip(part.members, raw_values, strict=True)):
            with located(f"the reading of {self.sources[source]!r}"):
                reading.append(part.law.encode_one(raw, member))
        return part.law.log_likelihoods(np.array([reading] if part.law.is_joint else reading))[0]

    def spending(self, usage: Floats) -> Floats:
        """Each budget's left-hand side in (7), given how often each source is selected."""
        return spending(np.atleast_2d(usage), self.costs, self.norms)[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._comparable() == other._comparable()

    def __repr__(self) -> str:
        return (
            f"<Model {self.title!r}: {len(self.hypotheses)} hypotheses, "
            f"{len(self.sources)} sources, {len(self.budgets)} budgets>"
        )

    def _comparable(self) -> dict[str, Any]:
        arguments = self.arguments()
        laws = [
            (names, (type(law), law.to_json()) if law.keys else law)
            for names, law in arguments["sources"].items()
        ]
        return arguments | {"sources": laws, "origin": None}

    @cached_property
    def _group_of(self) -> list[int]:
        return [index for index, group in enumerate(self.groups) for _ in group.members]

    @cached_property
    def _source_tables(self) -> SourceTables:
        return SourceTables([self.part(source).law for source in range(len(self.sources))])

    def _report(self) -> Report:
        return model_report(self)


A_MODEL = Kind(Model, "Give a Model, such as rl.load(FILE) returns.")
