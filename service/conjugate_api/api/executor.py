"""Runs each request on the event loop or in a job process, within bounds on time, memory and waiting work."""

import asyncio
import contextlib
import mmap
import time
from collections.abc import AsyncIterator, Coroutine
from typing import TypeVar

from fastapi import Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from conjugate_api.api.bodies import check_size
from conjugate_api.api.jobs import Job
from conjugate_api.api.memory import Budget, Share
from conjugate_api.api.problems import Rejection, Reply
from conjugate_api.api.processes import CHUNK, FreshProcess, JobProcess, JobProcesses
from conjugate_api.api.scheduling import SMALL_BODY, attempt_on_loop, expected_seconds
from conjugate_api.api.settings import JobSettings

T = TypeVar("T")
BODIES_IN_MEMORY = 4  # of the largest size: one for each default job process, and one waiting behind each
CLIENT_LEFT = 499  # nginx's status for this, seen only in logs and metrics
START_SECONDS = 2.4  # the start waits for the first job process, but not so long that it takes more than this in all
_BODY_DROPPED = (
    "No body arrived. A server with HTTP_PARSER=httptools drops the body of a request that has an Upgrade header: "
    "ask for HTTP/1.1, or go through its proxy."
)
_WARM_UP = Job("beta-binomial", "plot", "png"), b'{"prior": {"name": "uniform"}}'


class Executor:
    def __init__(self, settings: JobSettings, process_type: type[JobProcess] = FreshProcess) -> None:
        self.deadline, self.max_body, self.queue_seconds = settings.deadline, int(settings.max_body), settings.job_queue
        # With one budget, an answer could wait for the room of a body that waits for that answer's process.
        self.bodies, self.answers = Budget(BODIES_IN_MEMORY * self.max_body), Budget(BODIES_IN_MEMORY * self.max_body)
        self.processes = JobProcesses(settings.job_processes, process_type)
        self._jobs: dict[object, float] = {}  # each one's expected seconds, in order of arrival

    @contextlib.asynccontextmanager
    async def warmed_up(self) -> AsyncIterator[None]:
        """Starts a job process and has it draw once, so that no caller waits for its imports."""
        task = asyncio.create_task(self._in_process(*_WARM_UP))
        await asyncio.wait([task], timeout=max(START_SECONDS - time.process_time(), 0))
        yield
        task.cancel()
        self.processes.close()

    async def respond(self, request: Request, job: Job, body: bytes | None) -> Response:
        """`body` is None when it is still to be read."""
        ends, chunks = asyncio.get_running_loop().time() + self.deadline, request.stream()
        try:
            body = await self._read_start(chunks, ends) if body is None else body
            if not body and "upgrade" in request.headers:
                raise Rejection(400, _BODY_DROPPED)
            if len(body) > SMALL_BODY:
                return await self._respond_to_large(request, job, body, chunks, ends)
            if not (reply := attempt_on_loop(job, body)):
                return await self._queue(request, job, body, ends)
            # Requests that arrived together are all answered before any is sent, which under load saves a twentieth.
            await asyncio.sleep(0)
            return as_response(reply)
        except ClientDisconnect:
            return Response(status_code=CLIENT_LEFT)
        except TimeoutError:
            raise Rejection(408, f"The body did not arrive within {self.deadline:g} s.") from None

    async def _read_start(self, chunks: AsyncIterator[bytes], ends: float) -> bytes:
        """A small body whole, or enough of one to show that it is not small."""
        body = b""
        async with asyncio.timeout_at(ends):
            async for chunk in chunks:
                check_size(len(body := body + chunk), self.max_body)
                if len(body) > SMALL_BODY:
                    break
        return body

    async def _respond_to_large(
        self, request: Request, job: Job, start: bytes, chunks: AsyncIterator[bytes], ends: float
    ) -> Response:
        # Only the pages that are written take memory, and unlike the heap's they go back to the system afterwards.
        body, share = mmap.mmap(-1, self.max_body), Share(self.bodies)
        try:
            async with share.transfer(ends):
                await share.grow_to(len(start))
                body.write(start)
                async for chunk in chunks:
                    check_size(size := body.tell() + len(chunk), self.max_body)
                    await share.grow_to(size)
                    share.moved(body.write(chunk))
            return await self._queue(request, job, memoryview(body)[: body.tell()], ends)
        except TimeoutError:
            if share.gave_way:
                raise Rejection(503, "The body stopped arriving while others waited for its room. Try again.") from None
            raise
        finally:
            share.release()

    async def _queue(self, request: Request, job: Job, body: bytes | memoryview, ends: float) -> Response:
        self._jobs[request] = expected_seconds(job, body)
        try:
            if sum(list(self._jobs.values())[self.processes.count :]) > self.queue_seconds:
                raise Rejection(503, "The service is at its limit of heavy requests. Try again shortly.")
            async with asyncio.timeout_at(ends):
                return await _while_connected(self._in_process(job, body), request.receive)
        except TimeoutError:
            raise Rejection(503, f"No answer was ready within {self.deadline:g} s. Send less in one request.") from None
        finally:
            del self._jobs[request]

    async def _in_process(self, job: Job, body: bytes | memoryview) -> Response:
        async with self.processes.borrow() as process:
            reply, size = await self.processes.in_thread(process.perform, job, body)
            if not size:
                return as_response(reply)
            share = Share(self.answers)
            await share.grow_to(size)
            return _LongResponse(reply, await self.processes.in_thread(process.fetch, size), share, self.deadline)


async def _while_connected(work: Coroutine[None, None, T], receive: Receive) -> T:
    """Cancels the work and raises ClientDisconnect if the caller leaves."""

    async def disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, leaving = asyncio.create_task(work), asyncio.create_task(disconnect())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
        del working  # its exception's traceback holds this frame, and that cycle would keep the body in memory


def as_response(reply: Reply) -> Response:
    return Response(reply.content, reply.status, reply.headers, reply.media_type)


class _LongResponse(Response):
    """Holds its share of memory until the caller has read it, has left, or has had its time to read."""

    def __init__(self, reply: Reply, content: mmap.mmap, share: Share, seconds: float) -> None:
        headers = {**(reply.headers or {}), "content-length": str(len(content))}
        super().__init__(None, reply.status, headers, reply.media_type)
        self.content, self.share, self.seconds = content, share, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with self.share.transfer(asyncio.get_running_loop().time() + self.seconds):
                await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
                await _while_connected(self._send_content(send), receive)
                await send({"type": "http.response.body"})
        except (TimeoutError, ClientDisconnect):
            scope["conjugate_api.status"] = CLIENT_LEFT
        finally:
            self.share.release()
            self.content.close()
        if self.background:
            await self.background()

    async def _send_content(self, send: Send) -> None:
        for start in range(0, len(self.content), CHUNK):
            await asyncio.sleep(0)  # `send` waits only for a slow reader, and other requests need their turn
            await send({"type": "http.response.body", "body": self.content[start : start + CHUNK], "more_body": True})
            self.share.moved(CHUNK)
