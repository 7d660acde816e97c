"""What a request costs: whether the event loop may answer it, and how much of the queue it takes if not."""

import math
from collections.abc import Sized

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from conjugate_api.api.jobs import Job, perform
from conjugate_api.api.problems import Reply
from conjugate_api.families import FAMILIES
from conjugate_api.families.base import Family
from conjugate_api.likelihoods.conflict import NEARLY_IMPROPER
from conjugate_api.operations.base import Request
from conjugate_api.operations.compare.request import CompareRequest
from conjugate_api.operations.update.request import UpdateRequest

SMALL_BODY = 16_384  # Up to this many bytes are parsed in well under a millisecond.
# Where a request names its own quantities, each costs a summary, so only a body this short is sure to have few.
FEW_NAMES_BODY = 600
# The event loop takes a request whose summaries, each of one mixture component, number no more than this.
MOST_SUMMARIES = 12
POINTS_IN_A_SUMMARY = 20  # About this many thresholds or quantiles cost as much as a summary does.
DRAWS_IN_A_SUMMARY = 1_000
CONTRAST, INTEGRAL = 2, 2  # These are costs in summaries, for each group of a comparison.
# A comparison can take a hundred times as long past this level, or with a field of a prior or of data this small.
HIGHEST_LEVEL, FEW = 0.9999, 5
LONG_TAIL_BELOW = {
    **dict.fromkeys(("alpha", "beta", "shape"), NEARLY_IMPROPER),
    **dict.fromkeys(("n", "events", "successes", "failures", "orders"), FEW),
}
# Rough rates of work, for the queue. A small job, such as a picture, counts as LIGHT seconds.
LIGHT, BYTES_A_SECOND, SIZES_A_SECOND, UNITS_A_SECOND = 1 / 32, 4 * 2**20, 1_000_000, 5_000_000
GZIP_RATIO = 10


class _TooLong(Exception):
    """Stops a validated request from running on the event loop."""


def attempt_on_loop(job: Job, body: bytes) -> Reply | None:
    """The reply to a small body, or None if the request needs a job process."""
    if job.format != "json" or job.unpack_limit or job.operation not in ("update", "compare"):
        return None
    family = FAMILIES[job.family]
    if family.integrated or (family.request_names_quantities and len(body) > FEW_NAMES_BODY):
        return None
    try:
        return perform(job, body, _admit)
    except _TooLong:
        return None


def _admit(family: Family, request: Request) -> None:
    if request.quantity in family.population_quantities or _summaries(family, request) > MOST_SUMMARIES:
        raise _TooLong


def _summaries(family: Family, request: Request) -> float:
    """About how many summaries of one plain distribution the request costs."""
    if isinstance(request, UpdateRequest):
        return _update_summaries(family, request)
    assert isinstance(request, CompareRequest)
    return _compare_summaries(family, request)


def _compare_summaries(family: Family, request: CompareRequest) -> float:
    if request.level > HIGHEST_LEVEL or _has_long_tail([request.prior, request.groups, request.alternative_priors]):
        return math.inf
    each = 1 + _points(request.thresholds)
    if request.control:
        each += CONTRAST + (len(request.difference_thresholds or ()) + len(request.ratio_thresholds or ())) / 2
    if _needs_integrals(family, request):
        each += INTEGRAL
    # An explanation compares the groups again, under the default prior.
    comparisons = 1 + len(request.alternative_priors or ()) + bool(request.include)
    priors = (group.prior or request.prior for group in request.groups.values())
    return sum(prior.component_count for prior in priors if prior) * each * comparisons


def _has_long_tail(part: object) -> bool:
    """Whether a tiny shape or a handful of data may spread a posterior over many orders of magnitude."""
    if isinstance(part, list | dict):
        return any(map(_has_long_tail, part.values() if isinstance(part, dict) else part))
    if not isinstance(part, BaseModel):
        return False
    for name in part.model_fields_set:
        value = getattr(part, name)
        if isinstance(value, float):
            if value < LONG_TAIL_BELOW.get(name, -math.inf):
                return True
        elif (name == "values" and isinstance(value, np.ndarray) and value.size < FEW) or _has_long_tail(value):
            return True
    return False


def _update_summaries(family: Family, request: UpdateRequest) -> float:
    predict, include = request.predict, request.include or ()
    if predict and "hdi" in include:  # A highest-density region of counts ranks every one of them.
        return math.inf
    if request.thresholds and (predict or include) and _needs_integrals(family, request):
        return math.inf  # A far threshold is slow by itself, and leaves no time for more.
    priors = [request.prior, *(request.alternative_priors or {}).values()]
    each = 1 + _points(request.thresholds, request.quantiles) + 2 * len({"hdi", "curves"}.intersection(include))
    if predict:  # A predicted count's quantile is a search of its own.
        each += 2 + len(predict.quantiles or ()) + _points(predict.thresholds)
    draws = request.draws.n / DRAWS_IN_A_SUMMARY if request.draws else 0
    if family.request_names_quantities:  # Each draw then holds a number for every name.
        draws *= 10
    return sum(prior.component_count for prior in priors) * each + draws


def _needs_integrals(family: Family, request: Request) -> bool:
    """Whether each tail of the quantity is an integral, as for revenue per visitor."""
    return (request.quantity or family.quantities[0]) in family.most_rows


def _points(*lists: Sized | None) -> float:
    return sum(len(points) for points in lists if points) / POINTS_IN_A_SUMMARY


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
