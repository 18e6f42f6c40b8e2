"""Whether sources that a policy selects together are dependent, though fitted as independent.

For a sum of near-normal steps, the s of `held_out.py` is 2|mean| / variance under the rival. So
dependence overstates an exponent by the variance of the sum over the sum of the variances.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from regionlab.fitting.sample import Sample
from regionlab.fitting.scoring import Draw, ScoredRows, at_most_per_class, rows_to_score
from regionlab.model.policy import Policy
from regionlab.model.values import Floats
from regionlab.support.progress import report_progress

# Clear dependence is this many standard errors, and overstates by at least this factor.
CLEAR_SCORE, NOTICEABLE_FACTOR = 3.0, 1.1
# With more pairs of hypotheses than this, each is checked against its nearest rivals only.
MOST_PAIRS = 1024


@dataclass(frozen=True)
class Dependence:
    """The promise for (declared, truth) is about `factor` times too high. `sources` are the two
    that contribute most, and `correlation` is that of their evidence under `truth`."""

    declared: str
    truth: str
    sources: tuple[str, ...]
    correlation: float
    factor: float

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"sources": list(self.sources)}


def find_dependence(
    sample: Sample, policies: Sequence[Policy], exponents: Floats
) -> Iterator[Dependence]:
    """`exponents` are those of the policies, by [declared, truth]."""
    if policies[0].model.max_sources == 1:
        return
    count = len(sample.hypotheses)
    rows = at_most_per_class(sample.shuffled, sample.truths, rows_to_score(count))
    by_truth = [ScoredRows(sample, rows[sample.truths[rows] == theta]) for theta in range(count)]
    for m, policy in enumerate(policies):
        report_progress(f"Looking for dependent sources under {sample.hypotheses[m]}")
        rivals = [theta for theta in np.argsort(exponents[m]).tolist() if theta != m]
        for theta in sorted(rivals[: MOST_PAIRS // count]):
            made = list(by_truth[theta].draws(policy))
            if any(len(draw.parts) > 1 for draw in made):
                yield from _dependence(sample, by_truth[theta], made, m, theta)


def _dependence(
    sample: Sample, scored: ScoredRows, made: list[Draw], m: int, theta: int
) -> Iterator[Dependence]:
    parts, evidence = _centred_evidence(scored, made, m, theta)
    squares = evidence.power(2)
    # Each row's cross terms have mean 0 if the parts are independent.
    crosses = evidence.sum(axis=1) ** 2 - squares.sum(axis=1)
    by_row = np.bincount(np.concatenate([draw.positions for draw in made]), crosses)
    excess, variance = by_row.sum(), squares.sum()
    if excess <= max(CLEAR_SCORE * np.linalg.norm(by_row), (NOTICEABLE_FACTOR - 1) * variance):
        return
    products = sparse.triu(evidence.T @ evidence, k=1, format="coo")
    pair = [int(axis[products.data.argmax()]) for axis in products.coords]
    first, second = evidence[:, pair].toarray().T
    scale = np.linalg.norm(first[second != 0]) * np.linalg.norm(second[first != 0])
    yield Dependence(
        declared=sample.hypotheses[m],
        truth=sample.hypotheses[theta],
        sources=tuple(sample.sources[j].name for j in sorted(parts[pair[0]] + parts[pair[1]])),
        correlation=float(first @ second / scale),
        factor=float(1 + excess / variance),
    )


def _centred_evidence(
    scored: ScoredRows, made: list[Draw], m: int, theta: int
) -> tuple[list[tuple[int, ...]], sparse.csr_array]:
    """[a row of a draw, part]: the ratio less the part's mean, times the root of the chance."""
    numbers: dict[tuple[int, ...], int] = {}
    entries, start = [], 0
    for draw in made:
        for part in draw.parts:
            number = numbers.setdefault(part.group.members, len(numbers))
            logs = scored.log_likelihoods(part.group, draw.positions[part.positions])
            column, ratios = np.full(len(logs), number), logs[:, m] - logs[:, theta]
            entries.append((start + part.positions, column, ratios, draw.chances[part.positions]))
        start += len(draw.positions)
    rows, columns, ratios, chances = map(np.concatenate, zip(*entries, strict=True))
    means = np.bincount(columns, ratios * chances) / np.bincount(columns, chances)
    centred = (ratios - means[columns]) * np.sqrt(chances)
    return list(numbers), sparse.csr_array((centred, (rows, columns)), (start, len(numbers)))
