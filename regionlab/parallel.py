"""Running independent tasks on local cores or on a Dask cluster, with the same results."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any, TypeVar

from regionlab.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECTION_SECONDS = 10


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    client: Any = None,
    threads: int | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield (position, result) as each task ends. `client` is a `distributed.Client`.

    Locally the tasks run on threads, since the compiled kernels release the interpreter's lock.
    Tasks that have not begun are dropped when the caller stops or one task fails.
    """
    if client is None:
        pool = ThreadPoolExecutor(threads or core_count())
        try:
            positions = {pool.submit(function, task): k for k, task in enumerate(tasks)}
            for future in as_completed(positions):
                yield positions.pop(future), future.result()
        finally:
            pool.shutdown(cancel_futures=True)
        return
    import distributed

    futures = client.map(function, tasks, pure=False)
    by_key = {future.key: k for k, future in enumerate(futures)}
    try:
        for future, result in distributed.as_completed(
            futures, with_results=True, loop=client.loop
        ):
            yield by_key[future.key], result
    finally:
        client.cancel(futures)


@contextmanager
def connect(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at this address, or None for no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install regionlab's extra 'dask'.") from None
    try:
        client = Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler: no Dask scheduler answers at {address!r} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        yield client
