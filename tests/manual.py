"""The manual's examples. `make pictures` runs those that draw, to remake docs/images."""

import re
import subprocess
import tempfile
from pathlib import Path

from tests.servers import ROOT, serve

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A curl command, and the part of its answer that the page shows next, if any.
EXAMPLE = re.compile(r"```sh\n(curl .*?)```\n+(?:```(json|csv)\n(.*?)```)?", re.DOTALL)


def run(command, server, folder):
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(ROOT / "examples")
    command = command.replace("curl ", "curl --fail-with-body --noproxy '*' ", 1).replace("localhost:8000", server.url)
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, encoding="utf-8-sig")


if __name__ == "__main__":
    with serve() as started, tempfile.TemporaryDirectory() as scratch:
        for page in PAGES:
            for example, _, _ in EXAMPLE.findall(page.read_text()):
                run(example, started, Path(scratch))
        for picture in Path(scratch).glob("*.png"):
            (ROOT / "docs/images" / picture.name).write_bytes(picture.read_bytes())
