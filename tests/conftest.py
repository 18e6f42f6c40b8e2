import gc
import json
from dataclasses import dataclass

import matplotlib
import pytest
from hypothesis import settings

from regionlab.cli.main import main

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


# What starts slowly is started in one process only: the browsers, and the compiling of the loops.
GROUPS = {
    "tests/explorer/": "browsers",
    "tests/sequential/": "loops",
    "tests/fitting/promises/": "loops",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Any other file is a group of its own, so that its fixtures are made once."""
    for item in items:
        shared = (group for folder, group in GROUPS.items() if item.nodeid.startswith(folder))
        item.add_marker(pytest.mark.xdist_group(next(shared, item.path.stem)))


def pytest_collection_finish():
    """As the command does. The collector would pass over every library again and again."""
    gc.freeze()
    gc.set_threshold(200_000)


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """The tests fill the cores already. Those of threads ask for several."""
    monkeypatch.setattr("regionlab.support.parallel.core_count", lambda: 1)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """`sweep` keeps finished points in the user's cache folder."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(autouse=True)
def steady_console(monkeypatch):
    """Sentences stay on one line, and a slow machine prints no more than a quick one."""
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr("regionlab.cli.console.SECONDS_BEFORE_PROGRESS", 3600)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: ``cli("region", path, "--json").json``."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
