"""Tables of divergences that no laws have are refused, and those of real laws are not."""

import math

import numpy as np
import pytest
from scipy.special import rel_entr

import regionlab as rl
from tests.reference import MODELS


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([[0, 0], [2, 0]], "row 1, column 2 says .* but row 2, column 1 is 2"),
        ([[0, math.inf], [0, 0]], "row 2, column 1 says .* but row 1, column 2 is inf"),
        ([[0, 0, 1], [0, 0, 2], [1, 1, 0]], "row 1, column 3 is 1 and row 2, column 3 is 2"),
        ([[0, 0, 1], [0, 0, 1], [1, 3, 0]], "row 3, column 1 is 1 and row 3, column 2 is 3"),
        ([[0, 0, 1], [0, 0, 0], [1, 0, 0]], "no laws have these"),
    ],
)
def test_a_zero_between_laws_that_differ_is_refused(table, cause):
    with pytest.raises(rl.InputError, match=cause):
        rl.Divergences(table)


def test_verify_refuses_an_impossible_table(cli):
    outcome = cli("verify", MODELS.parent / "faults" / "models" / "impossible-table.toml")
    assert outcome.status == 2
    assert "sources.s: table: no laws have these divergences" in outcome.err


def test_the_tables_of_laws_that_rounding_confuses_are_taken():
    rng, zeros = np.random.default_rng(0), 0
    for _ in range(200):
        laws = rng.dirichlet(np.ones(3), 4)
        laws[1] = laws[0] + 10.0 ** rng.integers(-12, -7) * laws[0].min() * np.array([1, -1, 0])
        table = rel_entr(laws[:, None], laws).sum(axis=2).clip(0)
        zeros += (table[0, 1] == 0) != (table[1, 0] == 0)
        assert rl.Divergences(table).table.tolist() == table.tolist()
    assert zeros > 20
