"""A two-arm study's chance of success at each size, and a size that reaches a target."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from conjugate_api.errors import within
from conjugate_api.families.base import Family
from conjugate_api.numerics.elementwise import NAN, Array
from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.compare.warnings import group_warnings
from conjugate_api.operations.compare_plan.answer import ComparePlanAnswer, DesignPoint
from conjugate_api.operations.compare_plan.design import Design
from conjugate_api.operations.compare_plan.request import ComparePlanRequest
from conjugate_api.operations.plan.out_of_reach import above_ceiling, beyond_max_size
from conjugate_api.operations.plan.run import int_if_whole

LISTED_SHARES = np.array([0.25, 0.5, 1, 2])  # of the size found, where no sizes are asked for
GROWTH = 4  # of the size, from one try to the next, until one reaches the target


def compare_plan(family: Family, request: ComparePlanRequest) -> ComparePlanAnswer:
    design = Design.of(family, request)
    reaches, reasons = find_size(design, request)
    with within(sizes_field(request)):
        sizes = sizes_about(reaches, request.max_size, LISTED_SHARES) if request.sizes is None else request.sizes
        curve = [_point(design, size) for size in sizes.tolist()]
    answer: ComparePlanAnswer = {
        "family": family.name,
        "quantity": family.quantities[0],
        "warnings": group_warnings(design.inferences) + reasons,
        "curve": curve,
    }
    if request.target is not None:
        answer["sample_size"] = {
            "reaches": reaches,
            "control_size": reaches and int_if_whole(design.control_size(reaches)),
        }
    return answer


def sizes_field(request: ComparePlanRequest) -> str:
    """The field to blame if the curve is too much work."""
    return "max_size" if request.sizes is None else "sizes"


def sizes_about(reaches: int | None, max_size: float, shares: Array) -> Array:
    return np.unique(np.ceil((reaches or max_size) * shares).clip(1, max_size))


def _point(design: Design, size: float) -> DesignPoint:
    chances = design.chances(size, [*design.truths, None] if design.proper else design.truths)
    return {
        "size": int_if_whole(size),
        "control_size": int_if_whole(design.control_size(size)),
        "probability_of_success": chances[-1] if design.proper else NAN,
        "power": chances[: len(design.truths)],
    }


def find_size(design: Design, request: ComparePlanRequest) -> tuple[int | None, list[ModelWarning]]:
    """The size that reaches any target, or else the reason why none does."""
    if request.target is None:
        return None, []
    if not design.truths and design.ceiling < request.target:
        return None, [above_ceiling(design.ceiling, "true_values")]
    case = design.truths[:1] or [None]
    with within("max_size"):
        size = _reaching(lambda size: design.chances(float(size), case)[0], request.target, int(request.max_size))
    return size, [] if size else [beyond_max_size(request.max_size)]


def _reaching(chance: Callable[[int], float], target: float, max_size: int) -> int | None:
    """Grows a size until it reaches the target, and then closes in on a neighbouring pair that straddles it."""
    low, high, chances = 0, 1, {0: 0.0}

    def reaches(size: int) -> bool:
        chances[size] = chance(size)
        return chances[size] >= target

    while not reaches(high):
        if high == max_size:
            return None
        low, high = high, min(GROWTH * high, max_size)
    stalls = 0
    while (width := high - low) > 1:
        # The probit of a power is nearly straight in the root of the size. A sawtooth can stall that, so bisect too.
        start, end, wanted = special.ndtri([chances[low], chances[high], target])
        share = (wanted - start) / (end - start) if stalls < 3 and math.isfinite(end - start) else 0.5
        size = min(max(round((low**0.5 + share * (high**0.5 - low**0.5)) ** 2), low + 1), high - 1)
        low, high = (low, size) if reaches(size) else (size, high)
        stalls = stalls + 1 if high - low > width / 2 and stalls < 3 else 0
    return high
