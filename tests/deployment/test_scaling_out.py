import contextlib
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from tests.servers import ROOT, SLOW_PLAN, free_port, running, serve, wait_until

REQUEST = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 1, "trials": 2}}


def test_the_kubernetes_manifests_are_valid():
    manifests = list(yaml.safe_load_all((ROOT / "deploy/kubernetes/conjugate-api.yaml").read_text()))
    kinds = [
        kubernetes_validate.validate(manifest, kubernetes_validate.utils.latest_version(), strict=True)
        and manifest["kind"]
        for manifest in manifests
    ]
    assert kinds == ["Deployment", "Service", "HorizontalPodAutoscaler", "PodDisruptionBudget"]


def test_compose_is_valid_and_publishes_only_on_loopback(program):
    config = yaml.safe_load(
        subprocess.check_output([program("docker-compose"), "--profile", "scaled", "config"], cwd=ROOT)
    )
    ports = [port for service in config["services"].values() for port in service.get("ports", [])]
    assert ["127.0.0.1" in str(port) for port in ports] == [True, True]
    assert all(service["mem_limit"] for service in config["services"].values())


@contextlib.contextmanager
def behind_nginx(nginx, first, second):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # nginx's workers drop root
        replicas = f"server 127.0.0.1:{first.port} max_fails=0; server 127.0.0.1:{second.port}"
        config = (ROOT / "deploy/nginx.conf").read_text().replace("server replica:8000", replicas)
        Path(folder, "nginx.conf").write_text(
            config.replace("listen 8080", f"listen 127.0.0.1:{port}").replace("/tmp/", f"{folder}/")
        )
        with running([nginx, "-c", f"{folder}/nginx.conf", "-g", "daemon off;"], port) as proxy:
            yield proxy


def test_a_job_past_its_deadline_runs_once(program):
    nginx = program("nginx")
    with serve(deadline=0.3) as first, serve(deadline=0.3) as second, behind_nginx(nginx, first, second) as proxy:
        assert "0.3 s" in proxy.client.post("/v1/beta-binomial/plan", json=SLOW_PLAN).json()["detail"]
        counts = first.client.get("/metrics").text + second.client.get("/metrics").text
        assert counts.count('requests_total{family="beta-binomial",operation="plan"') == 1


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_nginx_loses_no_request_when_a_replica_stops(program, stop):
    nginx, statuses, done = program("nginx"), [], threading.Event()

    def load(proxy, operation):
        deadline = time.monotonic() + 60
        while not done.is_set() and time.monotonic() < deadline:
            statuses.append(proxy.client.post(f"/v1/beta-binomial/{operation}", json=REQUEST).status_code)

    with (
        serve() as first,
        serve() as second,
        behind_nginx(nginx, first, second) as proxy,
        ThreadPoolExecutor(6) as threads,
    ):
        loads = [threads.submit(load, proxy, operation) for operation in ["update", "plot"] * 3]
        wait_until(lambda: first.log.read_text().count('"plot"') > 10)
        getattr(first.process, stop)()
        first.process.wait(60)
        so_far = len(statuses)
        wait_until(lambda: len(statuses) > so_far + 200)
        done.set()
        for each in loads:
            each.result()
        assert set(statuses) == {200}
        assert proxy.client.post("/v1/normal/update", content=bytes(65 * 2**20)).json()["status"] == 413
