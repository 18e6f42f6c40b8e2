import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import regionlab as rl
from regionlab.explorer import fields
from tests.explorer.browsing import settled

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
# Time limits must not decide a test on a busy machine.
PATIENCE_SECONDS = 120


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        installed = [*map(shutil.which, BROWSERS), playwright.chromium.executable_path]
        found = next((path for path in installed if path and Path(path).exists()), None)
        if found is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
        expect.set_options(timeout=1000 * PATIENCE_SECONDS)
        yield playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def tabs(browser):
    """One tab for each kind of device, since opening one costs more than most tests do."""
    opened, problems = {}, []

    def tab(**device):
        key = repr(device)
        if key not in opened:
            page = opened[key] = browser.new_context(**(LAPTOP | device)).new_page()
            page.set_default_timeout(1000 * PATIENCE_SECONDS)
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("request", lambda request: _note_request(page, request, problems))
        return opened[key]

    return tab, problems


def _note_request(page, request, problems):
    is_elsewhere = urlsplit(request.url).netloc not in ("", urlsplit(page.url).netloc)
    if is_elsewhere and not request.is_navigation_request():
        problems.append(request.url)


@pytest.fixture
def visit(tabs):
    """Opens an address. A script's error, or a request to anywhere else, fails the test."""
    tab, problems = tabs

    def open_page(address, **device):
        page = tab(**device)
        page.goto(address)
        page.evaluate("scrollTo(0, 0)")
        return settled(page)

    problems.clear()
    yield open_page
    assert not problems


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The address of a model's offline page, whose sliders have only the stops asked for."""
    folder = tmp_path_factory.mktemp("pages")

    def write(model, *, stops=(), **options):
        path = folder / f"{len(list(folder.iterdir()))}.html"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(fields, "SLIDER_SHARES", stops)
            loaded = model if isinstance(model, rl.Model) else rl.load(model)
            rl.explore(loaded, time_limit=PATIENCE_SECONDS, **options).save(path)
        return path.as_uri()

    return write


@pytest.fixture
def exported(cli, tmp_path):
    """One hypothesis's entry in `region --json`."""

    def entry(model, declared, *flags):
        rl.save(model, tmp_path / "model.json")
        regions = cli("region", tmp_path / "model.json", "--json", *flags).json["regions"]
        return next(part for part in regions if part["declared"] == declared)

    return entry
