"""Job processes: how they start, and what they may write."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.servers import serve, wait_until

SMALL = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 1, "trials": 2}}
# Python imports a module of this name as it starts, so every process gets the same fault.
SITECUSTOMIZE = """
import logging, tempfile, warnings
from conjugate_api.distributions.continuous.beta import Beta

def fail(self, *_):
    warnings.warn("a warning")
    logging.getLogger("a library").warning("a remark")
    raise ZeroDivisionError(f"quoting {self.alpha}")

tempfile.tempdir = %r
Beta.inverse = lambda self, *rest, sound=Beta.inverse: (fail if self.alpha == 31337 else sound)(self, *rest)
"""


@pytest.mark.parametrize("temporary_folder", [None, "/nowhere"])
def test_a_bug_is_logged_as_json_from_either_place_with_or_without_a_fork_server(tmp_path, temporary_folder):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE % temporary_folder)
    faulty = {"prior": {"alpha": 31337, "beta": 1}}
    with serve(environment={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}) as server:
        for path in ("update", "plot"):
            assert server.client.post(f"/v1/beta-binomial/{path}", json=faulty).status_code == 500
        assert server.client.post("/v1/beta-binomial/plot", json=SMALL).status_code == 200
        wait_until(lambda: server.statuses("plot") == [500, 200])
        bugs = [line for line in server.lines() if line["level"] == "error"]  # every line parses
        assert [(bug["exception"], "in fail" in bug["traceback"][-1]) for bug in bugs] == [
            ("ZeroDivisionError", True)
        ] * 2
        assert "quoting 31337" not in server.log.read_text()


def test_job_processes_load_no_web_framework_and_share_no_open_file():
    program = """
import sys, psutil, conjugate_api.cli, conjugate_api.api.job_process, conjugate_api.api.preload
print({"fastapi", "starlette", "uvicorn"} & set(sys.modules), [f for f in psutil.Process().open_files() if f.fd > 2])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set() []\n"


def test_a_job_process_starts_unasked_as_a_copy_that_has_its_imports(server):
    parent = wait_until(server.job_processes)[0].parent()
    assert parent != psutil.Process(server.process.pid)
    assert any("matplotlib" in mapped.path for mapped in parent.memory_maps())
