"""Bounds the bytes that the server holds for its callers. One that has stalled gives way to one that needs room."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from time import monotonic
from weakref import WeakSet

from conjugate_api.api.problems import Rejection

# A caller has stalled if it takes this long to send or read this many bytes. It loses nothing while there is room.
STALL_SECONDS, STALL_BYTES = 2, 2**18
PATIENCE = 5  # seconds that one request may wait for room in all: long enough for whoever holds it to count as stalled


class Budget:
    def __init__(self, size: int) -> None:
        self.size = size
        self.shares: WeakSet[Share] = WeakSet()  # a response that is never sent frees its share too

    @property
    def used(self) -> int:
        return sum(share.size for share in self.shares)


class Share:
    """The part of a budget that one body or one answer holds."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.size, self.gave_way = budget, 0, False
        self._timeout: asyncio.Timeout | None = None
        self._kept_up, self._moved = 0.0, 0
        self._patience, self._waiting = float(PATIENCE), False
        budget.shares.add(self)

    async def grow_to(self, size: int) -> None:
        """Something larger than the whole budget must have it to itself."""
        shares = self.budget.shares
        while (others := self.budget.used - self.size) and others + size > self.budget.size:
            self._waiting, started = True, monotonic()
            if self._patience < 0 or all(share._waiting for share in shares):
                raise Rejection(503, "The service holds as many large bodies or answers as it can. Try again shortly.")
            min(shares, key=Share._stalled_since)._give_way()
            await asyncio.sleep(0.02)
            self._kept_up = monotonic()  # this wait was not its caller's doing
            self._patience -= self._kept_up - started
        self.size, self._waiting = size, False

    def release(self) -> None:
        self.budget.shares.discard(self)

    @contextlib.asynccontextmanager
    async def transfer(self, ends: float) -> AsyncIterator[None]:
        """While the caller sends or reads. Raises TimeoutError when time is up, or when it must give way."""
        try:
            async with asyncio.timeout_at(ends) as self._timeout:
                self._kept_up = monotonic()
                yield
        finally:
            self._timeout = None

    def moved(self, count: int) -> None:
        self._moved += count
        if self._moved >= STALL_BYTES:
            self._kept_up, self._moved = monotonic(), 0

    def _stalled_since(self) -> float:
        return self._kept_up if self._timeout else monotonic()

    def _give_way(self) -> None:
        if self._timeout and not self._timeout.expired() and monotonic() > self._kept_up + STALL_SECONDS:
            self.gave_way = True
            self._timeout.reschedule(0)
