"""What an operator relies on: settings, tokens, logs, metrics, bounds and clean stops."""

import json
import os
import re
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from fastapi.testclient import TestClient
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from conjugate_api.api import Settings, create_app
from tests.servers import BIN, SLOW_PLAN, ended, serve, wait_until

UPDATE = "/v1/beta-binomial/update"
SMALL = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 31337, "trials": 99991}}


def plot(server):
    return server.client.post("/v1/beta-binomial/plot", json=SMALL)


def start_slow_job(server, threads):
    """Gives the pending reply and the worker, once that is busy with it."""
    assert plot(server).status_code == 200
    (worker,) = server.job_processes()
    idle = worker.cpu_times().user
    reply = threads.submit(server.client.post, "/v1/beta-binomial/plan", json=SLOW_PLAN)
    wait_until(lambda: worker.cpu_times().user > idle + 0.03)
    return reply, worker


def begin_upload(server, length):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(
        f"POST {UPDATE} HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("DEADLINE", "-1"),
        ("CORS_ORIGINS", "example.com"),
        ("TOKENS", "a,,b"),
        ("FAMILIES", "normal,normol"),
        ("TELEMETRY", "perhaps"),
    ],
)
def test_a_bad_setting_stops_the_start_and_is_named(name, value):
    result = subprocess.run(
        [BIN / "conjugate-api", "serve"],
        env=os.environ | {f"CONJUGATE_API_{name}": value},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == 1
    assert result.stderr.startswith(f"conjugate-api: CONJUGATE_API_{name}: ")


def test_tokens_cors_and_a_path_prefix():
    with serve(tokens="first, second", cors_origins="https://a.example", root_path="/bayes") as server:
        client = server.client
        for header, status in [("", 401), ("Bearer wrong", 401), ("Basic first", 401), ("Bearer second", 200)]:
            assert client.post(UPDATE, json=SMALL, headers={"authorization": header}).status_code == status
        preflight = client.options(
            UPDATE, headers={"origin": "https://a.example", "access-control-request-method": "POST"}
        )
        assert preflight.headers["access-control-allow-origin"] == "https://a.example"
        spec = client.get("/openapi.json").json()
        update, health = spec["paths"][UPDATE]["post"], spec["paths"]["/healthz"]["get"]
        assert (spec["servers"], update["security"]) == ([{"url": "/bayes"}], [{"token": []}])
        assert {"401", "408"} <= update["responses"].keys()
        assert "security" not in health
        moved = client.post(f"{UPDATE}/?format=json")  # with no scheme or host, it holds behind a TLS proxy
        assert (moved.status_code, moved.headers["location"]) == (307, f"/bayes{UPDATE}?format=json")
        assert client.get("/openapi/normal.json").json()["servers"] == [{"url": "/bayes"}]
        links = re.findall(r'(?:href|src)="([^#"]+)"', client.get("/docs").text)  # relative, so they keep the prefix
        assert [client.get(link).status_code for link in links if not link.startswith("/")] == [200] * 5


def test_a_server_may_have_only_some_families():
    client = TestClient(create_app(Settings(families="normal, beta-binomial")))
    document = client.get("/openapi.json").json()
    assert [tag["name"] for tag in document["tags"]] == ["beta-binomial", "normal", "service"]
    assert [each["name"] for each in client.get("/v1/families").json()["families"]] == ["beta-binomial", "normal"]
    assert client.post(UPDATE, json=SMALL).status_code == 200
    assert "set up without weibull" in client.post("/v1/weibull/update").json()["detail"]
    assert client.get("/openapi/weibull.json").status_code == 404
    assert "#/weibull" not in client.get("/docs").text


def test_metrics_add_up_over_workers_and_logs_hold_no_data():
    with serve(workers=2) as server:
        wait_until(lambda: server.log.read_text().count("startup complete") == 2)
        with (
            httpx.Client(base_url=server.url, headers={"connection": "close"}, trust_env=False) as client,
            ThreadPoolExecutor(4) as threads,
        ):
            list(threads.map(lambda _: client.post(UPDATE, json=SMALL), range(60)))
        server.client.post("/v1/secret-name/update")
        server.client.get(
            "/v1/beta-binomial/plot", params={"request": json.dumps(SMALL | {"figure": {"title": "secret 日本"}})}
        )
        assert server.client.get("/healthz", headers={"x-request-id": "mine-1"}).headers["x-request-id"] == "mine-1"
        assert server.client.get("/healthz", headers={"x-request-id": 'a"b c'}).headers["x-request-id"].isalnum()
        wait_until(
            lambda: (
                'requests_total{family="beta-binomial",operation="update",status="200"} 60.0'
                in server.client.get("/metrics").text
            )
        )
        wait_until(lambda: "mine-1" in server.log.read_text())
        lines = [json.loads(line) for line in server.log.read_text().splitlines()]
        words = json.dumps(
            [{key: value for key, value in line.items() if key not in ("time", "request_id")} for line in lines]
        )
        assert not re.search("secret|99991|CJK", words)
        assert "secret" not in server.client.get("/metrics").text


def test_the_body_limit_holds_for_declared_and_chunked_bodies():
    body = json.dumps(SMALL).encode()
    with serve(max_body="100KiB") as server:
        for size, status in [(102_400, 200), (102_401, 413), (20_000_000, 413)]:
            content = body.ljust(size)
            assert server.client.post(UPDATE, content=content).status_code == status
            assert server.client.post(UPDATE, content=iter([content[:9], content[9:]])).status_code == status


def test_overload_is_refused_at_once_and_small_requests_go_on():
    with serve(job_processes=1, job_queue=0) as server, ThreadPoolExecutor() as threads:
        reply, worker = start_slow_job(server, threads)
        worker.suspend()
        refused = plot(server)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert server.client.post(UPDATE, json=SMALL).status_code == server.client.get("/healthz").status_code == 200
        worker.resume()
        assert reply.result().status_code == plot(server).status_code == 200


def test_a_dead_worker_gives_a_clean_error_and_is_replaced():
    with serve(job_processes=1) as server, ThreadPoolExecutor() as threads:
        reply, worker = start_slow_job(server, threads)
        worker.kill()
        assert reply.result().json()["status"] == 503
        assert plot(server).status_code == 200


def test_the_deadline_ends_a_job_and_a_stalled_upload():
    with serve(deadline=0.5, job_processes=1) as server:
        wait_until(lambda: plot(server).status_code == 200)
        assert "0.5 s" in server.client.post("/v1/beta-binomial/plan", json=SLOW_PLAN).json()["detail"]
        wait_until(lambda: not server.job_processes())
        with begin_upload(server, 1_000_000) as upload, upload.makefile("rb") as replies:
            assert [replies.readline()[9:12] for _ in range(3)] == [b"100", b"", b"408"]


def test_sigterm_finishes_the_requests_in_flight():
    with serve(job_processes=1) as server, ThreadPoolExecutor() as threads:
        reply, worker = start_slow_job(server, threads)
        server.process.terminate()
        assert reply.result().status_code == 200
        server.process.wait(60)
        assert wait_until(lambda: ended(worker))


def test_a_busy_worker_does_not_outlive_a_killed_server():
    with serve(job_processes=1) as server, ThreadPoolExecutor() as threads:
        _, worker = start_slow_job(server, threads)
        children = server.children()
        server.process.kill()
        assert wait_until(lambda: all(map(ended, [worker, *children])))


def test_the_telemetry_switch_exports_traces_without_request_data():
    received = {}

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received[self.path] = received.get(self.path, b"") + self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        with serve(
            telemetry="true", environment={"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
        ) as server:
            server.client.post(UPDATE, json=SMALL)
            server.client.get("/v1/beta-binomial/plot", params={"request": json.dumps(SMALL)})
        collector.shutdown()
    resources = ExportTraceServiceRequest.FromString(received["/v1/traces"]).resource_spans
    assert {each.key: each.value.string_value for each in resources[0].resource.attributes}[
        "service.name"
    ] == "conjugate-api"
    spans = [span for resource in resources for scope in resource.scope_spans for span in scope.spans]
    routes = {
        (span.name, each.value.string_value) for span in spans for each in span.attributes if each.key == "http.route"
    }
    assert (f"POST {UPDATE}", UPDATE) in routes
    assert b"99991" not in received["/v1/traces"]
