"""The time from dragging a slider of the live page to the new picture, in headless Chromium.

Run `python benchmarks/explorer.py [MODEL ...]`. It needs Playwright, and Chromium on the PATH.
Times are wall times, taken in the page: from the mouse's own event until the frame that holds
the new region has been painted.
"""

import shutil
import signal
import subprocess
import sys

import numpy as np
from playwright.sync_api import Page, sync_playwright

MODELS = ("pipeline", "machine-faults")
MOVES, WARM_UP_MOVES = 60, 3
TARGET_MS = 100

# A timer set in an animation frame fires once that frame has been painted.
STOPWATCH = """() => {
  window.times = [];
  let moved;
  addEventListener("pointermove", (event) => (moved = event.timeStamp), true);
  new MutationObserver(() => {
    const started = moved;
    moved = null;
    const stop = () => times.push(performance.now() - started);
    if (started) requestAnimationFrame(() => setTimeout(stop));
  }).observe(document.getElementById("drawing"), { childList: true });
}"""


def drag_times(page: Page, address: str) -> np.ndarray:
    """Milliseconds for each step of one drag along the first budget's slider."""
    page.goto(address)
    page.wait_for_selector("#picture[aria-busy=false]", timeout=300_000)
    box = page.get_by_role("slider").first.bounding_box()
    assert box is not None
    height = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.1 * box["width"], height)
    page.mouse.down()
    page.wait_for_selector("#picture[aria-busy=false]")
    page.evaluate(STOPWATCH)
    for count, share in enumerate(np.linspace(0.13, 0.95, WARM_UP_MOVES + MOVES), start=1):
        page.mouse.move(box["x"] + share * box["width"], height)
        page.wait_for_function("(count) => times.length >= count", arg=count)
    page.mouse.up()
    return np.array(page.evaluate("times")[WARM_UP_MOVES:])


def main() -> None:
    print(f"| Model | Median, ms | 90th percentile, ms | Median under {TARGET_MS} ms |")
    print("|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for model in sys.argv[1:] or MODELS:
            command = [sys.executable, "-m", "regionlab", "explore", model]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(command, text=True, **pipes) as server:
                try:
                    times = drag_times(page, server.stdout.readline().strip())
                finally:
                    server.send_signal(signal.SIGINT)
            median, high = np.percentile(times, [50, 90])
            print(
                f"| {model} | {median:.0f} | {high:.0f} | {'yes' if median < TARGET_MS else 'no'} |"
            )


if __name__ == "__main__":
    main()
