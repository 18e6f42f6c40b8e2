"""Changing one number of a model, named by its path in the model file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.availability import ListedAvailability
from regionlab.model.document import model_from_json, model_to_json
from regionlab.model.law import Law
from regionlab.model.model import A_MODEL, Model
from regionlab.model.values import Bools, Floats
from regionlab.support.errors import InputError, unknown
from regionlab.support.public import Kind, public

Table = dict[str, Any]
SECTIONS = ("budgets", "sources", "joint", "availability", "actions")
# The keys of a source's table whose numbers cannot be changed one by one.
NOT_PARAMETERS = ("family", "outcomes", "sources", "available", "readings", "bins", "log_pmf")


@public(model=A_MODEL, path=Kind(str, 'Give one such as "budgets.energy.rate".'))
def with_value(model: Model, path: str, value: float) -> Model:
    """A copy of the model with this value at a path such as "budgets.energy.rate".

    Args:
        model: The model.
        path: The number's path in the model file. An entry of a list is named by its hypothesis,
            state, outcome or source, as in "sources.switch.p.leak", and "*" stands for all.
        value: The new number. When one probability of a law moves, the others keep their ratios.
    """
    number = float(values.numbers("value", value, dimensions=(0,), infinite=True))
    return with_numbers(model, {path: number})


def changed_document(model: Model, path: str, value: float) -> Table:
    """`with_value` as the model file's tables. It checks the path, but not the value."""
    document = model_to_json(model, keep_own_laws=True)
    _set_number(document, model, path, value)
    return document


def with_numbers(model: Model, numbers: Mapping[str, float | list[float]]) -> Model:
    """Several changes by path, checked only once all are made. A list is a whole law, at
    "availability" or at a path such as "sources.camera.pmf.leak"."""
    document = model_to_json(model, keep_own_laws=True)
    for path, value in numbers.items():
        _set_number(document, model, path, value)
    return model_from_json(document, model.origin)


def _set_number(document: Table, model: Model, path: str, value: Any) -> None:
    section, rest = _one("section", path.strip(), SECTIONS)
    if section == "actions":
        _end(_one("key", rest, ["max_sources"])[1])
        if model.max_sources is None:
            raise InputError("the model lists its actions as sets. Give it max_sources instead.")
        document["actions"] = {"max_sources": value}
    elif section == "budgets":
        for name, tail in _step("budget", rest, model.budgets):
            _set_budget(document["budgets"][name], model, tail, value)
    elif section == "availability" and isinstance(value, list):
        for entry, chance in zip(document["availability"], value, strict=True):
            entry["probability"] = chance
    elif section == "availability":
        _set_availability(document.get("availability", []), rest, value)
    elif section == "joint":
        groups = {"+".join(entry["sources"]): entry for entry in document.get("joint", [])}
        for name, tail in _step("group", rest, groups):
            _set_law(model, groups[name], tail, value)
    else:
        for name, tail in _step("source", rest, model.sources):
            _set_source(document, model, name, tail, value)


def parameters(model: Model) -> Iterator[tuple[tuple[str, ...], float]]:
    """Every finite number that `with_value` can change: the steps of its path, and its value."""
    document = model_to_json(model, keep_own_laws=True)
    for name, budget in model.budgets.items():
        yield ("budgets", name, "rate"), budget.rate
        yield from ((("budgets", name, "cost", s), cost) for s, cost in budget.cost.items())
        if not budget.is_linear:
            yield ("budgets", name, "norm"), budget.norm
    if model.max_sources is not None:
        yield ("actions", "max_sources"), model.max_sources
    for entry in document.get("availability", []):
        yield ("availability", _set_name(entry), "probability"), entry["probability"]
    for name, entry in document.get("sources", {}).items():
        yield from _law_parameters(model, ("sources", name), entry)
    for entry in document.get("joint", []):
        yield from _law_parameters(model, ("joint", _set_name(entry)), entry)


def _law_parameters(
    model: Model, place: tuple[str, str], entry: Table
) -> Iterator[tuple[tuple[str, ...], float]]:
    if not isinstance(model.availability, ListedAvailability):
        members = entry.get("sources", place[1:])
        chances = np.broadcast_to(entry.get("available", 1.0), len(members)).tolist()
        for member, chance in zip(members, chances, strict=True):
            yield ("sources", member, "available"), chance
    for key in (key for key in entry if key not in NOT_PARAMETERS):
        names = product(*(names for _, names in _axes(model, entry, key)))
        numbers = np.ravel(np.array(entry[key], dtype=float)).tolist()
        for steps, number in zip(names, numbers, strict=True):
            is_diagonal = key == "table" and steps[0] == steps[1]
            if np.isfinite(number) and not is_diagonal:
                yield (*place, key, *steps), number


def _set_name(entry: Table) -> str:
    return "+".join(entry["sources"]) or "none"


def _set_budget(budget: Table, model: Model, rest: str, value: float) -> None:
    key, rest = _one("key", rest, ["rate", "cost", "norm"])
    if key != "cost":
        _end(rest)
        budget[key] = value
        return
    for source, tail in _step("source", rest, model.sources):
        _end(tail)
        budget["cost"][source] = value


def _set_availability(entries: list[Table], rest: str, value: float) -> None:
    if not entries:
        raise InputError("the model lists no available sets. Vary sources.NAME.available.")
    # By name, since a model does not keep the file's repeated or impossible sets.
    names = [*map(_set_name, entries)]
    name, rest = _one("set", rest, names)
    _end(_one("key", rest, ["probability"])[1])
    chances = np.array([entry["probability"] for entry in entries])
    _move_probability(chances, np.arange(len(names)) == names.index(name), value)
    for entry, chance in zip(entries, chances.tolist(), strict=True):
        entry["probability"] = chance


def _set_source(document: Table, model: Model, name: str, rest: str, value: float) -> None:
    if name in document.get("sources", {}):
        _set_law(model, document["sources"][name], rest, value)
        return
    group = next(entry for entry in document["joint"] if name in entry["sources"])
    if rest.lower() != "available":
        raise InputError(f"{name!r} is correlated. Start with joint.{'+'.join(group['sources'])}.")
    _set_law(model, group, f"available.{name}", value)


def _set_law(model: Model, entry: Table, rest: str, value: float | list[float]) -> None:
    keys = [key for key in entry if key not in NOT_PARAMETERS]
    key, rest = _one("key", rest, [*keys, "available"])
    if key == "available" and isinstance(model.availability, ListedAvailability):
        raise InputError("the model lists its available sets. Vary availability.SET.probability.")
    members = entry.get("sources", [])
    array = np.array(entry.get(key, np.ones(len(members)) if members else 1), dtype=float)
    if isinstance(value, list):
        state = model.states.index(_one("state", rest, model.states)[0])
        entry[key][state] = np.reshape(value, array.shape[1:]).tolist()
        return
    chosen = np.zeros(array.shape, dtype=bool)
    # What may be one number in the file may be named as one.
    is_whole = not rest and (key in ("sd", "available") or (array == array.flat[0]).all())
    chosen[() if is_whole else _positions(_axes(model, entry, key), rest)] = True
    if key == "pmf":
        for law, cells in zip(array, chosen, strict=True):
            _move_probability(law, cells, value)
    else:
        array[chosen | chosen.mT if key == "cov" else chosen] = value
    entry[key] = array.tolist()


def _axes(model: Model, entry: Table, key: str) -> list[tuple[str, Sequence[str]]]:
    """What each index of a parameter's array runs over."""
    hypotheses = ("state" if model.has_states else "hypothesis", model.states)
    members = [("source", entry["sources"])] if "sources" in entry else []
    if key == "available":
        return members
    if isinstance(entry["family"], Law):
        return [hypotheses, *(("entry", _numbered(size)) for size in np.shape(entry[key])[1:])]
    if key == "table":
        return [hypotheses, hypotheses]
    if key != "pmf":
        return [hypotheses, *members * (2 if key == "cov" else 1)]
    numbered = [*map(_numbered, np.shape(entry["pmf"])[1:])]
    named = entry.get("outcomes")
    outcomes = numbered if named is None else named if members else [named]
    return [hypotheses, *(("outcome", names) for names in outcomes)]


def _numbered(count: int) -> list[str]:
    return [str(k + 1) for k in range(count)]


def _positions(axes: Sequence[tuple[str, Sequence[str]]], rest: str) -> tuple[Any, ...]:
    """An index for the entries that the rest of a path names."""
    chosen = []
    for kind, names in axes:
        steps = _step(kind, rest, names)
        chosen.append([names.index(name) for name, _ in steps])
        rest = steps[0][1]
    _end(rest)
    return tuple(zip(*product(*chosen), strict=True))


def _move_probability(law: Floats, chosen: Bools, value: float) -> None:
    if not chosen.any():
        return
    left, others = 1 - value * chosen.sum(), law[~chosen].sum()
    if others == 0 and left > 0:
        raise InputError("no other outcome has any probability to scale. Give one of them some.")
    law[~chosen] *= max(left, 0) / (others or 1)
    law[chosen] = value


def _step(kind: str, rest: str, names: Iterable[str]) -> list[tuple[str, str]]:
    """The names that the path goes on with, each with what follows it."""
    names = list(names)
    head, _, tail = rest.partition(".")
    if head == "*" and names and "*" not in names:
        return [(name, tail) for name in names]
    return [_one(kind, rest, names)]


def _one(kind: str, rest: str, names: Sequence[str]) -> tuple[str, str]:
    """Names may hold dots, so the longest that fits is taken. It may be quoted, as in TOML."""
    for name in sorted(names, key=len, reverse=True):
        for written in (name, f'"{name}"'):
            if rest == written or rest.startswith(f"{written}."):
                return name, rest[len(written) + 1 :]
    if not rest:
        listed = ", ".join(f".{name}" for name in names[:12]) + ", ..." * (len(names) > 12)
        raise InputError(f"the path stops short of its {kind}. Add one of {listed or 'none'}.")
    raise unknown(kind, rest.partition(".")[0], names)


def _end(rest: str) -> None:
    if rest:
        raise InputError(f"the path goes past a number. Remove {'.' + rest!r}.")
