import json
import os
import re
import subprocess
import sys
from decimal import Decimal

import pytest

from conjugate_api.api.settings import Settings
from conjugate_api.families import FAMILIES
from tests.calls import ROUTES, ask, codes, leaves, upload
from tests.manual import EXAMPLE, PAGES, SCREENSHOT, run
from tests.servers import ROOT

EXAMPLES = {
    f"{page.stem}-{index}": found for page in PAGES for index, found in enumerate(EXAMPLE.findall(page.read_text()))
}


@pytest.mark.parametrize(("command", "kind", "shown"), EXAMPLES.values(), ids=EXAMPLES)
def test_each_example_gives_what_the_page_shows(server, tmp_path, program, command, kind, shown):
    program("curl")
    result = run(command, server, tmp_path)
    assert (result.returncode != 0) == ('"status"' in shown), result.stdout
    if kind == "json":
        answer = leaves(json.loads(result.stdout))
        for path, figure in leaves(json.loads(shown, parse_float=Decimal)).items():
            rounded = isinstance(figure, Decimal)
            assert answer[path] == (
                pytest.approx(float(figure), abs=0.51 * 10.0 ** figure.as_tuple().exponent) if rounded else figure
            ), path
    for picture in tmp_path.glob("*.png"):
        assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("bandit", "round 1: 5% of views are clicked\nround 40: 11% of views are clicked\n"),
        ("chain_updates", "{'alpha': 54.0, 'beta': 966.0}\n"),
        ("choose_an_arm", "ship C\n"),
        ("warehouse", "ad-3: 2.5%\n"),
    ],
)
def test_example_programs(server, name, ending):
    output = subprocess.check_output(
        [sys.executable, ROOT / f"examples/{name}.py"], env=os.environ | {"API_URL": server.url}, text=True
    )
    assert output.endswith(ending)


def test_choosing_an_arm_waits_for_one_with_no_traffic(server):
    program = (ROOT / "examples/choose_an_arm.py").read_text().replace('    "split": dict.fromkeys(arms, 1),\n', "")
    for arms in ('{"A": (1, 20_000), "B": (0, 0)}', '{"A": (10, 100_000), "B": (0, 200)}'):
        changed = re.sub(r"(?m)^arms = .*", f"arms = {arms}", program)
        environment = os.environ | {"API_URL": server.url}
        output = subprocess.check_output([sys.executable, "-c", changed], env=environment, text=True)
        assert output.endswith("do not ship\n")


def manual(name):
    return (ROOT / f"docs/{name}.md").read_text()


def test_the_tutorial_quotes_the_explanation():
    quoted = " ".join(re.findall(r"(?m)^> (.*)", manual("tutorial"))).strip("… ")
    request = json.loads(EXAMPLE.findall(manual("tutorial"))[-1][0].split("'")[1])
    assert len(quoted) > 100
    assert quoted in ask("gamma-poisson", **request)["explanation"]


def test_the_plain_family_is_too_sure_of_the_bees():
    form = {"columns": {"values": "visits", "exposures": "minutes"}, "group_by": "habitat", "compare": {}}
    answer = upload(
        "gamma-poisson", (ROOT / "examples/bees.csv").read_text(), prior={"name": "jeffreys"}, **form
    ).json()
    assert answer["comparison"]["groups"]["hedge"]["probability_best"] == pytest.approx(0.99999, abs=5e-6)
    assert "overdispersion" in codes(answer)


def test_the_arm_that_earns_less_has_the_higher_median():
    request = json.loads(EXAMPLE.findall(manual("populations"))[-1][0].split("'")[1]) | {"quantity": "median"}
    assert ask("lognormal", "compare", **request)["groups"]["B"]["probability_best"] > 0.99


def test_the_tables_of_families_name_real_fields_and_every_quantity():
    rows = re.findall(r"(?m)^\|[^|]*\| `([a-z-]+)` \|([^|]*)\|([^|]*)\|", manual("families").split("## Parameters")[0])
    described = {name: cells for name, *cells in rows if name in FAMILIES and "](#" not in cells[0]}
    assert described.keys() == FAMILIES.keys()
    for name, (fields, quantities) in described.items():
        family = FAMILIES[name]
        assert set(re.findall(r"`(\w+)`", fields)) <= family.data_form.model_fields.keys(), name
        if quantities.strip() != "the same":
            listed = re.findall(r"`(\w+)`", quantities)
            assert listed == [each for each in family.quantities if "<" not in each], name


def test_each_operation_serves_the_families_that_the_manual_says():
    def served(operation):
        return {name for name, path in ROUTES if path == operation}

    several = {name for name in FAMILIES if name.startswith("multivariate")}
    integrated = {name for name in FAMILIES if name.startswith("hierarchical")} | {"weibull", "lognormal-censored"}
    assert served("update") == served("plot") == FAMILIES.keys()
    assert served("compare") == FAMILIES.keys() - {"lift"}
    assert served("table") == FAMILIES.keys() - several - {"dirichlet-multinomial"}
    assert served("batch") == served("table") - integrated - {"linear-regression"}
    assert served("series") == served("batch") - {"revenue", "lift"}
    assert served("compare/plan") == {"beta-binomial", "gamma-poisson", "normal-known-variance"}
    assert served("plan") == served("compare/plan") | {"gamma-exponential"}


def test_links_lead_somewhere_and_each_picture_has_a_command():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), link
            if link.endswith(".png") and not link.endswith(SCREENSHOT):
                assert f"-o {link.rpartition('/')[2]}" in page.read_text()


def test_links_to_sections_lead_to_a_heading():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for link, section in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / link if link else page).read_text())
            assert section in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], page


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"](docs/{page.name}) |" not in readme.read_text()] == []


def test_every_setting_is_in_the_manual():
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual("operations")] == []
