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
LIGHT, BYTES_A_SECOND, SIZES_A_SECOND, UNITS_A_SECOND = 1 / 32, 4 * 2**20, 1_000_000, 5_000_000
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
    looks: FiniteFloat | list[FiniteFloat] | None = None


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
        sizes, looks = plan.sizes or [], len(plan.looks) if isinstance(plan.looks, list) else plan.looks
        if looks or job.operation.startswith("compare"):
            # Each size is solved by itself, and a search tries a few, whatever `max_size` is.
            solved = len(sizes) + 8 * bool(plan.max_size)
            seconds = solved * (looks or 1) * LIGHT / 4 + sum(sizes) / UNITS_A_SECOND
        else:
            seconds = (plan.max_size or 0) / SIZES_A_SECOND + max(sizes, default=0) / UNITS_A_SECOND
    return min(max(seconds, LIGHT), 1)
