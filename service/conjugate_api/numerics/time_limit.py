"""Lets a caller bound work whose length depends on the numbers. Each open-ended loop calls `check_time`."""

import math
from contextvars import ContextVar
from time import thread_time

# In this thread's processor seconds, so that a busy machine does not make work look long.
deadline = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    pass


def check_time() -> None:
    if (limit := deadline.get()) < math.inf and thread_time() > limit:
        raise OutOfTime
