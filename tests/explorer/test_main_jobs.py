"""The main jobs of both modes, in Firefox too. They are in one file, so that it starts once."""

import math
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

import regionlab as rl
from regionlab.model.parameters import with_value
from tests.explorer import browsing as use
from tests.explorer.browsers import until
from tests.explorer.browsing import (
    ENERGY,
    PIPELINE,
    RADIO,
    edited,
    enter,
    press,
    rows,
    saved_model,
    value_of,
    vertices,
)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    return request.param


def test_edits_outlast_reloading_leaving_and_a_copied_link(visit, live):
    page = visit(live("pipeline"))
    rate = use.slide(page, "energy per slot", 0.3)
    use.tick(page, "vibration is on")
    press(page, "jam")
    model = edited(PIPELINE, {ENERGY: rate, "sources.vibration.available": 0})
    page.pointer(use.pixel_of(page, vertices(model, "jam")[0]), "down", "up")
    link = page.address

    def leave_and_return():
        page.go("about:blank")
        page.back()

    def copy_the_link():
        page.go("about:blank")
        visit(link)

    for come_back in (page.reload, leave_and_return, copy_the_link):
        come_back()
        use.assert_shows(page, vertices(model, "jam"))
        assert float(value_of(page, "energy per slot")) == rate
        assert page.values("[type=checkbox] | vibration is on", "checked") == [False]
        page.sees(".spending", f"of {rate:g}")

    use.write(page, "radio per slot", "0.1")
    until(lambda: page.run("() => history.state?.[0]?.[1].text") == "0.1")
    page.reload().sees("#edit-count", "3 edits")
    assert saved_model(page) == with_value(model, RADIO, 0.1)


def test_undo_and_back_take_one_edit_at_a_time(visit, live):
    page = visit(live("pipeline"))
    enter(page, "energy per slot", "1")
    rate = use.slide(page, "energy per slot", 0.2)
    enter(page, "radio per slot", "1/10")
    steps = [{}, {ENERGY: 1}, {ENERGY: rate}, {ENERGY: rate, RADIO: 0.1}]
    use.reset(page)
    use.assert_shows(page, vertices(PIPELINE))
    for numbers in reversed(steps):
        press(page, "Undo") if numbers else page.keys("Control+z")
        use.assert_shows(page.settled(), vertices(edited(PIPELINE, numbers)))
        assert float(value_of(page, "energy per slot")) == numbers.get(ENERGY, 1.8)
    use.assert_shows(page.back(2), vertices(edited(PIPELINE, steps[2])))


def test_an_action_takes_the_number_that_is_typed(visit, live):
    page = visit(live("pipeline"))
    use.write(page, "energy per slot", "0.7")
    assert saved_model(page) == with_value(PIPELINE, ENERGY, 0.7)
    use.write(page, "energy per slot", "0.9")
    listed = use.pareto_rows(use.downloaded(page, "Vertices"), "ok", ["leak", "jam"])
    np.testing.assert_allclose(listed, vertices(with_value(PIPELINE, ENERGY, 0.9)))
    use.write(page, "energy per slot", "1.1")
    page.click("#verify")
    page.sees("#verdict-badge.good", "Verified")
    use.assert_shows(page, vertices(with_value(PIPELINE, ENERGY, 1.1)))
    use.tick(page, "vibration is on")
    assert "Verified" not in page.text("body")


def test_the_offline_page_opens_on_the_picture_it_came_from(visit, live):
    view = "declare=misfeed&x=overheat&y=normal&slice=chosen&hold=bearing=1/5&T=7&pin=vertex+1"
    page = visit(f"{live('machine-faults')}#{view}&set=budgets.bandwidth.rate=1")
    page.sees(".rules")
    places = ("#summary", "#lower-title", "#legend", "#notes", "#list", "#details")
    before = [*map(page.text, places)]
    file = use.downloaded(page, "Offline page")
    (token,) = parse_qs(urlsplit(live("machine-faults")).query)["token"]
    for path in (file, use.downloaded(page, "Picture"), use.downloaded(page, "Model")):
        assert token not in path.read_text(encoding="utf-8")
    visit(file.as_uri()).sees("#verdict-badge", "Verified")
    assert [*map(page.text, places)] == before
    assert value_of(page, "bandwidth per slot") == "1"


def test_everything_follows_the_slider(visit, pipeline, exported):
    page = visit(pipeline)
    use.assert_shows(page, exported(PIPELINE, "ok")["pareto_vertices"])
    page.sees("#verdict-badge.good", "Verified")
    use.tick(page, "non-adaptive")
    before = page.text("#nonAdaptive-note")

    rate = use.slide(page, "energy per slot", 0.4)
    poorer = with_value(PIPELINE, "budgets.energy.rate", rate)
    expected = exported(poorer, "ok")["pareto_vertices"]
    assert 0 < rate < 1.8
    use.assert_shows(page, expected)
    page.sees("#drawing .start")
    assert before != page.text("#nonAdaptive-note") == rl.non_adaptive_slices(poorer).statement
    listed = use.pareto_rows(use.downloaded(page, "Vertices"), "ok", ["leak", "jam"])
    np.testing.assert_allclose(listed, expected)
    page.click("summary | As a model file")
    page.sees("#model", f"rate = {rate}")

    use.reset(page)
    use.assert_shows(page, vertices(PIPELINE))


def test_one_state_outlasts_leaving_and_reloading(visit, pipeline):
    page = visit(pipeline)
    rate = use.slide(page, "energy per slot", 0.4)
    use.write(page, "Chances after", "100")
    page.click("#verdict-badge")
    least = rl.exponent_region(with_value(PIPELINE, "budgets.energy.rate", rate))["ok"].max_min
    page.go("about:blank")
    for come_back in (page.back, page.reload):
        come_back()
        assert [*map(float, page.values("#horizon, .field [type=text]"))] == [rate, 0.5, 100]
        assert page.values("[type=range] | energy") == ["1"]
        _, exponent, chance = rows(page, "#details")[0]
        assert float(exponent) == pytest.approx(least, rel=1e-5)
        assert chance.endswith("⁰¹²³⁴⁵⁶⁷⁸⁹"[round(100 * least / math.log(10))])
    use.assert_shows(page.back(), vertices(PIPELINE))
