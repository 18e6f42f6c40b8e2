"""Running independent tasks on local cores or on a Dask cluster, with the same results."""

import os
import signal
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from regionlab.support.errors import InputError, RegionlabError
from regionlab.support.progress import reporting_to
from regionlab.support.spelling import command_line, is_command_line, option

# How long a scheduler may take to answer, or to get a worker.
CONNECTION_SECONDS = 10
SECONDS_BETWEEN_CHECKS = 1

Task = TypeVar("Task")
Result = TypeVar("Result")
# (position, result) as each task ends.
Finished = Generator[tuple[int, Result], None, None]


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    client: Any = None,
    cores: int | None = None,
    holds_lock: bool = False,
    on_stop: Callable[[], None] = lambda: None,
) -> Finished[Result]:
    """Yield (position, result) as each task ends. `client` is a `distributed.Client`.

    Locally the tasks run on threads, since the compiled kernels release the interpreter's lock.
    A function that `holds_lock` gets processes instead, which take a few seconds to start.
    Tasks that have not begun are dropped when the caller stops or one task fails. Threads cannot
    be ended from outside, so `on_stop` is called then, to tell the running tasks.
    """
    if cores is not None and cores < 1:
        raise InputError(f"{cores} cores can run nothing. Give 1 or more.")
    if client is not None:
        return _on_cluster(function, tasks, client)
    count = max(1, min(cores or core_count(), len(tasks)))
    if count == 1:
        return ((position, _silently(function, task)) for position, task in enumerate(tasks))
    if holds_lock:
        return _in_processes(function, tasks, count)
    return _on_threads(function, tasks, count, on_stop)


def _silently(function: Callable[[Task], Result], task: Task) -> Result:
    """As on any other thread, so that what is reported does not depend on the number of cores."""
    with reporting_to(lambda line: None):
        return function(task)


def _on_threads(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    count: int,
    on_stop: Callable[[], None],
) -> Finished[Result]:
    pool = ThreadPoolExecutor(count)
    try:
        yield from _as_finished(pool, function, tasks)
    finally:
        on_stop()
        pool.shutdown(cancel_futures=True)


def _as_finished(
    pool: Executor, function: Callable[[Task], Result], tasks: Sequence[Task]
) -> Finished[Result]:
    positions = {pool.submit(function, task): k for k, task in enumerate(tasks)}
    for future in as_completed(positions):
        yield positions.pop(future), future.result()


def _in_processes(
    function: Callable[[Task], Result], tasks: Sequence[Task], count: int
) -> Finished[Result]:
    """With loky, because `multiprocessing` would run the user's script again from its top."""
    import loky

    # Ctrl-C is for this process alone to answer.
    pool = loky.ProcessPoolExecutor(
        count, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield from _as_finished(pool, partial(_spelt_for, is_command_line(), function), tasks)
    except loky.BrokenProcessPool:
        raise RegionlabError(
            f"a worker process died, perhaps for lack of memory. Try {option('cores', 1)}."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _spelt_for(is_flags: bool, function: Callable[[Task], Result], task: Task) -> Result:
    with command_line(is_flags):
        return function(task)


def _on_cluster(
    function: Callable[[Task], Result], tasks: Sequence[Task], client: Any
) -> Finished[Result]:
    """Dask's scheduler gives a lost worker's tasks to the others."""
    if not hasattr(client, "wait_for_workers"):  # Told without Dask, which may not be installed.
        raise InputError("client: give a distributed.Client, or omit it to use this computer.")
    import distributed

    pending = {future: k for k, future in enumerate(client.map(function, tasks, pure=False))}
    try:
        # Results are fetched before they count as ready, since their worker may die in between.
        finished = distributed.as_completed(pending, loop=client.loop, with_results=True)
        while pending:
            _wait_while_workers_remain(finished, client)
            future, result = next(finished)
            if future.cancelled():
                raise _lost_scheduler()
            yield pending.pop(future), result
    except distributed.KilledWorker:
        raise RegionlabError(
            "one task killed several Dask workers in turn. Give the workers more memory."
        ) from None
    finally:
        if pending and client.status == "running":
            with suppress(OSError):  # The scheduler may be the cause of the stop.
                client.cancel(list(pending))


def _wait_while_workers_remain(finished: Any, client: Any) -> None:
    """Dask itself would wait for ever for a new worker."""
    checked = time.monotonic()
    while not finished.has_ready():
        time.sleep(0.005)
        if time.monotonic() - checked < SECONDS_BETWEEN_CHECKS:
            continue
        try:
            client.wait_for_workers(1, timeout=CONNECTION_SECONDS)
        except TimeoutError:
            raise RegionlabError(
                f"the Dask cluster has had no worker for {CONNECTION_SECONDS} s. "
                "Start one with `dask worker`, and rerun."
            ) from None
        except (OSError, RuntimeError, AttributeError):  # The last, once the client has closed.
            raise _lost_scheduler() from None
        checked = time.monotonic()


def _lost_scheduler() -> RegionlabError:
    return RegionlabError(
        "the Dask scheduler was lost, or cancelled the work. Start it again and rerun."
    )
