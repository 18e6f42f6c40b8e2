"""`examples`, `region` and `export`."""

import signal

import numpy as np
import pytest

import regionlab as rl
from regionlab.cli import regions
from regionlab.support.progress import reporting_to
from tests.reference import EXPECTED, MODELS, model_path

SUFFIXES = ["csv", "json", "npz", "tex", "ine", "ext", "vlp"]


@pytest.fixture
def ctrl_c(monkeypatch):
    """Press Ctrl-C after the tracer's first turn."""

    def interrupt(line):
        if line.startswith("Tracing:"):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(regions, "working", lambda _: reporting_to(interrupt))
    # A shell's background job begins with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_examples_are_listed_printed_and_copied(cli, tmp_path):
    assert [row["name"] for row in cli("examples", "--json").json["examples"]] == [
        *rl.example_files()
    ]
    assert "Pipeline monitor" in cli("examples").out
    assert cli("examples", "pipeline").out == rl.example_files()["pipeline"].read_text()
    for name in ("mine.toml", "mine.json"):
        assert cli("examples", "pipeline", "-o", tmp_path / name).status == 0
        assert rl.load(tmp_path / name) == rl.load("pipeline")
    assert "Did you mean 'pipeline'" in cli("examples", "pipline").err


def test_copying_an_example_never_replaces_a_file(cli, tmp_path):
    (path := tmp_path / "mine.toml").write_text("my work")
    assert cli("examples", "pipeline", "-o", path).status == 2
    assert path.read_text() == "my work"


def test_json_follows_the_contract(cli):
    document = cli("region", model_path("small/correlated"), "--json").json
    expected = EXPECTED["small/correlated"]
    assert (document["format"], document["unit"]) == ("regionlab.region/2", "nats")
    for m, part in enumerate(document["regions"]):
        assert part["declared"] == document["hypotheses"][m]
        np.testing.assert_allclose(part["pareto_vertices"], expected["pareto_vertices"][m], 1e-8)
        assert part["max_min"] == pytest.approx(expected["max_min"][m])
        assert (part["gap"], part["unbounded"]) == (0, [])
        assert len(part["policies"]) == len(part["pareto_vertices"])
        assert part["policies"][0][0].keys() == {"available", "select", "frequency"}
        assert part["facets"][0].keys() >= {"normal", "offset"}


def test_the_report_says_which_hypotheses_trade_off(cli):
    assert "trade off in declaring healthy, viral." in cli("region", "chernoff").out.splitlines()[1]
    bacterial = cli("region", "chernoff", "--declared", "bacterial").out
    assert "There is no trade-off" in bacterial
    assert "culture: 1" in bacterial
    # D(Bern(0.75) ‖ Bern(0.25)) = ln(3) / 2
    assert "e(bacterial|healthy) <= 0.549306" in bacterial


@pytest.mark.parametrize(
    "arguments",
    [
        *([name] for name in rl.example_files()),
        [model_path("wide/outages-20")],
        [model_path("wide/unlike-16")],
        [model_path("wide/unlike-16"), "--declared", "cell3"],
        [model_path("ladder/fleet-m3"), "--declared", "H0"],
    ],
)
def test_the_report_fits_a_screen(cli, monkeypatch, arguments):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli("region", *arguments).out.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 80


def test_vertices_get_enough_digits_to_differ(cli):
    out = cli("region", MODELS.parent / "faults/models/rounded-front.toml").out
    assert "1.0000001   2.0000003" in out
    assert "1.0000004   2.0000002" in out


def test_many_inequalities_become_one_formula(cli):
    out = cli("region", model_path("wide/cells-100"), "--declared", "cell7").out
    # Three of the k are probed beside the odd cell, which counts against all k.
    other, own = rl.Bernoulli([0.5, 0.999]).divergences[[0, 1], [1, 0]]
    assert f"any k of these exponents sum to at most {3 * other:.6g} + {own:.6g} k" in out


def test_limited_readings_are_said_not_to_apply(cli, tmp_path):
    rl.save(rl.load("chernoff").replace(readings=1), path := tmp_path / "once.toml")
    assert "fresh case" in cli("region", path).out
    assert "fresh case" not in cli("region", "chernoff").out


def test_a_view_of_a_wide_model(cli):
    view = [model_path("wide/network-16"), "--declared", "H2", "--axes", "H5,H1"]
    (part,) = cli("region", *view, "--slice", "H0=0.2", "--json").json["regions"]
    assert (part["declared"], part["axes"], part["gap"]) == ("H2", ["H5", "H1"], 0)
    assert len(part["policies"]) == len(part["pareto_vertices"]) == len(part["facets"]) - 1
    assert "misses the region" in cli("region", *view, "--slice", 9).err
    assert "Drop --declared" in cli("region", *view, "--by-truth").err


def test_formulas_are_given_on_request(cli):
    assert "3/20·D_camera(ok‖leak)" in cli("region", "pipeline", "--formulas").out


def test_the_report_names_what_breaks_an_assumption(cli):
    assert "temperature, for normal|bearing: gaussian" in cli("region", "machine-faults").out
    flat = cli("region", model_path("hard/flat")).out
    assert "nothing separates H0 from H2" in flat
    assert "Flat, always 0: H0|H2" in flat
    assert "Unbounded: H0|" in cli("region", model_path("hard/impossible-outcome")).out


def test_a_large_report_is_cut_short_unless_full(cli):
    fleet = model_path("ladder/fleet-m3")
    short = cli("region", fleet).out
    assert "Pareto vertices (8 of 122)" in short
    assert "that are up of" in cli("region", fleet, "--full", "--tolerance", 0.1).out
    assert "while {switch, vibration} up" in cli("region", "pipeline", "--full").out


def test_region_draws_the_figure_too(cli, tmp_path):
    assert "Declare viral" in cli("region", "chernoff", "-o", tmp_path / "f.png").out
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")


def test_ctrl_c_prints_bounds_that_enclose_the_region(cli, ctrl_c):
    outcome = cli("region", model_path("ladder/m8"), "--json", "--oracle", "cvxpy")
    assert "Interrupted" in outcome.err
    assert outcome.json["gap"] > 0
    for part, true in zip(outcome.json["regions"], EXPECTED["ladder/m8"]["max_min"], strict=True):
        assert part["max_min"] - 1e-9 <= true <= (1 + part["gap"]) * part["max_min"] + 1e-9


def test_ctrl_c_during_export_writes_nothing(cli, ctrl_c, tmp_path):
    assert cli("export", "raters", "-o", tmp_path / "r.csv").status == 130
    assert not list(tmp_path.iterdir())


def test_an_exported_region_stands_in_for_its_model(cli, tmp_path):
    path = tmp_path / "r.json"
    cli("export", "raters", "--tolerance", 0.05, "--bits", "-o", path)
    assert "Gap: " in cli("region", path).out
    assert cli("region", path, "--bits", "--json").json["gap"] == rl.load_region(path).gap > 0
    assert cli("region", path, "--tolerance", 0).out == cli("region", "raters").out


def test_export_never_replaces_its_input(cli, tmp_path):
    rl.save(rl.load("chernoff"), path := tmp_path / "model.json")
    assert "would be lost" in cli("export", path, "-o", path).err
    assert rl.load(path) == rl.load("chernoff")


@pytest.mark.parametrize("name", ["small/binary", "hard/flat", "hard/impossible-outcome"])
def test_by_truth_gives_one_file_in_every_format(name, cli, tmp_path):
    outputs = [part for suffix in SUFFIXES for part in ("-o", tmp_path / f"r.{suffix}")]
    assert cli("export", model_path(name), "--by-truth", *outputs).status == 0
    assert {path.name for path in tmp_path.iterdir()} == {f"r.{suffix}" for suffix in SUFFIXES}
    document = cli("region", model_path(name), "--by-truth", "--json").json
    assert document["max_min"] == pytest.approx(min(EXPECTED[name]["max_min"]))
    assert "Error under each true hypothesis" in cli("region", model_path(name), "--by-truth").out


def test_a_hypothesis_with_no_bounded_exponent_gets_no_polytope_file(cli, tmp_path):
    rl.save(rl.Model.chernoff([rl.Bernoulli([0.5, 1])]), path := tmp_path / "model.toml")
    outputs = [part for suffix in SUFFIXES for part in ("-o", tmp_path / f"r.{suffix}")]
    assert "Declare H0: no exponent is bounded" in cli("export", path, *outputs).err
    assert [path.name for path in tmp_path.glob("*.ine")] == ["r-H1.ine"]
    assert "No exponent is bounded" in cli("region", path, "--declared", "H0").out
