"""Plain ASGI middleware, which costs a few microseconds where BaseHTTPMiddleware costs hundreds."""

import hmac
import random
import re
import time
from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conjugate_api.api import metrics
from conjugate_api.api.logs import AccessLog
from conjugate_api.api.replies import problem
from conjugate_api.api.router import route_path

_SAFE_ID = re.compile(rb"[\w.:-]{1,64}")


def _header(scope: Scope, wanted: bytes) -> bytes:
    for name, value in scope["headers"]:
        if name == wanted:
            return bytes(value)
    return b""


class Observe:
    """Gives each request an id, a log line and its metrics."""

    def __init__(self, app: ASGIApp, log: AccessLog | None) -> None:
        self.app, self.log = app, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status, request_id = time.perf_counter(), 500, _header(scope, b"x-request-id")
        if not _SAFE_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)

        def tagged(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id),
                    (b"x-content-type-options", b"nosniff"),
                ]
            return send(message)

        try:
            await self.app(scope, receive, tagged)
        finally:
            seconds = time.perf_counter() - started
            family, operation = scope.get("labels") or ("", getattr(scope.get("route"), "name", "other"))
            metrics.record(family, operation, status, seconds)
            if self.log:
                self.log.add(
                    request_id=request_id.decode(),
                    family=family,
                    operation=operation,
                    status=status,
                    ms=int(seconds * 1e6) / 1e3,
                )


class RequireToken:
    """Guards /v1. The docs stay open so that Swagger UI can ask for a token, and so do probes and metrics."""

    def __init__(self, app: ASGIApp, tokens: list[str]) -> None:
        self.app, self.tokens = app, [token.encode() for token in tokens]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "/v1/" in route_path(scope):
            scheme, _, offered = _header(scope, b"authorization").partition(b" ")
            if scheme.lower() != b"bearer" or not any(
                hmac.compare_digest(offered.strip(), token) for token in self.tokens
            ):
                reply = problem(
                    401, "Send a valid token as `Authorization: Bearer <token>`.", [(b"www-authenticate", b"Bearer")]
                )
                await reply.send(send)
                return
        await self.app(scope, receive, send)
