"""An oracle is one file."""

import sys

import pytest

import regionlab as rl
from regionlab.programs import oracles

COUNTING = """
from regionlab.programs.oracles.linear_oracle import LinearOracle

made = []


def make(maker, pairs, floors):
    made.append(pairs)
    return LinearOracle(maker.items, pairs, floors)
"""


def test_a_new_file_is_a_new_oracle(tmp_path, monkeypatch):
    model = rl.load("pipeline")
    with pytest.raises(rl.InputError, match="unknown oracle 'counting'"):
        rl.exponent_region(model, oracle="counting")
    (tmp_path / "counting_oracle.py").write_text(COUNTING)
    monkeypatch.setattr(oracles, "__path__", [*oracles.__path__, str(tmp_path)])
    vertices = rl.exponent_region(model, oracle="counting")["leak"].pareto_vertices
    assert vertices == pytest.approx(rl.exponent_region(model)["leak"].pareto_vertices, rel=1e-9)
    assert [(1, 0), (1, 2)] in sys.modules.pop(f"{oracles.__name__}.counting_oracle").made
