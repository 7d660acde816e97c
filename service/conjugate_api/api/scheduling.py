"""What a request costs: whether the event loop may answer it, and how much of the queue it takes if not."""

import math
import time

from conjugate_api.api.jobs import Job, perform
from conjugate_api.api.problems import Reply
from conjugate_api.families.base import Family
from conjugate_api.numerics.time_limit import OutOfTime, deadline
from conjugate_api.operations.base import Request
from conjugate_api.operations.compare.request import CompareRequest
from conjugate_api.operations.update.request import UpdateRequest

SMALL_BODY = 16_384  # bytes: parsed in well under a millisecond
LOOP_SECONDS = 0.004  # of processor time; a slower request starts again in a job process
LIGHT = 1 / 32  # of a place in the queue, which stands for about a second of work


def attempt_on_loop(job: Job, body: bytes) -> Reply | None:
    """None if the request needs a job process."""
    if job.format != "json" or job.unpack_limit or len(body) > SMALL_BODY or job.operation not in ("update", "compare"):
        return None
    try:
        return perform(job, body, _start_clock)
    except OutOfTime:
        return None
    finally:
        deadline.set(math.inf)


def _start_clock(family: Family, request: Request) -> None:
    """The clock is read only between steps, so a request with one long step is stopped before it starts."""
    if isinstance(request, UpdateRequest):
        predict, draws = request.predict, request.draws
        if predict and (predict.terms > 20_000 or "hdi" in (request.include or ())):
            raise OutOfTime
        if draws and (draws.n > 3000 or family.several_parameters):
            raise OutOfTime
    elif isinstance(request, CompareRequest) and request.control is not None:
        raise OutOfTime
    deadline.set(time.thread_time() + LOOP_SECONDS)


def queue_places(job: Job, size: int) -> float:
    """A MiB of body is about a second of work. A plan can take that long with any body."""
    return 1 if "plan" in job.operation or job.unpack_limit else min(max(size / 2**20, LIGHT), 1)
