"""Reading and driving the page as a person does: by its labels, its ticks and the pointer."""

import csv

import numpy as np
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def settled(page):
    expect(page.locator("#picture")).to_have_attribute("aria-busy", "false")
    # A frame after its box gets a size, the picture is drawn again, with new elements.
    for _ in range(2):
        page.evaluate("new Promise(requestAnimationFrame)")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settled(page)


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def ticks(page, axis):
    """Value → pixel along that axis of a flat picture."""
    marks = page.locator(f".ticks-{axis} text").evaluate_all(
        "(marks, axis) => marks.map((m) => [m.textContent, m.getAttribute(axis)])", axis
    )
    corner = page.locator("#plot").bounding_box()[axis]
    return {float(text): corner + float(pixel) for text, pixel in marks}


def pixel_of(page, point):
    scales = [np.polyfit(*zip(*ticks(page, axis).items(), strict=True), 1) for axis in "xy"]
    return [np.polyval(scale, value) for scale, value in zip(scales, point, strict=True)]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def slide(page, label, share):
    """Drag a slider to this share of its length. Returns the number that then stands beside it."""
    slider = page.get_by_role("slider", name=label)
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    drag(page, middle(slider), [box["x"] + share * box["width"], middle(slider)[1]])
    return float(settled(page).get_by_role("textbox", name=label).input_value())


def type_in(page, label, text):
    page.get_by_role("textbox", name=label).fill(text)
    page.keyboard.press("Enter")
    settled(page)


def swipe(page, start, end):
    """A real finger, which the browser may take for scrolling."""
    session = page.context.new_cdp_session(page)
    for step, (x, y) in enumerate(np.linspace(start, end, 6)):
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    # The finger rests before it lifts. After a flick, Chromium swallows the next tap.
    page.wait_for_timeout(150)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def rows(page, selector):
    return [line.split("\t") for line in page.locator(f"{selector} tbody tr").all_inner_texts()]


def listed_vertices(page):
    return np.array([cells for name, *cells in rows(page, "#list") if name.isdecimal()], float)


def assert_shows(page, vertices):
    """In the table and, if the picture is flat, where its ticks say that they are."""
    vertices = np.array(vertices)
    np.testing.assert_allclose(listed_vertices(page), vertices, rtol=1e-5, atol=1e-12)
    if vertices.shape[1] == 2:
        drawn = [*map(middle, page.locator(".region .vertex").all())]
        np.testing.assert_allclose(drawn, [pixel_of(page, v) for v in vertices], atol=1)


def downloaded(page, button):
    with page.expect_download() as download:
        page.locator("#downloads").get_by_text(button).click()
    return download.value.path()


def pareto_rows(path, declared, truths):
    table = csv.DictReader(path.read_text().splitlines())
    kept = [row for row in table if row["declared"] == declared and row["pareto"] == "True"]
    return [[float(row[f"e|{truth}"]) for truth in truths] for row in kept]
