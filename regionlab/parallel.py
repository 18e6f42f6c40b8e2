"""Running independent tasks on local cores or on a Dask cluster, with the same results."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from queue import SimpleQueue
from typing import Any, TypeVar

from regionlab.errors import InputError, RegionlabError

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
    threads: int | None = None,
    holds_lock: bool = False,
) -> Finished[Result]:
    """Yield (position, result) as each task ends. `client` is a `distributed.Client`.

    Locally the tasks run on threads, since the compiled kernels release the interpreter's lock.
    A function that `holds_lock` gets as many processes instead, once the work repays their start.
    Tasks that have not begun are dropped when the caller stops or one task fails.
    """
    if threads is not None and threads < 1:
        raise InputError(f"{threads} cores can run nothing. Give 1 or more.")
    if client is not None:
        return _on_cluster(function, tasks, client)
    if holds_lock:
        return _here_then_in_processes(function, tasks, threads or core_count())
    return _on_threads(function, dict(enumerate(tasks)), threads or core_count())


def _on_threads(
    function: Callable[[Task], Result],
    tasks: dict[int, Task],
    count: int,
    stop_running: Callable[[], None] = lambda: None,
) -> Finished[Result]:
    pool = ThreadPoolExecutor(count)
    try:
        positions = {pool.submit(function, task): k for k, task in tasks.items()}
        for future in as_completed(positions):
            yield positions.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop_running()
        pool.shutdown()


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
    """Not `multiprocessing`, whose children would run the user's script again from its top."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    # In sessions of their own, so that Ctrl-C reaches this process alone.
    children = [
        subprocess.Popen(command, env=environment, start_new_session=True, **pipes)
        for _ in range(count)
    ]
    idle: SimpleQueue[Any] = SimpleQueue()
    for child in children:
        idle.put(child)

    def call(task: Task) -> Result:
        child = idle.get()
        try:
            pickle.dump((function, task), child.stdin)
            child.stdin.flush()
            result, error = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise RegionlabError(
                "a worker process died, perhaps for lack of memory. Try again with fewer --jobs."
            ) from None
        finally:
            idle.put(child)
        if error is not None:
            raise error
        return result

    def kill() -> None:
        for child in children:
            child.kill()

    try:
        yield from _on_threads(call, tasks, count, kill)
    finally:
        for child in children:
            with suppress(OSError), child:  # Closes the pipes, and waits.
                pass


def serve() -> None:
    """A child of `_in_processes`: answer pickled calls until the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever a solver prints must stay out of the answers.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    answer: tuple[Any, Exception | None]
    with suppress(EOFError, BrokenPipeError), answers:
        while True:
            function, task = pickle.load(sys.stdin.buffer)
            try:
                answer = function(task), None
            except Exception as error:
                answer = None, error
            pickle.dump(answer, answers)
            answers.flush()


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
