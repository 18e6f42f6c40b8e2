import json
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib import pyplot

import regionlab as rl
from regionlab.analysis.sweeps.sweep import SweepSettings
from regionlab.model.searches import anomaly_search
from tests.reference import MODELS

ENERGY = ("sweep", "pipeline", "--vary", "budgets.energy.rate", "--cores", 1)


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "regionlab"


def test_the_table_is_the_same_printed_and_in_files(cli, tmp_path):
    outputs = [part for name in ("t.csv", "t.json", "f.svg") for part in ("-o", tmp_path / name)]
    printed = cli(*ENERGY, "--values", "1/2, 1.8", *outputs).out
    table = pd.read_csv(tmp_path / "t.csv")
    rows = json.loads((tmp_path / "t.json").read_text())["rows"]
    assert table.exponent.tolist() == pytest.approx([row["exponent"] for row in rows], rel=1e-14)
    assert all(f"{exponent:.6g}" in printed for exponent in table.exponent)
    traced = rl.exponent_region(rl.load("pipeline")).subregions
    assert table[table.value == 1.8].exponent.tolist() == pytest.approx([p.max_min for p in traced])
    assert "max-min exponent (nats)" in (tmp_path / "f.svg").read_text()


def test_regions_are_drawn_nested(cli, tmp_path):
    grid = "--from", 1, "--to", 2, "--points", 3
    document = cli(*ENERGY, *grid, "--regions", "--json", "-o", tmp_path / "f.svg").json
    assert document["values"] == [1, 1.5, 2]
    assert len(document["regions"]) == 3
    assert "The region as budgets.energy.rate varies" in (tmp_path / "f.svg").read_text()


def test_curves_run_in_order_of_value():
    result = rl.sweep(rl.load("pipeline"), "budgets.radio.rate", [1, 0.01, 0.1], pairs=["ok|leak"])
    ax = result.plot()
    assert ax.lines[0].get_xdata().tolist() == [0.01, 0.1, 1]
    assert ax.lines[0].get_ydata().tolist() == sorted(result.exponents[:, 0])
    assert ax.get_xscale() == "log"
    pyplot.close(ax.figure)


def test_the_same_command_resumes_and_then_cleans_up(cli, cache, monkeypatch):
    command, compute = (
        (*ENERGY, "--values", "1,2,3", "--pair", "ok|jam", "--json"),
        SweepSettings.compute,
    )

    def interrupted_at_three(settings, value):
        if value == 3:
            raise KeyboardInterrupt
        return compute(settings, value)

    with monkeypatch.context() as patch:
        patch.setattr(SweepSettings, "compute", interrupted_at_three)
        stopped = cli(*command)
    assert (stopped.status, stopped.out) == (130, "")
    resumed = cli(*command)
    assert "Resumed: 2 of 3" in resumed.err
    assert not list(cache.rglob("*.json"))
    assert resumed.json == cli(*command).json


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--from", 1], "the grid is missing an end"),
        (["--values", "0:3:7"], "give --from, --to and --points"),
        (["--values", "1,x"], "'x' is not a number"),
        (["--values", "1,-1"], "at budgets.energy.rate = -1"),
        (["--values", "1", "--to", 2], "Drop --from"),
        (["--from", 0, "--to", 2, "--log"], "logarithmic grid is positive"),
        (["--from", "nan", "--to", 2], "finite number"),
        (["--from", 0, "--to", 2, "--points", 10**12], "limit of 10,000"),
        (["--values", "1", "--tolerance", 0.1], "Add --regions"),
        (["--values", "1", "--pair", "ok|lek"], "Did you mean 'leak'"),
        (["--values", "1", "-o", "t.xlsx"], "no such format"),
    ],
)
def test_bad_input_exits_2(flags, message, cli):
    outcome = cli(*ENERGY, *flags)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_with_no_grid_the_values_are_the_breakpoints(cli, tmp_path):
    document = cli(*ENERGY, "--declared", "jam", "--json").json
    assert document["values"] == pytest.approx([0, 1.5, 1.794113, 2.900972, 2.94], abs=5e-7)
    (curve,) = document["curves"]
    assert [piece["to"] for piece in curve["pieces"]] == document["values"][1:]
    assert curve["saturation"] == pytest.approx(2.94)
    assert [len(point["policy"]) > 0 for point in curve["breakpoints"]] == [False] + [True] * 4
    assert "Past budgets.energy.rate = 2.94" in cli(*ENERGY).out
    lines = cli(*ENERGY, "--declared", "jam").out.splitlines()
    assert ["1.794113", "0.591638", "0.118869"] in [line.split() for line in lines]
    assert "  1.5: vibration: 1" in lines


def test_the_figure_marks_the_kinks():
    result = rl.sweep(rl.load("pipeline"), "budgets.energy.rate", declared="jam")
    line = result.plot().lines[0]
    assert line.get_xdata()[line.get_markevery()].tolist() == result.values[1:].tolist()
    pyplot.close(line.figure)


def test_many_series_are_summed_up():
    result = rl.sweep(anomaly_search(16, [0.15, 0.7]), "actions.max_sources", [1, 2, 3, 4, 5, 6])
    assert "extremes of 16 series" in str(result)
    ax = result.plot()
    assert [line.get_label() for line in ax.lines] == ["lowest of 16", "highest of 16"]
    pyplot.close(ax.figure)


def test_control_characters_stay_text(cli, tmp_path):
    path = MODELS.parent / "faults" / "models" / "control-characters.json"
    model = rl.load(path).with_budgets(total=1)
    rl.save(model, tmp_path / "m.json")
    for grid in ([], ["--full"], ["--values", "0.5,1"]):
        arguments = "--vary", "budgets.total.rate", *grid, "-o", tmp_path / "f.svg"
        outcome = cli("sweep", tmp_path / "m.json", *arguments)
        assert outcome.status == 0
        assert outcome.out.replace("\n", "").isprintable()
        assert ElementTree.parse(tmp_path / "f.svg").getroot().tag.endswith("svg")


def test_a_sweep_runs_where_its_points_cannot_be_kept(cli, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert cli(*ENERGY, "--values", "1", "--json").json["values"] == [1]
