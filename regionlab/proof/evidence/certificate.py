"""The certificate of a region: for each sub-region, the route that suits its lists."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from regionlab.geometry.enumeration import Allowance, Inequalities
from regionlab.geometry.mixtures import mixtures_above
from regionlab.geometry.polytope import Polytope
from regionlab.geometry.symmetric import Classes
from regionlab.model.document import model_to_json
from regionlab.model.policy import Policy
from regionlab.model.policy_by_state import mixture, under
from regionlab.programs.units import per_nat
from regionlab.proof.checker import check, corners
from regionlab.proof.checker.model import ExactModel
from regionlab.proof.claims import is_relabelled, own_states, shortest_lists, unit_normals, views_of
from regionlab.proof.evidence.policies import PolicyRows, exact_policy, short_policies, suits_orders
from regionlab.proof.evidence.prices import Pricer
from regionlab.proof.evidence.triangulation import add_simplices, as_pairs, chamber_inequalities
from regionlab.proof.paper_checks import divergence_table
from regionlab.region.named_polytope import NamedPolytope
from regionlab.region.result import Region, SubRegion, TruthRegion
from regionlab.support.errors import TooLargeError
from regionlab.support.progress import report_progress

# For a whole certificate, which then takes some hundreds of megabytes in memory.
MAX_POLICY_NAMES = 20_000_000

Entry = dict[str, Any]


class CertificateWriter:
    """For a region whose budgets and added constraints are linear rows, and that has vertices.

    `limits` are the vertices and seconds of the walk over V_c, for sub-regions that list no facets.
    If it `may_omit_facets`, those whose facets are too many to triangulate take that route too.
    """

    def __init__(self, region: Region, limits: tuple[int, float], *, may_omit_facets: bool) -> None:
        self._region, self._model, self._limits = region, region.model, limits
        self._head: Entry = {"unit": "nats", "model": model_to_json(region.model)}
        if not region.is_whole:
            self._head["view"] = True
        if region.constraints:
            self._head["constraints"] = [row.to_json() for row in region.constraints.rows or ()]
        self._exact = ExactModel(self._head["model"], self._head.get("constraints"))
        self._views = views_of(region)
        self._problem = next(iter(self._views.values())).region
        self._may_omit_facets = may_omit_facets and self._problem.is_plain and self._exact.is_plain
        self._pricer = Pricer(self._problem.maker, self._exact)
        self._simplices = 0

    def outline(self) -> dict[str, Entry]:
        """Each sub-region's entry, without its prices and policies.

        This is where one turns out to be too large, so it comes before all that other work.
        """
        entries: dict[str, Entry] = {}
        originals: list[SubRegion] = []
        # Originals first, so that a copy finds the one that it was made from.
        for part in sorted(self._region.subregions, key=lambda part: part.copy_of is not None):
            if not (part.lists_vertices or part.orbits):
                raise TooLargeError(f"the vertices of {part.declared!r} are too many to list.")
            entries[part.declared] = entry = {"declared": part.declared, **_names(part)}
            if copy := self._as_copy(part, originals):
                entry["copy_of"] = copy
            else:
                originals.append(part)
        if sum(map(self._names_foreseen, originals)) > MAX_POLICY_NAMES:
            limit = f"the limit of {MAX_POLICY_NAMES:,}"
            raise TooLargeError(f"the certificate's policies would name more sources than {limit}.")
        # The largest first, since it is the likeliest to pass the limit on simplices.
        for part in sorted(originals, key=lambda p: -len(shortest_lists(p)[0].pareto_vertices)):
            entries[part.declared] |= self._shape(part)
        return entries

    def certificate(self, by_truth: TruthRegion | None = None) -> Entry:
        entries = self.outline()
        for declared, entry in entries.items():
            if "copy_of" not in entry:
                self._add_evidence(self._region[declared], entry)
        body = self._head | {"regions": [entries[declared] for declared in self._region]}
        if any("mixtures" in entry for entry in entries.values()):
            body["bases"] = [sorted(basis) for basis in self._bases]
        if by_truth:
            body["by_truth"] = self._truth_entry(by_truth)
        return {"format": check.FORMAT} | body

    def _as_copy(self, part: SubRegion, originals: list[SubRegion]) -> Entry:
        """Empty if it relabels none of them."""
        if part.is_view or not self._problem.is_plain:
            return {}
        for origin in (origin for origin in originals if not origin.is_view):
            # A file does not keep its relabellings, so they are looked for again.
            found = dict([part.copy_of] if part.copy_of else []).get(origin.declared)
            found = found or self._problem.symmetry.relabelling(origin.declared, part.declared)
            moves = _moves(self._model.hypotheses, found.hypotheses) if found else {}
            if found and is_relabelled(origin, part, moves):
                sources = _moves(self._model.sources, found.sources)
                return {"declared": origin.declared, "hypotheses": moves, "sources": sources}
        return {}

    def _shape(self, part: SubRegion) -> Entry:
        """Its lists, and what shows that they are complete."""
        report_progress(f"Writing the certificate: {part.title}")
        lists, classes = shortest_lists(part)
        if not lists.lists_facets:
            return self._by_constraint_vertices(part, lists)
        try:
            return self._triangulated(lists, classes if part.orbits else None)
        except TooLargeError:
            if self._may_omit_facets and not part.held and not part.orbits:
                # If V_c is too large as well, the first reason is the one to give.
                with suppress(TooLargeError):
                    return self._by_constraint_vertices(part, lists)
            raise

    def _triangulated(self, lists: Polytope, classes: Classes | None) -> Entry:
        rows = zip(lists.normals.tolist(), lists.offsets.tolist(), strict=True)
        vertices, facets = _vertex_entries(lists), [{"normal": n, "offset": c} for n, c in rows]
        entry = {"vertices": vertices, "facets": facets}
        points, normals = lists.pareto_vertices, unit_normals(lists)
        if classes:
            points = classes.partial_sums(points)
            normals, entry["chamber"] = chamber_inequalities(classes, points, normals)
        holders = entry.get("chamber", facets)
        self._simplices += add_simplices(points, normals, vertices, holders, self._simplices)
        return entry

    def _add_evidence(self, part: SubRegion, entry: Entry) -> None:
        report_progress(f"Writing the prices and policies: {part.title}")
        (lists, _), view = shortest_lists(part), self._views[part.declared]
        if part.state:
            entry["state"] = part.state
        if part.held:
            entry["held"] = {truth: e / per_nat(part.unit) for truth, e in part.held.items()}
        if part.orbits:
            swaps = [_moves(self._model.sources, swap.sources) for swap in part.orbits.swaps]
            entry["symmetry"] = {"classes": [*map(list, part.orbits.classes)], "swaps": swaps}
        if facets := entry.get("facets"):
            by_state = not self._exact.is_plain
            prices = self._pricer.of_facets(view, lists.normals, lists.offsets, by_state=by_state)
            for facet, priced in zip(facets, prices, strict=True):
                facet["prices"] = priced
        self._add_policies(part, entry, short_policies(self._model, part, lists))
        self._finish(entry, own_states(part, self._model))

    def _truth_entry(self, by_truth: TruthRegion) -> Entry:
        """Each facet is priced for the sub-region that reaches least far along it. A vertex's
        policies mix those of each sub-region's Pareto vertices."""
        report_progress(f"Writing the certificate: {by_truth.title}")
        (lists, _), parts = shortest_lists(by_truth), self._region.subregions
        entry = _names(by_truth) | self._triangulated(lists, None)
        columns = [[*map(by_truth.axes.index, part.axes)] for part in parts]
        reach = np.full((len(parts), len(lists.offsets)), np.inf)
        for supports, part, own in zip(reach, parts, columns, strict=True):
            fits = ~np.delete(lists.normals, own, axis=1).any(axis=1)
            supports[fits] = [part.polytope.support(n) for n in lists.normals[fits][:, own]]
        for position, (part, own) in enumerate(zip(parts, columns, strict=True)):
            rows = np.flatnonzero(reach.argmin(axis=0) == position)
            facets = lists.normals[rows][:, own], lists.offsets[rows]
            prices = self._pricer.of_facets(self._views[part.declared], *facets, by_state=True)
            for row, priced in zip(rows, prices, strict=True):
                entry["facets"][row]["prices"] = priced
            policies = (
                mixture([part.policies[k] for k in m], np.divide([*m.values()], sum(m.values())))
                for m in mixtures_above(by_truth.pareto_vertices[:, own], part.pareto_vertices)
            )
            self._add_policies(part, entry, policies)
        self._finish(entry, range(len(self._model.states)))
        return entry

    def _add_policies(self, part: SubRegion, entry: Entry, policies: Iterable[Policy]) -> None:
        for vertex, policy in zip(entry["vertices"], policies, strict=True):
            vertex["policy"] = vertex.get("policy", {}) | self._by_state(part, policy)

    def _by_state(self, part: SubRegion, policy: Policy) -> dict[str, PolicyRows]:
        states = (self._model.states[u] for u in own_states(part, self._model))
        return {state: under(policy, state).to_json() for state in states}

    def _names_foreseen(self, part: SubRegion) -> int:
        """About how often its policies will name a source, if they are not replaced by orders."""
        if suits_orders(self._model, part):
            return 0
        policies, counts = shortest_lists(part)[0].witnesses, []
        for k in {0, len(policies) // 2, len(policies) - 1}:
            rows = chain(*self._by_state(part, policies[k]).values())
            counts.append(sum(len(row.get("available") or row["priority"]) for row in rows))
        return len(policies) * min(counts)

    def _finish(self, entry: Entry, states: Sequence[int]) -> None:
        """Mend the policies to meet any added rows exactly, and let a lone one stand unnamed."""
        exact = partial(exact_policy, self._exact)
        every = [rows for vertex in entry["vertices"] for rows in vertex["policy"].values()]
        for vertex in entry["vertices"]:
            own = {u: exact(rows, every) for u, rows in vertex["policy"].items()}
            vertex["policy"] = own if len(own) > 1 else own.popitem()[1]
        if not self._exact.added:
            return
        # The rows may or may not forbid the readings that make an exponent unbounded.
        maker, held = self._problem.maker, entry.get("held", ())
        truths = [*entry["axes"], *entry["unbounded"], *held]
        pairs = [(u, s) for truth in truths for s in self._exact.states_of[truth] for u in states]
        if closed := sorted(set(pairs).intersection(maker.closed_pairs)):
            entry["bounded_by"] = self._pricer.of_bounded(closed)
        if unbounded := [pair for pair in pairs if maker.is_unbounded[pair]]:
            oracle = maker.settling(unbounded)
            solutions = oracle.maximize(np.eye(len(unbounded))).solution_ids.tolist()
            found = [oracle.policy(solution).to_json() for solution in solutions]
            entry["unbounded_by"] = [exact(rows, found + every) for rows in found]

    @cached_property
    def _bases(self) -> dict[frozenset[int], Any]:
        matrix, limits = corners.inequalities(self._exact, corners.coordinates(self._exact))
        return dict(Inequalities(matrix, limits).bases(Allowance(*self._limits)))

    def _by_constraint_vertices(self, part: SubRegion, lists: Polytope) -> Entry:
        selections = [selection for _, selection in corners.coordinates(self._exact)]
        m, *axes = map(self._model.hypothesis_index, [part.declared, *part.axes])
        gains = divergence_table(self._exact, selections, [(m, theta) for theta in axes])
        images = np.zeros((len(self._bases), len(axes)))
        for image, corner in zip(images, self._bases.values(), strict=True):
            image += sum(float(x) * gains[k] for k, x in corner.items() if k < len(selections))
        report_progress(f"Placing V_c's images: {part.title}")
        mixtures = mixtures_above(images, lists.pareto_vertices)
        return {"vertices": _vertex_entries(lists), "mixtures": [*map(as_pairs, mixtures)]}


def _names(part: NamedPolytope) -> Entry:
    return {"axes": [*part.axes], "unbounded": [*part.unbounded]}


def _vertex_entries(lists: Polytope) -> list[Entry]:
    return [{"point": point} for point in lists.pareto_vertices.tolist()]


def _moves(names: Sequence[str], images: Sequence[int]) -> dict[str, str]:
    """A permutation, as the new name of each that moves."""
    return {names[k]: names[image] for k, image in enumerate(images) if image != k}
