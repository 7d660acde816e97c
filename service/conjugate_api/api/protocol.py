"""uvicorn's HTTP protocol, with limits on connections that stall where the app cannot see them.

It is the zttp one because httptools drops the body of a request that offers to upgrade to HTTP/2, as Java's do.
"""

import asyncio
from functools import cache
from typing import ClassVar

from uvicorn.protocols.http.zttp_impl import ZttpProtocol

from conjugate_api.api.problems import PROBLEM_TYPE, problem
from conjugate_api.api.settings import Settings

MOST_UNREAD = 256  # connections whose callers are behind in reading. Each holds at most about 0.5 MiB
NOT_HTTP = "This is not valid HTTP/1.1, or its URL or a header is over 16 KiB. Send a long request as a POST body."


@cache
def _check_interval() -> float:
    return max(Settings().deadline, 1)


class Protocol(ZttpProtocol):
    _unread: ClassVar[dict[asyncio.Transport, None]] = {}  # the longest behind comes first

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._check(suspect=False)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_check.cancel()
        self._unread.pop(self.transport, None)
        super().connection_lost(exc)

    def _check(self, suspect: object) -> None:
        """Drops a connection that two checks in a row find stuck at the same request."""
        between_requests = self.cycle is None or self.cycle.response_complete
        awaits_head = between_requests and self.timeout_keep_alive_task is None
        stuck = awaits_head or self.flow.write_paused or self.transport.is_closing()  # closing waits for the reader
        if stuck and suspect is self.cycle:
            self.transport.abort()
        else:
            self._next_check = self.loop.call_later(_check_interval(), self._check, stuck and self.cycle)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._unread[self.transport] = None
        if len(self._unread) > MOST_UNREAD:
            del self._unread[longest_behind := next(iter(self._unread))]
            longest_behind.abort()

    def resume_writing(self) -> None:
        self._unread.pop(self.transport, None)
        super().resume_writing()

    def send_400_response(self, msg: str) -> None:
        body = problem(400, NOT_HTTP).content
        head = f"HTTP/1.1 400 Bad Request\r\ncontent-type: {PROBLEM_TYPE}\r\ncontent-length: {len(body)}\r\n"
        self.transport.write(head.encode() + b"connection: close\r\n\r\n" + body)
        self.transport.close()
