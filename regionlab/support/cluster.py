"""Running tasks on a Dask cluster, and saying in one line what is wrong with one."""

import asyncio
import logging
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from regionlab.support.errors import InputError, RegionlabError

# How long a scheduler may take to answer, or to get a worker.
CONNECTION_SECONDS = 10
SECONDS_BETWEEN_CHECKS = 1


def on_cluster(
    function: Callable[[Any], Any], tasks: Sequence[Any], client: Any
) -> Generator[tuple[int, Any], None, None]:
    """Yield (position, result). The scheduler gives a lost worker's tasks to the others."""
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


@contextmanager
def connect(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler that `--scheduler` names, or None for no address."""
    if address is None:
        yield None
        return
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask. Install regionlab's extra 'dask'.") from None
    # Dask logs a lost connection as pages of tracebacks; here it gets one line.
    logging.disable(logging.ERROR)
    try:
        with _client(distributed, address) as client:
            _require_workers(client, address)
            yield client
    finally:
        logging.disable(logging.NOTSET)


def _client(distributed: Any, address: str) -> Any:
    async def scheduler_versions() -> Any:
        security = distributed.Security().get_connection_args("client")
        options = {"timeout": CONNECTION_SECONDS, "connection_args": security}
        async with distributed.rpc(address, **options) as scheduler:
            return await scheduler.versions()

    try:
        # Asked before a client exists, since one cannot even start against another version.
        _require_same_dask([asyncio.run(scheduler_versions())])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            return distributed.Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler: no Dask scheduler answers at {address!r} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None


def _require_workers(client: Any, address: str) -> None:
    """Without one the work would wait for ever, and another release could give other numbers."""
    try:
        client.wait_for_workers(1, timeout=CONNECTION_SECONDS)
    except TimeoutError:
        raise InputError(
            f"--scheduler: it has no workers. Start one with `dask worker {address}`."
        ) from None
    _require_same_dask(client.get_versions()["workers"].values())
    ours = version("regionlab")
    try:
        is_same = set(client.run(version, "regionlab").values()) <= {ours}
    except PackageNotFoundError:
        is_same = False
    if not is_same:
        raise InputError(f"--scheduler: a worker lacks regionlab {ours}. Install it on every one.")


def _require_same_dask(machines: Iterable[Any]) -> None:
    """Dask's messages change between its releases."""
    ours = version("distributed")
    for machine in machines:
        theirs = machine["packages"]["distributed"]
        if theirs != ours:
            raise InputError(
                f"--scheduler: the cluster runs Dask {theirs}, and this computer {ours}. "
                "Install one version of dask[distributed] on all of them."
            )
