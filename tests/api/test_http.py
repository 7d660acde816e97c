import json

import pytest

from conjugate_api.api.app import create_app
from conjugate_api.api.jobs import takes_form
from conjugate_api.families import FAMILIES
from tests.calls import ROUTES, refused
from tests.servers import ROOT

UPDATE = {"prior": {"alpha": 1, "beta": 1}, "data": {"successes": 1, "trials": 2}}
SPEC = json.loads((ROOT / "openapi/openapi.json").read_text())


def test_the_committed_openapi_file_is_current(server):
    assert SPEC == create_app().openapi() == server.client.get("/openapi.json").json(), "run `make openapi`"


def test_every_field_is_described_and_every_name_is_readable():
    for name, schema in SPEC["components"]["schemas"].items():
        assert name.isalpha()
        assert [field for field, about in schema.get("properties", {}).items() if not about.get("description")] == [], (
            name
        )


@pytest.mark.parametrize(("family", "path"), ROUTES)
def test_every_example_runs_in_every_format(server, family, path):
    operation, url = ROUTES[family, path], f"/v1/{family}/{path}"
    for example in operation.examples(FAMILIES[family]).values():
        for output_format in operation.formats:
            if takes_form(operation):
                fields = {
                    name: (None, value if isinstance(value, str) else json.dumps(value))
                    for name, value in example.items()
                }
                response = server.client.post(url, params={"format": output_format}, files=fields)
            else:
                response = server.client.post(url, params={"format": output_format}, json=example)
            assert response.status_code == 200, response.text
            assert output_format in response.headers["content-type"]


def test_a_plot_by_url_equals_the_posted_one(server):
    request = UPDATE | {"figure": {"title": "Größe & 5% + $"}}
    by_url = server.client.get("/v1/beta-binomial/plot", params={"request": json.dumps(request, ensure_ascii=False)})
    assert by_url.content == server.client.post("/v1/beta-binomial/plot", json=request).content
    assert by_url.headers["content-type"] == "image/png"
    assert server.client.head(by_url.url).headers["content-length"] == str(len(by_url.content))


@pytest.mark.parametrize("content_type", ["application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_whatever_its_content_type(server, content_type):
    response = server.client.post(
        "/v1/beta-binomial/update", content=json.dumps(UPDATE), headers={"content-type": content_type}
    )
    assert response.json()["posterior"]["params"] == {"alpha": 2, "beta": 2}


@pytest.mark.parametrize(
    ("method", "url", "status", "advice"),
    [
        ("POST", "/v1/beta-binomal/update", 404, "beta-binomial"),
        ("POST", "/v1/normal/plan", 404, "update, plot, compare"),
        ("GET", "/nowhere", 404, "/docs"),
        ("GET", "/v1/normal/update", 405, "POST"),
        ("POST", "/healthz", 405, "/docs"),
        ("POST", "/v1/normal/plot?format=gif", 422, "png or svg"),
        ("POST", "/v1/normal/update?level=0.9", 422, "level"),
        ("GET", "/v1/normal/plot", 422, "request"),
        ("POST", "/v1/normal/update", 400, "JSON"),
    ],
)
def test_every_error_is_a_problem(server, method, url, status, advice):
    response = server.client.request(method, url)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    assert advice in response.json()["detail"]


def test_a_wrong_method_is_told_every_right_one(server):
    assert set(server.client.put("/v1/normal/plot").headers["allow"].split(", ")) == {"GET", "HEAD", "POST"}


def test_a_trailing_slash_redirects_within_this_server(server):
    assert server.client.post("/v1/beta-binomial/update/", json=UPDATE, follow_redirects=True).status_code == 200
    assert server.client.get(f"{server.url}//other.example/").headers["location"] == "/other.example"


def test_a_pointer_is_a_uri_fragment():
    groups = {'größe 5%/a~b^"': {"data": {"successes": -1, "trials": 1}}, "B": {}}
    pointer, _ = refused("beta-binomial", "compare", prior=UPDATE["prior"], groups=groups)
    assert pointer == "#/groups/gr%C3%B6%C3%9Fe%205%25~1a~0b%5E%22/data/successes"


def test_the_fixed_pages(server):
    families = server.client.get("/v1/families").json()["families"]
    assert [family["name"] for family in families] == list(FAMILIES)
    assert [family["name"] for family in families if "plan" in family["operations"]] == [
        "beta-binomial",
        "gamma-poisson",
        "normal-known-variance",
        "gamma-exponential",
    ]
    assert "script-src 'self';" in server.client.get("/").headers["content-security-policy"]
    assert (
        "access-control-allow-origin"
        not in server.client.get("/healthz", headers={"origin": "https://a.example"}).headers
    )


def test_json_that_would_swell_in_memory_is_refused(server):
    assert server.client.post("/v1/normal/update", content=b"[" + b"[]," * 3_000_000 + b"[]]").status_code == 413
