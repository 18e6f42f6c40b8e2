"""Local processes, and a real Dask cluster on the loopback interface."""

import operator
import os
import signal
import socket
import time
from contextlib import suppress
from functools import partial

import pytest

import regionlab as rl
from regionlab.cli import scheduler
from regionlab.model.values import number
from regionlab.support import parallel

ENERGY = rl.load("pipeline"), "budgets.energy.rate"
RATES = [step / 5 for step in range(1, 15)]


def in_processes(function, tasks):
    return parallel.run_tasks(function, tasks, cores=2, holds_lock=True)


def test_processes_end_with_the_caller():
    finished = in_processes(operator.call, [partial(time.sleep, 600), os.getpid])
    position, child = next(finished)
    assert position == 1
    assert child != os.getpid()
    finished.close()
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_a_childs_error_or_death_is_reported():
    with pytest.raises(rl.InputError, match="'x' is not a number"):
        list(in_processes(partial(number, "task"), [1, 2, "x"]))
    with pytest.raises(rl.RegionlabError, match="worker process died"):
        list(in_processes(operator.call, [int, int, partial(os._exit, 1)]))


def test_a_sweep_in_processes_gives_identical_numbers():
    several, one = (rl.sweep(*ENERGY, RATES[:3], cores=cores).to_json() for cores in (2, 1))
    assert several == one


def local_cluster(workers, processes=False):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        processes=processes,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def client():
    with (
        local_cluster(2, processes=True) as cluster,
        scheduler.connect(cluster.scheduler_address) as connected,
    ):
        yield connected


class TestOnDask:
    def test_a_sweep_survives_a_killed_worker_with_identical_numbers(self, client):
        address, victim = client.run(os.getpid).popitem()
        unfinished = []

        def kill_midway(message):
            if message.startswith("Sweeping: 2 of"):
                unfinished.extend(key for keys in client.processing().values() for key in keys)
                os.kill(victim, signal.SIGTERM if os.name == "nt" else signal.SIGKILL)

        remote = rl.sweep(*ENERGY, RATES, client=client, progress=kill_midway)
        assert unfinished
        assert address not in client.nthreads()
        assert remote.to_json() == rl.sweep(*ENERGY, RATES, cores=1).to_json()

    def test_the_command_gives_identical_regions(self, client, cli, tmp_path):
        command = "sweep", "raters", "--vary", "budgets.fees.rate", "--values", "1,2,3", "--regions"
        remote, local = (
            cli(*command, "--json", "--checkpoint", tmp_path / name, *flags).json
            for name, flags in [("a", ["--scheduler", client.scheduler.address]), ("b", [])]
        )
        assert remote == local

    def test_a_simulation_gives_identical_numbers(self, client):
        run = partial(rl.simulate, rl.load("chernoff"), 30, trials=400, seed=7)
        assert run(client=client).to_json() == run().to_json()

    def test_a_tasks_error_arrives_as_itself(self, client):
        with pytest.raises(rl.InputError, match="'x' is not a number"):
            list(parallel.run_tasks(partial(number, "task"), [1, "x"], client=client))


def test_a_missing_scheduler_or_worker_is_explained(monkeypatch):
    monkeypatch.setattr(scheduler, "CONNECTION_SECONDS", 1)
    with (
        local_cluster(0) as cluster,
        pytest.raises(rl.InputError, match="no workers"),
        scheduler.connect(cluster.scheduler_address),
    ):
        pass
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with (
            pytest.raises(rl.InputError, match="no Dask scheduler answers"),
            scheduler.connect(f"tcp://127.0.0.1:{reserved.getsockname()[1]}"),
        ):
            pass


def test_the_last_workers_death_and_another_dask_are_explained(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECTION_SECONDS", 1)
    with local_cluster(1) as cluster, cluster.get_client() as client:
        monkeypatch.setattr(scheduler, "version", lambda _: "2020.1")
        with (
            pytest.raises(rl.InputError, match=r"this computer 2020\.1"),
            scheduler.connect(cluster.scheduler_address),
        ):
            pass
        finished = parallel.run_tasks(time.sleep, [0] + [0.1] * 200, client=client)
        next(finished)
        cluster.scale(0)
        with pytest.raises(rl.RegionlabError, match="no worker"):
            list(finished)


def test_what_a_worker_finished_outlives_it(monkeypatch):
    """Asking for such a result only after its worker had died would wait for ever."""
    monkeypatch.setattr(parallel, "CONNECTION_SECONDS", 1)
    with local_cluster(1) as cluster, cluster.get_client() as client:
        finished = parallel.run_tasks(abs, [-1, -2, -3], client=client)
        results = dict([next(finished)])
        time.sleep(0.5)
        cluster.scale(0)
        while client.nthreads():
            time.sleep(0.01)
        with suppress(rl.RegionlabError):  # A slow machine may not have fetched them all.
            results |= dict(finished)
        assert results.items() <= {0: 1, 1: 2, 2: 3}.items()
