"""Running tasks on a Dask cluster, and saying in one line what is wrong with one."""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from regionlab.support.errors import InputError, RegionlabError

# How long a scheduler may take to answer, or to get a worker.
CONNECTION_SECONDS = 10
SECONDS_BETWEEN_CHECKS = 1


def on_cluster(
    function: Callable[[Any], Any], tasks: Sequence[Any], client: Any
) -> Generator[tuple[int, Any], None, None]:
    """Yield (position, result). The scheduler gives a lost worker's tasks to the others."""
    if not hasattr(client, "wait_for_workers"):  # Told without Dask, which may not be installed.
        raise InputError("client: give a distributed.Client, or omit it to use this computer.")
    import distributed

    pending = {future: k for k, future in enumerate(client.map(function, tasks, pure=False))}
    try:
        finished = distributed.as_completed(pending, loop=client.loop)
        while pending:
            _wait_while_workers_remain(finished, client)
            future = next(finished)
            result = future.result()
            yield pending.pop(future), result
    except distributed.KilledWorker:
        raise RegionlabError(
            "one task killed several Dask workers in turn. Give the workers more memory."
        ) from None
    except CancelledError:
        raise _lost_scheduler() from None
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
