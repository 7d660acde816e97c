"""Worker processes for heavy jobs, behind a bounded queue.

Parsing and writing large JSON holds the GIL, so threads would stall the event loop. Bodies cross in chunks:
a pool that pickles would copy each one whole on the loop, several times over.
"""

import asyncio
import contextlib
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Iterator, Sequence

import orjson

from conjugate_api.api.jobs import Job
from conjugate_api.api.replies import Reply, unavailable

CHUNK = 2**20
BUSY = "The service is at its limit of heavy requests. Try again shortly."


class Pool:
    def __init__(self, processes: int, queue: int, most_bytes: int) -> None:
        self._turns = asyncio.Semaphore(processes)
        self._places, self._bytes = processes + queue, most_bytes
        self._idle: list[Process] = []

    @contextlib.contextmanager
    def place(self) -> Iterator[Callable[[int], None]]:
        """A place in the queue. It gives a function that reserves memory, up to a total, for as long as it is held."""
        if not self._places:
            raise unavailable(BUSY)
        held = 0

        def reserve(total: int) -> None:
            nonlocal held
            if total - held > self._bytes:
                raise unavailable(BUSY)
            self._bytes, held = self._bytes - max(total - held, 0), max(total, held)

        self._places -= 1
        try:
            yield reserve
        finally:
            self._places, self._bytes = self._places + 1, self._bytes + held

    async def run(self, job: Job, body: Sequence[bytes]) -> Reply:
        async with self._turns:
            self._idle = [process for process in self._idle if process.returncode is None]
            process = self._idle.pop() if self._idle else await _start()
            try:
                reply = await _exchange(process, job, body)
            except BaseException as error:  # a deadline's cancellation too
                await _stop(process)
                if isinstance(error, Exception):
                    raise unavailable("The worker stopped before it could answer. It is safe to try again.") from error
                raise
            self._idle.append(process)
            return reply

    async def close(self) -> None:
        while self._idle:
            await _stop(self._idle.pop())


async def _start() -> Process:
    command = [sys.executable, "-P", "-m", "conjugate_api.api.worker", str(os.getpid())]
    # In its own session, Ctrl-C does not reach it while it finishes a request.
    return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, limit=CHUNK, start_new_session=True)


async def _stop(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    await process.communicate()


async def _exchange(process: Process, job: Job, body: Sequence[bytes]) -> Reply:
    assert process.stdin
    assert process.stdout
    process.stdin.write(orjson.dumps([*job, sum(map(len, body))]) + b"\n")
    for chunk in body:
        process.stdin.write(chunk)
        await process.stdin.drain()
    status, media_type, headers, length = orjson.loads(await process.stdout.readline())
    chunks = [await process.stdout.readexactly(min(CHUNK, length - start)) for start in range(0, length, CHUNK)]
    return Reply(status, media_type, chunks, [(name.encode(), value.encode()) for name, value in headers])
