"""Lets a caller bound work whose length depends on the numbers. Each open-ended loop calls `check_time`."""

import math
import threading
from time import perf_counter, thread_time

# Processor time is the measure, so that a busy machine does not make work look long. Reading it is a system call,
# so it is counted only after this many seconds by the wall clock. Most requests are over by then.
UNCOUNTED = 0.001


class OutOfTime(Exception):
    pass


class _Limit(threading.local):
    counted_from = ends = math.inf
    seconds = 0.0

    def start(self, seconds: float) -> None:
        self.counted_from, self.seconds, self.ends = perf_counter() + UNCOUNTED, seconds - UNCOUNTED, math.inf

    def lift(self) -> None:
        self.counted_from = math.inf


time_limit = _Limit()


def check_time() -> None:
    if perf_counter() > time_limit.counted_from:
        now = thread_time()
        time_limit.ends = min(time_limit.ends, now + time_limit.seconds)
        if now > time_limit.ends:
            raise OutOfTime
