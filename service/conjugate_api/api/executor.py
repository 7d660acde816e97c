"""Runs each request on the event loop or in a job process, within bounds on time, memory and waiting work."""

import asyncio
import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass

import anyio
import anyio.to_process
from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from conjugate_api.api.bodies import check_size
from conjugate_api.api.jobs import Job
from conjugate_api.api.problems import Rejection, Reply
from conjugate_api.api.processes import perform_in_process
from conjugate_api.api.scheduling import SMALL_BODY, attempt_on_loop, queue_places
from conjugate_api.api.settings import Settings

BUSY = "The service is at its limit of heavy requests. Try again shortly."
BODIES_IN_MEMORY = 4  # of the largest size: one for each default job process, and one waiting behind each
CHUNK = 2**20  # of an answer at a time, so that the socket's buffer never holds a second copy
CLIENT_LEFT = Reply(499, "text/plain", b"")  # nginx's status for this, seen only in logs and metrics
_WARM_UP = Job("beta-binomial", "plot", "png"), b'{"prior": {"name": "uniform"}}'


@dataclass
class Allowance:
    left: float

    def take(self, amount: float) -> float:
        if amount > self.left:
            raise Rejection(503, BUSY)
        self.left -= amount
        return amount


class Executor:
    def __init__(self, settings: Settings) -> None:
        self.deadline, self.max_body = settings.deadline, int(settings.max_body)
        self.places = Allowance(settings.job_processes + settings.job_queue)
        self.memory = Allowance(BODIES_IN_MEMORY * self.max_body)  # bodies that have arrived, and unsent answers
        self._processes = anyio.CapacityLimiter(settings.job_processes)

    @contextlib.contextmanager
    def warming_up(self) -> Iterator[None]:
        """Starts a job process and has it draw once, so that no caller waits for its imports."""
        task = asyncio.create_task(self._in_process(*_WARM_UP))
        # Until then, a job does better to wait for that process than to start another.
        full, self._processes.total_tokens = self._processes.total_tokens, 1
        task.add_done_callback(lambda _: setattr(self._processes, "total_tokens", full))
        yield
        task.cancel()

    async def respond(self, request: Request, job: Job, body: bytes | None) -> Response:
        """`body` is None when it is still to be read."""
        held, ends = [0.0], asyncio.get_running_loop().time() + self.deadline
        try:
            body = await self._read(request, held, ends) if body is None else body
            reply = attempt_on_loop(job, body) or await self._queue(request, job, body, ends)
        except ClientDisconnect:
            reply = CLIENT_LEFT
        finally:
            self.memory.left += sum(held)
        if len(reply.content) <= CHUNK:
            return as_response(reply)
        # An answer larger than the whole allowance can be sent only when it has that to itself.
        return _LargeResponse(reply, self, min(len(reply.content), BODIES_IN_MEMORY * self.max_body))

    async def _read(self, request: Request, held: list[float], ends: float) -> bytes:
        chunks, size = [], 0
        try:
            async with asyncio.timeout_at(ends):
                async for chunk in request.stream():
                    chunks.append(chunk)
                    check_size(size := size + len(chunk), self.max_body)
                    if size > SMALL_BODY:
                        held[0] += self.memory.take(len(chunk))
        except TimeoutError:
            raise Rejection(408, f"The body did not arrive within {self.deadline:g} s.") from None
        return b"".join(chunks)

    async def _queue(self, request: Request, job: Job, body: bytes, ends: float) -> Reply:
        places = self.places.take(queue_places(job, len(body)))
        work, leaving = asyncio.create_task(self._in_process(job, body)), asyncio.create_task(_disconnect(request))
        try:
            timeout = ends - asyncio.get_running_loop().time()
            done, _ = await asyncio.wait([work, leaving], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if not done:
                raise Rejection(503, f"No answer was ready within {self.deadline:g} s. Send less in one request.")
            return work.result() if work in done else CLIENT_LEFT
        except anyio.BrokenWorkerProcess:
            raise Rejection(503, "The job process stopped before it could answer. It is safe to try again.") from None
        finally:
            work.cancel()
            leaving.cancel()
            self.places.left += places

    async def _in_process(self, job: Job, body: bytes) -> Reply:
        arguments = job, body, os.getpid()
        return await anyio.to_process.run_sync(
            perform_in_process, *arguments, cancellable=True, limiter=self._processes
        )


async def _disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def as_response(reply: Reply) -> Response:
    return Response(reply.content, reply.status, reply.headers, reply.media_type)


class _LargeResponse(Response):
    """Counts against the memory allowance until the caller has read it, or has had the deadline to do so."""

    def __init__(self, reply: Reply, executor: Executor, size: int) -> None:
        super().__init__(reply.content, media_type=reply.media_type)
        self.executor, self.size = executor, size

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self.executor.memory.take(self.size)
        except Rejection as rejection:
            await as_response(rejection.reply)(scope, receive, send)
            return
        try:
            with anyio.move_on_after(self.executor.deadline):
                await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
                for start in range(0, len(self.body), CHUNK):
                    await send(
                        {"type": "http.response.body", "body": self.body[start : start + CHUNK], "more_body": True}
                    )
                await send({"type": "http.response.body"})
        finally:
            self.executor.memory.left += self.size
        if self.background:
            await self.background()
