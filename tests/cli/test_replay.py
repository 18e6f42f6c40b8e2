"""From a table to a promise, and on to decisions."""

import shutil

import numpy as np
import pandas as pd
import pytest

from tests.fitting import populations


def patients(cases, seed):
    """No header, grades 1 and 2 for one class, and 99 for an empty cell."""
    rng = np.random.default_rng(seed)
    table = populations.dependent(cases, rng)[["s0", "s1", "label"]]
    table.loc[::9, "s0"] = 99
    return table.assign(label=table["label"] * rng.integers(1, 3, cases))


@pytest.fixture
def model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("data", "models"):
        (tmp_path / "study" / folder).mkdir(parents=True)
    patients(400, 0).to_csv("study/data/known.data", header=False, index=False)
    flags = ["--merge", "ill=1,2", "--missing", "1=99", "--cost", "1=2,2=5", "--replicates", 0]
    fitted = cli(
        "fit", "study/data/known.data", "--label", "last", *flags, "-o", "study/models/m.toml"
    )
    assert fitted.status == 0, fitted.err
    return "study/models/m.toml"


def test_a_table_goes_to_decisions_for_new_cases(cli, model):
    designed = cli("design", model, "--error", 0.1, "-o", "test.json")
    assert designed.out.startswith(
        "For new cases like these, the chance of a wrong decision is at most 10% under each truth, "
        "at 95% confidence."
    )
    assert "Reading every source" in designed.out
    new = patients(300, 1)
    new.to_csv("new.data", header=False, index=False)
    labelled = cli("replay", "test.json", "new.data", "-o", "labelled.csv", "--json")
    assert (labelled.status, labelled.json["broken"]) == (0, False)
    assert [each["cases"] for each in labelled.json["truths"]] == np.bincount(
        new["label"] > 0
    ).tolist()

    new.drop(columns="label").to_csv("bare.data", header=False, index=False, sep=";")
    assert cli("replay", "test.json", "bare.data", "-o", "bare.csv").status == 0
    decisions = pd.read_csv("bare.csv")
    assert decisions.equals(pd.read_csv("labelled.csv").drop(columns="truth"))
    prices = decisions["sources"].map({"column1": 2, "column2": 5, "column1; column2": 7})
    assert prices.equals(decisions["cost"].astype(int))
    assert (decisions["sources"][::9] == "column2").all()

    new.assign(label=1 - new["label"].clip(0, 1)).to_csv("new.data", header=False, index=False)
    assert cli("replay", "test.json", "new.data").status == 1
    new[["s1"]].to_csv("narrow.data", header=False, index=False)
    assert "the model's table had 3" in cli("replay", "test.json", "narrow.data").err
    assert "would be lost" in cli("replay", "test.json", "bare.csv", "-o", "bare.csv").err


def test_the_table_is_found_from_the_model_and_checked(cli, model):
    expected = cli("design", model, "--error", 0.1, "--json").json
    assert [each["bound"] for each in expected["total_errors"]] == [0.1, 0.1]
    shutil.move("study", "moved")
    command = ("design", "moved/models/m.toml", "--error", 0.1, "--json")
    assert cli(*command).json == expected
    with open("moved/data/known.data", "a") as file:
        file.write("\n")
    changed = cli(*command)
    assert changed.status == 2 and "has changed" in changed.err
    shutil.move("moved/data/known.data", "other.data")
    assert "--data, or use --trust-laws" in cli(*command).err
    assert cli(*command, "--data", "other.data", "--separator", ",").json == expected


def test_a_refusal_exits_with_one_and_writes_nothing(cli, model, tmp_path):
    outcome = cli("design", model, "--error", 0.001, "-o", "test.json", "--json")
    assert (outcome.status, outcome.json["achieved"], outcome.json["cases_needed"]) == (
        1,
        False,
        2995,
    )
    assert outcome.json["least_error"] == pytest.approx(3 / 200, rel=0.15)
    assert not (tmp_path / "test.json").exists()
    assert "one test" in cli("design", model, "--error", "0.1,0.2", "-o", "test.json").err


def test_names_stay_text_in_a_spreadsheet(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = populations.dependent(200, np.random.default_rng(0))[["s0", "label"]]
    table.replace({"label": {0: "=1+1", 1: "+"}}).rename(columns={"s0": "@x"}).to_csv(
        "t.csv", index=False
    )
    cli("fit", "t.csv", "--label", "label", "--replicates", 0, "-o", "m.toml")
    cli("design", "m.toml", "--error", 0.2, "-o", "test.json")
    assert "this very table" in cli("replay", "test.json", "t.csv", "-o", "d.csv").out
    decisions = pd.read_csv("d.csv")
    assert set(decisions["decision"].dropna()) == {"'=1+1", "+"}
    assert set(decisions["sources"]) == {"'@x"}
