"""Holding data against their prior."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from conjugate_api.analysis.contrasts import Difference, Ratio
from conjugate_api.distributions.base import Continuous
from conjugate_api.distributions.links import IDENTITY
from conjugate_api.numerics.elementwise import INFINITY, NAN, ZERO, Real, absolute, clip, where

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


def check_against_reference(
    prior: Continuous, alone: Continuous, posterior: Continuous, least: Real = ZERO
) -> PriorCheck:
    """Where the data have no total: how seldom the prior passes `alone`, the posterior under the reference prior."""
    lower, median, upper = (posterior.linked.quantile(p) for p in (0.16, 0.5, 0.84))
    shift = absolute(median - alone.linked.quantile(0.5)) / ((upper - lower) / 2)
    contrast = Difference if prior.link is IDENTITY else Ratio
    surprise = max(two_sided(*contrast(prior, alone).at(ZERO)[:2]), least)
    return PriorCheck(shift, lambda _: surprise)
