"""The kinds of random model, rich in the cases that break polytope code."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from regionlab.model.budget import Budget
from regionlab.model.families.bernoulli import Bernoulli
from regionlab.model.families.binomial import Binomial
from regionlab.model.families.categorical import Categorical, JointCategorical
from regionlab.model.families.divergences import Divergences
from regionlab.model.families.exponential import Exponential
from regionlab.model.families.gaussian import Gaussian, JointGaussian
from regionlab.model.families.poisson import Poisson
from regionlab.model.law import Law
from regionlab.model.model import Model
from regionlab.model.values import Floats

# "tied" draws every number from a few values, and "nearly tied" then disturbs the laws a little.
# "extreme" spreads divergences, costs, rates and chances over many orders of magnitude.
STYLES = ("plain", "tied", "nearly tied", "extreme")
FAMILIES = ("bernoulli", "categorical", "gaussian", "poisson", "exponential", "divergences")
# Each takes one number between 0 and 1 for each hypothesis.
CELL_FAMILIES: tuple[Callable[[Any], Law], ...] = (
    Bernoulli,
    Poisson,
    Exponential,
    partial(Gaussian, sd=1),
)
# Without its symmetry, a search of more cells than this takes seconds to trace.
MAX_NEARLY_SYMMETRIC_CELLS = 5


class Draw:
    """The parts of one model, in one of `STYLES`."""

    def __init__(self, rng: Generator, style: str) -> None:
        self.rng, self.style = rng, style
        # A stream of its own, which leaves the rest of a seed's model as it is.
        [self._variety] = rng.spawn(1)

    def happens(self, chance: float) -> bool:
        return bool(self.rng.random() < chance)

    def fractions(self, *shape: int) -> Floats:
        """Numbers strictly between 0 and 1."""
        if "tied" in self.style:
            return self.rng.integers(1, 4, shape) / 4
        return self.rng.integers(1, 100, shape) / 100

    def magnitude(self, lowest: int, highest: int) -> float:
        if self.style == "extreme" and self.happens(0.5):
            return 10.0 ** int(self.rng.integers(lowest, highest + 1))
        return 1.0

    def chance(self) -> float:
        chance = float(self.fractions()) * self.magnitude(-7, 0)
        return 1 - chance if self.happens(0.3) else chance

    def parameters(self, count: int, *shape: int) -> Floats:
        """One entry per hypothesis, each strictly between 0 and 1."""
        entries = self.fractions(count, *shape)
        entries = entries[0] + (entries - entries[0]) * self.magnitude(-7, 0)
        if self.style == "nearly tied":
            entries += self.rng.normal(size=entries.shape) * 10.0 ** self.rng.integers(-14, -6)
        if self.happens(0.15):
            entries[self.rng.integers(count)] = entries[0]
        return entries

    def with_zero(self, entries: Floats) -> Floats:
        """Now and then, make an outcome impossible."""
        if self.happens(0.1):
            entries.flat[self.rng.integers(entries.size)] = 0
        return entries

    def pmf(self, count: int, *shape: int) -> Floats:
        weights = self.with_zero(self.parameters(count, *shape))
        return weights / weights.sum(axis=tuple(range(1, weights.ndim)), keepdims=True)

    def law(self, count: int) -> Law:
        family, scale = FAMILIES[self.rng.integers(len(FAMILIES))], self.magnitude(-6, 6)
        if family == "bernoulli":
            chances = self.with_zero(self.parameters(count)) * min(scale, 1)
            if self._variety.random() < 0.3:
                trials = self._variety.integers(1, 30, count if self._variety.random() < 0.3 else 1)
                return Binomial(np.broadcast_to(trials, count), chances)
            return Bernoulli(chances)
        if family == "categorical":
            return Categorical(self.pmf(count, int(self.rng.integers(2, 5))))
        if family == "gaussian":
            sd = self.parameters(count) if self.happens(0.5) else 1
            return Gaussian((2 * self.parameters(count) - 1) * scale, sd)
        if family == "poisson":
            return Poisson(4 * self.with_zero(self.parameters(count)) * scale)
        if family == "exponential":
            return Exponential(self.parameters(count) * scale)
        table = self.parameters(count, count) * scale
        # Each hypothesis takes the law of the first one, itself at the latest, that it is like.
        is_like = (self.rng.random((count, count)) < 0.1) | np.eye(count, dtype=bool)
        laws = is_like.argmax(axis=1)
        if self.happens(0.1):
            table[0, -1] = np.inf
        np.fill_diagonal(table, 0)
        return Divergences(table[np.ix_(laws, laws)])

    def joint_law(self, count: int, width: int) -> Law:
        if self.happens(0.5):
            return JointCategorical(self.pmf(count, *[2] * width))
        factor = self.fractions(count if self.happens(0.5) else 1, width, width) - 0.5
        cov = np.broadcast_to(factor @ factor.mT + np.eye(width) / 4, (count, width, width))
        return JointGaussian(self.parameters(count, width), cov)

    def subsets(self, names: list[str], count: int, *, empty: bool) -> list[tuple[str, ...]]:
        drawn = (tuple(name for name in names if self.happens(0.6)) for _ in range(count))
        return list(dict.fromkeys(s if s or empty else (names[0],) for s in drawn))

    def budget(self, names: list[str]) -> Budget:
        unit, is_closed = self.magnitude(-9, 9), self.happens(0.07)
        cost = {
            name: 4 * float(self.fractions()) * unit * self.magnitude(-4, 4)
            for name in names
            if self.happens(0.25 if is_closed else 0.75)
        }
        rate = 0 if is_closed else 2 * float(self.fractions()) * unit * self.magnitude(-8, 2)
        return Budget(cost, rate, norm=np.inf if self.happens(0.15) else 1)


def small(draw: Draw, title: str, count: int = 0) -> Model:
    """Two to six hypotheses, and every feature of a model."""
    rng = draw.rng
    # A fleet has too many available sets to list, so its policies are priority orders.
    is_fleet = draw.happens(0.08)
    count = count or int(rng.integers(2, 5) if is_fleet else rng.choice([2, 3, 3, 3, 4, 4, 5, 6]))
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


def states(draw: Draw, title: str) -> Model:
    """A small model, whose three to nine hypotheses become the states of two to four."""
    model = small(draw, title, count := int(draw.rng.integers(3, 10)))
    cuts = np.unique(draw.rng.integers(1, count, min(3, count - 2)))
    groups = {f"G{m}": own.tolist() for m, own in enumerate(np.split(np.array(model.states), cuts))}
    return model.replace(hypotheses=list(groups), states=groups)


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
    "states": states,
}
