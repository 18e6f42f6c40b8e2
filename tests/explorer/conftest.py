import os
from contextlib import ExitStack
from functools import cache

import pytest

import regionlab as rl
from regionlab.explorer import gathering, overlays
from tests.explorer import browsers, stalling
from tests.explorer.browsing import serving


@pytest.fixture(scope="session")
def tabs():
    """One tab in each browser, since opening one costs more than most tests do."""
    with ExitStack() as stack:
        yield cache(lambda browser: stack.enter_context(browsers.opened(browser)))


@pytest.fixture
def browser():
    """A test that is marked `in_both_browsers` has each in turn."""
    return "chromium"


@pytest.fixture
def visit(tabs, browser):
    """Opens an address. A script's error, or a request to anywhere else, fails the test."""
    if not browsers.installed(browser):
        needed = " and ".join(names[0] for names in browsers.PROGRAMS[browser])
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {needed}.")
    tab = tabs(browser)

    def open_page(address, size=browsers.LAPTOP):
        tab.go("about:blank")
        tab.resize(size)
        tab.go(address)
        return tab.settled()

    tab.errors.clear()
    yield open_page
    assert not tab.errors


@pytest.fixture(scope="session")
def pipeline_server(tmp_path_factory):
    """The address of the live page of `pipeline`, on which one value never gets its picture."""
    path = tmp_path_factory.mktemp("live") / "pipeline.toml"
    rl.save(rl.load("pipeline"), path)
    saved = path.read_bytes()
    with serving(path, [stalling.__file__]) as (_, address):
        yield address
    assert path.read_bytes() == saved


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The address of a model's offline page, whose sliders have only the stops asked for."""
    folder, pages = tmp_path_factory.mktemp("pages"), {}

    def write(model, *, stops=(), time_limit=browsers.PATIENCE_SECONDS, **options):
        key = repr([model if isinstance(model, str | os.PathLike) else len(pages), stops, options])
        if key not in pages:
            pages[key] = folder / f"{len(pages)}.html"
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(gathering, "SLIDER_SHARES", stops)
                patch.setattr(overlays, "TRIALS", 100)
                loaded = model if isinstance(model, rl.Model) else rl.load(model)
                rl.explore(loaded, time_limit=time_limit, **options).save(pages[key])
        return pages[key].as_uri()

    return write


@pytest.fixture
def exported(cli, tmp_path):
    """One hypothesis's entry in `region --json`."""

    def entry(model, declared, *flags):
        rl.save(model, tmp_path / "model.json")
        regions = cli("region", tmp_path / "model.json", "--json", *flags).json["regions"]
        return next(part for part in regions if part["declared"] == declared)

    return entry
