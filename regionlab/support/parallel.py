"""Running independent tasks on local cores or on a Dask cluster, with the same results."""

import logging
import os
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar

from regionlab.support.errors import InputError, RegionlabError

Task = TypeVar("Task")
Result = TypeVar("Result")
# (position, result) as each task ends.
Finished = Generator[tuple[int, Result], None, None]

CONNECTION_SECONDS = 10
# About how long a new process takes to load the solvers.
STARTUP_SECONDS = 3.0


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    client: Any = None,
    cores: int | None = None,
    holds_lock: bool = False,
) -> Finished[Result]:
    """Yield (position, result) as each task ends. `client` is a `distributed.Client`.

    Locally the tasks run on threads, since the compiled kernels release the interpreter's lock.
    A function that `holds_lock` gets as many processes instead, once the work repays their start.
    Tasks that have not begun are dropped when the caller stops or one task fails.
    """
    if cores is not None and cores < 1:
        raise InputError(f"{cores} cores can run nothing. Give 1 or more.")
    if client is not None:
        return _on_cluster(function, tasks, client)
    if holds_lock:
        return _here_then_in_processes(function, tasks, cores or core_count())
    return _on_threads(function, tasks, cores or core_count())


def _on_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], count: int
) -> Finished[Result]:
    pool = ThreadPoolExecutor(count)
    try:
        yield from _as_finished(pool, function, dict(enumerate(tasks)))
    finally:
        pool.shutdown(cancel_futures=True)


def _as_finished(
    pool: Executor, function: Callable[[Task], Result], tasks: dict[int, Task]
) -> Finished[Result]:
    positions = {pool.submit(function, task): k for k, task in tasks.items()}
    for future in as_completed(positions):
        yield positions.pop(future), future.result()


def _here_then_in_processes(
    function: Callable[[Task], Result], tasks: Sequence[Task], cores: int
) -> Finished[Result]:
    for position, task in enumerate(tasks):
        started = time.monotonic()
        result = function(task)
        # The first task also pays for loading the solvers.
        seconds = time.monotonic() - started - (STARTUP_SECONDS if position == 0 else 0)
        yield position, result
        left = len(tasks) - position - 1
        count = min(cores, left, int(seconds * left / STARTUP_SECONDS))
        if count > 1:
            rest = {k: tasks[k] for k in range(position + 1, len(tasks))}
            yield from _in_processes(function, rest, count)
            return


def _in_processes(
    function: Callable[[Task], Result], tasks: dict[int, Task], count: int
) -> Finished[Result]:
    """With loky, because `multiprocessing` would run the user's script again from its top."""
    import loky

    # Ctrl-C is for this process alone to answer.
    pool = loky.ProcessPoolExecutor(
        count, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield from _as_finished(pool, function, tasks)
    except loky.BrokenProcessPool:
        raise RegionlabError(
            "a worker process died, perhaps for lack of memory. Try again with fewer --cores."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _on_cluster(
    function: Callable[[Task], Result], tasks: Sequence[Task], client: Any
) -> Finished[Result]:
    """The scheduler gives a lost worker's tasks to the others."""
    import distributed

    pending = {future: k for k, future in enumerate(client.map(function, tasks, pure=False))}
    try:
        for future in distributed.as_completed(pending, loop=client.loop):
            result = future.result()
            yield pending.pop(future), result
    except distributed.KilledWorker:
        raise RegionlabError(
            "one task killed several Dask workers in turn. Give the workers more memory."
        ) from None
    except CancelledError:
        raise RegionlabError(
            "the Dask scheduler was lost, or cancelled the work. Start it again and rerun."
        ) from None
    finally:
        if pending and client.status == "running":
            with suppress(OSError):  # The scheduler may be the cause of the stop.
                client.cancel(list(pending))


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
    # Dask logs a lost connection as pages of tracebacks; `run_tasks` gives it one line.
    logging.disable(logging.ERROR)
    try:
        with client:
            _require_workers(client, address)
            yield client
    finally:
        logging.disable(logging.NOTSET)


def _require_workers(client: Any, address: str) -> None:
    """Without one the work would wait for ever, and another release could give other numbers."""
    try:
        client.wait_for_workers(1, timeout=CONNECTION_SECONDS)
    except TimeoutError:
        raise InputError(
            f"--scheduler: it has no workers. Start one with `dask worker {address}`."
        ) from None
    ours = version("regionlab")
    try:
        is_same = set(client.run(version, "regionlab").values()) <= {ours}
    except PackageNotFoundError:
        is_same = False
    if not is_same:
        raise InputError(f"--scheduler: a worker lacks regionlab {ours}. Install it on every one.")
