"""Swagger UI in Chromium, beside that of another checkout: `python -m benchmarks.swagger CHECKOUT [ROUNDS]`."""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.load import duration, table
from tests.servers import CHROMIUM_OFFLINE, ROOT, serve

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
const listed = drawn(() => document.body?.innerText.includes("gamma-poisson"));
const swagger = drawn(() => document.querySelector(".opblock-tag"));
window.loaded = Promise.all([listed, swagger, swagger.then(ready)]);
"""
OPEN = """async (block) => {
  const started = performance.now();
  block.querySelector(".opblock-summary-control").click();
  const filled = () => block.querySelector(".execute") && block.querySelector("textarea")?.value.includes("prior");
  return (await drawn(filled).then(ready)) - started;
}"""


def load(context, server):
    """A new tab, and the seconds until each of the moments."""
    page = context.new_page()
    page.add_init_script(WATCH)
    time.sleep(SETTLE)
    page.goto(f"{server.url}/docs", wait_until="commit")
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


def main(other, rounds=7):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_OFFLINE)
        times = [[one_round(browser, checkout) for checkout in (ROOT, other)] for _ in range(int(rounds))]
    ours, theirs = (map(median, zip(*side, strict=True)) for side in zip(*times, strict=True))
    table(
        ["Step", "This checkout", "The other", "Ratio"],
        [(step, duration(a), duration(b), f"{a / b:.2f}") for step, a, b in zip(STEPS, ours, theirs, strict=True)],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
