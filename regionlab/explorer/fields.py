"""The numbers that the reader can change, in the groups and words in which the page lists them."""

import math
from typing import Any

from regionlab.explorer.names import shown
from regionlab.model.model import Model
from regionlab.model.parameters import parameters

# Shares of an offline slider's range, the most telling first, in case time runs out.
SLIDER_SHARES = (0.25, 1, 0.125, 0.75, 0.375, 0.5, 0, 0.625, 0.875)
# The rates of further budgets stand with their costs, and not among the first controls.
MAX_MAIN_BUDGETS = 4
CHANCES = {"available", "probability", "p", "pmf"}
# The keys that a model file may give as one number for all hypotheses.
SHARED = {"sd", "n"}


def live_groups(model: Model) -> list[dict[str, Any]]:
    """Every number of the model. A group is {title, fields}; a source's also has a switch."""
    groups: dict[tuple[str, ...], dict[str, Any]] = {("main",): {"title": "", "fields": []}}
    for position, source in enumerate(model.sources):
        groups["sources", source] = {"title": shown(source), "source": position, "fields": []}
    main_budgets = ranked_budgets(model)[:MAX_MAIN_BUDGETS]
    for steps, value in _numbers(model).items():
        key, title, label = _place(steps, main_budgets)
        low, high = _range(model, steps, value)
        field = {"path": ".".join(steps), "label": label, "value": value, "low": low, "high": high}
        field["isWhole"] = steps[-1] == "max_sources" or steps[2:3] == ("n",)
        groups.setdefault(key, {"title": title, "fields": []})["fields"].append(field)
    return list(groups.values())


def field_values(model: Model) -> dict[str, float]:
    """By path. A number for every hypothesis at once is there, as well as each of its entries."""
    return {".".join(steps): v for steps, v in (*parameters(model), *_numbers(model).items())}


def ranked_budgets(model: Model) -> list[str]:
    """Those that charge the most sources first."""
    budgets = model.budgets
    return sorted(budgets, key=lambda name: -sum(map(bool, budgets[name].cost.values())))


def rate_field(model: Model, name: str) -> dict[str, Any]:
    """A budget's rate as an offline slider. Its `stops` are filled in as they are traced."""
    rate = model.budgets[name].rate
    return {"path": f"budgets.{name}.rate", "label": _rate_label(name), "value": rate, "stops": []}


def slider_rates(model: Model, name: str) -> list[float]:
    """The other rates at which an offline slider stops."""
    own, top = model.budgets[name].rate, _top_rate(model, name)
    rates = dict.fromkeys(float(f"{share * top:.3g}") for share in SLIDER_SHARES)
    return [rate for rate in rates if not math.isclose(rate, own, rel_tol=0.01)]


def _numbers(model: Model) -> dict[tuple[str, ...], float]:
    """`parameters`, with one field for a number that is the same under every hypothesis."""
    numbers = dict(parameters(model))
    laws = [steps[:3] for steps in numbers if steps[0] == "sources" and steps[2] in SHARED]
    for law in dict.fromkeys(laws):
        entries = [(*law, hypothesis) for hypothesis in model.hypotheses]
        if len({numbers[steps] for steps in entries}) == 1:
            for steps in entries:
                numbers[*law, "*"] = numbers.pop(steps)
    return numbers


def _top_rate(model: Model, name: str) -> float:
    """Twice the budget's own rate, or the most that any action costs."""
    budget = model.budgets[name]
    dearest = sum(sorted(budget.cost.values(), reverse=True)[: model.most_at_once])
    return min(2 * budget.rate, dearest) or dearest


def _rate_label(name: str) -> str:
    return f"{shown(name)} per slot"


def _place(steps: tuple[str, ...], main_budgets: list[str]) -> tuple[tuple[str, ...], str, str]:
    """A number's group, that group's title, and its own label."""
    section, name, *rest = steps
    if section == "actions":
        return ("main",), "", "sources per slot"
    if section == "availability":
        return (section,), "Chance that just these are up", shown(name)
    if section == "budgets":
        if rest == ["rate"] and name in main_budgets:
            return ("main",), "", _rate_label(name)
        labels = {"rate": _rate_label(name), "cost": f"cost of {shown(rest[-1])}", "norm": "norm"}
        return (section, name), f"Budget: {shown(name)}", labels[rest[0]]
    return (section, name), shown(name), _law_label(rest[0], [*map(shown, rest[1:])])


def _law_label(key: str, indices: list[str]) -> str:
    """The first of the indices is a hypothesis, or "*" for all of them."""
    if key == "available":
        return "chance that it is up"
    if key == "table":
        return "divergence of {} from {}".format(*indices)
    hypothesis, *entry = indices
    words = "chance" if key == "pmf" else key
    words += f" of {', '.join(entry)}" if entry else ""
    return words if key in SHARED and hypothesis == "*" else f"{words} if {hypothesis} is true"


def _range(model: Model, steps: tuple[str, ...], value: float) -> tuple[float, float]:
    """Where a slider runs. Any other value can be typed."""
    if steps[0] == "actions":
        return 1, len(model.sources)
    if steps[0] == "budgets" and steps[2] == "rate":
        return 0, max(_top_rate(model, steps[1]), value) or 1
    if steps[2] in CHANCES:
        return 0, 1
    reach = abs(value) or 1
    is_signed = steps[2] in ("mean", "cov")
    return (value - reach if is_signed else 0), value + reach
