import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regionlab as rl
from regionlab.model.document import model_from_json

TABLE = np.array([[0, 0.2, 0.3], [0.1, 0, 0.5], [0.4, 0.6, 0]])
NAMES = ["ok", "leak", "jam"]
LABELLED = pd.DataFrame(TABLE, index=NAMES, columns=NAMES)


@pytest.mark.parametrize("given", [TABLE, TABLE.tolist(), [TABLE], TABLE[None], LABELLED])
def test_one_table_of_divergences_in_any_form(given):
    assert rl.Model.from_divergences(given).source_divergences.tolist() == [TABLE.tolist()]


def test_pandas_tables_are_read_by_their_labels():
    shuffled = LABELLED.iloc[[2, 0, 1], [1, 2, 0]]
    model = rl.Model.from_divergences({"a": LABELLED, "b": shuffled})
    assert list(model.hypotheses) == NAMES
    assert model.source_divergences.tolist() == [TABLE.tolist()] * 2

    chances = pd.Series({"jam": 0.3, "ok": 0.1, "leak": 0.2})
    assert rl.Model(NAMES, {"x": chances}) == rl.Model(NAMES, {"x": [0.1, 0.2, 0.3]})
    assert rl.Model.chernoff(chances.to_frame("x")) == rl.Model(chances.index, {"x": [*chances]})
    with pytest.raises(rl.InputError, match=r"sources\.s1: its labels"):
        rl.Model.from_divergences(LABELLED, hypotheses=["ok", "leak", "stuck"])


def test_divergences_in_bits_with_rounding_on_the_diagonal():
    table = [[1e-16, 2], ["inf", -1e-16]]
    entry = {"family": "divergences", "table": table, "unit": "Bits"}
    model = model_from_json({"hypotheses": ["H0", "H1"], "sources": {"s1": entry}})
    assert model == rl.Model.from_divergences(table, unit="bits")
    assert model.source_divergences.tolist() == [[[0, 2 * math.log(2)], [math.inf, 0]]]


def test_shorthands():
    sources = {"x": [0.1, 0.2], "y": [0.3, 0.5]}
    short = rl.Model(["a", "b"], sources, available=0.5, max_sources="2")
    assert short == rl.Model(["a", "b"], sources, available={"x": 0.5, "y": 0.5}, max_sources=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hypotheses": {"a", "b"}}, "a set has no order"),
        ({"sources": {frozenset("xy"): np.full((2, 2, 2), 0.25)}}, "a set has no order"),
        ({"budgets": [rl.Budget({"x": 1}, 1)]}, "budgets: a list cannot"),
        ({"availability": 0.5}, "availability: give a dict"),
        ({"availability": [0.5, 0.5]}, "availability: give a dict"),
        ({"sources": [[0.1, 0.2]]}, "sources: a list cannot"),
        ({"estimate": "by eye"}, "estimate: a str cannot"),
        ({"title": 3}, "title"),
        ({"readings": {"y": 1}}, "readings: unknown source 'y'"),
        ({"max_sources": True}, "max_sources"),
    ],
)
def test_arguments_of_the_wrong_kind(change, message):
    with pytest.raises(rl.InputError, match=message):
        rl.Model(**{"hypotheses": ["a", "b"], "sources": {"x": [0.1, 0.2]}} | change)


def test_a_series_of_rates_or_of_arms_is_read_by_its_labels():
    model = rl.Model.chernoff({"a": [0.1, 0.2], "b": [0.3, 0.4]})
    capped = model.with_budgets(individual=pd.Series({"b": 0.1, "a": 0.7}))
    assert {name: b.rate for name, b in capped.budgets.items()} == {"cap_a": 0.7, "cap_b": 0.1}
    assert rl.best_arm(pd.Series({"x": 0.2, "y": 0.5})) == rl.best_arm([0.2, 0.5], arms=["x", "y"])


@pytest.mark.parametrize("points", [[0.5, 1.5], [0, 0.5, 1]])
def test_a_scipy_law_on_fractions_is_refused(points):
    law = stats.rv_discrete(values=(points, np.full(len(points), 1 / len(points))))
    with pytest.raises(rl.InputError, match="finitely many whole numbers"):
        rl.Model.chernoff([[law, law]])
