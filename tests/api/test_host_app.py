"""The router inside someone else's FastAPI app."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import psutil
import pytest
from fastapi import BackgroundTasks, Depends, FastAPI, HTTPException, Request
from fastapi.testclient import TestClient
from pydantic import create_model

from conjugate_api.api import Settings, create_app, router, router_for
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.errors import NumericalError
from conjugate_api.families import FAMILIES
from tests.servers import BIN, ended, free_port, running, wait_until

UPDATE, PLOT = "/v1/beta-binomial/update", "/v1/beta-binomial/plot"
REQUEST = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 1, "trials": 2}}


def host(included=router, **options):
    app = FastAPI()
    app.include_router(included, **options)
    return app


def test_a_prefix_serves_updates_plots_and_problems():
    client = TestClient(host(prefix="/stats"))
    assert client.post(f"/stats{UPDATE}", json=REQUEST).json()["posterior"]["params"] == {"alpha": 2, "beta": 2}
    assert client.post("/stats/v1/beta-binomial/plot", json=REQUEST).content.startswith(b"\x89PNG")
    assert client.post(f"/stats{UPDATE}", json={}).json()["errors"][0]["pointer"] == "#/prior"
    assert client.post(UPDATE, json=REQUEST).status_code == 404


def test_dependencies_run_can_deny_and_can_be_overridden():
    seen = []

    async def check(request: Request, tasks: BackgroundTasks, key: str = ""):
        if key != "right":
            raise HTTPException(403)
        tasks.add_task(seen.append, await request.json())

    client = TestClient(app := host(dependencies=[Depends(check)]))
    assert client.post(UPDATE, json=REQUEST).status_code == 403
    assert client.post(UPDATE, json=REQUEST, params={"key": "right"}).status_code == 200
    assert seen == [REQUEST]
    app.dependency_overrides[check] = lambda: None
    assert client.post(UPDATE, json=REQUEST).status_code == 200


def named_in(document):
    return set(re.findall(r"#/components/schemas/([^\"]+)", json.dumps(document)))


def test_the_hosts_models_keep_their_names_and_every_reference_leads_somewhere():
    app, own = host(prefix="/stats"), ["Problem", "Interval", "BetaBinomialUpdateRequest"]
    for name in own:
        app.get(f"/{name}", response_model=create_model(name, own=int), name=name)(lambda: None)
    document = app.openapi()
    schemas = document["components"]["schemas"]
    assert named_in(document) == schemas.keys()
    assert [list(schemas[name]["properties"]) for name in own] == [["own"]] * 3
    assert [name for name in schemas if not name.isalpha()] == []
    body = document["paths"][f"/stats{UPDATE}"]["post"]["requestBody"]["content"]["application/json"]
    assert "prior" in schemas[body["schema"]["$ref"].rpartition("/")[2]]["properties"]


def test_one_family_has_a_small_document_whose_names_mean_the_same_in_every_other():
    seen = {}
    for name in FAMILIES:
        document = host(router_for(name)).openapi()
        assert len(json.dumps(document)) < 300_000
        assert {path.split("/")[2] for path in document["paths"]} & FAMILIES.keys() == {name}
        assert named_in(document) == document["components"]["schemas"].keys()
        for title, schema in document["components"]["schemas"].items():
            assert seen.setdefault(title, schema) == schema, f"two different types are named {title}"


def test_a_router_serves_and_lists_only_its_families():
    client = TestClient(host(router_for("normal", "beta-binomial", "normal")))
    assert [each["name"] for each in client.get("/v1/families").json()["families"]] == ["beta-binomial", "normal"]
    assert client.post(UPDATE, json=REQUEST).status_code == 200
    assert client.post("/v1/gamma-poisson/update", json=REQUEST).status_code == 404
    assert set(client.put(PLOT).headers["allow"].split(", ")) == {"GET", "HEAD", "POST"}
    with pytest.raises(ValueError, match="did you mean normal"):
        router_for("normol")


def test_the_servers_own_settings_do_not_concern_a_host(monkeypatch):
    monkeypatch.setenv("CONJUGATE_API_PORT", "tcp://10.96.0.7:80")
    assert Settings().port == 8000
    monkeypatch.setenv("CONJUGATE_API_LOG_LEVEL", "loud")
    assert TestClient(host()).post(UPDATE, json=REQUEST).status_code == 200


def test_each_lifespan_serves_concurrent_plots_and_ends_its_job_processes(monkeypatch):
    monkeypatch.setenv("CONJUGATE_API_JOB_PROCESSES", "1")
    events, before = [], set(psutil.Process().children())

    @asynccontextmanager
    async def lifespan(_):
        yield
        events.append("stopped")

    app = FastAPI(lifespan=lifespan)
    app.include_router(router)
    for _ in range(2):
        with TestClient(app) as client, ThreadPoolExecutor(4) as threads:
            assert list(threads.map(lambda _: client.post(PLOT, json=REQUEST).status_code, range(4))) == [200] * 4
            (process,) = set(psutil.Process().children()) - before
        assert not process.is_running()
    assert events == ["stopped"] * 2


def test_a_table_is_read_after_a_dependency_has_read_its_form(monkeypatch):
    monkeypatch.setenv("CONJUGATE_API_MAX_BODY", "1MiB")
    seen = []

    async def audit(request: Request):
        async with request.form() as form:
            seen.append(list(form))

    form = {"prior": '{"name": "uniform"}', "columns": '{"values": "größe"}'}
    with TestClient(host(dependencies=[Depends(audit)])) as client:
        for rows in (1, 100_000):
            file = ("größe\r\n" + "1\r\n0\r\n0\r\n" * rows).encode("cp1252")
            answer = client.post("/v1/beta-binomial/table", data=form, files={"file": file}).json()
            assert answer["posterior"]["params"] == {"alpha": [1 + rows], "beta": [1 + 2 * rows]}
        as_curl_sends_it = {"content-type": "application/x-www-form-urlencoded"}
        assert client.post(UPDATE, content=json.dumps(REQUEST), headers=as_curl_sends_it).status_code == 200
        too_large = client.post("/v1/beta-binomial/table", files={"file": bytes(2**20)})
        assert (too_large.status_code, seen[0]) == (413, ["prior", "columns", "file"])


HOST_WITH_A_POOL = f"""
import logging, multiprocessing, warnings
from fastapi import FastAPI
from fastapi.testclient import TestClient

def work():
    logging.warning("a remark")
    warnings.warn("a warning")

if __name__ == "__main__":
    from conjugate_api.api import router_for
    app = FastAPI()
    app.include_router(router_for("beta-binomial"))
    assert TestClient(app).post({PLOT!r}, json={REQUEST}).status_code == 200
    multiprocessing.set_start_method("forkserver")
    with multiprocessing.Pool(1) as pool:
        pool.apply(work)
"""


def test_a_plot_leaves_the_hosts_own_process_pools_alone(tmp_path):
    (script := tmp_path / "host.py").write_text(HOST_WITH_A_POOL)
    output = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stderr
    assert "a remark" in output
    assert "a warning" in output


def test_hypercorn_whose_workers_are_daemons_runs_jobs(tmp_path):
    (script := tmp_path / "host.py").write_text("from conjugate_api.api import create_app\napp = create_app()")
    port = free_port()
    with running([BIN / "hypercorn", f"{script}:app", "--bind", f"127.0.0.1:{port}"], port) as server:
        assert server.client.post(PLOT, json=REQUEST).content.startswith(b"\x89PNG")
        children = server.children()
    wait_until(lambda: all(map(ended, children)))


@pytest.mark.parametrize(("error", "status"), [(NumericalError, 422), (ZeroDivisionError, 500), (ValueError, 500)])
def test_only_a_numerical_error_is_the_callers_and_a_bug_is_logged(monkeypatch, caplog, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr(Beta, "inverse", fail)
    response = TestClient(create_app()).post(UPDATE, json=REQUEST)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert [record.exc_info[0] for record in caplog.records if record.exc_info] == [error] * (status == 500)
