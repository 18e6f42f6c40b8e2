"""`regionlab explore` with no -o: one real server, its guards, and the page that it serves."""

import json
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import regionlab as rl
from regionlab.explorer.live.server import MAX_REQUEST_BYTES
from regionlab.model.parameters import with_value
from tests.explorer import browsing as use
from tests.explorer import stalling
from tests.explorer.browsing import press
from tests.reference import model_path

PIPELINE = rl.load("pipeline")
START = {"declared": 0, "axes": [], "hold": [], "edits": [], "off": []}


@contextmanager
def serving(model, program=("-m", "regionlab")):
    command = [sys.executable, *program, "explore", str(model)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "pipeline.toml"
    rl.save(PIPELINE, path)
    saved = path.read_bytes()
    with serving(path, [stalling.__file__]) as (_, url):
        yield url
    assert path.read_bytes() == saved


def fetch(url, body=None, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(urllib.request.Request(url, body, headers)) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read()


def asking(address):
    return address.replace("/?", "/ask?")


def test_several_numbers_change_at_once(visit, address, exported):
    page = visit(address)
    use.assert_shows(page, exported(PIPELINE, "ok")["pareto_vertices"])
    page.get_by_text("camera", exact=True).click()
    edits = {
        "budgets.energy.rate": use.slide(page, "energy per slot", 0.8),
        "budgets.radio.rate": use.slide(page, "radio per slot", 0.3),
        "sources.camera.available": use.slide(page, "chance that it is up", 0.5),
        "sources.camera.pmf.ok.dry": 0.8,
        "actions.max_sources": 3,
    }
    use.type_in(page, "chance of dry if ok", "4/5")
    use.type_in(page, "sources per slot", "3")
    model = PIPELINE
    for path, value in edits.items():
        model = with_value(model, path, value)
    vertices = exported(model, "ok")["pareto_vertices"]
    use.assert_shows(page, vertices)
    expect(page.get_by_role("textbox", name="chance of damp if ok")).to_have_value("0.133333")
    expect(page.locator("#legend")).to_contain_text("starting region")

    page.mouse.click(*use.pixel_of(page, vertices[0]))
    expect(page.locator("#details")).to_contain_text(f"of {edits['budgets.energy.rate']}")
    assert rl.load(use.downloaded(page, "Model")) == model
    listed = use.pareto_rows(use.downloaded(page, "Vertices"), "ok", ["leak", "jam"])
    np.testing.assert_allclose(listed, vertices)
    assert use.downloaded(page, "Figure").read_bytes().startswith(b"%PDF")


def test_the_verdict_and_the_offline_page_are_of_what_is_shown(visit, address, exported, tmp_path):
    page = visit(address)
    press(page, "Verify this picture")
    expect(page.locator("#verdict-badge")).to_have_text("Verified")
    page.get_by_label("vibration is on").uncheck()
    assert "Verified" not in use.settled(page).inner_text("body")
    without = with_value(PIPELINE, "sources.vibration.available", 0)
    use.assert_shows(page, exported(without, "ok")["pareto_vertices"])
    page.get_by_label("non-adaptive").check()
    statement = rl.non_adaptive_slices(without).statement
    expect(page.locator("#nonAdaptive-note")).to_have_text(statement)

    use.type_in(page, "radio per slot", "0")
    (tmp_path / "page.html").write_bytes(use.downloaded(page, "Offline page").read_bytes())
    vertices = exported(with_value(without, "budgets.radio.rate", 0), "ok")["pareto_vertices"]
    use.assert_shows(visit((tmp_path / "page.html").as_uri()), vertices)


@pytest.mark.parametrize(("text", "message"), [("-1", "-1"), ("lots", "lots"), ("", "number")])
def test_a_bad_value_is_named_beside_its_field(visit, address, text, message):
    page = visit(address)
    before = use.listed_vertices(page)
    use.type_in(page, "energy per slot", text)
    expect(page.locator(".field", has_text="energy per slot").get_by_role("alert")).to_contain_text(
        message
    )
    use.assert_shows(page, before)
    use.type_in(page, "radio per slot", "0.1")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("textbox", name="energy per slot")).to_have_value("1.8")


def test_a_slow_view_shows_progress_until_a_newer_one_replaces_it(visit, address, exported):
    page = visit(address)
    page.get_by_role("textbox", name="energy per slot").fill(stalling.ENDLESS_VALUE)
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_contain_text(stalling.PROGRESS)
    use.type_in(page, "energy per slot", "1")
    expect(page.locator("#progress")).to_be_hidden()
    poorer = with_value(PIPELINE, "budgets.energy.rate", 1)
    use.assert_shows(page, exported(poorer, "ok")["pareto_vertices"])


def test_the_server_answers_only_its_own_page(address):
    question = json.dumps({"question": "view", "state": START}).encode()
    assert urlsplit(address).hostname == "127.0.0.1"
    assert fetch(asking(address), question)[0] == 200
    for url in (address, asking(address)):
        body = question if "/ask" in url else None
        assert fetch(url.partition("?")[0], body)[0] == 403
        assert fetch(url[:-1] + "%C3%A9", body)[0] == 403
        assert fetch(url, body, Host="example.com")[0] == 400
    assert fetch(asking(address), question + b" " * MAX_REQUEST_BYTES)[0] == 413
    assert fetch(address.replace("/?", "/pipeline.toml?"))[0] == 404
    for body in (b"{", b"[]", b'{"question": "view", "state": NaN}'):
        assert fetch(asking(address), body)[0] == 400


@pytest.mark.parametrize(
    ("question", "state"),
    [
        ("view", None),
        ("view", START | {"declared": 3}),
        ("view", START | {"axes": [0, 1]}),
        ("view", START | {"edits": [["title", "1"]]}),
        ("view", START | {"off": [-1]}),
        ("policy 99", START),
        ("policy x", START),
    ],
)
def test_a_malformed_question_gets_a_message(address, question, state):
    _, body = fetch(asking(address), json.dumps({"question": question, "state": state}).encode())
    assert "path" in json.loads(body.splitlines()[-1])


def test_a_port_in_use_is_one_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("explore", "pipeline", "--port", taken.getsockname()[1])
    assert (outcome.status, "--port" in outcome.err) == (2, True)


def test_many_hypotheses_slices_and_a_stopped_server(visit, exported):
    model = rl.load(model_path("wide/network-16"))
    declared, x, y, held = (model.hypotheses[k] for k in (9, 2, 12, 5))
    flags = ["--declared", declared, "--axes", f"{x},{y}"]
    with serving(model_path("wide/network-16")) as (server, url):
        page = visit(url)
        page.get_by_label("The declared hypothesis").select_option(label=declared)
        for axis, truth in (("x", x), ("y", y)):
            use.settled(page).get_by_label(f"{axis} axis").select_option(label=f"{axis}: {truth}")
        use.assert_shows(use.settled(page), exported(model, declared, *flags)["pareto_vertices"])

        page.get_by_label("The other exponents").select_option("chosen")
        level = use.slide(use.settled(page), f"e({declared}|{held})", 0.9)
        sliced = exported(model, declared, *flags, "--slice", f"{held}={level}")["pareto_vertices"]
        use.assert_shows(page, sliced)
        use.type_in(page, f"e({declared}|{held})", "1000")
        expect(page.get_by_role("alert")).to_contain_text("slice")
        use.assert_shows(page, sliced)

        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]
        assert server.returncode == 0
        expect(page.locator("#stopped")).to_be_visible()
        use.assert_shows(page, sliced)
