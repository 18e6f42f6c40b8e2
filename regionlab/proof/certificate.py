"""Writing down the evidence for a traced region. Nothing here has to be trusted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import ctx

from regionlab.geometry.hull import Hull
from regionlab.model.budget_rows import budget_rows
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.model.values import Floats, Ints
from regionlab.proof.checker import check
from regionlab.proof.checker.bounds import dual_bound
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.checker.reading import number
from regionlab.region.oracles.choice import oracle_maker
from regionlab.region.oracles.protocol import Oracle
from regionlab.region.result import Region, SubRegion
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import Progress

# Both for a whole certificate, which then takes some hundreds of megabytes in memory.
MAX_SIMPLICES = 1_000_000
MAX_POLICY_NAMES = 20_000_000
# For one sub-region. A symmetric one can have few facets that take millions of simplices.
SPARE_SIMPLICES, SIMPLICES_PER_FACET = 50_000, 20
SCORES_PER_STEP = 4_000_000
# Where one selection is charged many times the bound, gain and charge nearly cancel, and a price
# that rounding left too low spoils the bound. Raising all prices by a share s costs at most s.
MARKUPS = (0, 1e-14, 1e-12, 1e-10)
HARMLESS_CHARGE = 10
REMEDY = "Use fewer hypotheses, or accept a gap with --tolerance, such as 0.01."


def build_certificate(region: Region, progress: Progress) -> dict[str, Any]:
    """For a region in nats of a model with linear budgets."""
    model, document = region.model, model_to_json(region.model)
    # First, since it is where a symmetric region turns out to be too large.
    progress("Triangulating the facets")
    triangulations, room = [], MAX_SIMPLICES
    for part in region.subregions:
        allowance = SPARE_SIMPLICES + SIMPLICES_PER_FACET * len(part.offsets)
        triangulations.append(_simplices_by_facet(part, min(room, allowance)))
        room -= sum(map(len, triangulations[-1]))
    exact, make_oracle = ExactModel(document), oracle_maker(model)
    parts = []
    for m, (part, simplices) in enumerate(zip(region.subregions, triangulations, strict=True)):
        progress(f"Writing the certificate: sub-region {m + 1} of {len(region)}")
        oracle = make_oracle([(m, model.hypothesis_index(truth)) for truth in part.axes])
        prices = _prices(model, exact, oracle, part)
        facets = [
            {"normal": normal, "offset": offset, "prices": priced, "simplices": spanning}
            for normal, offset, priced, spanning in zip(
                part.normals.tolist(), part.offsets.tolist(), prices, simplices, strict=True
            )
        ]
        names = {"declared": part.declared, "axes": [*part.axes], "unbounded": [*part.unbounded]}
        vertices = _vertices(part, MAX_POLICY_NAMES // len(region))
        parts.append(names | {"vertices": vertices, "facets": facets})
    return {"format": check.FORMAT, "unit": "nats", "model": document, "regions": parts}


def _vertices(part: SubRegion, room: int) -> list[dict[str, Any]]:
    vertices = []
    for point, policy in zip(part.pareto_vertices.tolist(), part.policies, strict=True):
        rows = policy.to_json()
        vertices.append({"point": point, "policy": rows})
        room -= sum(len(row.get("available") or row["priority"]) for row in rows)
        if room < 0:
            raise TooLargeError(
                "the certificate's policies would name sources more than the limit of "
                f"{MAX_POLICY_NAMES:,} times. {REMEDY}"
            )
    return vertices


def _prices(
    model: Model, exact: ExactModel, oracle: Oracle, part: SubRegion
) -> Iterator[list[dict[str, Any]]]:
    """Each facet's positive prices, with the markup that gives the best bound."""
    rows, budgets = budget_rows(model), list(model.budgets.items())
    labels = []
    for owner, cost in zip(rows.budgets, rows.costs, strict=True):
        name, budget = budgets[owner]
        source = {"source": model.sources[cost.argmax()]} if budget.norm == np.inf else {}
        labels.append({"budget": name} | source)
    m, *axes = map(model.hypothesis_index, [part.declared, *part.axes])

    def named(prices: Floats) -> list[dict[str, Any]]:
        return [labels[i] | {"price": float(prices[i])} for i in np.flatnonzero(prices > 0)]

    for start in range(0, len(part.normals), oracle.batch_limit):
        normals = part.normals[start : start + oracle.batch_limit]
        optima = oracle.maximize(normals)
        for normal, prices, bound in zip(normals, optima.prices, optima.bounds, strict=True):
            if (prices @ rows.costs).max() <= HARMLESS_CHARGE * bound:
                yield named(prices)
                continue
            weights = [*map(number, normal.tolist())]
            choices = [named(prices * (1 + markup)) for markup in MARKUPS]
            with ctx.workprec(check.BITS):
                bounds = [float(dual_bound(exact, weights, c, m, axes)) for c in choices]
            yield choices[np.argmin(bounds)]


def _simplices_by_facet(part: SubRegion, room: int) -> list[list[list[int]]]:
    """Triangulate the boundary, and give each simplex to the facet that fits it best."""
    by_facet: list[list[list[int]]] = [[] for _ in part.offsets]
    extent = part.polytope.extent
    live, solid = np.flatnonzero(extent > 0), np.flatnonzero(part.offsets > 0)
    if not len(live) or not len(solid):
        return by_facet
    points = part.pareto_vertices[:, live] / extent[live]
    normals = part.normals[solid][:, live] * extent[live] / part.offsets[solid, None]
    simplices = _triangulate(points, room)
    # Row −1−j is the direction −e_j, and clears axis j. Each point so cleared is at most 1 high on
    # any facet, so the highest sum fits best.
    generators = np.vstack([points, -len(live) * np.eye(len(live))[::-1]])
    renumbered = np.concatenate([np.arange(len(points)), -1 - live[::-1]])
    step = max(1, SCORES_PER_STEP // max(len(normals), len(live) ** 2))
    for start in range(0, len(simplices), step):
        some = simplices[start : start + step]
        owners = solid[(generators[some].sum(axis=1).clip(0) @ normals.T).argmax(axis=1)]
        for owner, simplex in zip(owners, np.sort(renumbered[some]).tolist(), strict=True):
            by_facet[owner].append(simplex)
    return by_facet


def _triangulate(points: Floats, room: int) -> Ints:
    hull, done = Hull(points.shape[1], simplicial=True), 0
    while done < len(points):
        # Small steps at first, when one point can double the count.
        labels = np.arange(done, min(len(points), done + 1 + done // 100))
        hull.add(points[labels], labels)
        done += len(labels)
        if len(hull.facets) > room:
            raise TooLargeError(
                f"triangulating a sub-region for the certificate takes more than its limit of "
                f"{room:,} simplices. {REMEDY}"
            )
    return hull.simplices()
