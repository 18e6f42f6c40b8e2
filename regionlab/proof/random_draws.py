"""Random laws, chances and budgets, rich in the cases that break polytope code."""

import numpy as np
from numpy.random import Generator

from regionlab.model.budget import Budget
from regionlab.model.families.bernoulli import Bernoulli
from regionlab.model.families.binomial import Binomial
from regionlab.model.families.categorical import Categorical
from regionlab.model.families.divergences import Divergences
from regionlab.model.families.exponential import Exponential
from regionlab.model.families.gaussian import Gaussian
from regionlab.model.families.joint_categorical import JointCategorical
from regionlab.model.families.joint_gaussian import JointGaussian
from regionlab.model.families.poisson import Poisson
from regionlab.model.law import Law
from regionlab.model.values import Floats

# "tied" draws every number from a few values, and "nearly tied" then disturbs the laws a little.
# "extreme" spreads divergences, costs, rates and chances over many orders of magnitude.
STYLES = ("plain", "tied", "nearly tied", "extreme")
FAMILIES = ("bernoulli", "categorical", "gaussian", "poisson", "exponential", "divergences")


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
        table = self.parameters(count, count) * scale * (self.rng.random((count, count)) > 0.2)
        if self.happens(0.1):
            table[0, -1] = np.inf
        np.fill_diagonal(table, 0)
        return Divergences(table)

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
