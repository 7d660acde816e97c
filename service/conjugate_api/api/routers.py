"""A router for each family, with a route for each operation that serves it."""

import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from itertools import zip_longest
from typing import Any, cast
from urllib.parse import parse_qsl

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.types import Scope

from conjugate_api.api import openapi
from conjugate_api.api.bodies import check_size
from conjugate_api.api.executor import Executor, as_response
from conjugate_api.api.jobs import MEDIA_TYPES, Job
from conjugate_api.api.problems import Rejection, invalid, problem
from conjugate_api.api.settings import Settings
from conjugate_api.errors import Refusal, require
from conjugate_api.families import FAMILIES
from conjugate_api.families.base import Family
from conjugate_api.operations.base import Format, Operation
from conjugate_api.operations.catalogue import OPERATIONS, Catalogue, catalogue
from conjugate_api.operations.update import PLOT

logger = logging.getLogger(__name__)
_REFUSED = re.compile(r";\s*q=0\.?0*\s*$")


def _family_router(family: Family) -> APIRouter:
    family_router = APIRouter(prefix=f"/v1/{family.name}", tags=[family.name])
    for path, operation in OPERATIONS.items():
        if operation.serves(family):
            for method in ("POST", "GET") if operation is PLOT else ("POST",):  # a GET can be the source of an image
                described = openapi.route_options(family, operation, method)
                family_router.add_api_route(f"/{path}", _endpoint(family, operation), methods=[method], **described)
    return family_router


def _endpoint(family: Family, operation: Operation[Any]) -> Callable[[Request], Awaitable[Response]]:
    # A typed body parameter would be parsed and validated on the event loop, however large it is.
    async def endpoint(request: Request) -> Response:
        request.scope["conjugate_api.labels"] = family.name, operation.path
        try:
            executor = _executor(request.app)
            return await executor.respond(request, *_read_job(request.scope, family, operation, executor.max_body))
        except Rejection as rejection:
            return as_response(rejection.reply)
        except Refusal as refusal:
            return as_response(invalid(refusal))
        except Exception:
            logger.exception("%s/%s failed", family.name, operation.path)
            return as_response(problem(500, "This is a fault in the service, not in the request. It has been logged."))

    return endpoint


def _executor(app: FastAPI) -> Executor:
    """An app that only includes the router gets one with the environment's settings."""
    try:
        executor: Executor = app.state["conjugate_api_executor"]
    except KeyError:
        executor = app.state["conjugate_api_executor"] = Executor(Settings())
    return executor


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    _executor(app).processes.close()


def _read_job(scope: Scope, family: Family, operation: Operation[Any], max_body: int) -> tuple[Job, bytes | None]:
    """The job, and its body if that is in the URL."""
    headers, (output_format, *others), body = dict(scope["headers"]), operation.formats, None
    check_size(int(headers.get(b"content-length", 0)), max_body)
    if others:
        output_format = _accepted(headers.get(b"accept", b"").decode("latin-1"), list(operation.formats))
    if scope["query_string"] or scope["method"] != "POST":
        output_format, body = _read_query(scope, operation, output_format)
    encoding = headers.get(b"content-encoding", b"identity").lower()
    if encoding not in (b"identity", b"gzip", b"x-gzip"):
        raise Rejection(415, "The only Content-Encoding that is read is gzip.")
    content_type = headers.get(b"content-type", b"").decode("latin-1")
    return Job(family.name, operation.path, output_format, content_type, max_body * (encoding != b"identity")), body


def _read_query(scope: Scope, operation: Operation[Any], accepted: Format) -> tuple[Format, bytes | None]:
    # Latin-1 maps bytes to characters one to one, so the request's own UTF-8 passes through.
    query, body = dict(parse_qsl(scope["query_string"].decode("latin-1"), encoding="latin-1")), None
    output_format = cast(Format, query.pop("format", accepted))
    require(output_format in operation.formats, f"must be {' or '.join(operation.formats)}", "format")
    if scope["method"] != "POST":
        require("request" in query, "is required in the query string: the POST body's JSON, URL-encoded", "request")
        body = query.pop("request").encode("latin-1")
    # Any other parameter is left to a host's dependencies, unless it is an option that would be ignored.
    for name in query.keys() & operation.request.model_fields:
        raise Refusal("is not a query parameter here. Options go in the request itself", name)
    return output_format, body


def _accepted(accept: str, formats: list[Format]) -> Format:
    wanted = {kind.partition(";")[0].strip() for kind in accept.lower().split(",") if not _REFUSED.search(kind)}
    named = [name for name in formats if MEDIA_TYPES[name].partition(";")[0] in wanted]
    # A browser's list for an image names SVG among many others, and so expresses no choice.
    return named[0] if len(named) == 1 and "image/*" not in wanted else formats[0]


FAMILY_ROUTERS = {name: _family_router(family) for name, family in FAMILIES.items()}
# FastAPI tries routes in order, and nested routers add a tenth to an update. So this one holds their routes, with
# every family's update first.
router = APIRouter(
    routes=[route for row in zip_longest(*(each.routes for each in FAMILY_ROUTERS.values())) for route in row if route],
    lifespan=_lifespan,
)


@router.get("/v1/families", name="families", **openapi.CATALOGUE_OPTIONS)
async def list_families() -> Catalogue:
    return catalogue(FAMILIES.values())
