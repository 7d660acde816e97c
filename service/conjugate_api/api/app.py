"""Puts the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route
from starlette.types import Scope

from conjugate_api.api import metrics, openapi
from conjugate_api.api.logs import AccessLog, configure_logging
from conjugate_api.api.middleware import Observe, RequireToken
from conjugate_api.api.pool import Pool
from conjugate_api.api.replies import problem
from conjugate_api.api.router import Router
from conjugate_api.api.settings import Settings
from conjugate_api.operations.catalogue import catalogue

SWAGGER_UI = {
    "docExpansion": "none",
    "defaultModelsExpandDepth": -1,
    "tryItOutEnabled": True,
    "displayRequestDuration": True,
    "validatorUrl": None,
}
BODIES_IN_MEMORY = 4  # of the largest size


def create_app(settings: Settings) -> FastAPI:
    pool, log = Pool(settings.job_processes, settings.job_queue, BODIES_IN_MEMORY * settings.max_body), AccessLog()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await pool.close()
        log.flush()

    @cache
    def schema(root_path: str) -> bytes:
        return orjson.dumps(
            openapi.document(bool(settings.tokens)) | ({"servers": [{"url": root_path}]} if root_path else {})
        )

    def openapi_json(request: Request) -> Response:
        return Response(schema(request.scope.get("root_path", "")), media_type="application/json")

    traced = settings.telemetry
    app = FastAPIOffline(
        title="conjugate-api",
        redoc_url=None,
        lifespan=lifespan,
        swagger_ui_parameters=SWAGGER_UI,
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
    app.router.routes[:0] = [
        Route("/v1/families", families),
        Route("/healthz", healthz),
        Route("/metrics", metrics_page, name="metrics"),
        Route("/openapi.json", openapi_json),
        Route("/", home),
    ]
    app.add_middleware(Router, settings=settings, pool=pool)
    if settings.tokens:
        app.add_middleware(RequireToken, tokens=[token.get_secret_value() for token in settings.tokens])
    if settings.cors_origins:
        exposed = ["Retry-After", "X-Request-ID"]
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=exposed,
        )
    app.add_middleware(Observe, log=log if settings.log_level in ("debug", "info") else None)
    return app


def from_environment() -> FastAPI:
    """The factory that each uvicorn worker calls."""
    settings = Settings()
    configure_logging(settings.log_level)
    return create_app(settings)


def _has_data_in_url(scope: Scope) -> bool:
    """A span records the query string, and a GET plot has the caller's data there."""
    return scope.get("method") != "POST" and bool(scope.get("query_string"))


async def families(_: Request) -> Response:
    return Response(orjson.dumps(catalogue()), media_type="application/json")


async def healthz(_: Request) -> Response:
    return Response(b'{"status":"ok"}', media_type="application/json")


def metrics_page(_: Request) -> Response:
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


async def home(request: Request) -> Response:
    return RedirectResponse(request.scope.get("root_path", "") + "/docs")


async def _as_problem(_: Request, error: HTTPException) -> Response:
    reply = problem(error.status_code, f"{error.detail}. /docs lists every route.")
    return Response(reply.chunks[0], reply.status, error.headers, reply.media_type)
