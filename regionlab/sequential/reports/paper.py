"""Table I of Hsu and Wang, as printed by `simulate`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from regionlab.support.text import number, table

if TYPE_CHECKING:
    from regionlab.sequential.designing.paper import PaperTest


def paper_report(paper: PaperTest, horizon: float) -> Iterator[RenderableType]:
    names, entries = paper.model.hypotheses, paper.table(horizon)
    yield Text(f"The paper's test at T = {number(horizon)} (Table I)", "bold")
    rows: list[list[str | float]] = [["L", paper.L], ["1/h", paper.exploration_rate]]
    if entries is not None:
        rows += [["ε(T)", entries.epsilon]]
        rows += [[name, getattr(entries, name)] for name in ("l", "I", "b", "B", "q")]
        rows += [["K", "undefined" if entries.K is None else entries.K]]
    yield table(["quantity", "value"], rows)
    columns = {"e*": paper.e_star, "Ã": paper.A_tilde}
    if entries is not None:
        by_row = np.ones(entries.A.shape)
        columns |= {"A": entries.A, "A max": entries.A_max[:, None] * by_row}
        if entries.offsets is not None and entries.thresholds is not None:
            columns |= {"ε_θ": entries.offsets[:, None] * by_row, "threshold": entries.thresholds}
    yield ""
    yield table(
        ["error", *columns],
        [
            [f"{names[m]}|{names[t]}", *(float(column[m, t]) for column in columns.values())]
            for m, t in np.argwhere(paper.A_tilde > 0)
        ],
    )
    first = paper.first_horizon
    start = "at every T up to 1e200"
    if first is not None:
        start = f"below T = {first:,}" if first < 10**14 else f"below T = {first:.6g}"
    yield ""
    if paper.thresholds(horizon) is None:
        yield f"It guesses at random {start}, and so it does here."
    else:
        share = paper.guaranteed_share(horizon)
        yield f"It guesses at random {start}. Here it guarantees {share:.1%} of the target."
    yield ""
