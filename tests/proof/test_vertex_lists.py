"""A list of vertices without facets is proved through V_c."""

import pytest

import regionlab as rl
from tests.proof.certificates import flaw, remembered
from tests.reference import model_path


@pytest.fixture(autouse=True)
def few_directions(monkeypatch):
    monkeypatch.setattr("regionlab.proof.paper_checks.RANDOM_DIRECTIONS", 12)


def vertices_alone(name, kept=slice(None), factor=1):
    part = rl.exponent_region(rl.load(model_path(name))).subregions[0]
    vertices = factor * part.pareto_vertices[kept]
    lists = rl.Polytope(vertices, witnesses=part.policies[kept])
    whole = part.problem.whole(part.declared)
    return rl.SubRegion.of(whole, rl.Outcome(rl.Status.NOT_STORED), lists)


@remembered
def honest():
    return rl.verify(vertices_alone("small/correlated"), max_vertices=0)


@pytest.mark.parametrize("name", ["small/binary", "hard/ties", "hard/flat", "hard/mixed-scales"])
def test_all_checks_confirm_a_list_of_vertices(name):
    result = rl.verify(vertices_alone(name))
    [row] = result.sub_regions()
    assert (row["route"], row["facet_count"]) == ("V_c", None)
    assert max(result.gap, result.enumeration.difference) < 1e-11
    assert "By V_c" in str(result)


@pytest.mark.parametrize(
    "change", [{"kept": slice(1, None)}, {"factor": 0.9999}, {"factor": 1.0001}]
)
def test_all_checks_notice_a_wrong_list(change):
    result = rl.verify(vertices_alone("small/correlated", **change))
    assert result.proof is None
    assert len(result.reasons) == 3


def test_no_basis_can_be_left_out():
    for index in range(len(honest()["bases"])):
        certificate = honest()
        del certificate["bases"][index], certificate["regions"][0]["mixtures"][index]
        assert "a vertex of C is missing" in flaw(certificate)


def test_the_bases_must_be_those_of_the_model():
    certificate = honest()
    next(iter(certificate["model"]["budgets"].values()))["rate"] *= 100
    assert "not feasible" in flaw(certificate)
    del certificate["bases"]
    assert "neither facets nor V_c" in flaw(certificate)
