"""The live page's server and its guards, with no browser."""

import json
import socket
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest

from regionlab.explorer.server import DIED, MAX_REQUEST_BYTES

START = {"declared": 0, "axes": [], "hold": None, "edits": []}


@pytest.fixture
def address(pipeline_server):
    return pipeline_server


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
