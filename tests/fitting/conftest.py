import pytest

import regionlab as rl


@pytest.fixture
def unassessed(monkeypatch):
    """`fit` without the assessment, which takes most of its time."""
    monkeypatch.setattr("regionlab.fitting.fit.assess", lambda *_, **__: None)
    return rl.fit
