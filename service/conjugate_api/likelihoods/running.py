"""Likelihoods of consecutive steps. Their statistics are columns, and a field that is one number is a constant."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from conjugate_api.likelihoods.base import Likelihood
from conjugate_api.numerics.elementwise import Array, Real

L = TypeVar("L", bound=Likelihood[Any])


def joined(join: Callable[[Sequence[Array]], Array], parts: Sequence[L]) -> L:
    """One likelihood, with each statistic joined from those of the parts."""
    statistics = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*(join(each) if isinstance(each[0], np.ndarray) else each[0] for each in statistics))


def running_total(steps: L, count: int, keep: Real = 1.0) -> L:
    """At each step t, the sum over s ≤ t of step s scaled by keep^(t - s).

    This is a prefix scan: pairs of steps are pooled and scanned, and the steps between are filled in from them.
    """
    if count < 2:
        return steps
    odd = running_total(steps[:-1:2].scaled(keep) + steps[1::2], count // 2, keep * keep)
    even = odd[: (count - 1) // 2].scaled(keep) + steps[2::2]
    return joined(_interleaved, [steps[:1], odd, even])


def _interleaved(parts: Sequence[Array]) -> Array:
    column = np.empty((sum(map(len, parts)), *parts[0].shape[1:]))
    column[:1], column[1::2], column[2::2] = parts
    return column
