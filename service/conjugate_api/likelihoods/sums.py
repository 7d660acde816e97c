"""Spreads from the sums that a database gives: Σ(x - mean)² = Σx² - (Σx)² / n.

The subtraction cancels the leading digits of values that lie far from 0, so each spread comes with its rounding error.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from conjugate_api.numerics.elementwise import ZERO, Mask, Real, absolute, clip, where

FULL_ROUNDING = 1e-12  # This is the relative error of a long sum of doubles.
SHORT_ROUNDING = 1e-5  # This is the error of a sum in single precision, or of one that was written with six digits.
MARGIN = 10  # A spread is trusted if it is this many times its rounding error.
IMPOSSIBLE_SQUARES = (
    "fits no data: it is at least the sum squared over n, exactly that when n is 1, and 0 when n is 0. "
    "Square each value, then add"
)


def _looks_rounded(x: Real) -> Mask:
    """Whether it has at most seven digits, or fits single precision."""
    size = clip(absolute(x), 1e-30, 1e30)
    digits = size / 10 ** (np.floor(np.log10(size)) - 6)
    return cast(Mask, (absolute(digits - np.rint(digits)) < 1e-8) | (np.float32(size) == size))


@dataclass
class Sums:
    """Of n values. Each figure is 0 where n is 0."""

    n: Real
    total: Real
    squares: Real

    @cached_property
    def mean(self) -> Real:
        return where(self.n > 0, self.total / self.n, ZERO)

    @cached_property
    def deviations(self) -> Real:
        """The sum of squared deviations from the mean."""
        return where(self.n > 1, clip(self.squares - self.total * self.mean, 0, np.inf), ZERO)

    @property
    def possible(self) -> Mask:
        """Whether any values have these sums. The slack allows for a total that was rounded to two decimals."""
        least = self.total * self.mean
        slack = 2 * SHORT_ROUNDING * least + 0.01 * np.minimum(absolute(self.mean), least)
        nothing = (self.total == 0) & (self.squares == 0)
        one_square = (self.n != 1) | (self.squares <= least + slack)
        return (self.squares >= least - slack) & (least < np.inf) & one_square & ((self.n > 0) | nothing)

    @property
    def rounding(self) -> Real:
        """How far `deviations` may be from the truth. Small whole sums are taken to be exact."""
        exact = (self.total == np.rint(self.total)) & (self.squares == np.rint(self.squares)) & (self.squares < 1e7)
        share = where(_looks_rounded(self.squares), SHORT_ROUNDING, FULL_ROUNDING)
        return where(exact, ZERO, share * self.squares)

    @property
    def worth(self) -> Real:
        """(Σx)² / Σx²: the number of equal events that would give a total as uncertain as this one."""
        return where(self.squares > 0, self.total / self.squares * self.total, ZERO)
