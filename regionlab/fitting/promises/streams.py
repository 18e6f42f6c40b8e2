"""Cutting a stream without labels into cases: a new test begins where the last one ended."""

import numpy as np

from regionlab.model.values import Floats, Ints
from regionlab.sequential.procedure import SequentialTest
from regionlab.sequential.running.recorded import run_recorded
from regionlab.support.progress import report_progress

# One call for each test would be slow. So tests are begun on this many rows at once, and each
# looks this far ahead. Those that the chain skips are thrown away.
STARTS_AT_ONCE, FIRST_REACH = 4096, 32


def one_test_after_another(test: SequentialTest, readings: Floats, seed: int) -> Ints:
    """The first row of each test."""
    firsts, row, total, reach = [], 0, len(readings), FIRST_REACH
    while row < total:
        report_progress(f"Following the stream: row {row + 1:,} of {total:,}")
        starts = np.arange(row, min(row + max(STARTS_AT_ONCE * FIRST_REACH // reach, 1), total))
        recorded = run_recorded(
            test, readings, starts, np.minimum(starts + reach, total), seed=seed
        )
        slots = np.maximum(np.diff(recorded.offsets), 1)
        is_cut_short = (recorded.decision < 0) & (slots == reach) & (starts + reach < total)
        while row <= starts[-1] and not is_cut_short[row - starts[0]]:
            firsts.append(row)
            row += slots[row - starts[0]]
        reach = 4 * reach if row <= starts[-1] else max(reach // 2, FIRST_REACH)
    return np.array(firsts)
