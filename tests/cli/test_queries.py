"""The commands optimize, check and compare."""

import pytest

import regionlab as rl
from regionlab.cli.pairs import parse_pair_values
from regionlab.model.policy_by_state import policy_from_json
from tests.reference import model_path


@pytest.mark.parametrize(
    "arguments",
    [
        ("optimize", "pipeline", "--floor", "leak|ok=0.5"),
        ("optimize", "pipeline", "--weight", "leak|ok=2", "--weight", "leak|jam=1"),
        ("check", "pipeline", "--target", "*|*=0.2"),
    ],
)
def test_the_json_holds_policies_that_reach_its_target(cli, arguments):
    model, document = rl.load("pipeline"), cli(*arguments, "--json").json
    assert (document["unit"], document["hypotheses"]) == ("nats", ["ok", "leak", "jam"])
    assert len(document["target"]) == 6
    for row in document["target"]:
        pair = model.pair_index((row["declared"], row["truth"]))
        policy = policy_from_json(model, document["policies"][pair[0]])
        assert policy.exponents()[pair] >= row["exponent"] * (1 - 1e-9) > 0


def test_optimize_shows_the_policy_the_rivals_and_the_prices(cli):
    out = cli("optimize", "pipeline", "--declared", "leak").out
    for expected in ("Least exponent: 0.366669", "binds", "switch + vibration", "shadow price"):
        assert expected in out
    assert "Declare ok" not in out


def test_an_unbounded_exponent_is_null_or_named(cli):
    path = model_path("hard/impossible-outcome")
    assert cli("optimize", path, "--json").json["target"][1]["exponent"] is None
    assert "unbounded" in cli("optimize", path).out
    assert "Margin: unlimited" in cli("check", path, "--target", "H0|H2=50").out


@pytest.mark.parametrize("command", [("check", "--target"), ("optimize", "--floor")])
def test_no_is_status_1_with_the_inequality_and_the_factor(cli, command):
    arguments = (command[0], "pipeline", command[1], "leak|*=0.6")
    outcome = cli(*arguments)
    assert outcome.status == 1
    assert "e(leak|ok) + 0.634994 e(leak|jam) <= 0.366669" in outcome.out
    assert "by a factor of 0.611115" in outcome.out
    outcome = cli(*arguments, "--json")
    assert (outcome.status, outcome.json["achievable"]) == (1, False)
    assert outcome.json["broken"][0]["asked"] == pytest.approx(0.6)


def test_a_printed_factor_is_one_that_works(cli):
    for size in (0.6, 0.7, 0.8, 0.9):
        out = cli("check", "pipeline", "--target", f"leak|*={size}").out
        factor = float(out.split("factor of ")[1].split()[0].rstrip("."))
        assert cli("check", "pipeline", "--target", f"leak|*={size * factor}").status == 0


def test_compare_labels_a_lower_bound(cli):
    assert "fixed-length (lower bound)" in cli("compare", model_path("small/tradeoff")).out
    assert "lower bound" not in cli("compare", model_path("small/lattice")).out
    document = cli("compare", model_path("small/lattice"), "--json").json
    assert document["adaptive"] == pytest.approx([0.1694595721, 0.3389191442, 0.3389191442])


def test_a_named_pair_overrides_a_star_in_either_order():
    model, texts = rl.load("pipeline"), [" leak | ok = 1/4", "leak|*=0.5"]
    expected = {("leak", "ok"): 0.25, ("leak", "jam"): 0.5}
    assert parse_pair_values(model, texts) == parse_pair_values(model, texts[::-1]) == expected


def test_names_may_hold_the_separators():
    model = rl.Model.from_divergences([[[0, 1], [1, 0]]], hypotheses=["p=1", "a|b"])
    found = parse_pair_values(model, ["a|b|p=1=2", "*|a|b=3"])
    assert found == {("a|b", "p=1"): 2, ("p=1", "a|b"): 3}


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["leak|ok"], "has no value"),
        (["leak=1"], "declared|truth"),
        (["leek|ok=1"], "Did you mean 'leak'"),
        (["ok|ok=1"], "two different"),
        (["leak|ok=fast"], "'leak|ok=fast'"),
        (["leak|ok=-1"], "0 or more"),
        (["leak|ok=nan"], "'leak|ok=nan'"),
        (["leak|ok=1", "leak|ok=2"], "a second value"),
    ],
)
def test_a_bad_pair_is_status_2(cli, texts, message):
    outcome = cli("check", "pipeline", *(f"--target={text}" for text in texts))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_the_printed_rate_is_one_that_reaches_the_target(cli):
    out = cli("check", "pipeline", "--target", "leak|*=0.4").out
    assert "No rate of radio alone would." in out
    rate = float(next(line for line in out.splitlines() if line.startswith("energy")).split()[-1])
    target = {"leak|ok": 0.4, "leak|jam": 0.4}
    for share, is_enough in ((1, True), (1 - 1e-6, False)):
        model = rl.with_value(rl.load("pipeline"), "budgets.energy.rate", rate * share)
        assert rl.check(model, target).achievable == is_enough
