"""Seeded random models, rich in the cases that break polytope code, and `verify` on many."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from regionlab.model import laws
from regionlab.model.budget import Budget
from regionlab.model.file import save
from regionlab.model.model import Model
from regionlab.model.values import Floats
from regionlab.proof.report import random_report
from regionlab.proof.verification import Verification, verify
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError
from regionlab.support.files import PathLike
from regionlab.support.progress import Progress, silent

# "tied" draws every number from a few values, and "nearly tied" then disturbs the laws a little.
# "extreme" spreads divergences, costs, rates and chances over many orders of magnitude.
STYLES = ("plain", "tied", "nearly tied", "extreme")
FAMILIES = ("bernoulli", "categorical", "gaussian", "poisson", "exponential", "divergences")
# Keeps each model to a fraction of a second.
MAX_VERTICES = 2_000


@dataclass(frozen=True)
class Failure:
    """`path` is where the model was saved, if it was."""

    seed: int
    reason: str
    path: Path | None


@dataclass(frozen=True, repr=False)
class RandomVerification(Displayed):
    """`gap` and `difference` are the largest among the models that were verified.

    V_c was listed for `enumerated` of them, and cddlib's list was not V_c for `cddlib_faults`.
    """

    count: int
    seed: int
    gap: float
    difference: float
    enumerated: int
    cddlib_faults: int
    failures: tuple[Failure, ...]

    @property
    def verified(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.verified

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "regionlab.random-verification/1",
            "verified": self.verified,
            "count": self.count,
            "seed": self.seed,
            "gap": self.gap,
            "largest_difference": self.difference,
            "enumerated": self.enumerated,
            "cddlib_faults": self.cddlib_faults,
            "failures": [
                {"seed": f.seed, "reason": f.reason, "path": f.path and str(f.path)}
                for f in self.failures
            ],
        }

    def _report(self) -> Report:
        return random_report(self)

    def _summary(self) -> str:
        return f"{self.count - len(self.failures):,} of {self.count:,} hold"


def verify_random(
    count: int, *, seed: int = 0, folder: PathLike | None = None, progress: Progress = silent
) -> RandomVerification:
    """Verify `random_model(seed)` and the `count` − 1 after it. Save any that fails in `folder`."""
    if count < 1 or seed < 0:
        raise InputError("give a count of random models from 1 up, and a seed from 0 up.")
    if folder is not None and not Path(folder).is_dir():
        raise InputError(f"{folder}: there is no such folder. Make it, or choose another.")
    failures: list[Failure] = []
    gap = difference = 0.0
    enumerated = cddlib_faults = 0
    for current in range(seed, seed + count):
        progress(f"Random model {current - seed + 1:,} of {count:,}; {len(failures)} failed")
        model = random_model(current)
        try:
            result = verify(model, max_vertices=MAX_VERTICES)
        except Exception as error:  # A crash on a valid model is what this search is for.
            result = Verification(reasons=(f"{type(error).__name__}: {error}",))
        if not result.verified:
            path = None if folder is None else Path(folder) / f"failed-random-{current}.toml"
            if path:
                save(model, path)
            failures.append(Failure(current, " ".join(result.reasons), path))
            continue
        gap = max(gap, result.gap or 0.0)
        if result.enumeration:
            tally = result.enumeration.vertices.cddlib
            enumerated += 1
            cddlib_faults += bool(tally and (tally.missed or tally.spurious))
            difference = max(difference, result.enumeration.difference)
    return RandomVerification(
        count, seed, gap, difference, enumerated, cddlib_faults, tuple(failures)
    )


def random_model(seed: int) -> Model:
    """A small model with linear budgets. One seed gives one model."""
    rng = np.random.default_rng(seed)
    draw = _Draw(rng, STYLES[rng.integers(len(STYLES))])
    # A fleet has too many available sets to list, so its policies are priority orders.
    is_fleet = draw.happens(0.08)
    count = int(rng.integers(2, 5) if is_fleet else rng.choice([2, 3, 3, 3, 4, 4, 5, 6]))
    sources: dict[Any, laws.Law] = {}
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
        title=f"Random model {seed} ({draw.style})",
        **options,
    )


class _Draw:
    def __init__(self, rng: Generator, style: str) -> None:
        self.rng, self.style = rng, style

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

    def law(self, count: int) -> laws.Law:
        family, scale = FAMILIES[self.rng.integers(len(FAMILIES))], self.magnitude(-6, 6)
        if family == "bernoulli":
            return laws.Bernoulli(self.with_zero(self.parameters(count)) * min(scale, 1))
        if family == "categorical":
            return laws.Categorical(self.pmf(count, int(self.rng.integers(2, 5))))
        if family == "gaussian":
            sd = self.parameters(count) if self.happens(0.5) else 1
            return laws.Gaussian((2 * self.parameters(count) - 1) * scale, sd)
        if family == "poisson":
            return laws.Poisson(4 * self.with_zero(self.parameters(count)) * scale)
        if family == "exponential":
            return laws.Exponential(self.parameters(count) * scale)
        table = self.parameters(count, count) * scale * (self.rng.random((count, count)) > 0.2)
        if self.happens(0.1):
            table[0, -1] = np.inf
        np.fill_diagonal(table, 0)
        return laws.Divergences(table)

    def joint_law(self, count: int, width: int) -> laws.Law:
        if self.happens(0.5):
            return laws.JointCategorical(self.pmf(count, *[2] * width))
        factor = self.fractions(count if self.happens(0.5) else 1, width, width) - 0.5
        cov = np.broadcast_to(factor @ factor.mT + np.eye(width) / 4, (count, width, width))
        return laws.JointGaussian(self.parameters(count, width), cov)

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
