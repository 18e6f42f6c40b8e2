(
    "does not reach"
    """Symmetric regions are proved by their orbits, and a symmetry is never taken on trust."""
)

import math
from dataclasses import replace

import numpy as np
import pytest

import regionlab as rl
from tests.proof.certificates import copy_of, flaw, remembered
from tests.reference import edited, model_path


def search(cells, **options):
    """Its sub-regions have more than one orbit of vertices, and of facets."""
    return rl.anomaly_search(cells, [0.5, 0.999], **{"max_sources": 2} | options)


@remembered
def honest(cells=7):
    return rl.verify(search(cells), max_vertices=0)


@pytest.mark.parametrize(
    ("name", "vertices", "facets"),
    [("box-16", 1, 15), ("outages-7", 720, 63), ("outages-20", math.factorial(19) // 6, None)],
)
def test_wide_symmetric_models(name, vertices, facets):
    result = rl.verify(rl.load(model_path(f"wide/{name}")))
    first, *others = result.sub_regions()
    assert result.gap < 1e-10
    assert (first["route"], first["pareto_vertex_count"]) == ("orbits", vertices)
    assert facets in (None, first["facet_count"])
    assert {row["copy_of"] for row in others} == {first["declared"]}
    assert len(str(result).splitlines()) <= 24


def test_the_vertices_of_c_that_matter_are_relabelled_too():
    enumeration = rl.verify(rl.anomaly_search(5, [0.2, 0.8])).enumeration
    for declared, comparison in enumeration.comparisons.items():
        [[column]] = (enumeration.vertices.vertices[k] for k in comparison.extreme)
        assert enumeration.vertices.coordinates[column].select == (declared,)


def nudge_a_parameter(model):
    model["sources"]["cell3"]["p"][2] = math.nextafter(model["sources"]["cell3"]["p"][2], 1)


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (nudge_a_parameter, "a divergence"),
        (lambda model: model["sources"]["cell3"].update(available=1 - 1e-15), "the availability"),
        (lambda m: m.update(budgets={"b": {"cost": {"cell3": 1}, "rate": 9}}), "the budgets"),
        (lambda m: m.update(actions={"sets": [["cell1", "cell2"], ["cell3"]]}), "the actions"),
    ],
)
def test_a_false_symmetry_is_rejected_however_near(change, what):
    certificate = honest()
    change(certificate["model"])
    assert f"the symmetry is false: it changes {what}" in flaw(certificate)


def test_a_false_relabelling_is_rejected():
    certificate = honest()
    certificate["regions"][3]["copy_of"]["sources"] = {}
    assert "declare cell4: the symmetry is false" in flaw(certificate)
    certificate["regions"][3]["copy_of"] = certificate["regions"][2]["copy_of"]
    assert "leads to another hypothesis" in flaw(certificate)
    certificate["regions"][3]["copy_of"] = {"declared": "cell4", "hypotheses": {}, "sources": {}}
    assert "copy of no sub-region" in flaw(certificate)


def test_classes_need_all_of_their_swaps():
    certificate = honest()
    swaps = certificate["regions"][0]["symmetry"]["swaps"]
    swaps[0] = {"cell2": "cell3"}
    assert "no permutation" in flaw(certificate)
    swaps[0] = swaps[1]
    assert "the symmetry is false" in flaw(certificate)
    swaps.pop()
    assert "one swap for each" in flaw(certificate)


@pytest.mark.parametrize("key", ["vertices", "facets", "chamber"])
def test_an_orbit_dropped_from_a_certificate_is_noticed(key):
    for index in range(len(honest()["regions"][0][key])):
        certificate = honest()
        del certificate["regions"][0][key][index]
        flaw(certificate)


def without(orbits, names, index):
    kept = {name: [*getattr(orbits, name)] for name in names}
    for rows in kept.values():
        del rows[index]
    return edited(orbits, **{n: r if n == "policies" else np.array(r) for n, r in kept.items()})


@pytest.mark.parametrize(
    "names", [("pareto_vertices", "policies"), ("normals", "offsets", "outer_offsets")]
)
def test_a_dropped_orbit_is_noticed_when_the_evidence_is_written_to_fit(names):
    part = rl.exponent_region(search(7))["cell1"]
    assert rl.verify(part, max_vertices=0).verified
    count = len(getattr(part.orbits, names[0]))
    assert count > 1
    for index in range(count):
        result = rl.verify(edited(part, orbits=without(part.orbits, names, index)), max_vertices=0)
        assert result.proof is None


def test_orbits_of_a_nearly_symmetric_model_are_rejected():
    region = rl.exponent_region(search(5))
    near = search(5, available={"cell3": 1 - 1e-14})
    [reason] = rl.verify(replace(region, model=near), max_vertices=0).reasons
    assert "the symmetry is false" in reason


def test_full_lists_must_be_the_whole_orbits():
    part = rl.exponent_region(search(5))["cell1"]
    fewer = rl.Polytope(part.pareto_vertices[1:], part.normals, part.offsets)
    result = rl.verify(edited(part, polytope=fewer, policies=part.policies[1:]), max_vertices=0)
    assert "vertices are not those that its orbits give" in result.reasons[0]
    swapped = [*part.policies][::-1]
    assert "does not reach" in rl.verify(edited(part, policies=swapped), max_vertices=0).reasons[0]


def test_an_edited_copy_is_not_passed_as_its_original():
    region = rl.exponent_region(rl.anomaly_search(4, [0.2, 0.8]))
    *others, last = region.subregions
    larger = edited(last.orbits, pareto_vertices=1.01 * last.orbits.pareto_vertices)
    last = edited(last, pareto_vertices=1.01 * last.pareto_vertices, orbits=larger)
    altered = replace(region, subregions=(*others, last))
    assert "declare cell4: vertex 0" in rl.verify(altered).reasons[0]


def test_few_facets_of_many_vertices_are_proved_from_the_facets_side():
    laws = {
        f"s{k}": rl.Bernoulli(np.where(np.arange(6) == k, 0.9 - 0.03 * k, 0.1 + 0.02 * k))
        for k in range(6)
    }
    model = rl.Model(list("abcdef"), laws, available=0.9, max_sources=1)
    part = rl.exponent_region(model, lists=False)["a"].view()
    certificate = copy_of(rl.verify(part, max_vertices=0))
    vertices = certificate["regions"][0]["vertices"]
    assert len(vertices) >= 120
    assert len(vertices[0]["policy"]) == 1
    vertices[0]["point"] = [0.999 * e for e in vertices[0]["point"]]
    assert "facets that meet there lie beyond it" in flaw(certificate)
    del vertices[0]
    assert "one is missing" in flaw(certificate)
    rows = [np.delete(a, 7, axis=0) for a in (part.normals, part.offsets)]
    fewer = rl.Polytope(part.pareto_vertices, *rows)
    assert not rl.verify(edited(part, polytope=fewer, outer_offsets=rows[1]), max_vertices=0)
    assert "does not reach" in rl.verify(edited(part, policies=part.policies[::-1])).reasons[0]
