"""Running several long searches in turns, on threads, until they end, time is up or Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol, TypeVar

SECONDS_PER_TURN = 0.05
# After an early stop, making the gap the true one may take this share of the time spent.
CLOSING_SHARE, LEAST_CLOSING_SECONDS = 0.25, 0.5


class Stepped(Protocol):
    def step(self) -> bool:
        """Do one short round. False if nothing was left to do."""
        ...


Search = TypeVar("Search", bound=Stepped)
Result = TypeVar("Result")


class Turns:
    """Shares the cores and the time among searches. Make one with `taking_turns`."""

    def __init__(
        self, pool: ThreadPoolExecutor, workers: int, seconds: float, ctrl_c: threading.Event
    ) -> None:
        self._pool, self._workers, self._ctrl_c = pool, workers, ctrl_c
        self._started = time.monotonic()
        self._deadline = self._started + seconds

    @property
    def was_interrupted(self) -> bool:
        return self._ctrl_c.is_set()

    @property
    def is_over(self) -> bool:
        return self.was_interrupted or time.monotonic() >= self._deadline

    def give_each_a_turn(self, searches: Sequence[Search]) -> list[Search]:
        """Returns the searches that have more to do."""
        has_more = self._pool.map(self._turn, searches)
        return [search for search, more in zip(searches, has_more, strict=True) if more]

    def close(
        self, finish: Callable[[Search, float], Result], searches: Sequence[Search]
    ) -> list[Result]:
        """Call `finish` on each search, with the seconds that it may take."""
        seconds = max(LEAST_CLOSING_SECONDS, CLOSING_SHARE * (time.monotonic() - self._started))
        each = seconds * self._workers / max(len(searches), 1)
        return list(self._pool.map(finish, searches, [each] * len(searches)))

    def _turn(self, search: Stepped) -> bool:
        until = min(time.monotonic() + SECONDS_PER_TURN, self._deadline)
        while time.monotonic() < until and not self.was_interrupted:
            if not search.step():
                return False
        return True


@contextmanager
def taking_turns(workers: int, time_limit: float | None) -> Iterator[Turns]:
    with ThreadPoolExecutor(workers) as pool, _deferred_interrupt() as ctrl_c:
        yield Turns(pool, workers, time_limit or math.inf, ctrl_c)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Note the first Ctrl-C, so that no hull is left half updated. A second one acts at once."""
    interrupted = threading.Event()
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
