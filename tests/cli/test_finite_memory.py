import math

import pytest

from regionlab.support.text import from_log

BASE = "--means 0,1,2.5 --sd 1"


@pytest.fixture
def run(cli):
    return lambda line: cli("finite-memory", *line.split())


@pytest.mark.parametrize("steps", ["1e524", "10^524", "1" + "0" * 524], ids=["e", "power", "full"])
def test_one_stage(run, steps):
    result = run(f"{BASE} --true-mean 1 --width 50 --steps {steps} --json").json
    law = [-1.12941445782925, -0.0334973844762194, -12.0208230504434]
    assert result["log10_law"] == pytest.approx(law, rel=1e-10)
    assert result["log10_stationary"][0] == pytest.approx(-21.20531363455716, rel=1e-10)


@pytest.mark.parametrize("steps", ["1e999999999", "7" * 6000], ids=["exponent", "digits"])
def test_steps_of_any_size(run, steps):
    line = f"{BASE} --true-mean 1 --width 50 --steps {steps}"
    result = run(f"{line} --json").json
    assert result["log10_law"] == pytest.approx(result["log10_stationary"], rel=1e-10)
    assert "long enough to mix" in run(line).out


def test_negative_means_mirror_positive_ones(run):
    rest = "--sd 1 --width 3 --steps 10 --json"
    negative = run(f"--means -1,-2,-3.5 --true-mean -2 {rest}").json
    assert negative["log10_law"] == run(f"--means 1,2,3.5 --true-mean 2 {rest}").json["log10_law"]


@pytest.mark.parametrize("means", ["0, 1, 2.5", "0 1 2.5", "[0,1,2.5]", "0,1,2.5,"])
def test_means_as_people_type_them(cli, means):
    result = cli("finite-memory", "--means", means, "--sd", 1, "--stages", 1, "--json")
    assert result.json["means"] == [0, 1, 2.5]


def test_the_default_schedule_is_reported_for_every_truth(run):
    result = run(f"{BASE} --trials 200 --json").json
    assert [stage["stage"] for stage in result["stages"]] == list(range(1, 21))
    assert [truth["true_mean"] for truth in result["stages"][-1]["truths"]] == [0, 1, 2.5]
    assert sum(result["simulation"]["counts"][19][2]) == 200
    assert min(far["log10_relaxation_times"] for far in result["look_ahead"]) > 1
    assert f"mix from stage {result['mixed_from']} on" in run(f"{BASE} --trials 200").out


def test_the_literal_schedule_is_reported_as_too_short(run):
    named = run(f"{BASE} --schedule literal --stages 50").out
    assert "Stage 50 is too short to mix" in named
    assert "1 if the mean is 1, 1 if the mean is 2.5." in named
    assert "10 of 50 stages" in named
    own = run(f"{BASE} --width n --steps n --stages 50").out
    assert own == named.replace("literal", "custom")


def test_chosen_stages(run):
    stages = run(f"{BASE} --true-mean 1 --schedule polynomial --at 1e3,10 --json").json["stages"]
    errors = [10 ** stage["truths"][0]["log10_error"] for stage in stages]
    assert errors == pytest.approx([0.303, 0.0161], rel=0.005)
    assert stages[0]["truths"][0]["log10_error_sum"] is None


def test_a_true_mean_between_the_hypotheses_has_a_law_but_no_error(run):
    line = f"{BASE} --true-mean 0.4 --width 2 --steps 9 --trials 10"
    result = run(f"{line} --json").json
    assert result["log10_error"] is result["simulation"]["error"] is None
    assert "Error: undefined" in run(line).out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--means 0,1,1 --sd 1", "repeated"),
        ("--means 0,x --sd 1", "entry 2: 'x'"),
        ("--means 0,,1 --sd 1", "entry 2"),
        ("--means 0,1 --sd 0", "sd is 0"),
        (f"{BASE} --scale -1", "scale is -1"),
        (f"{BASE} --schedule sumable", "Did you mean 'summable'"),
        (f"{BASE} --width 1", "go together"),
        (f"{BASE} --width 1 --steps 5", "--true-mean"),
        (f"{BASE} --true-mean 1 --width 1 --steps 2.5", "whole number"),
        (f"{BASE} --true-mean 1 --width -1 --steps 2", "width is -1"),
        (f"{BASE} --true-mean 1 --width 1 --steps many", "--steps: cannot read"),
        (f"{BASE} --width n --steps n --scale 2", "Drop"),
        (f"{BASE} --true-mean 7", "not among the means"),
        (f"{BASE} --stages 0", "stages is 0"),
        (f"{BASE} --stages 3 --at 5", "Give one"),
        (f"{BASE} --trials 0", "runs is 0"),
        (f"{BASE} --trials 1e12", "at most"),
    ],
)
def test_bad_input(run, line, message):
    result = run(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("log10", "text"),
    [
        (0, "1"),
        (524, "1e+524"),
        (524 - 1e-9, "1e+524"),
        (-400.5, "3.16e-401"),
        (-2e12, "10^(-2e+12)"),
    ],
)
def test_numbers_outside_the_range_of_floats_are_printed(log10, text):
    assert from_log(log10 * math.log(10)) == text


def test_the_figure_adds_the_chosen_schedule(run, tmp_path):
    path = tmp_path / "cost.svg"
    result = run(f"{BASE} --schedule literal --stages 6 -o {path} --json").json
    curves = {curve["name"]: curve for curve in result["memory_cost"]["schedules"]}
    assert list(curves) == ["default", "summable", "literal"]
    worst = [max(truth["log10_error"] for truth in stage["truths"]) for stage in result["stages"]]
    assert curves["literal"]["log10_error"] == pytest.approx(worst)
    assert "literal schedule" in path.read_text("utf-8")
    assert "sequential, σ known" in run(f"{BASE} --stages 6 -o {path}").out


@pytest.mark.parametrize(
    ("flags", "name", "message"),
    [
        ("--at 5,9", "cost.png", "not --at"),
        ("--true-mean 1 --width 3 --steps 9", "cost.png", "--stages"),
        ("", "cost.txt", ".png"),
    ],
)
def test_figures_that_cannot_be_drawn(run, tmp_path, flags, name, message):
    outcome = run(f"{BASE} {flags} -o {tmp_path / name}")
    assert (outcome.status, outcome.out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in outcome.err
