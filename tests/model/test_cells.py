import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regionlab as rl
from regionlab.model.cells import EMPTY, NO_EVIDENCE, ModelCells

PMF = [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]]
MODEL = rl.Model(
    ["ok", "leak"],
    {
        "pressure": rl.Gaussian([6, 3], 1),
        "dose": rl.Categorical(PMF, ["below 0.2", "0.2 to 4", "4 or more"]),
        "grade": rl.Categorical(PMF, ["1", "2", "3"]),
        "answer": rl.Categorical([[0.5, 0.5, 0], [0.2, 0.8, 0]], ["Yes", "NA", "never"]),
        "count": rl.Poisson([1, 4]),
        ("x", "y"): rl.JointGaussian([[0, 50], [1, 50]], [np.eye(2)] * 2),
    },
    estimate={
        "reading": {"missing": ["-999", "n.d."], "missing_by_column": {"grade": ["3"]}},
        "measured_in": {"dose": "mg"},
        "ranges": {"dose": [0.001, 30]},
    },
)
CELLS = {
    "pressure": {
        EMPTY: [None, np.nan, pd.NA, pd.NaT, "", " ? ", "n/a", -999, "-999.0", "N.D.", "Na"],
        5.5: [5.5, np.float32(5.5), " 5.5", "5,5", "55e-1", "5.5 bar"],
        NO_EVIDENCE: [550, -5, "high", np.inf, 10**400, "<0.1", "5k", [5.5]],
    },
    "dose": {
        0: [0.1, "<0.1", "< 0.2", "≤0.1 mg", "Below 0.2"],
        2: [29, ">4", ">100", "5mg", "5 MG"],
        NO_EVIDENCE: [31, -1, 0.0001, "<=0.2", "<3", ">1", "5 g"],
    },
    "grade": {0: [1, 1.0, "1.0", True, 1.2], EMPTY: [3, "3.0"], NO_EVIDENCE: [7, "one"]},
    "answer": {0: ["Yes", " yes", "YES."], 1: ["NA"], EMPTY: ["?"], NO_EVIDENCE: ["never", 1]},
    "count": {9: [9, "9"], NO_EVIDENCE: [-1, 1.5, 99]},
    "y": {52: [52], NO_EVIDENCE: [0]},
}


@pytest.mark.parametrize("source", CELLS)
def test_how_a_cell_is_read(source):
    reader = ModelCells(MODEL).of(source)
    for reading, cells in CELLS[source].items():
        expected = [reading] * len(cells)
        np.testing.assert_array_equal([*map(reader.read, cells)], expected)
        np.testing.assert_array_equal(reader.read_each(cells), expected)


@given(st.sampled_from(MODEL.sources), st.floats() | st.integers(-1000, 60).map(float))
def test_a_number_is_read_alike_alone_in_a_column_and_as_text(source, number):
    reader = ModelCells(MODEL).of(source)
    found = [reader.read(number), reader.read(repr(number))]
    np.testing.assert_array_equal(found, [reader.read_numbers(np.array([number]))[0]] * 2)


def test_an_outcome_is_found_however_its_accent_is_stored():
    model = rl.Model(["a", "b"], {"s": rl.Categorical([[0.2, 0.8]] * 2, ["tea", "cafe\u0301"])})
    assert ModelCells(model).of("s").read("caf\u00e9") == 1
