"""Every report and export of a region says what it rests on, and how it was found."""

import json

import numpy as np
import pytest

import regionlab as rl
from tests.reference import model_path

FAILS = "Assumption 1 (bounded log-likelihood ratios) fails"


@pytest.fixture(scope="module")
def faults():
    return rl.exponent_region(rl.load("machine-faults"))


def test_the_reports_of_a_region_and_of_its_parts(faults):
    for shown in (faults, faults["bearing"], faults["bearing"].view("normal")):
        assert FAILS in str(shown)
    assert FAILS in str(rl.truth_region(faults))
    assert "Assumption" not in str(rl.exponent_region(rl.load("pipeline"))["ok"])


@pytest.mark.parametrize("suffix", [".json", ".tex", ".ine", ".ext", ".vlp", ".npz", ".csv"])
def test_every_export(faults, tmp_path, suffix):
    for subject in (faults, faults["bearing"]):
        for path in rl.export(subject, tmp_path / f"out{suffix}"):
            text = str(np.load(path)["bearing/notes"]) if suffix == ".npz" else path.read_text()
            assert ("Assumption 1 fails" if suffix == ".csv" else FAILS) in text


def test_the_export_command_says_it_too(cli, tmp_path):
    assert FAILS in cli("export", "machine-faults", "-o", tmp_path / "out.csv").err


def test_a_name_in_a_caveat_is_no_command_to_cddlib(tmp_path):
    model = rl.Model(["begin", "linearity"], {"H-representation": rl.Gaussian([0, 1], 1)})
    path, _ = rl.export(rl.exponent_region(model), tmp_path / "out.ine")
    words = path.read_text().split()
    assert sum(word.startswith(("begin", "linearity", "H-repr")) for word in words) == 2


def test_an_unbounded_exponent_says_what_it_needs():
    region = rl.exponent_region(rl.Model.chernoff([[0, 0.5, 0.6], [0.3, 0.3, 0.8]]))
    assert region["H1"].policies[0].exponents()[1, 0] == 0
    for report in map(str, (region, region["H1"])):
        assert "e(H1|H0) needs a share of the slots above 0, however small, for s1." in report
        assert "As listed, e(H1|H0) is only 0 at vertex 1." in report
        assert "every exponent can" not in report
    assert "As listed" not in str(rl.exponent_region(rl.Model.chernoff([[0, 0.5, 0.6]]))["H1"])


def test_to_json_is_what_the_command_prints(cli, faults):
    document = faults.to_json()
    assert document == cli("region", "machine-faults", "--json").json
    assert document["premises"]["assumption_1"] is False
    assert json.dumps(rl.truth_region(faults).to_json(), allow_nan=False)


def test_an_outcome_names_the_oracle_and_the_direction(faults):
    def found(part):
        outcome = part.outcome
        return outcome.status, outcome.oracle, outcome.direction

    unlisted = rl.exponent_region(faults.model, lists=False)["bearing"]
    assert found(faults["bearing"]) == ("complete", "fast", "inside")
    assert faults["bearing"].outcome.weighted_sums >= len(faults["bearing"].offsets)
    assert found(faults["bearing"].view("normal")) == ("complete", "fast", "lists")
    assert found(unlisted) == ("not_asked", None, None)
    assert found(unlisted.view("normal", 0.1)) == ("complete", "linear", "inside")
    cells = rl.exponent_region(rl.load(model_path("wide/outages-20")), lists=False)
    assert cells.subregions[0].view().outcome.status is rl.Status.ORBITS_ONLY
