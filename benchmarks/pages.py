"""The page of forms beside Swagger UI, in Chromium: `python -m benchmarks.pages`."""

import shutil
import time
from statistics import median

from benchmarks.load import duration, table
from tests.browsers import chromium
from tests.servers import serve

SETTLE = 2  # seconds without work before each step, so that no start-up or earlier step is timed with it

# The times are the page's own, since Playwright polls too slowly. A page may be drawn and still too busy to take a
# click, so it is ready at the end of its last long task, as in Lighthouse's time to interactive.
WATCH = """
let busyUntil = 0;
new PerformanceObserver((tasks) => {
  for (const task of tasks.getEntries()) busyUntil = task.startTime + task.duration;
}).observe({ type: "longtask" });
window.drawn = (test) => new Promise((resolve) => {
  const look = () => (test() ? resolve(performance.now()) : requestAnimationFrame(look));
  requestAnimationFrame(look);
});
window.ready = async (drawnAt) => {
  for (let seen; seen !== busyUntil; ) {
    seen = busyUntil;
    await new Promise((resolve) => setTimeout(resolve, 500));
    await new Promise(requestIdleCallback);
  }
  return Math.max(drawnAt, busyUntil);
};
window.timesTo = (selector) => {
  const shown = drawn(() => document.querySelector(selector));
  return [shown, shown.then(ready)];
};
"""
# For each page: its address, and the element that shows that it is drawn.
FIRST_DRAWINGS = {
    "Swagger UI": ("/docs", ".opblock-tag"),
    "The page: its questions": ("/", ".questions"),
    "The page: a link's form": ("/#compare-proportions", "form input"),
    "The page: a link's answer": ("/#compare-proportions", ".headline"),
    "The page: a link's picture": ("/#compare-proportions", ".picture img"),
}


def first_drawing(browser, server, path, selector):
    """In a new tab with an empty cache, the seconds until the element is drawn, and until the page is ready."""
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(f"{WATCH} window.loaded = Promise.all(timesTo({selector!r}));")
        time.sleep(SETTLE)
        page.goto(f"{server.url}{path}", wait_until="commit")
        return [ms / 1000 for ms in page.evaluate("loaded")]


def main(rounds=7):
    with chromium(shutil.which("chromium")) as browser, serve() as server:
        times = [[first_drawing(browser, server, *each) for each in FIRST_DRAWINGS.values()] for _ in range(rounds)]
    medians = (map(median, zip(*loads, strict=True)) for loads in zip(*times, strict=True))
    rows = [(name, *map(duration, pair)) for name, pair in zip(FIRST_DRAWINGS, medians, strict=True)]
    table(["With an empty cache", "Drawn", "Ready"], rows)


if __name__ == "__main__":
    main()
