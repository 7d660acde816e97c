"""Holding data against their prior."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from conjugate_api.numerics.elementwise import INFINITY, NAN, Real, clip, where

# With a shape this small, a 95% interval spans over 15 orders of magnitude, and the shape alone sets how many.
NEARLY_IMPROPER = 0.1


class PriorCheck(NamedTuple):
    """The data on one parameter, against that parameter's prior."""

    shift: Real  # how far the prior moves the estimate, in posterior sds
    # It is worked out wherever it is below the level passed. Elsewhere it may be any number that reaches the level.
    surprise: Callable[[Real], Real]


def two_sided(at_most: Real, at_least: Real) -> Real:
    """Twice the smaller tail, and at most 1."""
    return clip(2 * where(at_most < at_least, at_most, at_least), 0, 1)


def joint_surprise(checks: Sequence[PriorCheck]) -> Real:
    """The least surprise, with Bonferroni's correction for the number of parameters."""
    least: Real = NAN
    for check in checks:
        least = np.fmin(least, check.surprise(INFINITY))
    return clip(len(checks) * least, 0, 1)
