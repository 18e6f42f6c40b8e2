"""A source that is known only by its divergences."""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from regionlab.model import values
from regionlab.model.law import ROUNDING, Law
from regionlab.model.values import Floats, Ints
from regionlab.support.errors import InputError, unknown

NATS_PER_UNIT = {"nats": 1.0, "bits": math.log(2)}


class Divergences(Law):
    """A source known only by its divergences. It has a region, but no readings to simulate.

    Args:
        table: table[m][θ] = D(P_m ‖ P_θ), with 0 on the diagonal. It may hold inf. A 0 elsewhere
            says that two laws are the same, so their rows and their columns must agree.
        unit: The unit of `table`, "nats" or "bits". The attribute `table` is always in nats.
    """

    family = "divergences"
    keys = parameter_keys = ("table",)
    input_keys = ("unit",)

    def __init__(self, table: Any, unit: str = "nats") -> None:
        given = values.numbers("table", table, dimensions=(2,), infinite=True)
        if given.shape[0] != given.shape[1]:
            raise InputError("table: it is not square. Give one row and column per hypothesis.")
        factor = NATS_PER_UNIT.get(str(unit).strip().lower())
        if factor is None:
            raise unknown("unit", unit, NATS_PER_UNIT)
        diagonal = np.diagonal(given)
        values.require("table", diagonal, np.abs(diagonal) <= ROUNDING, "Put 0 on the diagonal.")
        self.table = table = factor * (given - np.diag(diagonal))
        values.require("table", table, table >= 0, "A divergence is 0 or more.")
        is_usable = (table == 0) | (table >= values.SMALLEST_SCALE)
        values.require("table", table, is_usable, "It is too small: write 0.")
        _require_possible(table)

    @cached_property
    def variants(self) -> Ints:
        """Equal laws' rows may differ by rounding, so each hypothesis keeps its own."""
        return np.arange(len(self.table))

    def under(self, hypotheses: Ints) -> "Divergences":
        return Divergences(self.table[np.ix_(hypotheses, hypotheses)])

    def lack_of_readings(self) -> InputError:
        return InputError(
            "only its divergences are known, so it has no readings to draw or weigh. "
            "Give its law, or leave it out."
        )

    def pair_key(self, m: int, theta: int) -> Hashable:
        return float(self.table[m, theta])

    def divergence_table(self) -> Floats:
        return self.table


def _require_possible(table: Floats) -> None:
    """A divergence of 0 means one law, which must then have the same divergences under both names.

    Laws whose divergence is lost in rounding differ by about its square root. So do the square
    roots of their other divergences, and that much is allowed.
    """
    is_zero = (table == 0) | (table.T == 0)
    first_alike = is_zero.argmax(axis=1)
    roots, allowed = np.sqrt(table), math.sqrt(ROUNDING)
    for by_row in (roots, roots.T):
        differs = ~np.isclose(by_row, by_row[first_alike], rtol=allowed, atol=allowed)
        if not differs.any():
            continue
        second, other = np.argwhere(differs)[0]
        first = first_alike[second]
        zero = (first, second) if table[first, second] == 0 else (second, first)
        cells = [(m, other) if by_row is roots else (other, m) for m in (first, second)]
        shown = [
            f"row {m + 1}, column {theta + 1} is {table[m, theta]:g}"
            for m, theta in cells
            if m != theta and (m, theta) != zero
        ]
        raise InputError(
            f"table: no laws have these divergences. The 0 in row {zero[0] + 1}, column "
            f"{zero[1] + 1} says that two laws are the same, but {' and '.join(shown)}. If they "
            "differ at all, write a small number such as 1e-9 in place of the 0. If not, give "
            "both the same row and the same column."
        )
