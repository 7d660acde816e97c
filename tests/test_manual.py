import json
import os
import re
import subprocess
import sys
from decimal import Decimal

import pytest

from conjugate_api.api.settings import Settings
from conjugate_api.families import FAMILIES
from tests.calls import leaves
from tests.manual import EXAMPLE, PAGES, run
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


def test_links_lead_somewhere_and_each_picture_has_a_command():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), link
            assert not link.endswith(".png") or f"-o {link.rpartition('/')[2]}" in page.read_text()


def test_links_to_sections_lead_to_a_heading():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for link, section in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / link if link else page).read_text())
            assert section in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], page


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"](docs/{page.name}) |" not in readme.read_text()] == []


def test_every_family_and_setting_is_in_the_manual():
    families, operations = ((ROOT / f"docs/{name}.md").read_text() for name in ("families", "operations"))
    assert [name for name in FAMILIES if f"`{name}`" not in families] == []
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in operations] == []
