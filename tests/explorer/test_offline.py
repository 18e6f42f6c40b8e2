"""The offline page, opened as a file in Chromium and driven by mouse, keys and touch."""

import math
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import regionlab as rl
from regionlab.model.parameters import with_value
from tests.explorer import browsing as use
from tests.explorer.browsing import PHONE, middle, pixel_of, press, rows

FAULTS = Path(__file__).parent.parent / "faults" / "models"
PIPELINE, MACHINE = rl.load("pipeline"), rl.load("machine-faults")

# Where each of these texts begins on screen, within the element.
LEFT_EDGES = """(element, texts) => texts.map((text) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && !walker.currentNode.data.includes(text));
  const range = new Range(), start = walker.currentNode.data.indexOf(text);
  range.setStart(walker.currentNode, start);
  range.setEnd(walker.currentNode, start + text.length);
  return range.getBoundingClientRect().left;
})"""


@pytest.fixture(scope="module")
def pipeline(written):
    return written(PIPELINE, stops=(0, 0.25))


@pytest.fixture(scope="module")
def machine(written):
    return written(MACHINE)


def title(page):
    return page.locator("#details-title")


def drawn_vertices(page):
    return np.array([*map(middle, page.locator(".region .vertex").all())])


def test_everything_follows_the_slider(visit, pipeline, exported):
    page = visit(pipeline)
    use.assert_shows(page, exported(PIPELINE, "ok")["pareto_vertices"])
    expect(page.locator("#verdict-badge")).to_have_text("Verified")
    page.get_by_label("non-adaptive").check()
    before = page.inner_text("#nonAdaptive-note")

    rate = use.slide(page, "energy per slot", 0.33)
    poorer = with_value(PIPELINE, "budgets.energy.rate", rate)
    vertices = exported(poorer, "ok")["pareto_vertices"]
    assert 0 < rate < 1.8
    use.assert_shows(page, vertices)
    expect(page.locator("#drawing .start")).to_be_attached()
    assert before != page.inner_text("#nonAdaptive-note")
    assert page.inner_text("#nonAdaptive-note") == rl.non_adaptive_slices(poorer).statement
    listed = use.pareto_rows(use.downloaded(page, "Vertices"), "ok", ["leak", "jam"])
    np.testing.assert_allclose(listed, vertices)
    page.get_by_text("As a model file").click()
    expect(page.locator("#model")).to_contain_text(f"rate = {rate}")
    picture = ElementTree.parse(use.downloaded(page, "Picture"))
    assert "declare ok when jam is true" in "".join(picture.getroot().itertext())

    press(page, "Reset")
    use.assert_shows(page, exported(PIPELINE, "ok")["pareto_vertices"])


def test_no_proof_is_claimed_with_no_energy(visit, pipeline):
    page = visit(pipeline)
    assert use.slide(page, "energy per slot", 0) == 0
    assert re.search("Assumption 2 .* fails", page.inner_text("#conditions"))
    expect(page.locator("#verdict-badge")).to_have_text("No proof")
    assert "verified" not in page.inner_text("body").lower()


@pytest.mark.parametrize("gesture", ["house", "double click"])
def test_resetting_the_view_shows_the_whole_region(visit, pipeline, exported, gesture):
    page = visit(pipeline)
    press(page, "jam")
    whole = drawn_vertices(page)
    press(page, "Zoom in")
    assert not np.allclose(drawn_vertices(page), whole, atol=5)
    page.locator("#home").click() if gesture == "house" else page.locator("#plot").dblclick()
    use.assert_shows(page, exported(PIPELINE, "jam")["pareto_vertices"])
    box = page.locator("#plot").bounding_box()
    inside = drawn_vertices(page) - [box["x"], box["y"]]
    assert ((inside > 0) & (inside < [box["width"], box["height"]])).all()


def test_a_solid_is_closed_from_behind(visit, machine, exported):
    page = visit(machine)
    use.assert_shows(page, exported(MACHINE, "normal")["pareto_vertices"])
    start = middle(page.locator("#plot"))
    expect(page.locator(".face.wall")).to_have_count(0)
    use.drag(page, start - [150, -50], np.add(start, [150, -50]))
    expect(page.locator(".face.wall")).to_have_count(3)
    # The three walls meet at the origin, and pointing at one finds an exponent of 0.
    paths = [wall.get_attribute("d") for wall in page.locator(".face.wall").all()]
    assert len(set.intersection(*(set(re.findall(r"[\d.]+,[\d.]+", d)) for d in paths))) == 1
    page.mouse.move(*middle(page.locator(".face.wall").first))
    expect(title(page)).to_have_text("Within reach")
    assert "0" in [exponent for _, exponent, _ in rows(page, "#details")]


def test_a_point_on_a_solid_lies_on_its_facet(visit, machine):
    page, part = visit(machine), rl.exponent_region(MACHINE)["normal"]
    page.mouse.move(*middle(page.locator("#drawing .max-min")) + 25)
    expect(title(page)).to_contain_text("Facet")
    point = [float(exponent) for _, exponent, _ in rows(page, "#details")]
    facet = int(title(page).inner_text().split()[1]) - 1
    assert part.normals[facet] @ point == pytest.approx(part.offsets[facet], rel=5e-3)


def test_choosing_axes_gives_the_projection(visit, machine, exported):
    page = visit(machine)
    page.get_by_label("z axis").select_option(label="z: none")
    page.get_by_label("y axis").select_option(label="y: misfeed")
    flags = ["--declared", "normal", "--axes", "bearing,misfeed"]
    vertices = exported(MACHINE, "normal", *flags)["pareto_vertices"]
    use.assert_shows(use.settled(page), vertices)
    expect(page.locator("#notes")).to_contain_text("A projection")
    page.get_by_label("x axis").select_option(label="x: misfeed")
    page.mouse.click(*pixel_of(use.settled(page), vertices[0][::-1]))
    expect(title(page)).to_have_text("Vertex 1")
    expect(page.locator("#details")).to_contain_text("It also gives")


def test_long_names_can_be_told_apart(visit, written):
    page = visit(written(FAULTS / "long-names.toml"))
    telling = ["inner race", "outer race", "cavitation"]
    for place in ("#lower-title span", "#list th:not(:first-child)", "#axes :checked"):
        texts = page.locator(place).all_text_contents()
        assert [part in text for part, text in zip(telling, texts, strict=True)] == [True] * 3
    assert len(set(page.locator("#declared button").all_inner_texts())) == 4


def test_a_vertex_shows_its_whole_policy(visit, written, exported):
    model = rl.load(FAULTS / "five-flaky.toml")
    page, part = visit(written(model)), exported(model, "ok")
    page.mouse.move(*pixel_of(page, part["pareto_vertices"][2]))
    expect(page.locator(".rules")).to_be_attached()
    shown = {(up, read): float(share[:-1]) / 100 for up, read, share in rows(page, ".rules")}
    policy = {
        (", ".join(rule["available"]), " + ".join(rule["select"])): rule["frequency"]
        for rule in part["policies"][2]
    }
    assert len(policy) > 20
    assert shown == pytest.approx(policy, rel=5e-3)


def test_an_unbounded_axis_turns_flat_with_no_money(visit, written):
    page = visit(written(FAULTS / "alarm.toml", stops=(0,)))
    press(page, "leak")
    expect(page.locator("#notes")).to_contain_text("Unbounded")
    use.slide(page, "money per slot", 0)
    expect(page.locator("#notes")).to_contain_text("Flat")
    assert not re.search("bounded|no limit", page.inner_text("main"))


def test_right_to_left_names_keep_their_places(visit, written):
    model = rl.load(FAULTS / "hebrew.toml")
    page = visit(written(model))
    for place in ("#lower-title", "#list thead"):
        declared, truth = page.locator(place).evaluate(LEFT_EDGES, model.hypotheses[:2])
        assert declared < truth


def test_odd_names_are_shown_whole_as_text(visit, written):
    model = rl.load(FAULTS / "odd-names.toml")
    page = visit(written(model.replace(title="</title></script><img src=x> ${title}")), **PHONE)
    assert page.title() == page.inner_text("h1") == "</title></script><img src=x> ${title}"
    assert page.locator("img, #declared b").count() == 0
    picture = page.locator("#picture").bounding_box()
    for name, span in zip(
        model.hypotheses[1:], page.locator("#lower-title span").all(), strict=True
    ):
        box = span.bounding_box()
        assert name in span.inner_text()
        assert picture["x"] <= box["x"] <= picture["x"] + picture["width"] - box["width"]
        assert box["y"] + box["height"] <= picture["y"] + picture["height"]
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_hidden_points_do_not_set_the_scale(visit, written):
    page = visit(written(FAULTS / "flat-axis.toml", simulate=True))
    for is_on in (False, True, False):
        page.get_by_label("Simulated").set_checked(is_on)
        expect(page.locator("#drawing .run")).to_have_count(3 * is_on)
        assert is_on or list(use.ticks(page, "x")) == [0]
    expect(page.locator("#lower-title")).to_contain_text("always 0")


def test_two_hypotheses_give_the_rectangle(visit, written):
    page = visit(written(rl.Model.from_divergences([[[0, 0.5], [0.2, 0]]])))
    use.assert_shows(page, [[0.5, 0.2]])
    area, (right, top) = page.locator(".region .area").bounding_box(), pixel_of(page, [0.5, 0.2])
    left, bottom = pixel_of(page, [0, 0])
    assert [area["width"], area["height"]] == pytest.approx([right - left, bottom - top], abs=1)


def test_a_pinned_vertex_stays(visit, pipeline):
    page, vertices = visit(pipeline), rl.exponent_region(PIPELINE)["ok"].pareto_vertices
    page.mouse.click(*pixel_of(page, vertices[0]))
    page.mouse.move(*pixel_of(page, vertices[:2].mean(axis=0)))
    expect(page.locator("#readout")).to_contain_text("Facet")
    page.locator("#details").hover()
    expect(title(page)).to_have_text("Vertex 1")
    expect(page.locator("#list [aria-selected=true]")).to_contain_text(f"{vertices[0, 0]:.6g}")
    page.keyboard.press("Escape")
    expect(title(page)).to_have_text("Max-min point")


def test_the_keyboard_reaches_vertices_and_facets(visit, pipeline):
    page, part = visit(pipeline), rl.exponent_region(PIPELINE)["ok"]
    page.locator("#list-facets").focus()
    for key in ("Tab", "End", "Enter"):
        page.keyboard.press(key)
    expect(title(page)).to_have_text("Vertex 3")
    marked = middle(page.locator("#highlights .pinned"))
    np.testing.assert_allclose(marked, pixel_of(page, part.pareto_vertices[2]), atol=1)
    for key in ("Shift+Tab", "Shift+Tab", "Enter", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(title(page)).to_have_text("Facet 2")
    (a, b), limit = part.normals[1], part.offsets[1]
    expect(page.locator("#details b")).to_have_text(
        f"{a:.6g} e(ok|leak) + {b:.6g} e(ok|jam) ≤ {limit:.6g}"
    )


def test_any_point_is_read_as_chances_at_the_chosen_horizon(visit, pipeline):
    page = visit(pipeline)
    page.get_by_label("Chances after").fill("30")
    page.mouse.move(*pixel_of(page, [0.1, 0.3]))
    expect(title(page)).to_have_text("Within reach")
    odds = [float(chance[5:].replace(",", "")) for _, _, chance in rows(page, "#details")]
    assert odds == pytest.approx([math.exp(3), math.exp(9)], rel=0.06)
    page.mouse.move(*pixel_of(page, [0.45, 0.45]))
    expect(title(page)).to_have_text("Out of reach")


def test_a_phone_scrolls_and_taps(visit, pipeline):
    page = visit(pipeline, **PHONE)
    for together in (page.locator("#plot"), page.get_by_role("slider", name="energy")):
        expect(together).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="jam").tap()
    vertex = pixel_of(use.settled(page), rl.exponent_region(PIPELINE)["jam"].pareto_vertices[0])
    for angle in np.arange(4) * math.pi / 2:
        page.touchscreen.tap(*(vertex + 9 * np.array([math.cos(angle), math.sin(angle)])))
        expect(page.locator("#readout")).to_contain_text("Vertex 1")
        page.keyboard.press("Escape")
    start = middle(page.locator("#plot"))
    use.swipe(page, start, start - [0, 150])
    page.wait_for_function("() => scrollY > 50")


def test_a_phone_keeps_the_view_when_an_overlay_is_ticked(visit, machine):
    page = visit(machine, **PHONE)
    start, outline = middle(page.locator("#plot")), page.locator(".region .vertex").first
    before = float(outline.get_attribute("cx"))
    use.swipe(page, start, np.add(start, [60, 0]))
    turned = float(outline.get_attribute("cx"))
    assert abs(turned - before) > 10
    page.get_by_label("non-adaptive").tap()
    expect(page.locator("#drawing .nonAdaptive")).to_be_attached()
    expect(page.locator("#plot")).to_be_in_viewport(ratio=1)
    assert float(outline.get_attribute("cx")) == turned


def test_a_newcomer_reads_the_finding_first_and_each_term(visit, pipeline):
    page = visit(pipeline)
    headline = page.locator("#headline")
    expect(headline).to_contain_text("forces a trade-off")
    assert headline.bounding_box()["y"] < page.locator("main").bounding_box()["y"]
    slots = float(re.search(r"every (\S+) more slots", page.inner_text("#detail"))[1])
    assert 1 <= slots * rl.exponent_region(PIPELINE)["ok"].max_min / math.log(10) < 1.02
    for term in ("slot (time step)", "policy: a rule", "max-min point: the", "After T", "e(a|b)"):
        expect(page.get_by_text(term).last).to_be_in_viewport()


def test_measured_and_guaranteed_points_are_told_apart(visit, written, tmp_path):
    # Whether an estimate is reliable is the simulator's affair, so one is marked as not.
    address = written("chernoff", simulate=True)
    text = Path(address.removeprefix("file://")).read_text(encoding="utf-8")
    marked = text.replace('"measured":[true,true]', '"measured":[true,false]', 1)
    (tmp_path / "page.html").write_text(marked, encoding="utf-8")
    page = visit((tmp_path / "page.html").as_uri())
    page.get_by_label("Simulated").check()
    expect(page.locator("#legend")).to_contain_text(re.compile("measured.*only guaranteed"))
    hollow = page.locator("#drawing .run[fill=white]")
    page.mouse.move(*middle(hollow.first))
    assert [source for *_, source in rows(page, "#details")] == ["measured", "guaranteed"]


def test_numbers_are_rounded_once_and_kept_apart(visit, pipeline, written):
    page = visit(pipeline)
    press(page, "leak")
    assert max(cells[2] for cells in rows(page, "#list")) == "0.46741"
    vertices = use.listed_vertices(visit(written(FAULTS / "rounded-front.toml")))
    assert len(np.unique(vertices, axis=0)) == len(vertices) > 1


def test_a_fitted_model_says_that_its_laws_are_estimates(visit, written):
    fitted = rl.fit(FAULTS.parent / "tables" / "null-class.csv", label="state", replicates=0).model
    page = visit(written(fitted))
    expect(page.locator("#badges")).to_contain_text("The laws are estimates")
    expect(page.locator("#verdict-badge")).to_have_text("Verified for the estimated laws")
