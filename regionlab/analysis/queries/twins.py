"""Hypotheses whose programs are relabellings of each other, so that one solve serves them all."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from regionlab.programs.oracles.choice import OracleMaker

if TYPE_CHECKING:
    from regionlab.region.symmetry.relabelling import Relabelling

# Finding a relabelling takes longer than a solve unless hypotheses and available sets are many.
MANY_HYPOTHESES, MANY_SETS = 20, 64
# The most hypotheses that a new one is compared with.
MAX_KEPT = 4


def twins(maker: OracleMaker) -> Iterator["tuple[int, Relabelling] | None"]:
    """For each hypothesis in turn: an earlier one, and the relabelling from that one's program,
    which leaves every budget as it is. None if there is none, or if it would not pay to look."""
    model, names = maker.model, maker.model.hypotheses
    is_costly = not maker.is_exact or model.availability.set_count > MANY_SETS
    if not is_costly or len(names) <= MANY_HYPOTHESES or maker.constraints or model.has_states:
        yield from [None] * len(names)
        return
    from regionlab.region.symmetry.relabelling import Symmetry

    symmetry, costs, originals = Symmetry(model), model.costs, list[int]()
    for m, name in enumerate(names):
        for original in originals[:MAX_KEPT]:
            found = symmetry.relabelling(names[original], name)
            if found and (costs[:, found.sources] == costs).all():
                yield original, found
                break
        else:
            originals.append(m)
            yield None
