"""The kinds of random model. Each is made from a `Draw` and a title."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from regionlab.model.budget import Budget
from regionlab.model.families.bernoulli import Bernoulli
from regionlab.model.families.exponential import Exponential
from regionlab.model.families.gaussian import Gaussian
from regionlab.model.families.poisson import Poisson
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.proof.random_draws import Draw

# Each takes one number between 0 and 1 for each hypothesis.
CELL_FAMILIES: tuple[Callable[[Any], Law], ...] = (
    Bernoulli,
    Poisson,
    Exponential,
    partial(Gaussian, sd=1),
)
# Without its symmetry, a search of more cells than this takes seconds to trace.
MAX_NEARLY_SYMMETRIC_CELLS = 5


def small(draw: Draw, title: str) -> Model:
    """Two to six hypotheses, and every feature of a model."""
    rng = draw.rng
    # A fleet has too many available sets to list, so its policies are priority orders.
    is_fleet = draw.happens(0.08)
    count = int(rng.integers(2, 5) if is_fleet else rng.choice([2, 3, 3, 3, 4, 4, 5, 6]))
    sources: dict[Any, Law] = {}
    for number in range(rng.integers(11, 15) if is_fleet else rng.integers(1, 6)):
        is_twin = sources and draw.happens(0.12)
        sources[f"s{number}"] = sources["s0"] if is_twin else draw.law(count)
    names = list(sources)
    if not is_fleet and draw.happens(0.25):
        members = tuple(f"g{number}" for number in range(rng.integers(2, 4)))
        sources[members] = draw.joint_law(count, len(members))
        names += members

    options: dict[str, Any] = {"max_sources": int(rng.integers(1, 4))}
    if not is_fleet and draw.happens(0.3):
        options = {"sets": draw.subsets(names, int(rng.integers(1, 6)), empty=False)}
    if is_fleet:
        options["available"] = {name: draw.chance() for name in names}
    elif draw.happens(0.35):
        unreliable = [name for name in names if draw.happens(0.5)][:3]
        options["available"] = {n: 0.0 if draw.happens(0.1) else draw.chance() for n in unreliable}
    elif draw.happens(0.5):
        sets = draw.subsets(names, int(rng.integers(1, 5)), empty=True)
        weights = np.array([draw.chance() for _ in sets])
        options["availability"] = list(zip(sets, weights / weights.sum(), strict=True))
    return Model(
        [f"H{m}" for m in range(count)],
        sources,
        budgets={f"b{number}": draw.budget(names) for number in range(rng.integers(0, 4))},
        title=title,
        **options,
    )


def symmetric(draw: Draw, title: str, *, is_exact: bool = True) -> Model:
    """A search for one odd cell. The cells are of one or two types, and there may be none odd.

    Unless it `is_exact`, one number is off by a relative 1e-6 at most, or by its last digit.
    """
    rng = draw.rng
    sizes = [int(rng.integers(3, 13))] if draw.happens(0.6) else rng.integers(2, 4, 2).tolist()
    if not is_exact:
        sizes = [min(size, MAX_NEARLY_SYMMETRIC_CELLS // len(sizes)) for size in sizes]
    types = np.repeat(range(len(sizes)), sizes)
    hypotheses = [f"cell{k}" for k in range(len(types))] + ["none"] * draw.happens(0.25)
    names = [f"s{k}" for k in range(len(types))]
    families = [CELL_FAMILIES[rng.integers(len(CELL_FAMILIES))] for _ in sizes]
    normal, odd = draw.fractions(len(sizes))[types, None], draw.fractions(len(sizes))[types, None]
    parameters = np.where(np.eye(len(names), len(hypotheses), dtype=bool), odd, normal)
    chances = np.array([draw.chance() if draw.happens(0.4) else 1.0 for _ in sizes])[types]
    costs = 4 * draw.fractions(len(sizes))[types]
    if not is_exact:
        numbers = [parameters, parameters, chances, costs][rng.integers(4)].reshape(-1)
        lowered = 1 - 10.0 ** rng.integers(-16, -5)
        numbers[rng.integers(len(numbers))] *= lowered
    budgets = {}
    if draw.happens(0.5):
        cost, norm = dict(zip(names, costs, strict=True)), np.inf if draw.happens(0.3) else 1
        budgets["cost"] = Budget(cost, 2 * float(draw.fractions()), norm=norm)
    return Model(
        hypotheses,
        {name: families[t](row) for name, t, row in zip(names, types, parameters, strict=True)},
        available=dict(zip(names, chances, strict=True)),
        max_sources=int(rng.integers(1, 4)),
        budgets=budgets,
        title=title,
    )


def wide(draw: Draw, title: str) -> Model:
    """Eight to 32 hypotheses. With few sources the whole region can be listed, else only views."""
    rng = draw.rng
    count = int(rng.integers(8, 33))
    is_plain = draw.happens(0.3)
    names = [f"s{k}" for k in range(rng.integers(2, 4) if is_plain else rng.integers(4, 20))]
    options: dict[str, Any] = {"max_sources": 1}
    if not is_plain:
        options = {
            "max_sources": int(rng.integers(1, 4)),
            "available": {name: draw.chance() for name in names if draw.happens(0.4)},
            "budgets": {f"b{k}": draw.budget(names) for k in range(rng.integers(0, 3))},
        }
    sources = {name: draw.law(count) for name in names}
    return Model([f"H{m}" for m in range(count)], sources, title=title, **options)


KINDS: dict[str, Callable[[Draw, str], Model]] = {
    "small": small,
    "symmetric": symmetric,
    "nearly symmetric": partial(symmetric, is_exact=False),
    "wide": wide,
}
