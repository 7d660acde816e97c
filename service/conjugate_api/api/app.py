"""Puts the service together."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.datastructures import URL
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import Scope
from typing_extensions import TypedDict

from conjugate_api import __version__
from conjugate_api.api import metrics, openapi
from conjugate_api.api.executor import Executor, as_response
from conjugate_api.api.middleware import Observe
from conjugate_api.api.pages import pages
from conjugate_api.api.problems import problem
from conjugate_api.api.processes import FreshProcess, JobProcess
from conjugate_api.api.routers import build_router, chosen_families
from conjugate_api.api.security import token_check
from conjugate_api.api.settings import Settings
from conjugate_api.errors import Refusal
from conjugate_api.families import find_family
from conjugate_api.families.base import Family
from conjugate_api.operations.catalogue import OPERATIONS
from conjugate_api.operations.common.answers import about

service = APIRouter(tags=["service"])


def create_app(settings: Settings | None = None, *, process_type: type[JobProcess] = FreshProcess) -> FastAPI:
    """The whole service. Its settings come from the environment unless they are given."""
    settings = settings or Settings()
    traced, families = settings.telemetry, chosen_families(settings.families)
    router = build_router(settings.families, hosted=False)
    app = FastAPIOffline(
        title="conjugate-api",
        version=__version__,
        description=openapi.INTRODUCTION,
        openapi_tags=openapi.tags(families),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,  # its redirect names the scheme, which is wrong behind a TLS proxy
        lifespan=_lifespan,
        exception_handlers={HTTPException: _as_problem},
        # Its logs would carry exception messages, which can quote a caller's data.
        telemetry={
            "auto_configure": traced,
            "tracing": traced,
            "metrics": traced,
            "logs": False,
            "exclude": _has_data_in_url,
        },
    )
    app.state.conjugate_api_executor = Executor(settings, process_type)
    app.state.families = families
    app.state.family_documents = {}
    built_in = len(app.routes)
    if settings.tokens:  # the docs stay open so that Swagger UI can ask for a token, and so do probes and metrics
        unauthorised = openapi.problem_response("The bearer token is missing or wrong.")
        app.include_router(router, dependencies=[token_check(settings.tokens)], responses={401: unauthorised})
    else:
        app.routes.extend(router.routes)  # with nothing to add to them, `include_router` would only match each twice
    app.include_router(service)
    app.include_router(pages)
    app.routes[:] = app.routes[built_in:] + app.routes[:built_in]  # they are tried in order, so the busiest go first
    if settings.cors_origins:
        exposed = ["Retry-After", "X-Request-ID", "Content-Disposition"]
        app.add_middleware(CORSMiddleware, settings.cors_origins, ["GET", "POST"], ["*"], expose_headers=exposed)
    app.add_middleware(Observe, logged=settings.log_level in ("debug", "info"))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with app.state.conjugate_api_executor.warmed_up():
        yield
    for handler in logging.root.handlers:  # no exit hook runs in one of several workers
        handler.flush()


def _has_data_in_url(scope: Scope) -> bool:
    """A span records the query string, and a GET plot has the caller's data there."""
    return scope.get("method") != "POST" and bool(scope.get("query_string"))


class Health(TypedDict):
    status: Annotated[str, about("Always `ok`.")]


@service.get("/healthz", operation_id="health", summary="Check that the service is up")
async def healthz() -> Health:
    return {"status": "ok"}


@service.get(
    "/metrics", name="metrics", operation_id="metrics", summary="Prometheus metrics", response_class=PlainTextResponse
)
def metrics_page() -> Response:
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


async def _as_problem(request: Request, error: HTTPException) -> Response:
    if error.status_code == 404 and (path := request.scope["path"]).endswith("/"):
        location = URL(path="/" + quote(path.strip("/")), query=request.scope["query_string"].decode("latin-1"))
        return RedirectResponse(location)
    detail = error.detail if error.status_code == 401 else f"{error.detail}. /docs lists every route."
    if route := re.search("/v1/([^/]+)/(.+)", request.scope["path"]):
        if error.status_code == 405 and error.headers:
            detail = f"This route takes {error.headers['Allow']}."
        elif error.status_code == 404:
            detail = _not_found(route[1], request.app.state.families)
    return as_response(problem(error.status_code, detail, error.headers))


def _not_found(name: str, served: list[Family]) -> str:
    try:
        family = find_family(name)
    except Refusal as refusal:
        return f"The {refusal.sentence} GET /v1/families lists them all."
    if family not in served:
        return f"This server is set up without {name}. GET /v1/families lists those that it has."
    offered = (path for path, operation in OPERATIONS.items() if operation.serves(family))
    return f"{name} has no such operation. It has: {', '.join(offered)}."
