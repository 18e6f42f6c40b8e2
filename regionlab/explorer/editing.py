"""The numbers that the reader can change: how the page lists them, and what an edit does."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import compress
from typing import Any

from regionlab.explorer.scene import REMEMBERED, Edit, Refusal, Scene, Settings, State, Variant
from regionlab.explorer.wording import shown
from regionlab.model import values
from regionlab.model.model import Model
from regionlab.model.parameters import parameters, with_numbers
from regionlab.model.values import distribution
from regionlab.support.errors import InputError, RegionlabError

# A path in the model file, step by step.
Steps = tuple[str, ...]

# The rates of further budgets stand with their costs, and not among the first controls.
MAX_MAIN_BUDGETS = 4
# With more sources, a budget has fields only for those that it charges.
MAX_SOURCES_TO_PRICE = 30
CHANCES = {"available", "probability", "p", "pmf"}
# The keys that a model file may give as one number for all states.
SHARED = {"sd", "n"}


class Scenes:
    """The scenes of one starting model. Recent ones are kept, as questions come in runs."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.start = Variant(model, settings)
        self.scene = lru_cache(REMEMBERED)(self._scene)
        self._variant = lru_cache(REMEMBERED)(self._new_variant)
        self._editor = cache(lambda: Editor(model))

    def _new_variant(self, edits: tuple[Edit, ...]) -> Variant:
        model, changed = self._editor().edited(edits)
        start = self.start
        return start if model is start.model else Variant(model, start.settings, changed)

    def _scene(self, state: State) -> Scene:
        """The default axes are those of the starting model, so that edits leave them alone."""
        if not state.edits:
            axes = state.axes or self.start.default_axes(state.declared)
            return Scene(self.start, replace(state, axes=axes))
        variant = self._variant(state.edits)
        start = self.scene(replace(state, edits=(), tolerance=None))
        state = replace(state, axes=start.state.axes)
        return Scene(variant, state, None if variant is self.start else start)


class Editor:
    """A *row* is a list of numbers that can be typed at once, such as one law's probabilities."""

    def __init__(self, model: Model) -> None:
        self._model, self._start = model, _numbers(model)
        rows = defaultdict(list)
        for steps in self._start:
            rows[_row_of(steps)].append(steps)
        self._rows = {row: entries for row, entries in rows.items() if row and len(entries) > 1}
        self._steps = {path_of(steps): steps for steps in (*self._start, *self._rows)}

    def groups(self) -> list[dict[str, Any]]:
        """For the page. The first group is always open, and a source's has its switch."""
        model, main_budgets = self._model, ranked_budgets(self._model)[:MAX_MAIN_BUDGETS]
        groups: dict[Steps, dict[str, Any]] = {(): {"title": "", "fields": []}}
        for source in model.sources:
            groups["sources", source] = {"title": shown(source), "source": source, "fields": []}
        for members in (names for names in model.arguments()["sources"] if names[1:]):
            for source in members:
                groups["sources", source]["joint"] = shown(" + ".join(members))
        # The laws of sources that are read jointly come before budgets and outages.
        for steps, value in sorted(self._start.items(), key=lambda each: each[0][0] != "joint"):
            key, title, label = _place(steps, main_budgets)
            fields = groups.setdefault(key, {"title": title, "fields": []})["fields"]
            if (entries := self._rows.get(row := _row_of(steps))) and steps == entries[0]:
                paths = [*map(path_of, entries)]
                fields.append({"path": path_of(row), "label": _row_label(row), "entries": paths})
            fields.append(
                {"path": path_of(steps), "label": label, "value": values.plain(value)}
                | _slider(model, steps, value)
            )
        return list(groups.values())

    def edited(self, edits: Sequence[Edit]) -> tuple[Model, dict[str, float]]:
        """The model, and by path each number that differs from the start."""
        try:
            return self._edited(edits)
        except RegionlabError as error:
            self.edited(edits[:-1])  # Raises if an earlier edit is at fault.
            raise Refusal(error, edit=len(edits) - 1) from None

    def _edited(self, edits: Sequence[Edit]) -> tuple[Model, dict[str, float]]:
        numbers, is_off = dict(self._start), [False] * len(self._model.sources)
        # For each law, the entries that were typed one by one, the oldest first.
        typed: dict[Steps, list[Steps]] = {}
        for edit in edits:
            if edit.change in ("on", "off"):
                is_off[self._model.source_index(edit.path)] = edit.change == "off"
            else:
                numbers |= self._changes(edit, numbers, typed)
        changed = {steps: value for steps, value in numbers.items() if value != self._start[steps]}
        by_path: dict[str, Any] = {}
        for steps, value in changed.items():
            if _is_law(row := _row_of(steps)):
                by_path[path_of(row)] = [numbers[entry] for entry in self._rows[row]]
            else:
                by_path[path_of(steps)] = value
        model = with_numbers(self._model, by_path) if by_path else self._model
        return _switched_off(model, is_off), {path_of(s): v for s, v in changed.items()}

    def _changes(
        self, edit: Edit, numbers: dict[Steps, float], typed: dict[Steps, list[Steps]]
    ) -> dict[Steps, float]:
        if edit.change not in ("set", "drag") or (steps := self._steps.get(edit.path)) is None:
            raise InputError("the model has no such number.")
        if entries := self._rows.get(steps):
            typed.pop(steps, None)
            return dict(zip(entries, _typed_row(edit.text, steps, len(entries)), strict=True))
        if not _is_law(row := _row_of(steps)):
            text, infinite = edit.text.replace("∞", "inf"), steps[2:3] in (("norm",), ("table",))
            return {steps: float(values.numbers("value", text, infinite=infinite))}
        law = {entry: numbers[entry] for entry in self._rows.get(row, ())}
        law[steps] = float(values.chances("value", edit.text, dimensions=(0,)))
        earlier = [entry for entry in typed.pop(row, ()) if entry != steps]
        if edit.change == "drag":
            return _rebalanced(law, [steps])
        typed[row] = [*earlier, steps]
        return _rebalanced(law, typed[row])


def _rebalanced(law: dict[Steps, float], kept: list[Steps]) -> dict[Steps, float]:
    """The entries that are not `kept` share what is left, in their ratios. Where that cannot be
    done, the first of `kept` gives way too. So a law that is typed entry by entry comes out so."""
    left = 1 - sum(values.exact(law[entry]) for entry in kept)
    free = {entry: values.exact(chance) for entry, chance in law.items() if entry not in kept}
    if left < 0 or (left and not free):
        if len(kept) == 1:
            raise InputError("it is the only possibility, so its chance is 1.")
        return _rebalanced(law, kept[1:])
    weights = free if any(free.values()) else dict.fromkeys(free, values.exact(1))
    total = sum(weights.values())
    return law | {entry: float(left * weight / total) for entry, weight in weights.items()}


def _typed_row(text: str, row: Steps, count: int) -> list[float]:
    entries = re.findall(r"[^\s,;()\[\]]+", re.sub(r"\s*/\s*", "/", text))
    if len(entries) != count:
        raise InputError(f"give {count} numbers with commas between them, not {len(entries)}.")
    if not _is_law(row):
        return values.numbers("value", entries).tolist()
    return distribution("law", values.chances("law", entries, dimensions=(1,))).tolist()


def _switched_off(model: Model, is_off: list[bool]) -> Model:
    """The model in which these sources are never up."""
    if not any(is_off):
        return model
    names, arguments = [*compress(model.sources, is_off)], model.arguments()
    if "available" in arguments:
        return model.replace(available=arguments["available"] | dict.fromkeys(names, 0))
    sets = arguments["availability"].items()
    return model.replace(availability=[([s for s in up if s not in names], p) for up, p in sets])


def path_of(steps: Steps) -> str:
    return ".".join(f'"{step}"' if "." in step else step for step in steps)


def ranked_budgets(model: Model) -> list[str]:
    """Those that charge the most sources first."""
    budgets = model.budgets
    return sorted(budgets, key=lambda name: -sum(map(bool, budgets[name].cost.values())))


def top_rate(model: Model, name: str) -> float:
    """Twice the budget's own rate, or the most that any action costs."""
    budget = model.budgets[name]
    dearest = sum(sorted(budget.cost.values(), reverse=True)[: model.most_at_once])
    return min(2 * budget.rate, dearest) or dearest


def rate_label(name: str) -> str:
    return f"{shown(name)} per slot"


def _numbers(model: Model) -> dict[Steps, float]:
    """`parameters`, with every norm and cost, and one field for a number that all states share."""
    numbers = dict(parameters(model))
    for name, budget in model.budgets.items():
        for source in model.sources if len(model.sources) <= MAX_SOURCES_TO_PRICE else ():
            numbers.setdefault(("budgets", name, "cost", source), 0.0)
        numbers["budgets", name, "norm"] = budget.norm
    laws = [steps[:3] for steps in numbers if steps[0] == "sources" and steps[2] in SHARED]
    for law in dict.fromkeys(laws):
        entries = [(*law, state) for state in model.states]
        if len({numbers[steps] for steps in entries}) == 1:
            for steps in entries:
                numbers[*law, "*"] = numbers.pop(steps)
    return numbers


def _row_of(steps: Steps) -> Steps:
    """A parameter's entries under one state, or its one entry under each. Empty if in no row."""
    if steps[0] == "availability":
        return steps[:1]
    if steps[0] == "budgets" or len(steps) < 4 or steps[2] in ("cov", "table"):
        return ()
    return steps[:3] if len(steps) == 4 else steps[:4]


def _is_law(row: Steps) -> bool:
    return row == ("availability",) or row[2:3] == ("pmf",)


def _row_label(row: Steps) -> str:
    if len(row) == 4:
        return f"whole {'law' if _is_law(row) else row[2]} if {shown(row[3])} is true"
    return "all chances" if _is_law(row) else f"every {row[2]}"


def _place(steps: Steps, main_budgets: list[str]) -> tuple[Steps, str, str]:
    """A number's group, that group's title, and its own label."""
    section, name, *rest = steps
    if section == "actions":
        return (), "", "sources per slot, at most"
    if section == "availability":
        return (section,), "Chance that just these are up", shown(name.replace("+", " + "))
    if section == "budgets":
        if rest == ["rate"] and name in main_budgets:
            return (), "", rate_label(name)
        labels = {"rate": rate_label(name), "norm": "norm (1 limits the sum, and inf each source)"}
        label = labels.get(rest[0], f"cost of {shown(rest[-1])}")
        return (section, name), f"Budget: {shown(name)}", label
    title = name.replace("+", " + ") if section == "joint" else name
    return (section, name), shown(title), _law_label(rest[0], [*map(shown, rest[1:])])


def _law_label(key: str, indices: list[str]) -> str:
    """The first of the indices is a state, or "*" for all of them."""
    if key == "available":
        return "chance that it is up"
    if key == "table":
        return "divergence of {} from {}".format(*indices)
    state, *entry = indices
    words = "chance" if key == "pmf" else key
    words += f" of {', '.join(entry)}" if entry else ""
    return words if key in SHARED and state == "*" else f"{words} if {state} is true"


def _slider(model: Model, steps: Steps, value: float) -> dict[str, float]:
    """Where a slider runs. Any other value can be typed."""
    if steps[0] == "actions":
        return {"low": 1, "high": len(model.sources), "step": 1}
    key, reach = steps[2], abs(value) or 1
    if steps[0] == "budgets" and key == "rate":
        return {"low": 0, "high": max(top_rate(model, steps[1]), value) or 1}
    if key == "norm":
        return {"low": 1, "high": max(value, 4) if math.isfinite(value) else 4, "step": 0.1}
    if key == "n":
        return {"low": 1, "high": 2 * value, "step": 1}
    if key in CHANCES:
        return {"low": 0, "high": 1}
    # A standard deviation cannot be 0, nor can every family's rate.
    lows = {"mean": value - reach, "cov": value - reach, "sd": value / 10, "rate": value / 10}
    return {"low": lows.get(key, 0), "high": value + reach}
