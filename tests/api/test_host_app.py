"""The router inside someone else's FastAPI app."""

import json
import multiprocessing
import re
from contextlib import asynccontextmanager

import pytest
from fastapi import BackgroundTasks, Depends, FastAPI, HTTPException, Request
from fastapi.testclient import TestClient

from conjugate_api.api import create_app, router
from conjugate_api.distributions.continuous.beta import Beta
from conjugate_api.errors import NumericalError
from tests.servers import wait_until

UPDATE = "/v1/beta-binomial/update"
REQUEST = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 1, "trials": 2}}


def host(**options):
    app = FastAPI()
    app.include_router(router, **options)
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


def test_the_hosts_document_has_the_routes_and_every_schema_that_they_name():
    document = host(prefix="/stats").openapi()
    body = document["paths"][f"/stats{UPDATE}"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"] == {"$ref": "#/components/schemas/BetaBinomialUpdateRequest"}
    assert set(re.findall(r"#/components/schemas/([^\"]+)", json.dumps(document))) == set(
        document["components"]["schemas"]
    )


def test_shutdown_runs_the_hosts_lifespan_and_ends_the_job_processes():
    events, before = [], set(multiprocessing.active_children())

    @asynccontextmanager
    async def lifespan(_):
        yield
        events.append("stopped")

    app = FastAPI(lifespan=lifespan)
    app.include_router(router)
    with TestClient(app) as client:
        assert client.post("/v1/beta-binomial/plot", json=REQUEST).status_code == 200
        (process,) = set(multiprocessing.active_children()) - before
    assert events == ["stopped"]
    wait_until(lambda: not process.is_alive())


@pytest.mark.parametrize(("error", "status"), [(NumericalError, 422), (ZeroDivisionError, 500), (ValueError, 500)])
def test_only_a_numerical_error_is_the_callers_and_a_bug_is_logged(monkeypatch, caplog, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr(Beta, "inverse", fail)
    response = TestClient(create_app()).post(UPDATE, json=REQUEST)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert [record.exc_info[0] for record in caplog.records if record.exc_info] == [error] * (status == 500)
