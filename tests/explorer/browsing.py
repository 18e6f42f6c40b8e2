"""Reading and driving the explorer as a person does: by its labels, its ticks and the pointer."""

import csv
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pypdf

import regionlab as rl
from tests.explorer.browsers import until

FAULTS = Path(__file__).parent.parent / "faults" / "models"

PIPELINE, MACHINE = rl.load("pipeline"), rl.load("machine-faults")
ENERGY, RADIO = "budgets.energy.rate", "budgets.radio.rate"


@contextmanager
def serving(model, program=("-m", "regionlab")):
    """The server's process, and its address."""
    command = [sys.executable, *program, "explore", str(model)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)


def press(page, name):
    page.click(f"button | {name}")
    page.settled()


def reset(page):
    page.click("#reset")
    page.settled()


def tick(page, name):
    page.click(f"[type=checkbox] | {name}")
    page.settled()


def open_group(page, title):
    page.click(f"#groups summary | {title}")


def box(label):
    return f"[type=text] | {label}"


def value_of(page, label):
    (text,) = until(lambda: page.values(box(label)))
    return text


def write(page, label, text):
    """Type over what is in a box, with no Enter."""
    page.reach(box(label))
    page.on(box(label), "([box]) => (box.focus(), box.select())")
    page.keys(text or "Backspace")


def enter(page, label, text):
    write(page, label, text)
    page.keys("Enter")
    page.settled()


def drag(page, start, end):
    page.pointer(start, "down", *np.linspace(start, end, 4)[1:], "up")


def swipe(page, start, end):
    """The finger rests before it lifts. After a flick, Chromium swallows the next tap."""
    page.pointer(start, "down", *np.linspace(start, end, 6)[1:], 150, "up", kind="touch")


def tap(page, pixel):
    page.pointer(pixel, "down", "up", kind="touch")


def along(page, label, share):
    """The pixel at this share of a slider's length."""
    slider = f"[type=range] | {label}"
    _, height = page.reach(slider)
    left, _, right, _ = page.boxes(slider)[0]
    return np.array([left + 1 + share * (right - left - 2), height])


def slide(page, label, share):
    """Drag a slider to this share of its length. Returns the number that then stands beside it."""
    drag(page, along(page, label, 0.5), along(page, label, share))
    return float(value_of(page.settled(), label))


def ticks(page, axis):
    """Text → pixel along that axis of a flat picture."""
    marks = f".ticks-{axis} text"
    corner = page.boxes("#plot")[0, "xy".index(axis)]
    pixels = [corner + float(pixel) for pixel in page.attributes(marks, axis)]
    return dict(zip(page.texts(marks), pixels, strict=True))


def pixel_of(page, points):
    """Of one point, or of each in a list."""
    pixels = []
    for axis, values in zip("xy", np.transpose(points), strict=True):
        marks = ticks(page, axis)
        pixels.append(np.polyval(np.polyfit([*map(float, marks)], [*marks.values()], 1), values))
    return np.transpose(pixels)


def is_within(inner, outer):
    return (
        len(inner)
        and (inner[:, :2] >= outer[:2] - 1).all()
        and (inner[:, 2:] <= outer[2:] + 1).all()
    )


def rows(page, selector):
    return [line.split("\t") for line in page.texts(f"{selector} tbody tr")]


def listed_vertices(page):
    return np.array([cells for name, *cells in rows(page, "#list") if name.isdecimal()], float)


def assert_shows(page, expected):
    """In the table and, if the picture is flat, where its ticks say that they are."""
    expected = np.array(expected)
    np.testing.assert_allclose(listed_vertices(page), expected, rtol=1e-5, atol=1e-12)
    if expected.shape[1] == 2:
        np.testing.assert_allclose(
            page.middles(".region .vertex"), pixel_of(page, expected), atol=1
        )


def downloaded(page, button):
    return page.download(f"#downloads button | {button}")


def pareto_rows(path, declared, truths):
    table = csv.DictReader(path.read_text().splitlines())
    kept = [row for row in table if row["declared"] == declared and row["pareto"] == "True"]
    return [[float(row[f"e|{truth}"]) for truth in truths] for row in kept]


def svg_lines(path):
    return [text.text.strip() for text in ElementTree.parse(path).findall(".//{*}text")]


def saved_model(page):
    return rl.load(downloaded(page, "Model"))


def figure_words(page):
    text = pypdf.PdfReader(downloaded(page, "Figure")).pages[0].extract_text()
    return " ".join(text.split())


def edited(model, numbers):
    for path, value in numbers.items():
        model = rl.with_value(model, path, value)
    return model


def vertices(model, declared="ok", *view):
    return rl.exponent_region(model, lists=False)[declared].view(*view).pareto_vertices
