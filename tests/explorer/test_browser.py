"""The page in headless Chromium, driven by the mouse and the keyboard."""

import csv
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import regionlab as rl
from regionlab.explorer.page import explore

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 375, "height": 667}
HOSTILE = ["</script><img src=x>", "a$b_c$ <b>&amp;", "__proto__", "<!-- %{x}", "plain"]

# Where a point of the data lies on the screen. For a solid: model, view and projection in turn.
TO_SCREEN = """(point) => {
  const plot = document.getElementById("plot"), layout = plot._fullLayout;
  if (point.length === 2) {
    const box = plot.getBoundingClientRect();
    return [layout.xaxis, layout.yaxis].map(
      (axis, k) => [box.x, box.y][k] + axis._offset + axis.l2p(point[k]));
  }
  const scene = layout.scene._scene, box = scene.glplot.canvas.getBoundingClientRect();
  const { model, view, projection } = scene.glplot.cameraParams;
  const times = (v, m) => v.map((_, i) => v.reduce((sum, e, j) => sum + e * m[4 * j + i], 0));
  const start = [...point.map((e, k) => e * scene.dataScale[k]), 1];
  const [x, y, , w] = [model, view, projection].reduce(times, start);
  return [box.x + box.width * (1 + x / w) / 2, box.y + box.height * (1 - y / w) / 2];
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        installed = [*map(shutil.which, BROWSERS), playwright.chromium.executable_path]
        found = next((path for path in installed if path and Path(path).exists()), None)
        if found is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
        # A machine with no graphics card draws WebGL in software.
        yield playwright.chromium.launch(
            executable_path=found, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def visit(browser):
    """Opens a page with no network. Any console error or request fails the test."""
    problems, contexts = [], []

    def open_page(path, **device):
        contexts.append(browser.new_context(offline=True, **({"viewport": LAPTOP} | device)))
        page = contexts[-1].new_page()
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
        page.goto(path.as_uri(), timeout=120_000)
        return page

    expect.set_options(timeout=30_000)
    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "pipeline.html"
    explore(rl.load("pipeline"), time_limit=120).save(path)
    return path


def point_at(page, point, title):
    """Plotly ignores the mouse while it draws, so nudge it until the details panel answers."""
    for attempt in range(100):
        x, y = page.evaluate(TO_SCREEN, list(point))
        page.mouse.move(x + attempt % 2, y)
        page.wait_for_timeout(120)
        if page.inner_text("#details h2") == title:
            return page.inner_text("#details")
    pytest.fail(f"pointing gave {page.inner_text('#details')!r}")


def numbers_after(sign, text):
    return [float(found) for found in re.findall(rf"{sign} (\S+) nats", text)]


def test_pointing_at_a_vertex_and_a_facet(visit, pipeline):
    page, part = visit(pipeline), rl.exponent_region(rl.load("pipeline"))["leak"]
    page.get_by_role("button", name="leak").click()
    text = point_at(page, part.pareto_vertices[-1], "Pareto vertex")
    assert numbers_after("=", text) == pytest.approx(part.pareto_vertices[-1], rel=1e-5)
    assert all(" + ".join(choice.select) in text for choice in part.policies[-1].choices)
    expect(page.locator(".hovertext")).to_contain_text("Pareto vertex")

    middle = part.pareto_vertices[:2].mean(axis=0)
    facet = (part.normals @ middle / part.offsets).argmax()
    text = point_at(page, middle, "Facet")
    assert numbers_after("≤", text) == pytest.approx([part.offsets[facet]], rel=1e-5)
    assert f"{part.normals[facet, 1]:.6g} e(leak|jam)" in text


def test_slider_switches_and_download(visit, pipeline):
    page, model = visit(pipeline), rl.load("pipeline")
    expect(page.locator("#badge")).to_have_text("Verified")
    expect(page.locator("#assumptions")).to_contain_text("Assumption 1")
    expect(page.locator("#model")).to_contain_text("[sources.camera]")
    for switch, entry in (("Non-adaptive region", "non-adaptive"), ("Simulated", "simulated")):
        page.get_by_label(switch).check()
        expect(page.locator(".legend")).to_contain_text(entry)
        page.get_by_label(switch).uncheck()
        expect(page.locator(".legend")).not_to_contain_text(entry)

    slider = page.locator("#sliders input").first
    slider.click(position={"x": 0.27 * slider.bounding_box()["width"], "y": 8})
    rate = float(page.locator("#sliders output").first.inner_text())
    assert 0 < rate < model.budgets["energy"].rate
    expect(page.get_by_label("Simulated")).to_be_disabled()
    budgets = model.budgets | {"energy": rl.Budget(model.budgets["energy"].cost, rate)}
    vertices = rl.exponent_region(model.replace(budgets=budgets))["ok"].pareto_vertices
    text = point_at(page, vertices[0], "Pareto vertex")
    assert numbers_after("=", text) == pytest.approx(vertices[0], rel=1e-5)

    with page.expect_download() as download:
        page.get_by_role("button", name="Download the vertices").click()
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    listed = [r for r in rows if r["declared"] == "ok" and r["pareto"] == "True"]
    np.testing.assert_allclose([[float(r["e|leak"]), float(r["e|jam"])] for r in listed], vertices)
    page.get_by_role("button", name="Back to").click()
    expect(page.locator("#sliders output").first).to_have_text("1.8")


def test_a_phone_can_tap_and_need_not_scroll_sideways(visit, pipeline):
    page = visit(pipeline, viewport=PHONE, has_touch=True, is_mobile=True)
    vertex = rl.exponent_region(rl.load("pipeline"))["ok"].pareto_vertices[0]
    page.touchscreen.tap(*page.evaluate(TO_SCREEN, list(vertex)))
    expect(page.locator("#details h2")).to_have_text("Pareto vertex")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_solids_axes_and_hostile_names(visit, tmp_path):
    tables = np.random.default_rng(1).uniform(0.1, 1, (3, 5, 5)) * (1 - np.eye(5))
    sources = dict(zip(HOSTILE, tables, strict=False))
    model = rl.Model.from_divergences(sources, hypotheses=HOSTILE, title="</title>" + HOSTILE[0])
    explore(model, time_limit=120).save(tmp_path / "page.html")
    page, part = visit(tmp_path / "page.html"), rl.exponent_region(model)[HOSTILE[0]]
    assert page.title() == page.inner_text("h1") == model.title
    assert page.locator("#declared button").all_inner_texts() == HOSTILE
    expect(page.locator("#left-out")).to_contain_text("Simulated points")

    page.get_by_label("x axis").select_option(label="x: plain")
    solid = part.project([HOSTILE[4], *HOSTILE[2:4]])
    on_top = solid.vertices[solid.vertices[:, 2] == solid.extent[2]]
    text = point_at(page, on_top.mean(axis=0), "Facet")
    assert f"e({HOSTILE[0]}|{HOSTILE[3]}) ≤ {solid.extent[2]:.6g}" in text
    text = point_at(page, solid.pareto_vertices[0], "Pareto vertex")
    assert numbers_after("=", text)[:3] == pytest.approx(solid.pareto_vertices[0], rel=1e-5)

    x, y = page.evaluate(TO_SCREEN, [*solid.extent])
    page.mouse.down()
    page.mouse.move(x + 150, y, steps=3)
    page.mouse.up()
    page.wait_for_function(f"() => Math.abs(({TO_SCREEN})({solid.extent.tolist()})[0] - {x}) > 20")

    page.get_by_label("z axis").select_option(label="z: none")
    page.get_by_label("x axis").select_option(label=f"x: {HOSTILE[1]}")
    expect(page.locator(".xtitle")).to_contain_text(f"declare {HOSTILE[0]} when {HOSTILE[1]}")
    vertex = part.project(HOSTILE[1:3]).pareto_vertices[0]
    assert numbers_after("=", point_at(page, vertex, "Pareto vertex"))[:2] == pytest.approx(
        vertex, rel=1e-5
    )
    assert page.locator("img").count() == 0


def test_one_axis_and_none(visit, tmp_path):
    model = rl.Model.from_divergences([[[0, 0.5], [np.inf, 0]]])
    explore(model, time_limit=120).save(tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert numbers_after("=", point_at(page, [0.5, 0], "Pareto vertex")) == [0.5]
    page.get_by_role("button", name="H1").click()
    expect(page.locator("#caption")).to_contain_text("nothing to draw")
