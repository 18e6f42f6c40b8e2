import csv
import json
from fractions import Fraction

import pytest

import regionlab as rl
from regionlab.proof import random_models
from tests.reference import model_path

CORRELATED = model_path("small/correlated")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_saved_certificate_rechecks_until_it_is_changed(cli, tmp_path):
    proof = tmp_path / "proof.json"
    first = cli("verify", CORRELATED, "--certificate", proof, "--json").json
    assert (first["verified"], first["constraint_vertex_count"]) == (True, 32)
    again = cli("verify", proof, "--json").json
    assert (again["gap"], again["constraint_vertex_count"]) == (first["gap"], None)

    certificate = json.loads(proof.read_text())
    del certificate["regions"][1]["facets"][0]
    proof.write_text(json.dumps(certificate))
    outcome = cli("verify", proof)
    assert outcome.status == 1
    assert "one is missing" in outcome.out
    assert cli("verify", proof, "--json").json["verified"] is False

    del certificate["model"]
    proof.write_text(json.dumps(certificate))
    outcome = cli("verify", proof)
    assert outcome.status == 2
    assert "proof.json: not a certificate" in outcome.err


def test_the_report_names_flat_and_unbounded_axes_and_a_skipped_route(cli):
    assert "1e-28 nats: H0|H2, H2|H0" in cli("verify", model_path("hard/flat")).out
    assert "axis: H0|H2, H1|H2" in cli("verify", model_path("hard/impossible-outcome")).out
    outcome = cli("verify", CORRELATED, "--max-vertices", 10)
    assert outcome.status == 0
    assert "V_c was not listed: C has more than the limit of 10 vertices" in outcome.out


def test_v_c_is_exported_exactly_and_in_floats(cli, tmp_path):
    assert "|V_c| = 32" in cli("verify", CORRELATED, "-o", "v.json").out
    cli("verify", CORRELATED, "-o", "v.csv")
    document = json.loads((tmp_path / "v.json").read_text())
    header, *rows = csv.reader((tmp_path / "v.csv").read_text().splitlines())
    assert (len(rows), len(document["coordinates"]), len(header)) == (32, 7, 7 + 3)
    exact = [[float(Fraction(x)) for x in vertex] for vertex in document["vertices"]]
    assert [[*map(float, row[:7])] for row in rows] == exact
    first = next(iter(document["matter"].values()))
    assert [k for k, row in enumerate(rows) if row[7] == "True"] == first


def test_the_proof_is_drawn_only_where_v_c_is_listed(cli, tmp_path):
    assert cli("verify", "chernoff", "--figure", "proof.pdf").status == 0
    assert (tmp_path / "proof.pdf").read_bytes().startswith(b"%PDF")
    outcome = cli("verify", "chernoff", "--figure", "none.png", "--max-vertices", 0)
    assert (outcome.status, outcome.out.splitlines()[0]) == (2, "Verified.")
    assert "none.png: not written: V_c was not listed" in outcome.err


def test_an_exported_region_can_be_verified(cli):
    cli("export", CORRELATED, "--bits", "-o", "region.json")
    assert cli("verify", "region.json", "--json").json["verified"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda region: region["regions"][0].update(max_min=9.0),
        lambda region: region["regions"][0].update(unbounded=["H1"]),
        lambda region: region["regions"][0].update(tradeoff=not region["regions"][0]["tradeoff"]),
        lambda region: region["model"].update(actions={"max_sources": 1}),
    ],
)
def test_an_exported_region_with_a_false_claim_is_not_verified(cli, tmp_path, edit):
    cli("export", CORRELATED, "-o", "region.json")
    region = json.loads((tmp_path / "region.json").read_text())
    edit(region)
    (tmp_path / "region.json").write_text(json.dumps(region))
    outcome = cli("verify", "region.json")
    assert (outcome.status, outcome.out.splitlines()[0]) == (1, "Not verified.")


def test_an_exported_symmetric_region_is_verified_by_its_orbits(cli):
    rl.save(rl.anomaly_search(5, [0.2, 0.8], available=0.9), "cells.toml")
    cli("export", "cells.toml", "--bits", "-o", "region.json")
    rows = cli("verify", "region.json", "--json", "--max-vertices", 0).json["regions"]
    assert [(row["route"], row["copy_of"]) for row in rows[:2]] == [
        ("orbits", None),
        ("orbits", "cell1"),
    ]


def test_a_view_says_that_it_is_one(cli):
    view = "--declared", "H0", "--axes", "H1,H2", "--slice", "H3=0.2"
    first = cli("verify", model_path("wide/network-16"), *view, "--certificate", "proof.json")
    for outcome in first, cli("verify", "proof.json"):
        assert outcome.status == 0
        assert "covers only these exponents: H0|H1, H0|H2." in outcome.out
        assert "H0|H3 >= 0.2." in outcome.out
    assert "checked whole" in cli("verify", "proof.json", *view).err


def test_a_curved_budget_is_explained(cli, tmp_path):
    model = rl.load(CORRELATED)
    budget = rl.Budget(dict.fromkeys(model.sources, 1), 0.5, norm=2)
    rl.save(model.replace(budgets={"heat": budget}), "curved.toml")
    outcome = cli("verify", "curved.toml", "--certificate", "proof.json")
    assert outcome.status == 1
    assert "Proposition 1 does not apply" in outcome.out
    assert not (tmp_path / "proof.json").exists()


def test_random(cli, monkeypatch, tmp_path):
    assert cli("verify", "--random", 2, "--json").json["verified"]
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(random_models, "verify", lambda *_, **__: 1 / 0)
    outcome = cli("verify", "--random", 1, "--seed", 5)
    assert outcome.status == 1
    assert "Saved as failed-random-5.toml" in outcome.out
    assert (tmp_path / "failed-random-5.toml").exists()


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ([], "nothing to verify"),
        (["m.json", "--random", 1], "its own models"),
        (["m.json", "--certificate", "m.json"], "would be lost"),
        (["m.json", "--certificate", "p.json", "-o", "p.json"], "one file"),
        (["m.json", "-o", "v.png"], ".csv"),
        (["m.json", "-o", "v.csv", "--max-vertices", 3], "not written"),
        (["m.json", "--figure", "v.csv"], ".png"),
        (["m.json", "--by-truth", "--declared", "quiet"], "every sub-region"),
        (["m.json", "--tolerance", "nan"], "tolerance"),
        (["--random", 1, "-o", "nowhere"], "no such folder"),
    ],
)
def test_bad_input(cli, arguments, why):
    rl.save(rl.load(CORRELATED), "m.json")
    outcome = cli("verify", *arguments)
    assert outcome.status == 2
    assert why in outcome.err
    assert rl.load("m.json") == rl.load(CORRELATED)


def test_a_certificate_names_the_model_that_it_is_about(cli):
    cli("verify", "pipeline", "--certificate", "proof.json", "--max-vertices", 0)
    assert "hypotheses ok, leak, jam; sources switch, camera" in cli("verify", "proof.json").out
