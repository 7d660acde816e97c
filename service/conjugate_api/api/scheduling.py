"""What a request costs: whether the event loop may answer it, and how much of the queue it takes if not."""

from pydantic import BaseModel, FiniteFloat, ValidationError

from conjugate_api.api.jobs import Job, perform
from conjugate_api.api.problems import Reply
from conjugate_api.families.base import Family
from conjugate_api.numerics.time_limit import OutOfTime, time_limit
from conjugate_api.operations.base import Request
from conjugate_api.operations.update.request import UpdateRequest

SMALL_BODY = 16_384  # bytes: parsed in well under a millisecond
LOOP_SECONDS = 0.004  # of processor time; a slower request starts again in a job process
# Rough rates of work, for the queue. A small job, such as a picture, counts as LIGHT seconds.
LIGHT, BYTES_A_SECOND, PLANNED_A_SECOND = 1 / 32, 4 * 2**20, 200_000
GZIP_RATIO = 10


def attempt_on_loop(job: Job, body: bytes) -> Reply | None:
    """For a small body. None if the request needs a job process."""
    if job.format != "json" or job.unpack_limit or job.operation not in ("update", "compare"):
        return None
    try:
        return perform(job, body, _start_clock)
    except OutOfTime:
        return None
    finally:
        time_limit.lift()


def _start_clock(family: Family, request: Request) -> None:
    """The clock is read only between steps, so a request with one long step is stopped before it starts."""
    if family.integrated:  # it would only use up the time
        raise OutOfTime
    if isinstance(request, UpdateRequest):
        predict, draws = request.predict, request.draws
        if predict and "hdi" in (request.include or ()):
            raise OutOfTime
        if draws and (draws.n > 3000 or family.several_parameters):
            raise OutOfTime
    time_limit.start(LOOP_SECONDS)


class _PlanSizes(BaseModel, defer_build=True):
    max_size: FiniteFloat | None = None
    sizes: list[FiniteFloat] | None = None


def expected_seconds(job: Job, body: bytes | memoryview) -> float:
    """From LIGHT to 1, so that a queue of any length has a place for any job. The deadline bounds the rest."""
    seconds = len(body) * (GZIP_RATIO if job.unpack_limit else 1) / BYTES_A_SECOND
    if "plan" in job.operation:
        if len(body) > SMALL_BODY:
            return 1
        try:
            plan = _PlanSizes.model_validate_json(bytes(body))
        except ValidationError:
            return 1
        size = max([plan.max_size or 0, *(plan.sizes or ())])
        seconds = size / PLANNED_A_SECOND
    return min(max(seconds, LIGHT), 1)
