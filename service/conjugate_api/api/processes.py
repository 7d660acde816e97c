"""The server's side of its job processes. A job that is cancelled is stopped by killing its process."""

import asyncio
import contextlib
import mmap
import multiprocessing
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from multiprocessing import forkserver
from multiprocessing.process import BaseProcess
from typing import TypeVar

from conjugate_api.api.job_process import CHUNK, PRELOAD, JobFailed, serve_jobs
from conjugate_api.api.jobs import Job
from conjugate_api.api.problems import Rejection, Reply

T = TypeVar("T")


@cache
def process_type() -> type[BaseProcess]:
    """Starts a fork server where it can: that replaces a process in milliseconds, where the imports take a second."""
    if sys.platform == "linux":  # macOS's own libraries are not safe to fork, and Windows cannot
        with contextlib.suppress(OSError):  # its socket needs a temporary folder, which a container may not have
            forkserver.set_forkserver_preload([PRELOAD, serve_jobs.__module__])
            forkserver.ensure_running()
            return multiprocessing.get_context("forkserver").Process
    return multiprocessing.get_context("spawn").Process


class JobProcess:
    """Its methods block, so they run in `JobProcesses.in_thread`."""

    def __init__(self) -> None:
        self._connection, other_end = multiprocessing.Pipe()
        self.process = process_type()(target=serve_jobs, args=[other_end], daemon=True)
        with other_end:
            self.process.start()

    def perform(self, job: Job, body: bytes | memoryview) -> tuple[Reply, int]:
        """The reply, and the size of its content if that is long. It then stays in the process until `fetch`."""
        self._connection.send(job)
        self._connection.send_bytes(body)
        outcome: tuple[Reply, int] | JobFailed = self._connection.recv()
        if isinstance(outcome, JobFailed):
            raise outcome
        return outcome

    def fetch(self, size: int) -> mmap.mmap:
        # Unlike the heap's memory, this goes back to the system when it is dropped.
        content = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        with contextlib.suppress(AttributeError, OSError):  # where there are huge pages, they fill eight times as fast
            content.madvise(mmap.MADV_HUGEPAGE)
        for start in range(0, size, CHUNK):
            self._connection.recv_bytes_into(content, start)
        return content


class JobProcesses:
    def __init__(self, count: int) -> None:
        self.count, self._turns = count, asyncio.Semaphore(count)
        self._idle: list[JobProcess] = []
        self._threads = ThreadPoolExecutor(count)

    async def in_thread(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
        except (EOFError, OSError):
            raise Rejection(503, "The job process stopped before it could answer. It is safe to try again.") from None

    @contextlib.asynccontextmanager
    async def borrow(self) -> AsyncIterator[JobProcess]:
        """Waits for a free process. Any exception in the block, such as a cancellation, kills it."""
        async with self._turns:
            self._idle = [each for each in self._idle if each.process.is_alive()]
            borrowed = self._idle.pop() if self._idle else await self.in_thread(JobProcess)
            try:
                yield borrowed
            except BaseException:
                borrowed.process.kill()
                raise
            self._idle.append(borrowed)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().process.kill()
