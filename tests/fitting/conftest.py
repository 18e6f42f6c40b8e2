import pytest

import regionlab as rl
from regionlab.fitting.promises.learning import Learner


@pytest.fixture
def unassessed(monkeypatch):
    """`fit` without the assessment, which takes most of its time."""
    monkeypatch.setattr("regionlab.fitting.fit.assess", lambda *_, **__: None)
    return rl.fit


@pytest.fixture
def no_states(monkeypatch):
    """`design` without its search for states, which takes most of its time."""
    monkeypatch.setattr(Learner, "_promising_states", lambda *_: ())
