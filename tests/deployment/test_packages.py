"""The wheel and the image, each run away from the checkout."""

import json
import os
import shlex
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

from tests.notebook import check_notebook
from tests.servers import ROOT, free_port, running, serve

pytestmark = pytest.mark.builds
REQUEST = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 1, "trials": 2}}
WITHOUT_FRAMES = """
import conjugate_api
try:
    conjugate_api.batch("beta-binomial", prior={"name": "uniform"}, data={"successes": [1], "trials": 2}).to_frame()
except ImportError as error:
    print(error)
"""


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    return result.stdout.strip()


def check(server):
    assert server.client.post("/v1/beta-binomial/update", json=REQUEST).json()["posterior"]["mean"] == 0.5
    assert server.client.post("/v1/beta-binomial/plot", json=REQUEST).content.startswith(b"\x89PNG")
    assert "swagger-ui-bundle.js" in server.client.get("/docs").text
    assert server.client.get("/static-offline-docs/swagger-ui-bundle.js").status_code == 200


def test_the_wheel_serves_with_only_its_own_dependencies_and_runs_the_notebook(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pins = ROOT / "requirements/dev.txt"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "--no-compile", "--constraint", pins, *tmp_path.glob("*.whl"))
    monkeypatch.chdir(tmp_path)
    with serve(tmp_path / "env/bin/conjugate-api") as server:
        check(server)
    assert "install one" in run(tmp_path / "env/bin/python", "-c", WITHOUT_FRAMES)
    run(tmp_path / "env/bin/pip", "install", "--no-compile", "--constraint", pins, "pandas", "ipykernel", "nbclient")
    check_notebook(tmp_path / "env/bin", tmp_path)
    shutil.rmtree(tmp_path / "env")


@pytest.fixture
def buildah(program, tmp_path):
    """buildah with a store of its own, holding a base image that needs no registry."""
    command = [
        program("buildah"),
        "--storage-driver",
        "vfs",
        "--root",
        tmp_path / "store",
        "--runroot",
        tmp_path / "run",
    ]
    debootstrap, base = program("debootstrap"), tmp_path / "base"
    if os.geteuid() != 0:
        pytest.skip("building an image without an engine needs root")
    run(debootstrap, "--variant=minbase", "--include=python3-venv", "bookworm", base)
    # The build trusts the same certificates as this machine, in case its packages come through a mirror.
    shutil.copy(os.environ.get("PIP_CERT") or ssl.get_default_verify_paths().cafile, base / "etc/trusted.crt")
    (base / "etc/pip.conf").write_text("[global]\ncert = /etc/trusted.crt\n")
    container = run(*command, "from", "scratch")
    run(*command, "add", container, base, "/")
    run(*command, "commit", "--rm", container, "localhost/base")
    yield command
    shutil.rmtree(tmp_path)


def test_the_image_serves_as_non_root_on_a_read_only_root(buildah):
    run(
        *buildah,
        "build",
        "--isolation",
        "chroot",
        "--format",
        "docker",
        "--build-arg",
        "BASE=localhost/base",
        "-t",
        "localhost/api",
        ROOT,
    )
    config = json.loads(run(*buildah, "inspect", "--type", "image", "localhost/api"))["Docker"]["config"]
    root, port = Path(run(*buildah, "mount", run(*buildah, "from", "--pull-never", "localhost/api"))), free_port()
    assert not config["User"].startswith(("0", "root"))

    def inside(*command):
        """As an engine would run it, in a mount namespace that ends with the process."""
        variables = [
            *config["Env"],
            "CONJUGATE_API_HOST=127.0.0.1",
            f"CONJUGATE_API_PORT={port}",
            "CONJUGATE_API_WORKERS=2",
        ]
        script = f"""set -e; mount --bind {root} {root}; mount -o remount,bind,ro {root}
            mount --rbind /dev {root}/dev; mount -t tmpfs tmpfs {root}/dev/shm; mount -t proc proc {root}/proc
            exec chroot --userspec={config["User"]} {root} env -i {shlex.join([*variables, *command])}"""
        return ["unshare", "--mount", "sh", "-c", script]

    health_check = inside(*config["Healthcheck"]["Test"][1:])
    assert subprocess.run(inside("touch", "/tmp/file"), capture_output=True).returncode != 0
    with running(inside(*config["Entrypoint"], *config["Cmd"]), port) as server:
        check(server)
        run(*health_check)
    assert subprocess.run(health_check, capture_output=True).returncode != 0
