"""The checker accepts honest certificates, and nothing that has been changed to be false."""

import copy
import json
import subprocess
import sys
from functools import cache, reduce
from operator import getitem
from pathlib import Path

import pytest

import regionlab as rl
from tests.proof.certificates import flaw
from tests.reference import model_path, table_from_first

STORED = Path(__file__).with_name("certificate-v1.json")


def fleet():
    laws = {f"s{k}": rl.Bernoulli([0.5, 0.1 + 0.06 * k, 0.9 - 0.005 * k**2]) for k in range(12)}
    budgets = {
        "energy": rl.Budget({name: 1 + k % 3 for k, name in enumerate(laws)}, 2),
        "wear": rl.Budget(dict.fromkeys(laws, 1), 0.4, norm="inf"),
        "closed": rl.Budget({"s1": 1}, 0),
    }
    available = dict.fromkeys(laws, 0.6)
    return rl.Model(["a", "b", "c"], laws, available=available, max_sources=2, budgets=budgets)


@cache
def _honest(name):
    model = fleet() if name == "fleet" else rl.load(model_path(name))
    return json.dumps(rl.verify(model, max_vertices=0).proof.certificate)


def honest(name="small/families"):
    return json.loads(_honest(name))


def test_a_stored_certificate_still_checks():
    assert rl.verify_certificate(STORED).gap < 1e-12


def test_the_checker_loads_no_solver_and_none_of_the_float_code():
    script = "import sys, regionlab.proof.checker.check; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    banned = "numba", "highspy", "cvxpy", "scipy", "cdd", "regionlab.model", "regionlab.geometry"
    assert not set(banned) & set(loaded)


@pytest.mark.parametrize("name", ["small/families", "small/correlated", "hard/ties", "fleet"])
class TestEveryPartIsNeeded:
    def test_untouched(self, name):
        assert rl.verify_certificate(honest(name)).gap < 1e-11

    @pytest.mark.parametrize("key", ["vertices", "facets"])
    def test_dropped(self, name, key):
        for index in range(min(6, len(honest(name)["regions"][0][key]))):
            certificate = honest(name)
            del certificate["regions"][0][key][index]
            flaw(certificate)

    @pytest.mark.parametrize(("factor", "why"), [(1 + 3e-9, "beyond the"), (1 - 3e-9, "prices")])
    def test_moved_offset(self, name, factor, why):
        certificate = honest(name)
        certificate["regions"][0]["facets"][1]["offset"] *= factor
        assert why in flaw(certificate)

    @pytest.mark.parametrize(("factor", "why"), [(1 + 1e-8, "falls short"), (1 - 1e-8, "beyond")])
    def test_moved_vertex(self, name, factor, why):
        certificate = honest(name)
        vertex = certificate["regions"][0]["vertices"][-1]
        vertex["point"] = [factor * e for e in vertex["point"]]
        assert why in flaw(certificate)

    def test_doubled_policy(self, name):
        certificate = honest(name)
        for row in certificate["regions"][0]["vertices"][0]["policy"]:
            row["frequency" if "frequency" in row else "probability"] *= 2
        assert "its policy" in flaw(certificate)


@pytest.mark.parametrize("name", ["small/families", "fleet"])
@pytest.mark.parametrize(("factor", "why"), [(1.0001, "prices"), (0.9999, "overspends")])
def test_changed_budget(name, factor, why):
    certificate = honest(name)
    next(iter(certificate["model"]["budgets"].values()))["rate"] *= factor
    assert why in flaw(certificate)


def test_a_dropped_vertex_is_noticed_when_the_rest_is_made_to_fit():
    """Traced without one source, the polytope is whole and feasible, but too small."""
    tables = [table_from_first(x, y) for x, y in [(1, 0), (0, 1), (0.6, 0.6)]]
    whole, without = (rl.Model.from_divergences(some) for some in (tables, tables[:2]))
    certificate = rl.verify(without).proof.certificate
    certificate["model"] = rl.verify(whole).proof.certificate["model"]
    for vertex in certificate["regions"][0]["vertices"]:
        vertex["policy"][0]["available"].append("s3")
    assert "prices leave room beyond it, by a relative 0.2," in flaw(certificate)


@pytest.mark.parametrize("heir", range(5))
def test_a_dropped_facet_cannot_hand_on_its_simplices(heir):
    certificate = honest()
    facets = certificate["regions"][0]["facets"]
    orphans = facets.pop()["simplices"]
    facets[heir]["simplices"] += orphans
    assert f"facet {heir}" in flaw(certificate)


@pytest.mark.parametrize(
    "change",
    [
        lambda simplices: [],
        lambda simplices: simplices * 2,
        lambda simplices: [[-3, -2, -1]],
        lambda simplices: [[0, 0, 0]],
        lambda simplices: [s[1:] for s in simplices],
        lambda simplices: [[g - 9 * (g < 0) for g in s] for s in simplices],
    ],
)
def test_false_triangulations(change):
    certificate = honest()
    for facet in certificate["regions"][0]["facets"]:
        facet["simplices"] = change(facet["simplices"])
    flaw(certificate)


def test_a_tilt_along_a_direction_is_paid_for():
    """x + y/20 ≤ 1.1 holds and touches the corner (1, 2) of a box, but x ≤ 1 is then missing."""
    box = rl.Model.from_divergences([[[0, 1, 2], [1, 0, 1], [1, 1, 0]]])
    certificate = rl.verify(box).proof.certificate
    facet = next(f for f in certificate["regions"][0]["facets"] if f["normal"] == [1, 0])
    facet.update(normal=[1, 0.05], offset=1.1)
    assert "beyond the vertices that span it, by a relative 0.1," in flaw(certificate)


def test_negative_price():
    certificate = honest()
    budget = next(iter(certificate["model"]["budgets"]))
    certificate["regions"][0]["facets"][0]["prices"].append({"budget": budget, "price": -1e-30})
    assert "negative" in flaw(certificate)


def test_missing_and_repeated_sub_regions():
    certificate = honest()
    parts = certificate["regions"]
    for listed in [], parts[1:], [parts[0]] * len(parts):
        assert "each hypothesis" in flaw(certificate | {"regions": listed})


def test_only_a_usable_impossible_outcome_makes_an_axis_unbounded():
    certificate = honest("hard/impossible-outcome")
    assert certificate["regions"][0]["unbounded"] == ["H2"]
    closed = copy.deepcopy(certificate)
    closed["model"]["budgets"] = {"closed": {"cost": {"a": 1}, "rate": 0}}
    certificate["model"]["sources"]["a"]["p"][2] = 1e-300
    assert "H2 is not shown to be unbounded" in flaw(certificate)
    assert "H2 is not shown to be unbounded" in flaw(closed)


def test_a_flat_axis_must_be_flat_and_have_its_facet():
    certificate = honest("hard/flat")
    part = certificate["regions"][0]
    part["facets"] = [facet for facet in part["facets"] if facet["offset"]]
    assert "flat axis has no facet" in flaw(certificate)
    certificate = honest("hard/flat")
    for source in certificate["model"]["sources"].values():
        source["p"][2] += 1e-12
    assert "not flat" in flaw(certificate)


def test_a_policy_must_keep_to_the_actions_and_the_available_set():
    certificate = honest("small/tradeoff")
    row = certificate["regions"][0]["vertices"][0]["policy"][0]
    row["select"] = row["available"]
    assert "no allowed action" in flaw(certificate)
    row["select"] = row["available"] = row["available"][:1]
    assert "more often than it is up" in flaw(certificate)


def test_a_source_that_a_budget_closes_cannot_be_used_at_all():
    certificate = honest("fleet")
    policy = certificate["regions"][0]["vertices"][0]["policy"]
    policy.append({"priority": ["s1"], "probability": 1e-40})
    assert "overspends the budget 'closed'" in flaw(certificate)


@pytest.mark.parametrize(
    ("path", "value", "why"),
    [
        (["format"], "regionlab.certificate/3", "upgrade"),
        (["unit"], "bits", "nats"),
        (["regions", 0, "facets", 0, "offset"], float("nan"), "facet 0: nan is not a finite"),
        (["regions", 0, "vertices", 0, "point", 0], "1", "not a finite number"),
        (["regions", 0, "vertices", 0, "point"], [1], "entries"),
        (["model", "Budgets"], {}, "'Budgets' is unknown"),
        (["model", "budgets"], {"b": {"cost": {}, "rate": -1}}, "negative"),
    ],
)
def test_what_is_no_certificate(path, value, why):
    certificate = honest()
    reduce(getitem, path[:-1], certificate)[path[-1]] = value
    with pytest.raises(rl.InputError, match=why):
        rl.verify_certificate(certificate)
