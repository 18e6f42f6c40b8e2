"""Chromium and Firefox, both driven through the W3C's WebDriver BiDi.

Firefox speaks it by itself, and Chromium through chromedriver. Playwright cannot drive the Firefox
that systems install. Nothing here sleeps for a set time: each step waits for its condition.
"""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import websocket

PROGRAMS = {
    "chromium": [("chromedriver",), ("chromium", "chromium-browser", "google-chrome")],
    "firefox": [("firefox-esr", "firefox")],
}
# Neither browser can look up a name or use a proxy, so all that it reaches is on loopback.
CHROMIUM_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    # Starting a process for each page and each part of the window would take a third of the time.
    "--disable-site-isolation-trials",
    "--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "RenderDocument,PaintHolding",
    "--disable-extensions",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # The page must have the focus, though there is no screen, and keep it after a download.
    "focusmanager.testmode": True,
    "browser.download.alwaysOpenPanel": False,
    # Downloads go to browser.download.dir, and are not opened.
    "browser.download.folderList": 2,
    "browser.download.viewableInternally.enabledTypes": "",
    "pdfjs.disabled": True,
    # As for Chromium: fewer processes, and none of the window's own pages.
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.processCount": 1,
    "extensions.webextensions.remote": False,
    "network.process.enabled": False,
    "media.rdd-process.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.translations.enable": False,
    "places.history.enabled": False,
    "ui.prefersReducedMotion": 1,
}
LAPTOP, PHONE = (1366, 768), (375, 667)
# Time limits must not decide a test on a busy machine.
PATIENCE_SECONDS = 120
KEYS = {
    **{"Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008", "Control": "\ue009"},
    **{"Escape": "\ue00c", "End": "\ue010", "Right": "\ue014", "Down": "\ue015"},
    "Backspace": "\ue003",
}

# A target is a CSS selector, or that with " | " and a part of the element's label or text.
FIND = """(target) => {
  const [selector, words] = target.split(" | ");
  const label = (e) => e.ariaLabel ?? e.labels?.[0]?.textContent ?? e.textContent;
  return [...document.querySelectorAll(selector)].filter((e) => !words || label(e).includes(words));
}"""
# The middle of the element, once it is in view and enabled, and nothing covers it.
REACH = """(found) => {
  const [e] = found.filter((e) => e.checkVisibility());
  if (!e || e.matches(":disabled")) return null;
  const middleOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
  const middle = () => middleOf(e.getBoundingClientRect());
  const isClear = () => e.contains(document.elementFromPoint(...middle()));
  if (!isClear()) e.scrollIntoView({ block: "center" });
  return isClear() && middle();
}"""
# The picture is drawn again in the frame after its box changes size.
IS_SETTLED = """async () => {
  const isSettled = () => document.querySelector("#picture")?.ariaBusy === "false";
  for (const end = Date.now() + 1000; !isSettled() && Date.now() < end; )
    await new Promise((resolve) => setTimeout(resolve, 10));
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  return isSettled();
}"""
REPORT_REQUESTS = """() => addEventListener("securitypolicyviolation", (event) => {
  throw new Error(`The page asked for ${event.blockedURI}`);
})"""


def installed(browser):
    """The paths of the programs that it needs, or None."""
    found = [next(filter(None, map(shutil.which, names)), None) for names in PROGRAMS[browser]]
    return found if all(found) else None


def until(condition):
    """The first true value of `condition()`. One that asserts is tried until it passes."""
    start = time.monotonic()
    while True:
        try:
            result = condition()
            assert result, "the condition was never met"
            return result
        except AssertionError:
            if (waited := time.monotonic() - start) > PATIENCE_SECONDS:
                raise
            # Asking often would take the processor from what is awaited.
            time.sleep(min(0.02 + waited / 4, 0.5))


@contextmanager
def opened(browser):
    """A `Tab` in a new headless browser."""
    programs = installed(browser)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log, downloads, capabilities = Path(folder, "log"), Path(folder, "downloads"), {}
        downloads.mkdir()
        if browser == "firefox":
            preferences = FIREFOX_PREFERENCES | {"browser.download.dir": str(downloads)}
            lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items())
            Path(folder, "user.js").write_text("".join(lines))
            flags = ["--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
        else:
            flags = ["--port=0"]
            capabilities["goog:chromeOptions"] = {
                "binary": programs[1],
                "args": CHROMIUM_FLAGS,
                "prefs": {"download.default_directory": str(downloads)},
            }
        with (
            log.open("w") as stream,
            subprocess.Popen([programs[0], *flags], stdout=stream, stderr=stream) as process,
        ):
            try:
                announcement = r"(?:ws://127.0.0.1:|successfully on port )(\d+)\D"
                port = until(lambda: re.search(announcement, log.read_text()))[1]
                tab = Tab(browser, port, capabilities, downloads)
                try:
                    yield tab
                finally:
                    tab.send("browser.close" if browser == "firefox" else "session.end")
            finally:
                process.terminate()


class Tab:
    """`errors` collects the errors of the pages' scripts."""

    def __init__(self, browser, port, capabilities, downloads):
        self.browser, self.errors, self._downloads, self._ids = browser, [], downloads, count()
        self._socket = websocket.create_connection(
            f"ws://127.0.0.1:{port}/session",
            PATIENCE_SECONDS + 30,
            suppress_origin=True,
            skip_utf8_validation=True,
            http_no_proxy=["127.0.0.1"],
        )
        self.send("session.new", capabilities={"alwaysMatch": capabilities})
        self._context = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.activate", context=self._context)
        self.send("session.subscribe", events=["log.entryAdded"])
        if browser == "chromium":  # In Firefox 140, any such script raises an error in the page.
            self.send("script.addPreloadScript", functionDeclaration=REPORT_REQUESTS)
        self._size = None

    def send(self, method, **parameters):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            event = message.get("params", {})
            if event.get("type") == "javascript" and event["level"] == "error":
                self.errors.append(event["text"])
        assert message["type"] == "success", message
        return message["result"]

    def run(self, function, *arguments):
        """Call a JavaScript function in the page, with arguments and a result that are JSON."""
        result = f"await ({function})(...{json.dumps(arguments)})"
        call = f"(async () => JSON.stringify({result} ?? null))()"
        target = {"context": self._context}
        outcome = self.send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return json.loads(outcome["result"]["value"])

    def on(self, target, function, *arguments):
        """Call a function with the list of the elements that are `target`."""
        call = f"(target, ...rest) => ({function})(({FIND})(target), ...rest)"
        return self.run(call, target, *arguments)

    # Going places

    def resize(self, size):
        if size != self._size:
            viewport = dict(zip(("width", "height"), size, strict=True))
            self.send("browsingContext.setViewport", context=self._context, viewport=viewport)
            self._size = size

    def go(self, address):
        self.send("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self._context, wait="complete")
        return self.settled()

    def back(self, steps=1):
        before = self.address
        self.run("(steps) => void setTimeout(() => history.go(-steps))", steps)
        until(lambda: self.address != before)
        return self.settled()

    @property
    def address(self):
        return self.run("() => location.href")

    def settled(self):
        until(lambda: self.errors or self.run(IS_SETTLED))
        assert not self.errors
        return self

    # Reading

    def texts(self, target):
        return self.on(target, "(found) => found.map((e) => e.innerText ?? e.textContent)")

    def text(self, target):
        return "\n".join(self.texts(target))

    def values(self, target, name="value"):
        """A property of each element."""
        return self.on(target, "(found, name) => found.map((e) => e[name])", name)

    def attributes(self, target, name):
        return self.on(target, "(found, name) => found.map((e) => e.getAttribute(name))", name)

    def boxes(self, target):
        """[element, (left, top, right, bottom)], of those that are visible."""
        boxes = self.on(
            target,
            "(all) => all.filter((e) => e.checkVisibility()).map((e) => e.getBoundingClientRect())",
        )
        sides = [[box[side] for side in ("left", "top", "right", "bottom")] for box in boxes]
        return np.array(sides).reshape(-1, 4)

    def middles(self, target):
        return self.boxes(target).reshape(-1, 2, 2).mean(axis=1)

    def sees(self, target, words=""):
        """Wait until a visible element has these words."""
        visible = "(all) => all.filter((e) => e.checkVisibility()).map((e) => e.textContent)"

        def is_seen():
            assert any(words in text for text in self.on(target, visible)), self.texts(target)
            return True

        until(is_seen)

    def screenshot(self):
        """PNG, in base 64."""
        return self.send("browsingContext.captureScreenshot", context=self._context)["data"]

    # Acting

    def reach(self, target):
        return np.array(until(lambda: self.on(target, REACH)))

    def pointer(self, *steps, kind="mouse"):
        """Each step is a pixel to move to, "down", "up", or milliseconds to rest."""

        def action(step):
            if isinstance(step, str):
                return {"type": f"pointer{step.title()}", "button": 0}
            if isinstance(step, int):
                return {"type": "pause", "duration": step}
            return {"type": "pointerMove", "x": round(step[0]), "y": round(step[1])}

        source = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}}
        self._perform(source | {"actions": [*map(action, steps)]})

    def click(self, target):
        self.pointer(self.reach(target), "down", "up")

    def keys(self, *keys):
        """Each is a key's name, such as "Enter" or "Shift+Tab", or else text to type."""
        actions = []
        for key in keys:
            is_named = key.split("+")[0] in KEYS
            for chord in [[KEYS.get(k, k) for k in key.split("+")]] if is_named else key:
                actions += [{"type": "keyDown", "value": value} for value in chord]
                actions += [{"type": "keyUp", "value": value} for value in reversed(chord)]
        self._perform({"type": "key", "id": "keys", "actions": actions})

    def choose(self, target, words):
        """An option of a list. No protocol reaches into the list that a browser pops up."""
        choose = """([list], words) => {
          const option = [...list.options].find((option) => option.text.includes(words));
          if (!option || option.matches(":disabled") || list.matches(":disabled")) return false;
          option.selected = true;
          return list.dispatchEvent(new Event("change", { bubbles: true }));
        }"""
        until(lambda: self.on(target, choose, words))
        return self.settled()

    def download(self, target):
        """The path of the file that a click gives. Not every Firefox has events for downloads."""

        def finished():
            # Until then, a browser has a hidden file, one with a second suffix, or an empty one.
            paths = list(self._downloads.iterdir())
            is_named = len(paths) == 1 and re.fullmatch(r"[\w-]+\.[a-z]{3,4}", paths[0].name)
            if is_named and paths[0].suffix != ".part":
                with suppress(FileNotFoundError):  # Firefox's first, empty file is soon renamed.
                    return paths[0].stat().st_size and paths[0]

        self.click(target)
        path, folder = until(finished), self._downloads.with_name(f"download-{next(self._ids)}")
        folder.mkdir()
        return path.rename(folder / path.name)

    def _perform(self, source):
        self.send("input.performActions", context=self._context, actions=[source])
