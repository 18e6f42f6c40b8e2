"""The checker's own copy of each family of laws, with D(P ‖ Q) from the textbook formulas.

A family is one function, named in `LONE_FAMILIES` or `JOINT_FAMILIES`. It reads a source's entry
in the model file, and gives each state's parameters and the formula for two of them.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

from flint import arb, fmpq, fmpq_mat

from regionlab.proof.checker.divergence import INFINITE, ZERO, Divergence
from regionlab.proof.checker.reading import amount, chance, expect, fields, items, name, number
from regionlab.support.errors import TooLargeError

MAX_SUMMED_TRIALS = 200_000

# The positions of the selected sources within their group.
Members = tuple[int, ...]
Outcome = tuple[int, ...]
Table = tuple[tuple[Outcome, Any], ...]
Entry = dict[str, Any]


class ExactLaw:
    """The laws of one source or joint group. States with one of `kinds` have the same law."""

    def __init__(
        self, parameters: Sequence[Hashable], formula: Callable[[Any, Any, Members], Divergence]
    ) -> None:
        first: dict[Hashable, int] = {}
        self.kinds = [first.setdefault(given, m) for m, given in enumerate(parameters)]
        self._between = cache(lambda m, t, members: formula(parameters[m], parameters[t], members))

    def divergence(self, members: Members, m: int, theta: int) -> Divergence:
        first, second = self.kinds[m], self.kinds[theta]
        return ZERO if first == second else self._between(first, second, members)


def read_law(entry: Entry, count: int, width: int | None) -> ExactLaw:
    """`count` states. `width` is the size of a joint group, or None for a lone source."""
    family = name(entry.get("family"))
    families = LONE_FAMILIES if width is None else JOINT_FAMILIES
    expect(family in families, f"the family {family!r} is unknown.")
    return families[family](entry, count, width or 1)


def bernoulli(entry: Entry, count: int, _: int) -> ExactLaw:
    chances = _columns(entry, count, p=chance)
    return ExactLaw(chances, lambda p, q, _: _log_ratios([(*p, *q), (1 - p[0], 1 - q[0])]))


def binomial(entry: Entry, count: int, _: int) -> ExactLaw:
    def formula(first: tuple[int, fmpq], second: tuple[int, fmpq], _: Members) -> Divergence:
        (n, p), (other_n, q) = first, second
        mean, most, least = n * p, n * (p > 0), n * (p == 1)
        if most > other_n * (q > 0) or least < other_n * (q == 1):
            return INFINITE
        logarithms = [(mean, p), (-mean, q), (n - mean, 1 - p), (mean - other_n, 1 - q)]
        choices = ((_mean_log_choices, (n, other_n, p)),) if n != other_n and p > 0 else ()
        return Divergence(fmpq(0), tuple((c, x) for c, x in logarithms if c), choices)

    return ExactLaw(_columns(entry, count, n=_trials, p=chance), formula)


def _mean_log_choices(n: int, larger_n: int, p: fmpq) -> arb:
    """The mean of ln(C(n, K) / C(larger_n, K)), for K binomial with n and p > 0."""
    if n > MAX_SUMMED_TRIALS:
        raise TooLargeError(
            f"a binomial whose n differs by hypothesis is summed over its outcomes, and {n:,} "
            f"trials are past the limit of {MAX_SUMMED_TRIALS:,}. Give it one n."
        )
    mass, odds_against = arb(p) ** n, arb((1 - p) / p)
    log_ratio, mean = -arb.bin_uiui(larger_n, n).log(), arb(0)
    for k in range(n, 0, -1):
        mean += mass * log_ratio
        mass *= odds_against * k / (n - k + 1)
        log_ratio += arb(fmpq(larger_n - k + 1, n - k + 1)).log()
    return mean


def categorical(entry: Entry, count: int, width: int) -> ExactLaw:
    """Each row is divided by its exact sum, since three times 0.333… cannot make 1."""

    def formula(first: Table, second: Table, members: Members) -> Divergence:
        pairs = _seen_alike(first, second, members)
        return _log_ratios([(sum(p, fmpq(0)), sum(q, fmpq(0))) for p, q in pairs])

    if "log_pmf" in entry:
        return _categorical_in_logs(entry, count, width)
    tables = _tables(entry, "pmf", count, width, chance)
    return ExactLaw([tuple(normalized(dict(table)).items()) for table in tables], formula)


def _categorical_in_logs(entry: Entry, count: int, width: int) -> ExactLaw:
    def formula(first: Table, second: Table, members: Members) -> Divergence:
        pairs = [
            tuple(tuple(sorted(x for x in logs if x is not None)) for logs in pair)
            for pair in _seen_alike(first, second, members)
        ]
        if any(p and not q for p, q in pairs):
            return INFINITE
        if all(p == q for p, q in pairs):
            return ZERO
        return Divergence(fmpq(0), other_terms=((_between_logs, tuple(sorted(pairs))),))

    tables = _tables(entry, "log_pmf", count, width, lambda x: None if x == "-inf" else number(x))
    for table in tables:
        _require_one(float(sum((arb(x).exp() for _, x in table if x is not None), arb(0))), 1e-9)
    return ExactLaw(tables, formula)


def _between_logs(*pairs: tuple[Sequence[fmpq], Sequence[fmpq]]) -> arb:
    """D(P ‖ Q), where an outcome's weight under each is the sum of the exponentials of a list."""
    weights = [[sum((arb(x).exp() for x in logs), arb(0)) for logs in pair] for pair in pairs]
    p_total, q_total = (sum(column, arb(0)) for column in zip(*weights, strict=True))
    possible = ((p / p_total, q / q_total) for p, q in weights if not p.is_zero())
    terms = (p * (p / q).log() for p, q in possible)
    return sum(terms, arb(0))


def gaussian(entry: Entry, count: int, _: int) -> ExactLaw:
    columns = _columns(entry, count, mean=number, sd=_positive)
    return ExactLaw([((mean,), ((sd**2,),)) for mean, sd in columns], _between_gaussians)


def joint_gaussian(entry: Entry, count: int, width: int) -> ExactLaw:
    def row(value: Any) -> tuple[fmpq, ...]:
        return tuple(map(number, items(value, width)))

    def covariance(value: Any) -> tuple[tuple[fmpq, ...], ...]:
        cov = tuple(map(row, items(value, width)))
        for i, j in combinations_with_replacement(range(width), 2):
            expect(cov[i][j] == cov[j][i], "cov is not symmetric.")
        for size in range(1, width + 1):
            minor = fmpq_mat([list(entries[:size]) for entries in cov[:size]])
            expect(minor.det() > 0, "cov is not positive definite.")
        return cov

    return ExactLaw(_columns(entry, count, mean=row, cov=covariance), _between_gaussians)


def _between_gaussians(first: Any, second: Any, members: Members) -> Divergence:
    p, q = (fmpq_mat([[cov[i][j] for j in members] for i in members]) for _, cov in (first, second))
    shift = fmpq_mat([[first[0][i] - second[0][i]] for i in members])
    ratio = q.solve(p + shift * shift.transpose())
    trace = sum((ratio[i, i] - 1 for i in range(len(members))), fmpq(0))
    return Divergence(trace / 2, ((fmpq(1, 2), q.det() / p.det()),))


def poisson(entry: Entry, count: int, _: int) -> ExactLaw:
    rates = _columns(entry, count, rate=amount)
    return ExactLaw(rates, lambda p, q, _: _log_ratios([(*p, *q)], plus=q[0] - p[0]))


def exponential(entry: Entry, count: int, _: int) -> ExactLaw:
    rates = _columns(entry, count, rate=_positive)
    return ExactLaw(rates, lambda p, q, _: Divergence(q[0] / p[0] - 1, ((fmpq(1), p[0] / q[0]),)))


def divergences(entry: Entry, count: int, _: int) -> ExactLaw:
    def row(value: Any) -> list[Divergence]:
        return [INFINITE if d == "inf" else Divergence(amount(d)) for d in items(value, count)]

    table = [entries for (entries,) in _columns(entry, count, table=row)]
    return ExactLaw(range(count), lambda m, theta, _: table[m][theta])


LONE_FAMILIES = {
    "bernoulli": bernoulli,
    "binomial": binomial,
    "categorical": categorical,
    "gaussian": gaussian,
    "poisson": poisson,
    "exponential": exponential,
    "divergences": divergences,
}
JOINT_FAMILIES = {"categorical": categorical, "gaussian": joint_gaussian}


def normalized(law: dict[Any, fmpq]) -> dict[Any, fmpq]:
    total = sum(law.values(), fmpq(0))
    _require_one(float(total), 1e-12)
    return {key: p / total for key, p in law.items()}


def _require_one(total: float, rounding: float) -> None:
    expect(math.isclose(total, 1, rel_tol=rounding), f"probabilities sum to {total}, not 1.")


def _columns(entry: Entry, count: int, **readers: Callable[[Any], Any]) -> list[Any]:
    """For each state, a tuple of its values under these keys."""
    fields(entry, ["family", *readers])
    columns = [[*map(read, items(entry[key], count))] for key, read in readers.items()]
    return list(zip(*columns, strict=True))


def _tables(
    entry: Entry, key: str, count: int, width: int, read: Callable[[Any], Any]
) -> list[Table]:
    """Lists nested `width` deep, one for each state, as (outcome, value)."""

    def cells(value: Any, outcome: Outcome) -> Iterator[tuple[Outcome, Any]]:
        if len(outcome) == width:
            yield outcome, read(value)
        else:
            for position, inner in enumerate(items(value)):
                yield from cells(inner, (*outcome, position))

    fields(entry, ["family", key], ["outcomes"])
    tables = [tuple(cells(row, ())) for row in items(entry[key], count)]
    shapes = {tuple(outcome for outcome, _ in table) for table in tables}
    expect(len(shapes) == 1, f"the rows of {key} differ in shape.")
    return tables


def _seen_alike(first: Table, second: Table, members: Members) -> list[tuple[list[Any], list[Any]]]:
    """The two tables' values, gathered by what the selected members show."""
    gathered: dict[Outcome, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for (outcome, p), (_, q) in zip(first, second, strict=True):
        under_first, under_second = gathered[tuple(outcome[member] for member in members)]
        under_first.append(p)
        under_second.append(q)
    return list(gathered.values())


def _log_ratios(pairs: list[tuple[Any, ...]], plus: fmpq | int = 0) -> Divergence:
    """Σ p·ln(p/q) + plus."""
    if any(p > 0 and q == 0 for p, q in pairs):
        return INFINITE
    return Divergence(fmpq(plus), tuple((p, p / q) for p, q in pairs if p > 0))


def _positive(value: Any) -> fmpq:
    expect(number(value) > 0, f"{value} is not positive.")
    return number(value)


def _trials(value: Any) -> int:
    expect(amount(value).q == 1, f"{value} is not a whole number.")
    return int(amount(value))
