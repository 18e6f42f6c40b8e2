"""Connecting to the Dask scheduler that `--scheduler` names, after checking that it can work."""

import asyncio
import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from regionlab.support.errors import InputError
from regionlab.support.parallel import CONNECTION_SECONDS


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
