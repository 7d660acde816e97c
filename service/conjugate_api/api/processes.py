"""The server's side of its job processes. A job that is cancelled is stopped by killing its process."""

import asyncio
import contextlib
import mmap
import multiprocessing
import os
import pickle
import socket
import subprocess
import sys
import weakref
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from io import BufferedIOBase
from multiprocessing import forkserver
from typing import TypeVar, cast

from anyio.lowlevel import RunVar

from conjugate_api.api import job_process
from conjugate_api.api.job_process import PRELOAD, JobFailed
from conjugate_api.api.jobs import Job
from conjugate_api.api.problems import Rejection, Reply

T = TypeVar("T")
CHUNK = 2**18  # bytes. A longer answer waits in its process until there is room, and is sent in pieces of this size


class JobProcess(ABC):
    """Starting one, `perform`, `fetch` and `close` all block, so they run in threads."""

    def __init__(
        self, jobs: BufferedIOBase, replies: BufferedIOBase, kill: Callable[[], None], wait: Callable[[], object]
    ) -> None:
        self._jobs, self._replies, self.kill = jobs, replies, kill

        def close() -> None:
            kill()
            wait()
            with contextlib.suppress(OSError), replies, jobs:  # part of a job may be left unsent
                pass

        # An app that is run without its lifespan never closes its processes, so they also end with this object.
        self.close = weakref.finalize(self, close)

    @abstractmethod
    def is_alive(self) -> bool: ...

    def perform(self, job: Job, body: bytes | memoryview) -> tuple[Reply, int]:
        """The reply, and the size of its content if that is long. It then stays in the process until `fetch`."""
        pickle.dump((job, len(body)), self._jobs)
        self._jobs.write(body)
        self._jobs.flush()
        outcome: tuple[Reply, int] | JobFailed = pickle.load(self._replies)
        if isinstance(outcome, JobFailed):
            raise outcome
        reply, size = outcome
        if size > CHUNK:
            return reply, size
        self._fill(content := bytearray(size))
        return reply._replace(content=bytes(content)), 0

    def fetch(self, size: int) -> mmap.mmap:
        # Unlike the heap's memory, this goes back to the system when it is dropped.
        content = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        with contextlib.suppress(AttributeError, OSError):  # where there are huge pages, they fill eight times as fast
            content.madvise(mmap.MADV_HUGEPAGE)
        self._fill(content)
        return content

    def _fill(self, content: bytearray | mmap.mmap) -> None:
        if self._replies.readinto(content) < len(content):
            raise EOFError


class FreshProcess(JobProcess):
    """A new interpreter, which takes a second to start but suits any host.

    With `multiprocessing` it would import the host's main module again, and a daemon such as Hypercorn's worker could
    not start one at all.
    """

    def __init__(self) -> None:
        program = f"from {job_process.__name__} import serve_standard_streams; serve_standard_streams()"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        super().__init__(
            cast(BufferedIOBase, process.stdin), cast(BufferedIOBase, process.stdout), process.kill, process.wait
        )

    def is_alive(self) -> bool:
        return self._process.poll() is None


class ForkedProcess(JobProcess):
    """A copy of the fork server, which has done the imports. It starts in milliseconds."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        context = multiprocessing.get_context("forkserver")
        self._process = process = context.Process(target=job_process.serve_socket, args=[theirs], daemon=True)
        with ours, theirs:  # our end stays open for as long as its files are
            process.start()
            super().__init__(ours.makefile("wb"), ours.makefile("rb"), process.kill, process.join)

    def is_alive(self) -> bool:
        return self._process.is_alive()


def quickest_process_type() -> type[JobProcess]:
    """Starts a fork server where it can. Python has only one for each process, so this is not for a host's app."""
    if sys.platform == "linux":  # macOS's own libraries are not safe to fork, and Windows cannot
        with contextlib.suppress(OSError):  # its socket needs a temporary folder, which a container may not have
            forkserver.set_forkserver_preload([PRELOAD, job_process.__name__])
            forkserver.ensure_running()
            return ForkedProcess
    return FreshProcess


class JobProcesses:
    def __init__(self, count: int, process_type: Callable[[], JobProcess]) -> None:
        self.count, self._start = count, process_type
        # A semaphore belongs to one event loop, and a host's tests run the same app in one loop after another.
        self._turns: RunVar[asyncio.Semaphore] = RunVar("turns")
        self._idle: list[JobProcess] = []
        self._threads = ThreadPoolExecutor(count)

    async def in_thread(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise Rejection(503, "The job process stopped before it could answer. It is safe to try again.") from None

    @contextlib.asynccontextmanager
    async def borrow(self) -> AsyncIterator[JobProcess]:
        """Waits for a free process. Any exception in the block, such as a cancellation, kills it."""
        if not (turns := self._turns.get(None)):
            self._turns.set(turns := asyncio.Semaphore(self.count))
        async with turns:
            borrowed = self._take_idle() or await self.in_thread(self._start)
            try:
                yield borrowed
            except BaseException:
                borrowed.kill()
                self._threads.submit(borrowed.close)
                raise
            self._idle.append(borrowed)

    def _take_idle(self) -> JobProcess | None:
        while self._idle:
            if (process := self._idle.pop()).is_alive():
                return process
        return None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
