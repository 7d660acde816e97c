"""A router for each family, with a route for each operation that serves it."""

import logging
import re
from collections.abc import Awaitable, Callable, Iterable
from functools import cache
from itertools import zip_longest
from typing import Any, cast
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Scope

from conjugate_api.api import openapi
from conjugate_api.api.bodies import check_size
from conjugate_api.api.executor import as_response
from conjugate_api.api.hosting import HostedRoute, executor_of, lifespan, unread
from conjugate_api.api.jobs import COLUMNS, MEDIA_TYPES, Job
from conjugate_api.api.problems import Rejection, invalid, problem
from conjugate_api.errors import Refusal, require
from conjugate_api.families import FAMILIES, find_family
from conjugate_api.families.base import Family
from conjugate_api.operations.base import Format, Operation
from conjugate_api.operations.catalogue import OPERATIONS, Catalogue, catalogue
from conjugate_api.operations.update import PLOT

logger = logging.getLogger(__name__)
LONGEST_QUERY = 16_384
_REFUSED = re.compile(r";\s*q=0\.?0*\s*$")


def router_for(*family_names: str) -> APIRouter:
    """The routes of these families, or of all if none is named, for your own FastAPI app.

    >>> FastAPI().include_router(router_for("beta-binomial", "gamma-poisson"), prefix="/stats")
    """
    return build_router(family_names, hosted=True)


def build_router(family_names: Iterable[str], *, hosted: bool) -> APIRouter:
    families = chosen_families(family_names)
    # FastAPI tries routes in order, and nested routers add a tenth to an update. So this one holds the families' routes
    # itself, with every family's update first.
    rows = zip_longest(*(_family_router(family, hosted).routes for family in families))
    router = APIRouter(routes=[route for row in rows for route in row if route], lifespan=lifespan)

    @router.get("/v1/families", **openapi.catalogue_options(_schema_prefix(hosted)))
    async def list_families() -> Catalogue:
        return catalogue(families)

    options = openapi.columns_options(_schema_prefix(hosted))
    route_class = HostedRoute if hosted else None
    router.add_api_route(
        "/v1/columns", _endpoint("", COLUMNS), methods=["POST"], route_class_override=route_class, **options
    )
    return router


def chosen_families(names: Iterable[str]) -> list[Family]:
    """In the catalogue's order. No names at all stand for every family."""
    chosen = set(map(find_family, names))
    return [family for family in FAMILIES.values() if family in chosen or not chosen]


@cache
def _family_router(family: Family, hosted: bool) -> APIRouter:
    router = APIRouter(prefix=f"/v1/{family.name}", tags=[family.name], route_class=HostedRoute if hosted else APIRoute)
    for path, operation in OPERATIONS.items():
        if operation.serves(family):
            endpoint, methods = _endpoint(family.name, path), ["POST"]
            if operation is PLOT:
                methods.append("GET")  # a GET can be the source of an image
                # A 405 lists the methods of the first route that has the path, but the document needs a route for each.
                router.add_api_route(f"/{path}", endpoint, methods=methods, include_in_schema=False)
            for method in methods:
                options = openapi.route_options(family, operation, method, _schema_prefix(hosted))
                router.add_api_route(f"/{path}", endpoint, methods=[method], **options)
    return router


def _schema_prefix(hosted: bool) -> str:
    """If one of our schemas shared its name with one of a host's, pydantic would rename them both."""
    return "Conjugate" if hosted else ""


def _endpoint(family: str, path: str) -> Callable[[Request], Awaitable[Response]]:
    # A typed body parameter would be parsed and validated on the event loop, however large it is.
    async def endpoint(request: Request) -> Response:
        request.scope["conjugate_api.labels"] = family, path
        try:
            executor = executor_of(request.app)
            job, body = _read_job(request.scope, family, path, executor.max_body)
            return await executor.respond(unread(request), job, body)
        except Rejection as rejection:
            return as_response(rejection.reply)
        except Refusal as refusal:
            return as_response(invalid(refusal))
        except Exception:
            logger.exception("%s/%s failed", family, path)
            return as_response(problem(500, "This is a fault in the service, not in the request. It has been logged."))

    return endpoint


def _read_job(scope: Scope, family: str, path: str, max_body: int) -> tuple[Job, bytes | None]:
    """The job, and its body if that is in the URL."""
    headers, operation, body = dict(scope["headers"]), OPERATIONS.get(path), None
    formats: list[Format] = list(operation.formats) if operation else ["json"]
    output_format = formats[0]
    check_size(int(headers.get(b"content-length", 0)), max_body)
    if len(formats) > 1:
        output_format = _accepted(headers.get(b"accept", b"").decode("latin-1"), formats)
    if operation and (scope["query_string"] or scope["method"] != "POST"):
        output_format, body = _read_query(scope, operation, output_format)
    encoding = headers.get(b"content-encoding", b"identity").lower()
    if encoding not in (b"identity", b"gzip", b"x-gzip"):
        raise Rejection(415, "The only Content-Encoding that is read is gzip.")
    content_type = headers.get(b"content-type", b"").decode("latin-1")
    return Job(family, path, output_format, content_type, max_body * (encoding != b"identity")), body


def _read_query(scope: Scope, operation: Operation[Any], accepted: Format) -> tuple[Format, bytes | None]:
    if len(scope["query_string"]) > LONGEST_QUERY:
        raise Rejection(400, f"The URL's query is over the limit of {LONGEST_QUERY:,} bytes. POST the request instead.")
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
