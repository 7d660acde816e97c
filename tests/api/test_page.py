"""The page of forms at `/`, as its users meet it."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import xlsxwriter
from playwright.sync_api import expect
from scipy import stats

from tests.browsers import OPEN_JOB, chromium, firefox
from tests.servers import ROOT, serve, wait_until

expect.set_options(timeout=60_000)

EVERY_FORM = """async () => {
  const { JOBS } = await import("./page/jobs/index.js");
  return JOBS.flatMap((job) => job.sources.map((source) => `${job.id}?source=${source.id}`));
}"""
IS_DRAWN = "() => document.querySelector('.picture img')?.naturalWidth > 300"
NEWTS = ROOT / "examples/newts.csv"


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program("chromium")) as opened:
        yield opened


@pytest.fixture
def page(browser, server):
    """It fails the test on any script error, and on anything that the content security policy blocks."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        opened.goto(server.url)
        yield opened
    assert faults == []


def open_job(page, fragment):
    return page.evaluate(OPEN_JOB, fragment)


def answer(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return page.locator(".answer").inner_text()


def enter(page, typed):
    """Fills in boxes and picks from lists, by their labels, and gives the answer."""
    for label, text in typed.items():
        control = page.locator("form").get_by_label(re.compile(f"^{label}")).first
        if control.evaluate("(element) => element.tagName") == "SELECT":
            control.select_option(label=text)
        else:
            control.fill(text)
    return answer(page)


def type_in_turn(page, first, *others):
    page.keyboard.type(first)
    for text in others:
        page.keyboard.press("Tab")
        page.keyboard.type(text)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    return answer(page)


def error_beside(page, name):
    return page.locator(f'[id="error-{name}"]').inner_text()


def save(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def in_percent(distribution):
    median, lower, upper = (f"{100 * value:#.3g}%" for value in distribution.ppf([0.5, 0.025, 0.975]))
    return f"about {median}, with a 95% chance that it lies between {lower} and {upper}."


def check_examples(page, forms):
    for form in forms:
        text = open_job(page, form)
        assert "for the example" in text, (form, text)
        assert not re.search(r"undefined|NaN|null|Infinity|\[object| —\.", text), (form, text)
        assert page.evaluate("() => document.querySelector('.warning')?.innerText") is None, form
        assert page.evaluate(IS_DRAWN), form
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), form


def test_every_example_has_an_answer_and_a_picture_with_no_warning_on_a_phone(page, server):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    forms = page.evaluate(EVERY_FORM)
    assert len(forms) > 30
    check_examples(page, forms)
    assert (
        page.evaluate("() => { const { width, naturalWidth } = document.images[1]; return width / naturalWidth }") > 0.9
    )
    routes = re.compile(rf"{server.url}/v1/[a-z/-]+(\?format=svg)?|blob:.*|.*/icon.svg")
    assert [url for url in requested if not routes.fullmatch(url)] == []


def test_firefox_answers_every_question_and_takes_keys_and_a_file(program, server, tmp_path):
    with firefox(program("firefox-esr"), tmp_path) as page:

        def shows(text):
            return wait_until(lambda: text in page.evaluate("() => document.querySelector('.answer').innerText"))

        page.goto(server.url)
        first_jobs = page.evaluate("() => [...document.querySelectorAll('h2 a')].map(({ hash }) => hash).join()")
        check_examples(page, first_jobs.split(","))
        open_job(page, "proportion?source=boxes")
        page.evaluate("() => document.querySelector('form input').select()")
        page.press("7\ue00440")  # the sign between the numbers is the Tab key
        shows(in_percent(stats.beta(7.5, 33.5)))
        open_job(page, "compare-rates?source=table")
        page.choose_file(NEWTS)
        shows("minus Alder")
        page.evaluate("() => document.querySelector('[aria-label=\"Save CSV: Groups\"]').click()")
        saved = tmp_path / "newts-compare-rates-groups.csv"
        wait_until(lambda: saved.exists() and b"Alder" in saved.read_bytes())


def test_a_keyboard_is_enough_and_the_answer_follows_it(page):
    def tab_to(name):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("() => (document.activeElement.labels?.[0] ?? document.activeElement).innerText") == name:
                return
        pytest.fail(f"Tab never reaches {name}")

    tab_to("A proportion")
    page.keyboard.press("Enter")
    tab_to("Successes")
    type_in_turn(page, "45", "1,200")
    assert in_percent(stats.beta(45.5, 1155.5)) in answer(page)
    assert "for the example" not in answer(page)
    expect(page.get_by_label("Out of")).to_be_focused()
    type_in_turn(page, "", "3,5 %")
    assert f"above 3.5% is {stats.beta(45.5, 1155.5).sf(0.035):.1%}" in answer(page)


def test_an_error_stands_beside_its_field_in_place_of_the_answer(page):
    open_job(page, "compare-proportions")
    assert "The chance" not in enter(page, {"Successes, row 2": "2000"})
    assert error_beside(page, "2/data/successes") == "This must not be more than “Out of”."
    expect(page.get_by_label("Successes, row 2")).to_have_attribute("aria-invalid", "true")
    enter(page, {"Successes, row 2": "ten", "Group, row 2": "A"})
    assert (error_beside(page, "2/data/successes"), error_beside(page, "2/name")) == (
        "“ten” is not a number.",
        "There is another “A”.",
    )
    assert "needs “Successes”" in enter(page, {"Successes, row 2": "", "Group, row 2": "B"})
    expect(page.locator("[aria-invalid]")).to_have_count(0)
    open_job(page, "rate")
    enter(page, {"Exposure": "1,250"})
    assert "Type 1250 or 1.250" in error_beside(page, "data/exposure")


def test_groups_are_added_and_removed_and_the_first_is_the_control(page):
    open_job(page, "compare-proportions")
    press(page, "Add a group")
    type_in_turn(page, "__proto__", "300", "1500")
    assert "The chance that __proto__ has the highest proportion is over 99.9%" in answer(page)
    text = press(page, "Remove row 1")
    assert ("__proto__ minus B" in text, "minus A" in text) == (True, False)
    assert "The chance that B has the lowest" in enter(page, {"Better is": "Lower"})


def test_a_prior_is_stated_in_plain_terms_and_seen_and_a_conflict_is_undone_by_a_button(page):
    open_job(page, "proportion")
    expect(page.locator("form")).to_contain_text("Jeffreys")
    text = enter(page, {"What you knew": "A best guess, and its worth", "Best guess": "80", "Worth": "50"})
    assert in_percent(stats.beta(60, 90)) in text
    expect(page.locator("form img")).to_be_visible()
    assert in_percent(stats.beta(20.5, 80.5)) in press(page, "Use the default prior")
    expect(page.locator(".warning, form img")).to_have_count(0)
    page.go_back()
    expect(page.get_by_label("Best guess")).to_have_value("80")


def test_every_way_to_state_a_prior_gives_an_answer_and_is_drawn(page):
    forms = page.evaluate("""async () => {
      const { JOBS } = await import("./page/jobs/index.js");
      const stated = (job) => job.priors.filter(({ fields }) => fields && fields[0].kind !== "stored");
      const names = (fields) => fields.map(({ name }) => name);
      const each = (job) => stated(job).map(({ id, fields }) => [job.family + id, [job.id, id, names(fields)]]);
      return [...new Map(JOBS.flatMap(each).reverse()).values()];
    }""")
    assert len(forms) > 12
    near_the_prior = "true_values/0/Control=2.5&true_values/0/Treatment=7"
    for job, prior, names in forms:
        typed = "&".join(f"{name}={'20 35 50' if name.endswith('values') else 2 + at}" for at, name in enumerate(names))
        assert "Share or repeat" in open_job(page, f"{job}?prior={prior}&{typed}&{near_the_prior}"), (
            job,
            prior,
            answer(page),
        )
        expect(page.locator("form img"), f"{job} {prior}").to_be_visible()


def test_a_posterior_carries_on_to_more_data_and_into_a_design(page):
    open_job(page, "proportion")
    assert "needs “Successes” and “Out of”" in press(page, "Add more data")
    type_in_turn(page, "10", "50")
    assert in_percent(stats.beta(30.5, 120.5)) in answer(page)
    press(page, "Size a study with this as the control")
    assert "You need" in enter(page, {"Control": "20", "Treatment": "40"})
    sent = json.loads(page.locator(".sharing pre").first.text_content().split("'")[-2])
    assert sent["groups"] == {"Control": {"prior": {"alpha": 30.5, "beta": 120.5}}, "Treatment": {}}
    assert sent["prior"] == {"name": "jeffreys"}


@pytest.mark.parametrize("job", ["mean", "shares", "compare-rates", "regression", "counts-over-time?moves=drift"])
def test_the_same_data_again_narrow_a_carried_result(page, job):
    def last_interval():
        cells = page.locator(".answer table").first.locator("tr").nth(1).locator("td").all_inner_texts()
        return float(cells[3].strip("%")) - float(cells[2].strip("%"))

    open_job(page, job)
    before = last_interval()
    data = page.locator("form > section").first.locator("input:visible, textarea")
    typed = [box.input_value() for box in data.all()]
    press(page, "Add more data")
    for box, text in zip(data.all(), typed, strict=True):
        box.fill(text)
    answer(page)
    assert last_interval() < 0.85 * before


def test_a_study_is_sized_as_the_textbook_formula_says(page):
    size = 2 * (12 * stats.norm.ppf([0.95, 0.8]).sum() / 5) ** 2
    assert f"You need {int(size) + 1} values in each group" in open_job(page, "size-two-means")
    answer = enter(page, {"Looks": "3"})
    assert "At each of 3 looks" in answer
    assert "values in the treatment group on average" in answer
    assert "No size up to 20 " in open_job(page, "size-mean?max_size=2e1")
    assert "You need 36 values" in press(page, "Try ten times the size")


@pytest.mark.parametrize("pasted", ["4\n5\n9", "4, 5, 9", "4 5 9", "4,5,9", "Length\n4\n5\n9", "a\t4\nb\t5\nc\t9\n"])
def test_pasted_values_lose_no_row_whether_or_not_they_have_a_header(page, pasted):
    open_job(page, "mean")
    assert "The mean is about 6.0," in enter(page, {"Cells": pasted})


def test_doubts_about_a_table_are_said_and_a_button_settles_them(page):
    open_job(page, "mean")
    assert "“4” is not among the data" in enter(page, {"Cells": "a,4\nb,5\nc,9\nd,7\ne,6"})
    assert "1 row was left out" in enter(page, {"Cells": "Length\n4\nNA\n5\n9"})
    enter(page, {"Cells": 'Length\n"1,234"\n"1,236"\n"1,238"'})
    assert error_beside(page, "text").startswith("The table has '1,234' on line 2")
    assert "about 1.2360" in press(page, "Decimal mark: comma")
    open_job(page, "weibull")
    enter(page, {"Cells": "Days\tStatus\n5\t2\n8\t2\n11\t1\n12\t2\n15\t2"})
    assert "4 failed and 1 " in enter(page, {"Text that means failed": "2", "Text that means still": "1"})


def test_units_that_have_not_failed_lead_to_the_prior_that_they_need(page):
    open_job(page, "weibull")
    enter(page, {"Cells": "900\trunning\n1200\trunning"})
    press(page, "Say what you knew before")
    enter(page, {"From": "3", "To": "2", "Characteristic life": "2000", "Worth": "1"})
    assert "“To” must be above “From”." in page.locator("form").inner_text()
    assert "0 failed and 2 were still going" in enter(page, {"To": "4"})


def test_a_warning_switches_to_the_model_that_it_names_and_keeps_the_data(page):
    open_job(page, "rate?source=table")
    text = enter(page, {"Cells": "0 0 0 9 12 0 0 1 25 2"})
    assert ("vary more" in text, "1 of 1 groups" in text) == (True, False)
    assert "vary more" not in press(page, "Switch to “Patchy counts”")
    expect(page.get_by_label("Cells")).to_have_value("0 0 0 9 12 0 0 1 25 2")
    assert "The mean rate is about" in answer(page)


def test_a_change_is_found_at_any_scale_and_noisy_steps_get_their_weight(page):
    open_job(page, "counts-over-time")
    assert "changed at step 5" in enter(page, {"Cells": "6000 5900 6050 6010 7600 7540 7500 7610"})
    noisy = "1000 1200 850 1100 900 1250 800 1050 950 1180 820 1120 880 1210"
    assert "vary more" in enter(page, {"Cells": noisy})
    assert "No change was found" in press(page, "Give each step a weight")


def test_a_dropped_workbook_offers_its_sheets_and_columns(page):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as workbook:
        for name, slope in {"Spring": 2, "Autumn": -3}.items():
            sheet = workbook.add_worksheet(name)
            sheet.write_row(0, 0, ["Plot id", "Rain", "Growth", "Sun"])
            for row, (noise, sun) in enumerate([(0.01, 3), (-0.01, 1), (-0.01, 4), (0.01, 1), (0, 5), (0, 9)], 1):
                sheet.write_row(row, 0, [row + 10, row, slope * row + noise, sun])
    open_job(page, "regression")
    drop = """(bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "Field trial.xlsx"));
      document.querySelector("form").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, list(content.getvalue()))
    assert re.search(r"unit of Rain, the change in Growth is about (2\.00|1\.99)", answer(page))
    expect(page.locator(".preview .picked").first).to_have_text("Rain")
    assert re.search(r"is 10, a new Growth is about \u221230\.0", enter(page, {"Sheet": "Autumn", "Predict the": "10"}))
    page.get_by_role("checkbox", name="Sun").check()
    assert "held fixed" in answer(page)
    assert "but not the table" in answer(page)
    assert save(page, "Save SVG")[0] == "field-trial-regression-line.svg"


def test_users_text_stays_text_on_the_page_and_in_what_is_saved(page):
    markup, formula = "<img src=x onerror=alert(1)>", '=HYPERLINK("x")'
    open_job(page, "compare-proportions")
    page.get_by_text("More options").click()
    text = enter(page, {"Group, row 1": markup, "Group, row 2": formula, "Picture.s title": "Checkout <b>test</b>"})
    assert f"{formula} minus {markup}" in text
    expect(page.locator("main img")).to_have_count(1)
    name, content = save(page, "Save CSV")
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    assert (name, rows[1][0], rows[2][0]) == ("checkout-b-test-b-groups.csv", markup, f"'{formula}")
    assert float(rows[1][1]) == pytest.approx(stats.beta(80.5, 1420.5).median(), rel=1e-9)
    name, content = save(page, "Save PNG")
    assert (name, content[1:4], int.from_bytes(content[16:20])) == ("checkout-b-test-b.png", b"PNG", 2400)


def test_a_copied_link_restores_the_form_from_its_fragment(page, server):
    open_job(page, "compare-means")
    cells = "Arm\tScore\tAge\nÅ & co\t3\t40\nÅ & co\t4\t50\nÅ & co\t6\t45\n#2\t7\t30\n#2\t9\t31\n#2\t8\t35"
    enter(page, {"Cells": cells})
    shown = enter(page, {"Values": "Age", "Control group": "#2"})
    page.get_by_role("button", name="Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"{server.url}/#")
    other = page.context.new_page()
    other.goto(link)
    expect(other.locator(".picture img")).to_be_visible()
    assert (answer(other), other.get_by_label("Cells").input_value()) == (shown, cells)
    assert "Å & co minus #2 is about 13" in shown


def test_a_lost_network_is_said_and_can_be_retried(page):
    open_job(page, "proportion")
    page.context.set_offline(True)
    assert "could not be reached" in enter(page, {"Successes": "30"})
    page.context.set_offline(False)
    assert in_percent(stats.beta(30.5, 70.5)) in press(page, "Try again")


def test_under_a_prefix_with_a_token_and_few_families_the_copied_programs_run(page, program):
    program("curl")
    with serve(tokens="open-sesame", root_path="/bayes", families="gamma-poisson") as server:
        # This stands for a proxy that strips the prefix, and serves nothing outside it.
        def proxy(route):
            stripped = route.request.url.replace("/bayes/", "/")
            if stripped == route.request.url:
                route.abort()
            elif route.request.method == "POST":
                route.continue_(url=stripped)
            else:
                fetched = server.client.get(stripped)
                route.fulfill(body=fetched.content, headers=dict(fetched.headers))

        page.route(re.compile("^http"), proxy)
        page.goto(f"{server.url}/bayes/")
        expect(page.locator(".questions")).to_contain_text("A rate")
        expect(page.locator(".questions")).not_to_contain_text("A proportion")
        assert "needs a token" in open_job(page, "compare-rates")
        for token, said in {"wrong": "not accepted", "open-sesame": "Radio minus Flyers"}.items():
            page.get_by_label("Token").fill(token)
            assert said in press(page, "Use this token")

        def check_programs(group):
            curl, python = (text.replace("/bayes/", "/") for text in page.locator(".sharing pre").all_text_contents())
            assert "open-sesame" not in curl + python + page.url
            options = {"env": os.environ | {"TOKEN": "open-sesame", "no_proxy": "*"}, "cwd": NEWTS.parent}
            commands = (["sh", "-c", curl], [sys.executable, "-c", python])
            first, second = (json.loads(subprocess.check_output(command, **options)) for command in commands)
            assert group in first.get("comparison", first)["groups"]
            assert first | {"encoding": None} == second | {"encoding": None}

        enter(page, {"Group, row 2": "Rita's $HOME"})
        check_programs("Rita's $HOME")
        press(page, "Paste or upload")
        check_programs("Ditch")
        page.locator("[type=file]").set_input_files(NEWTS)
        answer(page)
        check_programs("Alder")
