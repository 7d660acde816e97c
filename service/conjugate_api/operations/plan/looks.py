"""What the plans for one arm and for two share, where there are several looks."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from conjugate_api import limits
from conjugate_api.errors import Refusal, require
from conjugate_api.numerics.elementwise import Array
from conjugate_api.operations.plan.answer import Look
from conjugate_api.studies.kinds import Study
from conjugate_api.studies.looks.sequential import Sequential

T = TypeVar("T", float, tuple[float, float])


def fits_looks(study: Study, shares: Array | None, size: float) -> bool:
    """Whether each look gains some data."""
    return shares is None or bool(np.all(np.diff(study.allocated(size * shares), prepend=0) > 0))


def usable_sizes(study: Study, shares: Array | None, sizes: Array) -> Array:
    return sizes[[fits_looks(study, shares, size) for size in sizes.tolist()]]


def check_look_sizes(study: Study, shares: Array | None, sizes: Array | None, max_size: float | None) -> None:
    if shares is None:
        return
    listed = [] if sizes is None else sizes.tolist()
    require(len(listed) <= limits.SIZES_WITH_LOOKS, f"may have {limits.SIZES_WITH_LOOKS} items with looks", "sizes")
    for size in [*listed, max_size] if max_size else listed:
        advice = f"leave one look with no new data at a size of {size:,g}: use fewer looks, or a larger size"
        require(fits_looks(study, shares, size), advice, "looks")


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """A refusal of too much work names no field of its own, so it is put down to this one."""
    try:
        yield
    except Refusal as refusal:
        if not refusal.path:
            refusal.under(field)
        raise


def limit_work(estimates: Iterable[float]) -> None:
    """Refuses before any of the work is done, as soon as its estimates add up to the limit."""
    total = 0.0
    for estimate in estimates:
        total += estimate
        advice = "use fewer looks, sizes, true_values or mixture components"
        require(total <= limits.STUDY_WORK, f"would take over about {limits.STUDY_WORK / 1e6:.0f} s: {advice}")


def look_rows(study: Sequential[T], cases: Sequence[T], *, has_null: bool = True) -> list[Look]:
    stops = [study.stops(truths) for truths in cases]
    spent = study.stops(study.null).success if has_null else np.full(study.sizes.size, np.nan)
    return [
        {
            "size": int_if_whole(size),
            "success": [float(each.success[look]) for each in stops],
            "futility": [float(each.futility[look]) for each in stops],
            "false_success": float(spent[look]),
        }
        for look, size in enumerate(study.sizes.tolist())
    ]


def int_if_whole(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
