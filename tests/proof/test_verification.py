import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import regionlab as rl
from regionlab.proof import random_models
from regionlab.proof.evidence import certificate, triangulation
from regionlab.proof.random_models import random_model
from tests.reference import EXPECTED, SMALL_AND_HARD, edited, model_path


@pytest.mark.parametrize("name", SMALL_AND_HARD)
def test_reference_models_verify(name):
    model, expected = rl.load(model_path(name)), EXPECTED[name]
    result = rl.verify(model, declared=model.hypotheses[: 1 if "m7" in name else None])
    assert result.verified
    assert 0 <= result.gap < 1e-11
    assert result.constraint_vertex_count == expected.get("constraint_vertex_count")
    assert result.program.solves
    if result.enumeration:
        matter = [row["vertices_that_matter"] for row in result.sub_regions()]
        assert matter == [*map(len, expected["pareto_vertices"])][: len(result.region)]
    else:
        assert "limit" in result.skipped


def with_first_part(region, **changes):
    first, *others = region.subregions
    return replace(region, subregions=(edited(first, **changes), *others))


@pytest.mark.parametrize(("factor", "side"), [(1.001, "traced_excess"), (1 / 1.001, "hull_excess")])
def test_all_three_checks_notice_a_region_of_the_wrong_size(factor, side):
    region = rl.exponent_region(rl.load(model_path("small/correlated")))
    first = region.subregions[0]
    result = rl.verify(with_first_part(region, polytope=first.polytope.scaled(factor)))
    assert len(result.reasons) == 3
    assert result.proof is None
    assert getattr(result.enumeration.comparisons[first.declared], side) == pytest.approx(0.001)


def test_all_three_checks_notice_a_lost_vertex():
    region = rl.exponent_region(rl.load(model_path("small/odd-one-out")))
    first = region.subregions[0]
    ends = rl.Polytope.from_points(first.pareto_vertices[[0, 2]])
    lists = {"polytope": ends, "policies": first.policies[::2], "outer_offsets": ends.offsets}
    result = rl.verify(with_first_part(region, **lists, orbits=None))
    assert len(result.reasons) == 3


def test_a_region_in_bits_is_proved_in_nats():
    result = rl.verify(rl.exponent_region(rl.load(model_path("small/tradeoff")), unit="bits"))
    assert result.gap < 1e-14


def test_a_wider_gap_is_proved_only_to_those_who_accept_it():
    result = rl.verify(rl.load(model_path("ladder/fleet-m3")), tolerance=0.01)
    assert 1e-4 < result.gap <= 0.01
    assert result.program is None and "limit" in result.skipped
    assert rl.verify_certificate(result.proof.certificate, tolerance=0.01).gap == result.gap
    assert not rl.verify_certificate(result.proof.certificate)


@pytest.mark.parametrize("rate", [0, 1e-50, 1e-12, 1e50])
def test_budgets_of_any_tightness(rate):
    model = rl.load(model_path("small/families"))
    cost = {source: 1 + k for k, source in enumerate(model.sources)}
    assert rl.verify(
        model.replace(budgets={"b": rl.Budget(cost, rate)}), declared=model.hypotheses[0]
    )


def test_laws_that_differ_by_rounding_count_as_flat():
    law = rl.Categorical([[0.3, 0.7], [0.1 + 0.2, 0.7], [0.5, 0.5]])
    assert rl.verify(rl.Model.chernoff([law])).sub_regions()[0]["flat"] == ["H1"]


def test_proposition_1_does_not_apply_to_a_curved_budget():
    model = rl.load(model_path("small/tradeoff"))
    result = rl.verify(
        model.replace(budgets={"heat": rl.Budget(dict.fromkeys(model.sources, 1), 0.8, norm=2)})
    )
    assert not result
    assert "Proposition 1 does not apply: the budget 'heat' has norm = 2" in result.reasons[0]


@pytest.mark.parametrize(
    ("module", "limit"), [(triangulation, "MAX_SIMPLICES"), (certificate, "MAX_POLICY_NAMES")]
)
def test_a_certificate_past_a_limit_is_refused(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(rl.TooLargeError, match="limit of 5"):
        rl.verify(rl.exponent_region(rl.load(model_path("small/families"))))


def test_a_model_past_the_limit_on_simplices_is_proved_by_its_vertices(monkeypatch):
    monkeypatch.setattr(triangulation, "MAX_SIMPLICES", 1)
    result = rl.verify(rl.load("chernoff"), max_vertices=0)
    assert result.verified
    assert {(row["route"], row["facet_count"]) for row in result.sub_regions()} == {("V_c", None)}


def test_random_models_verify():
    # Seed 398 has vertices 1e-8 apart, between which HiGHS overstates a gauge.
    result = rl.verify_random(8, seed=392)
    assert result.failures == ()
    assert result.kinds == dict.fromkeys(random_models.ROTATION, 1) | {"small": 4}
    assert result.enumerated > 2
    assert 0 < result.gap <= 1e-9


def test_a_random_model_that_fails_is_saved(monkeypatch, tmp_path):
    monkeypatch.setattr(random_models, "verify", lambda *_, **__: 1 / 0)
    [failure] = rl.verify_random(1, seed=6, folder=tmp_path).failures
    assert "ZeroDivisionError" in failure.reason
    assert rl.load(failure.path) == random_model(6) != random_model(8)


def test_a_fleet_is_proved_with_no_available_set_listed():
    assert rl.verify(rl.load(model_path("ladder/fleet-m3")), declared="H0").gap < 1e-11


def test_threads_prove_one_gap():
    certificate = rl.verify(rl.load(model_path("small/families")), max_vertices=0).proof.certificate
    alone, interval = rl.verify_certificate(certificate).gap, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            gaps = {result.gap for result in pool.map(rl.verify_certificate, [certificate] * 8)}
    finally:
        sys.setswitchinterval(interval)
    assert gaps == {alone}


def false_claim(part, tolerance=None):
    return rl.verify(part, max_vertices=0, tolerance=tolerance).reasons[0]


def test_a_needless_vertex_or_facet_is_a_false_claim():
    part = rl.exponent_region(rl.load("chernoff"))["healthy"]
    vertices, policies = part.pareto_vertices, [*part.policies]
    for extra in 0.9 * vertices[0], vertices[0]:
        more = rl.Polytope(np.vstack([vertices, extra]), part.normals, part.offsets)
        assert "vertices follows" in false_claim(
            edited(part, polytope=more, policies=[*policies, policies[0]])
        )
    offsets = np.append(part.offsets, 2 * part.offsets[0])
    more = rl.Polytope(vertices, np.vstack([part.normals, part.normals[0]]), offsets)
    assert "facets follows" in false_claim(edited(part, polytope=more, outer_offsets=offsets))


def test_a_max_min_that_rests_on_rescaled_facets_is_a_false_claim():
    part = rl.exponent_region(rl.load("chernoff"))["healthy"]
    doubled = rl.Polytope(part.pareto_vertices, 2 * part.normals, 2 * part.offsets)
    assert "sum to 1" in false_claim(edited(part, polytope=doubled, outer_offsets=doubled.offsets))


def test_an_inner_bound_must_own_up_to_its_gap():
    model = rl.load(model_path("ladder/fleet-m3"))
    part = rl.exponent_region(model, tolerance=0.01).subregions[0]
    assert rl.verify(part, tolerance=0.01).verified
    assert "beyond the gap of 0" in false_claim(edited(part, gap=0.0), 0.01)
    as_exact = edited(part, gap=0.0, outer_offsets=part.offsets)
    assert "not those of the model, traced again" in false_claim(as_exact, 0.01)
    assert "beyond the outer bound" in false_claim(edited(part, outer_offsets=part.offsets), 0.01)


def test_a_false_unbounded_axis_is_not_verified():
    part = rl.exponent_region(rl.load("chernoff"))["healthy"].view(["viral"])
    claimed = edited(part, unbounded=("bacterial",), given_up=())
    assert "not shown to be unbounded" in false_claim(claimed)


class OwnLaw(rl.Law):
    hypothesis_count = 2

    def divergence_table(self):
        return np.array([[0, 1.5], [0.5, 0]])


def test_what_is_taken_as_given_is_said():
    result = rl.verify(rl.Model(["a", "b"], {"mine": OwnLaw()}, readings=1))
    assert result.verified
    assert "no formula for your own law of mine" in " ".join(str(result).split())
    assert "Assumption 2" in rl.verify(rl.load(model_path("hard/flat"))).caveats[0]


@pytest.mark.parametrize(
    "call",
    [
        lambda: rl.verify("chernoff"),
        lambda: rl.verify_certificate(rl.load("chernoff")),
        lambda: rl.verify_random("three"),
        lambda: rl.random_model(1, "tall"),
        lambda: rl.export_constraint_vertices(rl.load("chernoff"), "v.csv"),
    ],
)
def test_the_wrong_kind_of_argument(call):
    with pytest.raises(rl.InputError):
        call()
