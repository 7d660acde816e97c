"""Plain ASGI middleware, which costs a few microseconds where BaseHTTPMiddleware costs hundreds."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conjugate_api.api import metrics
from conjugate_api.api.logs import start_writer, write_line

REPORT_SECONDS = 0.02  # counting and logging many requests in one go costs a third as much
_SAFE_ID = re.compile(rb"[\w.:-]{1,64}")


class Observe:
    """Gives each request an id, a log line and its metrics."""

    def __init__(self, app: ASGIApp, logged: bool) -> None:
        self.app, self.logged = app, logged
        self._finished: list[tuple[float, float, bytes, str, str, int]] = []
        start_writer()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if scope["method"] != "POST":  # so that /metrics is up to date
            self._report()
        started, status, request_id = time.perf_counter(), 500, dict(scope["headers"]).get(b"x-request-id", b"")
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
            family, operation = scope.get("conjugate_api.labels") or ("", getattr(scope.get("route"), "name", "other"))
            status = scope.get("conjugate_api.status", status)  # a long answer may never have been read
            self._finished.append((time.time(), time.perf_counter() - started, request_id, family, operation, status))
            if len(self._finished) == 1:
                asyncio.get_running_loop().call_later(REPORT_SECONDS, self._report)

    def _report(self) -> None:
        finished, self._finished = self._finished, []
        for when, seconds, request_id, family, operation, status in finished:
            metrics.record(family, operation, status, seconds)
            if self.logged:
                labels = {"family": family, "operation": operation, "status": status}
                write_line(
                    when, "info", "request", request_id=request_id.decode(), **labels, ms=int(seconds * 1e6) / 1e3
                )
