"""Both pages in Chromium: `python -m benchmarks.swagger [CHECKOUT [ROUNDS]]`.

It times the page of forms beside Swagger UI, and then Swagger UI beside that of any other checkout.
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.load import duration, table
from tests.browsers import chromium
from tests.servers import ROOT, serve

LOADS = ["First load (new server, empty cache)", "Another reader (empty cache)", "Later load"]
MOMENTS = ["families listed", "Swagger UI drawn", "ready for a click"]
STEPS = [*(f"{load}: {moment}" for load in LOADS for moment in MOMENTS), "Open an operation"]
SETTLE = 2  # seconds without work before each step, so that no start-up or earlier step is timed with it
OPERATION = "#operations-beta-binomial-beta_binomial_update"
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
WATCH_SWAGGER = """
const listed = drawn(() => document.body?.innerText.includes("gamma-poisson"));
window.loaded = Promise.all([listed, ...timesTo(".opblock-tag")]);
"""
# For each page: its address, and the element that shows that it is drawn.
FIRST_DRAWINGS = {
    "Swagger UI": ("/docs", ".opblock-tag"),
    "The page: its questions": ("/", ".questions"),
    "The page: a link's form": ("/#compare-proportions", "form input"),
    "The page: a link's answer": ("/#compare-proportions", ".headline"),
    "The page: a link's picture": ("/#compare-proportions", ".picture img"),
}
OPEN = """async (block) => {
  const started = performance.now();
  block.querySelector(".opblock-summary-control").click();
  const filled = () => block.querySelector(".execute") && block.querySelector("textarea")?.value.includes("prior");
  return (await drawn(filled).then(ready)) - started;
}"""


def load(context, server, path="/docs", watch=WATCH_SWAGGER):
    """A new tab, and the seconds until each of the moments."""
    page = context.new_page()
    page.add_init_script(WATCH + watch)
    time.sleep(SETTLE)
    page.goto(f"{server.url}{path}", wait_until="commit")
    return page, [ms / 1000 for ms in page.evaluate("loaded")]


def open_operation(page):
    if not page.locator(OPERATION).count():  # unfolding the family, where that is needed, is not timed
        page.locator('.opblock-tag[data-tag="beta-binomial"]').click()
    time.sleep(SETTLE)
    return page.locator(OPERATION).evaluate(OPEN) / 1000


def one_round(browser, checkout):
    with serve(environment={"PYTHONPATH": str(Path(checkout, "service"))}) as server:
        with browser.new_context() as context:
            page, first = load(context, server)
            opening = open_operation(page)
        with browser.new_context() as context:
            page, another = load(context, server)
            page.close()
            return *first, *another, *load(context, server)[1], opening


def first_drawing(browser, server, path, selector):
    with browser.new_context() as context:
        return load(context, server, path, f"window.loaded = Promise.all(timesTo({selector!r}));")[1]


def compare_pages(browser, rounds):
    with serve() as server:
        times = [[first_drawing(browser, server, *each) for each in FIRST_DRAWINGS.values()] for _ in range(rounds)]
    medians = (map(median, zip(*loads, strict=True)) for loads in zip(*times, strict=True))
    rows = [(name, *map(duration, pair)) for name, pair in zip(FIRST_DRAWINGS, medians, strict=True)]
    table(["With an empty cache", "Drawn", "Ready"], rows)


def compare_checkouts(browser, other, rounds):
    times = [[one_round(browser, checkout) for checkout in (ROOT, other)] for _ in range(rounds)]
    ours, theirs = (map(median, zip(*side, strict=True)) for side in zip(*times, strict=True))
    table(
        ["Step", "This checkout", "The other", "Ratio"],
        [(step, duration(a), duration(b), f"{a / b:.2f}") for step, a, b in zip(STEPS, ours, theirs, strict=True)],
    )


def main(other=None, rounds=7):
    with chromium(shutil.which("chromium")) as browser:
        compare_pages(browser, int(rounds))
        if other:
            compare_checkouts(browser, other, int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
