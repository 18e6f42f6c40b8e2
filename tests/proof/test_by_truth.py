"""Remark 4's region is proved, stored and written as formulas like the others."""

import json
import re

import numpy as np
import pytest

import regionlab as rl
from tests.proof.certificates import flaw, remembered
from tests.reference import model_path


def by_truth(name="pipeline", **options):
    return rl.truth_region(rl.exponent_region(rl.load(name), **options))


@remembered
def honest():
    return rl.verify(by_truth(), max_vertices=0)


CASES = {
    "bits": lambda: by_truth(unit="bits"),
    "symmetric": lambda: by_truth("anomaly-search"),
    "flat": lambda: by_truth(model_path("hard/flat")),
    "unbounded": lambda: by_truth(model_path("hard/impossible-outcome")),
    "added rows": lambda: by_truth(
        constraints=lambda c: [c.usage[0] == c.usage[2], c.usage[1] >= 0.1]
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_proved_and_loads_back(case, tmp_path):
    polytope = CASES[case]()
    loaded = rl.load_region(*rl.export(polytope, tmp_path / "truth.json", formulas=True))
    np.testing.assert_array_equal(loaded.pareto_vertices, polytope.pareto_vertices)
    result = rl.verify(loaded, max_vertices=0)
    assert result.verified and "Remark 4" in str(result)
    certificate = result.proof.certificate
    assert len(certificate["by_truth"]["facets"]) == len(polytope.offsets)
    assert rl.verify_certificate(certificate).proof.by_truth.gap < 1e-11


@pytest.mark.parametrize("case", CASES)
def test_the_formulas_policies_reach_each_vertex(case):
    polytope = CASES[case]()
    model, per_nat = polytope.region.model, 1 / np.log(2) if case == "bits" else 1
    for vertex, formula in zip(polytope.pareto_vertices, rl.vertex_formulas(polytope), strict=True):
        least = dict.fromkeys(polytope.axes, np.inf)
        for declared, mixture in formula.mixtures.items():
            assert sum(share.value for share in mixture) == pytest.approx(1)
            for truth in polytope.region[declared].axes:
                pair = model.hypothesis_index(declared), model.hypothesis_index(truth)
                reached = sum(
                    share.value * float(rate) * model.divergences(chosen)[pair]
                    for share in mixture
                    for (_, chosen), rate in share.vertex.frequencies.items()
                )
                least[truth] = min(least[truth], reached * per_nat)
        np.testing.assert_allclose([*least.values()], vertex, atol=1e-12)


def test_a_share_that_is_no_fraction_is_named_and_its_tie_is_given():
    first = rl.vertex_formulas(by_truth())[0]
    assert (
        first.formula("ok") == "g(ok) = e(leak|ok) = D_vibration(leak‖ok) + 3/10·D_switch(leak‖ok)"
    )
    assert first.formula("leak").startswith(
        "g(leak) = e(ok|leak) = λ1·(D_vibration(ok‖leak) + 3/20"
    )
    assert first.ties == [("leak", "ok", "jam")]


def test_an_inner_bound_is_proved_to_its_gap():
    polytope = by_truth(tolerance=0.3)
    assert not rl.verify(polytope, max_vertices=0)
    assert 1e-3 < rl.verify(polytope, tolerance=0.3, max_vertices=0).proof.by_truth.gap <= 0.3


def never_sample(entry):
    entry["vertices"][0]["policy"]["ok"] = []


DAMAGE = {
    "nothing reaches|falls short": never_sample,
    "falls short": lambda e: e["vertices"][1].update(
        point=[1.001 * g for g in e["vertices"][1]["point"]]
    ),
    "leave room": lambda e: e["facets"][0].update(offset=0.999 * e["facets"][0]["offset"]),
    "one is missing": lambda e: e["facets"].pop(),
    "prices no cap": lambda e: next(f for f in e["facets"] if f["normal"][0]).update(
        prices={"ok": []}
    ),
    "leaves out an exponent": lambda e: e["axes"].pop(),
    "no policy for the state jam": lambda e: e["vertices"][0]["policy"].pop("jam"),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_the_checker_rejects_a_false_entry(message):
    certificate = honest()
    DAMAGE[message](certificate["by_truth"])
    assert re.search(f"by truth: .*({message})", flaw(certificate))


def test_the_command_proves_a_model_a_stored_region_and_a_stored_one_by_truth(cli, tmp_path):
    region, truth = tmp_path / "region.json", tmp_path / "truth.json"
    cli("export", "chernoff", "-o", region)
    assert (
        cli(
            "export", "chernoff", "--by-truth", "--formulas", "-o", truth, "-o", tmp_path / "t.tex"
        ).status
        == 0
    )
    for arguments in ["chernoff", "--by-truth"], [region, "--by-truth"], [truth]:
        assert cli("verify", *arguments, "--json").json["by_truth"] is True
    assert "g(viral) = e(" in cli("region", truth, "--by-truth", "--formulas").out
    document = json.loads(truth.read_text("utf-8"))
    document["model"]["sources"]["swab"]["available"] = 0.9
    truth.write_text(json.dumps(document))
    assert (cli("verify", truth).status, cli("region", truth).status) == (1, 2)
