"""Serves /v1/{family}/{operation}: quick requests on the spot, and the rest through the pool."""

import asyncio
from collections.abc import Callable
from difflib import get_close_matches
from urllib.parse import parse_qs

from starlette.types import ASGIApp, Receive, Scope, Send

from conjugate_api.api.jobs import Job, perform
from conjugate_api.api.pool import Pool
from conjugate_api.api.replies import Rejection, Reply, invalid, unavailable
from conjugate_api.api.settings import Settings
from conjugate_api.errors import Refusal
from conjugate_api.families import FAMILIES
from conjugate_api.operations.catalogue import OPERATIONS
from conjugate_api.operations.operation import Operation

QUICK_BODY = 16_384
METHODS = {"body": "POST", "form": "POST", "query": "GET"}
# One lookup finds any route, so the last family is as fast as the first.
ROUTES = {
    (name, path): operation
    for name, family in FAMILIES.items()
    for path, operation in OPERATIONS.items()
    if operation.serves(family)
}


def route_path(scope: Scope) -> str:
    """The path without a proxy's prefix. It is empty unless the scope is an HTTP request."""
    path: str = scope["path"].removeprefix(scope.get("root_path", "")) if scope["type"] == "http" else ""
    return path


class Upload:
    """A request's body, as far as it has been read."""

    def __init__(self, receive: Receive) -> None:
        self.receive, self.size, self.more = receive, 0, True
        self.chunks: list[bytes] = []

    async def read(self) -> None:
        message = await self.receive()
        if message["type"] == "http.disconnect":
            raise Rejection(400, "The connection closed before the body was complete.")
        self.add(message.get("body", b""), message.get("more_body", False))

    def add(self, chunk: bytes, more: bool) -> None:
        self.chunks.append(chunk)
        self.size, self.more = self.size + len(chunk), more


class Router:
    """It sits in front of the framework's own router, which serves the docs and the other fixed pages."""

    def __init__(self, app: ASGIApp, settings: Settings, pool: Pool) -> None:
        self.app, self.pool, self.max_body, self.deadline = app, pool, int(settings.max_body), settings.deadline

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        steps = route_path(scope).rstrip("/").split("/", 3)
        if len(steps) < 4 or steps[1] != "v1":
            return await self.app(scope, receive, send)
        try:
            await self._serve(steps[2], steps[3], scope, Upload(receive), send)
        except Rejection as rejection:
            await rejection.reply.send(send)
        except Refusal as refusal:
            await invalid(refusal).send(send)

    async def _serve(self, family: str, path: str, scope: Scope, upload: Upload, send: Send) -> None:
        operation = ROUTES.get((family, path)) or _not_found(family, path)
        scope["labels"] = family, path
        headers = dict(scope["headers"])
        job = Job(
            family, path, _read_query(scope, operation, upload), headers.get(b"content-type", b"").decode("latin-1")
        )
        declared = int(headers.get(b"content-length", 0))
        self._check_size(declared)
        if job.format == "json" and declared <= QUICK_BODY:
            while upload.more and upload.size <= QUICK_BODY:
                await upload.read()
            self._check_size(upload.size)
            if upload.size <= QUICK_BODY and (reply := perform(job, b"".join(upload.chunks), only_if_quick=True)):
                return await reply.send(send)
        # The place is held from before the body is read until the reply is sent, which is what bounds memory.
        with self.pool.place() as reserve:
            reserve(declared)
            reply = await self._through_pool(job, upload, reserve)
            try:
                async with asyncio.timeout(self.deadline):
                    await reply.send(send)
            except TimeoutError:
                return None  # the client stopped reading

    async def _through_pool(self, job: Job, upload: Upload, reserve: Callable[[int], None]) -> Reply:
        try:
            async with asyncio.timeout(self.deadline):
                while upload.more:
                    await upload.read()
                    self._check_size(upload.size)
                    reserve(upload.size)
                return await self.pool.run(job, upload.chunks)
        except TimeoutError:
            if upload.more:
                raise Rejection(408, f"The body did not arrive within {self.deadline:g} s.") from None
            raise unavailable(
                f"No answer was ready within {self.deadline:g} s. Try again, or send less in one request."
            ) from None
        finally:
            upload.chunks.clear()

    def _check_size(self, size: int) -> None:
        if size > self.max_body:
            raise Rejection(
                413, f"The body is over the limit of {self.max_body:,} bytes. Send a summary, or fewer rows at a time."
            )


def _read_query(scope: Scope, operation: Operation, upload: Upload) -> str:
    """Checks the method, takes a GET's request as the body, and gives the format."""
    output_format: str = next(iter(operation.runs))
    method = scope["method"].replace("HEAD", "GET")
    if method == "POST" and not scope["query_string"]:
        return output_format
    allowed = [METHODS[carrier] for carrier in operation.carriers]
    if method not in allowed:
        raise Rejection(405, f"This route takes {' or '.join(allowed)}.", [(b"allow", ", ".join(allowed).encode())])
    # Latin-1 maps bytes to characters one to one, so the request's own UTF-8 passes through.
    query = {
        name: values[-1]
        for name, values in parse_qs(scope["query_string"].decode("latin-1"), encoding="latin-1").items()
    }
    output_format = str(query.pop("format", output_format))
    if output_format not in operation.runs:
        raise Refusal(f"must be {' or '.join(operation.runs)}", "format")
    if method == "GET":
        if "request" not in query:
            raise Refusal("is required in the query string: the same JSON as the POST body, URL-encoded", "request")
        upload.add(query.pop("request").encode("latin-1"), more=False)
    if query:
        raise Refusal("is not a query parameter here. Options go in the request itself", next(iter(query)))
    return output_format


def _not_found(family: str, path: str) -> Operation:
    if family not in FAMILIES:
        (nearest,) = get_close_matches(family[:100].lower(), FAMILIES, 1, cutoff=0)
        raise Rejection(404, f"There is no such family. Did you mean {nearest}? GET /v1/families lists them all.")
    offered = ", ".join(operation for name, operation in ROUTES if name == family)
    raise Rejection(404, f"{family} has no such operation. It has: {offered}.")
