"""What is too large to prove is refused early, with advice that works."""

import re
import shlex

import pytest

import regionlab as rl
from regionlab.proof import reach
from regionlab.proof.evidence import certificate, triangulation
from tests.reference import model_path

MODEL = model_path("ladder/m6")


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (reach, "MOST_SUMS", 100),
        (triangulation, "MAX_SIMPLICES", 300),
        (certificate, "MAX_POLICY_NAMES", 20_000),
    ],
)
def test_the_advice_works_whichever_limit_is_met(cli, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    monkeypatch.setattr("regionlab.proof.paper_checks.WORK", 0)
    monkeypatch.setattr("regionlab.region.schedule.SECONDS_PER_TURN", 1e-3)
    refusal = cli("verify", MODEL, "--declared", "H2")
    assert refusal.status == 2
    advice = " ".join(refusal.err.split()).partition("What can be proved: ")[2]
    tolerance, view = re.fullmatch(
        r"(--tolerance \S+) gives .*, and (.*) gives .*", advice
    ).groups()
    assert cli("verify", MODEL, "--declared", "H2", *tolerance.split()).status == 0
    assert cli("verify", MODEL, *shlex.split(view)).status == 0


def test_a_tolerance_of_0_or_a_small_v_c_lifts_the_limit_on_work(monkeypatch):
    monkeypatch.setattr(reach, "MOST_SUMS", 0)
    monkeypatch.setattr("regionlab.region.schedule.SECONDS_PER_TURN", 1e-4)
    with pytest.raises(rl.TooLargeError, match="A tolerance of 0 lifts"):
        rl.verify(rl.load("raters"), declared="wren")
    assert rl.verify(rl.load("raters"), declared="wren", tolerance=0).gap < 1e-12
    assert rl.verify(rl.load("microphones")).gap < 1e-12
