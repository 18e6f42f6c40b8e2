"""A model's laws, estimated again without each fold of a table's cases."""

from collections.abc import Iterator

import numpy as np

from regionlab.fitting.estimators import Blocks, Estimator, Source, complete_rows, estimator_for
from regionlab.fitting.observations import Cases
from regionlab.model import values
from regionlab.model.model import Group, Model
from regionlab.model.values import Floats, Ints

FITTED_FAMILIES = ("categorical", "gaussian")


def models_without_folds(
    model: Model, cases: Cases, readings: Floats, rng: np.random.Generator
) -> Iterator[tuple[Model, Ints]]:
    """A model, and the cases that it has not seen. Families, outcomes and bins stay as they are."""
    smoothing = values.number("estimate.smoothing", model.estimate.get("smoothing", 1))
    blocks = Blocks.at_random(cases, rng)
    estimators = [_estimator(model, group, readings, blocks) for group in model.groups]
    fold_of_block = blocks.folds()
    fold_of_case = fold_of_block[blocks.of_row[cases.first]]
    for fold in np.unique(fold_of_block):
        kept = (fold_of_block != fold).astype(float)
        # Against fewer rows the same smoothing would weigh more, and the fold would be more
        # cautious than the test that it stands in for.
        scaled = smoothing * kept[blocks.of_row].mean()
        laws = {
            model.source_names(group.members): (
                group.law if estimator is None else estimator.law(kept, scaled)
            )
            for group, estimator in zip(model.groups, estimators, strict=True)
        }
        yield model.replace(sources=laws), np.flatnonzero(fold_of_case == fold)


def _estimator(model: Model, group: Group, readings: Floats, blocks: Blocks) -> Estimator | None:
    """None for a law that cannot have been fitted to these rows, which are then new to it."""
    if group.law.family not in FITTED_FAMILIES:
        return None
    members = []
    for member, source in enumerate(group.members):
        column, outcomes = readings[:, source], group.law.outcome_names(member)
        is_known = np.isfinite(column)
        if outcomes is None:
            column = np.where(is_known, column, np.nan)
        else:
            column = np.where(is_known, column, -1).astype(np.int32)
        members.append(Source(model.sources[source], column, outcomes))
    rows = complete_rows(members)
    counts = np.bincount(blocks.truths[blocks.of_row[rows]], minlength=len(model.hypotheses))
    if counts.min() < 2 or any(np.ptp(member.readings[rows]) == 0 for member in members):
        return None
    return estimator_for(members, blocks)
