"""The sizes at which a study of one arm reaches a target."""

import numpy as np

from conjugate_api.operations.common.answers import ModelWarning
from conjugate_api.operations.plan.answer import SampleSize
from conjugate_api.operations.plan.looks import blaming, fits_looks, limit_work
from conjugate_api.operations.plan.out_of_reach import above_ceiling, beyond_max_size
from conjugate_api.operations.plan.planner import Planner
from conjugate_api.operations.plan.search import SEARCH_TRIES, SizeSearch

SCANNED_SIZES, SCANNED_LOOKS = 150, 1000  # the most on each side of a crossing, with several looks


def sample_size(planner: Planner, target: float, max_size: float) -> tuple[SampleSize, list[ModelWarning]]:
    """With the reason, if no size reaches the target."""
    if planner.sized_truth is None and (ceiling := min(rule.ceiling for rule in planner.rules)) < target:
        return {"first_reaches": None, "stays_above": None}, [above_ceiling(ceiling, "true_value")]
    first, lasting = (_try_every_size if planner.shares is None else _search)(planner, target, max_size)
    return {"first_reaches": first, "stays_above": lasting}, [] if first else [beyond_max_size(max_size)]


def _try_every_size(planner: Planner, target: float, max_size: float) -> tuple[int | None, int | None]:
    reached = planner.chances(np.arange(1, max_size + 1), [planner.sized_truth], "max_size")[0] >= target
    misses = np.flatnonzero(~reached)
    lasting = None if not reached[-1] else int(misses[-1]) + 2 if misses.size else 1
    return int(reached.argmax()) + 1 if reached.any() else None, lasting


def _search(planner: Planner, target: float, max_size: float) -> tuple[int | None, int | None]:
    """With several looks each size is a recursion of its own, so only those about a crossing are tried."""
    truth, shares, largest = planner.sized_truth, planner.shares, planner.sequential(max_size)
    assert truth is not None
    assert shares is not None
    tries = min(SCANNED_SIZES, SCANNED_LOOKS // shares.size) * largest.arm.whole
    with blaming("max_size"):
        limit_work([(2 * tries + 2 * SEARCH_TRIES) * largest.work([truth])])

    def power(size: float) -> float:
        return planner.sequential(size).stops(truth).power if fits_looks(planner.study, shares, size) else 0.0

    search = SizeSearch(power, target, max_size)
    centre = search.crossing() or search.max_size
    if tries:
        search.scan(centre, float(largest.arm.resized(centre).moments(truth)[1]), tries)
    return search.first_and_lasting()
