"""The page's data, with no browser."""

import json
import math
import re
import time
import webbrowser

import numpy as np
import pytest

import regionlab as rl
from regionlab.explorer import page as page_module
from regionlab.explorer.allowance import within
from regionlab.explorer.page import explore
from regionlab.support.progress import silent
from tests.reference import EXPECTED, model_path

# Time limits must not decide a test on a busy machine.
PATIENT = {"time_limit": 120}
TABLES = [[[0, 1, 0.2], [1, 0, 1], [1, 1, 0]], [[0, 0.2, 1], [1, 0, 1], [1, 1, 0]]]


def data_of(html):
    return json.loads(re.search(r'<script id="data".*?>(.*?)</script>', html)[1])


def test_the_command_writes_and_opens_a_page_in_bits(cli, tmp_path, monkeypatch):
    opened, path = [], tmp_path / "page.html"
    monkeypatch.setattr(webbrowser, "open", opened.append)
    model = model_path("small/tradeoff")
    assert cli("explore", model, "-o", path, "--open", "--bits", "--time-limit", 120).status == 0
    assert opened == [path.as_uri()]
    data = data_of(path.read_text(encoding="utf-8"))
    expected = np.array(sorted(EXPECTED["small/tradeoff"]["pareto_vertices"][0])) / math.log(2)
    np.testing.assert_allclose(data["shapes"][0]["vertices"], expected, rtol=1e-6)
    assert data["verdict"]["verified"]
    assert not data["leftOut"]
    longest = data["simulated"]["runs"][-1]["points"][0]
    assert min(e for e, _ in longest.values()) == pytest.approx(
        data["shapes"][0]["maxMin"], rel=0.15
    )


def test_slider_stops_follow_the_closed_form():
    """With one sample per slot at most, a total budget r scales the region by r."""
    model = rl.Model.from_divergences(TABLES).with_budgets(total=0.4)
    page = explore(model, **PATIENT)
    (slider,) = data_of(page.html)["sliders"]
    assert [stop["rate"] for stop in slider["stops"]] == pytest.approx(np.arange(9) / 10)
    for stop in slider["stops"]:
        if stop["rate"] != 0.4:
            assert stop["shapes"][0]["maxMin"] == pytest.approx(0.6 * stop["rate"])
    (reason,) = page.left_out
    assert reason.startswith("Simulated points") and "divergences" in reason


def test_a_curved_region_is_shown_and_not_called_verified():
    budgets = {"round": rl.Budget({"s1": 1, "s2": 1}, 0.5, 2)}
    data = data_of(explore(rl.Model.from_divergences(TABLES, budgets=budgets), **PATIENT).html)
    assert data["verdict"]["heading"] == "Curved region"
    assert data["shapes"][0]["maxMin"] == pytest.approx(0.6 / math.sqrt(2), rel=2e-4)


def test_a_large_region_is_coarsened_and_says_so(monkeypatch):
    monkeypatch.setattr(page_module, "MAX_VERTICES", 15)
    angles = np.linspace(0, math.pi / 2, 40)
    tables = [[[0, math.cos(a), math.sin(a)], [1, 0, 1], [1, 1, 0]] for a in angles]
    page = explore(rl.Model.from_divergences(tables), **PATIENT)
    shape = data_of(page.html)["shapes"][0]
    assert page.left_out[0].startswith("The exact region")
    assert len(shape["vertices"]) <= 15
    assert shape["maxMin"] <= math.sqrt(0.5) <= shape["maxMin"] * (1 + shape["gap"]) * 1.001


def test_slow_parts_are_left_out():
    page = explore(rl.load("pipeline"), time_limit=1e-9)
    for part in ("slider for energy", "other budgets (1)", "non-adaptive", "Simulated", "Verif"):
        assert any(part in reason for reason in page.left_out)
    assert data_of(page.html)["shapes"][0]["vertices"]


def test_the_clock_starts_at_the_first_report():
    report = within(0.05, silent)
    time.sleep(0.06)
    report("first")
    time.sleep(0.06)
    with pytest.raises(rl.TooLargeError):
        report("second")


def test_too_many_hypotheses_are_refused():
    with pytest.raises(rl.TooLargeError, match="limit of 20"):
        explore(rl.Model.chernoff([rl.Bernoulli(np.linspace(0.1, 0.9, 21))]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["-o", "page.png"], ".html"), (["-o", "page.html", "--time-limit", "0"], "time limit")],
)
def test_bad_input_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli("explore", "chernoff", *arguments)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert not list(tmp_path.iterdir())
