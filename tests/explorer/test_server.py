"""The live page's server and workers, as real processes, and their guards."""

import json
import signal
import socket
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest

import regionlab as rl
from regionlab.explorer.server import DIED, MAX_REQUEST_BYTES
from regionlab.model.parameters import with_value
from tests.explorer import browsing as use
from tests.explorer import stalling
from tests.explorer.browsing import ENERGY, PIPELINE, enter, serving, vertices

START = {"declared": 0, "axes": [], "hold": None, "edits": []}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Of the live page of `pipeline`, on which one value never gets its picture."""
    path = tmp_path_factory.mktemp("live") / "pipeline.toml"
    rl.save(PIPELINE, path)
    saved = path.read_bytes()
    with serving(path, [stalling.__file__]) as (_, address):
        yield address
    assert path.read_bytes() == saved


def fetch(url, body=None, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(urllib.request.Request(url, body, headers)) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read()


def test_the_server_answers_only_its_own_page(address):
    question = json.dumps({"question": "view", "state": START}).encode()
    assert urlsplit(address).hostname == "127.0.0.1"
    for body in (None, question):
        assert fetch(address, body)[0] == 200
        assert fetch(address.partition("?")[0], body)[0] == 403
        assert fetch(address[:-1] + "%C3%A9", body)[0] == 403
        assert fetch(address, body, Host="elsewhere.invalid")[0] == 400
    assert fetch(address, question + b" " * MAX_REQUEST_BYTES)[0] == 413
    assert fetch(address.replace("/?", "/pipeline.toml?"))[0] == 404
    for body in (b"{", b"[]", b'{"question": "view", "state": NaN}'):
        assert fetch(address, body)[0] == 400


@pytest.mark.parametrize(
    ("question", "state"),
    [
        ("view", None),
        ("view", START | {"declared": 3}),
        ("view", START | {"axes": [0, 1]}),
        ("view", START | {"edits": [["set", "title", "1"]]}),
        ("view", START | {"edits": [["off", "nobody", ""]]}),
        ("view", START | {"edits": [["burn", "budgets.energy.rate", "1"]]}),
        ("view", START | {"hold": [[1, "much"]]}),
        ("policy 99", START),
        ("policy x", START),
    ],
)
def test_a_malformed_question_gets_a_message(address, question, state):
    _, body = fetch(address, json.dumps({"question": question, "state": state}).encode())
    message = json.loads(body.splitlines()[-1])["error"]
    assert message != json.loads(DIED)["error"]


def test_a_port_in_use_is_one_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("explore", "pipeline", "--port", taken.getsockname()[1])
    assert (outcome.status, "--port" in outcome.err) == (2, True)


def test_a_slow_view_shows_progress_until_a_newer_one_replaces_it(visit, address):
    page = visit(f"{address}#verify=yes")
    page.sees("#verdict-badge", "Verified")
    use.write(page, "energy per slot", stalling.ENDLESS_VALUE)
    page.keys("Enter")
    page.sees("#progress", stalling.PROGRESS)
    assert "Verified" not in page.text("body")
    enter(page, "energy per slot", "1")
    assert not len(page.boxes("#progress"))
    use.assert_shows(page, vertices(with_value(PIPELINE, ENERGY, 1)))


def test_edits_can_be_saved_after_the_server_has_stopped(visit):
    with serving("pipeline") as (server, address):
        page = visit(address)
        enter(page, "energy per slot", "1")
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]
        assert server.returncode == 0
    page.sees("#stopped")
    page.on("#plot", "([plot]) => plot.focus()")
    page.keys("Control+z")  # An edit that was undone now could not be made again.
    model = with_value(PIPELINE, ENERGY, 1)
    assert rl.load(page.download("#save-edits")) == model
    use.assert_shows(page, vertices(model))
