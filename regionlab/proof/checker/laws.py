"""Enclosures of D(P ‖ Q), from the textbook formulas.

Each divergence is r + Σ c·ln(q) with rational r, c and q. Cancellation costs only precision, which
is raised until the enclosure is tight. Equal laws give exactly 0.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any

from flint import arb, ctx, fmpq, fmpq_mat

from regionlab.proof.checker.reading import amount, chance, expect, fields, items, name, number
from regionlab.support.errors import InputError

ACCURATE_BITS = 100
INFINITY = arb.pos_inf()

# (the positions of the selected members within their group, m, θ) → D(P_m ‖ P_θ)
Divergence = Callable[[Sequence[int], int, int], arb]
Pmf = dict[tuple[int, ...], fmpq]


def read_law(entry: dict[str, Any], count: int, width: int | None) -> Divergence:
    """`count` hypotheses. `width` is the size of a joint group, or None for a lone source."""

    def each(key: str, read: Callable[[Any], Any], *other_keys: str) -> list[Any]:
        fields(entry, ["family", key], other_keys)
        return [*map(read, items(entry[key], count))]

    family = name(entry.get("family"))
    if family == "categorical":
        return _categorical(each("pmf", lambda row: _pmf(row, width or 1), "outcomes"))
    if family == "gaussian" and width:
        means = each("mean", lambda row: [*map(number, items(row, width))], "cov")
        return _gaussian(means, [_covariance(c, width) for c in items(entry.get("cov"), count)])
    expect(width is None, f"a joint group cannot have the family {family!r}.")
    if family == "gaussian":
        means = each("mean", lambda mean: [number(mean)], "sd")
        return _gaussian(means, [[[_positive(sd) ** 2]] for sd in items(entry.get("sd"), count)])
    if family == "bernoulli":
        return _categorical([{(0,): 1 - p, (1,): p} for p in each("p", chance)])
    if family == "poisson":
        rate = each("rate", amount)
        return lambda _, m, theta: _log_ratios(rate[theta] - rate[m], [(rate[m], rate[theta])])
    if family == "exponential":
        rate = each("rate", _positive)
        return lambda _, m, t: _enclose(rate[t] / rate[m] - 1, [(fmpq(1), rate[m] / rate[t])])
    if family == "divergences":
        rows = each(
            "table", lambda row: [d if d == "inf" else amount(d) for d in items(row, count)]
        )
        return lambda _, m, t: INFINITY if isinstance(rows[m][t], str) else arb(rows[m][t])
    raise InputError(f"the family {family!r} is unknown.")


def _enclose(rational: fmpq, logarithms: list[tuple[fmpq, fmpq]]) -> arb:
    bits = 2 * ACCURATE_BITS
    while True:
        with ctx.workprec(bits):
            total = sum((c * arb(q).log() for c, q in logarithms), arb(rational))
        if total.is_zero() or total.rel_accuracy_bits() >= ACCURATE_BITS:
            return total
        bits *= 2


def _log_ratios(rational: fmpq, pairs: list[tuple[fmpq, fmpq]]) -> arb:
    """rational + Σ p·ln(p/q)."""
    if any(p > 0 and q == 0 for p, q in pairs):
        return INFINITY
    return _enclose(rational, [(p, p / q) for p, q in pairs if p > 0])


def _categorical(pmfs: list[Pmf]) -> Divergence:
    expect(all(pmf.keys() == pmfs[0].keys() for pmf in pmfs), "the rows of pmf differ in shape.")

    def divergence(members: Sequence[int], m: int, theta: int) -> arb:
        p: Pmf = defaultdict(fmpq)
        q: Pmf = defaultdict(fmpq)
        for outcome in pmfs[m]:
            seen = tuple(outcome[member] for member in members)
            p[seen] += pmfs[m][outcome]
            q[seen] += pmfs[theta][outcome]
        return _log_ratios(fmpq(0), [(p[seen], q[seen]) for seen in p])

    return divergence


def _gaussian(means: list[list[fmpq]], covs: list[list[list[fmpq]]]) -> Divergence:
    def divergence(members: Sequence[int], m: int, theta: int) -> arb:
        p, q = (fmpq_mat([[covs[h][i][j] for j in members] for i in members]) for h in (m, theta))
        shift = fmpq_mat([[means[m][i] - means[theta][i]] for i in members])
        ratio = q.solve(p + shift * shift.transpose())
        trace = sum((ratio[i, i] - 1 for i in range(len(members))), fmpq(0))
        return _enclose(trace / 2, [(fmpq(1, 2), q.det() / p.det())])

    return divergence


def _pmf(nested: Any, width: int) -> Pmf:
    """Divided by its exact sum, since decimals such as three times 0.333… cannot sum to 1."""

    def cells(value: Any, outcome: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], fmpq]]:
        if len(outcome) == width:
            yield outcome, chance(value)
        else:
            for position, entry in enumerate(items(value)):
                yield from cells(entry, (*outcome, position))

    return normalized(dict(cells(nested, ())))


def normalized(law: dict[Any, fmpq]) -> dict[Any, fmpq]:
    total = sum(law.values(), fmpq(0))
    expect(math.isclose(total, 1, rel_tol=1e-12), f"probabilities sum to {float(total)}, not 1.")
    return {key: p / total for key, p in law.items()}


def _covariance(nested: Any, width: int) -> list[list[fmpq]]:
    cov = [[*map(number, items(row, width))] for row in items(nested, width)]
    for i, j in combinations_with_replacement(range(width), 2):
        expect(cov[i][j] == cov[j][i], "cov is not symmetric.")
    for size in range(1, width + 1):
        minor = fmpq_mat([row[:size] for row in cov[:size]])
        expect(minor.det() > 0, "cov is not positive definite.")
    return cov


def _positive(value: Any) -> fmpq:
    expect(number(value) > 0, f"{value} is not positive.")
    return number(value)
