"""Requests from bytes to bytes, through everything but the socket."""

import json

import httpx
import pytest

from conjugate_api.api.jobs import Job, perform
from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS

ROUTES = {
    (name, path): operation
    for name, family in FAMILIES.items()
    for path, operation in OPERATIONS.items()
    if operation.serves(family)
}


def send(family, operation, body, output_format="json", content_type="application/json"):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    reply = perform(Job(family, operation, output_format, content_type), content)
    return httpx.Response(reply.status, content=reply.content, headers={"content-type": reply.media_type})


def ask(family, operation="update", **body):
    response = send(family, operation, body)
    assert response.status_code == 200, response.text
    return response.json()


def error_of(response):
    """The pointer and the detail of a 422's first error."""
    assert response.status_code == 422, response.text[:500]
    error = response.json()["errors"][0]
    return error["pointer"], error["detail"]


def refused(family, operation="update", **body):
    return error_of(send(family, operation, body))


def upload(family, file, output_format="json", **fields):
    form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
    request = httpx.Request(
        "POST", "http://service", data=form, files={"file": file.encode() if isinstance(file, str) else file}
    )
    return send(family, "table", request.read(), output_format, request.headers["content-type"])


def leaves(tree, path=""):
    """A nested answer as {path: value}."""
    if isinstance(tree, dict | list):
        items = tree.items() if isinstance(tree, dict) else enumerate(tree)
        return {key: leaf for name, branch in items for key, leaf in leaves(branch, f"{path}/{name}").items()}
    return {path: tree}


def close_to(figures, **tolerance):
    """Like `pytest.approx`, for a flat dict that also holds text and nulls."""
    return {
        key: pytest.approx(value, **tolerance) if isinstance(value, int | float) else value
        for key, value in figures.items()
    }


def codes(answer):
    return {warning["code"] for warning in answer["warnings"]}


def mixture(*parts):
    return {"mixture": [{"weight": weight, "prior": prior} for weight, prior in parts]}
