import contextlib
import json
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import kubernetes_validate
import psutil
import pytest
import yaml

from conjugate_api import __version__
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
    assert manifests[0]["spec"]["template"]["spec"]["containers"][0]["image"] == f"conjugate-api:{__version__}"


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


@pytest.fixture(scope="module")
def replica():
    """With the settings of Compose's scaled profile."""
    environment = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["replica"]["environment"]
    assert environment == {"CONJUGATE_API_HTTP_PARSER": "httptools"}
    with serve(environment=environment) as started:
        yield started


def test_javas_client_works_by_default_and_behind_nginx(program, server, replica):
    command = [program("java"), "-XX:TieredStopAtLevel=1", Path(__file__).with_name("Post.java"), json.dumps(REQUEST)]
    with behind_nginx(program("nginx"), replica, replica) as proxy:
        urls = [f"{each.url}/v1/beta-binomial/update" for each in (server, proxy, replica)]
        default, proxied, bare = map(json.loads, subprocess.check_output([*command, *urls]).splitlines())
    assert default["posterior"]["params"] == proxied["posterior"]["params"] == {"alpha": 2, "beta": 2}
    assert "HTTP_PARSER" in bare["detail"]


def test_nginx_keeps_neither_uploads_nor_answers_in_files(program, replica):
    def files_held(proxy):
        workers = psutil.Process(proxy.process.pid).children()
        links = [str(link.readlink()) for worker in workers for link in Path(f"/proc/{worker.pid}/fd").iterdir()]
        return [link for link in links if "/body/" in link or "/proxy/" in link]

    path, size = "/v1/beta-binomial/update", 24 * 2**20
    with behind_nginx(program("nginx"), replica, replica) as proxy:
        with proxy.post_without_reading(path, json.dumps(REQUEST).encode().ljust(size - 1), size) as upload:
            assert files_held(proxy) == []
            upload.sendall(b" ")
            assert upload.recv(4096).startswith(b"HTTP/1.1 200")
        with proxy.post_without_reading(path, REQUEST | {"draws": {"n": 1_000_000, "seed": 1}}) as reader:
            assert reader.recv(4096).startswith(b"HTTP/1.1 200")
            assert proxy.client.post(path, content=iter([json.dumps(REQUEST).encode()])).status_code == 200
            assert files_held(proxy) == []
        assert proxy.client.post(path, content=iter([bytes(65 * 2**20)])).json()["status"] == 413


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
            with proxy.client.stream("POST", f"/v1/beta-binomial/{operation}", json=REQUEST) as response:
                statuses.append(response.status_code)
                # A replica may be killed between a reply's headers and its body, which nginx cannot mend.
                with contextlib.suppress(*[httpx.RemoteProtocolError] * (stop == "kill")):
                    response.read()

    with (
        serve(http_parser="httptools") as first,
        serve(http_parser="httptools") as second,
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
