import os
from contextlib import ExitStack
from functools import cache

import pytest

import regionlab as rl
from regionlab.explorer import gathering, overlays
from tests.explorer import browsers
from tests.explorer.in_process import served_here

# Loading a page costs more than most tests do. So one that is open is only given its new address,
# once all that is no part of its state has been put back.
START_AGAIN = """(fragment) => {
  document.activeElement.blur();
  document.querySelector("#plot").onpointerleave();
  document.querySelector("#home").click();
  for (const each of document.querySelectorAll("#controls details")) each.open = false;
  for (const each of document.querySelectorAll("html, #controls, #inspector")) each.scrollTop = 0;
  history.pushState(null, "", `#${fragment}`);
  dispatchEvent(new PopStateEvent("popstate"));
}"""


@pytest.fixture(scope="session")
def tabs():
    """One tab in each browser, since opening one costs more than most tests do."""
    with ExitStack() as stack:
        yield cache(lambda browser: stack.enter_context(browsers.opened(browser)))


@pytest.fixture
def browser():
    """The tests of the main jobs have each in turn."""
    return "chromium"


@pytest.fixture
def visit(tabs, browser, monkeypatch):
    """Opens an address. A script's error, or a request to anywhere else, fails the test."""
    if not browsers.installed(browser):
        needed = " and ".join(names[0] for names in browsers.PROGRAMS[browser])
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {needed}.")
    tab = tabs(browser)
    # Offline pages get no other stops or axes than those asked for, and simulations few runs.
    monkeypatch.setattr(gathering, "SLIDER_SHARES", ())
    monkeypatch.setattr(gathering, "MAX_CHOICES_OF_AXES", 0)
    monkeypatch.setattr(overlays, "TRIALS", 100)

    def open_page(address, size=browsers.LAPTOP):
        page, _, fragment = address.partition("#")
        tab.resize(size)
        if tab.address.partition("#")[0] == page:
            tab.run(START_AGAIN, fragment)
        else:
            tab.go(address)
        return tab.settled()

    tab.errors.clear()
    yield open_page
    assert not tab.errors


@pytest.fixture(scope="session")
def live():
    """The address of the live page of an example or a model file."""
    with ExitStack() as stack:
        yield cache(lambda model, **options: stack.enter_context(served_here(model, **options)))


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The address of a model's offline page. It has each hypothesis, and those `parts`."""
    folder, pages = tmp_path_factory.mktemp("pages"), {}
    queue = gathering.Gathering._queue

    def write(model, *parts, stops=(), **options):
        name = model if isinstance(model, str | os.PathLike) else len(pages)
        key = repr([name, parts, stops, options])
        if key not in pages:
            pages[key] = folder / f"{len(pages)}.html"

            def queue_if_wanted(self, part, *job):
                if part in ("hypotheses", "stops", *parts):
                    queue(self, part, *job)

            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(gathering.Gathering, "_queue", queue_if_wanted)
                patch.setattr(gathering, "SLIDER_SHARES", stops)
                patch.setattr(gathering, "MAX_CHOICES_OF_AXES", 100)
                loaded = model if isinstance(model, rl.Model) else rl.load(model)
                rl.explore(loaded, time_limit=browsers.PATIENCE_SECONDS, **options).save(pages[key])
        return pages[key].as_uri()

    return write


@pytest.fixture
def pipeline(written):
    return written("pipeline", "verdict", "nonAdaptive", stops=(0, 0.25))


@pytest.fixture
def exported(cli, tmp_path):
    """One hypothesis's entry in `region --json`."""

    def entry(model, declared, *flags):
        rl.save(model, tmp_path / "model.json")
        regions = cli("region", tmp_path / "model.json", "--json", *flags).json["regions"]
        return next(part for part in regions if part["declared"] == declared)

    return entry
