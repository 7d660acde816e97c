"""The manual's examples. `make pictures` runs those that draw, and takes a screenshot, to remake docs/images."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.browsers import OPEN_JOB, chromium
from tests.servers import ROOT, serve

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCREENSHOT = "page.png"
# A curl command, and the part of its answer that the page shows next, if any.
EXAMPLE = re.compile(r"```sh\n(curl .*?)```\n+(?:```(json|csv)\n(.*?)```)?", re.DOTALL)


def run(command, server, folder):
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(ROOT / "examples")
    command = command.replace("curl ", "curl --fail-with-body --noproxy '*' ", 1).replace("localhost:8000", server.url)
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, encoding="utf-8-sig")


def take_screenshot(server, path):
    with chromium(shutil.which("chromium")) as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.goto(server.url)
        page.evaluate(OPEN_JOB, "compare-proportions")
        page.screenshot(path=path)


if __name__ == "__main__":
    with serve() as started, tempfile.TemporaryDirectory() as scratch:
        for page in PAGES:
            for example, _, _ in EXAMPLE.findall(page.read_text()):
                run(example, started, Path(scratch))
        take_screenshot(started, Path(scratch, SCREENSHOT))
        for picture in Path(scratch).glob("*.png"):
            (ROOT / "docs/images" / picture.name).write_bytes(picture.read_bytes())
