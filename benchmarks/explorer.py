"""The time from dragging a slider of the live page to the new picture, in headless Chromium.

Run `python -m benchmarks.explorer [MODEL ...]`, since it drives the browser as the tests do. It
needs Chromium and chromedriver on the PATH.
Times are wall times, taken in the page: from the mouse's own event until the frame that holds
the new region has been painted.
"""

import sys

import numpy as np

from tests.explorer.browsers import LAPTOP, Tab, opened
from tests.explorer.browsing import along, serving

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
UNTIL_PAINTED = """async (count) => {
  while (times.length < count) await new Promise(requestAnimationFrame);
}"""


def drag_times(page: Tab, address: str) -> np.ndarray:
    """Milliseconds for each step of one drag along the first budget's slider."""
    page.go(address)
    start, end = (along(page.settled(), "per slot", share) for share in (0.1, 0.95))
    page.pointer(start, "down")
    page.settled().run(STOPWATCH)
    for count, pixel in enumerate(np.linspace(start, end, 1 + WARM_UP_MOVES + MOVES)[1:], start=1):
        page.pointer(pixel)
        page.run(UNTIL_PAINTED, count)
    page.pointer("up")
    return np.array(page.run("() => times")[WARM_UP_MOVES:])


def main() -> None:
    print(f"| Model | Median, ms | 90th percentile, ms | Median under {TARGET_MS} ms |")
    print("|---|---|---|---|")
    with opened("chromium") as page:
        page.resize(LAPTOP)
        for model in sys.argv[1:] or MODELS:
            with serving(model) as (_, address):
                times = drag_times(page, address)
            median, high = np.percentile(times, [50, 90])
            print(
                f"| {model} | {median:.0f} | {high:.0f} | {'yes' if median < TARGET_MS else 'no'} |"
            )


if __name__ == "__main__":
    main()
