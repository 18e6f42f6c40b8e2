"""A polytope's vertices, facets and orbits, as parts of a report."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.console import RenderableType

from regionlab.model.policy import Policy, spelt_out
from regionlab.model.policy_by_state import sampling_summaries
from regionlab.model.values import Floats
from regionlab.programs.units import per_nat
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.outcome import large_count
from regionlab.region.result import SubRegion
from regionlab.region.symmetry.orbits import Orbits
from regionlab.support.text import cut_short, evenly_spread, number, short_list, table
from regionlab.support.tolerances import CONIC_ERROR, TIGHT

SCREEN_WIDTH = 80
# What a report shows unless it is asked for everything.
MAX_ROWS = 8
# With more axes than this, a column for each would not fit a screen.
MAX_COLUMNS = 4
DIGITS, MOST_DIGITS = 6, 15
COLUMN_GAP, LEAST_POLICY_WIDTH = 3, 16
# An orbit's vertex shows this many different values of a class.
MAX_VALUES = 7
# This many inequalities that follow one formula get one sentence.
LEAST_STRETCH = 6


def list_sections(part: NamedPolytope, *, full: bool) -> Iterator[RenderableType]:
    """Orbits stand in for the lists, unless those are short or all is asked for."""
    orbits = part.orbits
    is_narrow = part.lists_vertices and len(part.axes) <= MAX_COLUMNS
    is_short = is_narrow and len(part.pareto_vertices) <= MAX_ROWS
    if orbits is not None:
        yield from cut_short(class_lines(orbits), full, "And {} more such classes.")
        if not is_short and isinstance(part, SubRegion):
            yield from ["", *_orbit_vertices(part, orbits, full)]
    if part.lists_vertices and (full or is_short or orbits is None):
        yield from ["", *vertex_table(part, full=full)]
    if orbits is not None:
        yield from ["", *_orbit_facets(orbits, full)]
    if part.lists_facets and (full or orbits is None):
        yield from ["", *_facet_lines(part, full)]


def vertex_table(part: NamedPolytope, *, full: bool) -> list[RenderableType]:
    shown, title = _sample(len(part.pareto_vertices), full, "Pareto vertices")
    vertices, labels = part.pareto_vertices[shown], [part.label(truth) for truth in part.axes]
    digits = enough_digits(vertices)
    rows = [[f"{e:.{digits}g}" for e in vertex] for vertex in vertices]
    if len(labels) > MAX_COLUMNS and full:
        labels, rows = [", ".join(labels)], [[", ".join(row)] for row in rows]
    elif len(labels) > MAX_COLUMNS:
        labels = ["least exponent", "largest"]
        rows = [[f"{e:.{digits}g}" for e in (vertex.min(), vertex.max())] for vertex in vertices]
    numbered = [[str(k + 1), *row] for k, row in zip(shown, rows, strict=True)]
    if not isinstance(part, SubRegion):
        return [title, table(["", *labels], numbered)]
    policies, names = [part.policies[k] for k in shown], [f"vertex {k + 1}" for k in shown]
    listing = _with_policies(["", *labels], numbered, policies, full)
    return [title, listing, *_shortfalls(part, names, vertices, policies)]


def _shortfalls(
    part: SubRegion, names: Sequence[str], vertices: Floats, policies: Sequence[Policy]
) -> list[str]:
    """A policy is chosen for the bounded pairs of states, and may leave an unbounded one finite."""
    promised = {truth: np.full(len(names), math.inf) for truth in part.unbounded}
    if policies[0].model.has_states:
        promised |= dict(zip(part.axes, vertices.T * (1 - 10 * CONIC_ERROR), strict=True))
    by_policy, lines = [_reached(part, policy) for policy in policies if promised], []
    for truth, least in promised.items():
        reached = zip(names, (exponents[truth] for exponents in by_policy), least, strict=True)
        if short := [f"{number(e)} at {name}" for name, e, wanted in reached if e < wanted]:
            aim = "makes it unbounded" if truth in part.unbounded else "rules that state out"
            against = "" if truth in part.unbounded else f", against one state of {truth}"
            lines += [
                f"As listed, e({part.label(truth)}) is only {short_list(short)}{against}. The "
                f"share that {aim} costs the other exponents at most that share."
            ]
    return cut_short(lines, False, "And so on for {} more unbounded exponents.")


def _reached(part: SubRegion, policy: Policy) -> dict[str, float]:
    """By true hypothesis, under the worst states."""
    model = policy.model
    own = [part.state] if part.state else model.states_of(model.hypothesis_index(part.declared))
    by_state = np.min([policy.exponents_for(state) for state in own], axis=0) * per_nat(part.unit)
    return {name: by_state[model.states_of(m)].min() for m, name in enumerate(model.hypotheses)}


def enough_digits(rows: Floats) -> int:
    """So that no two of these rows look the same, and if they are few, none looks beaten."""
    for digits in range(DIGITS, MOST_DIGITS):
        rounded = np.array([[float(f"{e:.{digits}g}") for e in row] for row in rows])
        if len(rows) > MAX_ROWS**2:
            if len(np.unique(rounded, axis=0)) == len(rows):
                return digits
        elif (rounded[:, None] <= rounded).all(axis=2).sum() == len(rows):
            return digits
    return MOST_DIGITS


def _with_policies(
    headers: list[str], rows: list[list[str]], policies: Sequence[Policy], full: bool
) -> RenderableType:
    taken = sum(
        max(map(cell_len, column)) + COLUMN_GAP for column in zip(headers, *rows, strict=True)
    )
    room = max(SCREEN_WIDTH - taken, LEAST_POLICY_WIDTH)
    texts = [spelt_out(p) if full else _summed_up(p, room) for p in policies]
    header = "policy: share of slots" if room > 22 and not full else "policy"
    return table([*headers, header], [[*row, text] for row, text in zip(rows, texts, strict=True)])


def _summed_up(policy: Policy, width: int) -> str:
    lines = cut_short(sampling_summaries(policy), False, "and for {} more states")
    return "\n".join(_shortened(line, width) for line in lines)


def _shortened(listing: str, width: int) -> str:
    """Without as many of its last entries as it takes to fit."""
    if cell_len(listing) <= width:
        return listing
    entries = listing.split(", ")
    while len(entries) > 1 and cell_len(", ".join(entries)) > width - len(", ..."):
        entries.pop()
    kept = ", ".join(entries)
    return kept + ", ..." if cell_len(kept) <= width - len(", ...") else kept[: width - 3] + "..."


def _facet_lines(part: NamedPolytope, full: bool) -> list[str]:
    shown, title = _sample(len(part.offsets), full, "Facets, besides e >= 0")
    digits = enough_digits(part.normals[shown])
    lines = [title]
    for k in shown:
        terms = [
            ("" if weight == 1 else f"{weight:.{digits}g} ") + f"e({part.label(truth)})"
            for truth, weight in zip(part.axes, part.normals[k], strict=True)
            if weight
        ]
        outer = f" (outer bound {part.outer_offsets[k]:.{digits}g})" if part.gap else ""
        left = " + ".join(cut_short(terms, full, "{} more terms"))
        lines += [f"  {left} <= {part.offsets[k]:.{digits}g}{outer}"]
    return lines


def _orbit_vertices(part: SubRegion, orbits: Orbits, full: bool) -> list[RenderableType]:
    total = large_count(sum(orbits.vertex_counts))
    name = f"The {total} Pareto vertices are the reorderings of these"
    shown, title = _sample(len(orbits.pareto_vertices), full, name, MAX_ROWS // 2)
    digits = enough_digits(orbits.pareto_vertices[shown])
    lines: list[RenderableType] = [title]
    for k in shown:
        policy = orbits.policies[k]
        summary = _shortened(policy._summary(), SCREEN_WIDTH - len("    policy: "))
        lines += [f"  {vertex_in_words(orbits, orbits.pareto_vertices[k], digits, full)}"]
        lines += [f"    policy: {spelt_out(policy) if full else summary}"]
    names, policies = [f"orbit {k + 1}" for k in shown], [orbits.policies[k] for k in shown]
    return [*lines, *_shortfalls(part, names, orbits.pareto_vertices[shown], policies)]


def _orbit_facets(orbits: Orbits, full: bool) -> list[str]:
    name = f"The {large_count(sum(orbits.facet_counts))} facets, besides e >= 0, in words"
    sentences = orbits.in_words() if full else condensed_inequalities(orbits)
    shown, title = _sample(len(sentences), full, name)
    return [title, *(f"  {sentences[k]}" for k in shown)]


def _sample(count: int, full: bool, name: str, most: int = MAX_ROWS) -> tuple[list[int], str]:
    """Evenly spread rows, the first and the last among them, and a title that says so."""
    if full or count <= most:
        return list(range(count)), f"{name} ({count:,}):"
    return evenly_spread(count, most), f"{name} ({most} of {count:,}):"


def class_lines(orbits: Orbits) -> list[str]:
    """Which rivals are interchangeable, under the names that the other sentences use."""
    if len(orbits.classes) == 1:
        return [f"All {len(orbits.axes)} rivals are interchangeable."]
    return [
        f"The {len(names)} rivals of {label} are interchangeable: {short_list(names)}."
        for names, label in zip(orbits.classes, _class_labels(orbits), strict=True)
        if len(names) > 1
    ]


def inequalities_in_words(orbits: Orbits) -> list[str]:
    return [_sentence(*inequality) for inequality in _inequalities(orbits)]


def condensed_inequalities(orbits: Orbits) -> list[str]:
    """The same, simplest first, with one sentence for many that follow one formula in k."""
    inequalities = sorted(_inequalities(orbits), key=lambda one: (len(one[0]), one[0][0].taken))
    bounds: dict[str, dict[int, float]] = defaultdict(dict)
    for (term, *others), bound in inequalities:
        if not others:
            bounds[term.label][term.taken] = bound
    formulas = {
        (label, k): sentence
        for label in bounds
        for stretch, sentence in _plain_sums(label, bounds[label])
        for k in stretch
    }
    sentences = (
        (len(terms) == 1 and formulas.get((terms[0].label, terms[0].taken)))
        or _sentence(terms, bound)
        for terms, bound in inequalities
    )
    return list(dict.fromkeys(sentences))


def vertex_in_words(orbits: Orbits, vertex: Floats, digits: int, full: bool) -> str:
    """Such as "3 at 1.2, 96 at 0.4": how many exponents of each class have each value."""
    parts = []
    for axes, label in zip(orbits.columns.members, _class_labels(orbits), strict=True):
        runs = [
            (text, len([*run])) for text, run in groupby(f"{e:.{digits}g}" for e in vertex[axes])
        ]
        if len(axes) == 1:
            parts.append(f"{label} = {runs[0][0]}")
            continue
        entries = [text if count == 1 else f"{count} at {text}" for text, count in runs]
        if not full and len(entries) > MAX_VALUES:
            entries[MAX_VALUES - 2 : -1] = ["..."]
        listed = ", ".join(entries)
        parts.append(listed if len(orbits.classes) == 1 else f"{label}: {listed}")
    return "; ".join(parts)


def _class_labels(orbits: Orbits) -> list[str]:
    if len(orbits.classes) == 1:
        return ["these exponents"]
    numbers = np.cumsum([len(names) > 1 for names in orbits.classes])
    return [
        f"class {k}" if len(names) > 1 else f"e({orbits.declared}|{names[0]})"
        for names, k in zip(orbits.classes, numbers, strict=True)
    ]


class _Term(NamedTuple):
    """`multiple` times the sum of any `taken` of the `size` exponents of a class."""

    multiple: float
    taken: int
    size: int
    label: str


def _terms(orbits: Orbits, normal: Floats, offset: float) -> tuple[list[_Term], float]:
    """Falling weights are a sum of multiples of "any k", one for each step by which they fall.
    The inequality is scaled so that the largest multiple is 1. Also returns its bound."""
    terms = []
    for axes, label in zip(orbits.columns.members, _class_labels(orbits), strict=True):
        steps = -np.diff(normal[axes], append=0)
        for k in np.flatnonzero(steps > TIGHT * normal[axes[0]]).tolist():
            terms.append(_Term(steps[k], k + 1, len(axes), label))
    largest = max(term.multiple for term in terms)
    return [term._replace(multiple=term.multiple / largest) for term in terms], offset / largest


def _inequalities(orbits: Orbits) -> list[tuple[list[_Term], float]]:
    return [_terms(orbits, *facet) for facet in zip(orbits.normals, orbits.offsets, strict=True)]


def _sentence(terms: list[_Term], bound: float) -> str:
    if len(terms) > 1:
        return f"{' + '.join(map(_term_in_words, terms))} is at most {number(bound)}"
    _, taken, size, label = terms[0]
    if taken == 1:
        return f"{label if size == 1 else f'each of {label}'} is at most {number(bound)}"
    return f"{'all' if taken == size else 'any'} {taken} of {label} sum to at most {number(bound)}"


def _term_in_words(term: _Term) -> str:
    multiple = number(term.multiple)
    factor = "" if multiple == "1" else f"{multiple} x "
    if term.size == 1:
        return factor + term.label
    if term.taken == 1:
        return f"{factor}(any one of {term.label})"
    which = "all" if term.taken == term.size else "any"
    return f"{factor}(the sum of {which} {term.taken} of {term.label})"


def _plain_sums(label: str, bounds: dict[int, float]) -> Iterator[tuple[range, str]]:
    """The stretches of k over which the bound on "any k" grows in equal steps, as sentences."""
    first = min(bounds)
    while first <= max(bounds):
        last, slope = first, bounds.get(first + 1, np.nan) - bounds.get(first, np.nan)
        while last + 1 in bounds and math.isclose(
            bounds[last + 1], bounds.get(first, 0) + slope * (last + 1 - first), rel_tol=TIGHT
        ):
            last += 1
        if last - first + 1 < LEAST_STRETCH:
            first += 1
            continue
        bound = f"{number(bounds[first] - slope * first)} + {number(slope)} k"
        stretch = f"for k = {first} to {last}"
        yield range(first, last + 1), f"any k of {label} sum to at most {bound}, {stretch}"
        first = last + 1
