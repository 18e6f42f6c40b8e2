"""Every answer says what it rests on, and takes the spellings that its neighbours do."""

import pytest

import regionlab as rl
from tests.reference import MODELS

FAULTS = MODELS.parent / "faults" / "models"


@pytest.mark.parametrize(
    ("model", "parameter", "caveat"),
    [
        (FAULTS / "once.toml", "sources.blood.available", "each slot is taken for a fresh case"),
        (FAULTS / "twins.toml", "sources.s.available", "nothing separates a from b"),
        ("machine-faults", "sources.knocks.available", "Assumption 1 (bounded log-likelihood"),
        (MODELS.parent / "fitting/stored/fitted-1.toml", "actions.max_sources", "are estimates"),
    ],
)
def test_every_report_and_document_has_the_caveat(cli, model, parameter, caveat):
    for command, *options in (
        ["optimize"],
        ["check", "--target", "0.001"],
        ["check", "--target", "50"],
        ["compare"],
        ["compare", model],
        ["sweep", "--vary", parameter, "--values", "1"],
    ):
        assert caveat in " ".join(cli(command, model, *options).out.split())
        assert caveat in " ".join(
            cli(command, model, *options, "--json").json["premises"]["caveats"]
        )


def test_twins_have_no_test_whose_errors_all_vanish(cli):
    out = cli("check", FAULTS / "twins.toml", "--target", "a|c=0.3").out
    assert "Achievable." in out and "no test makes all of its errors vanish" in out
    out = cli("check", FAULTS / "twins.toml", "--target", "a|c=3").out
    assert "Every test whose errors all vanish has e(a|c) <= 0.58" in out


def test_a_sweep_says_at_which_values_a_premise_fails():
    result = rl.sweep(rl.load(FAULTS / "once.toml"), "sources.blood.p.ill", [0.1, 0.5])
    assert "At sources.blood.p.ill = 0.1: Assumption 2" in str(result)


@pytest.mark.parametrize("command", [["optimize"], ["check", "--target", "1"], ["compare"]])
def test_divergences_that_no_laws_have_are_refused(cli, command):
    outcome = cli(command[0], FAULTS / "impossible-table.toml", *command[1:])
    assert outcome.status == 2 and "no laws have these divergences" in outcome.err


def test_a_star_or_a_number_stands_for_every_pair():
    model = rl.load("pipeline")
    factors = [rl.check(model, target).factor for target in ({"*": 0.1}, {"*|*": 0.1}, 0.1)]
    assert factors == pytest.approx([3.28101881] * 3)


def test_a_name_or_a_list_is_declared(cli):
    model = rl.load("pipeline")
    point = rl.optimize(model, "weighted", declared=["jam", "ok"])
    assert [part.objective for part in point] == ["weighted", "max-min", "weighted"]
    assert cli("optimize", "pipeline", "--declared", "jam,ok").out.count("Declare ") == 2
    swept = rl.sweep(model, "budgets.energy.rate", [1.8], declared=["jam", "ok"])
    assert swept.exponents[0] == pytest.approx(rl.optimize(model).values[[0, 2]])


def test_a_constraint_holds_for_all_three_tests_as_a_budget_does():
    model = rl.load("chernoff")
    added = rl.compare_adaptivity(model, constraints=lambda c: c.usage.sum() <= 0.5)
    budgeted = rl.compare_adaptivity(model.with_budgets(total=0.5))
    for test in ("adaptive", "non_adaptive", "fixed_length"):
        assert getattr(added, test) == pytest.approx(getattr(budgeted, test), rel=1e-6)
    assert "With added constraints" in str(added)
