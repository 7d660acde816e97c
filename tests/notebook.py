"""Runs the example notebook in a real kernel."""

import json
import os
import shutil
import subprocess

from tests.servers import ROOT


def check_notebook(programs, folder):
    """`programs` is the bin folder of the environment to run it in."""
    notebook = shutil.copy(ROOT / "examples/returns.ipynb", folder)
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "IPYTHONDIR": str(folder / "ipython")}
    subprocess.run([programs / "jupyter-execute", "--inplace", notebook], cwd=folder, env=environment, check=True)
    cells = json.loads((folder / "returns.ipynb").read_text())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    printed = "".join(line for output in outputs for line in output.get("text", ()))
    assert "Audit: S03\n" in printed
    assert "From 2026-04-06" in printed
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 2
    assert [output for output in outputs if output.get("name") == "stderr"] == []
