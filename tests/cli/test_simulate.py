import json
import math

import pytest

from tests.reference import EXPECTED, model_path

TRADEOFF = model_path("small/tradeoff")
QUICK = ("--trials", 400)


def test_the_json_contract(cli):
    outcome = cli("simulate", TRADEOFF, "--horizon", 500, "--seed", 2, "--json", *QUICK)
    document = outcome.json
    assert (outcome.status, document["achieved"]) == (0, True)
    assert all(450 < time <= 500 for time in document["mean_stopping_time"])
    assert len(document["errors"]) == 6
    first = document["errors"][0]
    assert (first["declared"], first["truth"]) == ("H0", "H1")
    assert first["target_exponent"] == pytest.approx(EXPECTED["small/tradeoff"]["max_min"][0])
    assert first["log_probability"] < -500 * first["guaranteed_exponent"] < -50
    assert 0 < first["relative_error"] < 0.1


def test_the_verdict_can_be_no(cli):
    outcome = cli("simulate", "pipeline", "--horizon", 100, "--share", 0.99, *QUICK)
    assert outcome.status == 1
    assert "Not achieved" in outcome.out
    assert "energy spent" in outcome.out


@pytest.mark.parametrize("query", [("optimize", "--bits"), ("check", "--target", "H0|H1=0.2")])
def test_a_target_from_a_file(cli, tmp_path, query):
    model, path = model_path("hard/impossible-outcome"), tmp_path / "point.json"
    path.write_text(cli(query[0], model, *query[1:], "--json").out)
    stored = json.loads(path.read_text())
    document = cli("simulate", model, "--horizon", 200, "--target", path, "--json", *QUICK).json
    per_nat = 1 / math.log(2) if stored["unit"] == "bits" else 1
    assert document["achieved"]
    assert document["test"]["policies"] == stored["policies"]
    assert document["errors"][0]["target_exponent"] * per_nat == pytest.approx(
        stored["target"][0]["exponent"]
    )


def test_a_target_outside_is_refused_unless_forced(cli):
    arguments = ("simulate", TRADEOFF, "--horizon", 300, "--target", "H0|H1=0.25", *QUICK)
    refused = cli(*arguments, "--json")
    assert (refused.status, refused.json["achieved"]) == (1, False)
    assert "outside the region" in refused.err
    forced = cli(*arguments, "--test", "forced")
    assert forced.status == 1
    assert "above the horizon of 300" in forced.out


def test_the_papers_test(cli):
    odd = model_path("small/odd-one-out")
    outcome = cli("simulate", odd, "--horizon", 1000, "--test", "paper", *QUICK)
    assert outcome.status == 1
    assert "below T = 257,300,775" in outcome.out
    assert "threshold" in cli("simulate", odd, "--horizon", "1e12", "--table-only").out
    paper = cli("simulate", odd, "--horizon", "1e12", "--table-only", "--json").json["paper"]
    assert (paper["first_horizon"], paper["guesses"]) == (257_300_775, False)


def test_several_horizons_and_the_figure(cli, tmp_path):
    path = tmp_path / "convergence.svg"
    horizons = ("--horizon", "30,3e2", "--horizon", 100)
    document = cli("simulate", TRADEOFF, *horizons, "-o", path, "--json", *QUICK).json
    assert [each["horizon"] for each in document["horizons"]] == [30, 100, 300]
    assert "<svg" in path.read_text()
    assert "worst share" in cli("simulate", TRADEOFF, *horizons, *QUICK).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "either a horizon"),
        (("--horizon", 10, "--error", 0.1), "either a horizon"),
        (("--horizon", "ten"), "not a number"),
        (("--horizon", "10,000"), "without them"),
        (("--horizon", "2,500"), "without them"),
        (("--horizon", 10, "--target", "H0|H7=1"), "unknown hypothesis"),
        (("--horizon", 10, "--target", "absent.json"), "cannot be read"),
        (("--horizon", 10, "--target", TRADEOFF), "not valid JSON"),
        (("--horizon", 10, "-o", "figure.bmp"), ".png"),
        (("--horizon", 10, "--trials", 2.5), "whole number"),
        (("--error", 0.1, "--share", 0.5), "--error decides"),
    ],
)
def test_bad_input(cli, arguments, message):
    outcome = cli("simulate", TRADEOFF, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], '"target"'),
        ({"format": "regionlab.operating-point/2"}, "upgrade regionlab"),
        ({"target": [{"declared": "H0", "truth": "H1", "exponent": None}]}, "cannot be inf"),
        ({"target": [], "policies": [[]]}, "one for each"),
    ],
)
def test_bad_target_files(cli, tmp_path, document, message):
    path = tmp_path / "point.json"
    path.write_text(json.dumps(document))
    outcome = cli("simulate", TRADEOFF, "--horizon", 10, "--target", path)
    assert outcome.status == 2
    assert "point.json" in outcome.err
    assert message in outcome.err


@pytest.mark.parametrize(
    ("model", "flags", "reason"),
    [
        ("hard/ties", ("--share", 0.95), "; the verdict asks for 95%"),
        ("hard/faint", (), "no better than a guess for H0|H1"),
        ("small/tradeoff", ("--test", "paper"), "the test only guesses"),
    ],
)
def test_a_verdict_of_no_gives_its_reason(cli, model, flags, reason):
    outcome = cli("simulate", model_path(model), "--horizon", 100, "--trials", 300, *flags)
    assert outcome.status == 1
    assert reason in " ".join(outcome.out.split())
