"""Swagger UI in a real browser, with every other host unreachable."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from conjugate_api.families import BY_MEASUREMENT, FAMILIES
from tests.browsers import chromium
from tests.servers import serve

expect.set_options(timeout=60_000)


COUNTS = {"name": "counts.csv", "mimeType": "text/csv", "buffer": b"group,events,exposure\nmarsh,4,2\n"}


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as opened:
        yield opened


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context() as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        yield opened
    assert faults == []


def pick(page, family):
    page.locator(f'nav a[href="#/{family}"]').click()


def toggle(page, operation, family="gamma-poisson"):
    block = page.locator(f"#operations-{family}-{family.replace('-', '_')}_{operation}")
    block.locator(".opblock-summary-control").click()
    return block


def field(block, name):
    return block.locator(f'[data-property-name="{name}"]').locator("input:not([type=checkbox]), textarea")


def execute(block, status=200):
    if (clear := block.get_by_role("button", name="Clear")).count():
        clear.click()
    block.get_by_role("button", name="Execute").click()
    reply = block.locator(".live-responses-table tbody")
    expect(reply.locator(".response-col_status")).to_have_text(str(status))
    return reply


def save(page, reply):
    with page.expect_download() as download:
        reply.get_by_role("link", name="Save").click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def test_examples_run_unedited_and_a_token_serves_every_family(page):
    with serve(tokens="open-sesame") as server:
        page.goto(f"{server.url}/docs")
        expect(execute(toggle(page, "compare", "beta-binomial"), 401)).to_contain_text("press Authorize")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".auth-container input").fill("open-sesame")
        page.locator(".auth-btn-wrapper .authorize").click()
        page.locator(".btn-done").click()
        first = toggle(page, "update", "beta-binomial")
        answer = json.loads(execute(first).locator(".highlight-code code").inner_text())
        assert list(answer)[:3] == ["explanation", "warnings", "posterior"]
        documented = first.locator('.responses-table:not(.live-responses-table) [data-code="200"]')
        expect(documented.locator(".highlight-code")).to_have_count(0)  # no invented answer stands beside the real one
        documented.get_by_text("Its fields").click()
        expect(documented).to_contain_text("log_marginal_likelihood")
        pick(page, "gamma-poisson")
        for operation in ("plot", "plot_by_url", "compare_plot"):
            expect(execute(toggle(page, operation)).locator("img")).to_have_js_property("naturalWidth", 800)
        pick(page, "beta-binomial")
        expect(first.locator("textarea")).to_contain_text('"trials": 100')
        first.get_by_role("button", name="Execute").click()
        expect(first.locator(".live-responses-table")).to_contain_text('"alpha": 20.5')


def test_a_table_comes_only_from_the_readers_file_or_pasted_cells(page, server):
    page.goto(f"{server.url}/docs#/gamma-poisson")
    block = toggle(page, "table")
    field(block, "file").set_input_files(COUNTS)
    expect(execute(block)).to_contain_text("marsh")
    expect(execute(block)).to_contain_text("4.5")  # the shape: 4 events, and Jeffreys' half

    toggle(page, "table")
    toggle(page, "table")
    expect(field(block, "file")).to_have_value("")
    expect(execute(block, 422)).to_contain_text("file")

    field(block, "text").fill("group\tevents\texposure\nfen\t7\t3\nFen\t1\t3")
    expect(execute(block, 422)).to_contain_text("differs only in case")  # the form does not choose `labels`
    field(block, "text").fill("group\tevents\texposure\nfen\t7\t3\nbog\t1\t3")
    field(block, "prior").fill('{"shape": 100, "rate": 1}')
    expect(execute(block)).to_contain_text("107")
    block.get_by_role("button", name="Reset").click()
    expect(field(block, "text")).to_have_value("")
    expect(field(block, "prior")).to_have_value('{"name": "jeffreys"}')
    field(block, "file").set_input_files(COUNTS)
    block.get_by_label("Media Type").first.select_option("text/csv")
    name, content = save(page, execute(block))
    assert (name, b"marsh" in content) == ("gamma-poisson-table.csv", True)

    block.get_by_role("button", name="Reset").click()
    expect(field(block, "file")).to_have_value("")
    execute(block, 422)


def test_an_upload_form_works_as_it_comes_and_keeps_the_brackets_of_a_list(page, server):
    page.goto(f"{server.url}/docs#/gamma-exponential")
    block = toggle(page, "table", "gamma-exponential")
    field(block, "text").fill("group,Depth,events,total_time\nfen,deep,7,30\nbog,low,1,30")
    expect(execute(block)).to_contain_text("fen")
    for name, typed in {"group_by": '["group", "Depth"]', "quantiles": "[0.05]", "thresholds": "[0.125, 0.5]"}.items():
        field(block, name).fill(typed)
    reply = execute(block)
    for shown in ("fen / deep", '"p": 0.05', '"threshold": 0.125'):
        expect(reply).to_contain_text(shown)


def test_pictures_show_and_save_in_the_format_that_either_menu_picks(page, server):
    page.goto(f"{server.url}/docs#/gamma-poisson/gamma_poisson_plot")
    block = page.locator(".opblock.is-open")
    expect(block.locator("textarea")).to_contain_text('"x_label": "Rate"')
    for media_type, chosen, ending, mark in [
        ("image/png", "", "png", b"PNG"),
        ("image/svg+xml", "", "svg", b"<svg"),
        ("image/png", "svg", "svg", b"<svg"),
    ]:
        block.get_by_label("Media Type").first.select_option(media_type)
        block.locator('[data-param-name="format"] select').select_option(chosen)
        reply = execute(block)
        expect(reply.locator("img")).not_to_have_js_property("naturalWidth", 0)
        name, content = save(page, reply)
        assert (name, mark in content[:500]) == (f"gamma-poisson-plot.{ending}", True)


def test_a_slip_in_the_json_gets_the_place_and_the_right_form(page, server):
    page.goto(f"{server.url}/docs")
    block = toggle(page, "update", "beta-binomial")
    slips = {"25%": "0.25, not 25%", ".25": "0.25, not .25", "0.1 0.2": "A comma goes between", "jeffreys": "quotes"}
    for typed, advice in slips.items():
        block.locator("textarea").fill(f'{{"prior": {{"name": "uniform"}},\n"thresholds": [{typed}]}}')
        reply = execute(block, 400)
        expect(reply).to_contain_text("line 2")
        expect(reply).to_contain_text(advice)
    block.locator("textarea").fill('{"prior": {"name": "uniform"}, "title": "Clicks"}')
    expect(execute(block, 422)).to_contain_text("it belongs in `figure`")


def test_the_families_can_be_read_and_picked_before_swagger_ui_arrives(page, server):
    waiting = []
    page.route("**/swagger-ui-bundle.js", lambda route: waiting.append(route))
    page.goto(f"{server.url}/docs", wait_until="commit")
    pick(page, "weibull")
    waiting[0].continue_()
    expect(toggle(page, "update", "weibull").locator("textarea")).to_contain_text('"observed"')


def test_a_family_that_cannot_be_loaded_is_named_and_can_be_retried(page, server):
    page.goto(f"{server.url}/docs")
    old = page.locator("#operations-beta-binomial-beta_binomial_update")
    expect(old).to_be_visible()
    page.context.set_offline(True)
    pick(page, "gamma-poisson")
    expect(page.get_by_role("alert")).to_contain_text("gamma-poisson could not be loaded")
    expect(old).to_be_hidden()
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(toggle(page, "update").locator("textarea")).to_contain_text('"exposure"')
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_phone_shows_every_family_in_its_group_and_needs_no_sideways_scrolling(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/docs")
    assert page.locator("nav h2").all_inner_texts()[:-1] == list(BY_MEASUREMENT)
    for name, family in FAMILIES.items():
        link = page.locator(f'nav a[href="#/{name}"]')
        expect(link).to_contain_text(family.measures)
        assert link.bounding_box()["width"] > 340
    longest = max(FAMILIES, key=len)
    pick(page, longest)
    block = toggle(page, "plot", longest)
    assert page.locator(".opblock-tag small").first.bounding_box()["width"] > 200
    expect(execute(block).locator("img")).to_have_js_property("naturalWidth", 350)
    assert block.locator("img").bounding_box()["width"] > 330  # so its text is shown at nearly its own size
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert f"{server.url}/openapi.json" not in requested
