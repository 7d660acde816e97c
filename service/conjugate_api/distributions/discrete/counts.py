"""What distributions on 0, 1, 2, … share."""

import numpy as np
from scipy import special

from conjugate_api.distributions.base import Distribution
from conjugate_api.distributions.univariate import Support
from conjugate_api.numerics.elementwise import Mask, Real, absolute, clip, where
from conjugate_api.numerics.roots import first_whole_number

# A cdf that equals p exactly, as under a flat prior, reaches it however the sum was rounded.
TIE = 1e-13


class Counts(Distribution):
    discrete = True
    support: Support = (0.0, np.inf)

    def inverse(self, below: Real, above: Real) -> Real:
        return count_quantile(self, below, above)


def count_quantile(counts: Distribution, below: Real, above: Real) -> Real:
    """The smallest count whose cdf reaches `below`."""

    def reached(k: Real) -> Mask:
        lower, upper = counts.tails(k)
        return where(above < below, above * (1 + TIE) - upper, lower - below * (1 - TIE)) >= 0

    sd = counts.sd
    guess = counts.mean + sd * special.ndtri(clip(below, 1e-15, 1 - 1e-15))
    usable = absolute(guess) < 1e15
    return first_whole_number(
        reached, where(usable, np.floor(clip(guess, 0, np.inf)), 0 * below), where(usable, 1 + sd // 8, 1 + 0 * below)
    )


def is_count(x: Real) -> Mask:
    return (x >= 0) & (x == np.floor(x))
