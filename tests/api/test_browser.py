"""Swagger UI in a real browser, with every other host unreachable."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import serve

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=60_000)


@pytest.fixture
def page(program):
    chromium = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_page()
        browser.close()


def execute(page, operation, file=None):
    block = page.locator(f"#operations-gamma-poisson-gamma_poisson_{operation}")
    block.locator(".opblock-summary-control").click()
    if file:
        block.locator("input[type=file]").set_input_files(file)
    block.get_by_role("button", name="Execute").click()
    reply = block.locator(".live-responses-table tbody")
    expect(reply.locator(".response-col_status")).to_have_text("200")
    return reply


def test_examples_run_unedited_with_a_token(page):
    with serve(tokens="open-sesame") as server:
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize").click()
        page.locator(".auth-container input").fill("open-sesame")
        page.locator(".auth-btn-wrapper .authorize").click()
        page.locator(".btn-done").click()
        page.locator("#operations-tag-gamma-poisson").click()
        expect(execute(page, "update")).to_contain_text('"shape": 17')
        for operation in ("plot", "plot_by_url", "compare_plot"):
            expect(execute(page, operation).locator("img")).to_have_js_property("naturalWidth", 800)
        expect(execute(page, "table")).to_contain_text("meadow")


def test_a_file_can_be_uploaded(page, server):
    page.goto(f"{server.url}/docs")
    page.locator("#operations-tag-gamma-poisson").click()
    file = {"name": "counts.csv", "mimeType": "text/csv", "buffer": b"group,events,exposure\nmarsh,4,2\n"}
    expect(execute(page, "table", file)).to_contain_text("marsh")
