"""Seeded random models, and `verify` on many of them."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from regionlab.geometry.enumeration import Lister
from regionlab.model import values
from regionlab.model.file import save
from regionlab.model.model import Model
from regionlab.proof.random_kinds import KINDS, STYLES, Draw
from regionlab.proof.report import verdict
from regionlab.proof.result import Verification
from regionlab.proof.verification import verify
from regionlab.region.compute import exponent_region
from regionlab.support.displayed import Displayed, Report
from regionlab.support.errors import InputError, unknown
from regionlab.support.files import PathLike, attributes_as_json
from regionlab.support.progress import Progress, report_progress
from regionlab.support.public import Kind, public

# Seeds take the kinds in this rotation.
ROTATION = ("small", "symmetric", "small", "wide", "small", "nearly symmetric", "small", "states")
# Keeps each model to a fraction of a second.
MAX_VERTICES = 2_000
# A wide model with up to this many sources has a whole sub-region proved too.
FEW_SOURCES = 3
# In other styles, a slice at the max-min exponent itself can hang on that number's last digit.
STYLES_FOR_BOUNDARY = ("plain", "tied")


@dataclass(frozen=True)
class Failure:
    """The model `random_model(seed, kind)` was not verified. `path` is where it was saved."""

    seed: int
    kind: str
    reason: str
    path: Path | None


@dataclass(frozen=True, repr=False)
class RandomVerification(Displayed):
    """What `verify_random` found. As a truth value, it is `verified`.

    Attributes:
        count: How many models were tried.
        seed: The first one's seed.
        gap: The largest proved gap among those that were verified.
        difference: The largest relative difference from the hull of V_c's images.
        enumerated: For how many V_c was listed.
        cddlib_faults: For how many of those cddlib's list was wrong or missing.
        kinds: How many models of each kind were tried.
        failures: The models that were not verified.
    """

    count: int
    seed: int
    gap: float
    difference: float
    enumerated: int
    cddlib_faults: int
    kinds: dict[str, int]
    failures: tuple[Failure, ...]

    @property
    def verified(self) -> bool:
        """Whether every model was."""
        return not self.failures

    def __bool__(self) -> bool:
        return self.verified

    def to_json(self) -> dict[str, Any]:
        """What `regionlab verify --random N --json` prints."""
        return {
            "format": "regionlab.random-verification/1",
            **attributes_as_json(self, "verified", "count", "seed", "kinds", "gap", "enumerated"),
            "largest_difference": self.difference,
            "cddlib_faults": self.cddlib_faults,
            "failures": [vars(f) | {"path": f.path and str(f.path)} for f in self.failures],
        }

    def _report(self, full: bool = False) -> Report:
        passed, last = self.count - len(self.failures), self.seed + self.count - 1
        yield verdict(self.verified)
        yield f"{passed:,} of {self.count:,} random models hold (seeds {self.seed} to {last})."
        yield f"Kinds: {', '.join(f'{n:,} {kind}' for kind, n in sorted(self.kinds.items()))}."
        yield f"Certificates: the largest proved gap is {self.gap:.2g}."
        yield (
            f"V_c: listed for {self.enumerated:,}; the largest difference is "
            f"{self.difference:.2g}. The walk replaced cddlib for {self.cddlib_faults:,}."
        )
        for failure in self.failures:
            saved = f" Saved as {failure.path}." if failure.path else ""
            yield f"Seed {failure.seed} ({failure.kind}): {failure.reason}{saved}"

    def _summary(self) -> str:
        return f"{self.count - len(self.failures):,} of {self.count:,} hold"


def random_model(seed: int, kind: str = "small") -> Model:
    """A model with linear budgets, rich in ties and extreme numbers. One seed gives one model.

    Args:
        seed: A whole number from 0 up.
        kind: "small" has 2 to 6 hypotheses and every feature of a model. "symmetric" is a search
            for one odd cell, and "nearly symmetric" is one with a single number slightly off.
            "wide" has 8 to 32 hypotheses, and "states" is a small model with states.

    Examples:
        >>> import regionlab as rl
        >>> len(rl.random_model(3, "wide").hypotheses) >= 8
        True
    """
    seed = values.count("seed", seed, least=0)
    if kind not in list(KINDS):
        raise unknown("kind", kind, KINDS)
    draw = _draw(seed, kind)
    words = draw.style if kind == "small" else f"{kind}, {draw.style}"
    return KINDS[kind](draw, f"Random model {seed} ({words})")


@public(folder=Kind(str | os.PathLike | None, "Give a folder's name."))
def verify_random(
    count: int, *, seed: int = 0, folder: PathLike | None = None, progress: Progress | None = None
) -> RandomVerification:
    """Verify many random models, with the kinds of `random_model` in rotation.

    Of a wide model, only views are proved. Of one with states, views and the whole region.

    Args:
        count: How many models to try.
        seed: The first model's seed. The others follow it.
        folder: Where to save each model that fails, as `failed-random-SEED.toml`.
        progress: Called now and then with one line of text.
    """
    count, seed = values.count("count", count), values.count("seed", seed, least=0)
    if folder is not None and not Path(folder).is_dir():
        raise InputError(f"{folder}: there is no such folder. Make it, or choose another.")
    kinds = {s: ROTATION[s % len(ROTATION)] for s in range(seed, seed + count)}
    failures: list[Failure] = []
    gap = difference = 0.0
    enumerated = cddlib_faults = 0
    for current, kind in kinds.items():
        report_progress(f"Random model {current - seed + 1:,} of {count:,}; {len(failures)} failed")
        results, reason = _verified(model := random_model(current, kind), kind, current)
        if reason:
            path = None if folder is None else Path(folder) / f"failed-random-{current}.toml"
            if path:
                save(model, path)
            failures.append(Failure(current, kind, reason, path))
            continue
        gap = max(gap, *(result.gap or 0.0 for result in results))
        if listed := [result.enumeration for result in results if result.enumeration]:
            vertices = listed[0].vertices
            enumerated += 1
            cddlib_faults += bool(vertices.coordinates) and vertices.listed_by is Lister.WALK
            difference = max(difference, *(enumeration.difference for enumeration in listed))
    checks = gap, difference, enumerated, cddlib_faults
    return RandomVerification(count, seed, *checks, Counter(kinds.values()), tuple(failures))


def _draw(seed: int, kind: str) -> Draw:
    rng = np.random.default_rng(seed)
    return Draw(rng, STYLES[rng.integers(len(STYLES))])


def _verified(model: Model, kind: str, seed: int) -> tuple[list[Verification], str]:
    """The results for a model, and why it failed, if it did."""
    results, view, reason = [], dict[str, Any](), ""
    try:
        for view in _views(model, kind, seed):
            results.append(verify(model, max_vertices=MAX_VERTICES, **view))
            if reason := " ".join(results[-1].reasons):
                break
    except Exception as error:  # A crash on a valid model is what this search is for.
        reason = f"{type(error).__name__}: {error}"
    return results, f"{reason} The view was {view}." if reason and view else reason


def _views(model: Model, kind: str, seed: int) -> Iterator[dict[str, Any]]:
    """The keywords of `verify` for each thing to be proved."""
    rng = np.random.default_rng(seed)
    if kind != "wide":
        yield {}
    if kind == "states":
        yield {"state": model.states[rng.integers(len(model.states))]}
    elif kind != "wide":
        return
    declared, *axes = rng.permutation(model.hypotheses)[: rng.integers(3, 5)].tolist()
    projection = {"declared": [declared], "axes": axes if kind == "wide" else axes[:1]}
    yield projection
    max_min = exponent_region(model, lists=False)[declared].max_min
    share = rng.choice([0.5, 1]) if _draw(seed, kind).style in STYLES_FOR_BOUNDARY else 0.5
    yield projection | {"hold": float(np.nan_to_num(max_min, posinf=0) * share)}
    if kind == "wide" and len(model.sources) <= FEW_SOURCES:
        yield {"declared": [declared]}
