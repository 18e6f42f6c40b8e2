"""The largest model that is accepted. Families state the limits of their own tables."""

from collections.abc import Sequence

from regionlab.model.law import Law
from regionlab.support.errors import TooLargeError

MAX_HYPOTHESES, MAX_SOURCES, MAX_BUDGETS = 256, 10_000, 2_000
_MOST = {
    "hypotheses": MAX_HYPOTHESES,
    "states": MAX_HYPOTHESES,
    "sources": MAX_SOURCES,
    "budgets": MAX_BUDGETS,
}
# Over all sources: the square of the number of different laws that a source has.
MAX_DIVERGENCES = 42_000_000


def require_few(field: str, count: int) -> None:
    """Refuse too many "hypotheses", "states", "sources" or "budgets"."""
    if count > (most := _MOST[field]):
        raise TooLargeError(f"{field}: {count:,} is past the limit of {most:,}. Use fewer.")


def require_few_divergences(laws: Sequence[Law], hypotheses: int) -> None:
    if sum(law.width for law in laws) * hypotheses**2 <= MAX_DIVERGENCES:
        return
    total = 0
    for law in laws:
        total += law.width * (int(law.variants.max()) + 1) ** 2
        if total > MAX_DIVERGENCES:
            raise TooLargeError(
                f"sources: with {hypotheses} hypotheses, they have more than the limit of "
                f"{MAX_DIVERGENCES:,} divergences between different laws. Use fewer sources "
                f"({MAX_DIVERGENCES // hypotheses**2:,} always fit) or fewer hypotheses."
            )
