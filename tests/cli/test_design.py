import math
import subprocess
import sys

import pytest

import regionlab as rl
from tests.reference import model_path

ERRORS = ("--error", "*|*=1e-3", "--error", "ok|leak=1e-9", "--trials", 500)


def test_simulate_runs_the_designed_test(cli):
    designed = cli("design", "pipeline", *ERRORS, "--json").json
    simulated = cli("simulate", "pipeline", *ERRORS, "--json").json
    assert designed["test"]["thresholds"][0] == pytest.approx([0, math.log(1e9), math.log(1e3)])
    assert simulated["achieved"]
    assert simulated == designed
    for row in simulated["errors"]:
        assert row["guaranteed_exponent"] == row["target_exponent"] > 0
        assert row["log_probability"] < math.log(row["allowed_probability"])
        assert 0 < row["relative_error"] < 0.2
    assert [row["allowed_probability"] for row in designed["errors"]] == [1e-9] + [1e-3] * 5


def test_the_report_on_an_estimated_model(cli, tmp_path):
    path = tmp_path / "fitted.toml"
    rl.save(rl.load("pipeline").replace(estimate={"rows": 100}), path)
    outcome = cli("design", path, *ERRORS, "--trust-laws")
    assert outcome.status == 0
    for words in ("Achieved.", "95th percentile", "energy spent", "fresh, independent readings"):
        assert words in outcome.out


def test_a_fleet(cli):
    arguments = ("design", model_path("ladder/fleet-m3"), "--error", "1e-30", "--trials", 300)
    document = cli(*arguments, "--json").json
    assert "priority" in document["test"]["policies"][0][0]
    for asymptotic, mean in zip(
        document["asymptotic_time"], document["mean_stopping_time"], strict=True
    ):
        assert asymptotic < mean < 1.2 * asymptotic


def test_errors_that_no_test_meets(cli):
    outcome = cli("design", model_path("hard/flat"), "--error", 0.01)
    assert outcome.status == 1
    assert "separates 'H0' from 'H2'" in outcome.err


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        ([], "--error 1e-3"),
        (["5%"], "not a number"),
        (["0.1,0.2", "ok|leak=0.1,0.01"], "Keep one"),
        (["0,05"], "with a point"),
        (["ok|leak=1e-3"], "has no probability"),
        (["0.1", "ok|leak"], "has no value"),
    ],
)
def test_bad_input(cli, errors, message):
    outcome = cli("design", "pipeline", *(f"--error={error}" for error in errors))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_the_report_leads_with_the_time_and_fits_a_screen(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    arguments = ("design", model_path("search/bisection-64"), "--error", "1e-3", "--trials", 20)
    lines = cli(*arguments).out.splitlines()
    assert lines[0].startswith("The test takes ")
    assert len(lines) <= 24


def test_totals_and_a_saved_test(cli, tmp_path):
    path = tmp_path / "test.json"
    prior = ("--prior", "ok=0.8,leak=0.1,jam=0.1")
    document = cli("design", "pipeline", "--error", 0.01, *prior, "-o", path, "--json").json
    assert [row["truth"] for row in document["total_errors"]] == ["ok", "leak", "jam"]
    assert all(row["measured"] <= row["bound"] for row in document["total_errors"])
    assert document["average_error"]["measured"] < 0.01
    assert document["undecided"] == [0, 0, 0]
    assert rl.LiveTest.load(path).test.to_json() == document["test"]


def test_a_saved_test_replaces_no_input(cli, tmp_path):
    rl.save(rl.load("pipeline"), other := tmp_path / "other.json")
    outcome = cli("design", "pipeline", "--error", 0.01, "--under", other, "-o", other)
    assert (outcome.status, rl.load(other)) == (2, rl.load("pipeline"))


def test_several_rules_and_errors(cli, tmp_path):
    path = tmp_path / "times.svg"
    asked = ("--error", "1e-2,1e-4", "--rule", "default,leader", "--rule", "swab=0.5,culture=0.5")
    document = cli("design", "chernoff", *asked, "--trials", 200, "-o", path, "--json").json
    assert document["rules"] == ["weighted-pairs", "leader", "given policy"]
    for each in document["designs"]:
        bound = document["lower_bounds"][document["error_levels"].index(each["error"])]
        assert bound < each["average_stopping_time"]["mean"]
    assert "<svg" in path.read_text()
    assert "any test" in cli("design", "chernoff", *asked, "--trials", 50).out
    assert "holds one test" in cli("design", "chernoff", *asked, "-o", tmp_path / "t.json").err


def test_known_laws_need_no_pandas_and_design_stays_a_function():
    program = (
        "import sys, regionlab.designing, regionlab as rl;"
        "rl.design(rl.load('chernoff'), 0.1, trials=20);"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
