"""From a few uncertain numbers to the model that has a state for each of their combinations."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.law import Law
from regionlab.model.limits import MAX_HYPOTHESES
from regionlab.model.model import Model
from regionlab.model.parameters import with_value
from regionlab.support.errors import InputError, TooLargeError, located, require_type
from regionlab.support.public import Kind, public

# Which value each uncertain number has, by position.
Combination = tuple[int, ...]


@public(numbers=Kind(Mapping, 'Give a dict, such as {"sources.probe.p.leak": [0.6, 0.8]}.'))
def with_uncertainty(
    model: Model | Callable[..., Model], numbers: Mapping[str, Iterable[float]]
) -> Model:
    """The model in which each hypothesis has a state for every combination of these numbers.

    A hypothesis is split only by the numbers that change its laws. Nothing is promised for values
    between those that are listed.

    Args:
        model: A model, or a function that builds one from the numbers, given as keywords. Use a
            function where one number, such as a gain, enters several laws.
        numbers: The values that each number may have, by its keyword or by its path as for
            `with_value`. They must be numbers of the sources' laws.

    Examples:
        >>> import regionlab as rl
        >>> model = rl.Model(["ok", "leak"], {"probe": [0.2, 0.7]})
        >>> rl.with_uncertainty(model, {"sources.probe.p.leak": [0.6, 0.8]}).states
        ('ok', 'leak probe.p=0.6', 'leak probe.p=0.8')
        >>> def probe(gain):
        ...     return rl.Model(["ok", "leak"], {"probe": rl.Gaussian([gain, 2 * gain], sd=1)})
        >>> rl.with_uncertainty(probe, {"gain": [0.9, 1.1]}).states
        ('ok gain=0.9', 'ok gain=1.1', 'leak gain=0.9', 'leak gain=1.1')
    """
    if not callable(model):
        require_type("model", model, Model, "Give a Model, or a function that builds one.")
    grid = _checked_grid(numbers)
    combinations = product(*(range(len(listed)) for listed in grid.values()))
    variants = {
        combination: _variant(
            model, {name: grid[name][k] for name, k in zip(grid, combination, strict=True)}
        )
        for combination in combinations
    }
    first = next(iter(variants.values()))
    _require_only_laws_differ(first, variants.values())

    shares: dict[str, dict[str, float]] = defaultdict(dict)
    origins: list[tuple[Model, int]] = []
    for state, name in enumerate(first.states):
        distinct = _distinct_combinations(variants, state)
        for label, combination in zip(_labels(name, grid, distinct), distinct, strict=True):
            hypothesis = first.hypotheses[first.hypothesis_of[state]]
            shares[hypothesis][label] = first.shares[state] / len(distinct)
            origins.append((variants[combination], state))
    sources = {}
    for index, group in enumerate(first.groups):
        with located(f"sources.{first.sources[group.members[0]]}"):
            laws = [(variant.groups[index].law, state) for variant, state in origins]
            sources[first.source_names(group.members)] = _stacked(laws)
    return first.replace(states=shares, sources=sources)


def _checked_grid(numbers: Mapping[str, Any]) -> dict[str, list[float]]:
    grid = {
        str(name): list(dict.fromkeys(values.numbers(name, listed, dimensions=(1,)).tolist()))
        for name, listed in numbers.items()
    }
    count = math.prod(map(len, grid.values()))
    if count > MAX_HYPOTHESES:
        raise TooLargeError(
            f"numbers: they have {count:,} combinations, past the limit of {MAX_HYPOTHESES} "
            "states. Give fewer values."
        )
    return grid


def _variant(model: Model | Callable[..., Model], numbers: Mapping[str, float]) -> Model:
    if not isinstance(model, Model):
        built = model(**numbers)
        require_type("the function's result", built, Model, "Return a Model.")
        return built
    for path, value in numbers.items():
        with located(path):
            model = with_value(model, path, value)
    return model


def _require_only_laws_differ(first: Model, variants: Iterable[Model]) -> None:
    def without_laws(model: Model) -> dict[str, Any]:
        arguments = model.arguments()
        return arguments | {"sources": list(arguments["sources"]), "title": "", "origin": None}

    shared = without_laws(first)
    for own in map(without_laws, variants):
        for key in shared | own:
            if shared.get(key) != own.get(key):
                raise InputError(
                    f"numbers: they change the model's {key!r}, but states can differ only in "
                    "their laws. Use `sweep` for such a number."
                )


def _distinct_combinations(variants: Mapping[Combination, Model], state: int) -> list[Combination]:
    """The first combination that gives this state each of its different sets of laws."""
    distinct: dict[tuple[bytes, ...], Combination] = {}
    for combination, variant in variants.items():
        arrays = (each for group in variant.groups for each in group.law.parameters.values())
        distinct.setdefault(tuple(np.asarray(a)[state].tobytes() for a in arrays), combination)
    return list(distinct.values())


def _labels(
    state: str, grid: Mapping[str, Sequence[float]], combinations: Sequence[Combination]
) -> list[str]:
    """Each names only the numbers that tell it from the others."""
    words = [[state] for _ in combinations]
    for name, chosen in zip(grid, zip(*combinations, strict=True), strict=True):
        if len(set(chosen)) > 1:
            steps = name.removeprefix("sources.").split(".")
            short = ".".join(step for step in steps if step not in (state, "*")) or name
            for own, k in zip(words, chosen, strict=True):
                own.append(f"{short}={grid[name][k]:.12g}")
    return [" ".join(own) for own in words]


def _stacked(laws: Sequence[tuple[Law, int]]) -> Law:
    """The law whose state k is state `laws[k][1]` of `laws[k][0]`."""
    first = laws[0][0]
    if all(law is first or _is_same(law, first) for law, _ in laws):
        return first.under(np.array([state for _, state in laws]))
    if not (first.has_readings and first.parameter_keys):
        raise InputError(
            "the divergences between its different laws cannot be worked out. Give it a family "
            "with parameters, or use one object for it throughout."
        )
    if any(_form(law) != _form(first) for law, _ in laws):
        raise InputError("its family or its outcomes change. Let only their numbers vary.")
    return first.with_parameters(
        {key: [law.parameters[key][state] for law, state in laws] for key in first.parameter_keys}
    )


def _form(law: Law) -> tuple[Any, ...]:
    shapes = {key: np.shape(array) for key, array in law.parameters.items()}
    return type(law), shapes, [law.outcome_names(member) for member in range(law.width)]


def _is_same(law: Law, other: Law) -> bool:
    if type(law) is not type(other):
        return False
    if law.keys:
        return law.to_json() == other.to_json()
    return np.array_equal(law.divergences, other.divergences) and not law.has_readings
